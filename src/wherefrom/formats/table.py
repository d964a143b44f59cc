"""A table as it was read or will be written: its header, its rows' names and its cells."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from itertools import compress
from statistics import median_high

import polars as pl

from wherefrom.items import Problem
from wherefrom.items.columns import is_known, says_where

ROWS_SEARCHED = 50

_FORMULA = r"^(\s*[-=+@]|[\t\r])"
# A number, a time zone, or dashes for "missing".
_HARMLESS = r"^\s*(?:[-+]?[\d.,:]+(?:[eE][-+]?\d+)?|-+)\s*$"


@dataclass(frozen=True)
class Dialect:
    """How a delimited file was written."""

    separator: str = ","
    decimal_comma: bool = False
    byte_order_mark: bool = False
    line_ending: str = "\n"


@dataclass(frozen=True, eq=False)
class Sheet:
    """Where a table lies in an Excel workbook. Rows and columns count from 1."""

    workbook: bytes = field(repr=False)
    part: str
    """The sheet's file in the workbook."""
    header_line: int
    lines: Sequence[int]
    columns: Sequence[int]
    frame: pl.DataFrame
    is_target: bool = False
    """Whether the output replaces the workbook's own file."""


@dataclass(frozen=True)
class Table:
    """Every row and column of an input, unchanged."""

    frame: pl.DataFrame
    name: str
    lines: pl.Series | None = None
    """Each row's line in the file, from 1."""
    problems: list[str] = field(default_factory=list)
    dialect: Dialect = Dialect()
    headers: Mapping[str, str] = field(default_factory=dict)
    """The file's own header for each column that had to be renamed, being empty or repeated."""
    mixed_cells: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """The typed cells of each spreadsheet column that mixes types, and so is text in `frame`."""
    rows_before: int = 0
    """How many of the file's rows came in earlier batches."""
    may_gain_columns: bool = False
    """Whether a later batch can have columns that this one lacks."""
    id_column: str | None = None
    """The column that the user named as the ids."""
    lists_with_commas: frozenset[str] = frozenset()
    """Columns in which some batch has a list member with a comma, so that all are joined alike."""
    extracted: frozenset[str] = frozenset()
    """Columns whose text must not become formulas: all that did not come from a delimited file."""
    lists_extracted: bool = False
    """Whether `extracted` is complete. If not, every column is added to it."""
    sheet: Sheet | None = None
    """The workbook that it came from, if that can be written back."""
    is_for_sharing: bool = False
    """Whether the input's own text and headers must not become formulas either."""
    tracks: pl.DataFrame | None = None
    """The points of the GPX files in a folder."""

    def __post_init__(self) -> None:
        if not self.lists_extracted:
            object.__setattr__(self, "lists_extracted", True)
            object.__setattr__(self, "extracted", self.extracted.union(self.frame.columns))

    def describe(self, problem: Problem) -> str:
        """The problem with its place in the file: `photos.csv, line 12: ...`."""
        if self.lines is None:
            return f"{self.name}, row {self.rows_before + problem.row + 1}: {problem.message}"
        return at_line(self.name, self.lines[problem.row], problem.message)

    def filter(self, kept: pl.Series) -> "Table":
        """Some of the rows, still with their lines and cell types."""
        return replace(
            self,
            frame=self.frame.filter(kept),
            lines=None if self.lines is None else self.lines.filter(kept),
            mixed_cells={name: list(compress(cells, kept)) for name, cells in self.mixed_cells.items()},
        )

    def slice(self, start: int, rows: int) -> "Table":
        return replace(
            self,
            frame=self.frame.slice(start, rows),
            lines=None if self.lines is None else self.lines.slice(start, rows),
            mixed_cells={name: cells[start : start + rows] for name, cells in self.mixed_cells.items()},
        )

    def rename(self, names: Mapping[str, str]) -> "Table":
        return replace(
            self,
            frame=self.frame.rename(dict(names)),
            mixed_cells={names.get(name, name): cells for name, cells in self.mixed_cells.items()},
            extracted=frozenset(names.get(name, name) for name in self.extracted),
        )

    def header_row(self, frame: pl.DataFrame) -> list[str]:
        """The names of `frame`'s columns, as the file had them."""
        return [self.headers.get(name, name) for name in frame.columns]


def at_line(name: str, line: int, message: str) -> str:
    return f"{name}, line {line}: {message}"


def known_names(row: Sequence[str]) -> int:
    return sum(map(is_known, row))


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The header's index, past any title and notes; None when every row is empty."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    filled = [index for index, width in enumerate(widths) if width]
    if not filled:
        return None

    # Directly under a first line that is just `tags`, the row `city, night` is a cell of tags.
    under_a_lone_name = len(rows[0]) == 1 and is_known(rows[0][0])

    def could_be_header(index: int) -> bool:
        # A row of data may hold words such as "city" too, but what is above it then looks like a table.
        above = max(widths[:index], default=0)
        set_apart = above <= 2 and widths[index - 1] == 0
        mostly_names = known_names(rows[index]) >= max(2, widths[index] / 2) and above <= 2
        if under_a_lone_name:
            return set_apart and sum(widths[:index]) == 1
        stands_out = set_apart or mostly_names or 2 * above <= widths[index]
        return stands_out and not continues_a_table(index, set_apart)

    def continues_a_table(index: int, set_apart: bool) -> bool:
        # `Date:` opens a note, not a table.
        above = [at for at in range(index) if widths[at] > 1 and not rows[at][0].rstrip().endswith(":")]
        as_wide = [at for at in above if widths[at] >= widths[index]]
        ragged = [at for at in above if len(rows[at]) < len(rows[index]) and not set_apart]
        if any(known_names(rows[at][1:]) for at in as_wide + ragged):
            return True
        if len(as_wide) > 1 and not set_apart:
            return True
        return bool(as_wide) and not any(map(says_where, rows[index]))

    best = max(filled[:1] + list(filter(could_be_header, filled)), key=lambda index: known_names(rows[index]))
    if known_names(rows[best]):
        return best
    usual_width = median_high(widths[index] for index in filled)
    return next(index for index in filled if 2 * widths[index] > usual_width or len(rows[index]) == 2)


def unique_names(header: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Names that a frame can hold, and the original of each that was changed."""
    names: list[str] = []
    originals: dict[str, str] = {}
    taken, seen = set(header), {""}
    for number, original in enumerate(header, 1):
        name = original
        # Polars would read the last two kinds as patterns.
        if name in seen or name == "*" or (name.startswith("^") and name.endswith("$")):
            name = f"{original or 'column'}_{number}"
            while name in taken:
                name += "_"
            originals[name] = original
        taken.add(name)
        seen.add(name)
        names.append(name)
    return names, originals


def flatten(frame: pl.DataFrame, with_commas: frozenset[str] = frozenset()) -> pl.DataFrame:
    """Lists joined, records as JSON, bytes as hexadecimal. Semicolons join lists that hold commas."""
    with_commas |= lists_with_commas(frame)
    return pl.DataFrame([_flat(column, "; " if column.name in with_commas else ", ") for column in frame])


def lists_with_commas(frame: pl.DataFrame) -> set[str]:
    lists = (column.cast(pl.List(pl.String)) for column in frame if _is_plain_list(column.dtype))
    return {texts.name for texts in lists if texts.explode().str.contains(",", literal=True).any()}


def without_bytes(column: pl.Series) -> pl.Series:
    return column.bin.encode("hex") if column.dtype == pl.Binary else column


def json_lines(frame: pl.DataFrame) -> str:
    return pl.DataFrame([without_bytes(column) for column in frame]).write_ndjson()


def _is_plain_list(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested()


def _flat(column: pl.Series, between: str) -> pl.Series:
    dtype = column.dtype
    if _is_plain_list(dtype):
        return column.cast(pl.List(pl.String)).list.join(between)
    if dtype.is_nested():
        encoded = column.to_frame("v").select(pl.when(pl.col("v").is_not_null()).then(pl.struct("v")))
        text = encoded.to_series().struct.json_encode().str.extract(r'^\{"v":(.*)\}$')
        return text.alias(column.name)
    if isinstance(dtype, pl.Duration):
        return column.dt.to_string()
    return without_bytes(column)


def uniform_column(name: str, values: Sequence[object]) -> pl.Series | None:
    """A column of the values' one type; None when they have several."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds == {int, float}:
            return pl.Series(name, values, dtype=pl.Float64, strict=False)
        if kinds == {date, datetime}:
            moments = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in values]
            return pl.Series(name, moments)
        if not kinds:
            return pl.Series(name, values, dtype=pl.String)
        column = pl.Series(name, values) if len(kinds) == 1 else None
    except (TypeError, OverflowError, pl.exceptions.PolarsError):
        return None
    # Polars takes a nested type from the first value, and drops what does not fit it.
    if column is not None and column.dtype.is_nested() and column.to_list() != list(values):
        return None
    return column


def text_column(name: str, values: Sequence[object]) -> pl.Series:
    return pl.Series(name, [None if value is None else _text(value) for value in values], dtype=pl.String)


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool) else str(value)


def defused(text: pl.Expr) -> pl.Expr:
    """
    >>> pl.DataFrame({"cell": ["=A1", "-3,5"]}).select(defused(pl.all()))["cell"].to_list()
    ["'=A1", '-3,5']
    """
    return pl.when(text.str.contains(_HARMLESS)).then(text).otherwise(text.str.replace(_FORMULA, "'$1"))


def without_formulas(frame: pl.DataFrame, kept: frozenset[str] = frozenset()) -> pl.DataFrame:
    """Every text column but those `kept`."""
    texts = (column.name for column in frame if column.dtype in (pl.String, pl.Categorical, pl.Enum))
    return frame.with_columns(
        frame[name].cast(pl.String).to_frame().select(defused(pl.first())).to_series()
        for name in texts
        if name not in kept
    )
