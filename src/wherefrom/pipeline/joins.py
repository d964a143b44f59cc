"""Choosing rows, and giving them positions and colour histograms, by their ids."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from wherefrom.core.hashing import KeyIndex, text_keys
from wherefrom.core.kernels import Array
from wherefrom.errors import InputError, ProblemLog, logger
from wherefrom.formats.files import is_feature_file, read_features
from wherefrom.formats.mediaeval_features import Histograms
from wherefrom.items.columns import match_columns, trimmed
from wherefrom.pipeline.sources import InputSource, is_pandas, read_whole
from wherefrom.progress import progress
from wherefrom.storage.arrays import scratch_record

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
