"""What can be given as input, as Polars tables, and choosing and joining their rows by id."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, TypeVar

import numpy as np
import polars as pl

from wherefrom.core.hashing import KeyIndex, text_keys
from wherefrom.core.kernels import Array
from wherefrom.errors import InputError, ProblemLog, logger
from wherefrom.formats import Table, read_table
from wherefrom.formats.files import is_feature_file, read_features
from wherefrom.formats.mediaeval_features import Histograms
from wherefrom.items.columns import match_columns, trimmed
from wherefrom.progress import progress
from wherefrom.storage.arrays import scratch_record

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


Ids: TypeAlias = "InputSource | Iterable[str | int]"

_AXES = ("latitude", "longitude")


class _Lookup:
    """Rows sorted by id once, since a join would hash them all again for each batch."""

    def __init__(self, rows: pl.DataFrame, option: str) -> None:
        rows = rows.drop_nulls("id").sort("id", maintain_order=True)
        self.rows = rows.filter(pl.col("id").ne_missing(pl.col("id").shift())).rechunk()
        self.option = option
        self.matches = 0

    def find(self, ids: pl.Series) -> pl.DataFrame:
        """A row for each id: its own, or nulls."""
        if self.rows.is_empty():
            return self.rows.clear(len(ids))
        nearest = self.rows[self.rows["id"].search_sorted(ids).clip(upper_bound=self.rows.height - 1)]
        found = nearest.select(pl.when(pl.col("id") == ids).then(pl.all()).name.keep())
        self.matches += found["id"].count()
        return found


class IdRules:
    """`--positions`, `--only` and `--without`, applied to one run's items a batch at a time."""

    def __init__(
        self, positions: pl.DataFrame | None, only: pl.Series | None, without: pl.Series | None
    ) -> None:
        self._positions = None if positions is None else _position_lookup(positions)
        self._only = None if only is None else _Lookup(only.to_frame("id"), "--only")
        self._without = None if without is None else _Lookup(without.to_frame("id"), "--without")
        self._first_id: str | None = None
        self._kept = 0

    def apply(self, items: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series | None]:
        """The chosen items with their positions, and which rows those are, unless all."""
        ids, kept = items["id"], None
        self._first_id = self._first_id or next(iter(ids.drop_nulls().head(1)), None)
        if self._only:
            kept = self._only.find(ids)["id"].is_not_null()
        if self._without:
            unlisted = self._without.find(ids)["id"].is_null()
            kept = unlisted if kept is None else kept & unlisted
        if kept is not None:
            items = items.filter(kept)
        if self._positions:
            found = self._positions.find(items["id"])
            items = items.with_columns(found[axis].fill_null(items[axis]) for axis in _AXES)
        self._kept += items.height
        return items, kept

    def report(self) -> None:
        """Once every row has passed: a list that matched nothing is most likely the wrong file."""
        for lookup in filter(None, (self._only, self._without, self._positions)):
            if self._first_id is None:
                raise InputError(
                    f"{lookup.option} matches rows by id, but the input has no ids. "
                    "Name their column with --column id=YOURS."
                )
            if lookup.matches or (lookup is self._positions and not self._kept):
                continue
            listed = f"{lookup.rows['id'][0]!r} is one" if lookup.rows.height else "it is empty"
            message = (
                f"No id of {lookup.option} is among the rows: {listed}, and the input starts with "
                f"{self._first_id!r}. Check the files."
            )
            if lookup is not self._without:
                raise InputError(message)
            logger.warning("%s", message)
        if self._only and (absent := self._only.rows.height - self._only.matches) > 0:
            logger.warning("Ids of --only that are not in the input: %s.", f"{absent:,}")


def _position_lookup(items: pl.DataFrame) -> _Lookup:
    known = items.select("id", *_AXES).drop_nulls()
    lookup = _Lookup(known, "--positions")
    if repeats := known.height - lookup.rows.height:
        logger.warning("Positions ignored because their id already has one: %s.", f"{repeats:,}")
    return lookup


def read_ids(source: Ids, id_column: str | None, log: ProblemLog) -> pl.Series:
    """Ids given as such, as a table's id column, or as a file of one a line."""
    if not (isinstance(source, str | os.PathLike | pl.DataFrame) or is_pandas(source)):
        return pl.Series([str(one) for one in source], dtype=pl.String)
    frame, table = read_whole(source, log)
    header = id_column if id_column in frame.columns else match_columns(frame.columns, {}).get("id")
    if header:
        return trimmed(frame[header])
    if frame.width != 1:
        name = table.name if table else "The frame of ids"
        raise InputError(f"{name} needs an id column, or else one id a line.")
    ids = trimmed(frame.to_series())
    # A bare list has no header, so its first id was taken for one.
    return (
        pl.concat([pl.Series([frame.columns[0].strip()]), ids]) if table and table.lines is not None else ids
    )


class FeatureFiles:
    """They are read once, into the scratch folder, since they come in any order and can outgrow memory."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths
        self._matches = 0

    def joined(self, items: pl.DataFrame) -> pl.DataFrame:
        index, row, histograms = self._stored
        found = index.lookup(text_keys(items["id"]))
        found[found >= 0] = row[found[found >= 0]]
        self._matches += int((found >= 0).sum())
        return items.with_columns(histograms.rows(found).cells())

    def report(self) -> None:
        """Once the rows have passed: files that matched nothing are most likely the wrong ones."""
        if not self._matches:
            raise InputError(
                f"No row has an id that is in the feature files ({', '.join(self.paths[:3])}). Check the "
                "files, and name the rows' ids with --column id=YOURS."
            )

    @cached_property
    def _stored(self) -> tuple[KeyIndex, Array, Histograms]:
        keys, size = [], sum(Path(path).stat().st_size for path in self.paths)
        with (
            ProblemLog() as log,
            progress("Reading features", size, in_bytes=True) as advance,
            scratch_record(Histograms) as record,
        ):
            for path in self.paths:
                for ids, histograms, problems in read_features(path, advance):
                    log.add(problems)
                    keys.append(text_keys(ids))
                    record.append(histograms)
            histograms = record.finished()
        distinct, row = np.unique(np.concatenate(keys), return_index=True)
        return KeyIndex.of(distinct), row, histograms


def set_features_apart(sources: "Sequence[InputSource]") -> "tuple[Sequence[InputSource], list[str]]":
    """The other sources, and the feature files. Alone, these stay, to be refused as tables."""
    others: list[InputSource] = []
    files: list[str] = []
    for source in sources:
        if isinstance(source, str | os.PathLike) and is_feature_file(os.fspath(source)):
            files.append(os.fspath(source))
        else:
            others.append(source)
    return (others, files) if others else (sources, [])
