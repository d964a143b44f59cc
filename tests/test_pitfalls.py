"""Kinds of fault that geocoders are known for, each with several examples, as a title and as tags."""

import unicodedata

import polars as pl
import pytest

import wherefrom
from wherefrom.core.sphere import great_circle_km, midpoint

LISBON, KYOTO, PARIS = (38.71, -9.14), (35.01, 135.77), (48.857, 2.352)


@pytest.fixture(params=["title", "tags"])
def place(request):
    def placed(text, model=wherefrom, **options):
        cell = text if request.param == "title" else text.split(", ")
        return model.locate(pl.DataFrame({request.param: [cell]}), details=True, **options).row(0, named=True)

    return placed


@pytest.fixture(scope="module")
def trained(trained_folder):
    return wherefrom.load(trained_folder)


def km_from(answer, position):
    assert answer["estimated_latitude"] is not None, answer["evidence"]
    return great_circle_km(answer["estimated_latitude"], answer["estimated_longitude"], *position)


def assert_unanswered(answer):
    assert (answer["estimated_latitude"], answer["radius_km"], answer["estimated_place"]) == (
        None,
        None,
        None,
    )
    assert answer["evidence"]


@pytest.mark.parametrize(
    "text", ["IMG_0042", "DSC01234", "raw", "dog", "sea", "DSCN0815.JPG", "IMG", "cat", "sun", "hdr", "car"]
)
def test_file_names_and_words_that_spell_codes(place, text):
    assert_unanswered(place(text))


@pytest.mark.parametrize(
    "text",
    [
        "wedding, sunset, christmas, canon",
        "winter, snow, love",
        "orange, flower, spring",
        "Happy birthday party",
    ],
)
def test_ordinary_words_that_are_towns_somewhere(place, text):
    assert_unanswered(place(text))


@pytest.mark.parametrize(
    "text",
    ["Portrait of Jack London", "Michael Jordan", "Statue of Abraham Lincoln", "Whitney Houston singing"],
)
def test_people_named_like_places(place, text):
    radius = place(text)["radius_km"]
    assert radius is None or radius >= 1000


@pytest.mark.parametrize(
    ("text", "middle"),
    [("New Mexico", (34.4, -106.1)), ("West Virginia", (38.6, -80.6)), ("New South Wales", (-33, 149))],
)
def test_a_region_whose_name_holds_another(place, text, middle):
    answer = place(text)
    assert (answer["place_region"], answer["place_town"]) == (text, None)
    assert km_from(answer, middle) < answer["radius_km"]
    assert 100 <= answer["radius_km"] <= 1500


@pytest.mark.parametrize(
    ("text", "least_km", "most_km"), [("Japan", 300, 2000), ("Italy", 250, 2500), ("Portugal", 150, 1500)]
)
def test_a_country_is_as_wide_as_it_is_and_names_no_town(place, text, least_km, most_km):
    answer = place(text)
    assert (answer["estimated_place"], answer["place_town"]) == (text, None)
    assert least_km <= answer["radius_km"] <= most_km


@pytest.mark.parametrize(
    ("text", "position"),
    [("Bali", (-8.4, 115.2)), ("Crete", (35.2, 24.9)), ("Sicily", (37.6, 14.1)), ("Java", (-7.3, 110))],
)
def test_islands_are_not_towns_spelled_alike(place, text, position):
    assert km_from(place(text), position) < (500 if text == "Java" else 150)


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("Paris, Texas", (33.66, -95.56)),
        ("Bridges--Ohio--Toledo", (41.65, -83.54)),
        ("London, Ontario", (42.98, -81.25)),
        ("Churches--Georgia--Athens", (33.96, -83.38)),
        ("Portland, Maine", (43.66, -70.26)),
        ("Toledo, Spain", (39.86, -4.03)),
    ],
)
def test_an_area_picks_among_namesakes(place, text, position):
    assert km_from(place(text), position) < 15


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("Breslau, 1910", (51.11, 17.03)),
        ("Leningrad, 1975", (59.94, 30.31)),
        ("Bombay, 1930", (19.07, 72.88)),
        ("Constantinople", (41.01, 28.96)),
    ],
)
def test_former_names(place, text, position):
    assert km_from(place(text), position) < 20


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("People|Paris, Places/USA/Texas/Austin, 2019", (30.27, -97.74)),
        ("Places|Japan|Kyoto, People|Friends|Sydney", KYOTO),
        ("Personen/Florence, Orte/Portugal/Lisboa", LISBON),
    ],
)
def test_a_branch_of_peoples_names_is_no_place(place, text, position):
    assert km_from(place(text), position) < 15


def test_a_number_among_tags(tmp_path):
    file = tmp_path / "photos.jsonl"
    file.write_text('{"tags": ["People|Paris", "Places/USA/Texas/Austin", 2019]}\n')
    assert km_from(wherefrom.locate(file).row(0, named=True), (30.27, -97.74)) < 15


@pytest.mark.parametrize(
    ("spellings", "position"),
    [
        (["Köln", "koeln", "koln", "KÖLN"], (50.94, 6.96)),
        (["Zürich", "zuerich", "zurich"], (47.37, 8.54)),
        (["Łódź", "lodz"], (51.77, 19.46)),
        (["東京", "Tōkyō"], (35.69, 139.69)),
        (["Москва", "москва"], (55.75, 37.62)),
        (["Αθήνα"], (37.98, 23.73)),
        (["서울"], (37.57, 126.98)),
        (["القاهرة"], (30.05, 31.24)),
    ],
)
def test_spellings_and_scripts(place, spellings, position):
    for spelling in spellings:
        for form in ("NFC", "NFD"):
            assert km_from(place(unicodedata.normalize(form, spelling)), position) < 20


@pytest.mark.parametrize("name", ["New York City", "San Francisco", "Rio De Janeiro", "Buenos Aires"])
def test_spaces_and_hashes_make_no_difference(place, name):
    joined = name.replace(" ", "")
    answers = [place(text) for text in (joined.lower(), f"#{joined}", name.lower())]
    (town,) = {answer["estimated_place"] for answer in answers}
    assert town.lower().startswith(name.lower()[:8])


@pytest.mark.parametrize("position", [LISBON, (-33.857, -70.6), (51.4779, 0.0)])
def test_position_tags_place_a_row_but_are_hidden_from_scoring_and_training(place, position):
    text = f"geo:lat={position[0]}, geo:lon={position[1]}"
    assert km_from(place(text), position) == 0
    rows = pl.DataFrame(
        {"owner": list("abcde"), "title": text, "tags": text, "lat": position[0], "lon": position[1]}
    )
    assert wherefrom.evaluate(rows).answered == 0
    halves = text.replace("geo:", "").replace("=", " ").split(", ")  # together they are coordinates
    model = wherefrom.train(rows)
    for half in halves:
        assert_unanswered(place(half, model))


@pytest.mark.parametrize("owner", ["prolific", None])
def test_five_hundred_photos_are_one_voice(place, geotagged, owner):
    rows = [(name, "vrondle", *KYOTO) for name in "abcdef"] + [(owner, "vrondle", *LISBON)] * 500
    photos = pl.DataFrame(rows, ["owner", "tags", "latitude", "longitude"], orient="row")
    answer = place("vrondle", wherefrom.train([geotagged, photos]))
    assert km_from(answer, KYOTO) < 1
    assert "6 of 7 owners" in answer["evidence"]


@pytest.mark.parametrize("nothing", [("0", "0"), ("0.0", "-0.000"), ("0/0", "0/0"), ("NaN", "NaN")])
def test_null_island_and_null_dates_are_missing(nothing):
    row = {"title": "Kyoto, Japan", "lat": nothing[0], "lon": nothing[1], "taken": "0000:00:00 00:00:00"}
    answer = wherefrom.locate(pl.DataFrame([row])).row(0, named=True)
    assert km_from(answer, KYOTO) < 15


@pytest.mark.parametrize("position", [(51.4779, 0.0), (0.0, -78.45), (90.0, 0.0), (-90.0, 0.0)])
def test_one_zero_is_a_position(position):
    answer = wherefrom.locate(pl.DataFrame([{"title": "Kyoto", "lat": position[0], "lon": position[1]}]))
    assert answer.select("estimated_latitude", "estimated_longitude", "estimated_by").row(0) == (
        *position,
        "given",
    )


@pytest.mark.parametrize(("latitude", "longitude"), [(-16.8, 179.9), (65.0, 179.999), (-16.8, 180.0)])
def test_both_sides_of_the_antimeridian_are_one_place(place, geotagged, latitude, longitude):
    assert great_circle_km(*midpoint([latitude] * 2, [longitude, -longitude]), latitude, 180) < 0.1
    rows = pl.DataFrame(
        {"owner": list("abcdefghij"), "tags": "vrondle", "lat": latitude, "lon": [longitude, -longitude] * 5}
    )
    answer = place("vrondle", wherefrom.train([geotagged, rows]), always=True)
    assert km_from(answer, (latitude, 180)) < 12
    assert abs(answer["estimated_longitude"]) <= 180


@pytest.mark.parametrize(("written", "meant"), [(-182.8, 177.2), (190.0, -170.0), (350.86, -9.14)])
def test_longitudes_wrap(written, meant):
    placed = wherefrom.locate(pl.DataFrame({"title": ["reef"], "lat": -16.8, "lon": written}))
    assert placed["estimated_longitude"][0] == pytest.approx(meant)


@pytest.mark.parametrize("run", [wherefrom.locate, wherefrom.train, wherefrom.evaluate])
@pytest.mark.parametrize("swapped", [(139.7, 35.7), (-122.4, 37.8), (151.2, -33.9)])
def test_swapped_axes_are_an_error_that_says_so(run, swapped):
    with pytest.raises(wherefrom.InputError, match="swapped"):
        run(pl.DataFrame({"title": ["street"], "latitude": swapped[0], "longitude": swapped[1]}))


def test_a_trained_model_adds_its_terms_to_the_gazetteer(place, trained):
    assert_unanswered(place("zorblat"))
    assert km_from(place("zorblat", trained), LISBON) < 0.1
    assert km_from(place("Quenvik, holiday", trained), KYOTO) < 0.1
    assert km_from(place("Paris", trained), PARIS) < 15
    assert_unanswered(place("IMG_0042", trained))
    assert_unanswered(place("holiday", trained))


def test_given_rows_are_evidence_for_the_others(geotagged):
    placed = wherefrom.locate([pl.DataFrame({"tags": ["quenvik", "IMG_0042"]}), geotagged])
    assert km_from(placed.row(0, named=True), KYOTO) < 0.1
    assert_unanswered(placed.row(1, named=True))
    assert placed["estimated_by"][2:].unique().to_list() == ["given"]
    assert placed["estimated_latitude"][2:].to_list() == geotagged["latitude"].to_list()


@pytest.mark.parametrize(
    ("text", "words", "town"),
    [
        ("Market square, Breslau", "Breslau", "Wrocław"),
        ("night, 東京", "東京", "Tokyo"),
        ("water tower, Paris, Texas", "Paris", "Paris"),
        ("skyline, newyorkcity", "newyorkcity", "New York"),
    ],
)
def test_evidence_names_the_words_and_the_place(place, text, words, town):
    answer = place(text)
    assert answer["estimated_by"] == "gazetteer"
    assert town in answer["estimated_place"]
    assert f'"{words}"' in answer["evidence"]
    assert town in answer["evidence"].replace(f'"{words}"', "")


def test_evidence_from_training_names_the_words_and_counts_owners(place, trained):
    answer = place("Zorblat, holiday", trained)
    assert (answer["estimated_by"], answer["place_country"]) == ("terms", "Portugal")
    assert answer["evidence"].startswith('"Zorblat"')
    assert "20 of 20 owners" in answer["evidence"]
