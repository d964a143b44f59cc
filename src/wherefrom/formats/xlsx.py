"""Writing Excel workbooks."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from typing import IO, Any

import polars as pl

from wherefrom.errors import OutputError
from wherefrom.formats import sheet_editing
from wherefrom.formats.flat import flatten
from wherefrom.formats.table import Table
from wherefrom.formats.workbooks import MAX_EXACT_NUMBER

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_575, sheet_editing.MAX_COLUMNS, 32_767
_REMEDY = "Write .csv or .parquet instead."
_NUMBER_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}


def write(frames: Iterable[pl.DataFrame], stream: IO[bytes], like: Table) -> None:
    """Into a copy of the input's workbook if these are its rows, or else into a new one."""
    if like.sheet and not like.is_for_sharing:
        whole = pl.concat(frames, how="vertical_relaxed")
        if sheet_editing.has_same_rows(whole, like.sheet):
            _check_limits(whole[:, like.sheet.frame.width :], 0)
            sheet_editing.write(whole, like.sheet, stream)
            return
        if like.sheet.is_target:
            sheet_editing.refuse_to_replace(like.sheet, like.name)
        frames = [whole]
    _write_new(frames, stream, like)


def _write_new(frames: Iterable[pl.DataFrame], stream: IO[bytes], like: Table) -> None:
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
    elif isinstance(cell, int | float | Decimal) and abs(float(cell)) < MAX_EXACT_NUMBER:
        sheet.write_number(row, column, cell)
    elif type(cell) in styles and getattr(cell, "year", 1901) > 1900 and not getattr(cell, "tzinfo", None):
        sheet.write_datetime(row, column, cell, styles[type(cell)])
    elif (text := str(cell)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this text for markup of its own.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
