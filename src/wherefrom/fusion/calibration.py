"""The radius that holds nine times in ten."""

from collections.abc import Iterable

import numpy as np

from wherefrom.core.kernels import Array
from wherefrom.core.sphere import FARTHEST_KM
from wherefrom.fusion.candidates import CandidateSet, Ranking
from wherefrom.fusion.network import Features, Network, feature, probability

# The network says how likely the error is to be below each of these.
ERROR_STEPS_KM = np.geomspace(0.05, 12_800, 19)
_LEVELS = np.linspace(0.83, 0.9, 8)[:, None]
_PRICE_OF_WIDTH = 0.02  # in chance, for each factor of e
_RIVALS_BEYOND_KM = (3, 30, 300, 2000)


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
    """The distances at which the chances reach each of a column of levels, interpolated on a log scale."""
    rows = np.arange(chances.shape[1])
    chances = np.vstack([np.zeros(len(rows)), chances, np.ones(len(rows))])
    steps = np.log([ERROR_STEPS_KM[0] / 2, *ERROR_STEPS_KM, FARTHEST_KM])
    above = (chances < level[..., None]).sum(axis=1)
    low, high = chances[above - 1, rows], chances[above, rows]
    return np.asarray(
        np.exp(steps[above - 1] + (level - low) / (high - low) * (steps[above] - steps[above - 1]))
    )


def calibrated_radius_km(shown: Features, calibration: Network, least_km: Array, most_km: Array) -> Array:
    """About the 90th percentile of the error.

    Errors are either small or continental, so a point of chance either way can swing that percentile a
    hundredfold. A slightly lower one is taken where it is far smaller.
    """
    radii = radius_km(chances_within(calibration(shown)), _LEVELS)
    best = (_LEVELS - _PRICE_OF_WIDTH * np.log(radii)).argmax(axis=0)
    return np.asarray(radii[best, np.arange(len(best))].clip(least_km, most_km))
