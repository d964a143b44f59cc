"""Where each term was used, and the training items that are most like a query."""

from typing import NamedTuple

import numpy as np

from wherefrom.core.grid import neighbour
from wherefrom.core.hashing import KeyIndex, find, mixed
from wherefrom.core.kernels import Array, kernel, offsets, runs
from wherefrom.core.sphere import positions, unit_vectors
from wherefrom.fusion.store.history import HALF, LOW, SIGNATURE_WORDS, TrainingItems, signature_bits
from wherefrom.fusion.store.partitions import KeyRange

# A term keeps its heaviest cells. What is left is gathered into ever larger blocks, so little weight is lost.
SPOT_LEVELS = (0, 2, 5, 8, 11)
_SPOTS_KEPT = (48, 24, 24, 24, 24)
MAX_SPOTS = sum(_SPOTS_KEPT)
FOCUS_LEVELS = (2, 5, 8, 11)  # blocks about 1, 10, 80 and 600 km high
_WHOLE_OWNER = 1 << 20  # weights are whole numbers, so that their sums never depend on order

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


class TermTable(NamedTuple):
    keys: KeyIndex
    owners: Array
    # Columns for each of FOCUS_LEVELS: the chance that two owners used the term in one block; then the
    # same where both may be the same owner. In 255ths of the square root.
    focus: Array
    first: Array  # offsets: the spots of each term, finest and heaviest first
    cell: Array
    step: Array  # in SPOT_LEVELS
    share: Array


def terms_of_range(job: KeyRange) -> tuple[Array, TermTable]:
    """The distinct triples of some terms, sorted, and those terms' part of the table."""
    rows = job.rows()
    keys, term = np.unique(rows[:, 0], return_inverse=True)
    owner_cells, owner_cell = np.unique(rows[:, 1], return_inverse=True)
    del rows
    pairs = np.sort(
        term << 32 | owner_cell
    )  # as ranks, so that one sort of plain numbers orders both columns
    pairs = pairs[runs(pairs)[0][:-1]]
    term, owner_cell = pairs >> 32, owner_cells[pairs & 0xFFFFFFFF]
    del pairs, owner_cells

    first_of_owner, owner = runs(term << 32 | (owner_cell >> HALF).astype(np.int64))
    weight = np.maximum(_WHOLE_OWNER // np.diff(first_of_owner), 1)[owner]
    by_cell = np.argsort(term << 32 | (owner_cell & LOW).astype(np.int64))
    owners, focus, spots, *rest = _summarise(runs(term)[0], owner_cell, weight, by_cell)
    return np.column_stack([keys[term], owner_cell]), TermTable(
        job.part_of_index(keys), owners, focus, offsets(spots), *rest
    )


@kernel
def _summarise(first: Array, owner_cell: Array, weight: Array, by_cell: Array) -> tuple[Array, ...]:
    terms, levels = len(first) - 1, len(FOCUS_LEVELS)
    owners, spots = np.zeros(terms, np.int32), np.zeros(terms, np.uint8)
    focus = np.zeros((terms, 2 * levels), np.uint8)
    cell, step, share = (
        np.empty(len(owner_cell), np.uint32),
        np.empty(len(owner_cell), np.uint8),
        np.empty(len(owner_cell), np.float32),
    )
    left_cell, left_weight = np.empty(len(owner_cell), np.int64), np.empty(len(owner_cell), np.int64)
    heaviest = np.empty(MAX_SPOTS + 1, np.int64)
    written = 0
    for term in range(terms):
        start, end = first[term], first[term + 1]
        left = total = 0
        for at in range(start, end):
            owners[term] += at == start or owner_cell[at] >> HALF != owner_cell[at - 1] >> HALF
            here = np.int64(owner_cell[by_cell[at]] & LOW)
            if left == 0 or left_cell[left - 1] != here:
                left_cell[left], left_weight[left] = here, 0
                left += 1
            left_weight[left - 1] += weight[by_cell[at]]
            total += weight[at]
        for column, level in enumerate(FOCUS_LEVELS):
            all_pairs = own_pairs = block = 0.0
            for at in range(left):
                block += left_weight[at] / total
                if at + 1 == left or left_cell[at + 1] >> 2 * level != left_cell[at] >> 2 * level:
                    all_pairs, block = all_pairs + block * block, 0.0
            for at in range(start, end):
                block += weight[at] / total
                if at + 1 == end or (owner_cell[at + 1] ^ owner_cell[at]) >> np.uint64(2 * level):
                    own_pairs, block = own_pairs + block * block, 0.0
            others = max(all_pairs - own_pairs, 0) * owners[term] / max(owners[term] - 1, 1)
            focus[term, column] = min(np.sqrt(others), 1) * 255 + 0.5
            focus[term, levels + column] = min(np.sqrt(all_pairs), 1) * 255 + 0.5
        for this_step, level in enumerate(SPOT_LEVELS):
            # A block stands at its heaviest cell.
            blocks = top = 0
            for at in range(left):
                here, mass = left_cell[at], left_weight[at]
                if mass == 0:
                    continue
                if blocks > 0 and left_cell[blocks - 1] >> 2 * level == here >> 2 * level:
                    left_weight[blocks - 1] += mass
                    if mass > top:
                        left_cell[blocks - 1], top = here, mass
                else:
                    left_cell[blocks], left_weight[blocks], top = here, mass, mass
                    blocks += 1
            left, kept = blocks, 0
            for at in range(left):
                slot = kept
                while slot > 0 and left_weight[heaviest[slot - 1]] < left_weight[at]:
                    heaviest[slot] = heaviest[slot - 1]
                    slot -= 1
                heaviest[slot] = at
                kept = min(kept + 1, _SPOTS_KEPT[this_step])
            for at in heaviest[:kept]:
                cell[written], step[written], share[written] = (
                    left_cell[at],
                    this_step,
                    left_weight[at] / total,
                )
                left_weight[at] = 0
                written += 1
            spots[term] += kept
    return owners, focus, spots, cell[:written], step[:written], share[:written]


class Exemplars(NamedTuple):
    cells: KeyIndex
    first: Array  # offsets: the items kept of each cell; every owner's first, then their second
    say: Array  # a weight: an owner has one vote in each cell, shared among their items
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
    training = TrainingItems(job.rows())
    item = training.distinct()
    owner_cell = np.unique(training.owner_cell[item], return_inverse=True)[1]
    keys, cell = np.unique(mixed(training.owner_cell[item] & LOW), return_inverse=True)
    by_owner_cell = np.sort(owner_cell << 32 | np.arange(len(item))) & 0xFFFFFFFF
    turn = np.minimum(_place_in_run(owner_cell[by_owner_cell]), _SCANNED)
    order = np.sort(cell[by_owner_cell] << 40 | turn << 32 | by_owner_cell)
    is_kept, opens = _place_in_run(order >> 40) < _SCANNED, order >> 32 & 0xFF == 0
    # The items kept of a cell speak for all its owners.
    owners, owners_kept = (np.bincount(order[which] >> 40) for which in (opens, opens & is_kept))
    kept = order[is_kept] & 0xFFFFFFFF
    say = (owners / owners_kept)[cell[kept]] / np.bincount(owner_cell[kept])[owner_cell[kept]]
    training = TrainingItems(training.rows.take(item[kept], axis=0))
    return Exemplars(
        job.part_of_index(keys),
        offsets(np.bincount(cell[kept])),
        say.astype(np.float32),
        training.point,
        training.signature,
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
