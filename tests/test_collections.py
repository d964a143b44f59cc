from pathlib import Path

import numpy as np
import polars as pl
import pycountry
import pytest

import wherefrom
from wherefrom import gazetteer
from wherefrom.core.sphere import great_circle_km
from wherefrom.fusion.text.collection import sample_of
from wherefrom.gazetteer.area import named_area
from wherefrom.items import to_items

ONTARIO = ["Toronto", "Ottawa", "Kitchener", "Guelph", "Mississauga", "Oshawa", "Niagara Falls", "Sarnia"]
ONTARIO += ["Brampton", "Oakville", "Barrie", "Brantford", "Orillia", "Markham", "Vaughan", "Welland"]
WORLD = ["Tokyo", "Lima", "Cairo", "Oslo", "Sydney", "Nairobi", "Chicago", "Mumbai", "Lisbon", "Hanoi"]


def away_km(row: dict, latitude: float, longitude: float) -> float:
    return float(great_circle_km(row["estimated_latitude"], row["estimated_longitude"], latitude, longitude))


def placed(**columns: str) -> dict:
    return wherefrom.locate(pl.DataFrame([columns]), details=True).row(0, named=True)


def table(towns: list[str], *more: str) -> pl.DataFrame:
    return pl.DataFrame({"title": [*(f"Main street in {town}" for town in towns), *more]})


def test_every_country_code_gives_its_country() -> None:
    codes = [(each.alpha_2, each.alpha_3) for each in pycountry.countries]
    rows = pl.DataFrame({"country": [code for pair in codes for code in pair]})
    found = wherefrom.locate(rows, details=True)["place_id"]
    expected = [f"iso3166-1:{code}" for code, _ in codes for _ in range(2)]
    # NA alone is the word for a missing value.
    assert {
        code for code, got, right in zip(rows["country"], found, expected, strict=True) if got != right
    } <= {"NA"}


@pytest.mark.parametrize(
    ("columns", "latitude", "longitude"),
    [
        ({"locality": "Córdoba", "country": "ARG"}, -31.4, -64.2),
        ({"locality": "Perth", "country": "Royaume-Uni"}, 56.4, -3.4),
        ({"locality": "Valencia", "country": "ve"}, 10.2, -68.0),
        ({"city": "Perth", "state": "WA", "country": "AU"}, -31.95, 115.86),
        ({"city": "Portland", "state": "ME", "country": "US"}, 43.66, -70.26),
        ({"city": "Belém", "state": "PA", "country": "Brasilien"}, -1.46, -48.5),
        ({"city": "Hyderabad", "state": "Bavaria", "country": "PK"}, 25.4, 68.4),
        ({"locality": "Troy", "county": "Latah Co.", "state": "Idaho"}, 46.74, -116.77),
    ],
)
def test_columns_choose_the_namesake(columns: dict, latitude: float, longitude: float) -> None:
    assert away_km(placed(**columns), latitude, longitude) < 25


def test_a_district_is_not_its_namesake_town() -> None:
    row = placed(locality="dry wash", county="San Bernardino", state="CA", country="US")
    assert row["estimated_place"].startswith("San Bernardino County")
    assert away_km(row, 35.0, -115.7) < row["radius_km"] < 350


def test_a_stream_does_not_get_its_namesake_towns_radius() -> None:
    assert placed(locality="Boise River", state="Idaho", country="US")["radius_km"] > 50


def test_a_table_is_its_own_context(caplog: pytest.LogCaptureFixture) -> None:
    rows = table(ONTARIO, "London", "An old barn", "Eiffel Tower, Paris, France")
    london, barn, paris = wherefrom.locate(rows).tail(3).rows(named=True)
    assert away_km(london, 42.98, -81.25) < 10
    assert barn["estimated_by"] == "collection"
    assert away_km(barn, 43.65, -79.38) < barn["radius_km"] < 700
    assert away_km(paris, 48.86, 2.3) < 10
    assert "--independent" in caplog.text
    for alone in (wherefrom.locate(rows, independent=True), wherefrom.locate(rows["title"].to_list())):
        assert alone["estimated_latitude"][-2] is None


def test_a_worldwide_table_assumes_nothing() -> None:
    rows = table(WORLD, "London", "An old barn")
    assert wherefrom.locate(rows).equals(wherefrom.locate(rows, independent=True))


def test_the_sample_does_not_depend_on_order_or_parts() -> None:
    items = to_items(pl.DataFrame({"title": [f"view {number % 1500}" for number in range(2000)]})).frame
    parts = pl.concat(sample_of(part) for part in items.reverse().iter_slices(900))
    assert sample_of(parts).equals(sample_of(items))


@pytest.mark.parametrize(
    ("town", "code"), [("Accra", "GH"), ("Blantyre", "MW"), ("Dunedin", "NZ"), ("Sydney", "AU")]
)
def test_a_town_is_found_within_its_country(town: str, code: str) -> None:
    assert (wherefrom.locate(town, within=code).place or "").startswith(town)


def test_a_spilled_table_gets_the_same_answers(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    rows = table(ONTARIO, "London", "An old barn")
    wherefrom.Model().locate_file(rows, tmp_path / "held.csv")
    monkeypatch.setattr("wherefrom.pipeline.locate.memory_for_rows", lambda resources: 0)
    monkeypatch.setattr("wherefrom.pipeline.spill._LARGEST_GROUP", 1)
    wherefrom.Model().locate_file(rows, tmp_path / "spilled.csv", scratch=tmp_path)
    assert (tmp_path / "spilled.csv").read_text() == (tmp_path / "held.csv").read_text()


def test_every_country_holds_its_best_guess() -> None:
    known = gazetteer.load()
    for country in pycountry.countries:
        area = named_area(known, country.alpha_3)
        assert area.places[area.place]
        if known.tables.places.members[area.place]:
            assert area.holds(*np.array([area.best_guess]).T)[0], country.name


@pytest.mark.parametrize(
    ("latitude", "longitude", "country"),
    [
        (42.3, -83.06, "Canada"),
        (31.0, -113.0, "Mexico"),
        (48.99, -113.9, "United States"),
        (-80, 40, "Antarctica"),
    ],
)
def test_a_positions_country_comes_from_borders(latitude: float, longitude: float, country: str) -> None:
    names = gazetteer.load().describe(*np.array([[latitude], [longitude], [0]], float))
    assert names["place_country"][0] == country
