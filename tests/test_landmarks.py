"""Every model-labelled landmark against the towns that other sources know."""

import numpy as np
import polars as pl
import pytest

import wherefrom
from wherefrom import gazetteer
from wherefrom.core.sphere import great_circle_km
from wherefrom.gazetteer.build.landmarks import landmark_rows
from wherefrom.gazetteer.schema import Kind
from wherefrom.text.words import name_words

BUILT = "monument museum building bridge street square station campus stadium venue themepark zoo garden"
WILD = "site park peak lake river waterfall island beach coast valley region"
# How far beyond its own extent each kind may lie from its stated town.
SLACK_KM = {"airport": 50, "neighbourhood": 30, "town": 30}
SLACK_KM |= dict.fromkeys(BUILT.split(), 30) | dict.fromkeys(WILD.split(), 150)


def strays(rows):
    """The landmarks with no town of the stated name and country near enough."""
    known = gazetteer.load()
    names, places = known.tables.names, known.tables.places
    ids = known.labels["place_id"].gather(np.arange(len(places.kind))).to_list()
    towns = rows["town"].str.replace(r"^The ", "")
    found = [names.keys.lookup(name_words(each).row_keys) for each in (rows["town"], towns, "The " + towns)]
    for row, *spellings in zip(rows.iter_rows(named=True), *found, strict=True):
        bearers = [
            place
            for at in spellings
            if at >= 0
            for place in names.place[names.first[at] : names.first[at + 1]]
        ]
        town = [
            place
            for place in bearers
            if places.kind[place] == Kind.TOWN
            and ids[places.parents[place, 2]] == f"iso3166-1:{row['country_code']}"
        ]
        km = great_circle_km(row["latitude"], row["longitude"], places.latitude[town], places.longitude[town])
        if np.min(km, initial=np.inf) > row["extent_km"] + SLACK_KM[row["kind"]] + 1:
            yield row["name"]


def test_every_landmark_lies_by_its_town_in_its_country():
    rows = landmark_rows()
    assert rows.height >= 4000
    assert rows["fame"].is_between(1, 5).all() and rows["extent_km"].is_between(0.01, 3000).all()
    assert list(strays(rows)) == []


@pytest.mark.parametrize("fault", [-pl.col("longitude"), pl.lit("DE").alias("country_code")])
def test_that_check_finds_a_lost_sign_and_a_wrong_country(fault):
    tower = landmark_rows().filter(name="Eiffel Tower", town="Paris")
    assert list(strays(tower.with_columns(fault))) == ["Eiffel Tower"]


@pytest.mark.parametrize(
    ("tags", "latitude", "longitude", "km"),
    [
        ("eiffeltower", 48.858, 2.294, 1),
        ("tour eiffel", 48.858, 2.294, 1),
        ("louvre, paris, france", 48.861, 2.337, 1),
        ("yosemite", 37.74, -119.59, 30),
        ("matterhorn", 45.98, 7.66, 15),
        ("montmartre", 48.886, 2.343, 1),
        ("lakedistrict", 54.47, -3.08, 30),
        ("nyc", 40.73, -73.99, 10),
        ("sf, fog", 37.77, -122.42, 10),
        ("chinatown, boston", 42.35, -71.06, 2),
        ("heathrow airport", 51.47, -0.46, 4),
        ("Hale County, Alabama", 32.76, -87.63, 40),
    ],
)
def test_named_places_are_found(tags, latitude, longitude, km):
    placed = wherefrom.locate(pl.DataFrame({"tags": [tags]})).row(0, named=True)
    assert (
        great_circle_km(latitude, longitude, placed["estimated_latitude"], placed["estimated_longitude"]) < km
    )


def test_a_demonym_picks_between_namesakes():
    assert "Spain" in wherefrom.locate("Toledo, Spanish", always=True).place
