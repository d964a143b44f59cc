"""Files and frames as items."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats import Table, is_position_file, read_batches
from wherefrom.items import Habits, to_items
from wherefrom.models.by_id import IdRules, Ids, read_ids
from wherefrom.models.problems import ProblemLog
from wherefrom.models.sources import Source, as_polars, read_whole

__all__ = ["BATCH_ROWS", "Ids", "Input", "Reader", "Source", "read_whole"]

BATCH_ROWS = 200_000


@dataclass(frozen=True)
class Input:
    """The user's rows, the same rows as items, and the file that they came from, if any."""

    frame: pl.DataFrame
    items: pl.DataFrame
    table: Table | None
    kept: pl.Series | None = None
    """Which of the source's rows these are, when ids chose among them."""


@dataclass(frozen=True, kw_only=True)
class Reader:
    """Reads sources with one set of options, and logs their bad rows."""

    columns: Mapping[str, str] | None = None
    tag_separator: str | None = None
    need_positions: bool = False
    positions: "Source | Sequence[Source] | None" = None
    """Tables of id, latitude and longitude, joined to the rows."""
    only: "Ids | None" = None
    """Keep just the rows with these ids."""
    without: "Ids | None" = None
    """Drop the rows with these ids."""

    def read(self, sources: "Source | Sequence[Source]") -> Input:
        """All the sources as one, so that an owner's rows are context for each other across files."""
        with ProblemLog() as log:
            reader, tables = self._set_positions_apart(sources)
            rules = reader._id_rules(log)
            parts = [reader.to_input(*read_whole(source, log), log) for source in tables]
        frame = parts[0].frame if len(parts) == 1 else _stacked([part.frame for part in parts])
        items, kept = rules.apply(pl.concat(part.items for part in parts))
        rules.report()
        table = parts[0].table and replace(parts[0].table, id_column=self._id_column)
        if kept is None:
            return Input(frame, items, table)
        return Input(frame.filter(kept), items, table and table.filter(kept[: table.frame.height]), kept)

    def stream(self, sources: "Source | Sequence[Source]") -> Iterator[pl.DataFrame]:
        """The items, a batch at a time."""
        with ProblemLog() as log:
            reader, tables = self._set_positions_apart(sources)
            rules = reader._id_rules(log)
            for source in tables:
                for items in reader._batches(source, log):
                    yield rules.apply(items)[0]
        rules.report()

    def to_input(
        self, frame: pl.DataFrame, table: Table | None, log: ProblemLog, habits: Habits | None = None
    ) -> Input:
        may_come_later = self.positions is not None or bool(table and table.may_gain_columns)
        try:
            items = to_items(
                frame,
                columns=self.columns,
                tag_separator=self.tag_separator,
                need_positions=self.need_positions and not may_come_later,
                habits=habits,
            )
        except InputError as error:
            if table is None:
                raise
            raise InputError(f"{table.name}: {error}") from None
        log.add(items.problems, table.describe if table else lambda bad: f"Row {bad.row}: {bad.message}")
        return Input(frame, items.frame, table)

    def _batches(self, source: Source, log: ProblemLog) -> Iterator[pl.DataFrame]:
        if not isinstance(source, str | os.PathLike):
            yield from self.to_input(as_polars(source), None, log).items.iter_slices(BATCH_ROWS)
            return
        habits = Habits()
        for table in read_batches(os.fspath(source), BATCH_ROWS):
            log.add(table.problems)
            yield self.to_input(table.frame, table, log, habits).items

    @property
    def _id_column(self) -> str | None:
        return (self.columns or {}).get("id")

    def _set_positions_apart(self, sources: "Source | Sequence[Source]") -> "tuple[Reader, Sequence[Source]]":
        """A position file among other inputs counts as one of `positions`."""
        given = _as_list(sources)
        if len(given) == 1:
            return self, given
        tables: list[Source] = []
        joined: list[Source] = []
        for source in given:
            is_positions = isinstance(source, str | os.PathLike) and is_position_file(os.fspath(source))
            (joined if is_positions else tables).append(source)
        if not (tables and joined):
            return self, given
        named = [] if self.positions is None else _as_list(self.positions)
        return replace(self, positions=[*named, *joined]), tables

    def _id_rules(self, log: ProblemLog) -> IdRules:
        only, without = (
            None if ids is None else read_ids(ids, self._id_column, log) for ids in (self.only, self.without)
        )
        if self.positions is None:
            return IdRules(None, only, without)
        reader = Reader(need_positions=True)
        batches = (items for source in _as_list(self.positions) for items in reader._batches(source, log))
        return IdRules(pl.concat(items["id", "latitude", "longitude"] for items in batches), only, without)


def _as_list(sources: "Source | Sequence[Source]") -> "Sequence[Source]":
    if isinstance(sources, str) or not isinstance(sources, Sequence):
        return [sources]
    if not sources:
        raise InputError("There is no input. Give at least one path or frame.")
    return sources


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Every column of every frame. One that is a list in only some of them becomes text."""
    lists = {column.name for frame in frames for column in frame if column.dtype == pl.List}
    mixed = {c.name for frame in frames for c in frame if c.name in lists and c.dtype != pl.List}
    joined = (
        frame.with_columns(
            c.cast(pl.List(pl.String)).list.join(", ")
            for c in frame
            if c.name in mixed and c.dtype == pl.List
        )
        for frame in frames
    )
    try:
        return pl.concat(joined, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"The inputs do not fit in one table ({reason}). Give them one at a time."
        ) from error
