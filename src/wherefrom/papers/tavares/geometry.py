"""The area that each tag covers, and the weighted midpoint of photos.

For a hull, points within a hemisphere are drawn on a gnomonic map, where great circles are straight, and
it is measured back on the sphere. Wider sets have no such hull, so theirs is drawn on an equal-area map.
"""

import numpy as np
from scipy import sparse

from wherefrom.core.kernels import Array, groups_of, kernel, offsets, spans
from wherefrom.core.sphere import EARTH_RADIUS_KM
from wherefrom.papers.corpus import sums
from wherefrom.papers.tavares.tables import Samples, Tables

_MOST_STEPS = 64
_LEAST_HEIGHT = 0.005  # above the rim of the hemisphere, where the gnomonic map runs off to infinity
THINNED_ABOVE = 500  # points
_THINNING_SQUARES = 64  # each way

_LEAST_SHARE_NAMED = 0.01


def box_areas_km2(latitude: Array, longitude: Array, first: Array) -> Array:
    """Each group's longitudes must ascend. Its box leaves out the widest gap between them."""
    starts, lasts = first[:-1], first[1:] - 1
    gap = np.diff(longitude, append=0.0)
    gap[lasts] = 360 - (longitude[lasts] - longitude[starts])
    width = np.radians(360 - np.maximum.reduceat(gap, starts))
    height = np.sin(np.radians(latitude))
    height = np.maximum.reduceat(height, starts) - np.minimum.reduceat(height, starts)
    return np.asarray(EARTH_RADIUS_KM**2 * width * height)


def hull_areas_km2(vectors: Array, first: Array, concave_ratio: float | None = None) -> Array:
    """For groups of distinct unit vectors. Without a ratio the hull is convex."""
    import shapely  # slow to load, and only training needs it

    counts = np.diff(first)
    areas, has_area = np.zeros(len(counts)), counts >= 3
    if not has_area.any():
        return areas
    vectors, first = vectors[np.repeat(has_area, counts)], offsets(counts[has_area])
    group = groups_of(first)
    centre, is_gnomonic = _hemispheres(vectors, first)
    centre[~is_gnomonic] = sums(vectors, first)[~is_gnomonic]
    points = _projected(vectors, group, centre, is_gnomonic)
    # Lines, because Shapely makes an object of every point of a multipoint.
    hulls = shapely.convex_hull(shapely.linestrings(points, indices=group))
    if concave_ratio is not None:
        hulls = shapely.concave_hull(_thinned(points, first, group, hulls), ratio=concave_ratio)
    areas[has_area] = np.where(is_gnomonic, _solid_angles(hulls), shapely.area(hulls)) * EARTH_RADIUS_KM**2
    return areas


@kernel
def _hemispheres(vectors: Array, first: Array) -> tuple[Array, Array]:
    """For each group, the centre of a hemisphere and whether it holds every point (Gilbert's algorithm)."""
    centre, found = np.empty((len(first) - 1, 3)), np.zeros(len(first) - 1, np.bool_)
    for group in range(len(found)):
        x, y, z = vectors[first[group], 0], vectors[first[group], 1], vectors[first[group], 2]
        for _ in range(_MOST_STEPS):
            least, farthest, squared = np.inf, 0, x * x + y * y + z * z
            for at in range(first[group], first[group + 1]):
                height = x * vectors[at, 0] + y * vectors[at, 1] + z * vectors[at, 2]
                if height < least:
                    least, farthest = height, at
            if least > _LEAST_HEIGHT * np.sqrt(squared):
                centre[group, 0], centre[group, 1], centre[group, 2], found[group] = x, y, z, True
            if least > 0.9 * squared or squared < _LEAST_HEIGHT**2:
                break
            step = (squared - least) / (squared - 2 * least + 1)
            x += step * (vectors[farthest, 0] - x)
            y += step * (vectors[farthest, 1] - y)
            z += step * (vectors[farthest, 2] - z)
    return centre, found


def _projected(vectors: Array, group: Array, centre: Array, is_gnomonic: Array) -> Array:
    north, east = np.arctan2(centre[:, 2], np.hypot(*centre[:, :2].T)), np.arctan2(centre[:, 1], centre[:, 0])
    x, y, z = vectors.T
    sin_east, cos_east, sin_north, cos_north = (
        f(angle)[group] for angle in (east, north) for f in (np.sin, np.cos)
    )
    outward = x * cos_east + y * sin_east
    right, up = y * cos_east - x * sin_east, z * cos_north - outward * sin_north
    height = outward * cos_north + z * sin_north
    divisor = np.where(is_gnomonic[group], height, np.sqrt(np.maximum(1 + height, 1e-15) / 2))
    return np.stack([right / divisor, up / divisor], axis=1)


def _thinned(points: Array, first: Array, group: Array, convex_hulls: Array) -> Array:
    """A large group keeps its convex corners and a point in each square, which bounds the triangulation."""
    import shapely

    low = np.minimum.reduceat(points, first[:-1])
    side = np.maximum((np.maximum.reduceat(points, first[:-1]) - low).max(axis=1), 1e-15) / _THINNING_SQUARES
    column, row = ((points - low[group]) / side[group, None]).astype(np.int64).T
    is_large = np.diff(first) > THINNED_ABOVE
    kept = ~is_large[group]
    kept[np.unique(group << 16 | row << 8 | column, return_index=True)[1]] = True
    corners, corner_group = shapely.get_coordinates(convex_hulls[is_large], return_index=True)
    corner_group = np.flatnonzero(is_large)[corner_group]
    points, group = np.concatenate([points[kept], corners]), np.concatenate([group[kept], corner_group])
    order = np.argsort(group, kind="stable")
    return np.asarray(shapely.linestrings(points[order], indices=group[order]))


def _solid_angles(gnomonic_shapes: Array) -> Array:
    """Sums the signed triangles from the map's centre to each edge (Van Oosterom and Strackee)."""
    import shapely

    rings = shapely.get_exterior_ring(gnomonic_shapes)  # None for a line
    corners, shape = shapely.get_coordinates(rings, return_index=True)
    z = 1 / np.sqrt(1 + (corners**2).sum(axis=1))
    x, y = corners.T * z
    cosine = x[:-1] * x[1:] + y[:-1] * y[1:] + z[:-1] * z[1:]
    angle = 2 * np.arctan2(x[:-1] * y[1:] - y[:-1] * x[1:], 1 + z[:-1] + z[1:] + cosine)
    return np.asarray(np.abs(np.bincount(shape[1:], angle * (shape[1:] == shape[:-1]), len(rings))))


def midpoints(
    matches: sparse.csr_array, log_weight: Array, tables: Tables, most: int | None
) -> tuple[Array, Array]:
    """A vector for each row, which must have a match, and how hard each match pulls on it."""
    row, tag, starts = groups_of(matches.indptr), matches.indices, matches.indptr[:-1]
    # exp(-sqrt(area)) underflows, and only the ratios within a row matter.
    logs = log_weight[tag]
    weight = np.exp(logs - np.maximum.reduceat(logs, starts)[row])
    totals = tables.total[tag] if most is None else _totals_of_top(matches, row, logs, tables.samples, most)
    pulls = weight[:, None] * totals
    vectors, strength = sums(pulls, matches.indptr), np.linalg.norm(pulls, axis=1)
    return vectors, strength * (strength >= _LEAST_SHARE_NAMED * np.maximum.reduceat(strength, starts)[row])


def _totals_of_top(matches: sparse.csr_array, row: Array, logs: Array, samples: Samples, most: int) -> Array:
    """For each match, the sum of its photos that are among the row's `most` heaviest."""
    taken, photo = _taken(matches, row, logs, samples, most)
    return sums(samples.vector[photo], offsets(taken))


def top_photos(
    matches: sparse.csr_array, log_weight: Array, samples: Samples, most: int
) -> tuple[Array, Array]:
    """Offsets for the rows, and each row's heaviest photos, once for each tag that brings them."""
    taken, photo = _taken(matches, groups_of(matches.indptr), log_weight[matches.indices], samples, most)
    return offsets(taken)[matches.indptr], photo


def _taken(
    matches: sparse.csr_array, row: Array, logs: Array, samples: Samples, most: int
) -> tuple[Array, Array]:
    """How many photos each match brings, from the heaviest match down, and those photos."""
    start = samples.first[matches.indices]
    counts = samples.first[matches.indices + 1] - start
    order = np.lexsort((-logs, row))
    before = offsets(counts[order])
    taken = np.empty_like(counts)
    taken[order] = np.clip(most - (before[:-1] - before[matches.indptr[row]]), 0, counts[order])
    return taken, samples.photo[spans(start, taken)]
