"""Choosing rows, and giving them positions, by their ids."""

import os
from collections.abc import Iterable
from typing import TypeAlias

import polars as pl

from wherefrom.cells import trimmed
from wherefrom.columns import match_columns
from wherefrom.errors import InputError
from wherefrom.models.pandas_frames import is_pandas
from wherefrom.models.sources import Source, read_whole
from wherefrom.problems import ProblemLog, logger

Ids: TypeAlias = "Source | Iterable[str | int]"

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
