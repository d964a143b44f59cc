"""An input on disk: its rows as they came, and its items in an order that keeps each owner's together."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.errors import OutputError
from wherefrom.formats import Table
from wherefrom.formats.flat import lists_with_commas
from wherefrom.kernels import Array, offsets
from wherefrom.keys import text_keys
from wherefrom.models.footprint import footprint
from wherefrom.models.inputs import Input
from wherefrom.models.placing import IS_GIVEN, prepared
from wherefrom.models.stacking import stacked
from wherefrom.resources import ScratchFolder

ROW = "row"  # an item's position in its batch
_BUCKET_BITS = 12
BUCKETS = 1 << _BUCKET_BITS
_RECORD_ROWS = 4096  # the least that reading a piece decompresses


class Piece(NamedTuple):
    """Consecutive rows of a scratch file."""

    file: Path
    start: int
    rows: int


class Spill:
    def __init__(self, parent: Path, *, groups_given: bool) -> None:
        """`groups_given` keeps rows that have a position with their owner's others."""
        with writing_in(parent):
            self.folder = ScratchFolder(parent)
        self.rows = self.given_rows = 0
        self.bucket_starts: list[Array] = []  # for each batch
        self.bucket_footprints = np.zeros(BUCKETS)
        self._groups_given = groups_given
        self._shapes: dict[str, pl.DataFrame] = {}
        self._lists_with_commas: set[str] = set()
        self._extracted: set[str] = set()
        self._first_table: Table | None = None

    @property
    def batches(self) -> range:
        return range(len(self.bucket_starts))

    def add(self, parts: Sequence[Input]) -> None:
        """One batch."""
        batch = len(self.batches)
        if not batch:
            self._first_table = parts[0].table
        for part in parts:
            self._shapes.setdefault(repr(part.frame.schema), part.frame.clear())
            self._lists_with_commas |= lists_with_commas(part.frame)
            self._extracted.update(part.table.extracted if part.table else ())
        frame = stacked([part.frame for part in parts])
        items = prepared(
            pl.concat([part.items for part in parts], how="diagonal", rechunk=True)
        ).with_row_index(ROW)
        bucket = self._buckets(items)
        counts = np.bincount(bucket, minlength=BUCKETS)
        write_scratch(frame, self._file("rows", batch))
        write_scratch(items[np.argsort(bucket, kind="stable")], self.items_file(batch))
        self.bucket_starts.append(offsets(counts).astype(np.uint32))
        self.bucket_footprints += counts * (footprint(items) / max(items.height, 1))
        self.rows += items.height
        self.given_rows += items["latitude"].count()

    def items_file(self, batch: int) -> Path:
        return self._file("items", batch)

    def given_items(self) -> Iterator[pl.DataFrame]:
        for batch in self.batches:
            given = _scan(self.items_file(batch)).filter(IS_GIVEN).sort(ROW).collect()
            if given.height:
                yield given

    def shape(self) -> pl.DataFrame:
        """No rows, and the columns of the whole input."""
        return stacked(list(self._shapes.values()))

    def like(self) -> Table:
        """How the output is to be written."""
        table = self._first_table or Table(self.shape(), "")
        if table.frame.height != self.rows or len(self._shapes) > 1:
            table = replace(table, frame=self.shape(), mixed_cells={})
        return replace(
            table, lists_with_commas=frozenset(self._lists_with_commas), extracted=frozenset(self._extracted)
        )

    def frames(self) -> Iterator[pl.DataFrame]:
        """The input's rows, a batch at a time, all with the same columns."""
        shape = self.shape()
        for batch in self.batches:
            frame = _scan(self._file("rows", batch)).collect()
            yield frame if frame.schema == shape.schema else stacked([shape, frame])

    def _file(self, kind: str, batch: int) -> Path:
        return self.folder.path / f"{kind}-{batch}.arrow"

    def _buckets(self, items: pl.DataFrame) -> Array:
        is_free = items["owner"].is_null()
        if not self._groups_given:
            is_free |= items["latitude"].is_not_null()
        # The top bits, since those are all that a method may keep of an owner's key.
        by_owner = (text_keys(items["owner"]) >> np.uint64(64 - _BUCKET_BITS)).astype(np.uint16)
        in_turn = ((self.rows + np.arange(items.height)) % BUCKETS).astype(np.uint16)
        return np.where(is_free.to_numpy(), in_turn, by_owner)


def read_pieces(pieces: Sequence[Piece]) -> pl.DataFrame:
    """At least one."""
    frames = [_scan(piece.file).slice(piece.start, piece.rows).collect() for piece in pieces]
    return pl.concat(frames, how="diagonal_relaxed", rechunk=True)


def write_scratch(frame: pl.DataFrame, file: Path) -> None:
    """Whole or not at all, since a worker that was given up for dead may still be writing the same file."""
    draft = file.with_suffix(f".{os.urandom(6).hex()}")
    with writing_in(file.parent.parent):
        frame.write_ipc(draft, compression="lz4", record_batch_size=_RECORD_ROWS)
        draft.replace(file)


@contextmanager
def writing_in(scratch: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise OutputError(
            f"Cannot write in the scratch folder {scratch}: {reason}. Free some space, or give another "
            "folder with --scratch."
        ) from error


def _scan(file: Path) -> pl.LazyFrame:
    return pl.scan_ipc(file, glob=False, hive_partitioning=False)
