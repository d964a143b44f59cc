import csv
import gzip
import io
import json
import sys
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wherefrom.errors import InputError, OutputError
from wherefrom.formats import check_target, read_batches, read_table, write_table
from wherefrom.formats.csv import parse_delimited
from wherefrom.formats.streams import Block
from wherefrom.items import Problem, to_items

CLEAN = 'id,title,tags\n00123,Köln,"dom, rhein"\n2,São Paulo,NA\n'
ROWS = [("00123", "Köln", "dom, rhein"), ("2", "São Paulo", "NA")]
SEMICOLONS = "id;title;tags\n00123;Köln;dom, rhein\n2;São Paulo;NA\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, name="photos.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(name)

    return save_and_read


def workbook(*rows):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace(',"', ', "'),
        "My photos,,\nDate:,2024-01-01,\n\n" + CLEAN,
        "Photos, by town\n" + SEMICOLONS,
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        SEMICOLONS.replace(";", "|"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_files_as_people_save_them(read, content):
    frame = read(content).frame
    assert frame.columns == ["id", "title", "tags"]
    assert frame.rows() == ROWS


@pytest.mark.parametrize(
    "text", ["é", "€", "横浜＆鎌倉 0179", "東京", "Москва", "😀😀", "48°51′N", "“Paris” – 5€"]
)
def test_short_utf8(read, text):
    assert read(f"id,tags\n1,{text}\n").frame.rows() == [("1", text)]


def test_one_column_is_not_split(read):
    table = read('tags\nparis, texas\n"rome, italy"\n""\ncity, country\n')
    assert table.frame["tags"].to_list() == ["paris, texas", "rome, italy", "", "city, country"]
    assert table.problems == []


def test_a_row_of_data_is_not_taken_for_the_header(read):
    assert read("nr,words\n1,city\n2,date\n").frame.columns == ["nr", "words"]
    assert read("Holiday\nnr;words;x\n1;a, b;2\n").frame.columns == ["nr", "words", "x"]


def test_lines_count_titles_gaps_and_two_line_cells(read):
    table = read('Title\n\nid,tags\n1,"a\nb"\n\n2,c\n')
    assert table.lines.to_list() == [4, 7]
    assert table.describe(Problem(1, "odd")) == "photos.csv, line 7: odd"


def test_bad_rows_are_named_and_keep_their_place(read):
    table = read('id,tags\n1,a,b\n2,"open\n3,5" nail\n4,"x\ny"\n5\n6,"new york" night\n7,z,,\n8,"end')
    assert table.frame["id"].to_list() == list("12345678")
    assert table.frame["tags"].to_list() == [
        *("a,b", '"open', '5" nail', "x\ny"),
        *(None, '"new york" night', "z", '"end'),
    ]
    assert [problem.split(":")[0] for problem in table.problems] == [
        f"photos.csv, line {line}" for line in (2, 3, 10)
    ]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.text('ab ,;"\n\r', max_size=8), max_size=5), st.sampled_from(",;\t"))
def test_reads_what_the_csv_module_writes(cells, separator):
    rows = [(str(number), cell) for number, cell in enumerate(cells)]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([("id", "tags"), *rows])
    table = next(parse_delimited([Block(stream.getvalue().encode(), "t")]))
    assert table.frame.fill_null("").rows() == rows
    assert table.problems == []


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text('ab ,"\n\r', max_size=30))
def test_no_text_is_lost_however_broken(body):
    frame = next(parse_delimited([Block(f"id,tags\n{body}".encode(), "t")])).frame
    letters = "".join(cell or "" for row in frame.rows() for cell in row)
    assert list(filter(str.isalpha, letters)) == list(filter(str.isalpha, body))


def test_a_spreadsheet_comes_back_alike(read, tmp_path):
    table = read('\ufeffid;;tags;tags;lat\r\n00123;NA;"two\nlines";=1+1;48,85\r\n')
    added = table.frame.with_columns(radius_km=-1.5, evidence=pl.lit("=cmd()"), town=pl.lit("@x"))
    write_table(added, "out.csv", template=table)
    assert (tmp_path / "out.csv").read_bytes().decode() == (
        "\ufeffid;;tags;tags;lat;radius_km;evidence;town\r\n"
        "00123;NA;\"two\nlines\";=1+1;48,85;-1,5;'=cmd();'@x\r\n"
    )


@pytest.mark.parametrize(
    "ending", ["csv", "TSV", "xlsx", "Parquet", "jsonl", "csv.GZ", "tsv.bz2", "jsonl.xz", "csv.zst"]
)
def test_round_trip_by_file_and_standard_input(read, ending, tmp_path, monkeypatch):
    write_table(read(CLEAN).frame, f"out[1].{ending}")
    assert read_table(f"out[1].{ending}").frame.rows() == ROWS
    assert [batch.frame.rows() for batch in read_batches(f"out[1].{ending}", rows=1)] == [ROWS[:1], ROWS[1:]]
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO((tmp_path / f"out[1].{ending}").read_bytes()))
    )
    assert read_table("-").frame.rows() == ROWS


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_a_table_with_no_rows_keeps_its_columns(read, ending):
    write_table(read("id,tags\n").frame, f"out.{ending}")
    assert [(batch.frame.columns, batch.frame.height) for batch in read_batches(f"out.{ending}")] == [
        (["id", "tags"], 0)
    ]


def test_batches_name_rows_of_the_whole_file():
    pl.DataFrame({"tags": list("abcde")}).write_parquet("a.parquet")
    *_, last = read_batches("a.parquet", rows=2)
    assert last.describe(Problem(0, "odd")) == "a.parquet, row 5: odd"


def test_standard_output_is_flat_csv(capsys):
    write_table(pl.DataFrame({"tags": [["a", "b"]], "exif": [{"iso": 100}], "hash": [b"\xff"]}), None)
    assert capsys.readouterr().out == 'tags,exif,hash\n"a, b","{""iso"":100}",ff\n'


def test_xlsx_keeps_types_and_writes_no_formula_or_link(read):
    header = ("id", "tags", "taken", "lat", "seen")
    rows = [("00123", "oslo", datetime(2019, 5, 1, 10), 48.85, True), (7, 2019, None, "NA", False)]
    table = read(workbook(["My photos"], [], header, rows[0], [], rows[1]), "in.xlsx")
    assert table.lines.to_list() == [4, 6]
    assert to_items(table.frame).frame["tags"].to_list() == [["oslo"], ["2019"]]
    added = {"evidence": ["=1+1", "http://example.org"], "note": ["{=A1}", "<r>a</r>"]}
    write_table(table.frame.hstack(pl.DataFrame(added)), "out.xlsx", template=table)
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert list(sheet.values) == [
        (*header, *added),
        (*rows[0], "=1+1", "{=A1}"),
        (*rows[1], "http://example.org", "<r>a</r>"),
    ]
    assert not any(cell.data_type == "f" or cell.hyperlink for row in sheet for cell in row)


def test_xlsx_loses_nothing_silently(tmp_path):
    write_table(pl.DataFrame({"id": [2**60], "taken": [date(1890, 1, 2)]}), "a.xlsx")
    assert read_table("a.xlsx").frame.rows() == [(str(2**60), "1890-01-02")]
    with pytest.raises(OutputError, match="32,767"):
        write_table(pl.DataFrame({"title": ["x" * 40_000]}), "b.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlsx"]


def test_a_broken_json_line_keeps_its_place(read):
    table = read('{"id": 1, "tags": ["a"]}\n\n{"id": 2, "ta\n[3]\n{"id": 4, "title": "\\ud83d"}\n', "a.jsonl")
    assert table.frame.rows() == [(1, ["a"], None), (None, None, None), (None, None, None), (4, None, "?")]
    assert [problem.split(":")[0] for problem in table.problems] == ["a.jsonl, line 3", "a.jsonl, line 4"]


@pytest.mark.parametrize(("second", "tags"), [('"b, c"', ["b", "c"]), ('["b", 2019]', ["b", "2019"])])
def test_json_tags_of_mixed_types(read, second, tags):
    table = read(f'{{"tags": ["a"]}}\n{{"tags": {second}}}\n', "a.jsonl")
    assert to_items(table.frame).frame["tags"].to_list() == [["a"], tags]


def test_geojson(tmp_path):
    frame = pl.DataFrame(
        {"type": ["a\nb", "c"], "estimated_latitude": [38.7, None], "estimated_longitude": [-9.1, None]}
    )
    write_table(frame, "out.geojson")
    assert json.loads((tmp_path / "out.geojson").read_text()) == {
        "type": "FeatureCollection",
        "features": [
            {"type": "Feature", "geometry": geometry, "properties": row}
            for geometry, row in zip(
                [{"type": "Point", "coordinates": [-9.1, 38.7]}, None], frame.to_dicts(), strict=True
            )
        ],
    }
    write_table(frame.clear(), "none.geojson")
    assert json.loads((tmp_path / "none.geojson").read_text())["features"] == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "\n,,\n", "empty"),
        ("a.csv", bytes(range(256)) * 3, "Save it again as UTF-8"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:30], "cut short"),
        ("a.parquet", "id,tags", "as Parquet"),
        ("a.xlsx", "PK\x03\x04 cut", "as an Excel workbook"),
        ("a.jsonl", "", "no JSON objects"),
        ("a.jsonl", "id,tags", "no JSON objects"),
        ("a.pdf", "x", r"Use one of \.csv"),
    ],
)
def test_unreadable_files(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_a_missing_file():
    with pytest.raises(InputError, match=r"no file a\.parquet"):
        next(read_batches("a.parquet"))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("photos.csv", "--overwrite"),
        ("a.doc", r"\.geojson"),
        ("x/a.csv", "no folder"),
        ("a.xlsx.gz", "already"),
    ],
)
def test_bad_targets(read, target, message):
    table = read(CLEAN)
    with pytest.raises(OutputError, match=message):
        check_target(target, overwrite=False)
    with pytest.raises(OutputError, match=message):
        write_table(table.frame.head(1), target)
    assert read_table("photos.csv").frame.rows() == ROWS


def test_overwrite(read):
    write_table(read(CLEAN).frame.head(1), "photos.csv", overwrite=True)
    assert read_table("photos.csv").frame.rows() == ROWS[:1]
