"""The town that a position belongs to."""

import numpy as np

from wherefrom.gazetteer.kinds import Kind
from wherefrom.gazetteer.tables import Places, TownGrid
from wherefrom.kernels import Array, kernel, offsets
from wherefrom.sphere import points_km

_SQUARES_A_DEGREE = 4
_ROWS, _COLUMNS = 180 * _SQUARES_A_DEGREE, 360 * _SQUARES_A_DEGREE
_WIDEST_SEARCH = 16  # squares each way: about 400 km


def _squares(latitude: Array, longitude: Array) -> Array:
    row = np.minimum(((latitude + 90) * _SQUARES_A_DEGREE).astype(np.int64), _ROWS - 1)
    return np.asarray(row * _COLUMNS + ((longitude + 180) * _SQUARES_A_DEGREE).astype(np.int64) % _COLUMNS)


def town_grid(places: Places) -> TownGrid:
    towns = np.flatnonzero(places.kind == Kind.TOWN)
    square = _squares(places.latitude[towns], places.longitude[towns])
    towns = towns[np.argsort(square, kind="stable")]
    first = offsets(np.bincount(square, minlength=_ROWS * _COLUMNS)).astype(np.int32)
    return TownGrid(first, towns, places.point[towns], 1 / (places.extent_km[towns] + 1) ** 2)


def nearest_towns(grid: TownGrid, latitude: Array, longitude: Array) -> Array:
    """A place number for each position, or -1 far from any town."""
    return _nearest(*grid, _squares(latitude, longitude), points_km(latitude, longitude))


@kernel
def _nearest(first: Array, place: Array, point: Array, pull: Array, square: Array, wanted: Array) -> Array:
    nearest = np.empty(len(square), np.int64)
    for at in range(len(square)):
        row, column = square[at] // _COLUMNS, square[at] % _COLUMNS
        nearest[at], best, reach = -1, np.inf, 1
        while nearest[at] < 0 and reach <= _WIDEST_SEARCH:
            for north in range(max(row - reach, 0), min(row + reach + 1, _ROWS)):
                for east in range(column - reach, column + reach + 1):
                    here = north * _COLUMNS + east % _COLUMNS
                    for town in range(first[here], first[here + 1]):
                        x = point[town, 0] - wanted[at, 0]
                        y = point[town, 1] - wanted[at, 1]
                        z = point[town, 2] - wanted[at, 2]
                        remoteness = (x * x + y * y + z * z) * pull[town]
                        if remoteness < best:
                            nearest[at], best = place[town], remoteness
            reach *= 2
    return nearest
