"""Areas on the sphere, against slow versions and known values."""

import numpy as np
import pytest
from paper_photos import CENTRES, scattered, slow_box_km2, slow_convex_km2

from wherefrom.core.kernels import offsets
from wherefrom.core.sphere import EARTH_RADIUS_KM, positions, unit_vectors
from wherefrom.papers.tavares import geometry
from wherefrom.papers.tavares.geometry import box_areas_km2, hull_areas_km2
from wherefrom.papers.tavares.tables import inliers

GLOBE_KM2 = 4 * np.pi * EARTH_RADIUS_KM**2


def hull_km2(latitude, longitude, ratio=None):
    return hull_areas_km2(unit_vectors(latitude, longitude), np.array([0, len(latitude)]), ratio)[0]


@pytest.mark.parametrize("km", [1, 300, 8000])
@pytest.mark.parametrize("centre", CENTRES.values(), ids=CENTRES)
def test_areas_match_the_slow_versions(centre, km):
    random, counts = np.random.default_rng(1), [12, 1, 3, 2, 7]
    groups = [scattered(random, centre, km, count) for count in counts]
    latitude, longitude = np.concatenate([np.array(each)[:, np.argsort(each[1])] for each in groups], axis=1)
    vectors, first = unit_vectors(latitude, longitude), offsets(np.array(counts))
    convex = [slow_convex_km2(*group) for group in groups]
    assert box_areas_km2(latitude, longitude, first) == pytest.approx([slow_box_km2(*g) for g in groups])
    assert hull_areas_km2(vectors, first) == pytest.approx(convex, rel=1e-5)
    assert hull_areas_km2(vectors, first, 1.0) == pytest.approx(convex, rel=1e-5)
    assert (hull_areas_km2(vectors, first, 0.1) <= np.array(convex) * 1.00001).all()


def test_known_areas():
    assert hull_km2([0, 0, 90], [0, 90, 0]) == pytest.approx(GLOBE_KM2 / 8)
    fiji = box_areas_km2(np.array([0.5, -0.5]), np.array([-179.5, 179.5]), np.array([0, 2]))
    assert fiji == pytest.approx([111.195**2], rel=1e-4)
    assert hull_km2([0, 0, 0], [179, 180, -178], 0.5) == pytest.approx(0, abs=1e-6)


def test_a_crowd_does_not_hide_the_hemisphere_that_holds_a_few_far_points():
    latitude, longitude = scattered(np.random.default_rng(2), (48.9, 2.3), 5, 15)
    latitude, longitude = np.append(latitude, [-33.9, 35.7]), np.append(longitude, [151.2, 139.7])
    assert hull_km2(latitude, longitude) == pytest.approx(slow_convex_km2(latitude, longitude))


@pytest.mark.parametrize("ratio", [None, 0.9])
def test_a_worldwide_tag_covers_most_of_the_globe(ratio):
    everywhere = positions(np.random.default_rng(3).normal(size=(400, 3)))
    assert 0.8 * GLOBE_KM2 < hull_km2(*everywhere, ratio) < GLOBE_KM2
    assert 0 < hull_km2([90, -90, 0, 0], [0, 0, 0, 180], ratio) < GLOBE_KM2


@pytest.mark.parametrize("thinned_above", [10, 10_000])
def test_a_concave_hull_follows_an_l_across_the_antimeridian(thinned_above, monkeypatch):
    monkeypatch.setattr(geometry, "THINNED_ABOVE", thinned_above)
    north, east = np.mgrid[-50:51, -50:51].reshape(2, -1) / 100
    inside = (north <= 0) | (east <= 0)
    shape = north[inside], east[inside] % 360 - 180
    assert hull_km2(*shape, 0.05) == pytest.approx(0.75 * 111.195**2, rel=0.03)
    assert hull_km2(*shape, 1.0) == pytest.approx(0.875 * 111.195**2, rel=0.001)


def test_outliers_match_the_slow_version():
    random = np.random.default_rng(4)
    groups = [
        unit_vectors(*np.hstack([scattered(random, centre, 20, 15), scattered(random, centre, 5000, 3)]))
        for centre in CENTRES.values()
    ]
    distances = [np.linalg.norm(group - np.median(group, axis=0), axis=1) for group in groups]
    expected = np.concatenate([each <= 3 * np.median(each) for each in distances])
    kept = inliers(np.concatenate(groups), np.arange(4).repeat(18), 3)
    assert kept.tolist() == expected.tolist()
    assert not kept.reshape(4, 18)[:, 15:].any()
