"""Placing a spilled input, a group of owners at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.errors import InputError
from wherefrom.gazetteer.added import shelf
from wherefrom.items import ITEM_SCHEMA
from wherefrom.kernels import Array
from wherefrom.models.footprint import return_freed_memory, room
from wherefrom.models.methods import Method, method_class
from wherefrom.models.placing import place_prepared
from wherefrom.models.requests import Request
from wherefrom.models.spill import BUCKETS, ROW, Piece, Spill, read_pieces, write_scratch, writing_in
from wherefrom.problems import logger
from wherefrom.progress import progress
from wherefrom.resources import Resources

_LARGEST_GROUP = 400_000_000  # a footprint. Ctrl-C waits for the groups that are running.
_SMALLEST_GROUP = 2_000_000
_GROUPS_FOR_A_CLUSTER = 64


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
        edges = _group_edges(spill.bucket_footprints, resources)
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
        beside = getattr(method, "beside", None)
        if beside and 0 < spill.given_rows < spill.rows:
            given = (items.select(ITEM_SCHEMA.names()) for items in spill.given_items())
            method = beside(given, resources, **request.looking)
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


def _group_edges(footprints: Array, resources: Resources) -> Array:
    """The first bucket of each group, and the end of the last."""
    # Half, since allocators keep much of what the reading and the earlier groups have freed.
    size = min(room(resources) / resources.threads / 2, _LARGEST_GROUP)
    if resources.is_remote:
        size = min(size, max(footprints.sum() / _GROUPS_FOR_A_CLUSTER, _SMALLEST_GROUP))
    if (lacking := footprints.max() - room(resources)) > 0:
        logger.warning(
            "An owner's rows are placed together, and the largest owner's may need %s GB more than --memory.",
            math.ceil(lacking / 1e8) / 10,
        )
    edges, held = [0], 0.0
    for bucket, needed in enumerate(footprints.tolist()):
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
    return [shelf.identity(name) for name in shelf.names()]


def _place_group(sent: Method | _SavedMethod, request: Request, group: _Group) -> tuple[int, int]:
    """How many rows it had, and how many of them got a position."""
    return_freed_memory()
    method = sent.read() if isinstance(sent, _SavedMethod) else sent
    items = read_pieces(group.items)
    estimates = place_prepared(method, items, request, knows_given=hasattr(method, "beside"))
    write_scratch(estimates.with_columns(items[ROW]), group.estimates)
    return items.height, estimates["estimated_latitude"].count()
