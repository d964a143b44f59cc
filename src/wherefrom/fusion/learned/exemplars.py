"""The last step: from the winning cell to the training items there that are most like the query."""

from typing import NamedTuple

import numpy as np

from wherefrom.fusion.learned.piles import KeyRange
from wherefrom.fusion.learned.sightings import LOW, SIGNATURE_WORDS, Sightings, signature_bits
from wherefrom.grid import neighbour
from wherefrom.kernels import Array, kernel, offsets, runs
from wherefrom.keys import KeyIndex, find, mixed
from wherefrom.sphere import positions, unit_vectors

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
    first: Array  # offsets: the items kept of each cell; every owner's first, then their second
    say: Array  # an owner has one in each cell, shared among their items
    point: Array
    signature: Array

    def most_alike(
        self, cell: Array, point: Array, first_term: Array, end_term: Array, key: Array, weight: Array
    ) -> Array:
        """Each row's point, moved to where items with its weighted terms crowd, if there are any nearby."""
        latitude, longitude = positions(point)
        east, north = unit_vectors(0 * latitude, longitude + 90), unit_vectors(latitude + 90, longitude)
        axes = (np.stack([east, north], axis=1) / _SQUARE_KM).astype(np.float32)
        items = self.first, self.say, self.point, self.signature
        return _most_alike(*self.cells, *items, cell, point, axes, first_term, end_term, key, weight)


def exemplars_of(job: KeyRange) -> Exemplars:
    seen = Sightings(job.rows())
    item = seen.distinct()
    voice = np.unique(seen.voice[item], return_inverse=True)[1]
    keys, cell = np.unique(mixed(seen.voice[item] & LOW), return_inverse=True)
    by_voice = np.sort(voice << 32 | np.arange(len(item))) & 0xFFFFFFFF
    turn = np.minimum(_place_in_run(voice[by_voice]), _SCANNED)
    order = np.sort(cell[by_voice] << 40 | turn << 32 | by_voice)
    is_kept, opens = _place_in_run(order >> 40) < _SCANNED, order >> 32 & 0xFF == 0
    # The items kept of a cell speak for all its owners.
    owners, owners_kept = (np.bincount(order[which] >> 40) for which in (opens, opens & is_kept))
    kept = order[is_kept] & 0xFFFFFFFF
    say = (owners / owners_kept)[cell[kept]] / np.bincount(voice[kept])[voice[kept]]
    seen = Sightings(seen.rows.take(item[kept], axis=0))
    return Exemplars(
        job.part_of_index(keys),
        offsets(np.bincount(cell[kept])),
        say.astype(np.float32),
        seen.point,
        seen.signature,
    )


def _place_in_run(values: Array) -> Array:
    first, run = runs(values)
    return np.asarray(np.arange(len(values)) - first[run])


@kernel
def _most_alike(
    keys: Array, directory: Array, first: Array, say: Array, point: Array, signature: Array,
    cell: Array, start_point: Array, axes: Array,
    first_term: Array, end_term: Array, key: Array, weight: Array,
) -> Array:  # fmt: skip
    moved = start_point.copy()
    likeness, mass = np.empty(_SCANNED, np.float32), np.zeros(_SIDE * _SIDE, np.float32)
    item, square = np.empty(9 * _SCANNED, np.int64), np.empty(9 * _SCANNED, np.int64)
    vote = np.empty(9 * _SCANNED, np.float32)
    flat = signature.reshape(-1)
    for row in range(len(cell)):
        held, heaviest = 0, np.float32(0)
        for around in range(9 if end_term[row] > first_term[row] else 0):
            here = find(
                keys, directory, mixed(np.uint64(neighbour(cell[row], around // 3 - 1, around % 3 - 1, 0)))
            )
            if here < 0:
                continue
            start, count = first[here], min(first[here + 1] - first[here], _SCANNED)
            for at in range(count):
                likeness[at] = 0
            for term in range(first_term[row], end_term[row]):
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
