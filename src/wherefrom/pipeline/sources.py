"""What can be given as input, and frames of any kind as one Polars table."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, TypeVar

import numpy as np
import polars as pl

from wherefrom.errors import InputError, ProblemLog
from wherefrom.formats import Table, read_table
from wherefrom.items.columns import trimmed

if TYPE_CHECKING:
    import pandas as pd


InputSource: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pd.DataFrame"

_Part = TypeVar("_Part")


def is_pandas(source: object) -> "TypeGuard[pd.DataFrame]":
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def _from_pandas(frame: "pd.DataFrame") -> pl.DataFrame:
    """A copy to read items from. It may lose detail, so results are added to the original."""
    columns: dict[str, pl.Series] = {}
    for name, column in frame.items():
        if str(name) not in columns:
            columns[str(name)] = _to_series(column)
    return pl.DataFrame(columns)


def with_pandas_columns(frame: "pd.DataFrame", added: pl.DataFrame) -> "pd.DataFrame":
    return frame.assign(**{column.name: column.to_numpy(writable=True) for column in added})


def _to_series(column: "pd.Series") -> pl.Series:
    try:
        return pl.from_pandas(column)
    except Exception:  # mixed types or no PyArrow; each library has errors of its own for these
        cells = column.astype(object).where(column.notna(), None)
        return pl.Series(list(map(_to_text, cells)), dtype=pl.String)


def _to_text(cell: object) -> str | None:
    if isinstance(cell, list | tuple | set | np.ndarray):
        return ", ".join(str(tag) for tag in cell if tag is not None)
    return None if cell is None else str(cell)


def read_whole(source: InputSource, log: ProblemLog) -> tuple[pl.DataFrame, Table | None]:
    """The rows, and the file that they came from, if any."""
    if not isinstance(source, str | os.PathLike):
        return as_polars(source), None
    table = read_table(os.fspath(source))
    log.add(table.problems)
    return table.frame, table


def as_polars(source: object) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame):
        return source
    if is_pandas(source):
        return _from_pandas(source)
    raise InputError(
        f"The input must be a path or a Polars or pandas DataFrame, not {type(source).__name__}."
    )


def shares(cells: pl.Series) -> pl.Series:
    """Numbers from 0 to 1, as a spreadsheet may have saved them.

    >>> shares(pl.Series(["0.8", "0,25", "50 %", "high", "80"])).to_list()
    [0.8, 0.25, 0.5, None, None]
    """
    text = pl.lit(trimmed(cells))
    number = text.str.replace(",", ".").str.replace(r"\s*%$", "e-2").cast(pl.Float64, strict=False)
    return pl.select(pl.when(number.is_between(0, 1)).then(number)).to_series()


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Every column of every frame. One that is a list in only some of them becomes text."""
    if len(frames) == 1:
        return frames[0]
    kinds = {(c.name, c.dtype == pl.List) for frame in frames for c in frame if c.dtype != pl.Null}
    mixed = {name for name, is_list in kinds if is_list and (name, False) in kinds}
    try:
        return pl.concat((_lists_as_text(frame, mixed) for frame in frames), how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"The inputs do not fit in one table ({reason}). Give them one at a time."
        ) from error


def in_runs(parts: Iterable[_Part], size: Callable[[_Part], int], enough: int) -> Iterator[list[_Part]]:
    """Runs of parts, each ending once it is large enough.

    >>> list(in_runs([1, 2, 9, 1], int, 3))
    [[1, 2], [9], [1]]
    """
    run: list[_Part] = []
    total = 0
    for part in parts:
        run.append(part)
        total += size(part)
        if total >= enough:
            yield run
            run, total = [], 0
    if run:
        yield run


def _lists_as_text(frame: pl.DataFrame, names: set[str]) -> pl.DataFrame:
    lists = [column for column in frame if column.name in names and column.dtype == pl.List]
    return frame.with_columns(c.cast(pl.List(pl.String)).list.join(", ") for c in lists) if lists else frame
