"""How many photos each place can be expected to get, and where in an area they are taken."""

import numpy as np
import polars as pl

from wherefrom.density import Density
from wherefrom.gazetteer.kinds import Kind
from wherefrom.gazetteer.lexicon import languages_of
from wherefrom.gazetteer.tables import PARENTS, Places
from wherefrom.grid import cells_of
from wherefrom.kernels import Array
from wherefrom.sphere import great_circle_km, points_km

_PHOTOS = 1e6
_SHRINKAGE = 4e-4  # a block with a smaller share of the world's photos mostly follows the block around it
_TEMPERING = 0.8  # the photos counted lean towards a few rich countries
_EXTENT_SHARE = 0.9
_CROWD_LEVELS = (6, 8)


def weighed_places(places: pl.DataFrame, photos: Density) -> Places:
    kind, parents = places["kind"].to_numpy(), places.select(PARENTS).to_numpy(order="c")
    latitude, longitude = (places[axis].to_numpy(writable=True) for axis in ("latitude", "longitude"))
    extent = places["extent_km"].to_numpy(writable=True)
    population = places["population"].to_numpy().astype(np.float32)
    cells, is_town = cells_of(latitude, longitude), kind == Kind.TOWN

    size = population + 300.0
    expected = size * _photos_a_head(cells, size * is_town, photos)
    expected = np.fmax(expected * (kind < Kind.LANDMARK), 10 ** places["fame"].to_numpy() / _PHOTOS)
    crowd = Density.of(cells[is_town], expected[is_town], _CROWD_LEVELS).around(cells).sum(axis=0)

    town, level = np.nonzero((parents >= 0) & is_town[:, None])
    area = parents[town, level]
    members = pl.DataFrame({"area": area, "town": town, "photos": expected[town], "crowd": crowd[town]})
    hub = pl.col("town").get((pl.col("photos") * pl.col("crowd")).arg_max())
    members = members.with_columns(hub=hub.over("area"))
    hubs = members["hub"].to_numpy()
    km = great_circle_km(latitude[town], longitude[town], latitude[hubs], longitude[hubs])
    covered = pl.col("photos").sqrt().cum_sum() / pl.col("photos").sqrt().sum()
    areas = (
        members.with_columns(km=km)
        .sort("area", "km", "town")
        .group_by("area")
        .agg(
            pl.col("hub").first(),
            pl.col("photos").sum(),
            pl.col("km").filter(covered >= _EXTENT_SHARE).first(),
        )
    )
    area, hubs, area_photos, area_km = (column.to_numpy() for column in areas.get_columns())
    latitude[area], longitude[area] = latitude[hubs], longitude[hubs]
    extent[area] = np.maximum(area_km, extent[area])
    expected[area] = area_photos
    languages = {code: languages_of(code) for code in places["country_code"].unique()}
    return Places(
        kind=kind,
        latitude=latitude,
        longitude=longitude,
        point=points_km(latitude, longitude),
        extent_km=extent,
        population=population,
        fame=np.log10(expected * _PHOTOS).astype(np.float32),
        parents=parents,
        members=np.bincount(members["area"].to_numpy(), minlength=len(kind)).astype(np.int32),
        languages=places["country_code"].replace_strict(languages, return_dtype=pl.UInt32).to_numpy(),
    )


def _photos_a_head(cells: Array, size: Array, photos: Density) -> Array:
    """Each block's share of photos over its share of people, drawn towards that of the larger block."""
    people = Density.of(cells, size, tuple(photos.levels)).around(cells) + 1e-9
    rate = np.ones(len(cells))
    for taken, living in zip(photos.around(cells)[::-1], people[::-1], strict=True):
        rate = (taken + _SHRINKAGE) / (living + _SHRINKAGE / rate)
    rate **= _TEMPERING
    return np.asarray(rate / (rate * size).sum())
