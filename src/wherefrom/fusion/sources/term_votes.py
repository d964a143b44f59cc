"""The loops behind the terms source: which cells to propose, and how much each term backs a candidate."""

import numpy as np

from wherefrom.fusion.evidence import closeness
from wherefrom.fusion.learned.term_table import MAX_SPOTS, SPOT_LEVELS
from wherefrom.grid import CELL_HEIGHT_KM, centre_km
from wherefrom.kernels import Array, kernel

REACHES_KM = (0.7, 2.0, 8.0, 40.0, 200.0, 1200.0)
VOTES = ("best", "sum", "local_sum", "lift", "owners")
_SCALES, _VOTES = len(REACHES_KM), len(VOTES)
_INVERSE = tuple(np.float32(1 / reach**2) for reach in REACHES_KM)
# A spot that stands for a block is moved off the ground, so that it cannot pass for a sharp peak.
_BLUR = tuple(np.float32((level > 0) * (CELL_HEIGHT_KM * 2**level / 2) ** 2) for level in SPOT_LEVELS)
_LANES = 8

_PROPOSALS = 14
_SPOTS_HEARD = 16  # of each term
_FAINT = 0.025  # of the best cell's votes
_TELLING = 1.2  # with a term that weighs more, the model's busiest cells need not be proposed
_SLOTS = 1024
_APART_KM = 0.55
_DISTRICT_KM = 15.0


@kernel
def proposed_cells(
    first: Array, term: Array, weight: Array,
    first_spot: Array, cell: Array, share: Array, centres: Array, busiest: Array,
) -> tuple[Array, Array]:  # fmt: skip
    """Each row's terms vote for their heaviest cells. The best are picked, each damping those around it."""
    rows = len(first) - 1
    out_row = np.empty(rows * (_PROPOSALS + len(busiest)), np.int64)
    out_cell = np.empty(len(out_row), np.int64)
    slots = np.zeros(_SLOTS, np.int64)
    heard, vote = np.empty(_SLOTS, np.int64), np.empty(_SLOTS, np.float32)
    x, y, z = np.empty(_SLOTS, np.float32), np.empty(_SLOTS, np.float32), np.empty(_SLOTS, np.float32)
    written = 0
    for row in range(rows):
        count = 0
        for clue in range(first[row], first[row + 1]):
            start = first_spot[term[clue]]
            for spot in range(start, min(first_spot[term[clue] + 1], start + _SPOTS_HEARD)):
                here = np.int64(cell[spot])
                slot = (here * 0x9E3779B1 >> 20) % _SLOTS
                at = slots[slot]
                if at >= count or heard[at] != here:
                    at, slots[slot], heard[count], vote[count] = count, count, here, 0
                    x[at], y[at], z[at] = centre_km(centres, here)
                    count += 1
                vote[at] += weight[clue] * share[spot] / np.sqrt(share[start])
        faintest = np.float32(0)
        for _ in range(min(_PROPOSALS, count)):
            best = 0
            for at in range(count):
                if vote[at] > vote[best]:
                    best = at
            if vote[best] <= faintest:
                break
            faintest = max(faintest, vote[best] * np.float32(_FAINT))
            out_row[written], out_cell[written] = row, heard[best]
            written += 1
            x0, y0, z0 = x[best], y[best], z[best]
            for at in range(count):
                squared = (x[at] - x0) ** 2 + (y[at] - y0) ** 2 + (z[at] - z0) ** 2
                damping = np.float32(0.7) if squared < np.float32(_DISTRICT_KM**2) else np.float32(1)
                vote[at] *= damping if squared > np.float32(_APART_KM**2) else np.float32(0)
        is_vague = first[row] == first[row + 1] or weight[first[row]] < _TELLING
        for here in busiest[: len(busiest) * is_vague]:
            out_row[written], out_cell[written] = row, here
            written += 1
    return out_row[:written], out_cell[:written]


@kernel
def centre_points(cells: Array, centres: Array) -> Array:
    points = np.empty((len(cells), 3), np.float32)
    for at in range(len(cells)):
        points[at, 0], points[at, 1], points[at, 2] = centre_km(centres, cells[at])
    return points


@kernel
def shares_near(
    first_point: Array, point: Array, first: Array, term: Array,
    first_spot: Array, cell: Array, step: Array, share: Array, centres: Array,
) -> Array:  # fmt: skip
    """A row for each point and term of the same item, point by point; a column for each reach."""
    pairs = 0
    for row in range(len(first) - 1):
        pairs += (first_point[row + 1] - first_point[row]) * (first[row + 1] - first[row])
    shares = np.empty((pairs, _SCALES), np.float32)
    spots = np.zeros((5, MAX_SPOTS + _LANES), np.float32)
    x, y, z, blur, weight = spots[0], spots[1], spots[2], spots[3], spots[4]
    pairs = 0
    for row in range(len(first) - 1):
        points, clues = first_point[row + 1] - first_point[row], first[row + 1] - first[row]
        for clue in range(clues):
            start = first_spot[term[first[row] + clue]]
            count = first_spot[term[first[row] + clue] + 1] - start
            for at in range(count):
                x[at], y[at], z[at] = centre_km(centres, np.int64(cell[start + at]))
                blur[at], weight[at] = _BLUR[step[start + at]], share[start + at]
            while count > 2 and count % _LANES:
                weight[count] = 0
                count += 1
            for candidate in range(points):
                here = first_point[row] + candidate
                x0, y0, z0 = point[here, 0], point[here, 1], point[here, 2]
                a = b = c = d = e = f = np.float32(0)
                for at in range(count):
                    squared = (x[at] - x0) ** 2 + (y[at] - y0) ** 2 + (z[at] - z0) ** 2 + blur[at]
                    a += weight[at] * closeness(squared * _INVERSE[0])
                    b += weight[at] * closeness(squared * _INVERSE[1])
                    c += weight[at] * closeness(squared * _INVERSE[2])
                    d += weight[at] * closeness(squared * _INVERSE[3])
                    e += weight[at] * closeness(squared * _INVERSE[4])
                    f += weight[at] * closeness(squared * _INVERSE[5])
                for scale, near in enumerate((a, b, c, d, e, f)):
                    shares[pairs + candidate * clues + clue, scale] = near
        pairs += points * clues
    return shares


@kernel
def _tally(
    row: Array, first: Array, shares: Array, expected: Array, trust: Array, owners: Array, crowding: Array
) -> Array:
    tally = np.empty((_SCALES * _VOTES, len(row)), np.float32)
    pair = 0
    for candidate in range(len(row)):
        start, end = first[row[candidate]], first[row[candidate] + 1]
        for scale in range(_SCALES):
            rarity = 1 / (crowding[scale, candidate] + np.float32(3e-4))
            best = total = local = most = np.float32(0)
            lift = 1.0
            for clue in range(start, end):
                near = shares[pair + clue - start, scale]
                backing = near * trust[clue, scale]
                best, total = max(best, backing), total + backing
                local += near * expected[clue, min(scale + 1, 4)]
                lift *= 1 + backing * rarity
                most = max(most, near * near * np.float32(owners[clue]))
            for vote, value in enumerate((best, total, local, np.float32(min(lift, 1e36) - 1), most)):
                tally[scale * _VOTES + vote, candidate] = value
        pair += end - start
    return tally


def votes(row: Array, first: Array, shares: Array, *about_terms: Array) -> Array:
    """A row for each reach and each of VOTES, a column for each candidate."""
    tally = _tally(row, first, shares, *about_terms).reshape(_SCALES, _VOTES, -1)
    np.log1p(tally[:, 3:], out=tally[:, 3:])
    return np.sqrt(tally, out=tally).reshape(_SCALES * _VOTES, -1)
