import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from paper_photos import misses_km, photos, queries_for
from picture_files import feature_file, feature_line, saved, scene
from PIL import Image
from polars.testing import assert_frame_equal

import wherefrom
from wherefrom.core.sphere import midpoint
from wherefrom.errors import InputError
from wherefrom.formats import files
from wherefrom.vision.features import histogram

RED, BLUE = Image.new("RGB", (8, 8), (250, 0, 0)), Image.new("RGB", (8, 8), (0, 0, 250))


def test_the_histogram_has_lires_bins_and_scale():
    pixels = [(17, 18, 55)] * 3 + [(255, 237, 0)]
    levels = histogram([Image.fromarray(np.array([pixels], np.uint8))])
    assert {int(at): levels[at] for at in np.flatnonzero(levels)} == {0 + 8 + 2 * 64: 256, 7 + 6 * 8: 85}


def numbered(rows, start):
    return rows.with_columns(id=pl.int_range(start, start + pl.len()).cast(pl.String))


@pytest.mark.parametrize("scale", [1, 5])
def test_it_matches_the_formula_worked_slowly(tmp_path, monkeypatch, scale):
    monkeypatch.setattr(files, "BLOCK_BYTES", 20_000)
    training = numbered(photos(0, 300), 0)
    queries = numbered(queries_for(training, 1), 1000).filter(~pl.col("tags").list.contains("unseen"))[:-1]
    random = np.random.default_rng(0)
    ids = random.permutation([*training["id"][5:], *queries["id"]])
    colours = {
        each: np.append(256, random.integers(0, 256, 511) * (random.random(511) < 0.05)) for each in ids
    }
    features = feature_file(tmp_path / "features", colours)
    settings = {"colour_scale": scale, "max_area_km2": 1e12}
    model = wherefrom.train([training, features], method="tavares-colour", **settings)

    def distance(query, photo):
        ours, theirs = colours[query["id"]], colours.get(photo["id"])
        if theirs is None:
            by_colour = 2
        else:
            by_colour = ((ours / np.linalg.norm(ours) - theirs / np.linalg.norm(theirs)) ** 2).sum()
        tags = {*query["tags"], *photo["tags"]}
        one, other = (np.isin([*tags], row["tags"]) / np.sqrt(len(row["tags"])) for row in (query, photo))
        return np.sqrt(scale**2 * by_colour + ((one - other) ** 2).sum())

    expected = []
    for query in queries.rows(named=True):
        sharing = [row for row in training.rows(named=True) for tag in query["tags"] if tag in row["tags"]]
        weights = [1 / (1 + distance(query, photo)) for photo in sharing]
        expected.append(midpoint(*pl.DataFrame(sharing)["latitude", "longitude"], weights))
    assert misses_km(model.locate([queries, features]), expected).max() < 0.01


@pytest.fixture
def tables(tmp_path, monkeypatch):
    """A red photo at 10° north and a blue one at 20° share a tag. A third is far off, under a wider tag."""
    monkeypatch.chdir(tmp_path)
    for name, picture in {"red": RED, "blue": BLUE}.items():
        saved(picture, f"{name}.png")
    training = pl.DataFrame(
        {
            "id": ["1", "2", "3"],
            "tags": ["pair, wide", "pair, wide", "wide, lone"],
            "path": ["red.png", "blue.png", None],
            "latitude": [10.0, 20.0, 15.0],
            "longitude": [5.0, 5.0, 6.0],
        }
    )
    test = training.with_columns(id=pl.Series(["4", "5", "6"]), tags=pl.lit("pair"))
    levels = histogram([RED]), histogram([BLUE])
    feature_file(tmp_path / "train.gz", dict(zip("12", levels, strict=True)))
    feature_file(tmp_path / "test.gz", dict(zip("45", levels, strict=True)))
    for name, rows in {"train": training, "test": test}.items():
        rows.write_csv(f"{name}-pictured.csv")
        rows.drop("path").write_csv(f"{name}.csv")
    return training, test.drop("latitude", "longitude")


def test_colour_pulls_and_the_evidence_says_when_it_could_not(tables, caplog):
    training, queries = tables
    model = wherefrom.train(training, method="tavares-colour")
    assert "1 of 3 training rows have no picture" in caplog.text
    lone = queries[0].with_columns(tags=pl.lit("lone"))
    placed = model.locate(pl.concat([queries, lone]))
    red, blue, unseen, _ = placed["estimated_latitude"]
    assert red < 14.5 and blue > 15.5 and unseen == pytest.approx(15)
    assert placed["evidence"].to_list()[1:] == [
        "pair; by likeness (photos compared: 2)",
        "pair; by tag weight, as the row has no picture",
        "lone; by tag weight, as those tags' photos have no pictures",
    ]


def test_only_the_heaviest_tags_photos_count(tables):
    training, queries = tables
    queries = queries.with_columns(tags=pl.lit("wide, pair"))
    for top, is_on_the_pairs_meridian in ((2, True), (5, False)):
        placed = wherefrom.train(training, method="tavares-colour", top_photos=top).locate(queries)
        assert (placed["estimated_longitude"][0] == 5) == is_on_the_pairs_meridian


def test_feature_files_give_what_the_pictures_give(tables, command):
    training, queries = tables
    expected = wherefrom.train(training, method="tavares-colour").locate(queries).drop("path")
    queries.drop("path").write_csv("queries.csv")
    command("train train.gz train.csv -o model --method tavares-colour")
    command("locate queries.csv test.gz -m model -o placed.parquet")
    assert_frame_equal(pl.read_parquet("placed.parquet"), expected)
    assert_frame_equal(wherefrom.load("model").locate(queries).drop("path"), expected)


def test_compare_gives_table_3_with_its_baseline(tables, command):
    command("compare train.csv test.csv train.gz test.gz --method tavares-colour")
    table = pl.read_csv("comparison/tavares-table-3.csv")
    assert table.columns == ["Accuracy", "tavares-top", "tavares-colour"]
    measure, baseline, colour = table.row(3)
    assert measure == "Average km" and colour < 0.9 * baseline
    assert pl.read_csv("comparison/tavares-table-3-published.csv").row(4) == ("Median km", 747, 880)


def test_bad_lines_are_named_and_the_rest_are_read(tables, caplog):
    levels = [*histogram([scene(0)])]
    lines = [
        feature_line(1, ["abc", *levels[1:]]),
        feature_line(2, levels).replace("\n", "\r\n"),
        feature_line(3, levels[1:]),
        feature_line(4, [0] * 512),
        feature_line(5, levels).replace("RGB", "bf"),
        feature_line(6, [level / 512 for level in levels]).partition(" tamura")[0],
    ]
    Path("bad").write_text("".join(lines))
    found = list(files.read_features("bad"))
    assert [each for ids, _, _ in found for each in ids] == ["2", "6"]
    whole, scaled = (cell.to_list() for _, histograms, _ in found for cell in histograms.cells())
    assert whole == scaled == [at << 16 | level for at, level in enumerate(levels) if level]
    wherefrom.train(["train.csv", "bad"], method="tavares-colour")
    assert [line for line in range(1, 7) if f"bad, line {line}: no RGB" in caplog.text] == [1, 3, 4, 5]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["train.gz"], "holds visual features"),
        (["train.gz", "test.gz"], "holds visual features"),
        (["train.csv", "test.gz"], "No row has an id that is in the feature files"),
        (["train.csv", "cut.gz"], "cut short"),
    ],
)
def test_unusable_feature_files_are_refused(tables, inputs, message):
    Path("cut.gz").write_bytes(gzip.compress(feature_line(1, range(512)).encode() * 50)[:-20])
    with pytest.raises(InputError, match=message):
        wherefrom.train(inputs, method="tavares-colour")
