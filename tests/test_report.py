import csv
import hashlib
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

import wherefrom
from wherefrom.evaluation.compare import Comparison
from wherefrom.evaluation.report import Viewport, median_by_cell
from wherefrom.evaluation.results import Cost, DatasetStats, InputRecord, Result, record_inputs
from wherefrom.items import to_items

MARKUP = '<script>alert("x")</script> & $a_$'
NAN = float("nan")


class Page(HTMLParser):
    """The tags, the addresses, the text, and each table's cells by its id."""

    def __init__(self, folder):
        super().__init__()
        self.tags, self.addresses, self.text, self.tables = set(), [], "", {}
        self._id = self._cells = None
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]
        if tag == "section":
            self._id = dict(attributes).get("id")
        elif tag == "tr":
            self.tables.setdefault(self._id, []).append([])
        elif tag in ("td", "th", "small"):
            self._cells = self.tables[self._id][-1]
            self._cells.append("")

    def handle_endtag(self, tag):
        self._cells = None

    def handle_data(self, text):
        self.text += text
        if self._cells:
            self._cells[-1] += text


def read(folder, name):
    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture(scope="module")
def comparison():
    tags = [["a"], ["a", "b", "c"], [], ["a", "b"]]
    rows = pl.DataFrame({"id": list("1234"), "owner": list("ppqr"), "tags": tags, "lat": 38.7, "lon": -9.1})
    rows, training = to_items(rows).frame, DatasetStats()
    training.add(rows[:2])
    training.add(rows[:1].with_columns(owner=pl.lit("z")))
    errors = {"fusion": [0.05, 1.0, 30.0, 2_000.0], "irisa-basic": [5.0, 500.0, 5_000.0, NAN]}
    results = {
        "fusion": Result(
            np.array(errors["fusion"]), np.array([1, 0.5, 40, 3e3]), Cost(1.5, 2, 0, 12e8, None)
        ),
        "irisa-basic": Result(np.array(errors["irisa-basic"]), np.full(4, NAN)),
    }
    inputs = (InputRecord("test", MARKUP, 1_234, "ab"),)
    failures = {"davies": MARKUP}
    return Comparison(
        results=results, rows=rows, training=training, inputs=inputs, always=True, failures=failures
    )


@pytest.fixture(scope="module")
def folder(comparison, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "out"
    comparison.save(folder)
    return folder


def test_every_table_on_the_page_equals_its_csv_file(folder):
    def plain(cell):
        is_figure = re.fullmatch(r"(-?[\d.,]+|inf)( to (-?[\d.,]+|inf))?|–", cell)
        return cell.replace(",", "").replace("–", "").split(" to ") if is_figure else [cell]

    tables = Page(folder).tables
    assert len(tables) == 14
    for name, (header, *rows) in tables.items():
        csv_header, *csv_rows = read(folder, name)
        assert header == [column for column in csv_header if not column.endswith((" low", " high"))]
        assert [[part for cell in row for part in plain(cell)] for row in rows] == csv_rows
        assert {len(row) for row in csv_rows} == {len(csv_header)}


def test_the_figures_in_the_tables(folder):
    accuracy = pl.read_csv(folder / "accuracy.csv").select("1 km", "10 km", "Median km", "Answered %")
    assert accuracy.rows() == [(25, 50, 15.5, 100), (0, 25, 2_750, 75)]
    assert pl.read_csv(folder / "differences.csv")["100 km"].to_list() == [-50]
    assert read(folder, "tavares-table-1")[1:] == [
        ["Photos", "3", "4"],
        ["Photos without tags", "0", "1"],
        ["Tags", "5", "6"],
        ["Average tags a photo", "1.667", "2.000"],
        ["Standard deviation", "0.943", "0.816"],
        ["Owners", "2", "3"],
    ]
    assert read(folder, "tavares-table-2")[4] == ["Average km", "507.76"]
    assert read(folder, "tavares-table-4")[1:] == [["fusion", "25.00", "50.00", "75.00", "15.50"]]
    assert read(folder, "irisa-table-1")[::5] == [
        ["Accuracy", "irisa-basic", "fusion"],
        ["10000 km %", "75.00", "100.00"],
    ]
    assert read(folder, "irisa-table-1-published")[1] == ["1 km %", "23.36", "17.22", "0.74"]
    assert read(folder, "radii")[1::6] == [
        ["fusion", "0 to 1 km", "2", "50.00", "50.00"],
        ["fusion", "any", "4", "100.00", "75.00"],
    ]
    assert read(folder, "costs")[1:] == [["fusion", "1.50", "2.00", "0.00", "1200", ""]]


def test_the_figures_behind_the_pictures(folder):
    assert ["1.0000", "3", "4"] in read(folder, "tavares-figure-1")
    assert ["10000.0000", "0", "1"] in read(folder, "tavares-figure-1")
    assert ["1.0000", "25.00", "0.00"] in read(folder, "irisa-figure-1")
    assert read(folder, "errors")[-1] == ["4", "2000.0000", ""]


def test_the_page_stands_alone_and_shows_markup_as_text(folder):
    page = Page(folder)
    assert "script" not in page.tags and page.text.count(MARKUP) == 3
    assert sum(address.startswith("data:image/") for address in page.addresses) == 3
    linked = {address for address in page.addresses if not address.startswith("data:")}
    assert linked == {file.name for file in folder.glob("*.csv")}


def test_the_page_warns_and_marks_what_is_published(folder):
    text = Page(folder).text
    opening = text[: text.index("Percent of test rows")]
    assert "share owners: 1 of the test's 3, with 2 of its 4 rows" in opening and "davies failed" in opening
    assert text.count("As published, not measured here") == 4


def test_only_overwrite_replaces_a_report_and_with_the_same_bytes(comparison, folder):
    page = (folder / "report.html").read_bytes()
    with pytest.raises(wherefrom.OutputError, match="--overwrite"):
        comparison.save(folder)
    comparison.save(folder, overwrite=True)
    assert (folder / "report.html").read_bytes() == page


def test_a_report_on_one_row_of_predictions(tmp_path):
    truth = tmp_path / "truth.csv"
    truth.write_text("id,lat,lon\n1,90,180\n")
    unanswered = pl.DataFrame({"id": [1], "estimated_latitude": None, "estimated_longitude": None})
    wherefrom.evaluate(truth, predictions=unanswered, report=tmp_path / "out")
    assert read(tmp_path / "out", "accuracy")[1] == ["predictions", *["0.00"] * 6, "inf", "", "0.00"]
    digest = hashlib.sha256(truth.read_bytes()).hexdigest()
    assert read(tmp_path / "out", "inputs")[1] == ["test", "truth.csv", "20", digest]
    assert str(tmp_path) not in Page(tmp_path / "out").text


def test_a_folder_is_hashed_by_its_files(tmp_path):
    (tmp_path / "1.xml").write_bytes(b"abc")
    listing = f"{hashlib.sha256(b'abc').hexdigest()}  1.xml\n".encode()
    (record,) = record_inputs({"test": [tmp_path], "positions": None})
    assert (record.size_bytes, record.sha256) == (3, hashlib.sha256(listing).hexdigest())


@pytest.mark.parametrize(
    ("latitude", "longitude", "widest"),
    [
        ([38.7], [-9.1], 1),
        ([-17, -18], [179, -179], 4),
        ([51, 52], [-1, 1], 5),
        ([89.9, 90], [0, 10], 15),
        ([40, -33, 35, 21], [-74, 151, 139, -158], 360),
    ],
)
def test_the_map_zooms_to_the_rows(latitude, longitude, widest):
    view = Viewport.around(np.array(latitude), np.array(longitude))
    assert view.east - view.west <= widest and view.unwrapped(np.array(longitude)).max() < view.east
    assert -90 <= view.south <= min(latitude) and max(latitude) <= view.north <= 90


def test_a_stray_row_does_not_widen_the_map():
    view = Viewport.around(np.append(np.linspace(45, 46, 500), -33), np.append(np.linspace(4, 5, 500), 151))
    assert view.south > 44 and view.east < 7


def test_a_dot_has_the_median_of_its_cell():
    errors = pl.DataFrame({"x": [1, 2, 3, 25], "y": 1.0, "error": [1, 900, 4, 7]})
    cells = median_by_cell(errors, Viewport(0, 100, 0, 50), across=10)
    assert cells.select("x", "error", "rows").rows() == [(2, 4, 3), (25, 7, 1)]


def test_no_id_or_file_name_becomes_a_formula(comparison, tmp_path):
    rows = comparison.rows.with_columns(id="=HYPERLINK(" + pl.col("id") + ")")
    replace(comparison, rows=rows, inputs=(InputRecord("test", "=A1.csv", 1, "ab"),)).save(tmp_path / "out")
    assert read(tmp_path / "out", "errors")[1][0] == "'=HYPERLINK(1)"
    assert "'=A1.csv" in read(tmp_path / "out", "inputs")[1]
