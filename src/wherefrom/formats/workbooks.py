"""Reading Excel and OpenDocument workbooks."""

import io
import posixpath
import re
import shutil
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import IO, TYPE_CHECKING, TypeAlias
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.table import (
    ROWS_SEARCHED,
    Sheet,
    Table,
    find_header,
    known_names,
    text_column,
    uniform_column,
    unique_names,
)

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


_TAG = rb"<(?:\w+:)?"
_CELL_REFERENCE = re.compile(rb"(" + _TAG + rb"""c\s(?:[^>]*?\s)??r=["'])([A-Z]+)(\d+)""")
_ROW_NUMBER = re.compile(rb"(" + _TAG + rb"""row\s(?:[^>]*?\s)??r=["'])(\d+)""")
_SMALL_GRID = 1_000_000  # cells

MAX_EXACT_NUMBER = 10**15
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PLAIN_WORKBOOK = b"spreadsheetml.sheet.main+xml"  # one with macros may not be called .xlsx

Area: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # the first and last row and column, from 0


def column_letters(number: int) -> bytes:
    from xlsxwriter.utility import xl_col_to_name  # type: ignore[import-untyped]

    return str(xl_col_to_name(number - 1)).encode()


@cache
def column_number(letters: bytes) -> int:
    """
    >>> column_number(b"XFD")
    16384
    """
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def related(book: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and file of each of a file's relationships, by id."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in book.namelist():
        return {}
    return {
        link.get("Id", ""): (
            link.get("Type", "").rpartition("/")[2],
            posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/"),
        )
        for link in fromstring(book.read(listing))
    }


def sheet_parts(book: ZipFile) -> dict[str, str]:
    """Each sheet's file, by its name. Empty for a workbook that is not made of XML in Excel's way."""
    main = next((part for kind, part in related(book, "").values() if kind == "officeDocument"), "")
    if not main.endswith(".xml"):
        return {}
    links, present = related(book, main), set(book.namelist())
    return {
        sheet.get("name", ""): links[value][1]
        for sheet in fromstring(book.read(main)).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value in links and links[value][1] in present
    }


def write_copy(book: ZipFile, changed: Mapping[str, bytes], stream: IO[bytes]) -> None:
    with ZipFile(stream, "w", ZIP_DEFLATED) as copy:
        for name in book.namelist():
            if name in changed:
                copy.writestr(name, changed[name])
            else:
                with book.open(name) as source, copy.open(name, "w") as target:
                    shutil.copyfileobj(source, target)


def _without_gaps(book: ZipFile, part: str) -> tuple[io.BytesIO, list[int], list[int]] | None:
    """A copy in which a mostly empty sheet is closed up, with the true numbers of its rows and columns.

    Calamine holds the whole rectangle round a sheet's cells, which one stray cell makes gigabytes large.
    """
    xml = book.read(part)
    letters = set(re.findall(rb"""\sr=["']([A-Z]+)\d""", xml))
    lines = {int(number) for _, number in _ROW_NUMBER.findall(xml)}
    columns = sorted(map(column_number, letters))
    grid = max(lines, default=1 << 20) * max(columns, default=0)
    if grid <= max(_SMALL_GRID, 2 * len(lines) * len(columns)):
        return None
    rows = sorted(lines.union(int(found[3]) for found in _CELL_REFERENCE.finditer(xml)))
    new_rows = {row: b"%d" % rank for rank, row in enumerate(rows, 1)}
    new_columns = {column: column_letters(rank) for rank, column in enumerate(columns, 1)}
    xml = _ROW_NUMBER.sub(lambda found: found[1] + new_rows[int(found[2])], xml)
    xml = _CELL_REFERENCE.sub(
        lambda found: found[1] + new_columns[column_number(found[2])] + new_rows[int(found[3])], xml
    )
    write_copy(book, {part: re.sub(_TAG + rb"dimension\s[^>]*/>", b"", xml, count=1)}, copy := io.BytesIO())
    copy.seek(0)
    return copy, rows, columns


@dataclass(frozen=True)
class _Found:
    """A sheet with a header. Its rows and columns have these numbers in the workbook, from 1."""

    sheet: "CalamineSheet"
    lines: Sequence[int]
    columns: Sequence[int]
    header_index: int
    known_names: int


def read(data: bytes, name: str) -> Table:
    from python_calamine import CalamineError

    try:
        archive = ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        is_ods = archive is not None and "content.xml" in archive.namelist()
        parts = sheet_parts(archive) if archive else {}
        tables = list(_tables(data, archive, parts, has_merges=not is_ods))
        if not tables:
            raise InputError(f"{name} is empty. It needs a header row, such as: id, tags")
        found = max(tables, key=lambda table: table.known_names)
        title = found.sheet.name
        merged = list(_ods_merges(archive, title)) if archive and is_ods else found.sheet.merged_cell_ranges
        is_plain = archive and title in parts and _PLAIN_WORKBOOK in archive.read("[Content_Types].xml")
    except (CalamineError, BadZipFile, ParseError, KeyError, zlib.error) as error:
        raise InputError(f"{name} cannot be read as an Excel workbook: {error}") from error
    rows: list[list[object]] = found.sheet.to_python(skip_empty_area=False)  # type: ignore[assignment]
    filled = [index for index in range(found.header_index + 1, len(rows)) if not _is_empty(rows[index])]
    _fill_merged(rows, merged, found)
    header, columns, numbers = [], [], []
    for index, heading in enumerate(_texts(rows[found.header_index])):
        cells = [_value(rows[row][index]) for row in filled]
        if heading.strip() or not _is_empty([cell for cell in cells if cell is not None]):
            header.append(heading)
            columns.append(cells)
            numbers.append(found.columns[index])
    names, originals = unique_names(header)
    series, mixed = [], {}
    for column_name, cells in zip(names, columns, strict=True):
        column = uniform_column(column_name, cells)
        if column is None:
            column, mixed[column_name] = text_column(column_name, cells), cells
        series.append(column)
    frame, lines = pl.DataFrame(series), [found.lines[row] for row in filled]
    header_line = found.lines[found.header_index]
    return Table(
        frame,
        name,
        pl.Series(lines, dtype=pl.Int64),
        [f"{name}: only the sheet {title!r} is read"] if len(tables) > 1 else [],
        headers=originals,
        mixed_cells=mixed,
        sheet=Sheet(data, parts[title], header_line, lines, numbers, frame) if is_plain else None,
    )


def _tables(
    data: bytes, archive: ZipFile | None, parts: dict[str, str], *, has_merges: bool
) -> Iterator[_Found]:
    """The visible sheets that are not empty."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    whole = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in whole.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
            continue
        closed_up = _without_gaps(archive, parts[about.name]) if archive and about.name in parts else None
        book = CalamineWorkbook.from_filelike(closed_up[0]) if closed_up else whole
        lines, columns = closed_up[1:] if closed_up else (range(1, 1 << 31), range(1, 1 << 31))
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=has_merges)
        top: list[list[str]] = []
        indices: list[int | None] = []
        for index, row in enumerate(sheet.to_python(skip_empty_area=False, nrows=ROWS_SEARCHED)):
            if index and lines[index] > lines[index - 1] + 1:  # an empty row sets a header apart
                top.append([""] * len(row))
                indices.append(None)
            top.append(_texts(row))
            indices.append(index)
        if (at := find_header(top)) is not None:
            yield _Found(sheet, lines, columns, indices[at] or 0, known_names(top[at]))


def _fill_merged(rows: list[list[object]], merged: Sequence[Area], found: _Found) -> None:
    """A value holds for every row that its cell spans. A header's does not reach into the data."""
    for (top, left), (bottom, _) in merged:
        first, column = bisect_left(found.lines, top + 1), bisect_left(found.columns, left + 1)
        if first >= len(rows) or column >= len(rows[first]):
            continue
        if (found.lines[first], found.columns[column]) == (top + 1, left + 1):
            end = bisect_right(found.lines, bottom + 1)
            for row in rows[
                first + 1 : min(end, found.header_index + 1) if first <= found.header_index else end
            ]:
                row[column] = rows[first][column]


def _ods_merges(archive: ZipFile, title: str) -> Iterator[Area]:
    """Calamine does not report these."""
    xml = archive.read("content.xml")
    if b"number-rows-spanned" not in xml:
        return

    def number(element: Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    sheets = (sheet for sheet in fromstring(xml).iter(f"{_ODS}table") if sheet.get(f"{_ODS}name") == title)
    top = 0
    for row in (row for sheet in sheets for row in sheet.iter(f"{_ODS}table-row")):
        left = 0
        for cell in row:
            if (spanned := number(cell, "rows-spanned")) > 1:
                yield (top, left), (top + spanned - 1, left)
            left += number(cell, "columns-repeated")
        top += number(row, "rows-repeated")


def _value(cell: object) -> object:
    """Excel keeps whole numbers as floats."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < MAX_EXACT_NUMBER:
        return int(cell)
    return None if cell == "" else cell


def _texts(row: Sequence[object]) -> list[str]:
    return ["" if cell == "" else str(_value(cell)) for cell in row]


def _is_empty(row: Sequence[object]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in row)
