import polars as pl
import pytest

from wherefrom.core.sphere import great_circle_km
from wherefrom.gazetteer.build.index import places_and_names
from wherefrom.gazetteer.build.lexicon import WordClass, lexicon
from wherefrom.gazetteer.build.packages import footprints, nearest
from wherefrom.gazetteer.schema import Kind, Role


@pytest.fixture(scope="module")
def tables():
    return places_and_names()


@pytest.fixture(scope="module")
def places(tables):
    return tables[0]


@pytest.fixture(scope="module")
def roles(tables):
    """The ids of the places that have a name, each with its lowest role."""
    places, names = tables

    def look_up(name):
        rows = names.filter(name=name).sort("role", descending=True)
        return dict(zip(places["id"].gather(rows["place"]), rows["role"], strict=True))

    return look_up


@pytest.fixture(scope="module")
def words():
    return lexicon()


def row(frame, **wanted):
    return frame.filter(**wanted).row(0, named=True)


def test_every_place_is_whole(places):
    assert places["id"].is_unique().all()
    assert sum(places.drop("town", "fame").null_count().row(0)) == 0
    assert places["latitude"].abs().max() <= 90
    assert places["longitude"].abs().max() <= 180
    assert places["extent_km"].min() > 0


def test_every_place_has_a_name(tables):
    places, names = tables
    assert names["place"].unique().sort().to_list() == list(range(places.height))


@pytest.mark.parametrize("kind", [Kind.DISTRICT, Kind.REGION, Kind.COUNTRY, Kind.CONTINENT])
def test_containers_are_of_their_kind_and_in_the_same_country(places, kind):
    level = kind.name.lower()
    members = places.filter(pl.col(level) >= 0)
    containers = places[members[level]]
    assert (containers["kind"] == kind).all()
    assert ((members["kind"] < kind) | (members["kind"] >= Kind.LANDMARK)).all()
    if kind is not Kind.CONTINENT:
        assert (containers["country_code"] == members["country_code"]).all()


def test_a_towns_district_is_in_its_region(places):
    towns = places.filter(pl.col("district") >= 0)
    assert (places["region"].gather(towns["district"]) == towns["region"]).all()


@pytest.mark.parametrize(
    ("town", "district", "region"),
    [
        ("Paris", "Lamar County", "Texas"),
        ("Kansas City", "Jackson County", "Missouri"),
        ("Kansas City", "Wyandotte County", "Kansas"),
        ("Texarkana", "Bowie County", "Texas"),
        ("Texarkana", "Miller County", "Arkansas"),
        ("Greensboro", "Hale County", "Alabama"),
        ("Pie Town", "Catron County", "New Mexico"),
        ("Penzance", "Cornwall", "England"),
        ("Canterbury", "Kent", "England"),
        ("Sarlat-la-Canéda", "Dordogne", "Nouvelle-Aquitaine"),
        ("San Gimignano", "Siena", "Tuscany"),
        ("Figueres", "Girona", "Catalonia"),
        ("Killarney", "Kerry", "Munster"),
        ("Füssen", "Swabia", "Bavaria"),
    ],
)
def test_a_town_is_listed_once_in_its_district_and_region(places, town, district, region):
    found = places.filter(pl.col("district") >= 0, name=town, kind=Kind.TOWN)
    containers = zip(*(places["name"].gather(found[level]) for level in ("district", "region")), strict=True)
    assert [pair for pair in containers if pair[1] == region] == [(district, region)]


@pytest.mark.parametrize(
    ("name", "place", "role"),
    [
        ("Breslau", "geonames:3081368", Role.ALTERNATE),
        ("Cologne", "geonames:2886242", Role.PRIMARY),
        ("Köln", "geonames:2886242", Role.ALTERNATE),
        ("Koeln", "geonames:2886242", Role.ALTERNATE),
        ("東京", "geonames:1850147", Role.ALTERNATE),
        ("Москва", "geonames:524901", Role.ALTERNATE),
        ("Ft Worth", "geonames:4691930", Role.ALTERNATE),
        ("Saint Louis", "geonames:4407066", Role.ALTERNATE),
        ("Moscow Oblast", "iso3166-2:RU-MOS", Role.PRIMARY),
        ("Xinjiang", "iso3166-2:CN-XZ", None),
        ("Bali", "iso3166-2:ID-BA", Role.PRIMARY),
        ("Scotland", "iso3166-2:GB-SCT", Role.PRIMARY),
        ("Toskana", "iso3166-2:IT-52", Role.ALTERNATE),
        ("Bayern", "iso3166-2:DE-BY", Role.ALTERNATE),
        ("Bretagne", "iso3166-2:FR-BRE", Role.ALTERNATE),
        ("Catalunya", "iso3166-2:ES-CT", Role.ALTERNATE),
        ("北海道", "iso3166-2:JP-01", Role.ALTERNATE),
        ("Kyoto Prefecture", "iso3166-2:JP-26", Role.ALTERNATE),
        ("Kyoto", "iso3166-2:JP-26", Role.SHORTENED),
        ("County Kerry", "iso3166-2:IE-KY", Role.ALTERNATE),
        ("Orleans Parish", "fips:22071", Role.PRIMARY),
        ("Hale", "fips:01065", Role.SHORTENED),
        ("Yorkshire", "informal:GB.yorkshire", Role.PRIMARY),
        ("Calif.", "iso3166-2:US-CA", Role.CODE),
        ("DC", "iso3166-2:US-DC", Role.CODE),
        ("NSW", "iso3166-2:AU-NSW", Role.CODE),
        ("USA", "iso3166-1:US", Role.ALTERNATE),
        ("Allemagne", "iso3166-1:DE", Role.ALTERNATE),
        ("Burma", "iso3166-1:MM", Role.ALTERNATE),
        ("Afrika", "continent:AF", Role.ALTERNATE),
    ],
)
def test_names(roles, name, place, role):
    assert roles(name).get(place) == role


@pytest.mark.parametrize("name", ["IMG", "DSC", "RAW", "DOG", "SEA", "surudeu", "Armed Forces Europe", "Apo"])
def test_codes_and_military_addresses_are_left_out(places, roles, name):
    found = roles(name)
    assert Role.ALTERNATE not in found.values()
    assert places.filter(
        pl.col("id").is_in(list(found)), pl.col("kind") != Kind.AIRPORT, country_code="US"
    ).is_empty()


@pytest.mark.parametrize(
    ("place", "latitude", "longitude", "smallest_km", "largest_km"),
    [
        ("geonames:2988507", 48.86, 2.35, 8, 20),
        ("iso3166-2:US-NM", 34.5, -106.1, 200, 400),
        ("iso3166-1:JP", 36.0, 138.0, 500, 1200),
        ("iso3166-1:FJ", -17.7, 178.5, 80, 400),
        ("informal:GB.yorkshire", 53.8, -1.4, 40, 100),
    ],
)
def test_centres_and_extents(places, place, latitude, longitude, smallest_km, largest_km):
    found = row(places, id=place)
    assert great_circle_km(found["latitude"], found["longitude"], latitude, longitude) < smallest_km
    assert smallest_km < found["extent_km"] < largest_km


def test_nearest_stays_in_its_group_and_within_reach():
    def frame(longitudes, states):
        return pl.DataFrame({"latitude": [0.0] * len(states), "longitude": longitudes, "state": states})

    references = frame([0.01, 0.2], ["KS", "MO"])
    queries = frame([0.0, 5.0, 0.0], ["MO", "MO", "TX"])
    assert nearest(queries, references, same=["state"], within_km=50)["longitude"].to_list() == [
        0.2,
        None,
        None,
    ]


def test_a_footprint_can_span_the_date_line():
    towns = pl.DataFrame({"latitude": -16.8, "longitude": [179.8, -179.6], "population": 1000, "area": "a"})
    found = row(footprints(towns, "area"), key="a")
    assert (found["longitude"], found["population"]) == (pytest.approx(-179.9), 2000)


def test_frequencies_tell_names_from_ordinary_words(words):
    paris, wedding, hochzeit = (row(words, word=word) for word in ("paris", "wedding", "hochzeit"))
    assert words["word"].is_unique().all()
    assert wedding["english"] == pytest.approx(4.83, abs=0.1)
    assert paris["english"] - paris["typical"] < 0.5 < 1 < wedding["english"] - wedding["typical"]
    assert hochzeit["typical"] == 0
    assert hochzeit["highest"] > 4


@pytest.mark.parametrize(
    ("word", "word_class"),
    [
        ("jack", WordClass.FIRST_NAME),
        ("smith", WordClass.SURNAME),
        ("senator", WordClass.HONORIFIC),
        ("près", WordClass.LOCATIVE),
        ("via", WordClass.ORIGIN | WordClass.STREET),
        ("lago", WordClass.NATURE),
        ("nikkor", WordClass.PHOTO),
        ("christmas", WordClass.CALENDAR),
    ],
)
def test_word_classes(words, word, word_class):
    assert word_class in WordClass(row(words, word=word)["classes"])


@pytest.mark.parametrize("word", ["may", "april", "summer", "will", "hope", "san", "santa"])
def test_ordinary_words_are_not_first_names(words, word):
    assert WordClass.FIRST_NAME not in WordClass(row(words, word=word)["classes"])
