"""The last step: from the winning cell to the training items there that are most like the query."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wherefrom.fusion.evidence import closeness
from wherefrom.fusion.learned.shards import SIGNATURE_WORDS, Sightings, owner_keys, signature_bits
from wherefrom.grid import neighbour
from wherefrom.kernels import Array, frozen, kernel, offsets
from wherefrom.keys import KeyIndex, find, mixed
from wherefrom.sphere import points_km, squared_km

_SCANNED = 128  # items a cell
_COMPARED = 24
_REACH_KM = 0.2


class Exemplars(NamedTuple):
    cells: KeyIndex
    first: Array  # offsets: the items of each cell; every owner's first, then their second
    owner: Array
    point: Array
    signature: Array
    taken: Array
    uploaded: Array
    owners: KeyIndex
    first_owned: Array  # offsets: the items of each owner
    owned: Array

    @classmethod
    def of(cls, pieces: Sequence[Sightings]) -> "Exemplars":
        seen = Sightings(*(np.concatenate(part) for part in zip(*pieces, strict=True)))
        identity = seen.voice
        for part in (seen.latitude.view(np.uint32), seen.longitude.view(np.uint32), *seen.signature.T):
            identity = mixed(identity + part)
        identity = mixed(mixed(identity + seen.taken.view(np.uint64)) + seen.uploaded.view(np.uint64))
        order = (
            pl.DataFrame({"identity": identity, "voice": seen.voice})
            .with_row_index()
            .unique("identity")
            .with_columns(turn=pl.col("identity").rank("ordinal").over("voice"))
        )
        order = order.with_columns(cell=mixed(order["voice"].to_numpy() & np.uint64(0xFFFFFFFF)))
        order = order.sort("cell", "turn", "identity")
        seen = Sightings(*(part[order["index"].to_numpy()] for part in seen))
        cells, counts = np.unique(order["cell"].to_numpy(), return_counts=True)
        owner = (seen.voice >> np.uint64(32)).astype(np.uint32)
        point = points_km(seen.latitude, seen.longitude)
        columns = (offsets(counts), owner, point, seen.signature, seen.taken, seen.uploaded)
        owner_key = mixed(owner.astype(np.uint64))
        owners, owned_counts = np.unique(owner_key, return_counts=True)
        by_owner = KeyIndex.of(owners), offsets(owned_counts), np.argsort(owner_key, kind="stable")
        parts: list[Any] = [KeyIndex.of(cells), *map(frozen, columns), *by_owner]
        return cls(*parts)

    def knows(self, owners: pl.Series) -> Array:
        if owners.null_count() == len(owners):
            return np.zeros(len(owners), bool)
        return np.asarray(self.owners.lookup(mixed(owner_keys(owners))) >= 0)

    def of_owners(self, keys: Array) -> Array:
        """The items of some owners."""
        known = self.owners.lookup(mixed(keys.astype(np.uint64)))
        start, end = self.first_owned[known[known >= 0]], self.first_owned[known[known >= 0] + 1]
        first = offsets(end - start)
        item: Array = self.owned.take(np.arange(first[-1]) + np.repeat(start - first[:-1], end - start))
        return item

    def most_alike(self, cell: Array, first_term: Array, key: Array, weight: Array) -> Array:
        """For each row's cell and weighted terms: the item where similar ones crowd, or -1."""
        return _most_alike(
            *self.cells, self.first, self.owner, self.point, self.signature, cell, first_term, key, weight
        )


@kernel
def _most_alike(
    keys: Array, directory: Array, first: Array, owner: Array, point: Array, signature: Array,
    cell: Array, first_term: Array, key: Array, weight: Array,
) -> Array:  # fmt: skip
    chosen = np.empty(len(cell), np.int64)
    item, likeness = np.empty(_COMPARED, np.int64), np.empty(_COMPARED, np.float32)
    scanned = np.empty(_SCANNED, np.float32)
    flat = signature.reshape(-1)
    for row in range(len(cell)):
        held = weakest = 0
        for around in range(9):
            here = find(
                keys, directory, mixed(np.uint64(neighbour(cell[row], around // 3 - 1, around % 3 - 1, 0)))
            )
            if here < 0:
                continue
            start, count = first[here], min(first[here + 1] - first[here], _SCANNED)
            for at in range(count):
                scanned[at] = 0
            for term in range(first_term[row], first_term[row + 1]):
                word, bits = signature_bits(key[term])
                gain = weight[term]
                for at in range(count):
                    scanned[at] += gain * (
                        flat[np.uint64((start + at) * SIGNATURE_WORDS + word)] & bits == bits
                    )
            for at in range(count):
                if scanned[at] == 0 or (held == _COMPARED and scanned[at] <= likeness[weakest]):
                    continue
                slot = 0  # an owner has one say
                while slot < held and owner[item[slot]] != owner[start + at]:
                    slot += 1
                if slot == _COMPARED:
                    slot = weakest
                elif slot < held and likeness[slot] >= scanned[at]:
                    continue
                item[slot], likeness[slot], held = start + at, scanned[at], max(held, slot + 1)
                for other in range(held):
                    if likeness[other] < likeness[weakest]:
                        weakest = other
        chosen[row], best = -1, 0.0
        for this in range(held):
            crowd = 0.0
            for other in range(held):
                squared = squared_km(point, item[this], point, item[other])
                crowd += likeness[other] ** 2 * closeness(squared / _REACH_KM**2)
            if crowd > best:
                chosen[row], best = item[this], crowd
    return chosen
