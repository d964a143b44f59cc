from types import SimpleNamespace

import numpy as np
import pytest

from wherefrom import gazetteer
from wherefrom.core.sphere import great_circle_km, points_km
from wherefrom.gazetteer.index import nearest_towns, town_grid
from wherefrom.gazetteer.schema import Kind


def nearest(towns, wanted, extent_km=1.0, kind=Kind.TOWN):
    latitude, longitude = np.array(towns, np.float64).T
    places = SimpleNamespace(
        kind=np.broadcast_to(kind, len(towns)),
        latitude=latitude,
        longitude=longitude,
        point=points_km(latitude, longitude),
        extent_km=np.broadcast_to(np.float32(extent_km), len(towns)),
    )
    return nearest_towns(town_grid(places), *np.array(wanted, np.float64).T).tolist()


@pytest.mark.parametrize("centre", [(0, 0), (48, 2), (-16.8, 180), (65, -180)])
def test_among_many_towns_the_nearest_for_its_size_wins(centre):
    random = np.random.default_rng(0)
    spots = centre + random.uniform(-0.6, 0.6, (800, 2))
    spots[:, 1] = (spots[:, 1] + 180) % 360 - 180
    towns, wanted, extent_km = spots[:600], spots[600:], random.uniform(1, 3, 600)
    expected = [np.argmin(great_circle_km(*spot, *towns.T) / (extent_km + 1)) for spot in wanted]
    assert nearest(towns, wanted, extent_km) == expected


def test_a_city_claims_ground_nearer_to_a_village_and_areas_claim_none():
    places, kinds = [(10, 10), (10, 10.1), (10, 10.07)], [Kind.TOWN, Kind.TOWN, Kind.REGION]
    assert nearest(places, [(10, 10.07), (10, 10.099)], [15, 1, 100], kinds) == [0, 1]


def test_the_search_widens_and_then_gives_up():
    assert nearest([(-16.8, 179.9)], [(-16.8, -179.9), (-16.8, -177), (-14, 180), (-16.8, -160)]) == [
        0,
        0,
        0,
        -1,
    ]


def test_the_poles_are_not_each_others_neighbours():
    assert nearest([(89.9, 180)], [(90, 180), (90, -180), (-90, 180), (-90, -180)]) == [0, 0, -1, -1]


def names(*circles):
    return gazetteer.load().describe(*np.array(circles, np.float64).T)["estimated_place"].to_list()


def test_a_wider_circle_is_named_after_a_wider_place():
    town, region, country = names(*((30.267, -97.743, km) for km in (1, 300, 2000)))
    assert town.startswith("Austin")
    assert region.startswith("Texas")
    assert country == "United States"


def test_open_sea_and_missing_positions_have_no_name():
    assert names((-48.9, -123.4, 1), (np.nan, np.nan, np.nan), (-48.9, -123.4, 2000)) == [None] * 3
