"""Texts and images given to `locate` directly, what methods declare, and the path of one row."""

import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from PIL import Image

import wherefrom
from wherefrom.fusion.network import Network
from wherefrom.items import REASONS, to_items
from wherefrom.pipeline.queries import image_item

MOST_FILES, MOST_CALLS = 45, 5


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", [list, tuple, pl.Series, pd.Series])
@pytest.mark.parametrize(
    "texts",
    [
        ["lisboa", "porto"],
        ["Kyoto"],
        ["St. Petersburg", "Washington D.C.", "AC/DC in München"],
        ["東京", None, "", "Москва"],
        ["geo:lat=38.71 geo:lon=-9.14", "paris " * 900, "line one\nOslo", "nul\0Rome"],
    ],
)
def test_many_texts_get_the_answers_of_each_alone(kind, texts):
    placed = wherefrom.locate(kind(texts))
    assert isinstance(placed, pd.DataFrame if kind is pd.Series else pl.DataFrame)
    alone = [wherefrom.locate(text or "") for text in texts]
    assert list(placed["evidence"]) == [each.evidence for each in alone]
    assert next(iter(placed["estimated_by"])) == alone[0].estimated_by == alone[0].source


def test_a_pandas_series_keeps_its_index_and_name():
    placed = wherefrom.locate(pd.Series(["lisboa", float("nan")], index=[7, 3], name="caption"))
    assert (list(placed.index), placed.columns[0], round(placed["estimated_latitude"][7])) == (
        [7, 3],
        "caption",
        39,
    )


def test_an_empty_series_and_one_of_numbers():
    assert wherefrom.locate(pl.Series([], dtype=pl.String)).shape == (0, 9)
    with pytest.raises(wherefrom.InputError, match="must hold texts"):
        wherefrom.locate(pl.Series([1, 2]))


def test_lists_of_paths_stay_paths():
    for name in ("a.csv", "porto"):
        Path(name).write_text("title,id\nkyoto,1\n")
    assert wherefrom.locate(["a.csv", "porto"])["title"].to_list() == ["kyoto", "kyoto"]
    assert wherefrom.locate(pl.Series(["porto"]))["estimated_place"][0] == "Porto, Portugal"
    for paths in (["gone.csv"], ["gone.csv.gz"], ["IMG_1.JPG"], ["./gone"], ["a.csv", "lisboa"]):
        with pytest.raises(wherefrom.InputError, match=Path(paths[-1]).name):
            wherefrom.locate(paths)


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="alway"):
        wherefrom.locate("lisboa", alway=True)


@pytest.mark.parametrize("mode", ["RGB", "L", "P", "CMYK", "1"])
def test_an_image_becomes_an_item_with_its_exif(mode):
    exif = Image.Exif()
    exif.get_ifd(0x8825).update({1: "N", 2: (38.0, 42.0, 0.0), 3: "W", 4: (9.0, 6.0, 0.0)})
    Image.new("RGB", (64, 48), "red").save("photo.jpg", exif=exif)
    with Image.open("photo.jpg") as photo, image_item(photo.convert(mode)) as item:
        path, folder, latitude = item["path", "folder", "latitude"].row(0)
        assert Path(path).exists() and folder is None and latitude == pytest.approx(38.7)
    assert not Path(path).exists()


def test_reasons_are_null_unless_the_method_gave_them():
    rows = pl.DataFrame({"tags": ["lisboa", "x", "porto"], "title": [None, None, "Screenshot 12"]})
    rows = rows.with_columns(latitude=pl.Series([None, 1.0, None]), longitude=pl.Series([None, 2.0, None]))
    paper = wherefrom.train(rows, method="popescu")
    for model, has_reasons in [(wherefrom.Model(), True), (paper, False)]:
        reasons = model.place(to_items(rows).frame, reasons=True, always=True)["reasons"]
        assert (reasons.dtype, reasons.is_not_null().to_list()) == (REASONS, [has_reasons, False, False])
        assert ("reasons" in model.capabilities.options) == has_reasons


@pytest.mark.parametrize("call", ["locate", "locate_batches"])
def test_a_csv_takes_a_short_path_to_the_ranker(call):
    Path("a.csv").write_text("id,title\n1,lisboa\n2,kyoto temple\n")
    locate, package = getattr(wherefrom.Model(), call), str(Path(wherefrom.__file__).parent)
    locate(Path("a.csv"))  # so that nothing is still to be imported or loaded
    files, depths = set(), []

    def note(frame, event, _):
        if event == "call" and frame.f_code.co_filename.startswith(package):
            files.add(frame.f_code.co_filename)
            if frame.f_code is Network.__call__.__code__ and frame.f_back.f_code.co_name == "stage_results":
                depths.append(0)
                while frame.f_code is not locate.__code__:
                    frame, depths[-1] = frame.f_back, depths[-1] + 1

    sys.setprofile(note)
    try:
        locate(Path("a.csv"))
    finally:
        sys.setprofile(None)
    assert max(depths) <= MOST_CALLS
    assert call != "locate" or len(files) <= MOST_FILES
