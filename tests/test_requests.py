"""Limits to an area, and alternatives."""

import json

import polars as pl
import pytest

import wherefrom
from wherefrom.core.sphere import great_circle_km


@pytest.mark.parametrize(
    ("within", "longitude"),
    [("Spain", -4), ("es", -4), ("US-OH", -84), ("Ohio", -84), ("-90,35,-80,45", -84)],
)
def test_a_namesake_inside_the_area_is_taken(within, longitude):
    assert round(wherefrom.locate("Toledo", within=within).longitude) == longitude


def test_no_answer_leaves_the_area_whatever_a_model_or_an_owner_says(geotagged):
    table = pl.DataFrame(
        {
            "owner": "ann",
            "tags": ["zorblat", "Tokyo", None, None],
            "lat": [None] * 3 + [50.0],
            "lon": [None] * 3 + [9.0],
        }
    )
    placed = wherefrom.train(geotagged).locate(table, within="170,-20,-170,-10", always=True).head(3)
    assert placed["estimated_latitude"].is_between(-20, -10).all()
    assert (placed["estimated_longitude"].abs() >= 170).all()
    assert placed["radius_km"].max() < 2500


def test_a_box_with_no_town_gives_its_middle():
    estimate = wherefrom.locate("waves", within="-41,30,-39,32", always=True)
    assert (round(estimate.latitude), round(estimate.longitude)) == (31, -40)


@pytest.mark.parametrize(
    ("within", "message"),
    [
        ("Xanadoo", "must be a country"),
        ("1,2,3", "WEST"),
        ("0,50,10,40", "south below"),
        ("Georgia", "US-GA"),
    ],
)
def test_a_bad_area_is_explained(within, message):
    with pytest.raises(wherefrom.InputError, match=message):
        wherefrom.locate("Athens", within=within)


def test_alternatives_are_separate_circles_whose_chances_add_up():
    estimate = wherefrom.locate("Springfield", alternatives=4, always=True)
    listed = estimate.alternatives
    assert len(listed) >= 3 and all(each.place.startswith("Springfield") for each in listed[:3])
    assert (listed[0].latitude, listed[0].longitude) == (estimate.latitude, estimate.longitude)
    assert 0.3 < sum(each.probability for each in listed) <= 1
    for at, one in enumerate(listed):
        for other in listed[:at]:
            km = great_circle_km(one.latitude, one.longitude, other.latitude, other.longitude)
            assert km >= one.radius_km + other.radius_km


def test_asking_for_alternatives_changes_no_answer():
    table = pl.DataFrame(
        {
            "owner": "ann",
            "tags": ["Portland", "Salem", None],
            "lat": [None, None, 45.0],
            "lon": [None, None, -122.0],
        }
    )
    placed = wherefrom.locate(table, alternatives=6)
    assert placed.drop("alternatives").equals(wherefrom.locate(table))
    assert [bool(json.loads(cell)) for cell in placed["alternatives"]] == [True, True, False]


def test_only_fusion_takes_these_options(geotagged):
    with pytest.raises(wherefrom.InputError, match="Only fusion"):
        wherefrom.train(geotagged, method="popescu").locate("zorblat", within="PT")


@pytest.mark.parametrize("count", [99, True, 2.0])
def test_a_bad_count_of_alternatives_is_explained(count):
    with pytest.raises(wherefrom.InputError, match="from 0 to 10"):
        wherefrom.locate("Paris", alternatives=count)
