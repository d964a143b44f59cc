"""Test items: what a method may see of them, hiding days or bursts, and other estimates to score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl

from wherefrom.core.sphere import geodesic_km, points_km
from wherefrom.errors import InputError, ProblemLog, logger
from wherefrom.evaluation.results import Cost, Result
from wherefrom.evaluation.scores import WRITTEN_RADIUS_KM
from wherefrom.items.capture_times import device_names
from wherefrom.items.columns import match_columns, trimmed
from wherefrom.items.tags import strip_position_tags
from wherefrom.model import Model
from wherefrom.pipeline.inputs import InputSource, Reader, read_whole
from wherefrom.pipeline.locate import GIVEN
from wherefrom.pipeline.sources import shares
from wherefrom.request import seconds_by_camera

# Flickr's accuracy describes the geotag, so a photo that needs placing would not have it.
_HIDDEN_COLUMNS = ("latitude", "longitude", "accuracy")
# Photo managers fill these in from the position.
_HIDDEN_IN_MEDIA = ("location", "city", "county", "state", "country")
IS_MEDIA = pl.col("folder").is_not_null() & pl.col("path").is_not_null()

_AXES = ("latitude", "longitude")

_ROUNDS = 5
_DAY_STARTS_AT = 4  # o'clock, so that an evening stays whole
_UNDATED = date(1, 1, 1)
SCORED_COLUMNS = ("estimated_latitude", "estimated_longitude", "radius_km", "place_radius_km", "confidence")
_BURST_GAP = timedelta(minutes=2)
_SHOT_SPAN = timedelta(hours=15)  # a live photo's video may be stamped in UTC
_TRACK_MARGIN = timedelta(hours=2)
_COPIED_WITHIN_SECONDS = 3600

_Offsets: TypeAlias = Mapping[str, str | timedelta]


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

    def result(self, estimates: pl.DataFrame, cost: Cost | None = None) -> Result:
        """For each scored item, from estimates for every item."""
        estimates = estimates.filter(self.items["latitude"].is_not_null())
        error_km = geodesic_km(
            self.scored["latitude"].to_numpy(),
            self.scored["longitude"].to_numpy(),
            estimates["estimated_latitude"].to_numpy(),
            estimates["estimated_longitude"].to_numpy(),
        )
        radius_km, place_radius_km, confidence = (
            estimates[name].cast(pl.Float64).to_numpy() for name in SCORED_COLUMNS[2:]
        )
        return Result(error_km, radius_km, cost, place_radius_km, confidence)


def matched_predictions(source: InputSource, truth_ids: pl.Series, id_column: str | None) -> pl.DataFrame:
    """The `SCORED_COLUMNS` for each row of the truth."""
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
    blank = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    *radii, confidence = (frame.get_column(name, default=blank.alias(name)) for name in SCORED_COLUMNS[2:])
    return items.select(
        "id",
        *(trimmed(km).str.replace(",", ".").cast(pl.Float64, strict=False).alias(km.name) for km in radii),
        estimated_latitude="latitude",
        estimated_longitude="longitude",
        confidence=shares(confidence),
    )


def _refuse_repeats(ids: pl.Series, owner: str) -> None:
    repeated = ids.filter(ids.is_duplicated()).drop_nulls()
    if len(repeated):
        raise InputError(
            f"The id {repeated[0]!r} is repeated in the {owner}, so rows cannot be matched. "
            "Make the ids unique, or remove them to match by row order."
        )


def nearest_in_time(rows: pl.DataFrame) -> pl.DataFrame:
    """The rule to beat: each row copies the position of its owner's geotagged row that is nearest in time.

    It needs `owner`, `taken`, `latitude` and `longitude`, and gives the estimate's columns and `gap_seconds`.
    Within an hour it is written, as other tools do, and so has a radius of 25 km; beyond that it has none.
    """
    timed = rows.select(pl.col("owner").fill_null(""), "taken", *_AXES).with_row_index("row")
    dated = timed.drop_nulls("taken").sort("taken", maintain_order=True)
    given = dated.drop_nulls(_AXES).select(
        "owner", "taken", pl.col(_AXES).name.prefix("estimated_"), source_taken="taken"
    )
    found = dated.join_asof(given, on="taken", by="owner", strategy="nearest", check_sortedness=False)
    gap = (pl.col("taken") - pl.col("source_taken")).abs().dt.total_seconds()
    return (
        timed.select("row")
        .join(found, on="row", how="left", maintain_order="left")
        .select(
            "estimated_latitude",
            "estimated_longitude",
            radius_km=pl.when(gap <= _COPIED_WITHIN_SECONDS).then(WRITTEN_RADIUS_KM),
            gap_seconds=gap,
        )
    )


class Rounds:
    """The groups of items that have a position, dealt into rounds. Each round is hidden in turn."""

    def __init__(self, truth: Truth, timed: pl.DataFrame, groups: pl.Series, most: int, seed: int) -> None:
        self._truth, self._timed, self._groups = truth, timed, groups
        self._has_position = truth.items["latitude"].is_not_null()
        found = groups.filter(self._has_position).unique().sort()
        self._shuffled = found.gather(np.random.default_rng(abs(seed)).permutation(len(found)))
        self.groups, self.rounds = len(found), min(len(found), most)

    def nearest_in_time(self) -> pl.DataFrame:
        """The simple rule's estimates. It is told each photo's zone, so that mixed clocks do not hurt it."""
        rows = self._timed.with_columns(taken="utc")
        return self._in_turn(
            lambda hidden: nearest_in_time(rows.with_columns(pl.when(~hidden).then(pl.col(_AXES))))
        )

    def _in_turn(self, place: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
        """A row for each item. Each that has a position is placed in the round that hides it."""
        estimates = pl.DataFrame(schema=dict.fromkeys(SCORED_COLUMNS, pl.Float64)).clear(self._timed.height)
        for first in range(self.rounds):
            groups = self._shuffled.gather_every(self.rounds, first).implode()
            is_hidden = self._groups.is_in(groups) & self._has_position
            placed = place(is_hidden)
            estimates = estimates.with_columns(
                pl.when(is_hidden).then(placed[name]).otherwise(name).alias(name)
                for name in SCORED_COLUMNS
                if name in placed
            )
        return estimates

    def _placed(
        self, model: Model, hidden: pl.Series, tracks: pl.DataFrame | None, request: Mapping[str, Any]
    ) -> pl.DataFrame:
        """Who carried a track says nothing once it is hidden."""
        names = device_names(self._truth.items).to_list() + (
            [] if tracks is None else tracks["track"].unique().to_list()
        )
        known = "\n".join(filter(None, set(names))).lower()
        carriers = {
            part: who for part, who in (request.get("carriers") or {}).items() if part.lower() in known
        }
        return model.place(self._truth.hidden(hidden), tracks=tracks, **{**request, "carriers": carriers})


class HiddenHalves(Rounds):
    """Half of the rows at a time. The files of a shot stay together."""

    def __init__(self, truth: Truth, seed: int, clock_offsets: _Offsets | None = None) -> None:
        timed = _timed(truth.items, clock_offsets).with_row_index("row")
        shot = pl.col("row").first().over("owner", "stem", "taken")
        groups = timed.select(pl.when(pl.col("stem").is_null()).then("row").otherwise(shot))
        super().__init__(truth, timed, groups.to_series(), 2, seed)

    def estimates(self, model: Model, tracks: pl.DataFrame | None, **request: Any) -> pl.DataFrame:
        return self._in_turn(lambda hidden: self._placed(model, hidden, tracks, request))


class HiddenBursts(Rounds):
    """Half of the bursts at a time. Rows without a time count as one burst."""

    def __init__(self, truth: Truth, seed: int, clock_offsets: _Offsets | None = None) -> None:
        timed = _timed(truth.items, clock_offsets)
        # Rows with no position are left out: their zone is unknown, and they are never hidden.
        utc = pl.when(pl.col("latitude").is_not_null()).then("utc")
        rows = timed.select("owner", utc=utc).with_row_index("row").sort("owner", "utc", nulls_last=True)
        opens = (pl.col("utc").diff() >= _BURST_GAP) | pl.col("owner").ne_missing(pl.col("owner").shift())
        burst = pl.when(pl.col("utc").is_not_null()).then(opens.fill_null(True).cum_sum()).otherwise(0)
        super().__init__(truth, timed, rows.with_columns(burst=burst).sort("row")["burst"], 2, seed)

    def estimates(self, model: Model, **request: Any) -> pl.DataFrame:
        """Without tracks: the points just before and after a burst would give it away."""
        return self._in_turn(lambda hidden: self._placed(model, hidden, None, request))


class HiddenDays(Rounds):
    """A fifth of the days at a time. Rows without a time count as one day."""

    def __init__(self, truth: Truth, seed: int, clock_offsets: _Offsets | None = None) -> None:
        timed = _timed(truth.items, clock_offsets)
        super().__init__(truth, timed, _days(timed), _ROUNDS, seed)

    def estimates(self, model: Model, tracks: pl.DataFrame | None, **request: Any) -> pl.DataFrame:
        return self._in_turn(
            lambda hidden: self._placed(model, hidden, self._without(tracks, hidden), request)
        )

    def _without(self, tracks: pl.DataFrame | None, hidden: pl.Series) -> pl.DataFrame | None:
        """No point of a hidden day, or near a hidden photo: a camera's day is not quite the sun's."""
        if tracks is None:
            return None
        days = self._groups.filter(hidden).unique().implode()
        others = tracks.filter(~_days(tracks.with_columns(utc_offset=0)).is_in(days))
        photos = self._timed["utc"].filter(hidden).drop_nulls().sort().cast(others["taken"].dtype)
        first = photos.search_sorted(others["taken"] - _TRACK_MARGIN)
        others = others.filter(first == photos.search_sorted(others["taken"] + _TRACK_MARGIN))
        return others if others.height else None


def _timed(items: pl.DataFrame, clock_offsets: _Offsets | None) -> pl.DataFrame:
    """Each item's corrected time, the same for all the files of a shot, and that time in UTC as `utc`."""
    devices = device_names(items)
    seconds = seconds_by_camera(clock_offsets or {}, devices)
    correction = devices.replace_strict(seconds, default=0, return_dtype=pl.Int64) if seconds else 0
    rows = items.select(
        "owner",
        "utc_offset",
        *_AXES,
        taken=pl.col("taken") + pl.duration(seconds=pl.lit(correction)),
        stem=pl.col("path").str.replace(r"\.[^./\\]*$", "").str.to_lowercase(),
    )
    # File numbers come round again, so files of one stem that are days apart are different shots.
    leader = pl.struct("taken", "utc_offset").sort_by("taken", nulls_last=True).first().over("owner", "stem")
    apart = (pl.col("taken") - leader.struct.field("taken")).abs() > _SHOT_SPAN
    follows = pl.col("stem").is_not_null() & ~apart.fill_null(False)
    rows = rows.with_columns(
        pl.when(follows).then(leader.struct.field(name)).otherwise(name).alias(name)
        for name in ("taken", "utc_offset")
    )
    minutes = rows["utc_offset"].cast(pl.Float64)
    unzoned = rows.select(
        pl.col("utc_offset").is_null() & pl.all_horizontal(pl.col("taken", "latitude").is_not_null())
    )
    if len(unsure := unzoned.to_series().arg_true()):
        from wherefrom.gazetteer.index import utc_offsets

        local = rows[unsure]
        found = utc_offsets(
            points_km(local["latitude"], local["longitude"]), local["taken"].dt.epoch("s").to_numpy()
        )
        minutes.scatter(unsure, pl.Series(found / 60).fill_nan(None))
    return rows.with_columns(
        utc=pl.col("taken") - pl.duration(minutes=pl.lit(minutes).fill_null(0).cast(pl.Int64))
    )


def _days(rows: pl.DataFrame) -> pl.Series:
    """By the sun where the zone is known, so that videos and tracks in UTC fall on their photos' day."""
    minutes_to_local = (pl.col("longitude") * 4 - pl.col("utc_offset")).fill_null(0).cast(pl.Int64)
    shifted = pl.col("taken") + pl.duration(minutes=minutes_to_local - _DAY_STARTS_AT * 60)
    return rows.select(shifted.dt.date().fill_null(_UNDATED)).to_series()
