"""The radius that holds nine times in ten, the place's own radius, and the confidence."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wherefrom.core.kernels import Array
from wherefrom.core.sphere import FARTHEST_KM
from wherefrom.fusion.candidates import CandidateSet, Ranking
from wherefrom.fusion.network import Features, Network, feature, probability

# The network says how likely the error is to be below each of these.
ERROR_STEPS_KM = np.geomspace(0.05, 12_800, 19)
_LEVELS = np.linspace(0.83, 0.9, 8)[:, None]
_PRICE_OF_WIDTH = 0.02  # in chance, for each factor of e
_WRITTEN_KM = 25.0
_WIDE, _PRICE_OF_PLACE = ERROR_STEPS_KM > 20, 0.12
_RIVALS_BEYOND_KM = (3, 30, 300, 2000)


class Circles(NamedTuple):
    radius_km: Array  # about the 90th percentile of the error
    place_radius_km: Array  # the same, if the place is the right one
    confidence: Array  # the chance of being within that


def calibration_features(found: CandidateSet, ranking: Ranking, more: Iterable[str]) -> Features:
    """Of each row's winner: its own chances, its rivals', and `more` of the ranker's features."""
    logits, best = ranking.logits, ranking.best
    away, chance = found.candidates.km_from(best), probability(logits[5])
    shown = {f"logit_{step}": logit for step, logit in enumerate(logits[:, best])}
    for km in _RIVALS_BEYOND_KM:
        shown[f"rival_{km}"] = np.sqrt(np.maximum.reduceat(chance * (away > km), found.offsets[:-1]))
    none = np.zeros(len(away), np.float32)
    return shown | {name: feature(found.features, name, found.absent, none)[best] for name in more}


def chances_within(logits: Array) -> Array:
    return np.maximum.accumulate(probability(logits), axis=0)


def radius_km(chances: Array, level: Array) -> Array:
    """The distances at which the chances reach each row of levels, interpolated on a log scale."""
    rows = np.arange(chances.shape[1])
    chances = np.vstack([np.zeros(len(rows)), chances, np.ones(len(rows))])
    steps = np.log([ERROR_STEPS_KM[0] / 2, *ERROR_STEPS_KM, FARTHEST_KM])
    above = (chances < level[:, None]).sum(axis=1)
    low, high = chances[above - 1, rows], chances[above, rows]
    return np.asarray(
        np.exp(steps[above - 1] + (level - low) / (high - low) * (steps[above] - steps[above - 1]))
    )


def chance_within(chances: Array, km: Array) -> Array:
    """Each row's chance at its own distance, interpolated on a log scale."""
    at = np.interp(np.log(km), np.log(ERROR_STEPS_KM), np.arange(len(ERROR_STEPS_KM)))
    below, rows = np.minimum(at.astype(np.int64), len(chances) - 2), np.arange(len(km))
    return np.asarray(chances[below, rows] + (at - below) * (chances[below + 1, rows] - chances[below, rows]))


def circles(
    shown: Features, calibration: Network, least_km: Array, most_km: Array, extent_km: Array
) -> Circles:
    """`least_km` and `most_km` bound the radius. `extent_km` is that of the named place, or 0."""
    chances = chances_within(calibration(shown))
    # Errors are either small or continental, so a point of chance either way can swing the 90th percentile a
    # hundredfold. A slightly lower one is taken where it is far smaller.
    radii = radius_km(chances, _LEVELS)
    best = (_LEVELS - _PRICE_OF_WIDTH * np.log(radii)).argmax(axis=0)
    radius = radii[best, np.arange(len(best))]
    # So is one down to the 80th that makes an answer worth writing, if its misses are near misses.
    near, fairly_near = (
        chance_within(chances, np.full(len(best), km)) for km in (_WRITTEN_KM, 4 * _WRITTEN_KM)
    )
    radius = np.where((near > 0.8) & (fairly_near > 0.93), np.minimum(radius, _WRITTEN_KM), radius).clip(
        least_km, most_km
    )

    # The place is right as far out as its name reaches or, with no name, as far as the chance grows quickly.
    gain = chances[_WIDE] - _PRICE_OF_PLACE * np.log(ERROR_STEPS_KM[_WIDE, None])
    reach = np.where(extent_km > 0, 1.5 * extent_km + 35, 1.5 * ERROR_STEPS_KM[_WIDE][gain.argmax(axis=0)])
    level = 0.9 * np.maximum(chance_within(chances, reach), 1e-6)
    place_radius = np.minimum(np.maximum(radius_km(chances, level[None])[0], 0.7 * extent_km), radius)
    confidence = chance_within(chances, place_radius)
    is_certain = (place_radius == most_km) & (confidence < _LEVELS[0])  # by more than the network is shown
    return Circles(radius, place_radius, np.where(is_certain, _LEVELS[0], confidence))
