"""The part of the world that a map shows."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_STRAY_SHARE = 0.005  # at each edge, so that a few far rows do not shrink the rest to a dot
_MARGIN = 1.16
_LEAST_DEGREES = 0.05
WIDTH_TO_HEIGHT = 1.9


@dataclass(frozen=True)
class Viewport:
    """In degrees. `east` is above `west`, and so above 180 when the map crosses the antimeridian."""

    west: float
    east: float
    south: float
    north: float

    @classmethod
    def around(cls, latitude: NDArray[Any], longitude: NDArray[Any]) -> Self:
        south, north = _bulk(latitude)
        west, east = min(
            _bulk(longitude), _bulk(longitude % 360), key=lambda ends: round(ends[1] - ends[0], 6)
        )
        if east - west > 180:
            west, east = _bulk(longitude)
        # A degree of longitude is shorter away from the equator.
        stretch = WIDTH_TO_HEIGHT / max(math.cos(math.radians((south + north) / 2)), 0.2)
        height = _MARGIN * max(north - south, (east - west) / stretch, _LEAST_DEGREES)
        return cls(*_span(west, east, height * stretch, 360, wraps=True), *_span(south, north, height, 180))

    def unwrapped(self, longitude: NDArray[Any]) -> NDArray[Any]:
        """Longitudes as this map counts them."""
        return np.asarray((longitude - self.west) % 360 + self.west)


def _bulk(values: NDArray[Any]) -> tuple[float, float]:
    ordered, strays = np.sort(values), int(len(values) * _STRAY_SHARE)
    return float(ordered[strays]), float(ordered[-1 - strays])


def _span(low: float, high: float, size: float, whole: float, *, wraps: bool = False) -> tuple[float, float]:
    if size >= whole:
        return -whole / 2, whole / 2
    start = (low + high - size) / 2
    if not wraps:
        start = min(max(start, -whole / 2), whole / 2 - size)
    return start, start + size
