"""Every training item, by owner: eight 64-bit words each, with its text reduced to a signature."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from wherefrom.core.grid import cells_of, sum_by
from wherefrom.core.hashing import KeyIndex, mixed, text_keys
from wherefrom.core.kernels import Array, inlined, kernel, offsets, runs, spans
from wherefrom.core.sphere import points_km
from wherefrom.fusion.store.partitions import KeyRange
from wherefrom.text.terms import Terms

SIGNATURE_WORDS = 4
WIDTH = 4 + SIGNATURE_WORDS
TIME_BITS = 35  # seconds, five centuries either side of 1970
NO_TIME = -(1 << TIME_BITS - 1)
NOBODY = -1  # as an owner
NO_ZONE = -2048  # minutes
_BESIDE_TIME = 24  # bits, for the zone beside the time taken and the device beside the time uploaded
HALF, LOW = np.uint64(32), np.uint64(0xFFFFFFFF)
_SIGNED_TERMS = 64  # a fuller filter would match everything

_MOST_CELLS = 5  # that one owner counts for in the density
_WHOLE_CELL = 1 << 20  # weights are whole numbers, so that their sums never depend on order


@dataclass(frozen=True)
class TrainingItems:
    rows: Array

    @classmethod
    def of(cls, items: pl.DataFrame, terms: Terms) -> Self:
        latitude, longitude = items["latitude"].to_numpy(), items["longitude"].to_numpy()
        cell = cells_of(latitude, longitude).astype(np.uint64)
        signature, text_key = signatures(terms)
        # Rows with no owner are one vote when they have the same terms in the same cell.
        owner = np.where(
            items["owner"].is_null().to_numpy(), mixed(text_key + cell) >> HALF, owner_hashes(items["owner"])
        )
        position = np.column_stack([latitude, longitude]).astype(np.float32).view(np.uint64)
        taken, uploaded, zone, device = clock_columns(items)
        times = (
            (time << _BESIDE_TIME | more).view(np.uint64)
            for time, more in ((taken, zone - NO_ZONE), (uploaded, device))
        )
        return cls(np.column_stack([owner << HALF | cell, position, *times, signature]))

    @property
    def owner_cell(self) -> Array:
        """The owner's hash in the high 32 bits, the cell in the low."""
        return self.rows[:, 0]

    @property
    def point(self) -> Array:
        return points_km(*self.rows[:, 1:2].copy().view(np.float32).T)

    @property
    def clock_columns(self) -> tuple[Array, Array, Array, Array]:
        (taken, uploaded), (zone, device) = np.divmod(self.rows[:, 2:4].view(np.int64).T, 1 << _BESIDE_TIME)
        return taken, uploaded, zone + NO_ZONE, device

    @property
    def signature(self) -> Array:
        """A Bloom filter of the item's terms."""
        return self.rows[:, 4:]

    def distinct(self) -> Array:
        """The rows without repeats, in an order that depends only on what they hold."""
        identity = np.zeros(len(self.rows), np.uint64)
        for word in self.rows.T:
            identity = mixed(identity + word)
        order = np.argsort(identity)
        return np.asarray(order[runs(identity[order])[0][:-1]])


def owners_of(items: pl.DataFrame) -> Array:
    owners = items["owner"]
    return np.where(owners.is_null().to_numpy(), NOBODY, owner_hashes(owners).astype(np.int64))


def owner_hashes(owners: pl.Series) -> Array:
    return text_keys(owners) >> HALF


def clock_columns(items: pl.DataFrame) -> tuple[Array, Array, Array, Array]:
    """Seconds since 1970 taken and uploaded, or NO_TIME; the zone, or NO_ZONE; and a hash of the device."""
    seconds = pl.col("taken", "uploaded").dt.epoch("s").clip(NO_TIME + 1, -NO_TIME - 1).fill_null(NO_TIME)
    zone = pl.col("utc_offset").cast(pl.Int64).clip(NO_ZONE + 1, -NO_ZONE - 1).fill_null(NO_ZONE)
    taken, uploaded, zones = (column.to_numpy() for column in items.select(seconds, zone))
    return taken, uploaded, zones, device_hashes(items["camera"])


def device_hashes(cameras: pl.Series) -> Array:
    return (text_keys(cameras) >> np.uint64(64 - _BESIDE_TIME)).astype(np.int64)


@inlined
def signature_bits(key: Any) -> tuple[Any, Any]:
    """The word of a signature that a term marks, and its two bits there."""
    one, low = np.uint64(1), np.uint64(63)
    word = np.int64(key >> np.uint64(12) & np.uint64(SIGNATURE_WORDS - 1))
    return word, one << (key & low) | one << (key >> np.uint64(6) & low)


def signatures(terms: Terms) -> tuple[Array, Array]:
    """Each row's signature, and a key for its set of terms."""
    return _signatures(terms.first, terms.key)


@kernel
def _signatures(first: Array, keys: Array) -> tuple[Array, Array]:
    signature = np.zeros((len(first) - 1, SIGNATURE_WORDS), np.uint64)
    text_key = np.zeros(len(first) - 1, np.uint64)
    for row in range(len(first) - 1):
        for at in range(first[row], first[row + 1]):
            text_key[row] += keys[at]
            if at < first[row] + _SIGNED_TERMS:
                word, bits = signature_bits(keys[at])
                signature[row, word] |= bits
    return signature, text_key


class History(NamedTuple):
    owners: KeyIndex
    first: Array  # offsets: the items of each owner
    sightings: Array  # the rows of TrainingItems, under the name that saved models use

    def knows(self, owners: pl.Series) -> Array:
        if owners.null_count() == len(owners):
            return np.zeros(len(owners), bool)
        return np.asarray(self.owners.lookup(mixed(owner_hashes(owners))) >= 0)

    def of_owners(self, hashes: Array) -> TrainingItems:
        known = self.owners.lookup(mixed(hashes.astype(np.uint64)))
        start, end = self.first[known[known >= 0]], self.first[known[known >= 0] + 1]
        return TrainingItems(self.sightings[spans(start, end - start)])


def history_of(job: KeyRange) -> tuple[History, Array, Array]:
    """Some owners' history, and the cells that they took photos in, with a weight for each."""
    training = TrainingItems(job.rows())
    kept = training.distinct()
    keys, owner, counts = np.unique(
        mixed(training.owner_cell[kept] >> HALF), return_inverse=True, return_counts=True
    )
    kept = kept[np.sort(owner << 32 | np.arange(len(kept))) & 0xFFFFFFFF]

    owner_cell = np.sort(training.owner_cell)
    owner_cell = owner_cell[runs(owner_cell)[0][:-1]]
    cells_each = np.diff(runs(owner_cell >> HALF)[0])
    weights = np.clip(_WHOLE_CELL * _MOST_CELLS // cells_each, 1, _WHOLE_CELL).repeat(cells_each)
    history = History(job.part_of_index(keys), offsets(counts), training.rows.take(kept, axis=0))
    return history, *sum_by((owner_cell & LOW).astype(np.uint32), weights)
