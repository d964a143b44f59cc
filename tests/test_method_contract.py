"""What every registered method has to do."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wherefrom
from wherefrom.cli import main
from wherefrom.items import ESTIMATE_COLUMNS, to_items
from wherefrom.models.methods import DETAIL_COLUMNS, METHODS, method_class

QUERIES = pl.DataFrame(
    {
        "tags": ["plimtor", "zorblat", "quenvik", "zorblat", None],
        "latitude": [None, 48.85, None, None, None],
        "longitude": [None, 2.35, None, None, None],
    }
)


@pytest.fixture(scope="module", params=METHODS)
def model(request, geotagged):
    return wherefrom.train(geotagged, method=request.param)


def test_it_has_the_name_it_is_registered_under(model):
    assert method_class(model.method).name == model.method


def test_rows_keep_their_order(model):
    placed = model.locate(QUERIES, always=True)
    assert placed["estimated_latitude"][:4].to_list() == pytest.approx([-33.86, 48.85, 35.01, 38.71], abs=0.1)
    assert placed["estimated_latitude"][4] is not None
    assert_frame_equal(model.locate(QUERIES.reverse(), always=True), placed.reverse())


@pytest.mark.parametrize("rows", [QUERIES.clear(), QUERIES[1], QUERIES[4]], ids=["none", "given", "blank"])
def test_columns_and_types_are_the_same_with_nothing_to_place(model, rows):
    placed = model.locate(rows, details=True)
    assert placed.columns == [*QUERIES.columns, *ESTIMATE_COLUMNS, *DETAIL_COLUMNS]
    assert placed.schema == model.locate(QUERIES, details=True).schema
    assert len(placed) == len(rows)


def test_a_saved_model_answers_the_same_and_can_be_saved_over_itself(model, tmp_path):
    model.save(tmp_path / "model")
    wherefrom.load(tmp_path / "model").save(tmp_path / "model", overwrite=True)
    loaded = wherefrom.load(tmp_path / "model")
    assert loaded.method == model.method
    assert_frame_equal(loaded.locate(QUERIES, details=True), model.locate(QUERIES, details=True))


def test_the_command_places_a_lone_text(model, tmp_path, capsys):
    model.save(tmp_path / "model")
    with pytest.raises(SystemExit):
        main(["locate", "-m", str(tmp_path / "model"), "--text", "holiday, quenvik"])
    placed = pl.read_csv(capsys.readouterr().out.encode())
    assert placed["estimated_latitude"][0] == model.locate("holiday, quenvik").latitude


def test_refitting_gives_the_same_however_the_rows_are_cut(model, geotagged):
    batches = to_items(geotagged).frame.iter_slices(7)
    refitted = wherefrom.Model(method_class(model.method).fit(batches))
    assert_frame_equal(refitted.locate(QUERIES), model.locate(QUERIES))


def test_fitting_again_leaves_the_first_model_alone(model, geotagged):
    moved = wherefrom.train(geotagged.with_columns(-pl.col("latitude")), method=model.method)
    assert moved.locate("zorblat").latitude == pytest.approx(-38.71, abs=0.1)
    assert model.locate("zorblat").latitude == pytest.approx(38.71, abs=0.1)
