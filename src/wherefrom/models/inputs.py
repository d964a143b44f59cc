"""Files and frames as items."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats import Table, read_batches, read_table
from wherefrom.items import to_items
from wherefrom.models.pandas_frames import is_pandas, to_polars
from wherefrom.models.problems import ProblemLog

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pd.DataFrame"

BATCH_ROWS = 200_000


@dataclass(frozen=True)
class Input:
    """The user's rows, the same rows as items, and the file that they came from, if any."""

    frame: pl.DataFrame
    items: pl.DataFrame
    table: Table | None


@dataclass(frozen=True, kw_only=True)
class Reader:
    """Reads sources with one set of options, and logs their bad rows."""

    columns: Mapping[str, str] | None = None
    tag_separator: str | None = None
    need_positions: bool = False

    def read(self, sources: "Source | Sequence[Source]") -> Input:
        """All the sources as one, so that an owner's rows are context for each other across files."""
        with ProblemLog() as log:
            parts = [self.to_input(*read_whole(source, log), log) for source in _as_list(sources)]
        if len(parts) == 1:
            return parts[0]
        items = pl.concat(part.items for part in parts)
        return Input(_stacked([part.frame for part in parts]), items, parts[0].table)

    def stream(self, sources: "Source | Sequence[Source]") -> Iterator[pl.DataFrame]:
        """The items, a batch at a time."""
        with ProblemLog() as log:
            for source in _as_list(sources):
                if isinstance(source, str | os.PathLike):
                    for table in read_batches(os.fspath(source), BATCH_ROWS):
                        log.add(table.problems)
                        yield self.to_input(table.frame, table, log).items
                else:
                    yield from self.to_input(_as_polars(source), None, log).items.iter_slices(BATCH_ROWS)

    def to_input(self, frame: pl.DataFrame, table: Table | None, log: ProblemLog) -> Input:
        try:
            items = to_items(
                frame,
                columns=self.columns,
                tag_separator=self.tag_separator,
                need_positions=self.need_positions,
            )
        except InputError as error:
            if table is None:
                raise
            raise InputError(f"{table.name}: {error}") from None
        log.add(items.problems, table.describe if table else lambda bad: f"Row {bad.row}: {bad.message}")
        return Input(frame, items.frame, table)


def read_whole(source: Source, log: ProblemLog) -> tuple[pl.DataFrame, Table | None]:
    """The rows, and the file that they came from, if any."""
    if not isinstance(source, str | os.PathLike):
        return _as_polars(source), None
    table = read_table(os.fspath(source))
    log.add(table.problems)
    return table.frame, table


def _as_polars(source: object) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame):
        return source
    if is_pandas(source):
        return to_polars(source)
    raise InputError(
        f"The input must be a path or a Polars or pandas DataFrame, not {type(source).__name__}."
    )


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
