"""Training in bounded memory: cut the items into shards, then merge the shards a range of keys at a time.

Merging is set union, so the result is the same however the items were cut, and wherever the jobs ran.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.grid import Density, sum_by
from wherefrom.core.hashing import mixed
from wherefrom.core.kernels import Array, first_of_each, kernel
from wherefrom.core.resources import Resources, ScratchFolder
from wherefrom.errors import OutputError
from wherefrom.fusion.store.history import HALF, LOW, WIDTH, History, TrainingItems, history_of
from wherefrom.fusion.store.partitions import PARTITIONS, Partitioned, key_ranges
from wherefrom.fusion.store.terms import Exemplars, TermTable, exemplars_of, terms_of_range
from wherefrom.progress import progress
from wherefrom.storage.arrays import RecordWriter, release_pages, write_record
from wherefrom.text.terms import terms_of
from wherefrom.text.words import item_words

_RECENT = 1 << 14

_DENSITY_LEVELS = (0, 2, 4, 6, 8, 11)
_MODEL_FOLDER = "knowledge"
_BUSIEST = 4
_CONTENDERS = 50_000  # the heaviest cells, among which the busiest are sought
_SHARD_ROWS = 50_000
_SHARD_BYTES = 12_000_000  # of text
_WORTH_A_BAR = 4  # shards
# Shares of the memory budget: for shards that are not spilled, and for a range, whose job takes far more.
_HELD = 1 / 12
_RANGE = 1 / 50


class TermModel(NamedTuple):
    """The triples and the history are the record. The rest is derived from them."""

    triples: Array  # a term, an owner and a cell, sorted; `locate` never reads them
    history: History
    terms: TermTable
    exemplars: Exemplars
    density: Density
    busiest: Array  # cells

    @property
    def owners(self) -> int:
        return len(self.history.first) - 1


class LearnedRows(NamedTuple):
    """Rows out of a model that is being added to."""

    triples: Array
    items: Array


class _Shard(NamedTuple):
    triples: Partitioned  # a term, and the owner and cell that used it
    by_owner: Partitioned  # training items
    by_cell: Partitioned


def _shard_of(job: tuple[pl.DataFrame | LearnedRows, Path | None]) -> _Shard:
    """Spilled into the folder, if there is one."""
    rows, folder = job
    if isinstance(rows, LearnedRows):
        triples, training = rows.triples, TrainingItems(rows.items)
    else:
        terms = terms_of(item_words(rows))
        training = TrainingItems.of(rows, terms)
        triples = _triples(terms.first, terms.key, training.owner_cell.copy())
    parts = [
        Partitioned.of(triples, triples[:, 0]),
        Partitioned.of(training.rows, mixed(training.owner_cell >> HALF)),
        Partitioned.of(training.rows, mixed(training.owner_cell & LOW)),
    ]
    # A new name each time, as a cluster may run a job twice.
    return _Shard(*(part.spilled(folder / os.urandom(8).hex()) if folder else part for part in parts))


@kernel
def _triples(first: Array, keys: Array, owner_cell: Array) -> Array:
    """Most repeats are neighbours, and are dropped here to save room."""
    recent, triples = np.zeros((_RECENT, 2), np.uint64), np.empty((len(keys), 2), np.uint64)
    count = 0
    for row in range(len(first) - 1):
        for at in range(first[row], first[row + 1]):
            slot = (keys[at] ^ mixed(owner_cell[row])) % np.uint64(_RECENT)
            if recent[slot, 0] != keys[at] or recent[slot, 1] != owner_cell[row]:
                recent[slot, 0], recent[slot, 1] = keys[at], owner_cell[row]
                triples[count, 0], triples[count, 1] = keys[at], owner_cell[row]
                count += 1
    return triples[:count]


@dataclass(frozen=True)
class SavedTermModel:
    """A term model, and the scratch folder that it is mapped from, if any."""

    model: TermModel
    scratch: ScratchFolder | None = None

    def write(self, folder: Path) -> None:
        if self.scratch is None:
            write_record(folder, self.model)
        else:
            shutil.copytree(self.scratch.path / _MODEL_FOLDER, folder, copy_function=_link_or_copy)

    def rows(self) -> Iterator[LearnedRows]:
        no_triples, no_items = np.empty((0, 2), np.uint64), np.empty((0, WIDTH), np.uint64)
        for triples in _pieces(self.model.triples, 8 * _SHARD_ROWS):
            yield LearnedRows(triples, no_items)
        for items in _pieces(self.model.history.sightings, _SHARD_ROWS):
            yield LearnedRows(no_triples, items)


def _pieces(array: Array, rows: int) -> Iterator[Array]:
    for start in range(0, len(array), rows):
        yield array[start : start + rows]
        release_pages(array)


def _link_or_copy(source: str, target: str) -> None:
    try:
        Path(target).hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def learn(
    batches: Iterable[pl.DataFrame], resources: Resources | None = None, base: SavedTermModel | None = None
) -> SavedTermModel:
    """From items that all have a position, and from all that `base` had learned."""
    resources = resources or Resources()
    try:
        shards, scratch = _shards(chain(_evenly_cut(batches), base.rows() if base else ()), resources)
        folder = scratch.path / _MODEL_FOLDER if scratch else None
        model = _merged(shards, resources, RecordWriter(folder))
    except OSError as error:
        raise OutputError(
            f"Cannot use the scratch folder {resources.scratch}: {error.strerror or error}. "
            "Give --scratch a folder with more room."
        ) from error
    return SavedTermModel(model, scratch)


def _evenly_cut(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Small batches joined, and large or wordy ones cut."""
    waiting: list[pl.DataFrame] = []
    rows = 0
    for batch in chain(batches, [None]):
        if batch is not None:
            waiting.append(batch)
            rows += batch.height
        if rows and (batch is None or rows >= _SHARD_ROWS // 4):
            items = pl.concat(waiting)
            text = items.select("title", "description", "tags").estimated_size()
            pieces = max(-(-rows // _SHARD_ROWS), int(text // _SHARD_BYTES) + 1)
            yield from items.iter_slices(-(-rows // pieces))
            waiting, rows = [], 0


def _shards(
    pieces: Iterable[pl.DataFrame | LearnedRows], resources: Resources
) -> tuple[list[_Shard], ScratchFolder | None]:
    shards: list[_Shard] = []
    scratch, held = None, 0

    def jobs() -> Iterator[tuple[pl.DataFrame | LearnedRows, Path | None]]:
        nonlocal scratch
        for piece in pieces:
            if (
                scratch is None
                and resources.scratch
                and (resources.is_remote or held > resources.memory * _HELD)
            ):
                scratch = ScratchFolder(resources.scratch)
            yield piece, scratch.path if scratch else None

    for shard in resources.run(_shard_of, jobs()):
        shards.append(shard)
        held += sum(part.rows.nbytes for part in shard)
    return shards, scratch


def _merged(shards: list[_Shard], resources: Resources, writer: RecordWriter) -> TermModel:
    triples, by_owner, by_cell = (list(parts) for parts in zip(*shards, strict=True))
    is_long = len(shards) > _WORTH_A_BAR
    shards.clear()
    with progress("Indexing", 3 * PARTITIONS, shown=is_long) as advance:

        def merge(work: Callable[[Any], Any], parts: list[Partitioned]) -> Iterator[Any]:
            widths: list[int] = []

            def jobs() -> Iterator[Any]:
                for job in key_ranges(parts, int(resources.memory * _RANGE / resources.threads)):
                    widths.append(job.high - job.low)
                    yield job

            for number, result in enumerate(resources.run(work, jobs())):
                yield result
                advance(widths[number])
            for part in parts:
                if part.file:
                    Path(part.file).unlink()
            parts.clear()

        for distinct, terms in merge(terms_of_range, triples):
            writer.append(triples=distinct, terms=terms)
        for exemplars in merge(exemplars_of, by_cell):
            writer.append(exemplars=exemplars)
        cell_weights: list[tuple[Array, Array]] = []
        for history, cells, weights in merge(history_of, by_owner):
            writer.append(history=history)
            cell_weights.append((cells, weights))
            if sum(len(cells) for cells, _ in cell_weights) > 2 * len(cell_weights[0][0]) + 1_000_000:
                cell_weights = [_added(cell_weights)]
    cells, weights = _added(cell_weights)
    density = Density.of(cells, weights, _DENSITY_LEVELS)
    writer.append(density=density, busiest=_busiest(cells, weights, density))
    return writer.finished(TermModel)


def _added(cell_weights: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    return sum_by(*(np.concatenate(part) for part in zip(*cell_weights, strict=True)))


def _busiest(cells: Array, weights: Array, density: Density) -> Array:
    """The most crowded cells, each in another part of the world."""
    least = np.partition(weights, -_CONTENDERS)[-_CONTENDERS] if len(weights) > _CONTENDERS else 0
    cells = cells[weights >= least].astype(np.int64)
    crowding = (np.array([[0.2], [0.5], [1], [2], [3], [0]]) * np.log(density.around(cells))).sum(axis=0)
    ranked = cells[np.argsort(-crowding, kind="stable")]
    return ranked[first_of_each(ranked >> 2 * 9)[:_BUSIEST]]
