import dataclasses

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wherefrom
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.storage.manifest import seal_folder


@pytest.fixture(scope="module")
def model(trained_folder):
    return wherefrom.load(trained_folder)


def test_a_text_gives_a_frozen_estimate_equal_to_its_row(model):
    estimate = model.locate("zorblat")
    assert (estimate.latitude, estimate.longitude) == pytest.approx((38.71, -9.14), abs=0.01)
    row = model.locate(pl.DataFrame({"title": ["zorblat"]})).select(ESTIMATE_COLUMNS).row(0)
    assert dataclasses.astuple(estimate) == (*row[:6], (), *row[6:])
    with pytest.raises(dataclasses.FrozenInstanceError):
        estimate.latitude = 0


@pytest.mark.parametrize("text", ["", "IMG_0042", "\udcff"])
def test_no_evidence_gives_none_and_a_reason(model, text):
    estimate = model.locate(text)
    assert (estimate.latitude, estimate.longitude, estimate.radius_km) == (None, None, None)
    assert estimate.evidence


def test_position_tags_are_given_but_columns_win(model):
    text = "quenvik, GEO:LAT=38.71, geo:lon=-9.14"
    estimate = model.locate(text)
    assert (estimate.latitude, estimate.longitude, estimate.source) == (38.71, -9.14, "given")
    assert "Portugal" in estimate.place
    placed = model.locate(pl.DataFrame({"tags": [text] * 2, "lat": [51.4779, None], "lon": [0.0, None]}))
    assert placed.select("estimated_latitude", "estimated_longitude", "radius_km", "estimated_by").rows() == [
        (51.4779, 0.0, 0.0, "given"),
        (38.71, -9.14, 0.0, "given"),
    ]


def test_earlier_estimates_are_replaced_and_never_evidence(model):
    options = {"columns": {"tags": "words"}, "tag_separator": "+"}
    placed = model.locate(pl.DataFrame({"words": ["zorblat+holiday"]}), **options)
    again = model.locate(placed.with_columns(words=pl.lit("quenvik")), **options)
    assert again.columns == ["words", *ESTIMATE_COLUMNS]
    assert again["estimated_latitude"][0] == pytest.approx(35.01, abs=0.01)


def test_pandas_comes_back_unchanged(model):
    frame = pd.DataFrame(
        {
            "tags": [["zorblat", 2019], "quenvik", float("nan")],
            "id": pd.array([1, None, 3], dtype="Int64"),
            "owner": pd.Categorical(["a", "b", "c"]),
            7: [1, "two", {"three": 3}],
        },
        index=pd.Index(["x", "x", "a"], name="key"),
    )
    before = frame.copy()
    placed = model.locate(frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(placed.drop(columns=list(ESTIMATE_COLUMNS)), before)
    assert placed["estimated_latitude"].fillna(0).tolist() == pytest.approx([38.71, 35.01, 0], abs=0.01)


def test_several_inputs_become_one_table(model, tmp_path):
    (tmp_path / "a.csv").write_text("id,tags\n007,zorblat\n")
    placed = model.locate(
        [tmp_path / "a.csv", pl.DataFrame({"id": [8], "tags": [["quenvik", "b"]], "n": [1]})]
    )
    assert placed.select("id", "tags", "n").rows() == [("007", "zorblat", None), ("8", "quenvik, b", 1)]
    assert placed["estimated_latitude"].round().to_list() == [39, 35]


def test_training_joins_files_and_frames(model, geotagged, tmp_path):
    geotagged[:25].write_csv(tmp_path / "a.csv")
    joined = wherefrom.train([str(tmp_path / "a.csv"), geotagged[25:].to_pandas()])
    queries = geotagged.select("tags")
    assert_frame_equal(joined.locate(queries), model.locate(queries))


def test_training_does_not_learn_position_tags(geotagged):
    learned = wherefrom.train(geotagged[::3].with_columns(tags=pl.lit("zorblat, geolat3871")))
    assert learned.locate("geolat 3871").latitude is None


def test_bad_rows_are_logged_then_counted(model, caplog):
    frame = pl.DataFrame({"tags": "zorblat", "lat": ["north"] * 23 + ["10"] * 30, "lon": "10"})
    assert model.locate(frame)["estimated_latitude"].round().to_list() == [39] * 23 + [10] * 30
    assert len(caplog.messages) == 21
    assert caplog.messages[0].startswith("Row 0: ")
    assert caplog.messages[-1] == "Problems not shown: 3."


def test_errors_say_what_is_allowed(geotagged, tmp_path):
    with pytest.raises(wherefrom.InputError, match=r"fusion.*not 'magic'"):
        wherefrom.train(geotagged, method="magic")
    with pytest.raises(wherefrom.InputError, match="No row has a position"):
        wherefrom.train(geotagged.with_columns(latitude=0.0, longitude=0.0))
    with pytest.raises(wherefrom.InputError, match="DataFrame, not dict"):
        wherefrom.locate({"tags": ["lisboa"]})
    seal_folder(tmp_path, kind="model", method="magic")
    with pytest.raises(wherefrom.ModelError, match="Upgrade"):
        wherefrom.load(tmp_path)
