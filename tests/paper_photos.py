"""Small seeded collections for the published methods, and slow geometry to check them with."""

from itertools import permutations

import numpy as np
import polars as pl
from pyproj import Geod

from wherefrom.core.sphere import EARTH_RADIUS_KM, great_circle_km, positions, unit_vectors

SPHERE = Geod(a=EARTH_RADIUS_KM, b=EARTH_RADIUS_KM)
CENTRES = {"lisbon": (38.7, -9.1), "fiji": (-17, 180), "north pole": (90, 0), "south pole": (-89.9, 40)}


def scattered(random, centre, km, count):
    """Latitudes and longitudes within `km` of a centre."""
    north, east = np.full(count, centre[0], float), np.full(count, centre[1], float)
    east, north, _ = SPHERE.fwd(east, north, random.uniform(0, 360, count), random.uniform(0, km, count))
    return np.array(north), np.array(east)


def slow_convex_km2(latitude, longitude):
    """An edge of the hull has every other point on its left."""
    points = np.unique(unit_vectors(latitude, longitude), axis=0)
    if len(points) < 3:
        return 0.0
    following = {
        a: b
        for a, b in permutations(range(len(points)), 2)
        if (np.delete(points, [a, b], axis=0) @ np.cross(points[a], points[b]) > 0).all()
    }
    ring = [min(following)]
    while len(ring) < len(following):
        ring.append(following[ring[-1]])
    north, east = positions(points[ring])
    return abs(SPHERE.polygon_area_perimeter(east, north)[0])


def slow_box_km2(latitude, longitude):
    width = min(max((east - west) % 360 for east in longitude) for west in longitude)
    height = np.sin(np.radians(max(latitude))) - np.sin(np.radians(min(latitude)))
    return EARTH_RADIUS_KM**2 * np.radians(width) * height


def photos(seed, km, each=12):
    """Around every centre. `local` tags stay at one centre, and `wide` tags are at two."""
    random, rows = np.random.default_rng(seed), []
    for place, centre in enumerate(CENTRES.values()):
        for latitude, longitude in zip(*scattered(random, centre, km, each), strict=True):
            words = [f"local{place}{letter}" for letter in "abcd"] + [f"wide{place % 2}"]
            tags = random.choice(words, random.integers(0, 4), replace=False).tolist()
            owner = f"owner{random.integers(6)}"
            rows.append({"owner": owner, "tags": tags, "latitude": latitude, "longitude": longitude})
    return pl.DataFrame(rows)


def queries_for(training, seed, count=40):
    random, words = np.random.default_rng(seed), sorted({tag for tags in training["tags"] for tag in tags})
    picks = (random.choice([*words, "unseen"], random.integers(1, 5), replace=False) for _ in range(count))
    return pl.DataFrame({"tags": [each.tolist() for each in picks] + [["wide0"], ["wide0", "wide1"], []]})


def misses_km(placed, expected):
    """How far each estimate is from the expected latitude and longitude."""
    return great_circle_km(placed["estimated_latitude"], placed["estimated_longitude"], *np.array(expected).T)
