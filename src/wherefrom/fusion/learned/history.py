"""Every training item, by owner."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.density import sum_by
from wherefrom.fusion.learned.piles import KeyRange
from wherefrom.fusion.learned.sightings import HALF, LOW, Sightings, owner_hashes
from wherefrom.kernels import Array, offsets, runs, spans
from wherefrom.keys import KeyIndex, mixed

_MOST_CELLS = 5  # that one owner counts for in the density
_WHOLE_CELL = 1 << 20  # weights are whole numbers, so that their sums never depend on order


class History(NamedTuple):
    owners: KeyIndex
    first: Array  # offsets: the sightings of each owner
    sightings: Array

    def knows(self, owners: pl.Series) -> Array:
        if owners.null_count() == len(owners):
            return np.zeros(len(owners), bool)
        return np.asarray(self.owners.lookup(mixed(owner_hashes(owners))) >= 0)

    def of_owners(self, hashes: Array) -> Sightings:
        known = self.owners.lookup(mixed(hashes.astype(np.uint64)))
        start, end = self.first[known[known >= 0]], self.first[known[known >= 0] + 1]
        return Sightings(self.sightings[spans(start, end - start)])


def history_of(job: KeyRange) -> tuple[History, Array, Array]:
    """Some owners' history, and the cells that they took photos in, with a weight for each."""
    seen = Sightings(job.rows())
    kept = seen.distinct()
    keys, owner, counts = np.unique(mixed(seen.voice[kept] >> HALF), return_inverse=True, return_counts=True)
    kept = kept[np.sort(owner << 32 | np.arange(len(kept))) & 0xFFFFFFFF]

    voice = np.sort(seen.voice)
    voice = voice[runs(voice)[0][:-1]]
    cells_each = np.diff(runs(voice >> HALF)[0])
    weights = np.clip(_WHOLE_CELL * _MOST_CELLS // cells_each, 1, _WHOLE_CELL).repeat(cells_each)
    history = History(job.part_of_index(keys), offsets(counts), seen.rows.take(kept, axis=0))
    return history, *sum_by((voice & LOW).astype(np.uint32), weights)
