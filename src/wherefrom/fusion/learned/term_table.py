"""From (term, owner, cell) triples to a short summary of where each term is used."""

from typing import NamedTuple

import numpy as np

from wherefrom.fusion.learned.piles import KeyRange
from wherefrom.fusion.learned.sightings import HALF, LOW
from wherefrom.kernels import Array, kernel, offsets, runs
from wherefrom.keys import KeyIndex

# A term keeps its heaviest cells. What is left is gathered into ever larger blocks, so little weight is lost.
SPOT_LEVELS = (0, 2, 5, 8, 11)
_SPOTS_KEPT = (48, 24, 24, 24, 24)
MAX_SPOTS = sum(_SPOTS_KEPT)
FOCUS_LEVELS = (2, 5, 8, 11)  # blocks about 1, 10, 80 and 600 km high
_WHOLE_OWNER = 1 << 20  # weights are whole numbers, so that their sums never depend on order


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
    voices, voice = np.unique(rows[:, 1], return_inverse=True)
    del rows
    pairs = np.sort(term << 32 | voice)  # as ranks, so that one sort of plain numbers orders both columns
    pairs = pairs[runs(pairs)[0][:-1]]
    term, voice = pairs >> 32, voices[pairs & 0xFFFFFFFF]
    del pairs, voices

    first_of_owner, owner = runs(term << 32 | (voice >> HALF).astype(np.int64))
    weight = np.maximum(_WHOLE_OWNER // np.diff(first_of_owner), 1)[owner]
    by_cell = np.argsort(term << 32 | (voice & LOW).astype(np.int64))
    owners, focus, spots, *rest = _summarise(runs(term)[0], voice, weight, by_cell)
    return np.column_stack([keys[term], voice]), TermTable(
        job.part_of_index(keys), owners, focus, offsets(spots), *rest
    )


@kernel
def _summarise(first: Array, voice: Array, weight: Array, by_cell: Array) -> tuple[Array, ...]:
    terms, levels = len(first) - 1, len(FOCUS_LEVELS)
    owners, spots = np.zeros(terms, np.int32), np.zeros(terms, np.uint8)
    focus = np.zeros((terms, 2 * levels), np.uint8)
    cell, step, share = (
        np.empty(len(voice), np.uint32),
        np.empty(len(voice), np.uint8),
        np.empty(len(voice), np.float32),
    )
    left_cell, left_weight = np.empty(len(voice), np.int64), np.empty(len(voice), np.int64)
    heaviest = np.empty(MAX_SPOTS + 1, np.int64)
    written = 0
    for term in range(terms):
        start, end = first[term], first[term + 1]
        left = total = 0
        for at in range(start, end):
            owners[term] += at == start or voice[at] >> HALF != voice[at - 1] >> HALF
            here = np.int64(voice[by_cell[at]] & LOW)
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
                if at + 1 == end or (voice[at + 1] ^ voice[at]) >> np.uint64(2 * level):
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
