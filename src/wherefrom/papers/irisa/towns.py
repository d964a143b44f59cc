"""The gazetteer's towns as extra training items."""

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.gazetteer.kinds import Kind
from wherefrom.items import to_items


def town_items(min_population: int) -> pl.DataFrame:
    """An ownerless item at each town, tagged with its name, its region's and its country's."""
    known = gazetteer.packaged_only()
    places = known.tables.places
    town = np.flatnonzero((places.kind == Kind.TOWN) & (places.population >= min_population))
    rows = known.labels_of(town).select(
        tags=pl.concat_list("place_town", "place_region", "place_country"),
        latitude=places.latitude[town].astype(np.float64),
        longitude=places.longitude[town].astype(np.float64),
    )
    return to_items(rows).frame
