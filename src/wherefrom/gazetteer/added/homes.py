"""The areas that an added place is in: those of a packaged town nearby, in its own country."""

import numpy as np
import polars as pl

from wherefrom.gazetteer.index import Gazetteer
from wherefrom.gazetteer.kinds import Kind
from wherefrom.gazetteer.nearby import nearest_towns
from wherefrom.gazetteer.packaged.geometry import nearest
from wherefrom.gazetteer.packaged.landmarks import SITE_KM
from wherefrom.gazetteer.tables import PARENTS
from wherefrom.sphere import great_circle_km

_COUNTRY = PARENTS.index("country")
_FARTHEST_KM = 500.0
_OUTSKIRTS_KM = 3.0
_FAME_A_HEAD = (-4.5, -3.0)  # a town that is famous in itself says little about its neighbours


class Homes:
    def __init__(self, packaged: Gazetteer) -> None:
        self._packaged, places = packaged, packaged.tables.places
        countries = np.flatnonzero(places.kind == Kind.COUNTRY)
        codes = packaged.labels["place_id"].gather(countries).str.tail(2)
        self._countries = dict(zip(codes, countries.tolist(), strict=True))
        town = np.flatnonzero(places.kind == Kind.TOWN)
        self._towns = pl.DataFrame(
            {
                "home": town,
                "latitude": places.latitude[town],
                "longitude": places.longitude[town],
                "country": places.parents[town, _COUNTRY],
            }
        )

    def housed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With `parents`, `languages`, `fame_a_head` and what labels need.

        Without a `country_code` column, a place is in the country of its nearest town.
        """
        places, labels = self._packaged.tables.places, self._packaged.labels
        latitude, longitude = rows["latitude"].to_numpy(), rows["longitude"].to_numpy()
        home = nearest_towns(self._packaged.tables.towns, latitude, longitude)
        country = np.where(home >= 0, places.parents[home, _COUNTRY], -1)
        if "country_code" in rows.columns:
            stated = rows["country_code"].replace_strict(self._countries, default=-1, return_dtype=pl.Int32)
            abroad, country = np.flatnonzero(stated.to_numpy() != country), stated.to_numpy()
            if len(abroad):
                lost = rows.select("latitude", "longitude", country=stated)[abroad]
                near = nearest(lost, self._towns, same=["country"], within_km=_FARTHEST_KM)
                home[abroad] = near["home"].fill_null(-1).to_numpy()

        source = np.where(home >= 0, home, country)
        parents = np.where(source[:, None] >= 0, places.parents[source], -1)
        parents[:, _COUNTRY] = country
        km = great_circle_km(latitude, longitude, places.latitude[home], places.longitude[home])
        is_site = rows.select((pl.col("kind") != Kind.TOWN) & (pl.col("extent_km") < SITE_KM)).to_series()
        is_in_town = is_site.to_numpy() & (km < places.extent_km[home] + _OUTSKIRTS_KM)
        fame_a_head = np.where(
            home >= 0, places.fame[home] - np.log10(places.population[home] + 300), -np.inf
        )
        return rows.with_columns(
            parents=parents,
            languages=np.where(source >= 0, places.languages[source], 0),
            fame_a_head=fame_a_head.clip(*_FAME_A_HEAD),
            town=labels["place_town"].gather(np.where(is_in_town, home, -1)),
            place_region=labels["place_region"].gather(home),
            place_country=labels["place_country"].gather(country),
        )
