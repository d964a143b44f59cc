"""Positions that rows might have been taken at, and choosing among them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wherefrom.core.kernels import Array, inlined, kernel
from wherefrom.core.sphere import squared_km
from wherefrom.fusion.network import Features, probability

# A ranker says how likely the item is to lie within each of these distances of a candidate.
RANKED_RADII_KM = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 500.0, 2000.0)
NO_CHANCE = -20.0  # the logits of an empty slot
SHORTLIST = 3  # candidates that one stage hands to the next
_WORTH = np.array([0.7, 0.7, 0.3, 1.0, 0.5, 1.5, 0.3, 0.1], np.float32)
_NEAR_KM, _FINE_RADII = 2.5, 3
_APART_KM = 15.0


class Candidates(NamedTuple):
    """Positions that items might have been taken at, in the order of their rows."""

    row: Array
    point: Array  # in space, km
    place: Array  # in the gazetteer, or -1

    def take(self, which: Array) -> Self:
        return type(self)(*(part.take(which, axis=0) for part in self))

    def km_from(self, chosen: Array) -> Array:
        """Each one's distance from the one chosen in its row."""
        return km_between(self.point, self.point, chosen[self.row])


@kernel
def km_between(point: Array, others: Array, which: Array) -> Array:
    """From each point to the other point that `which` picks for it."""
    km = np.empty(len(point), np.float32)
    for at in range(len(point)):
        km[at] = np.sqrt(squared_km(point, at, others, which[at]))
    return km


@dataclass(frozen=True, kw_only=True)
class CandidateSet:
    """The candidates of some rows, at least one each. A stage adds what it needs to explain them."""

    rows: Array  # of the items; `Candidates.row` counts within these
    candidates: Candidates
    offsets: Array  # the candidates of each row
    features: Features
    absent: tuple[str, ...] = ()  # the prefixes of the features of sources that are not in use
    prior_logits: Array | None = None  # that the ranker only corrects


class Ranking(NamedTuple):
    """Each row's best candidate, and a shortlist of distinct spots that starts with it."""

    logits: Array  # a row for each of RANKED_RADII_KM, a column for each candidate
    best: Array
    point: Array
    place: Array
    listed_logits: Array


def score(logits: Array, radii: int = len(RANKED_RADII_KM)) -> Array:
    """Counting only that many of the smallest radii."""
    return np.asarray((_WORTH[:radii, None] * probability(logits[:radii])).sum(axis=0))


def is_plausible(logits: Array) -> Array:
    """Whether each has about an even chance of being in the right part of the world."""
    return np.asarray(probability(logits[-1]) >= 0.45)


def shortlist(candidates: Candidates, logits: Array, size: int, bonus: Array | float = 0.0) -> Ranking:
    scores, empty = score(logits) + bonus, []
    picks: list[Array] = []
    for _ in range(size):
        best = best_of_each_row(candidates.row, scores, 1)
        if not picks:
            # Neighbours are equally likely to be in the right district: any difference there is noise.
            close_up = score(logits, _FINE_RADII) + bonus
            best = best_of_each_row(
                candidates.row, np.where(candidates.km_from(best) < _NEAR_KM, close_up, -1), 1
            )
        picks.append(best)
        empty.append(scores[best] < 0)
        scores[candidates.km_from(best) < _APART_KM] = -1
    picked = np.column_stack(picks)
    listed = np.where(np.column_stack(empty)[..., None], np.float32(NO_CHANCE), logits.T[picked])
    return Ranking(logits, picks[0], candidates.point[picked], candidates.place[picked], listed)


@inlined
def closeness(squared_share_of_reach: float) -> float:
    """The biweight kernel: 1 on the spot, and 0 from its reach onwards."""
    left = max(np.float32(1) - squared_share_of_reach, np.float32(0))
    return left * left  # type: ignore[return-value]


def best_of_each_row(row: Array, score: Array, most: int, least: float = -np.inf) -> Array:
    """The indexes of the highest scores in each run of equal rows, best first."""
    return _best_of_each_row(row, score.astype(np.float32, copy=False), most, float(least))


@kernel
def _best_of_each_row(row: Array, score: Array, most: int, least: float) -> Array:
    best = np.empty(len(row) + 1, np.int64)
    start = end = 0
    for at in range(len(row)):
        if at > 0 and row[at] != row[at - 1]:
            start = end
        if score[at] >= least:
            slot = end
            while slot > start and score[best[slot - 1]] < score[at]:
                best[slot] = best[slot - 1]
                slot -= 1
            best[slot] = at
            end = min(end + 1, start + most)
    return best[:end]


def row_offsets(row: Array, rows: int) -> Array:
    """Where each row's run starts in sorted row numbers."""
    return np.searchsorted(row, np.arange(rows + 1))


def log1p(counts: Array) -> Array:
    return np.log1p(counts, dtype=np.float32)
