"""Any table, as the typed columns that the rest of wherefrom reads."""

import shlex
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from wherefrom.items.columns import (
    AXES,
    ESTIMATE_COLUMNS,
    MAX_CELL_LENGTH,
    Problem,
    as_text,
    cleaned,
    cleaned_quickly,
    clock_column,
    fold,
    match_columns,
    require_usable,
    trimmed,
    unmarked,
    without_overlong,
)
from wherefrom.items.coordinates import AxisOrder, are_precise, read_positions, signed
from wherefrom.items.dates import (
    MOMENT,
    OFFSET,
    DateOrder,
    Dates,
    read_clocks,
    read_dates,
    read_offsets,
    with_clocks,
)
from wherefrom.items.tags import NO_TAGS, TAGS, TagStyle, read_tags

__all__ = [
    "CIRCLE",
    "ESTIMATE_COLUMNS",
    "FILE_NAME",
    "ITEM_SCHEMA",
    "MAX_CELL_LENGTH",
    "REASONS",
    "ColumnConventions",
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
        "verbatim_location": pl.String(),
        "city": pl.String(),
        "county": pl.String(),
        "state": pl.String(),
        "country": pl.String(),
        "island": pl.String(),
        "water_body": pl.String(),
        "coordinates": pl.String(),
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
# The reasons for an estimate, as the page shows them.
REASONS = pl.List(
    pl.Struct({"before": pl.String, "stressed": pl.String, "after": pl.String, "is_quoted": pl.Boolean})
)
CIRCLE = "circle_km"  # a column of items whose position the user chose, saying how nearly
FILE_NAME = pl.col("path").str.extract(r"([^/\\]+)$")
# Outer spaces do no harm in prose, and trimming would copy it.
_PROSE = ("title", "description")
_VERBATIM_AXES = ("verbatim_latitude", "verbatim_longitude")
_JUST_DATES = ("date", "datum", "fecha", "data")
# Below this, one query over every column is quicker than a look at each.
_MANY_ROWS = 5_000


@dataclass(frozen=True)
class Items:
    """A frame of `ITEM_SCHEMA`, row for row with its table, and what could not be used."""

    frame: pl.DataFrame
    problems: list[Problem]


@dataclass(frozen=True)
class ColumnConventions:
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
    conventions: ColumnConventions | None = None,
) -> Items:
    """Find a table's columns and read their cells. `columns` maps our names to the table's.

    >>> to_items(pl.DataFrame({"Keywords": ["lisboa; tram 28"]})).frame["tags"].to_list()
    [['lisboa', 'tram 28']]
    """
    conventions = conventions or ColumnConventions()
    headers = table.columns
    found = match_columns(headers, columns or {})
    require_usable(found, headers, need_positions=need_positions)
    clocks = _clocks(table, found, columns or {})
    read: dict[str, pl.Series] = {}
    problems: list[Problem] = []
    dates: dict[str, Dates] = {}
    for name, header in found.items():
        cells, overlong = without_overlong(table.get_column(header))
        if ITEM_SCHEMA.get(name) == MOMENT:
            dates[name], unreadable = read_dates(cells, conventions.dates[name])
        else:
            read[name], unreadable = _read_column(name, cells, tag_separator, conventions)
        problems += overlong + unreadable
    if clocks:
        dates["taken"], unreadable = with_clocks(dates["taken"], *clocks)
        problems += unreadable
    read |= _time_columns(dates, read.get("utc_offset"))
    if halves := [trimmed(read.pop(name)) for name in _VERBATIM_AXES if name in read]:
        pairs = halves[0] + " ; " + halves[1] if len(halves) == 2 else halves[0].clear(table.height)
        read["coordinates"] = trimmed(read.get("coordinates", pairs)).fill_null(pairs)
    axes = [read.pop(axis) for axis in AXES if axis in read]
    if len(axes) == 2:
        unreadable = _ambiguous_axes(axes, columns or {}, conventions.axes)
        if not unreadable:
            north, east = (signed(table, cells, axis) for cells, axis in zip(axes, AXES, strict=True))
            read["latitude"], read["longitude"], unreadable = read_positions(north, east, conventions.axes)
        problems += unreadable
    if "country" in read:
        read["country"] = _with_namibia(read["country"], table)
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
    name: str, cells: pl.Series, tag_separator: str | None, conventions: ColumnConventions
) -> tuple[pl.Series, list[Problem]]:
    match name:
        case "tags" | "machine_tags":
            return read_tags(cells, tag_separator, conventions.tags[name]), []
        case "id" | "owner":
            return unmarked(as_text(cells)), []
        case "utc_offset":
            return read_offsets(cells)
        case "accuracy":
            return _flickr_accuracy(cells), []
        case "coordinates" if cells.dtype.is_nested():  # nothing says which axis comes first
            return pl.Series(dtype=pl.String).clear(len(cells)), []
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


def _clocks(
    table: pl.DataFrame, found: dict[str, str], chosen: Mapping[str, str]
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The times of day that stand beside the dates, and their cells. `found` is pointed at the dates."""
    header = clock_column([header for header in table.columns if header not in chosen.values()])
    if header is None or table.schema[header].is_nested():
        return None
    dated = match_columns([other for other in table.columns if other != header], chosen).get("taken")
    if dated is None:
        return None
    clocks = read_clocks(table.get_column(header))
    if clocks["unreadable"].any() and not clocks["since_midnight"].count():
        holds_dates = as_text(table.get_column(header)).str.contains(r"\d{4}.*\d:\d\d").any()
        if found["taken"] == header or (holds_dates and fold(dated) in _JUST_DATES):
            found["taken"] = header
            return None
    found["taken"] = dated
    return clocks, table.get_column(header)


def _ambiguous_axes(axes: list[pl.Series], chosen: Mapping[str, str], order: AxisOrder) -> list[Problem]:
    """Breite and Länge alone are as often a width and a length."""
    if fold(axes[0].name) != "breite" or "°" in axes[0].name or "latitude" in chosen:
        return []
    order.are_precise = order.are_precise or any(map(are_precise, axes))
    filled = trimmed(axes[0]).is_not_null().arg_true()
    if order.are_precise or filled.is_empty():
        return []
    north, east = (shlex.quote(cells.name) for cells in axes)
    message = (
        f"{north} and {east} look like a width and a length, and are ignored. If they are a position, add "
        f"--column latitude={north} --column longitude={east}"
    )
    return [Problem(filled[0], message)]


def _with_namibia(countries: pl.Series, table: pl.DataFrame) -> pl.Series:
    """`NA` is its code among other codes, unless another column shows that it means "missing"."""
    if not (countries == "NA").any() or (countries.str.len_chars() > 2).any():
        return countries
    has_na = table.select((pl.col(pl.String) == "NA").any()).row(0)
    return countries.replace("NA", "NAM") if sum(has_na) == 1 else countries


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
