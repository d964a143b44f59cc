"""Excel workbooks."""

import io
import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from typing import IO, Any

import polars as pl

from wherefrom.errors import InputError, OutputError
from wherefrom.formats.flat import flatten
from wherefrom.formats.header import ROWS_SEARCHED, find_header, known_names, unique_names
from wherefrom.formats.table import Table
from wherefrom.formats.values import text_column, uniform_column

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_REMEDY = "Write .csv or .parquet instead."
_MAX_EXACT_NUMBER = 10**15
_NUMBER_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}

Rows = Sequence[Sequence[object]]


def read(data: bytes, name: str) -> Table:
    rows, header_index, notes = _choose_sheet(data, name)
    lines = [line for line, row in enumerate(rows, 1) if line > header_index + 1 and not _is_empty(row)]
    header, columns = [], []
    for index, title in enumerate(_texts(rows[header_index])):
        cells = [_value(rows[line - 1][index]) for line in lines]
        if title or any(cell is not None for cell in cells):
            header.append(title)
            columns.append(cells)
    names, originals = unique_names(header)
    series, mixed = [], {}
    for column_name, cells in zip(names, columns, strict=True):
        column = uniform_column(column_name, cells)
        if column is None:
            column, mixed[column_name] = text_column(column_name, cells), cells
        series.append(column)
    numbers = pl.Series(lines, dtype=pl.Int64)
    return Table(pl.DataFrame(series), name, numbers, notes, headers=originals, mixed_cells=mixed)


def _choose_sheet(data: bytes, name: str) -> tuple[Rows, int, list[str]]:
    """The rows and header index of the visible sheet with the most columns that we know."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    tables = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                top = [_texts(row) for row in sheet.to_python(skip_empty_area=False, nrows=ROWS_SEARCHED)]
                if (index := find_header(top)) is not None:
                    tables.append((known_names(top[index]), sheet, index))
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as an Excel workbook: {error}") from error
    if not tables:
        raise InputError(f"{name} is empty. It needs a header row, such as: id, tags")
    _, sheet, index = max(tables, key=lambda table: table[0])
    notes = [f"{name}: only the sheet {sheet.name!r} is read"] if len(tables) > 1 else []
    return sheet.to_python(skip_empty_area=False), index, notes


def _value(cell: object) -> object:
    """Excel keeps whole numbers as floats."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _MAX_EXACT_NUMBER:
        return int(cell)
    return None if cell == "" else cell


def _texts(row: Sequence[object]) -> list[str]:
    return ["" if cell == "" else str(_value(cell)) for cell in row]


def _is_empty(row: Sequence[object]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in row)


def write(frames: Iterable[pl.DataFrame], stream: IO[bytes], like: Table) -> None:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    flat = (flatten(frame, like.lists_with_commas) for frame in frames)
    first = next(flat)
    _check_limits(first, 0)
    with Workbook(stream, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        styles = {kind: book.add_format({"num_format": code}) for kind, code in _NUMBER_FORMATS.items()}
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, first.width - 1, 19)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        for index, header in enumerate(like.header_row(first)):
            _write_cell(sheet, 0, index, header or None, styles)
        row = 0
        for frame in chain([first], flat):
            if frame is not first:
                _check_limits(frame, row)
            for cells in zip(*(_typed_cells(column, like) for column in frame), strict=True):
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


def _typed_cells(column: pl.Series, like: Table) -> Sequence[object]:
    if column.name in like.mixed_cells and column.equals(like.frame.get_column(column.name)):
        return like.mixed_cells[column.name]
    return column.to_list()


def _write_cell(sheet: Any, row: int, column: int, cell: object, styles: dict[Any, Any]) -> None:
    """What Excel cannot hold exactly (long ids, early dates, time zones) is written as text."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, int | float | Decimal) and abs(float(cell)) < _MAX_EXACT_NUMBER:
        sheet.write_number(row, column, cell)
    elif type(cell) in styles and getattr(cell, "year", 1901) > 1900 and not getattr(cell, "tzinfo", None):
        sheet.write_datetime(row, column, cell, styles[type(cell)])
    elif (text := str(cell)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this text for markup of its own.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
