"""The files inside an Excel workbook. They are edited as bytes, so that all else in them stays as it is."""

import io
import posixpath
import re
import shutil
from collections.abc import Mapping
from functools import cache
from typing import IO
from xml.etree.ElementTree import fromstring
from zipfile import ZIP_DEFLATED, ZipFile

_TAG = rb"<(?:\w+:)?"
_CELL_REFERENCE = re.compile(rb"(" + _TAG + rb"""c\s(?:[^>]*?\s)??r=["'])([A-Z]+)(\d+)""")
_ROW_NUMBER = re.compile(rb"(" + _TAG + rb"""row\s(?:[^>]*?\s)??r=["'])(\d+)""")
_SMALL_GRID = 1_000_000  # cells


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


def without_gaps(book: ZipFile, part: str) -> tuple[io.BytesIO, list[int], list[int]] | None:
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
