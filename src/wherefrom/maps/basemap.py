"""Land and towns, compact enough to be drawn without any map server."""

import functools
from typing import Any

import numpy as np
import shapely

from wherefrom import gazetteer
from wherefrom.gazetteer.kinds import Kind
from wherefrom.kernels import Array
from wherefrom.maps.outlines import country_rings

_STEPS_A_DEGREE = 1000
_BLOCKS_A_DEGREE = 2


def basemap(latitude: Array, longitude: Array, *, towns: int, tolerance_degrees: float) -> dict[str, Any]:
    """With the largest `towns` of the world, as many more near the positions, and as many landmarks."""
    known = gazetteer.load()
    places = known.tables.places
    every = np.flatnonzero(places.kind == Kind.TOWN)
    every = every[np.argsort(-places.population[every].astype(np.int64), kind="stable")]
    has_position = ~np.isnan(latitude)
    around = np.unique(_blocks(latitude[has_position], longitude[has_position]))
    around = around[:, None] + np.add.outer([-1000, 0, 1000], [-1, 0, 1]).ravel()
    smaller = every[towns:]
    near = smaller[np.isin(_blocks(places.latitude[smaller], places.longitude[smaller]), around)]
    sights = np.flatnonzero(places.kind == Kind.LANDMARK)
    sights = sights[np.argsort(-places.fame[sights], kind="stable")[:towns]]
    return {
        "steps": _STEPS_A_DEGREE,
        "rings": _rings(tolerance_degrees),
        "towns": _labels(known, np.append(every[:towns], near[:towns])),
        "sights": _labels(known, sights),
    }


def _labels(known: gazetteer.Gazetteer, chosen: Array) -> dict[str, list[Any]]:
    return {
        "name": [name.partition(", ")[0] for name in known.labels["estimated_place"].strings(chosen)],
        "latitude": known.tables.places.latitude[chosen].astype(float).round(3).tolist(),
        "longitude": known.tables.places.longitude[chosen].astype(float).round(3).tolist(),
    }


def _blocks(latitude: Array, longitude: Array) -> Array:
    return np.asarray(np.floor(latitude * _BLOCKS_A_DEGREE) * 1000 + np.floor(longitude * _BLOCKS_A_DEGREE))


@functools.cache
def _rings(tolerance_degrees: float) -> list[list[int]]:
    """Each as steps east and north from the point before."""
    lines = [shapely.LineString(ring) for ring in country_rings()]
    simple = map(shapely.get_coordinates, shapely.simplify(lines, tolerance_degrees, preserve_topology=False))
    return [
        np.diff(np.rint(ring * _STEPS_A_DEGREE).astype(int), axis=0, prepend=0).ravel().tolist()
        for ring in simple
        if len(ring) > 3
    ]
