"""Positions on the Earth. Plain arrays in and out, degrees and kilometres, NaN for missing."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wherefrom.core.kernels import Array, inlined

EARTH_RADIUS_KM = 6371.0088
FARTHEST_KM = 20_004.0  # pole to pole on WGS84


def unit_vectors(latitude: ArrayLike, longitude: ArrayLike) -> Array:
    """Each position as x, y and z along the last axis."""
    north = np.radians(np.asarray(latitude, np.float64))
    east = np.radians(np.asarray(longitude, np.float64))
    ring = np.cos(north)
    return np.stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)], axis=-1)


def positions(vectors: ArrayLike) -> tuple[Array, Array]:
    """The latitudes and longitudes that vectors of any length point at."""
    vectors = np.asarray(vectors, np.float64)
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def points_km(latitude: ArrayLike, longitude: ArrayLike) -> Array:
    """Points in space, where a straight line is a cheap stand-in for a distance over the ground."""
    return (unit_vectors(latitude, longitude) * EARTH_RADIUS_KM).astype(np.float32)


def midpoint(latitude: ArrayLike, longitude: ArrayLike, weights: ArrayLike = 1.0) -> tuple[float, float]:
    """The weighted centre of gravity, brought up to the surface.

    >>> [round(value, 1) for value in midpoint([-16.8, -16.8], [179.8, -179.6])]
    [-16.8, -179.9]
    """
    weighted = unit_vectors(latitude, longitude) * np.asarray(weights, np.float64)[..., None]
    north, east = positions(weighted.sum(axis=0))
    return float(north), float(east)


def great_circle_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Array:
    """Distance on a sphere: within 0.6% of `geodesic_km`, and quicker."""
    chord = np.linalg.norm(unit_vectors(lat1, lon1) - unit_vectors(lat2, lon2), axis=-1)
    return along_ground_km(chord * EARTH_RADIUS_KM)


def along_ground_km(chord_km: Array) -> Array:
    return np.asarray(2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord_km / (2 * EARTH_RADIUS_KM), 1)))


def geodesic_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Array:
    """Distance on the WGS84 ellipsoid."""
    from pyproj import Geod

    ends = np.broadcast_arrays(*(np.asarray(part, np.float64) for part in (lon1, lat1, lon2, lat2)))
    # As lists when there is one, or pyproj would take the arrays for scalars.
    flat: list[Any] = [end.ravel().tolist() if end.size == 1 else end for end in ends]
    metres = Geod(ellps="WGS84").inv(*flat)[2]
    return np.asarray(metres, np.float64).reshape(ends[0].shape) / 1000


@inlined
def squared_km(points: Array, one: int, others: Array, other: int) -> float:
    """Between two of `points_km`, for kernels."""
    x, y, z = (
        points[one, 0] - others[other, 0],
        points[one, 1] - others[other, 1],
        points[one, 2] - others[other, 2],
    )
    return x * x + y * y + z * z  # type: ignore[no-any-return]
