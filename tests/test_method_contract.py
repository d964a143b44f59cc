"""What every registered method has to do."""

import polars as pl
import pytest
from conftest import MADE_UP_PLACES
from picture_files import saved, scene
from polars.testing import assert_frame_equal

import wherefrom
from wherefrom.cli import main
from wherefrom.items import ESTIMATE_COLUMNS, to_items
from wherefrom.items.columns import DETAIL_COLUMNS
from wherefrom.pipeline.methods import METHODS, method_class

QUERIES = pl.DataFrame(
    {
        "tags": ["plimtor", "zorblat", "quenvik", "zorblat", None],
        "latitude": [None, 48.85, None, None, None],
        "longitude": [None, 2.35, None, None, None],
    }
)


@pytest.fixture(scope="module")
def with_pictures(tmp_path_factory):
    """Gives rows a picture of the place that their first tag names."""
    folder = tmp_path_factory.mktemp("contract")
    paths = {tag: str(saved(scene(at), folder / f"{at}.png")) for at, tag in enumerate(MADE_UP_PLACES)}
    return lambda rows: rows.with_columns(path=pl.col("tags").str.extract(r"\w+", 0).replace_strict(paths))


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def rows(method, geotagged, with_pictures):
    """Training rows and queries. A visual run's have pictures."""
    if method_class(method).capabilities.needs_pixels:
        return with_pictures(geotagged.head(9)), with_pictures(QUERIES)
    return geotagged, QUERIES


@pytest.fixture
def queries(rows):
    return rows[1]


@pytest.fixture(scope="module")
def model(method, rows):
    return wherefrom.train(rows[0], method=method)


def test_it_has_the_name_it_is_registered_under(model):
    assert method_class(model.method).name == model.method


def test_rows_keep_their_order(model, queries):
    placed = model.locate(queries, always=True)
    assert placed["estimated_latitude"][:4].to_list() == pytest.approx([-33.86, 48.85, 35.01, 38.71], abs=0.1)
    assert placed["estimated_latitude"][4] is not None
    assert_frame_equal(model.locate(queries.reverse(), always=True), placed.reverse())


@pytest.mark.parametrize("chosen", [[], [1], [4]], ids=["none", "given", "blank"])
def test_columns_and_types_are_the_same_with_nothing_to_place(model, queries, chosen):
    placed = model.locate(queries[chosen] if chosen else queries.clear(), details=True)
    assert placed.columns == [*queries.columns, *ESTIMATE_COLUMNS, *DETAIL_COLUMNS]
    assert placed.schema == model.locate(queries, details=True).schema
    assert len(placed) == len(chosen)


def test_a_saved_model_answers_the_same_and_can_be_saved_over_itself(model, queries, tmp_path):
    model.save(tmp_path / "model")
    wherefrom.load(tmp_path / "model").save(tmp_path / "model", overwrite=True)
    loaded = wherefrom.load(tmp_path / "model")
    assert loaded.method == model.method
    assert_frame_equal(loaded.locate(queries, details=True), model.locate(queries, details=True))


def test_the_command_places_a_lone_text(model, tmp_path, capsys):
    model.save(tmp_path / "model")
    with pytest.raises(SystemExit):
        main(["locate", "-m", str(tmp_path / "model"), "--text", "holiday, quenvik"])
    placed = pl.read_csv(capsys.readouterr().out.encode())
    assert placed["estimated_latitude"][0] == model.locate("holiday, quenvik").latitude


def test_refitting_gives_the_same_however_the_rows_are_cut(model, rows, queries):
    batches = to_items(rows[0]).frame.iter_slices(7)
    refitted = wherefrom.Model(method_class(model.method).fit(batches))
    assert_frame_equal(refitted.locate(queries), model.locate(queries))


def test_fitting_again_leaves_the_first_model_alone(model, rows, queries):
    moved = wherefrom.train(rows[0].with_columns(-pl.col("latitude")), method=model.method)
    assert moved.locate(queries[3])["estimated_latitude"][0] == pytest.approx(-38.71, abs=0.1)
    assert model.locate(queries[3])["estimated_latitude"][0] == pytest.approx(38.71, abs=0.1)
