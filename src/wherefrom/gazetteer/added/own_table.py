"""A table of the user's own places."""

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from wherefrom.cells import Problem, as_text, quoted, trimmed
from wherefrom.columns import fold, match_columns
from wherefrom.coordinates import AxisOrder, read_positions
from wherefrom.errors import InputError
from wherefrom.formats import Table
from wherefrom.gazetteer.added.rows import Batch
from wherefrom.hemispheres import signed
from wherefrom.tag_lists import read_tags

_AXES = ("latitude", "longitude")
_METRES = ("radiusm", "extentm", "radiusmetres", "radiusmeters")
# Folded headers, the most trusted first.
_HEADERS = {
    "name": "name placename place sitename site locality location title label nom nombre nome naam ort",
    "alternate_names": "alternatenames alternativenames altnames othernames alternates aliases alias aka",
    "radius": f"radiuskm extentkm radius extent {' '.join(_METRES)}",
    "population": "population pop inhabitants einwohner",
}
_WIDEST_KM = 5000
_UNPRINTED = r"(?:\x1b\[[\d;]*m|[\s\p{Cc}])+"  # with a terminal's colour codes


def batches(tables: Iterable[Table], chosen: Mapping[str, str]) -> Iterator[Batch]:
    order = AxisOrder()
    for table in tables:
        cells = {name: table.frame[header] for name, header in _columns(table, chosen).items()}
        absent = pl.repeat(None, table.frame.height, dtype=pl.String, eager=True)
        north, east = (signed(table.frame, cells[axis], axis) for axis in _AXES)
        latitude, longitude, problems = read_positions(north, east, order)
        radius, population = (cells.get(name, absent) for name in ("radius", "population"))
        rows = pl.DataFrame(
            {
                "name": trimmed(cells["name"]).str.replace_all(_UNPRINTED, " ").str.strip_chars(),
                "alternates": _alternates(cells.get("alternate_names", absent)),
                "latitude": latitude,
                "longitude": longitude,
                "population": _population(population),
                "extent_km": _kilometres(radius, decimal_comma=table.dialect.decimal_comma),
            }
        )
        is_named = rows["name"].str.contains(r"[\p{L}\p{N}].*[\p{L}\p{N}]").fill_null(False)
        unplaced = set(latitude.is_null().arg_true()) - {problem.row for problem in problems}
        problems += [Problem(row, "it has no position; the row is left out") for row in unplaced]
        problems += [
            Problem(row, "it has no name of two letters or more; the row is left out")
            for row in (~is_named).arg_true()
        ]
        problems += _unread(radius, rows["extent_km"], "a radius such as 1.5 km or 200 m")
        problems += _unread(population, rows["population"], "a population")
        messages = [table.describe(problem) for problem in sorted(problems, key=lambda problem: problem.row)]
        yield Batch("own", rows.filter(is_named & latitude.is_not_null()), table.problems + messages)


def _columns(table: Table, chosen: Mapping[str, str]) -> dict[str, str]:
    headers = table.frame.columns
    folded = {fold(header): header for header in reversed(headers)}
    if {"geonameid", "featurecode"} <= folded.keys():  # as own places, every stream would outrank a city
        raise InputError(f"{table.name} looks like a GeoNames dump saved as a table. Give the original file.")
    positions = match_columns(headers, {axis: chosen[axis] for axis in _AXES if axis in chosen})
    found = {axis: positions[axis] for axis in _AXES if axis in positions}
    for name, spellings in _HEADERS.items():
        wanted = [fold(chosen[name])] if name in chosen else spellings.split()
        if header := next((folded[spelling] for spelling in wanted if spelling in folded), None):
            found[name] = header
    if unknown := chosen.keys() - {*_AXES, *_HEADERS}:
        allowed = ", ".join((*_HEADERS, *_AXES))
        raise InputError(f"--column {min(unknown)}=...: the name before = must be one of {allowed}.")
    if lacking := [name for name in ("name", *_AXES, *chosen) if name not in found]:
        raise InputError(
            f"{table.name} has no {lacking[0]} column. Columns found: {', '.join(map(quoted, headers[:20]))}."
            f" Name yours with --column {lacking[0]}=YOURS. A GeoNames file must be as it was downloaded."
        )
    return found


def _alternates(cells: pl.Series) -> pl.Series:
    # Not detected as for tags, since spaces never separate names.
    text = as_text(cells)
    return read_tags(cells, next((mark for mark in ";|" if text.str.contains(mark, literal=True).any()), ","))


def _kilometres(cells: pl.Series, *, decimal_comma: bool) -> pl.Series:
    parts = trimmed(cells).str.extract_groups(r"(?i)^(?<number>[\d.,]+)\s*(?<unit>k?m)?$").struct.unnest()
    # 1,500 stays unread unless the file is known to use decimal commas.
    comma = r",(\d+)$" if decimal_comma else r",(\d\d?|\d{4,})$"
    number = pl.col("number").str.replace(comma, ".$1").cast(pl.Float64, strict=False)
    unit = pl.col("unit").str.to_lowercase().fill_null("m" if fold(cells.name) in _METRES else "km")
    km = pl.when(unit == "m").then(number / 1000).otherwise(number)
    return parts.select(pl.when(km.is_between(0, _WIDEST_KM, closed="right")).then(km)).to_series()


def _population(cells: pl.Series) -> pl.Series:
    digits = trimmed(cells).str.replace_all(r"[\s,.'’](\d{3})", "$1").str.replace(r"[.,]00?$", "")
    return digits.cast(pl.UInt32, strict=False)


def _unread(cells: pl.Series, values: pl.Series, what: str) -> list[Problem]:
    rows = (values.is_null() & trimmed(cells).is_not_null()).arg_true()
    return [Problem(row, f"{quoted(cells[row])} is not {what}, and is ignored") for row in rows]
