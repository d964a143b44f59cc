"""An answer for every item: its own position if it has one, or else the method's."""

import numpy as np
import polars as pl

from wherefrom.models.methods import Method
from wherefrom.models.position_tags import apply_position_tags
from wherefrom.models.requests import Request

GIVEN = "given"


def place_items(method: Method, items: pl.DataFrame, request: Request) -> pl.DataFrame:
    """The columns that were asked for, one row an item."""
    in_columns = items["latitude"].is_not_null()
    items = apply_position_tags(items)
    known = items["latitude"].is_not_null()
    estimated = method.place(items, **request.keywords_for(method)).select(request.columns)
    if not known.any():
        return estimated
    given = _given(items.select("latitude", "longitude", in_columns=in_columns).filter(known))
    rows = pl.concat([(~known).arg_true(), known.arg_true()])
    return pl.concat([estimated, given.select(estimated.columns)], how="vertical_relaxed")[rows.arg_sort()]


def _given(positions: pl.DataFrame) -> pl.DataFrame:
    from wherefrom import gazetteer

    latitude, longitude = positions["latitude"], positions["longitude"]
    names = gazetteer.load().describe(latitude.to_numpy(), longitude.to_numpy(), np.zeros(len(latitude)))
    return names.with_columns(
        estimated_latitude=latitude,
        estimated_longitude=longitude,
        radius_km=0.0,
        alternatives=pl.lit("[]"),
        estimated_by=pl.lit(GIVEN),
        evidence=pl.when(positions["in_columns"])
        .then(pl.lit("the row's own position"))
        .otherwise(pl.lit("geo:lat and geo:lon tags")),
    )
