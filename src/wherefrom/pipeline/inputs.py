"""Files and frames as items."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import polars as pl

from wherefrom.errors import InputError, ProblemLog
from wherefrom.formats import Table, gpx, is_position_file, read_batches
from wherefrom.formats.files import is_media_file
from wherefrom.formats.media.walk import printable_path
from wherefrom.items import ColumnConventions, to_items
from wherefrom.pipeline.joins import FeatureFiles, IdRules, Ids, read_ids, set_features_apart
from wherefrom.pipeline.reviews import DecisionKeys, with_decisions
from wherefrom.pipeline.sources import InputSource, as_polars, in_runs, read_whole, stacked
from wherefrom.progress import progress

__all__ = ["BATCH_ROWS", "Ids", "Input", "InputSource", "Reader", "read_whole"]

BATCH_ROWS = 200_000
_FEW_ROWS = 20_000  # small files are gathered into batches of this many
_QUICK_BYTES, _QUICK_FILES = 8_000_000, 50  # read too soon for a bar
_NO_BAR = nullcontext(lambda size: None)


@dataclass(frozen=True)
class Input:
    """The user's rows, the same rows as items, and the file that they came from, if any."""

    frame: pl.DataFrame
    items: pl.DataFrame
    table: Table | None
    kept: pl.Series | None = None
    """Which of the source's rows these are, when ids chose among them."""
    tracks: pl.DataFrame | None = None
    """GPX points that came with the rows: `taken` in UTC, `latitude` and `longitude`."""

    @classmethod
    def joined(cls, parts: "Sequence[Input]") -> "Input":
        """As one table, to be written in the manner of the first."""
        if len(parts) == 1:
            return parts[0]
        frame = stacked([part.frame for part in parts])
        items = pl.concat([part.items for part in parts], how="diagonal", rechunk=len(parts) > _QUICK_FILES)
        extracted = frozenset[str]().union(*(part.table.extracted for part in parts if part.table))
        table = parts[0].table and replace(
            parts[0].table, frame=frame, lines=None, mixed_cells={}, extracted=extracted
        )
        kept = [part.kept for part in parts if part.kept is not None]
        tracks = gpx.joined_tracks(part.tracks for part in parts)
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
                    all_tracks = gpx.joined_tracks([tracks, table.tracks if table else None])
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
        if isinstance(source, str | os.PathLike) and (found := gpx.only_tracks(Path(source))):
            files += found
        else:
            others.append(source)
    if not (files and others):
        return _as_list(sources), None
    tracks, problems = gpx.read_tracks(files)
    log.add(problems)
    return others, tracks


def _reading_progress(sources: "Sequence[InputSource]") -> AbstractContextManager[Callable[[int], None]]:
    paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    if any(map(os.path.isdir, paths)) or any(map(is_media_file, paths)):
        return _NO_BAR  # a scan shows a bar of its own
    has_sizes = all(map(os.path.isfile, paths))
    total = sum(path.stat().st_size for path in paths) if has_sizes else None
    if total is not None and total < _QUICK_BYTES and len(paths) < _QUICK_FILES:
        return _NO_BAR
    return progress("Reading", total, in_bytes=True)
