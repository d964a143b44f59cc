import polars as pl
import pytest

import wherefrom

# A degree along the equator of WGS84 is 111.319 km.
TRUTH = pl.DataFrame({"id": ["1", "2", "3"], "latitude": 0.0, "longitude": [10.0, 20.0, 179.5]})
ESTIMATES = pl.DataFrame(
    {"id": [3, 1], "estimated_latitude": 0.0, "estimated_longitude": [-179.5, 10.0], "radius_km": [100, 1]}
)


def test_a_model_is_scored_on_rows_with_a_position(geotagged, trained_folder, caplog):
    truth = pl.concat([geotagged, pl.DataFrame({"tags": ["zorblat"]})], how="diagonal")
    scores = wherefrom.evaluate(truth, model=trained_folder)
    assert (scores.rows, scores.within_km[1]) == (180, 1.0)
    assert "1 of 181 rows" in caplog.text


def test_no_position_leaks_from_tags_or_other_rows():
    tags = ["geo:lat=10.5, geo:lon=20.5", "IMG_0042"]
    truth = pl.DataFrame({"owner": "a", "tags": tags, "latitude": 10.5, "longitude": 20.5})
    assert wherefrom.evaluate(truth).answered == 0
    guessed = wherefrom.evaluate(truth, always=True)
    assert (guessed.answered, guessed.within_km[100]) == (1, 0)


def test_predictions_are_joined_on_id():
    scores = wherefrom.evaluate(TRUTH, predictions=ESTIMATES)
    assert (scores.within_km[100], scores.within_km[1_000], scores.radius_holds) == (1 / 3, 2 / 3, 0.5)
    assert scores.median_error_km == pytest.approx(111.319, abs=0.001)
    assert scores.mean_error_km == pytest.approx(111.319 / 2, abs=0.001)


def test_predictions_without_ids_are_matched_by_order():
    scores = wherefrom.evaluate(TRUTH, predictions=pl.DataFrame({"lat": 0.0, "lon": [10.0, 20.0, 9.0]}))
    assert (scores.within_km[0.1], scores.radius_holds) == (2 / 3, None)


def test_the_truth_beside_empty_estimates_is_not_scored():
    unanswered = TRUTH.with_columns(estimated_latitude=None, estimated_longitude=None)
    assert wherefrom.evaluate(TRUTH, predictions=unanswered).answered == 0


@pytest.mark.parametrize(
    ("truth", "predictions", "message"),
    [
        (TRUTH, ESTIMATES.with_columns(id=1), "'1' is repeated in the predictions"),
        (TRUTH.with_columns(id=1), ESTIMATES, "'1' is repeated in the truth"),
        (TRUTH, ESTIMATES.with_columns(pl.col("id") + 10), "no id in common"),
        (TRUTH, ESTIMATES.drop("id"), "3 rows and the predictions have 2"),
        (TRUTH.clear(), ESTIMATES, "No row has a position"),
    ],
)
def test_tables_that_cannot_be_matched(truth, predictions, message):
    with pytest.raises(wherefrom.InputError, match=message):
        wherefrom.evaluate(truth, predictions=predictions)


def test_split_keeps_owners_together_in_either_kind_of_frame(geotagged):
    training, test = wherefrom.split(geotagged, test_share=0.5)
    in_test = pl.col("owner").is_in(test["owner"].to_list())
    assert 0 < len(test) < len(geotagged)
    assert test.equals(geotagged.filter(in_test)) and training.equals(geotagged.filter(~in_test))
    frame = geotagged.to_pandas().set_index("id")
    assert wherefrom.split(frame, test_share=0.5)[1].index.tolist() == test["id"].to_list()
    assert not wherefrom.split(geotagged, test_share=0.5, seed=1)[1].equals(test)
