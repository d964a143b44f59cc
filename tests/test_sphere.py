import math

import numpy as np
import pytest

from wherefrom.core import sphere

EDGES = [(90, 0), (-90, 0), (0, 180), (0, -180), (-16.8, 179.9), (-16.8, -179.9), (51.4779, 0), (89.99, 77)]


def scattered(seed, count=200):
    random = np.random.default_rng(seed)
    anywhere = np.column_stack([random.uniform(-90, 90, count), random.uniform(-180, 180, count)])
    return np.vstack([random.permutation(EDGES), anywhere]).T


def haversine_km(*degrees):
    lat1, lon1, lat2, lon2 = map(math.radians, degrees)
    half = (
        math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * 6371.0088 * math.asin(math.sqrt(min(half, 1)))


def test_great_circle_is_the_haversine_distance_and_near_the_geodesic():
    ends = (*scattered(1), *scattered(2))
    km = sphere.great_circle_km(*ends)
    assert km == pytest.approx([haversine_km(*pair) for pair in zip(*ends, strict=True)], abs=1e-3)
    assert km == pytest.approx(sphere.geodesic_km(*ends), rel=0.006, abs=1e-6)


@pytest.mark.parametrize(
    ("ends", "km"),
    [
        ((0, 179.5, 0, -179.5), 111.319491),
        ((0, 0, 1, 0), 110.574389),
        ((90, 0, -90, 0), 20003.931459),
        ((0, 0, 0, 180), 20003.931459),
        ((90, 10, 90, -120), 0),
    ],
)
def test_geodesics_on_wgs84(ends, km):
    assert sphere.geodesic_km(*ends) == pytest.approx(km, abs=1e-5)
    assert km <= sphere.FARTHEST_KM


@pytest.mark.parametrize("distance", [sphere.great_circle_km, sphere.geodesic_km])
def test_distances_broadcast_and_keep_nan(distance):
    for shape in [(), (0,), (1,), (2, 3)]:
        assert distance(np.ones(shape), 0, 0, 0).shape == shape
    assert distance([np.nan, 1], 0, 0, 0) == pytest.approx([np.nan, 111], abs=0.5, nan_ok=True)


def test_positions_undo_vectors_of_any_length():
    latitude, longitude = scattered(3)
    back = sphere.positions(sphere.unit_vectors(latitude, longitude) * 17)
    assert sphere.great_circle_km(latitude, longitude, *back).max() < 1e-9
    back = sphere.positions(sphere.points_km(latitude, longitude))
    assert sphere.great_circle_km(latitude, longitude, *back).max() < 0.001


def test_a_midpoint_is_halfway():
    for one, other in zip(scattered(4)[:, 8:].T, scattered(5)[:, 8:].T, strict=True):
        middle = sphere.midpoint(*zip(one, other, strict=True))
        half = haversine_km(*one, *other) / 2
        assert (haversine_km(*middle, *one), haversine_km(*middle, *other)) == pytest.approx((half, half))


def test_midpoints_over_the_antimeridian_and_a_pole():
    assert haversine_km(*sphere.midpoint([-16.8, -16.8], [179.9, -179.9]), -16.8, 180) < 0.01
    assert sphere.midpoint([80, 80], [30, -150])[0] == pytest.approx(90)


def test_a_weight_counts_as_repeats():
    assert sphere.midpoint([10, 40], [20, 50], [3, 1]) == pytest.approx(
        sphere.midpoint([10, 10, 10, 40], [20, 20, 20, 50])
    )
