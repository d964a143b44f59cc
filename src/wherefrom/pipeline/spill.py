"""An input on disk, placed a group of owners at a time."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.hashing import text_keys
from wherefrom.core.kernels import Array, offsets
from wherefrom.core.resources import (
    Resources,
    ScratchFolder,
    memory_estimate,
    memory_for_rows,
    return_freed_memory,
)
from wherefrom.errors import InputError, OutputError, logger
from wherefrom.formats import Table
from wherefrom.formats.table import lists_with_commas
from wherefrom.gazetteer.user import store
from wherefrom.items import ITEM_SCHEMA
from wherefrom.pipeline.inputs import Input
from wherefrom.pipeline.locate import IS_GIVEN, place_items, prepared
from wherefrom.pipeline.methods import Method, method_class
from wherefrom.pipeline.sources import stacked
from wherefrom.progress import progress
from wherefrom.request import Request

ROW = "row"  # an item's position in its batch
_BUCKET_BITS = 12
BUCKETS = 1 << _BUCKET_BITS
_RECORD_ROWS = 4096  # the least that reading a piece decompresses

_LARGEST_GROUP = 400_000_000  # bytes. Ctrl-C waits for the groups that are running.
_SMALLEST_GROUP = 2_000_000
_GROUPS_FOR_A_CLUSTER = 64


class Piece(NamedTuple):
    """Consecutive rows of a scratch file."""

    file: Path
    start: int
    rows: int


class Spill:
    def __init__(self, parent: Path) -> None:
        with writing_in(parent):
            self.folder = ScratchFolder(parent)
        self.rows = self.given_rows = 0
        self.bucket_starts: list[Array] = []  # for each batch
        self.bucket_bytes_needed = np.zeros(BUCKETS)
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
        self.bucket_bytes_needed += counts * (memory_estimate(items) / max(items.height, 1))
        self.rows += items.height
        self.given_rows += items["latitude"].count()

    def items_file(self, batch: int) -> Path:
        return self._file("items", batch)

    def items(self) -> Iterator[pl.DataFrame]:
        for batch in self.batches:
            yield _scan(self.items_file(batch)).select(ITEM_SCHEMA.names()).collect()

    def given_items(self) -> Iterator[pl.DataFrame]:
        for batch in self.batches:
            given = _scan(self.items_file(batch)).filter(IS_GIVEN).sort(ROW).collect()
            if given.height:
                yield given

    def shape(self) -> pl.DataFrame:
        """No rows, and the columns of the whole input."""
        return stacked(list(self._shapes.values()))

    def template(self) -> Table:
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


class _Group(NamedTuple):
    items: list[Piece]
    estimates: Path


@dataclass(frozen=True)
class _SavedMethod:
    """A method as another process gets it."""

    name: str
    folder: Path
    gazetteers: list[bytes]

    def read(self) -> Method:
        if _added_gazetteers() != self.gazetteers:
            raise InputError(
                "A worker's added gazetteers differ from this machine's, so its answers would too. "
                "Add the same ones on every machine, or point WHEREFROM_DATA at a shared folder."
            )
        return method_class(self.name).read(self.folder)


class PlacedGroups:
    """The estimates of a spill, in its folder."""

    def __init__(self, spill: Spill, method: Method, request: Request, resources: Resources) -> None:
        self._spill = spill
        edges = _group_edges(spill.bucket_bytes_needed, resources)
        starts = np.array([each[edges] for each in spill.bucket_starts], np.int64)
        self._rows = np.diff(starts)  # by batch and group
        groups = [
            _Group(
                [
                    Piece(spill.items_file(batch), int(starts[batch, group]), int(rows[batch]))
                    for batch in np.flatnonzero(rows).tolist()
                ],
                self._file(group),
            )
            for group, rows in enumerate(self._rows.T)
            if rows.any()
        ]
        if method.capabilities.is_incremental and 0 < spill.given_rows < spill.rows:
            given = (items.select(ITEM_SCHEMA.names()) for items in spill.given_items())
            method = method.with_context(given, request, resources)
        sent = _saved(method, spill.folder.path / "method") if resources.is_remote else method
        self.answered = 0
        with progress("Placing", spill.rows) as advance:
            for placed, answered in resources.run(partial(_place_group, sent, request), groups):
                self.answered += answered
                advance(placed)

    def estimates(self) -> Iterator[pl.DataFrame | None]:
        """Those of each batch, in its rows' order. None for a batch without rows."""
        for rows, starts in zip(self._rows, self._rows.cumsum(axis=0) - self._rows, strict=True):
            pieces = [
                Piece(self._file(group), int(starts[group]), int(rows[group]))
                for group in np.flatnonzero(rows).tolist()
            ]
            yield read_pieces(pieces).sort(ROW).drop(ROW) if pieces else None

    def _file(self, group: int) -> Path:
        return self._spill.folder.path / f"estimates-{group}.arrow"


def _group_edges(bytes_needed: Array, resources: Resources) -> Array:
    """The first bucket of each group, and the end of the last."""
    # Half, since allocators keep much of what the reading and the earlier groups have freed.
    size = min(memory_for_rows(resources) / resources.threads / 2, _LARGEST_GROUP)
    if resources.is_remote:
        size = min(size, max(bytes_needed.sum() / _GROUPS_FOR_A_CLUSTER, _SMALLEST_GROUP))
    if (lacking := bytes_needed.max() - memory_for_rows(resources)) > 0:
        logger.warning(
            "An owner's rows are placed together, and the largest owner's may need %s GB more than --memory.",
            math.ceil(lacking / 1e8) / 10,
        )
    edges, held = [0], 0.0
    for bucket, needed in enumerate(bytes_needed.tolist()):
        if held and held + needed > size:
            edges.append(bucket)
            held = 0.0
        held += needed
    return np.array([*edges, BUCKETS])


def _saved(method: Method, folder: Path) -> _SavedMethod:
    with writing_in(folder.parent.parent):
        folder.mkdir()
        method.write(folder)
    return _SavedMethod(method.name, folder, _added_gazetteers())


def _added_gazetteers() -> list[bytes]:
    return [store.identity(name) for name in store.names()]


def _place_group(sent: Method | _SavedMethod, request: Request, group: _Group) -> tuple[int, int]:
    """How many rows it had, and how many of them got a position."""
    return_freed_memory()
    method = sent.read() if isinstance(sent, _SavedMethod) else sent
    items = read_pieces(group.items)
    estimates = place_items(method, items, request, is_prepared=True)
    write_scratch(estimates.with_columns(items[ROW]), group.estimates)
    return items.height, estimates["estimated_latitude"].count()
