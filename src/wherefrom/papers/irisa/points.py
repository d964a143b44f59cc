"""The training items' distinct positions: their medoids, their spread, and areas of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wherefrom.core.hashing import mixed
from wherefrom.core.kernels import Array, frozen, inlined, kernel
from wherefrom.core.sphere import EARTH_RADIUS_KM, unit_vectors
from wherefrom.papers.irisa.settings import WeightedSettings

_STEPS_A_DEGREE = 10**7  # about a centimetre

NOWHERE = -1

# Only points spread evenly over the whole globe need more, and then any of them is about as good.
_MAX_TRIES = 200
_ROUNDING = 1e-12
_SERIES_UP_TO = 0.04  # a squared chord (1,270 km), below which the series are exact to rounding


@dataclass(frozen=True)
class Points:
    """Numbered from south to north, so that nothing depends on the order of the items."""

    latitude: Array
    longitude: Array
    vectors: Array
    of_item: Array

    @classmethod
    def of(cls, latitude: Array, longitude: Array) -> Self:
        north = np.rint((latitude + 90) * _STEPS_A_DEGREE).astype(np.int64)
        east = np.rint((longitude + 180) * _STEPS_A_DEGREE).astype(np.int64) % (360 * _STEPS_A_DEGREE)
        east[np.abs(latitude) == 90] = 180 * _STEPS_A_DEGREE  # a pole is one point
        distinct, of_item = np.unique(north * (360 * _STEPS_A_DEGREE) + east, return_inverse=True)
        north, east = np.divmod(distinct, 360 * _STEPS_A_DEGREE)
        latitude, longitude = north / _STEPS_A_DEGREE - 90, east / _STEPS_A_DEGREE - 180
        return cls(latitude, longitude, frozen(unit_vectors(latitude, longitude)), of_item.astype(np.int32))

    def medoid(self, items: int | None = None) -> Array:
        """The point, in an array of one, that is the medoid of all the items or of the first so many."""
        point, times = np.unique(self.of_item[:items], return_counts=True)
        return medoids(self.vectors, np.array([0, len(point)]), point, times)

    def __len__(self) -> int:
        return len(self.vectors)


@inlined
def _sum_and_slope(x: Array, y: Array, z: Array, weight: Array, at: int) -> tuple[float, float, float, float]:
    """The summed arcs from one point, and their gradient."""
    x0, y0, z0 = x[at], y[at], z[at]
    total = slope_x = slope_y = slope_z = 0.0
    far = 0
    for i in range(len(x)):  # without a call to arcsin, this loop runs on vector instructions
        dx, dy, dz = x0 - x[i], y0 - y[i], z0 - z[i]
        squared = dx * dx + dy * dy + dz * dz
        far += squared > _SERIES_UP_TO
        over_chord = weight[i] * (squared <= _SERIES_UP_TO) / np.sqrt(squared + 1e-60)
        s = squared / 4
        stretch = 1 + s * (1 / 6 + s * (3 / 40 + s * (5 / 112 + s * (35 / 1152 + s * 63 / 2816))))
        pull = over_chord * (1 + s * (1 / 2 + s * (3 / 8 + s * (5 / 16 + s * (35 / 128 + s * 63 / 256)))))
        total += over_chord * squared * stretch
        slope_x, slope_y, slope_z = slope_x + pull * dx, slope_y + pull * dy, slope_z + pull * dz
    for i in range(len(x) if far else 0):
        dx, dy, dz = x0 - x[i], y0 - y[i], z0 - z[i]
        squared = dx * dx + dy * dy + dz * dz
        if squared > _SERIES_UP_TO:
            total += weight[i] * arc(squared)
            pull = weight[i] / np.sqrt(squared * max(1 - squared / 4, _ROUNDING))
            slope_x, slope_y, slope_z = slope_x + pull * dx, slope_y + pull * dy, slope_z + pull * dz
    return total, slope_x, slope_y, slope_z


@inlined
def arc(squared_chord: float) -> float:
    """In radians, between two unit vectors."""
    return float(2 * np.arcsin(min(np.sqrt(squared_chord) / 2, 1.0)))


@kernel
def _medoid(x: Array, y: Array, z: Array, weight: Array, point: Array) -> int:
    """An arc is a rising convex function of its chord, so the sum of arcs is convex throughout the ball.

    The tangent plane at each point tried is a floor under all the rest: a few dozen tries rule out millions.
    """
    size = len(x)
    mean_x = mean_y = mean_z = 0.0
    for i in range(size):
        mean_x, mean_y, mean_z = (
            mean_x + weight[i] * x[i],
            mean_y + weight[i] * y[i],
            mean_z + weight[i] * z[i],
        )
    alive, floor = np.empty(size, np.int64), np.empty(size)
    at, nearest = 0, -np.inf
    for i in range(size):
        alive[i], floor[i] = i, 0.0
        towards_mean = mean_x * x[i] + mean_y * y[i] + mean_z * z[i]
        if towards_mean > nearest:
            at, nearest = i, towards_mean

    best, least = at, np.inf
    for _ in range(_MAX_TRIES):
        total, slope_x, slope_y, slope_z = _sum_and_slope(x, y, z, weight, at)
        if total < least * (1 - _ROUNDING) or (total <= least * (1 + _ROUNDING) and point[at] < point[best]):
            best, least = at, total
        tried, kept, lowest = at, 0, np.inf
        for slot in range(size):
            i = alive[slot]
            rise = slope_x * (x[i] - x[tried]) + slope_y * (y[i] - y[tried]) + slope_z * (z[i] - z[tried])
            bound = max(floor[slot], total + rise)
            if point[i] != point[tried] and bound <= least * (1 + _ROUNDING):
                alive[kept], floor[kept] = i, bound
                kept += 1
                if bound < lowest:
                    at, lowest = i, bound
        size = kept
        if not size:
            break
    return int(point[best])


def medoids(vectors: Array, first: Array, point: Array, weight: Array | None = None) -> Array:
    """The medoid of each group of rows of the unit `vectors`: the lowest on a tie, `NOWHERE` for none."""
    weight = np.ones(len(point)) if weight is None else weight.astype(np.float64)
    return _medoids(frozen(vectors), first.astype(np.int64), point.astype(np.int32), weight)


@kernel
def _medoids(vectors: Array, first: Array, point: Array, weight: Array) -> Array:
    found = np.empty(len(first) - 1, np.int64)
    for group in range(len(found)):
        start, size = first[group], first[group + 1] - first[group]
        x, y, z, times = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
        for i in range(size):
            row = point[start + i]
            x[i], y[i], z[i], times[i] = vectors[row, 0], vectors[row, 1], vectors[row, 2], weight[start + i]
        found[group] = _medoid(x, y, z, times, point[start : start + size]) if size else NOWHERE
    return found


@inlined
def _apart(vectors: Array, one: int, other: int) -> float:
    dx = vectors[one, 0] - vectors[other, 0]
    dy = vectors[one, 1] - vectors[other, 1]
    dz = vectors[one, 2] - vectors[other, 2]
    return arc(dx * dx + dy * dy + dz * dz)


@kernel
def mean_distances_km(vectors: Array, first: Array, point: Array, seeds: Array, max_pairs: int) -> Array:
    """For each group of rows of the unit `vectors`: over all its pairs, or over `max_pairs` drawn ones.

    A group of one has a spread of 0.
    """
    means = np.empty(len(first) - 1)
    for group in range(len(means)):
        start, size = first[group], first[group + 1] - first[group]
        pairs, total = size * (size - 1) // 2, 0.0
        if pairs <= max_pairs:
            for one in range(start, start + size):
                for other in range(start, one):
                    total += _apart(vectors, point[one], point[other])
        else:
            pairs = max_pairs
            for draw in range(pairs):
                bits = mixed(seeds[group] + np.uint64(draw) * np.uint64(0x9E3779B97F4A7C15))
                # One end sweeps the group evenly, which halves the variance that outliers cause.
                one = (draw * size + np.int64(bits >> np.uint64(32)) % size) // pairs
                other = (one + 1 + np.int64(bits & np.uint64(0xFFFFFFFF)) % (size - 1)) % size
                total += _apart(vectors, point[start + one], point[start + other])
        means[group] = EARTH_RADIUS_KM * total / max(pairs, 1)
    return means


def areas_of(points: Points, chosen: Array, settings: WeightedSettings) -> Array:
    """The area of each chosen point, numbered from 0 without gaps."""
    area = grid_squares(points.latitude[chosen], points.longitude[chosen], settings.grid_degrees)
    if settings.areas == "kmeans" and len(chosen):
        return kmeans(points.vectors[chosen], area, settings.kmeans_rounds)
    return area


def grid_squares(latitude: Array, longitude: Array, degrees: float) -> Array:
    # The nudge puts 0.3 on the line that it names, though 0.3 / 0.1 is just under 3.
    row, column = (np.floor(axis / degrees + 1e-9).astype(np.int64) for axis in (latitude, longitude))
    return _renumbered(row * 2**32 + column)


def kmeans(vectors: Array, cluster: Array, rounds: int) -> Array:
    """Lloyd's algorithm on the sphere, from the given clusters. A tree finds the nearest centres."""
    from scipy.spatial import KDTree

    for _ in range(rounds):
        centres = np.stack([np.bincount(cluster, axis) for axis in vectors.T], axis=1)
        centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)
        before, cluster = cluster, _renumbered(KDTree(centres).query(vectors)[1])
        if np.array_equal(before, cluster):
            break
    return cluster


def _renumbered(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]
