"""Frames with different columns as one table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import polars as pl

from wherefrom.errors import InputError

_Part = TypeVar("_Part")


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Every column of every frame. One that is a list in only some of them becomes text."""
    if len(frames) == 1:
        return frames[0]
    kinds = {(c.name, c.dtype == pl.List) for frame in frames for c in frame if c.dtype != pl.Null}
    mixed = {name for name, is_list in kinds if is_list and (name, False) in kinds}
    try:
        return pl.concat((_joined(frame, mixed) for frame in frames), how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"The inputs do not fit in one table ({reason}). Give them one at a time."
        ) from error


def gathered(parts: Iterable[_Part], size: Callable[[_Part], int], enough: int) -> Iterator[list[_Part]]:
    """Runs of parts, each ending once it is large enough.

    >>> list(gathered([1, 2, 9, 1], int, 3))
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


def _joined(frame: pl.DataFrame, names: set[str]) -> pl.DataFrame:
    lists = [column for column in frame if column.name in names and column.dtype == pl.List]
    return frame.with_columns(c.cast(pl.List(pl.String)).list.join(", ") for c in lists) if lists else frame
