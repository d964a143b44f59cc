"""The last step: from the winning cell to the training items there that are most like the query."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wherefrom.fusion.learned.shards import SIGNATURE_WORDS, Sightings, owner_keys, signature_bits
from wherefrom.grid import neighbour
from wherefrom.kernels import Array, frozen, kernel, offsets
from wherefrom.keys import KeyIndex, find, mixed
from wherefrom.sphere import points_km, positions, unit_vectors

_SCANNED = 160  # items a cell
_SHARPNESS = 2
# Similar items vote on a small grid around the winner, and the best window of about 100 m each way wins.
_SQUARE_KM = 0.05
_SIDE = 48
_WINDOW = tuple(
    (north * _SIDE + east, np.float32(1 - (north**2 + east**2) / 6))
    for north in range(-2, 3)
    for east in range(-2, 3)
    if north**2 + east**2 < 6
)


class Exemplars(NamedTuple):
    cells: KeyIndex
    first: Array  # offsets: the items of each cell; every owner's first, then their second
    owner: Array
    say: Array  # an owner has one in each cell, shared among their items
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
        # Only a cell's first items are scanned, so they speak for all its owners.
        scanned, opens = pl.int_range(pl.len()).over("cell") < _SCANNED, pl.col("turn") == 1
        order = order.with_columns(scanned=scanned).with_columns(
            say=(opens.sum() / (opens & pl.col("scanned")).sum()).over("cell")
            / pl.col("scanned").sum().over("voice").clip(1)
        )
        seen = Sightings(*(part[order["index"].to_numpy()] for part in seen))
        cells, counts = np.unique(order["cell"].to_numpy(), return_counts=True)
        owner = (seen.voice >> np.uint64(32)).astype(np.uint32)
        point = points_km(seen.latitude, seen.longitude)
        columns = (
            offsets(counts),
            owner,
            order["say"].cast(pl.Float32).to_numpy(),
            point,
            seen.signature,
            seen.taken,
            seen.uploaded,
        )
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

    def most_alike(self, cell: Array, point: Array, first_term: Array, key: Array, weight: Array) -> Array:
        """Each row's point, moved to where items with its weighted terms crowd, if there are any nearby."""
        latitude, longitude = positions(point)
        east, north = unit_vectors(0 * latitude, longitude + 90), unit_vectors(latitude + 90, longitude)
        axes = (np.stack([east, north], axis=1) / _SQUARE_KM).astype(np.float32)
        items = self.first, self.say, self.point, self.signature
        return _most_alike(*self.cells, *items, cell, point, axes, first_term, key, weight)


@kernel
def _most_alike(
    keys: Array, directory: Array, first: Array, say: Array, point: Array, signature: Array,
    cell: Array, start_point: Array, axes: Array, first_term: Array, key: Array, weight: Array,
) -> Array:  # fmt: skip
    moved = start_point.copy()
    likeness, mass = np.empty(_SCANNED, np.float32), np.zeros(_SIDE * _SIDE, np.float32)
    item, square = np.empty(9 * _SCANNED, np.int64), np.empty(9 * _SCANNED, np.int64)
    vote = np.empty(9 * _SCANNED, np.float32)
    flat = signature.reshape(-1)
    for row in range(len(cell)):
        held, heaviest = 0, np.float32(0)
        for around in range(9 if first_term[row + 1] > first_term[row] else 0):
            here = find(
                keys, directory, mixed(np.uint64(neighbour(cell[row], around // 3 - 1, around % 3 - 1, 0)))
            )
            if here < 0:
                continue
            start, count = first[here], min(first[here + 1] - first[here], _SCANNED)
            for at in range(count):
                likeness[at] = 0
            for term in range(first_term[row], first_term[row + 1]):
                word, bits = signature_bits(key[term])
                for at in range(count):
                    likeness[at] += weight[term] * (
                        flat[np.uint64((start + at) * SIGNATURE_WORDS + word)] & bits == bits
                    )
            for at in range(count):
                if likeness[at] > 0:
                    east = north = np.float32(_SIDE / 2)
                    for axis in range(3):
                        away = point[start + at, axis] - start_point[row, axis]
                        east, north = east + away * axes[row, 0, axis], north + away * axes[row, 1, axis]
                    square[held] = min(max(int(north), 2), _SIDE - 3) * _SIDE + min(
                        max(int(east), 2), _SIDE - 3
                    )
                    item[held], vote[held] = start + at, likeness[at] ** _SHARPNESS * say[start + at]
                    mass[square[held]] += vote[held]
                    heaviest = max(heaviest, mass[square[held]])
                    held += 1
        best, most = -1, np.float32(0)
        for at in range(held):
            if mass[square[at]] > heaviest / 3 and square[at] != best:
                crowd = np.float32(0)
                for step, share in _WINDOW:
                    crowd += share * mass[square[at] + step]
                if crowd > most:
                    best, most = square[at], crowd
        total = x = y = z = 0.0
        for at in range(held):
            mass[square[at]] = 0
            if abs(square[at] // _SIDE - best // _SIDE) <= 1 and abs(square[at] % _SIDE - best % _SIDE) <= 1:
                total += vote[at]
                x += vote[at] * np.float64(point[item[at], 0])
                y += vote[at] * np.float64(point[item[at], 1])
                z += vote[at] * np.float64(point[item[at], 2])
        if held:
            moved[row, 0], moved[row, 1], moved[row, 2] = x / total, y / total, z / total
    return moved
