"""Writing Excel workbooks: a new one, or the input's with columns added.

Libraries that load and save a workbook drop what they do not know, such as shapes and the values of formulas.
"""

import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, count, islice
from typing import IO, Any, TypeAlias
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZipFile

import polars as pl

from wherefrom.errors import OutputError
from wherefrom.formats.table import Sheet, Table, flatten
from wherefrom.formats.workbooks import (
    MAX_EXACT_NUMBER,
    column_letters,
    column_number,
    related,
    sheet_parts,
    write_copy,
)
from wherefrom.items.columns import ADDED_COLUMNS

_ROW = re.compile(rb"<((?:\w+:)?)row(\s[^>]*?)??(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(rb"<((?:\w+:)?)c(\s[^>]*?)??(?:/>|>(.*?)</\1c>)", re.DOTALL)
_REFERENCE = re.compile(rb"""\sr=["']([A-Z]*)(\d+)["']""")
_STYLE = re.compile(rb"""\ss=["']\d+["']""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_AREA = rb"""(<(?:\w+:)?(?:%s)\s(?:[^>]*?\s)??ref=["'])([A-Z]+)(\d+)(?::([A-Z]+)(\d+))?"""
# What XML cannot hold is written as _x001B_, and so text that looks like that needs it too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Cells: TypeAlias = Mapping[int, object]  # by column

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_REMEDY = "Write .csv or .parquet instead."
_NUMBER_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}


def _has_same_rows(frame: pl.DataFrame, sheet: Sheet) -> bool:
    """Whether the frame is the sheet's table with nothing but estimates added or replaced."""
    if frame.height != sheet.frame.height or frame.width < sheet.frame.width:
        return False
    if not set(frame.columns[sheet.frame.width :]) <= set(ADDED_COLUMNS):
        return False
    return all(
        new.name in ADDED_COLUMNS or new.equals(old) for old, new in zip(sheet.frame, frame, strict=False)
    )


def refuse_to_replace(sheet: Sheet, name: str) -> None:
    """Unless the workbook holds nothing but its table's values."""
    with ZipFile(io.BytesIO(sheet.workbook)) as book:
        xml = book.read(sheet.part)
        if len(sheet_parts(book)) > 1 or related(book, sheet.part) or _FORMULA.search(xml):
            raise OutputError(
                f"{name} will not be replaced by a table with other rows, as its other sheets, links or "
                "formulas would be lost. Write to another file."
            )


def _write_into_workbook(frame: pl.DataFrame, sheet: Sheet, stream: IO[bytes]) -> None:
    """For a frame that `_has_same_rows`."""
    with ZipFile(io.BytesIO(sheet.workbook)) as book:
        xml = book.read(sheet.part)
        added = _free_columns(xml, sheet, frame.width - sheet.frame.width)
        places = dict(zip(frame.columns, [*sheet.columns, *added], strict=True))
        headers = {place: name for name, place in places.items() if name not in sheet.frame.columns}
        headers |= {place: name for name, place in places.items() if place in added}
        same = {new.name for old, new in zip(sheet.frame, frame, strict=False) if new.equals(old)}
        written = [name for name in frame.columns if name not in same]
        rows: dict[int, Cells] = {
            line: {places[name]: cell for name, cell in zip(written, cells, strict=True)}
            for line, cells in zip(sheet.lines, frame.select(written).iter_rows(), strict=bool(written))
        }
        changed = {sheet.part: _widened(_with_cells(xml, rows, sheet, headers), sheet, added)}
        for kind, part in related(book, sheet.part).values():
            if kind == "table":
                changed[part] = _with_headers(book.read(part), sheet, headers, added)
        write_copy(book, changed, stream)


def _numbered_rows(xml: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    line = 0
    for row in _ROW.finditer(xml):
        line = int(found[2]) if (found := _REFERENCE.search(row[2] or b"")) else line + 1
        yield line, row


def _numbered_cells(row: re.Match[bytes]) -> Iterator[tuple[int, re.Match[bytes]]]:
    column = 0
    for cell in _CELL.finditer(row[3] or b""):
        column = column_number(found[1]) if (found := _REFERENCE.search(cell[2] or b"")) else column + 1
        yield column, cell


def _free_columns(xml: bytes, sheet: Sheet, wanted: int) -> list[int]:
    """The first to the right of the headers that hold nothing, from the header's row down."""
    used, last_header = set(sheet.columns), 0
    for line, row in _numbered_rows(xml):
        if line >= sheet.header_line:
            filled = [column for column, cell in _numbered_cells(row) if cell[3]]
            used.update(filled)
            if line == sheet.header_line:
                last_header = max(set(filled).intersection(sheet.columns), default=0)
    for _, left, _, right, bottom in re.findall(_AREA % b"mergeCell", xml):
        if right and int(bottom) >= sheet.header_line:
            used.update(range(column_number(left), column_number(right) + 1))
    free = list(islice((column for column in count(last_header + 1) if column not in used), wanted))
    if free and free[-1] > _MAX_COLUMNS:
        raise OutputError(f"The sheet has no room for more columns. {_REMEDY}")
    return free


def _with_cells(xml: bytes, rows: Mapping[int, Cells], sheet: Sheet, headers: Cells) -> bytes:
    pieces, done = [], 0
    letters = {column: column_letters(column) for column in (*headers, *next(iter(rows.values()), {}))}
    for line, row in _numbered_rows(xml):
        is_header = line == sheet.header_line
        if not (values := headers if is_header else rows.get(line)):
            continue
        prefix, old = row[1], dict(_numbered_cells(row))
        cells = {column: cell[0] for column, cell in old.items()}
        for column, value in values.items():
            if column in old and _FORMULA.search(cells[column]):
                continue
            # A cell keeps its look, and a new header looks like the one before it.
            model = old.get(column) if column in sheet.columns else None
            if is_header and not model:
                model = old.get(max((each for each in sheet.columns if each < column), default=0))
            style = _STYLE.search(model[2] or b"") if model else None
            opening = b'<%sc r="%s%d"%s' % (prefix, letters[column], line, style[0] if style else b"")
            cells[column] = opening + _content(value, prefix.decode()).encode()
        attributes = re.sub(rb"""\sspans=["'][^"']*["']""", b"", row[2] or b"")
        body = b"".join(cells[column] for column in sorted(cells))
        pieces += [xml[done : row.start()], b"<%srow%s>%s</%srow>" % (prefix, attributes, body, prefix)]
        done = row.end()
    return b"".join([*pieces, xml[done:]])


def _content(value: object, x: str) -> str:
    """The rest of a cell's element. `x` is the sheet's namespace prefix."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "/>"
    if isinstance(value, int | float) and math.isfinite(value):
        return f"><{x}v>{value}</{x}v></{x}c>"
    text = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)))
    return f' t="inlineStr"><{x}is><{x}t xml:space="preserve">{text}</{x}t></{x}is></{x}c>'


def _widened(xml: bytes, sheet: Sheet, added: Sequence[int]) -> bytes:
    """A filter or table must take in the new columns, or sorting would part rows from their estimates."""

    def widen(area: re.Match[bytes]) -> bytes:
        right, bottom = column_number(area[4] or area[2]), area[5] or area[3]
        if b"dimension" not in area[1] and int(area[3]) != sheet.header_line:
            return area[0]
        return b"%s%s%s:%s%s" % (*area.group(1, 2, 3), column_letters(max(right, *added)), bottom)

    return re.sub(_AREA % b"dimension|autoFilter|table", widen, xml) if added else xml


def _with_headers(xml: bytes, sheet: Sheet, headers: Mapping[int, str], added: Sequence[int]) -> bytes:
    """An Excel table lists its headers, and is taken for damaged if they differ from the cells."""
    area = re.search(_AREA % b"table", xml)
    if not area or int(area[3]) != sheet.header_line:
        return xml
    left, right = column_number(area[2]), column_number(area[4] or area[2])
    places = count(left)

    def rename(found: re.Match[bytes]) -> bytes:
        name = headers.get(next(places))
        return found[1] + quoteattr(name).encode() if name else found[0]

    xml = re.sub(rb"""(<(?:\w+:)?tableColumn\s(?:[^>]*?\s)??name=)(?:"[^"]*"|'[^']*')""", rename, xml)
    names = {
        name.casefold()
        for place, name in zip(sheet.columns, sheet.frame.columns, strict=True)
        if place not in headers
    }
    if list(added) != list(range(right + 1, right + 1 + len(added))) or names & set(map(headers.get, added)):
        return xml
    last_id = max(map(int, re.findall(rb"""\sid=["'](\d+)""", xml)), default=0)
    more = b"".join(
        rb'<\1tableColumn id="%d" name="%s"/>' % (last_id + number, headers[place].encode())
        for number, place in enumerate(added, 1)
    )
    xml = re.sub(rb"</((?:\w+:)?)tableColumns>", more + rb"\g<0>", xml)
    xml = re.sub(rb"""(tableColumns\s+count=["'])\d+""", rb"\g<1>%d" % (right - left + 1 + len(added)), xml)
    return _widened(xml, sheet, added)


def write(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table) -> None:
    """Into a copy of the input's workbook if these are its rows, or else into a new one."""
    if template.sheet and not template.is_for_sharing:
        whole = pl.concat(frames, how="vertical_relaxed")
        if _has_same_rows(whole, template.sheet):
            _check_limits(whole[:, template.sheet.frame.width :], 0)
            _write_into_workbook(whole, template.sheet, stream)
            return
        if template.sheet.is_target:
            refuse_to_replace(template.sheet, template.name)
        frames = [whole]
    _write_new(frames, stream, template)


def _write_new(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table) -> None:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    flat = (flatten(frame, template.lists_with_commas) for frame in frames)
    first = next(flat)
    _check_limits(first, 0)
    with Workbook(stream, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        styles = {kind: book.add_format({"num_format": code}) for kind, code in _NUMBER_FORMATS.items()}
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, first.width - 1, 19)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        for index, header in enumerate(template.header_row(first)):
            _write_cell(sheet, 0, index, header or None, styles)
        row = 0
        for frame in chain([first], flat):
            if frame is not first:
                _check_limits(frame, row)
            for cells in zip(*(_typed_cells(column, template) for column in frame), strict=True):
                row += 1
                for index, cell in enumerate(cells):
                    _write_cell(sheet, row, index, cell, styles)


def check_size(rows: int, columns: int = 0) -> None:
    if rows > _MAX_ROWS or columns > _MAX_COLUMNS:
        raise OutputError(f"An Excel sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns. {_REMEDY}")


def _check_limits(frame: pl.DataFrame, rows_before: int) -> None:
    check_size(rows_before + frame.height, frame.width)
    for column in frame:
        if column.dtype == pl.String and (column.str.len_chars() > _MAX_CHARACTERS).any():
            raise OutputError(
                f"An Excel cell holds {_MAX_CHARACTERS:,} characters, and one in {column.name!r} has more. "
                f"{_REMEDY}"
            )


def _typed_cells(column: pl.Series, template: Table) -> Sequence[object]:
    if column.name in template.mixed_cells and column.equals(template.frame.get_column(column.name)):
        return template.mixed_cells[column.name]
    return column.to_list()


def _write_cell(sheet: Any, row: int, column: int, cell: object, styles: dict[Any, Any]) -> None:
    """What Excel cannot hold exactly (long ids, early dates, time zones) is written as text."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, int | float | Decimal) and abs(float(cell)) < MAX_EXACT_NUMBER:
        sheet.write_number(row, column, cell)
    elif type(cell) in styles and getattr(cell, "year", 1901) > 1900 and not getattr(cell, "tzinfo", None):
        sheet.write_datetime(row, column, cell, styles[type(cell)])
    elif (text := str(cell)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this text for markup of its own.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
