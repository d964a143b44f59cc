"""Test items: what a method may see of them, hiding whole days, and matching predictions to them."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wherefrom.core.sphere import geodesic_km
from wherefrom.errors import InputError, ProblemLog, logger
from wherefrom.evaluation.scores import Scores
from wherefrom.items.columns import match_columns
from wherefrom.items.tags import strip_position_tags
from wherefrom.model import Model
from wherefrom.pipeline.inputs import InputSource, Reader, read_whole
from wherefrom.pipeline.locate import GIVEN

# Flickr's accuracy describes the geotag, so a photo that needs placing would not have it.
_HIDDEN_COLUMNS = ("latitude", "longitude", "accuracy")
# Photo managers fill these in from the position.
_HIDDEN_IN_MEDIA = ("location", "city", "county", "state", "country")
IS_MEDIA = pl.col("folder").is_not_null() & pl.col("path").is_not_null()

_AXES = ("latitude", "longitude")

_ROUNDS = 5
_DAY_STARTS_AT = 4  # o'clock, so that an evening stays whole
_UNDATED = date(1, 1, 1)
_ESTIMATE = ("estimated_latitude", "estimated_longitude", "radius_km")


@dataclass(frozen=True)
class Truth:
    """Every test item. Those with no position are context for the others, and are not scored."""

    items: pl.DataFrame
    scored: pl.DataFrame

    @classmethod
    def of(cls, items: pl.DataFrame) -> Self:
        scored = items.drop_nulls("latitude")
        if scored.is_empty():
            raise InputError(
                "No row has a position to compare with. Give rows with a latitude and a longitude."
            )
        if left_out := len(items) - len(scored):
            logger.warning(
                "Left out %s of %s rows for having no position.", f"{left_out:,}", f"{len(items):,}"
            )
        return cls(items, scored)

    def hidden(self, rows: pl.Series | None = None) -> pl.DataFrame:
        """The items with nothing that gives a position away: in the chosen rows, or else in all."""
        is_hidden = pl.lit(True if rows is None else rows)
        may_be_derived = is_hidden & IS_MEDIA & pl.col("latitude").is_not_null()
        return strip_position_tags(self.items).with_columns(
            *(pl.when(~is_hidden).then(name).alias(name) for name in _HIDDEN_COLUMNS),
            *(pl.when(~may_be_derived).then(name).alias(name) for name in _HIDDEN_IN_MEDIA),
        )

    def errors_and_radii(self, estimates: pl.DataFrame) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """In km for each scored item, from estimates for every item. NaN is no answer, or no radius."""
        estimates = estimates.filter(self.items["latitude"].is_not_null())
        error_km = geodesic_km(
            self.scored["latitude"].to_numpy(),
            self.scored["longitude"].to_numpy(),
            estimates["estimated_latitude"].to_numpy(),
            estimates["estimated_longitude"].to_numpy(),
        )
        return error_km, estimates["radius_km"].cast(pl.Float64).to_numpy()


def matched_predictions(source: InputSource, truth_ids: pl.Series, id_column: str | None) -> pl.DataFrame:
    """`estimated_latitude`, `estimated_longitude` and `radius_km` for each row of the truth."""
    predictions = _read_predictions(source, id_column)
    if not (truth_ids.count() and predictions["id"].count()):
        if len(predictions) != len(truth_ids):
            raise InputError(
                f"The truth has {len(truth_ids):,} rows and the predictions have {len(predictions):,}, so "
                "they cannot be matched by order. Give both an id column."
            )
        return predictions
    _refuse_repeats(truth_ids, "truth")
    _refuse_repeats(predictions["id"], "predictions")
    found = truth_ids.is_in(predictions["id"].drop_nulls().implode()).sum()
    if not found:
        raise InputError(
            f"The truth and the predictions have no id in common: the first are "
            f"{truth_ids.drop_nulls()[0]!r} and {predictions['id'].drop_nulls()[0]!r}. Check the files."
        )
    if found < len(truth_ids):
        logger.warning("Rows with no prediction, counted as misses: %s.", f"{len(truth_ids) - found:,}")
    return truth_ids.to_frame().join(predictions, on="id", how="left", maintain_order="left")


def _read_predictions(source: InputSource, id_column: str | None) -> pl.DataFrame:
    with ProblemLog() as log:
        frame, table = read_whole(source, log)
        headers = match_columns(frame.columns, {"id": id_column} if id_column and id_column in frame else {})
        # The output of `locate` may hold the true position as well.
        if "estimated_latitude" in frame or "estimated_longitude" in frame:
            headers |= {axis: f"estimated_{axis}" for axis in _AXES}
        if not all(headers.get(axis) in frame.columns for axis in _AXES):
            raise InputError(
                "The predictions need the columns estimated_latitude and estimated_longitude, "
                "or else to be a run file: lines of id;latitude;longitude."
            )
        wanted = frame.select(frame[headers[name]].alias(name) for name in ("id", *_AXES) if name in headers)
        items = Reader().to_input(wanted, table, log).items
    if "estimated_by" in frame and (given := (frame["estimated_by"].cast(pl.String) == GIVEN).sum()):
        logger.warning(
            "Predictions that only repeat a given position, and flatter the scores: %s.", f"{given:,}"
        )
    radius = pl.lit(frame.get_column("radius_km", default=None)).cast(pl.String)
    return items.select(
        "id",
        estimated_latitude="latitude",
        estimated_longitude="longitude",
        radius_km=radius.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False),
    )


def _refuse_repeats(ids: pl.Series, owner: str) -> None:
    repeated = ids.filter(ids.is_duplicated()).drop_nulls()
    if len(repeated):
        raise InputError(
            f"The id {repeated[0]!r} is repeated in the {owner}, so rows cannot be matched. "
            "Make the ids unique, or remove them to match by row order."
        )


@dataclass(frozen=True)
class DayScores(Scores):
    """Scores from hiding `days` days, a share of them in each of `rounds` rounds."""

    days: int
    rounds: int


class HiddenDays:
    """The days that have a position, dealt into rounds. Rows without a time count as one day."""

    def __init__(self, truth: Truth, seed: int) -> None:
        self._truth = truth
        self._item_days = _days(truth.items)
        days = self._item_days.filter(truth.items["latitude"].is_not_null()).unique().sort()
        self._shuffled = days.gather(np.random.default_rng(abs(seed)).permutation(len(days)))
        self.days, self.rounds = len(days), min(len(days), _ROUNDS)

    def estimates(self, model: Model, tracks: pl.DataFrame | None, **request: Any) -> pl.DataFrame:
        """A row for each item. Each that has a position is placed in the round that hides its day."""
        blank = pl.DataFrame(schema=dict.fromkeys(_ESTIMATE, pl.Float64))
        estimates = blank.clear(self._truth.items.height)
        has_position = self._truth.items["latitude"].is_not_null()
        for first in range(self.rounds):
            days = self._shuffled.gather_every(self.rounds, first).implode()
            is_hidden = self._item_days.is_in(days) & has_position
            placed = model.place(
                self._truth.hidden(is_hidden), tracks=_tracks_without(tracks, days), **request
            )
            estimates = estimates.select(
                pl.when(is_hidden).then(placed[name]).otherwise(name).alias(name) for name in _ESTIMATE
            )
        return estimates


def _tracks_without(tracks: pl.DataFrame | None, days: pl.Series) -> pl.DataFrame | None:
    if tracks is None:
        return None
    others = tracks.filter(~_days(tracks.with_columns(utc_offset=0)).is_in(days))
    return others if others.height else None


def _days(rows: pl.DataFrame) -> pl.Series:
    """By the sun where the zone is known, so that videos and tracks in UTC fall on their photos' day."""
    minutes_to_local = (pl.col("longitude") * 4 - pl.col("utc_offset")).fill_null(0).cast(pl.Int64)
    shifted = pl.col("taken") + pl.duration(minutes=minutes_to_local - _DAY_STARTS_AT * 60)
    return rows.select(shifted.dt.date().fill_null(_UNDATED)).to_series()
