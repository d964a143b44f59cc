"""What a pass over some rows concludes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wherefrom.fusion.calibration import honest_radius_km
from wherefrom.fusion.evidence import Candidates, best_of_each_row
from wherefrom.fusion.network import Features, Network
from wherefrom.fusion.ranker import merit
from wherefrom.kernels import Array

NO_CHANCE = -20.0  # the logits of an empty slot
SEARCHED_PICTURE = 2
_NEAR_KM, _FINE_RADII = 2.5, 3
_APART_KM = 15.0


class Answers(NamedTuple):
    """For each row, a shortlist of distinct spots with the winner first, and why it won."""

    point: Array
    place: Array
    logits: Array  # along the last axis, one for each of RANKED_RADII_KM
    is_answered: Array
    searched: Array  # 0 for nothing, 1 for a text, or SEARCHED_PICTURE
    source: Array  # of objects
    evidence: Array

    def take(self, rows: Array) -> "Answers":
        return Answers(*(part.take(rows, axis=0) for part in self))

    def replace_rows(self, rows: Array, others: "Answers") -> None:
        for part, other in zip(self, others, strict=True):
            part[rows] = other


@dataclass(frozen=True)
class Verdict:
    answers: Answers
    doubts: Features  # what the calibration is shown
    least_km: Array
    most_km: Array

    def radius_km(self, calibration: Network) -> Array:
        return honest_radius_km(self.doubts, calibration, self.least_km, self.most_km)


def shortlist(
    candidates: Candidates, logits: Array, size: int, head_start: Array | float = 0.0
) -> tuple[Array, Array, Array, Array]:
    """Each row's best candidate; then the points, places and logits of its best few that lie apart."""
    standing, empty = merit(logits) + head_start, []
    picks: list[Array] = []
    for _ in range(size):
        best = best_of_each_row(candidates.row, standing, 1)
        if not picks:
            # Neighbours are equally likely to be in the right district: any difference there is noise.
            close_up = merit(logits, _FINE_RADII) + head_start
            best = best_of_each_row(
                candidates.row, np.where(candidates.km_from(best) < _NEAR_KM, close_up, -1), 1
            )
        picks.append(best)
        empty.append(standing[best] < 0)
        standing[candidates.km_from(best) < _APART_KM] = -1
    picked = np.column_stack(picks)
    listed = np.where(np.column_stack(empty)[..., None], np.float32(NO_CHANCE), logits.T[picked])
    return picks[0], candidates.point[picked], candidates.place[picked], listed
