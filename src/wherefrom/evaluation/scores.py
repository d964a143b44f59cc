"""Accuracy and the honesty of radii, from plain arrays."""

import math
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wherefrom.errors import InputError

DISTANCES_KM = (0.1, 1.0, 10.0, 100.0, 1_000.0, 10_000.0)
RADIUS_EDGES_KM = (0.0, 1.0, 5.0, 25.0, 150.0, 1_000.0, math.inf)
TIGHT_RADIUS_KM = 25.0


@dataclass(frozen=True)
class RadiusBand:
    """The answers with `above_km < radius <= up_to_km`. The first band includes a radius of 0."""

    above_km: float
    up_to_km: float
    rows: int
    holds: float | None


@dataclass(frozen=True)
class Scores:
    """How good a set of estimates is. Shares run from 0 to 1, and are None when they are of no rows.

    Attributes:
        rows: How many rows were scored.
        answered: The share of rows with an estimate.
        within_km: For each distance, the share of all rows with a smaller error.
        median_error_km: Over all rows. An unanswered row's error is infinite.
        mean_error_km: Over answered rows only.
        radius_holds: The share of answers with a radius whose true position is inside it.
        radius_bands: The same, by the size of the radius.
        radius_within_25_km: The share of all rows answered with a radius of 25 km or less.
    """

    rows: int
    answered: float
    within_km: dict[float, float]
    median_error_km: float
    mean_error_km: float | None
    radius_holds: float | None
    radius_bands: tuple[RadiusBand, ...]
    radius_within_25_km: float

    def to_dict(self) -> dict[str, Any]:
        """The scores as JSON can hold them: infinity becomes None."""
        fields = asdict(self, dict_factory=lambda pairs: {k: None if v == math.inf else v for k, v in pairs})
        fields["within_km"] = {f"{km:g}": share for km, share in self.within_km.items()}
        return fields


def score(error_km: ArrayLike, radius_km: ArrayLike) -> Scores:
    """Score errors and their radii. NaN marks an unanswered row, or an answer with no radius.

    >>> scores = score([0.5, 30.0, 4.0, float("nan")], [2.0, 20.0, 5.0, float("nan")])
    >>> scores.within_km[10], scores.median_error_km, scores.mean_error_km
    (0.5, 17.0, 11.5)
    """
    error, radius = np.asarray(error_km, dtype=np.float64), np.asarray(radius_km, dtype=np.float64)
    if error.ndim != 1 or error.shape != radius.shape or not error.size:
        raise InputError(
            f"error_km and radius_km must have one length, above 0, not shapes {error.shape} and "
            f"{radius.shape}."
        )
    answered = np.isfinite(error)
    promised = answered & ~np.isnan(radius)
    holds = error[promised] <= radius[promised]
    bands = np.searchsorted(RADIUS_EDGES_KM[1:-1], radius[promised])
    return Scores(
        rows=error.size,
        answered=float(answered.mean()),
        within_km={km: float((error < km).mean()) for km in DISTANCES_KM},
        median_error_km=float(np.median(np.where(answered, error, np.inf))),
        mean_error_km=_mean(error[answered]),
        radius_holds=_mean(holds),
        radius_bands=tuple(
            RadiusBand(above, up_to, int((bands == band).sum()), _mean(holds[bands == band]))
            for band, (above, up_to) in enumerate(pairwise(RADIUS_EDGES_KM))
        ),
        radius_within_25_km=float((answered & (radius <= TIGHT_RADIUS_KM)).mean()),
    )


def _mean(values: NDArray[Any]) -> float | None:
    return float(values.mean()) if values.size else None
