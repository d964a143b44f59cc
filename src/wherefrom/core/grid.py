"""A grid of 65,536 by 65,536 cells, and the share of owners around any cell.

A cell's number interleaves the bits of its row and column, so dropping `2 * level` bits gives a block
`2 ** level` cells a side, and sorted cells are sorted by block at every level.
Saved models hold these numbers.
"""

import functools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from wherefrom.core.hashing import KeyIndex, mixed
from wherefrom.core.kernels import Array, frozen, inlined, kernel
from wherefrom.core.sphere import EARTH_RADIUS_KM

SIDE = 1 << 16
CELL_HEIGHT_KM = np.pi * EARTH_RADIUS_KM / SIDE

_RECENT = 2048
_SMOOTHED_FROM_LEVEL = 4  # finer levels have too many blocks to spread


@inlined
def _spread(bits: Any) -> Any:
    bits = (bits | bits << 8) & 0x00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F
    bits = (bits | bits << 2) & 0x33333333
    return (bits | bits << 1) & 0x55555555


@inlined
def _squeeze(bits: Any) -> Any:
    bits = bits & 0x55555555
    bits = (bits | bits >> 1) & 0x33333333
    bits = (bits | bits >> 2) & 0x0F0F0F0F
    bits = (bits | bits >> 4) & 0x00FF00FF
    return (bits | bits >> 8) & 0x0000FFFF


@inlined
def cell_at(row: Any, column: Any) -> Any:
    return _spread(row) << 1 | _spread(column)


@inlined
def row_and_column(cell: Any) -> tuple[Any, Any]:
    return _squeeze(cell >> 1), _squeeze(cell)


@inlined
def neighbour(block: Any, north: int, east: int, level: int) -> Any:
    """The block some steps away: round the antimeridian, and over a pole to a number that no block has."""
    row, column = row_and_column(block)
    side = SIDE >> level
    beyond_a_pole = (row + north < 0) | (row + north >= side)
    return cell_at((row + north) % side, (column + east) % side) | beyond_a_pole * (1 << 32)


def cells_of(latitude: ArrayLike, longitude: ArrayLike) -> Array:
    row = np.minimum((np.asarray(latitude, np.float64) + 90) * (SIDE / 180), SIDE - 1)
    column = (np.asarray(longitude, np.float64) + 180) * (SIDE / 360)
    return np.asarray(cell_at(row.astype(np.int64), column.astype(np.int64) % SIDE))


def centres(blocks: Array, level: int = 0) -> tuple[Array, Array]:
    row, column = row_and_column(blocks.astype(np.int64))
    side = SIDE >> level
    return (row + 0.5) * (180 / side) - 90, (column + 0.5) * (360 / side) - 180


@functools.cache
def centre_table() -> Array:
    """The sines and cosines that `centre_km` reads."""
    north = (np.arange(SIDE) + 0.5) * (np.pi / SIDE) - np.pi / 2
    ring, height = np.cos(north) * EARTH_RADIUS_KM, np.sin(north) * EARTH_RADIUS_KM
    return np.stack([ring, height, np.cos(2 * north), np.sin(2 * north)], axis=1).astype(np.float32)


@inlined
def centre_km(table: Array, cell: Any) -> tuple[float, float, float]:
    """A cell's centre as a point in space."""
    row, column = row_and_column(cell)
    return table[row, 0] * table[column, 2], table[row, 0] * table[column, 3], table[row, 1]


def sum_by(groups: Array, weights: Array) -> tuple[Array, Array]:
    """The distinct groups, sorted, and the weight of each."""
    distinct, member_of = np.unique(groups, return_inverse=True)
    return distinct, np.bincount(member_of, weights, len(distinct))


@inlined
def _block_key(block: Any, level: Any) -> Any:
    return mixed(np.uint64(block + (level + 1 << 40)))


@dataclass(frozen=True)
class Density:
    index: KeyIndex
    share: Array
    levels: Array

    @classmethod
    def of(cls, cells: Array, weights: Array, levels: tuple[int, ...]) -> Self:
        keys, shares = [], []
        for level in levels:
            blocks, share = sum_by(cells.astype(np.int64) >> 2 * level, weights / weights.sum())
            if level >= _SMOOTHED_FROM_LEVEL:
                steps = [(north, east) for north in (-1, 0, 1) for east in (-1, 0, 1)]
                blocks, share = sum_by(
                    np.concatenate([neighbour(blocks, north, east, level) for north, east in steps]),
                    np.concatenate([share / 2 ** (abs(north) + abs(east)) for north, east in steps]),
                )
            keys.append(_block_key(blocks, level))
            shares.append(share)
        key = np.concatenate(keys)
        order = np.argsort(key)
        share = np.concatenate(shares)[order].astype(np.float32)
        return cls(KeyIndex.of(key[order]), frozen(share), frozen(np.array(levels)))

    def around(self, cells: Array) -> Array:
        """A row for each level, a column for each cell."""
        keys, which = _block_keys(cells, self.levels)
        block = self.index.lookup(keys)
        return np.asarray((self.share.take(block) * (block >= 0)).take(which))


@kernel
def _block_keys(cells: Array, levels: Array) -> tuple[Array, Array]:
    """The keys to look up, and each cell's at each level. Most repeats are recent, and are asked once."""
    keys, which = np.empty(len(levels) * len(cells), np.uint64), np.empty((len(levels), len(cells)), np.int64)
    recent, count = np.zeros(_RECENT, np.int64), 0
    for step in range(len(levels)):
        for at in range(len(cells)):
            key = _block_key(cells[at] >> 2 * levels[step], levels[step])
            slot = key % np.uint64(_RECENT)
            keys[count] = key
            is_new = keys[recent[slot]] != key or count == 0
            recent[slot] = count if is_new else recent[slot]
            which[step, at] = recent[slot]
            count += is_new
    return keys[:count], which
