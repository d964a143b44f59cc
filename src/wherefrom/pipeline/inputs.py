"""Files and frames as items."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wherefrom.errors import InputError, ProblemLog, logger
from wherefrom.formats import Table, is_position_file, read_batches
from wherefrom.formats.files import is_media_file
from wherefrom.formats.media.walk import printable_path
from wherefrom.formats.tracks import joined_tracks, only_tracks, read_tracks
from wherefrom.items import ColumnConventions, to_items
from wherefrom.items.capture_times import device_names
from wherefrom.pipeline.joins import FeatureFiles, IdRules, Ids, read_ids, set_features_apart
from wherefrom.pipeline.reviews import DecisionKeys, with_decisions
from wherefrom.pipeline.sources import InputSource, as_polars, in_runs, read_whole, stacked
from wherefrom.progress import progress
from wherefrom.request import seconds_by_camera

__all__ = ["BATCH_ROWS", "Ids", "Input", "InputSource", "Reader", "read_whole"]

BATCH_ROWS = 200_000
_FEW_ROWS = 20_000  # small files are gathered into batches of this many
_QUICK_BYTES, _QUICK_FILES = 8_000_000, 50  # read too soon for a bar
_NO_BAR = nullcontext(lambda size: None)

_HOUR, _YEAR = 3600, 365 * 86_400
_ON_TRACK, _CLOCK_ERROR = _HOUR // 2, 24 * _HOUR  # seconds between a photo and a track's nearest point
_ROLLOVER = timedelta(weeks=1024)
_TRACKS_NAMED = 3


@dataclass(frozen=True)
class Input:
    """The user's rows, the same rows as items, and the file that they came from, if any."""

    frame: pl.DataFrame
    items: pl.DataFrame
    table: Table | None
    kept: pl.Series | None = None
    """Which of the source's rows these are, when ids chose among them."""
    tracks: pl.DataFrame | None = None
    """Points that came with the rows: `taken` in UTC, `latitude`, `longitude` and `track`, a name."""

    def times(self) -> Iterator[pl.DataFrame]:
        """For `with_tracks`, which draws them only if there is a track."""
        yield photo_times(self.items)

    @classmethod
    def joined(cls, parts: "Sequence[Input]") -> "Input":
        """As one table, to be written in the manner of the first."""
        if len(parts) == 1:
            return replace(parts[0], tracks=with_weeks_mended(parts[0].tracks, parts[0].items))
        frame = stacked([part.frame for part in parts])
        items = pl.concat([part.items for part in parts], how="diagonal", rechunk=len(parts) > _QUICK_FILES)
        extracted = frozenset[str]().union(*(part.table.extracted for part in parts if part.table))
        table = parts[0].table and replace(
            parts[0].table, frame=frame, lines=None, mixed_cells={}, extracted=extracted
        )
        kept = [part.kept for part in parts if part.kept is not None]
        tracks = with_weeks_mended(joined_tracks(part.tracks for part in parts), items)
        return cls(frame, items, table, pl.concat(kept) if kept else None, tracks)


@dataclass(frozen=True, kw_only=True)
class Reader:
    """Reads sources with one set of options, and logs their bad rows."""

    columns: Mapping[str, str] | None = None
    tag_separator: str | None = None
    need_positions: bool = False
    positions: "InputSource | Sequence[InputSource] | None" = None
    """Tables of id, latitude and longitude, joined to the rows."""
    only: "Ids | None" = None
    """Keep just the rows with these ids."""
    without: "Ids | None" = None
    """Drop the rows with these ids."""
    heeds_reviews: bool = False
    """Add what the user decided in reviews to the items."""
    features: FeatureFiles | None = None
    """Colour histograms, joined to the rows."""

    def read(self, sources: "InputSource | Sequence[InputSource]") -> Input:
        """All the sources as one, so that an owner's rows are context for each other across files."""
        return Input.joined(list(self.parts(sources)))

    def stream(self, sources: "InputSource | Sequence[InputSource]") -> Iterator[pl.DataFrame]:
        """The items, a batch at a time."""
        for run in in_runs((part.items for part in self.parts(sources)), len, _FEW_ROWS):
            items = run[0] if len(run) == 1 else pl.concat(run, rechunk=True)
            yield from items.iter_slices(BATCH_ROWS) if items.height else [items]

    def parts(self, sources: "InputSource | Sequence[InputSource]") -> Iterator[Input]:
        """At least one. Files come in batches, and a frame comes whole."""
        with ProblemLog() as log:
            sources, tracks = _set_tracks_apart(sources, log)
            reader, sources = self.set_features_apart(sources)
            reader, tables = reader._set_positions_apart(sources)
            rules, keys = reader._id_rules(log), DecisionKeys()
            with _reading_progress(tables) as advance:
                for part in reader._all_batches(tables, log, advance):
                    decided = keys.decided(part.items, part.table) if self.heeds_reviews else {}
                    items = with_decisions(part.items, decided)
                    items, kept = rules.apply(items) if rules else (items, None)
                    items = reader.features.joined(items) if reader.features else items
                    table = part.table and replace(part.table, id_column=self._id_column)
                    frame = part.frame
                    if kept is not None:
                        frame, table = frame.filter(kept), table and table.filter(kept)
                    own = table.tracks if table else None
                    all_tracks = own if tracks is None else joined_tracks([tracks, own])
                    yield Input(frame, items, table, kept, all_tracks)
                    tracks = None  # they come once, with the first part
        if rules:
            rules.report()
        if reader.features:
            reader.features.report()

    def set_features_apart(
        self, sources: "InputSource | Sequence[InputSource]"
    ) -> "tuple[Reader, Sequence[InputSource]]":
        """A reader that joins the feature files among the sources, and the other sources."""
        given = _as_list(sources)
        others, files = set_features_apart(given) if len(given) > 1 else (given, [])
        if not files:
            return self, given
        known = self.features.paths if self.features else []
        return replace(self, features=FeatureFiles(list(dict.fromkeys([*known, *files])))), others

    def to_input(
        self,
        frame: pl.DataFrame,
        table: Table | None,
        log: ProblemLog,
        conventions: ColumnConventions | None = None,
    ) -> Input:
        may_come_later = self.positions is not None or bool(table and table.may_gain_columns)
        try:
            items = to_items(
                frame,
                columns=self.columns,
                tag_separator=self.tag_separator,
                need_positions=self.need_positions and not may_come_later,
                conventions=conventions,
            )
        except InputError as error:
            if table is None:
                raise
            raise InputError(f"{table.name}: {error}") from None
        log.add(items.problems, table.describe if table else lambda bad: f"Row {bad.row}: {bad.message}")
        return Input(frame, _with_absolute_paths(items.frame, table), table)

    def _all_batches(
        self, sources: "Sequence[InputSource]", log: ProblemLog, advance: Callable[[int], None]
    ) -> Iterator[Input]:
        """In the order given. Photos are read all at once, since each needs a listing of its folder."""
        paths = [_media_path(source) for source in sources]
        if any(paths):
            from wherefrom.formats.folders import read_media_files

            media = read_media_files([path for path in paths if path])
            log.add(media.problems)
        start = 0
        for is_media, run in groupby(zip(paths, sources, strict=True), key=lambda pair: bool(pair[0])):
            if is_media:
                table = media.slice(start, len(list(run)))
                start += table.frame.height
                yield self.to_input(table.frame, table, log)
            else:
                for _, source in run:
                    yield from self._batches(source, log, advance)

    def _batches(
        self, source: InputSource, log: ProblemLog, advance: Callable[[int], None] = lambda size: None
    ) -> Iterator[Input]:
        if not isinstance(source, str | os.PathLike):
            yield self.to_input(as_polars(source), None, log)
            return
        conventions = ColumnConventions()
        for table in read_batches(os.fspath(source), BATCH_ROWS, advance):
            log.add(table.problems)
            yield self.to_input(table.frame, table, log, conventions)

    @property
    def _id_column(self) -> str | None:
        return (self.columns or {}).get("id")

    def _set_positions_apart(
        self, sources: "InputSource | Sequence[InputSource]"
    ) -> "tuple[Reader, Sequence[InputSource]]":
        """A position file among other inputs counts as one of `positions`."""
        given = _as_list(sources)
        if len(given) == 1:
            return self, given
        tables: list[InputSource] = []
        joined: list[InputSource] = []
        for source in given:
            is_positions = isinstance(source, str | os.PathLike) and is_position_file(os.fspath(source))
            (joined if is_positions else tables).append(source)
        if not (tables and joined):
            return self, given
        named = [] if self.positions is None else _as_list(self.positions)
        return replace(self, positions=[*named, *joined]), tables

    def _id_rules(self, log: ProblemLog) -> IdRules | None:
        if self.only is None and self.without is None and self.positions is None:
            return None
        only, without = (
            None if ids is None else read_ids(ids, self._id_column, log) for ids in (self.only, self.without)
        )
        if self.positions is None:
            return IdRules(None, only, without)
        reader = Reader(need_positions=True)
        batches = (part.items for source in _as_list(self.positions) for part in reader._batches(source, log))
        return IdRules(pl.concat(items["id", "latitude", "longitude"] for items in batches), only, without)


def _with_absolute_paths(items: pl.DataFrame, table: Table | None) -> pl.DataFrame:
    """A relative `path` starts from its table's folder, or for a frame, from the working one."""
    if table is None or items["path"].null_count() == items.height:
        return items
    folder, path = printable_path(str(Path(table.name).absolute().parent)), pl.col("path")
    is_absolute = path.str.contains(r"^(?:[/\\]|[A-Za-z]:)")
    return items.with_columns(path=pl.when(is_absolute).then(path).otherwise(pl.lit(folder + os.sep) + path))


def _media_path(source: InputSource) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) and is_media_file(source) else None


def _as_list(sources: "InputSource | Sequence[InputSource]") -> "Sequence[InputSource]":
    if isinstance(sources, str) or not isinstance(sources, Sequence):
        return [sources]
    if not sources:
        raise InputError("There is no input. Give at least one path or frame.")
    return sources


def _set_tracks_apart(
    sources: "InputSource | Sequence[InputSource]", log: ProblemLog
) -> "tuple[Sequence[InputSource], pl.DataFrame | None]":
    """Tracks alone stay among the sources, to be refused as tables."""
    others: list[InputSource] = []
    files: list[Path] = []
    for source in _as_list(sources):
        if isinstance(source, str | os.PathLike) and (found := only_tracks(Path(source))):
            files += found
        else:
            others.append(source)
    if not (files and others):
        return _as_list(sources), None
    tracks, problems = read_tracks(files)
    log.add(problems)
    return others, tracks


def photo_times(items: pl.DataFrame) -> pl.DataFrame:
    """As little of the items as shows which tracks match them."""
    return items.select(
        pl.col("taken").dt.truncate("1m"),
        "utc_offset",
        camera=device_names(items),
        is_query=pl.col("latitude").is_null(),
    ).unique()


def with_weeks_mended(tracks: pl.DataFrame | None, photos: pl.DataFrame) -> pl.DataFrame | None:
    """Old receivers count weeks in ten bits, so their dates fall back by 1,024 weeks.

    A track is moved only if no photo is within a year of it, and some photo is on it afterwards.
    """
    if tracks is None:
        return None
    times = photos["taken"].drop_nulls().dt.epoch("s").to_numpy()
    points = _sparse(tracks)
    points = points.with_columns(gap=_gaps(points["utc"].to_numpy(), times))
    old = points.filter(pl.col("gap").min().over("track") > _YEAR)
    moved = old.with_columns(pl.col("utc") + int(_ROLLOVER.total_seconds()))
    moved = moved.filter(_gaps(moved["utc"].to_numpy(), times) <= _CLOCK_ERROR)
    if moved.is_empty():
        return tracks
    names = _tracks_within(_ON_TRACK, moved, _gaps_to_photos(moved, photos)[0])
    if not names:
        return tracks
    logger.warning("%s: dated 1,024 weeks early by the GPS week rollover, and corrected.", _listed(names))
    taken = pl.col("taken")
    mended = pl.when(pl.col("track").is_in(names)).then(taken + _ROLLOVER).otherwise(taken)
    return tracks.with_columns(mended).sort("taken", maintain_order=True)


def warn_of_unmatched(
    tracks: pl.DataFrame, photos: pl.DataFrame, offsets: Mapping[str, str | timedelta]
) -> None:
    """One warning for all the tracks that no photo was taken on. `photos` is from `photo_times`."""
    shift = pl.col("camera").replace_strict(
        seconds_by_camera(offsets, photos["camera"]), default=0, return_dtype=pl.Int64
    )
    photos = photos.drop_nulls("taken").with_columns(pl.col("taken") + pl.duration(seconds=shift))
    points = _sparse(tracks)
    to_photo, to_track = _gaps_to_photos(points, photos)
    left = points.filter(~pl.col("track").is_in(_tracks_within(_ON_TRACK, points, to_photo)))
    if left.is_empty():
        return
    # A photo that is on the next day's track says nothing of its camera's clock.
    unplaced = photos.filter(pl.col("is_query") & pl.Series(to_track > _ON_TRACK))
    near = _tracks_within(_CLOCK_ERROR, left, _gaps_to_photos(left, unplaced)[0])
    others, causes = left.filter(~pl.col("track").is_in(near)), []
    if near:
        causes.append(
            f"{_listed(near)}: photos were taken within hours of it. If a camera's clock or time zone was "
            "wrong, give --clock-offset."
        )
    if others.height:
        cause = (
            f"recorded {_dates(pl.from_epoch(others['utc']))}, but the photos are of other dates "
            f"({_dates(photos['taken'])})"
            if photos.height
            else "the photos have no times"
        )
        causes.append(f"{_listed(others['track'].unique().to_list())}: {cause}.")
    logger.warning("Tracks that match no photo. %s", " ".join(causes))


def _sparse(tracks: pl.DataFrame) -> pl.DataFrame:
    """A point for every five minutes of each track, with `utc` in seconds."""
    points = tracks.drop_nulls().select("track", "latitude", "longitude", utc=pl.col("taken").dt.epoch("s"))
    return points.filter((pl.col("utc") // 300).is_first_distinct().over("track"))


def _gaps(times: NDArray[np.int64], others: NDArray[np.int64]) -> NDArray[np.float64]:
    """From each time to the nearest of the others."""
    edges = np.concatenate([[-np.inf], np.sort(others), [np.inf]])
    after = np.searchsorted(edges, times)
    return np.asarray(np.minimum(edges[after] - times, times - edges[after - 1]))


def _gaps_to_photos(
    points: pl.DataFrame, photos: pl.DataFrame
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Seconds from each point to a photo, and the other way. A photo with no zone is in the track's."""
    photos = photos.select("taken", "utc_offset").drop_nulls("taken")
    has_zone = photos["utc_offset"].is_not_null().to_numpy()
    times = (photos["taken"].dt.epoch("s") - photos["utc_offset"].fill_null(0).cast(pl.Int64) * 60).to_numpy()
    utc = local = points["utc"].to_numpy()
    if not has_zone.all():
        from wherefrom.core.sphere import points_km
        from wherefrom.gazetteer.index import utc_offsets

        local = utc + utc_offsets(points_km(points["latitude"], points["longitude"]), utc)
    to_photo = np.minimum(_gaps(utc, times[has_zone]), _gaps(local, times[~has_zone]))
    return to_photo, np.where(has_zone, _gaps(times, utc), _gaps(times, local))


def _tracks_within(seconds: int, points: pl.DataFrame, gaps: NDArray[np.float64]) -> list[str]:
    return points["track"].filter(gaps <= seconds).unique().to_list()


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _TRACKS_NAMED
    return ", ".join(sorted(names)[:_TRACKS_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _dates(times: pl.Series) -> str:
    days = times.dt.date()
    return " to ".join(dict.fromkeys(map(str, (days.min(), days.max()))))


def _reading_progress(sources: "Sequence[InputSource]") -> AbstractContextManager[Callable[[int], None]]:
    paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    if any(map(os.path.isdir, paths)) or any(map(is_media_file, paths)):
        return _NO_BAR  # a scan shows a bar of its own
    has_sizes = all(map(os.path.isfile, paths))
    total = sum(path.stat().st_size for path in paths) if has_sizes else None
    if total is not None and total < _QUICK_BYTES and len(paths) < _QUICK_FILES:
        return _NO_BAR
    return progress("Reading", total, in_bytes=True)
