"""Where people take photos: the share of owners around any cell, at several sizes of block."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wherefrom.grid import neighbour
from wherefrom.kernels import Array, frozen, inlined, kernel
from wherefrom.keys import KeyIndex, mixed

_RECENT = 2048
_SMOOTHED_FROM_LEVEL = 4  # finer levels have too many blocks to spread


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
