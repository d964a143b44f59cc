"""Coordinates and offsets in text."""

import polars as pl
import pytest
from pyproj import Geod

import wherefrom
from wherefrom.core.sphere import great_circle_km
from wherefrom.items import to_items
from wherefrom.items.tags import strip_position_tags

MILE = 1.609344
COORDINATES = [
    ("-33.85678, 151.21530", -33.85678, 151.2153, 0.1),
    ("Our tent (64.2559 -21.1299), day 3", 64.2559, -21.1299, 0.1),
    ("Zeltplatz 47,4211; 10,9853", 47.4211, 10.9853, 0.1),
    ("GPS: 35.36, 138.73", 35.36, 138.73, 2),
    ("lunch at 61.636, 8.312", 61.636, 8.312, 0.2),
    ("Lat: -13.163 Long: -72.545", -13.163, -72.545, 0.2),
    ("longitude=18.4241 latitude=-33.9249", -33.9249, 18.4241, 0.1),
    ("27°59′17″N 86°55′31″E", 27.98806, 86.92528, 0.1),
    ("wreck, 41º 43' N, 49º 56' W", 41.71667, -49.93333, 3),
    ("N 52° 30.977 E 013° 22.662", 52.51628, 13.3777, 0.1),
    ("S22.9519 W43.2105", -22.9519, -43.2105, 0.1),
    ("3.0674° S, 37.3556° E", -3.0674, 37.3556, 0.1),
    ("44 25 40 N 110 35 18 W", 44.42778, -110.58833, 0.1),
    ("12 deg 26' 15\" S, 130 deg 50' 30\" E", -12.4375, 130.84167, 0.1),
    ("172°38'E 43°32'S", -43.53333, 172.63333, 3),
    ("55°45′ с. ш. 37°37′ в. д.", 55.75, 37.61667, 3),
    ("Sevilla 37°23'N 5°59'O", 37.38333, -5.98333, 3),
    ("Leipzig 51°20'N 12°22'O", 51.33333, 12.36667, 3),
    ("somewhere at 70°S 10°E", -70, 10, 130),
    ("Melbourne 37.8183, 144.9671", -37.8183, 144.9671, 0.1),
    ("139.7454, 35.6586", 35.6586, 139.7454, 0.1),
    ("https://www.google.com/maps/@59.3275,18.0675,15z", 59.3275, 18.0675, 2),
    ("https://www.google.de/maps/place/X/@50.1,8.6,11z/data=!3d50.1106!4d8.6822", 50.1106, 8.6822, 0.1),
    ("https://www.google.com/maps/search/?api=1&query=47.5951%2C-122.3316", 47.5951, -122.3316, 0.1),
    ("see https://www.openstreetmap.org/#map=17/-34.60373/-58.38157", -34.60373, -58.38157, 0.4),
    ("https://osm.org/?mlat=60.1699&mlon=24.9384#map=5/61/25", 60.1699, 24.9384, 0.1),
    ("https://maps.apple.com/?ll=21.2620,-157.8060&q=Pin", 21.262, -157.806, 1.1),
    ("https://www.bing.com/maps?cp=30.3285~35.4444&lvl=16", 30.3285, 35.4444, 1),
    ("47.000d33.000m02.5s N 10.000d41.000m11.0s E", 47.55069, 10.68639, 0.1),
    ("https://google.com/maps/place/50%C2%B005'11.0%22N+14%C2%B024'41.0%22E/", 50.08639, 14.41139, 0.1),
    ("151.2153E 33.8568S", -33.8568, 151.2153, 0.1),
    ("63.0695 North, 151.0074 West", 63.0695, -151.0074, 0.1),
    ("N 64.1466° W 21.9426°", 64.1466, -21.9426, 0.1),
    ("19.4326°, -99.1332°", 19.4326, -99.1332, 0.1),
    ("5130N 00007W", 51.5, -0.11667, 3),
    ("POINT (23.7257 37.9715)", 37.9715, 23.7257, 0.1),
    ("geo:13.4125,103.8670;u=500", 13.4125, 103.867, 0.6),
    ("meet at 849VCWC8+R9", 37.42206, -122.08406, 0.1),
    ("6gcrpr6c+24", -1.28994, 36.82031, 0.1),
]
NOT_COORDINATES = [
    "12.05.2019, 14.30",
    "menu 12.99, 15.49",
    "Preise 12.500, 13.900",
    "$1.2345, 2.3456",
    "18.0-55.0 mm f/3.5-5.6, 1/250 s",
    "firmware 1.2003, 1.2004",
    "v10.0.19041 2.1004.5",
    "print 10.25 x 14.75",
    "weights 0.1234, 0.5678",
    "1.2345, 2.3456, 3.4567",
    "EUR/USD rate 1.0845 / 1.0851",
    "100 S 200 W",
    "[23.7257, 37.9715]",
    "T5N R3E",
    "25°C, wind 10 N",
    "144.3900, 145.8250 MHz",
    "23456789+23",
    "https://example.org/plot?q=41.8902,12.4922",
    "0.0000, 0.0000",
    "95°10'N 20°75'E",
]
# The text, the named place, and the distance and bearing from it.
OFFSETS = [
    ("60 km W of Bloemfontein", -29.12, 26.21, 60, 270),
    ("12.5 miles north-northeast of Flagstaff, Arizona", 35.2, -111.65, 12.5 * MILE, 22.5),
    ("Nevada: 30 mi. S.E. Winnemucca", 40.97, -117.74, 30 * MILE, 135),
    ("Fairbanks, 20 mi NE", 64.84, -147.72, 20 * MILE, 45),
    ("Wiese 25 km südöstlich von Regensburg", 49.02, 12.1, 25, 135),
    ("30 km NO von Graz", 47.07, 15.44, 30, 45),
    ("30 km NO de Salamanca, España", 40.97, -5.66, 30, 315),
    ("à 40 km à l'ouest de Toulouse", 43.6, 1.44, 40, 270),
    ("45 km al noreste de Arequipa", -16.4, -71.54, 45, 45),
    ("35 km a sud di Bologna", 44.49, 11.34, 35, 180),
    ("80 km a leste de Cuiabá", -15.6, -56.1, 80, 90),
    ("20 km ten zuidoosten van Groningen", 53.22, 6.57, 20, 135),
    ("4 mil norr om Uppsala", 59.86, 17.64, 40, 0),
    ("30 km na północ od Lublin", 51.25, 22.57, 30, 0),
    ("50 км к юго-западу от Новосибирск", 55.03, 82.92, 50, 225),
    ("12 mi N, 9 mi E of Lubbock", 33.58, -101.86, 15 * MILE, 36.9),
    ("50 km by road S of Mount Isa", -20.73, 139.5, 40, 180),
    ("twenty miles east of Kalgoorlie", -30.75, 121.47, 20 * MILE, 90),
    ("20-30 km W Windhoek", -22.56, 17.08, 25, 270),
    ("10 1/2 mi W of Laramie", 41.31, -105.59, 10.5 * MILE, 270),
    ("between Bergen and Stavanger", 60.39, 5.32, 80, 171),
    ("zwischen Würzburg und Bamberg", 49.79, 9.95, 35, 80),
    ("entre Burgos y Valladolid", 42.34, -3.7, 57, 228),
    ("fields north of Uppsala", 59.86, 17.64, 7, 0),
    ("10 km from Tamworth, New South Wales", -31.09, 150.93, 0, 0),
]
NOT_OFFSETS = [
    "10 km run in Chicago",
    "North of Scotland",
    "5k Denver",
    "in the north of Madrid",
    "Les 20 km de Bruxelles",
    "100 Miles West Virginia",
    "dans le sud de Lyon",
    "50 mm S Oslo",
    "Glasgow 400 m final",
    "a bond between Anna and Tom",
    "South of France",
    "3 km east of nowhere in particular",
]


@pytest.fixture(scope="module")
def placed():
    texts = [case[0] for case in COORDINATES + OFFSETS] + NOT_COORDINATES + NOT_OFFSETS
    return dict(
        zip(texts, wherefrom.locate(pl.DataFrame({"title": texts}), independent=True).to_dicts(), strict=True)
    )


def km_from(answer, latitude, longitude):
    return great_circle_km(answer["estimated_latitude"], answer["estimated_longitude"], latitude, longitude)


def locate(**cells):
    return wherefrom.locate(pl.DataFrame([cells])).row(0, named=True)


@pytest.mark.parametrize(("text", "latitude", "longitude", "most_km"), COORDINATES)
def test_coordinates_are_read_as_precisely_as_written(placed, text, latitude, longitude, most_km):
    answer = placed[text]
    assert answer["estimated_by"] == "coordinates"
    assert km_from(answer, latitude, longitude) < 0.02
    assert most_km / 4 < answer["radius_km"] <= most_km


@pytest.mark.parametrize("text", NOT_COORDINATES)
def test_other_numbers_are_not_coordinates(placed, text):
    assert placed[text]["estimated_by"] != "coordinates"


@pytest.mark.parametrize("column", ["title", "description", "locality", "verbatimCoordinates", "tags"])
def test_coordinates_are_hidden_from_scoring_and_training(column):
    items = to_items(pl.DataFrame({column: [case[0] for case in COORDINATES]}), tag_separator=",").frame
    assert "coordinates" not in wherefrom.locate(strip_position_tags(items))["estimated_by"]


def test_stripping_keeps_the_words():
    items = to_items(pl.DataFrame({"title": ["Hut 46°33'N 7°58'E."], "tags": ["a, 46.5512, 7.9712, b"]}))
    assert strip_position_tags(items.frame).select("title", "tags").row(0) == ("Hut .", ["a", "b"])


@pytest.mark.parametrize(
    "cells",
    [
        {"verbatimCoordinates": "41 05 S 121 05 W"},
        {"verbatimCoordinates": "-41.08, -121.08"},
        {"verbatimLatitude": "41d 05m S", "verbatimLongitude": "121d 05m W"},
        {"verbatimLatitude": "-41.083", "verbatimLongitude": "-121.083"},
        {"locality": "open sea", "verbatimLocality": "41°05'S 121°05'W"},
    ],
)
def test_verbatim_columns(cells):
    assert km_from(locate(**cells), -41.083, -121.083) < 1


@pytest.mark.parametrize("cell", [[2.2945, 48.8584], {"type": "Point"}, "45 30", "31U 448251 5411932"])
def test_coordinates_in_no_known_order_or_system_are_ignored(cell):
    assert locate(title="Oslo", coordinates=cell)["estimated_by"] == "gazetteer"


def test_figures_that_contradict_a_catalogues_names_are_not_trusted():
    assert locate(locality="Arequipa, 16°24'N 71°32'W", country="Peru")["radius_km"] > 3000


@pytest.mark.parametrize(("text", "latitude", "longitude", "km", "bearing"), OFFSETS)
def test_offsets(placed, text, latitude, longitude, km, bearing):
    east, north, _ = Geod(ellps="WGS84").fwd(longitude, latitude, bearing, km * 1000)
    answer = placed[text]
    assert "is reckoned from" in answer["evidence"]
    assert km_from(answer, north, east) < 5
    assert km / 10 < answer["place_radius_km"] < 25 + km


@pytest.mark.parametrize("text", NOT_OFFSETS)
def test_other_phrases_are_not_offsets(placed, text):
    assert "is reckoned from" not in placed[text]["evidence"]


def test_uncertainty_grows_with_the_offset_and_shrinks_with_finer_bearings():
    texts = ["20 km N", "200 km NNE", "200 km NE", "200 km N"]
    radii = [wherefrom.locate(f"{text} of Kalgoorlie").place_radius_km for text in texts]
    assert radii == sorted(set(radii))


def test_the_reference_is_the_place_that_the_phrase_names():
    answer = locate(locality="Phoenix Mine, 40 mi E of Tucson", stateProvince="Arizona")
    assert km_from(answer, 32.22, -110.24) < 8


def test_a_finer_place_that_agrees_with_the_offset_is_kept():
    answer = locate(title="Stonehenge, 13 km north of Salisbury, England")
    assert km_from(answer, 51.179, -1.826) < 1


def test_an_offset_alone_starts_from_the_rows_town():
    assert km_from(locate(locality="20 km S", municipality="Kalgoorlie"), -30.93, 121.47) < 4


def test_a_photo_keeps_its_coordinates_beside_a_geotagged_one():
    taken = ["2020-05-01 10:00", "2020-05-01 10:10"]
    photos = {"title": [None, "46.02312, 7.75421"], "lat": [46.02, None], "lon": [7.75, None]}
    answer = wherefrom.locate(pl.DataFrame({"owner": "a", "taken": taken, **photos})).row(1, named=True)
    assert km_from(answer, 46.02312, 7.75421) < 0.01
