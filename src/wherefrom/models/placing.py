"""An answer for every item: its own position if it has one, or else the method's."""

from dataclasses import replace

import numpy as np
import polars as pl

from wherefrom.items import ITEM_SCHEMA
from wherefrom.models import screenshots
from wherefrom.models.clock_offsets import check_offsets
from wherefrom.models.methods import Method
from wherefrom.models.position_tags import apply_position_tags
from wherefrom.models.requests import Request
from wherefrom.models.reviewed import as_decided, as_evidence, circles_of, no_surer_than

GIVEN = "given"
IS_GIVEN = pl.col("latitude").is_not_null()


def place_items(method: Method, items: pl.DataFrame, request: Request) -> pl.DataFrame:
    """The columns that were asked for, one row an item."""
    if request.clock_offsets and items.height:
        check_offsets(request.clock_offsets, items["camera"])
    return place_prepared(method, prepared(items), replace(request, reviewed=circles_of([items])))


def prepared(items: pl.DataFrame) -> pl.DataFrame:
    """With the positions from tags and reviews, and `in_columns` to tell those from a row's own."""
    in_columns = items["latitude"].is_not_null().alias("in_columns")
    return as_evidence(apply_position_tags(items).with_columns(in_columns))


def place_prepared(
    method: Method, items: pl.DataFrame, request: Request, *, knows_given: bool = False
) -> pl.DataFrame:
    """`knows_given` says that the method has had the rows with a position already."""
    known = items["latitude"].is_not_null()
    shown = (items.filter(~known) if knows_given else items)[ITEM_SCHEMA.names()]
    shown, is_screenshot = screenshots.blanked(shown)
    estimated = method.place(shown, **request.keywords_for(method, shown)).select(request.columns)
    if is_screenshot.any():
        which = is_screenshot.filter(shown["latitude"].is_null())
        estimated = screenshots.unanswered(estimated, which, always=request.always)
    estimated = no_surer_than(request.reviewed, estimated)
    if not known.any():
        return as_decided(estimated, items)
    given = _given(items.select("latitude", "longitude", "in_columns").filter(known))
    rows = pl.concat([(~known).arg_true(), known.arg_true()])
    both = pl.concat([estimated, given.select(estimated.columns)], how="vertical_relaxed")
    return as_decided(both[rows.arg_sort()], items)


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
