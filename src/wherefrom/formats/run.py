"""Run files, in which MediaEval's entrants handed in their estimates."""

import re
from collections.abc import Iterable
from typing import IO

import polars as pl

from wherefrom.cells import as_text
from wherefrom.columns import match_columns
from wherefrom.errors import OutputError
from wherefrom.formats.lines import LONG_NUMBER, NUMBER, LineLayout, mostly_match
from wherefrom.formats.table import Table

_AXES = ("estimated_latitude", "estimated_longitude")
_COLUMNS = ("id", *_AXES, "radius_km")
_VALUE = rf" *(?:{NUMBER}|(?i:nan|null|na|none|inf|infinity))? *"


def _cells(lines: pl.Series) -> pl.DataFrame:
    cells = lines.str.split_exact(";", len(_COLUMNS) - 1).struct.rename_fields(_COLUMNS).struct.unnest()
    numbers = pl.exclude("id").str.strip_chars().str.replace(",", ".", literal=True)
    return cells.with_columns(
        pl.col("id").str.strip_chars('" '), numbers.cast(pl.Float64, strict=False).fill_nan(None)
    )


LAYOUT = LineLayout(rf"[^;]+(?:;{_VALUE}){{2,3}};?", "id;latitude;longitude[;km]", _cells)


def recognise(head: str) -> bool:
    """Stricter than the layout: a spreadsheet pads its title to `Holiday;;`, and heads columns with years."""
    if not mostly_match(head, LAYOUT.pattern):
        return False
    first = head.lstrip().splitlines()[0]
    return bool(re.search(rf"^{LONG_NUMBER}|^[0-9]+;-?[0-9]|;.*[0-9][.,][0-9]", first))


def write(frames: Iterable[pl.DataFrame], stream: IO[bytes], like: Table) -> None:
    for frame in frames:
        _write_lines(frame, stream, like)


def _write_lines(frame: pl.DataFrame, stream: IO[bytes], like: Table) -> None:
    """A row with no answer gets no line, since scorers take every line for a position."""
    if not set(_COLUMNS[1:]) <= set(frame.columns):
        raise OutputError("A run file is for estimates, and this table has none. Write .csv instead.")
    header = match_columns(frame.columns, {"id": like.id_column} if like.id_column else {}).get("id")
    answered = frame.drop_nulls(_AXES)
    ids = header and as_text(answered[header]).str.strip_chars()
    if not isinstance(ids, pl.Series) or not ids.str.contains(r"^[^;\r\n]+$").fill_null(False).all():
        raise OutputError(
            "A run file needs an id for every row, with no semicolon or line break in it. "
            "Name the ids with --column id=YOURS, or write .csv instead."
        )
    for rows in answered.select(ids.alias("id"), *_COLUMNS[1:]).iter_slices(200_000):
        text = rows.write_csv(
            include_header=False, separator=";", quote_style="never", float_scientific=False
        )
        stream.write(text.replace(";\n", "\n").encode())
