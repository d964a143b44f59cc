"""Review decisions in `locate`: as evidence for the other rows, and as their own rows' answers."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from wherefrom.models.methods import DETAIL_COLUMNS
from wherefrom.sphere import points_km
from wherefrom.storage.decisions import REJECTED, Decision

REVIEW = "review"  # as `estimated_by`
DECISION = "decision"  # a column that items have only if some row has one
FIELDS = pl.Schema(
    zip(Decision._fields, [pl.String(), *[pl.Float64()] * 3, pl.String(), pl.String()], strict=True)
)

_WIDEST_POSITION_KM = 25.0
_FOLLOWS_WITHIN_KM = 1.0
_state, _latitude, _longitude, _radius, _place, _evidence = map(
    pl.col(DECISION).struct.field, Decision._fields
)


def with_decisions(items: pl.DataFrame, decided: Mapping[int, Decision]) -> pl.DataFrame:
    if not decided:
        return items
    listed = pl.DataFrame(list(decided.values()), FIELDS, orient="row").to_struct(DECISION)
    which = pl.Series([None], dtype=pl.UInt32).new_from_index(0, items.height)
    order = np.argsort(list(decided))
    return items.with_columns(listed.gather(which.scatter(sorted(decided), order)))


def as_evidence(items: pl.DataFrame) -> pl.DataFrame:
    """A close answer becomes the row's position and a wide one its only text. A rejected row says nothing."""
    if DECISION not in items.columns:
        return items
    items = items.with_columns(pl.when(pl.col("latitude").is_null()).then(DECISION))  # a real position wins
    is_close = (_state != REJECTED) & (_radius.fill_null(0) <= _WIDEST_POSITION_KM)
    keeps_text, is_heard, lists = (
        is_close.fill_null(True),
        _state.ne_missing(REJECTED),
        pl.col(pl.List(pl.String)),
    )
    return items.with_columns(
        pl.when(keeps_text).then(pl.col(pl.String).exclude("owner", "camera", "location")),
        pl.when(keeps_text).then(lists).otherwise(lists.list.head(0)),
        pl.when(is_heard).then(pl.col("owner")),
        location=pl.when(keeps_text).then("location").when(is_heard).then(_place),
        latitude=pl.when(is_close).then(_latitude).otherwise("latitude"),
        longitude=pl.when(is_close).then(_longitude).otherwise("longitude"),
    )


def circles_of(parts: Iterable[pl.DataFrame]) -> pl.DataFrame | None:
    """The latitudes, longitudes and radii of the accepted and corrected items."""
    found = [
        items.select(_latitude, _longitude, _radius).drop_nulls()
        for items in parts
        if DECISION in items.columns
    ]
    return pl.concat(found).unique() if found else None


def no_surer_than(circles: pl.DataFrame | None, estimates: pl.DataFrame) -> pl.DataFrame:
    """A method takes positions for exact, so a row that follows an accepted circle gets its radius."""
    if circles is None or circles.is_empty():
        return estimates
    follows = (estimates["radius_km"].is_not_null() & (estimates["estimated_by"] != "gazetteer")).arg_true()
    if follows.is_empty():
        return estimates
    from scipy.spatial import KDTree

    circles = circles.filter(pl.col("radius_km") <= _WIDEST_POSITION_KM)
    circles = circles.group_by("latitude", "longitude").max()
    tree = KDTree(points_km(circles["latitude"], circles["longitude"]))
    at = points_km(*estimates[follows]["estimated_latitude", "estimated_longitude"])
    nearest = tree.query(at, distance_upper_bound=_FOLLOWS_WITHIN_KM)[1]
    least = np.append(circles["radius_km"].to_numpy(), 0)[nearest]
    radius = estimates["radius_km"].clone()
    return estimates.with_columns(
        radius.scatter(follows, np.maximum(radius.gather(follows).to_numpy(), least))
    )


def as_decided(estimates: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """With the user's answer in each row that has one."""
    if DECISION not in items.columns:
        return estimates
    answers = {
        "estimated_latitude": _latitude,
        "estimated_longitude": _longitude,
        "radius_km": _radius,
        "estimated_place": _place,
        "estimated_by": pl.when(_state != REJECTED).then(pl.lit(REVIEW)),
        "evidence": pl.concat_str(_state + " in review", _evidence, separator="; ", ignore_nulls=True),
        "alternatives": pl.lit("[]"),
        **{name: pl.when(_state != REJECTED).then(name) for name in DETAIL_COLUMNS},
    }
    return estimates.with_columns(items[DECISION]).select(
        pl.when(_state.is_not_null()).then(answers[name]).otherwise(name).alias(name)
        for name in estimates.columns
    )
