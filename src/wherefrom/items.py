"""Any table, as the typed columns that the rest of wherefrom reads."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from wherefrom.cells import (
    MAX_CELL_LENGTH,
    Problem,
    as_text,
    cleaned,
    cleaned_quickly,
    trimmed,
    without_overlong,
)
from wherefrom.columns import ESTIMATE_COLUMNS, fold, match_columns, require_usable
from wherefrom.coordinates import AxisOrder, read_positions, with_hemisphere
from wherefrom.dates import MOMENT, OFFSET, DateOrder, Dates, read_dates, read_offsets
from wherefrom.tag_lists import NO_TAGS, TAGS, TagStyle, read_tags

__all__ = [
    "ESTIMATE_COLUMNS",
    "FILE_NAME",
    "ITEM_SCHEMA",
    "MAX_CELL_LENGTH",
    "Habits",
    "Items",
    "Problem",
    "to_items",
]

ITEM_SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "owner": pl.String(),
        "title": pl.String(),
        "description": pl.String(),
        "camera": pl.String(),
        "location": pl.String(),
        "city": pl.String(),
        "county": pl.String(),
        "state": pl.String(),
        "country": pl.String(),
        "hometown": pl.String(),
        "path": pl.String(),
        "folder": pl.String(),
        "tags": TAGS,
        "machine_tags": TAGS,
        "taken": MOMENT,
        "utc_offset": OFFSET,
        "uploaded": MOMENT,
        "accuracy": pl.Int8(),
        "latitude": pl.Float64(),
        "longitude": pl.Float64(),
        "histogram": pl.List(pl.UInt32),  # of colours; it comes from feature files, never from a column
    }
)
FILE_NAME = pl.col("path").str.extract(r"([^/\\]+)$")
# Outer spaces do no harm in prose, and trimming would copy it.
_PROSE = ("title", "description")
# Below this, one query over every column is quicker than a look at each.
_MANY_ROWS = 5_000


@dataclass(frozen=True)
class Items:
    """A frame of `ITEM_SCHEMA`, row for row with its table, and what could not be used."""

    frame: pl.DataFrame
    problems: list[Problem]


@dataclass(frozen=True)
class Habits:
    """How one file writes its columns, as far as it has been read, so that its batches are read alike."""

    tags: defaultdict[str, TagStyle] = field(default_factory=lambda: defaultdict(TagStyle))
    dates: defaultdict[str, DateOrder] = field(default_factory=lambda: defaultdict(DateOrder))
    axes: AxisOrder = field(default_factory=AxisOrder)


def to_items(
    table: pl.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    need_positions: bool = False,
    habits: Habits | None = None,
) -> Items:
    """Find a table's columns and read their cells. `columns` maps our names to the table's.

    >>> to_items(pl.DataFrame({"Keywords": ["lisboa; tram 28"]})).frame["tags"].to_list()
    [['lisboa', 'tram 28']]
    """
    habits = habits or Habits()
    headers = table.columns
    found = match_columns(headers, columns or {})
    require_usable(found, headers, need_positions=need_positions)
    read: dict[str, pl.Series] = {}
    problems: list[Problem] = []
    dates: dict[str, Dates] = {}
    for name, header in found.items():
        cells, overlong = without_overlong(table.get_column(header))
        if ITEM_SCHEMA[name] == MOMENT:
            dates[name], unreadable = read_dates(cells, habits.dates[name])
        else:
            read[name], unreadable = _read_column(name, cells, tag_separator, habits)
        problems += overlong + unreadable
    read |= _time_columns(dates, read.get("utc_offset"))
    axes = [_signed(table, read.pop(axis), axis) for axis in ("latitude", "longitude") if axis in read]
    if len(axes) == 2:
        read["latitude"], read["longitude"], unreadable = read_positions(axes[0], axes[1], habits.axes)
        problems += unreadable
    untidy = {name for name in read if ITEM_SCHEMA[name] == pl.String}
    if table.height >= _MANY_ROWS:
        read |= {name: cleaned_quickly(read[name], trim=name not in _PROSE) for name in untidy}
        untidy.clear()
    frame = pl.DataFrame(read) if read else pl.DataFrame(height=table.height)
    problems.sort(key=lambda problem: problem.row)
    return Items(
        frame.with_columns(_finishing(frozenset(read), frozenset(untidy)))[ITEM_SCHEMA.names()], problems
    )


def _read_column(
    name: str, cells: pl.Series, tag_separator: str | None, habits: Habits
) -> tuple[pl.Series, list[Problem]]:
    match name:
        case "tags" | "machine_tags":
            return read_tags(cells, tag_separator, habits.tags[name]), []
        case "utc_offset":
            return read_offsets(cells)
        case "accuracy":
            return _flickr_accuracy(cells), []
        case "latitude" | "longitude":
            return cells, []
    return as_text(cells), []


def _time_columns(dates: Mapping[str, Dates], offsets: pl.Series | None) -> dict[str, pl.Series]:
    """`uploaded` is in UTC. `taken` is as written, and a zone written with it outranks `offsets`."""
    columns = {"uploaded": dates["uploaded"].in_utc()} if "uploaded" in dates else {}
    if taken := dates.get("taken"):
        columns["taken"] = taken.clock
        if taken.offsets is not None:
            columns["utc_offset"] = taken.offsets if offsets is None else taken.offsets.fill_null(offsets)
    return columns


def _flickr_accuracy(cells: pl.Series) -> pl.Series:
    """Flickr's levels run from 1 (the world) to 16 (a street)."""
    levels = (cells if cells.dtype.is_integer() else trimmed(cells).cast(pl.Float64, strict=False)).cast(
        pl.Int8, strict=False
    )
    return levels.set(~levels.is_between(1, 16).fill_null(False), None)


def _signed(table: pl.DataFrame, cells: pl.Series, axis: str) -> pl.Series:
    reference = fold(cells.name) + "ref"
    for header in table.columns:
        if fold(header) == reference:
            return with_hemisphere(cells, table.get_column(header), "NS" if axis == "latitude" else "EW")
    return cells


@lru_cache(maxsize=64)
def _finishing(found: frozenset[str], untidy: frozenset[str]) -> list[pl.Expr]:
    """Expressions that clean the `untidy` text columns and add those not `found` as constants."""
    expressions = []
    for name, dtype in ITEM_SCHEMA.items():
        if name not in found:
            expressions.append((NO_TAGS if dtype == TAGS else pl.lit(None, dtype)).alias(name))
        elif name in untidy:
            expressions.append(cleaned(pl.col(name), trim=name not in _PROSE))
    return expressions
