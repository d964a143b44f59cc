"""Text that could send a kernel out of bounds. NUMBA_BOUNDSCHECK=1 makes that an error."""

import sys
import unicodedata

import numpy as np
import polars as pl
import pytest

import wherefrom
from wherefrom.items import ESTIMATE_COLUMNS

EVERY_SCRIPT = "".join(
    chr(code)
    for code in range(0, sys.maxunicode, 7)
    if unicodedata.category(chr(code)) not in ("Cs", "Cn", "Co")
)
WORDLESS = [
    "",
    " ",
    "\u0301\u0308",
    "\u200d\ufe0f",
    "📷🌍👩‍👩‍👧",
    "\0",
    "\x1f",
    "-",
    ".",
    "--.#",
    "&#0;&#xd800;",
]
AWKWARD = [
    *WORDLESS,
    "a",
    "7",
    "paris-",
    "\0paris\0texas\0",
    "new\x1fyork",
    "ﷺ" * 300,
    "ﬃ" * 40,
    "東京" * 400,
    "A B C D E F G H I J K L M N O P " * 20,
    "georgia washington victoria springfield san jose " * 60,
    "zorblat" * 900,
    *("paris" + "x" * size for size in range(33, 38)),
    " ".join(f"w{number:x}" for number in range(10_000)),
    ",".join(f"t{number:x}" for number in range(5_000)),
    *(EVERY_SCRIPT[start : start + 200] for start in range(0, len(EVERY_SCRIPT), 1000)),
]


@pytest.fixture(scope="module", params=["untrained", "trained", "trained on awkward text"])
def model(request, trained_folder):
    if request.param == "untrained":
        return wherefrom.Model()
    if request.param == "trained":
        return wherefrom.load(trained_folder)
    corners = [(90, 180), (-90, -180), (0, 180), (-16.8, 179.999)]
    return wherefrom.train(
        pl.DataFrame(
            {"title": text, "tags": text, "description": text, "lat": float(lat), "lon": float(lon)}
            for text in AWKWARD
            for lat, lon in corners
        )
    )


def assert_all_placed(placed):
    assert placed.select(ESTIMATE_COLUMNS).drop("estimated_place").null_count().sum_horizontal().item() == 0
    assert placed["estimated_latitude"].is_between(-90, 90).all()
    assert placed["estimated_longitude"].is_between(-180, 180).all()
    assert placed["radius_km"].is_between(0, 20_100).all()


@pytest.mark.parametrize("field", ["title", "tags", "description", "location"])
def test_a_row_is_placed_the_same_alone_and_among_others(model, field):
    frame = pl.DataFrame({field: AWKWARD})
    together = model.locate(frame, always=True, tag_separator=",")
    assert_all_placed(together)
    for row in range(0, frame.height, 1 if field == "title" else 5):
        assert model.locate(frame[row], always=True, tag_separator=",").row(0) == together.row(row)


def test_every_field_full_at_once(model):
    fields = ("title", "tags", "machine_tags", "description", "location", "city", "state", "country")
    assert_all_placed(model.locate(pl.DataFrame(dict.fromkeys(fields, AWKWARD)), always=True))


def test_text_without_words_gets_a_reason_and_no_answer(model):
    placed = model.locate(pl.DataFrame({"title": WORDLESS}))
    assert placed["estimated_latitude"].null_count() == len(WORDLESS)
    assert placed["evidence"].null_count() == 0


@pytest.mark.parametrize("dtype", [pl.Null, pl.String])
@pytest.mark.parametrize("rows", [0, 1, 3])
def test_empty_columns(model, dtype, rows):
    nulls = pl.Series([None] * rows, dtype=dtype)
    frame = pl.DataFrame(dict.fromkeys(("title", "tags", "owner", "taken", "lat", "lon"), nulls))
    assert model.locate(frame)["estimated_latitude"].to_list() == [None] * rows
    assert_all_placed(model.locate(frame, always=True))


@pytest.mark.parametrize("text", [None, "📷", "1234"])
def test_learning_from_rows_without_terms(text, tmp_path):
    given = pl.DataFrame({"title": [text], "lat": [90.0], "lon": [180.0]})
    wherefrom.train(given).save(tmp_path / "model")
    query = pl.DataFrame({"title": ["Kyoto, Japan"]})
    for placed in wherefrom.load(tmp_path / "model").locate(query), wherefrom.locate([query, given]):
        assert np.round(placed["estimated_latitude"][0]) == 35
