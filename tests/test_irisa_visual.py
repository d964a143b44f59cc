import numpy as np
import polars as pl
import pytest
from picture_files import another_view, filmed, saved, scene
from PIL import Image
from polars.testing import assert_frame_equal

import wherefrom
from wherefrom import errors
from wherefrom.core.sphere import great_circle_km, unit_vectors
from wherefrom.errors import InputError
from wherefrom.evaluation.compare import left_out
from wherefrom.papers.irisa.pictures import Matcher, Pictures
from wherefrom.papers.irisa.settings import VisualSettings
from wherefrom.vision import search
from wherefrom.vision.search import Neighbours
from wherefrom.vision.sift import Whitening, vlad


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


def test_vlad_matches_the_formula_worked_slowly():
    points, words = np.split(np.random.default_rng(0).normal(size=(60, 4)), [50])
    totals = np.zeros_like(words)
    for point in points:
        word = np.linalg.norm(words - point, axis=1).argmin()
        totals[word] += point - words[word]
    assert vlad(points, words) == pytest.approx(
        unit((np.sign(totals) * abs(totals) ** 0.5).ravel()), abs=1e-6
    )


@pytest.mark.parametrize("shape", [(200, 12), (12, 200)])
def test_whitening_gives_the_leading_axes_equal_variance(shape):
    rows = (np.random.default_rng(0).normal(size=shape) * np.arange(shape[1])).astype(np.float32)
    whitening = Whitening.of(rows, 5)
    left = np.linalg.svd(rows - rows.mean(axis=0))[0][:, :5]
    assert abs((rows - whitening.mean) @ whitening.axes) == pytest.approx(abs(left), abs=1e-4)


@pytest.mark.parametrize("expected", [1200, 10**6], ids=["scanned", "in lists"])
def test_codes_are_short_and_find_the_nearest_vector(monkeypatch, expected):
    monkeypatch.setattr(search, "LEARNED_FROM", 400)
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(1200, 64)))
    stored = search.quantised(np.split(vectors, 12), 12, expected)
    assert stored.nbytes < vectors.nbytes / 3
    _, numbers = Neighbours(stored).nearest(unit(vectors + random.normal(0, 0.03, vectors.shape)), 1)
    assert (numbers[:, 0] == np.arange(1200)).mean() > 0.95


@pytest.mark.parametrize("share", [0, 0.8])
def test_the_answer_is_the_medoid_of_the_files_with_the_best_frames(share):
    random = np.random.default_rng(0)
    frames, file = unit(random.normal(size=(120, 8))), np.repeat(np.arange(40), 3)
    north, east = random.uniform(-30, 30, (2, 40))
    codes = search.quantised([frames], 8, 120)
    pictures = Pictures(None, codes, file, np.arange(40), unit_vectors(north, east), None)
    queries = [unit(random.normal(size=(count, 8))) for count in [1, 0, 4, 2, 1, 3, 8]]
    expected = []
    for at, query in enumerate(queries):
        if len(query):
            scores = (frames @ query.T).reshape(40, -1).max(axis=1)
            best = np.sort([each for each in np.argsort(-scores)[:5] if scores[each] >= share * scores.max()])
            km = great_circle_km(north[best, None], east[best, None], north[best], east[best])
            expected.append((at, best[km.sum(axis=1).round(6).argmin()]))
    found = Matcher(pictures, VisualSettings(candidates=5, least_share=share)).matches(queries)
    assert found["query", "file"].rows() == expected


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pictures")


@pytest.fixture(scope="module")
def training(folder):
    """Scenes 0 to 4 are photos at 10° to 14° north. Scenes 5 and 6 are one video, at 15°."""
    paths = [saved(scene(seed), folder / f"{seed}.jpg") for seed in range(5)]
    paths.append(filmed([scene(5)] * 10 + [scene(6)] * 10, folder / "5.mp4"))
    rows = pl.DataFrame({"path": list(map(str, paths)), "latitude": np.arange(10.0, 16), "longitude": 5.0})
    return rows.with_columns(tags=pl.when(pl.col("latitude") == 11).then(pl.lit("zorblat")))


@pytest.fixture(scope="module")
def queries(folder):
    paths = [
        saved(another_view(scene(0)), folder / "photo.jpg"),
        saved(another_view(scene(6)), folder / "still.jpg"),
        filmed([scene(99, (200, 150))] * 10 + [another_view(scene(4))] * 10, folder / "video.mp4"),
        saved(Image.new("RGB", (50, 50), "grey"), folder / "blank.png"),
        folder / "gone.jpg",
    ]
    return pl.DataFrame({"path": [None, *map(str, paths)], "tags": "unknown"})


@pytest.mark.parametrize("sample_frames", [2048, 6])
def test_photos_and_videos_find_each_other(training, queries, folder, caplog, sample_frames):
    placed = wherefrom.train(training, method="irisa-visual", sample_frames=sample_frames).locate(queries)
    assert placed["estimated_latitude"][1:4].to_list() == [10, 15, 14]
    assert placed["estimated_by"].to_list() == ["prior", *["pixels"] * 3, "prior", "prior"]
    assert placed["evidence"][2].replace("\\", "/") == f"looks like {folder.name}/5.mp4"
    assert placed["evidence"][4].startswith("no picture to go on") and "gone.jpg" in caplog.text


@pytest.mark.parametrize("rows", [1, 2])
def test_the_least_training_will_do(training, queries, rows):
    placed = wherefrom.train(training.head(rows), method="irisa-visual").locate(queries[1])
    assert placed["estimated_latitude", "estimated_by"].row(0) == (10, "pixels")


@pytest.mark.parametrize("rows", [[0], [4, 5]])
def test_training_with_nothing_to_see_is_refused(queries, rows):
    with pytest.raises(InputError, match="No training row has a picture"):
        wherefrom.train(queries[rows].with_columns(latitude=1.0, longitude=2.0), method="irisa-visual")


@pytest.mark.parametrize(
    ("method", "settings"),
    [("irisa-basic", {"count_above": 0}), ("irisa-weighted", {"noise_spread_below_km": 0})],
)
def test_pixels_come_after_the_home_town_and_before_the_prior(training, queries, tmp_path, method, settings):
    rows = queries[[1, 1, 0]].with_columns(hometown=pl.Series(["Zorblat", None, None]))
    without = wherefrom.train(training, method=method, **settings).locate(rows)
    assert without["estimated_by"].to_list() == ["home town", "prior", "prior"]
    model = wherefrom.train(training, method=method, pixels=True, **settings)
    model.save(tmp_path / "model")
    placed = wherefrom.load(tmp_path / "model").locate(rows)
    assert placed["estimated_by"].to_list() == ["home town", "pixels", "prior"]
    assert placed["estimated_latitude"][:2].to_list() == [11, 10]
    assert_frame_equal(placed, model.locate(rows))


def test_without_the_libraries_the_error_names_the_command(training, tmp_path, monkeypatch, caplog):
    wherefrom.train(training.head(1), method="irisa-visual").save(tmp_path / "model")
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    for attempt in (
        lambda: wherefrom.train(training, method="irisa-visual"),
        lambda: wherefrom.train(training, method="irisa-basic", pixels=True),
        lambda: wherefrom.load(tmp_path / "model"),
    ):
        with pytest.raises(InputError, match=r'pip install "\.\[visual\]"'):
            attempt()
    assert left_out(["irisa-visual"], [], ["irisa-visual", "tavares-colour"]) == {"irisa-visual"}
    assert "pip install" in caplog.text


def test_compare_runs_it_unasked_only_where_there_are_pictures(training, monkeypatch):
    def tried(rows, methods):
        return set(wherefrom.compare(training, rows, methods=methods).results)

    monkeypatch.setattr(
        "wherefrom.evaluation.compare._try_each", lambda changed, *_: (dict.fromkeys(changed), {})
    )
    visual = {"irisa-visual", "tavares-top", "tavares-colour"}
    unpictured = training.with_columns(path=pl.lit("only a name.jpg"))
    assert visual <= tried(training, None) and not visual & tried(unpictured, None)
    assert visual & tried(unpictured, "tavares,irisa,irisa-visual") == {"irisa-visual"}
