"""A table as it was read, with what is needed to name its rows and write it back alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import polars as pl

from wherefrom.items import Problem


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
