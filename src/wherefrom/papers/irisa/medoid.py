"""The point of a set with the least summed great-circle distance to the others.

An arc is a rising convex function of its chord, so the sum is convex throughout the ball. The tangent
plane at each point tried is therefore a floor under all the rest, and a few dozen tries rule out millions.
"""

import numpy as np

from wherefrom.kernels import Array, frozen, inlined, kernel

NOWHERE = -1

# Only points spread evenly over the whole globe need more, and then any of them is about as good.
MAX_TRIES = 200
_ROUNDING = 1e-12
_SERIES_UP_TO = 0.04  # a squared chord (1,270 km), below which the series are exact to rounding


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
    for _ in range(MAX_TRIES):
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
