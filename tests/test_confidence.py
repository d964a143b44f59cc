"""`place_radius_km` and `confidence` in tables, results, reviews and scores."""

import io
import json

import polars as pl
import pytest

import wherefrom
from tests.test_review_decisions import OSLO, decide, served
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.web.api_batches import answer_json

NEW = ["place_radius_km", "confidence"]


def test_an_ambiguous_name_has_a_small_place_radius_and_so_has_its_first_alternative():
    estimate = wherefrom.locate("Cambridge", alternatives=5)
    assert estimate.place_radius_km < 50 < estimate.radius_km
    assert 0 < estimate.confidence < 0.85
    first = estimate.alternatives[0]
    assert (first.place, first.place_radius_km, first.confidence) == (
        estimate.place,
        estimate.place_radius_km,
        estimate.confidence,
    )
    assert sum(each.confidence for each in estimate.alternatives) <= 1
    assert wherefrom.Estimate(1, 2, 3, "a", "b", "c", (first,)).alternatives == (first,)


def test_given_and_unanswered_rows():
    rows = pl.DataFrame({"title": ["a", "IMG_0042"], "lat": [1.5, None], "lon": [2.5, None]})
    assert wherefrom.locate(rows).select(NEW).rows() == [(0, 1), (None, None)]


@pytest.mark.parametrize("earlier", [0, 6])
def test_a_users_own_confidence_is_kept(earlier):
    placed = wherefrom.locate(pl.DataFrame({"title": ["Oslo"]}))
    again = wherefrom.locate(placed[:, : 1 + earlier].with_columns(confidence=pl.lit("high")))
    assert set(again.columns) == {"title", "confidence_original", *ESTIMATE_COLUMNS}
    assert again["confidence_original"][0] == "high"
    assert wherefrom.locate(again).equals(again)


def test_the_api_keeps_it_too():
    [answer] = json.loads(answer_json([{"confidence": "high"}], [{"confidence": 0.5}]))
    assert answer == {"confidence_original": "high", "confidence": 0.5}


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        ({}, (None, None)),
        ({"confidence": "0.3"}, (None, None)),
        ({"place_radius_km": "2,5", "confidence": "80%"}, (2.5, 0.8)),
        ({"place_radius_km": "90", "confidence": "0.8"}, (40, 0.8)),
    ],
)
def test_a_review_shows_what_the_table_has(album, cells, shown):
    placed = wherefrom.locate(pl.DataFrame({"title": ["Oslo"]})).drop(NEW).with_columns(radius_km=40)
    placed.with_columns(**{name: pl.lit(cell) for name, cell in cells.items()}).write_csv(album / "a.csv")
    with served(album / "a.csv") as client:
        listed = client.get("items").json()["estimates"]
        exported = pl.read_csv(io.BytesIO(client.get("export/csv").content))
    assert (*listed["place_radius"], *listed["confidence"]) == exported.select(NEW).row(0) == shown


def test_a_decision_settles_the_place(album):
    (album / "a.csv").write_text("title\nOslo\nKyoto\n")
    decide(album / "a.csv", row_0=("accepted", OSLO), row_1=("rejected", {}))
    assert wherefrom.locate(album / "a.csv").select("radius_km", *NEW).rows() == [(12, 12, 0.9), (None,) * 3]


def test_confidence_is_scored_by_band():
    nan = float("nan")
    scores = wherefrom.score([1, 9, 500, 2, nan], [900] * 5, [2, 40, 6, 1, nan], [0.9, 0.8, 0.2, 0.3, nan])
    assert [(band.rows, band.stated, band.observed) for band in scores.confidence_bands] == [
        (2, 0.25, 0),
        (0, None, None),
        (0, None, None),
        (1, 0.8, 1),
        (1, 0.9, 1),
    ]
    figures = scores.to_frame().select("median_place_radius_km", "^place_radius.*$", "mean_confidence")
    assert figures.row(0) == pytest.approx((4, 2 / 3, 0.5, 0.55))
    assert scores.to_dict()["confidence_bands"][0]["up_to"] == 0.3
    assert "25.0% is stated" in wherefrom.summary(scores)


def test_predictions_are_scored_with_or_without_them():
    truth = pl.DataFrame({"title": ["Oslo", "Kyoto"], "lat": [59.91, 0.5], "lon": [10.75, 0.5]})
    placed = wherefrom.locate(truth.select("title"))
    assert wherefrom.evaluate(truth, predictions=placed) == wherefrom.evaluate(truth)
    older = wherefrom.evaluate(truth, predictions=placed.drop(NEW))
    assert (older.radius_holds, older.mean_confidence) == (0.5, None)


def test_evaluate_takes_an_area(tmp_path):
    (tmp_path / "a.csv").write_text("title,lat,lon\nMoscow,46.73,-117.0\n")
    assert wherefrom.evaluate(tmp_path / "a.csv").within_km[100] == 0
    assert wherefrom.evaluate(tmp_path / "a.csv", within="US-ID").within_km[100] == 1


def test_with_half_hidden_the_other_half_is_context():
    times = [f"2020-05-01 10:0{minute}:00" for minute in range(6)]
    truth = pl.DataFrame({"owner": "a", "taken": times, "lat": 59.91, "lon": 10.75})
    assert wherefrom.evaluate(truth).answered == 0
    scores = wherefrom.evaluate(truth, hide="half")
    assert (scores.rows, scores.within_km[1]) == (6, 1)
    assert scores.median_place_radius_km > 0  # no row was scored as given
