"""Hiding whole days, so that no photo is placed by the one taken a moment later."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from wherefrom.evaluation.scores import Scores
from wherefrom.evaluation.truth import Truth
from wherefrom.models.model import Model

ROUNDS = 5
_DAY_STARTS_AT = 4  # o'clock, so that an evening stays whole
_UNDATED = date(1, 1, 1)
_ESTIMATE = ("estimated_latitude", "estimated_longitude", "radius_km")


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
        self.days, self.rounds = len(days), min(len(days), ROUNDS)

    def estimates(self, model: Model, tracks: pl.DataFrame | None, **request: Any) -> pl.DataFrame:
        """A row for each item. Each that has a position is placed in the round that hides its day."""
        blank = pl.DataFrame(schema=dict.fromkeys(_ESTIMATE, pl.Float64))
        estimates = blank.clear(self._truth.items.height)
        has_position = self._truth.items["latitude"].is_not_null()
        for first in range(self.rounds):
            days = self._shuffled.gather_every(self.rounds, first).implode()
            is_hidden = self._item_days.is_in(days) & has_position
            placed = model.place(self._truth.hidden(is_hidden), tracks=_without(tracks, days), **request)
            estimates = estimates.select(
                pl.when(is_hidden).then(placed[name]).otherwise(name).alias(name) for name in _ESTIMATE
            )
        return estimates


def _without(tracks: pl.DataFrame | None, days: pl.Series) -> pl.DataFrame | None:
    if tracks is None:
        return None
    others = tracks.filter(~_days(tracks.with_columns(utc_offset=0)).is_in(days))
    return others if others.height else None


def _days(rows: pl.DataFrame) -> pl.Series:
    """By the sun where the zone is known, so that videos and tracks in UTC fall on their photos' day."""
    minutes_to_local = (pl.col("longitude") * 4 - pl.col("utc_offset")).fill_null(0).cast(pl.Int64)
    shifted = pl.col("taken") + pl.duration(minutes=minutes_to_local - _DAY_STARTS_AT * 60)
    return rows.select(shifted.dt.date().fill_null(_UNDATED)).to_series()
