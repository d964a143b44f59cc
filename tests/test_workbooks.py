"""Workbooks come back with everything that they held."""

from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
from xlsxwriter import Workbook

from wherefrom.formats import read_table
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.pipeline import locate


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def catalogue():
    with Workbook("in.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Ask Ana")
        sheet = book.add_worksheet("Prints")
        sheet.merge_range("A1:H1", "The collection")
        headers = ["id", "title", "evidence", "price"]
        sheet.add_table("A3:D5", {"columns": [{"header": header} for header in headers]})
        sheet.write_row("A4", [1, "Kyoto <temple> & _x0041_", "a stamp"])
        sheet.write_row("A5", [2, "Lisboa", None])
        sheet.write_url("B5", "https://example.org/2", string="Lisboa")
        sheet.write_formula("D4", "=A4*2.5", book.add_format({"num_format": "0.00"}), 2.5)
        sheet.insert_textbox("A9", "A shape")
    return Path("in.xlsx")


def files(path):
    with ZipFile(path) as book:
        return {name: book.read(name) for name in book.namelist()}


@pytest.mark.parametrize("room", [0, 10**9])
def test_a_workbook_only_gains_columns(catalogue, command, monkeypatch, room):
    monkeypatch.setattr(locate, "memory_for_rows", lambda resources: room)
    before = files(catalogue)
    for _ in range(2):
        command("locate in.xlsx -o in.xlsx --overwrite")
        changed = {name for name, content in files(catalogue).items() if content != before.pop(name, None)}
        assert changed <= {"xl/worksheets/sheet2.xml", "xl/tables/table1.xml"}
        assert not before
        before = files(catalogue)
        sheet = openpyxl.load_workbook(catalogue)["Prints"]
        headers = ["id", "title", "evidence_original", "price", *ESTIMATE_COLUMNS]
        assert [cell.value for cell in sheet[3]] == headers
        assert (sheet.tables["Table1"].ref, sheet.tables["Table1"].column_names) == ("A3:L5", headers)
        assert (sheet["D4"].value, sheet["D4"].number_format) == ("=A4*2.5", "0.00")
        assert sheet["B5"].hyperlink.target == "https://example.org/2"
        frame = read_table(catalogue).frame
        assert frame["evidence_original", "price"].row(0) == ("a stamp", 2.5)
        assert frame["estimated_latitude"].round().to_list() == [35, 39]


@pytest.mark.parametrize(
    "line",
    [
        "locate in.xlsx --only ids.csv -o in.xlsx",
        "locate in.xlsx more.csv -o in.xlsx",
        "locate more.csv in.xlsx -o in.xlsx",
    ],
)
def test_a_workbook_is_not_replaced_by_less(catalogue, command, line):
    Path("ids.csv").write_text("id\n1\n")
    Path("more.csv").write_text("id,title\n3,Oslo\n")
    before = catalogue.read_bytes()
    assert "would be lost" in command(f"{line} --overwrite", status=1).err
    assert catalogue.read_bytes() == before


@pytest.mark.parametrize(("stray", "text"), [("XFD5000", " "), ("XFD1048576", " "), ("XFD3", "x")])
def test_merged_cells_and_a_stray_one(command, stray, text):
    with Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["id", "city"])
        sheet.write_column("B3", [1, 2, 3])
        sheet.merge_range("C3:C4", "Kyoto")
        sheet.write("XFC900", " ")
        sheet.write(stray, text)
    table = read_table("in.xlsx")
    assert table.frame["id", "city"].rows() == [(1, "Kyoto"), (2, "Kyoto"), (3, None)]
    assert table.lines.to_list() == [3, 4, 5]
    command("locate in.xlsx -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (sheet["D2"].value, round(sheet["D4"].value), sheet[stray].value) == (
        ESTIMATE_COLUMNS[0],
        35,
        text,
    )


def test_open_document():
    def cell(text, more=""):
        return (
            f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'
        )

    rows = [
        cell("id") + cell("city"),
        cell("a") + cell("Köln", 'table:number-rows-spanned="2"'),
        cell("b") + "<table:covered-table-cell/>",
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with ZipFile("in.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="A">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert read_table("in.ods").frame.rows() == [("a", "Köln"), ("b", "Köln")]


def test_chosen_rows_go_to_a_new_workbook(catalogue, command):
    Path("ids.csv").write_text("id\n2\n")
    command("locate in.xlsx --only ids.csv -o out.xlsx")
    assert read_table("out.xlsx").frame["title"].to_list() == ["Lisboa"]
