"""Adding, fetching and removing gazetteers, and reading tables of the user's own places."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

import polars as pl

from wherefrom import gazetteer
from wherefrom.errors import InputError, ProblemLog
from wherefrom.formats import Table, read_batches
from wherefrom.formats.files import BLOCK_BYTES, opened
from wherefrom.formats.streams import decompressed_chunks, whole_lines
from wherefrom.gazetteer.user import geonames, store
from wherefrom.gazetteer.user.store import AddedGazetteer, Batch
from wherefrom.items.columns import Problem, as_text, fold, match_columns, quoted, trimmed
from wherefrom.items.coordinates import AxisOrder, read_positions, signed
from wherefrom.items.tags import read_tags
from wherefrom.progress import progress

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

_PACKED_ALONGSIDE = {"readme.txt", "iso-languagecodes.txt"}


def add_gazetteer(
    files: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    name: str | None = None,
    columns: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> AddedGazetteer:
    """Keep the places in some files as one gazetteer, which every later `locate` uses.

    Args:
        files: GeoNames dumps, GeoNames alternate names, or tables of your own places.
        name: What to list it as. By default, the first file's name.
        columns: For your own tables: our column names mapped to theirs, as in `{"name": "site"}`.
        overwrite: Whether to replace a gazetteer of that name.
    """
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    if not paths:
        raise InputError("Give at least one file to add.")
    name = store.name_for(paths[0]) if name is None else name
    added = _read_and_save(paths, name, columns or {}, overwrite=overwrite)
    _reindex()
    return added


def fetch_gazetteer(
    what: str, *, name: str | None = None, overwrite: bool = False, base_url: str | None = None
) -> AddedGazetteer:
    """Download one of GeoNames' dumps and add it.

    Args:
        what: A two-letter country code, `all`, or `alternate-names`.
        name: What to list it as. By default, the archive's name.
        overwrite: Whether to replace a gazetteer of that name.
        base_url: A mirror of the dump folder. By default `WHEREFROM_GEONAMES_URL`, or else GeoNames' own.
    """
    archive = Path(geonames.archive_name(what))
    name = store.name_for(archive) if name is None else name
    store.check_free(name, overwrite=overwrite)
    # Not the system's temporary folder, which may be held in memory.
    with tempfile.TemporaryDirectory(prefix=".download.", dir=store.root()) as folder:
        geonames.download(folder / archive, base_url)
        added = _read_and_save([folder / archive], name, {}, overwrite=overwrite)
    _reindex()
    return added


def remove_gazetteer(name: str) -> None:
    """Delete an added gazetteer. The files that it was made from are not touched."""
    store.delete(name)
    gazetteer.forget()


def _read_and_save(
    paths: Sequence[Path], name: str, columns: Mapping[str, str], *, overwrite: bool
) -> AddedGazetteer:
    def batches(log: ProblemLog) -> Iterator[Batch]:
        for path in paths:
            with progress(f"Reading {path.name}", None) as advance:
                for batch in batches_in(path, columns):
                    log.add(batch.problems)
                    advance(batch.rows.height)
                    yield batch

    with ProblemLog() as log:
        return store.save(name, batches(log), [path.name for path in paths], overwrite=overwrite)


def _reindex() -> None:
    """Now, so that the next `locate` starts quickly."""
    gazetteer.forget()
    gazetteer.load()


def batches_in(file: Path, columns: Mapping[str, str]) -> Iterator[Batch]:
    if file.suffix.lower() == ".zip":
        yield from _archive_batches(file)
        return
    if file.is_dir():
        raise InputError(f"{file} is a folder. Give the files in it.")
    if file.is_file():  # to look into a pipe would use it up
        with opened(file) as (stream, name):
            if batches := _geonames_batches(stream, name):
                yield from batches
                return
    yield from _table_batches(read_batches(file), columns)


def _archive_batches(file: Path) -> Iterator[Batch]:
    try:
        with opened(file) as (stream, name), zipfile.ZipFile(stream) as archive:
            for member in filter(_is_content, archive.namelist()):
                with archive.open(member) as unpacked:
                    batches = _geonames_batches(unpacked, f"{name}: {member}")
                    if batches is None:
                        raise InputError(
                            f"{name}: {member} is not a GeoNames dump. Unpack a table of your own first."
                        )
                    yield from batches
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{file} is damaged, cut short or not a plain zip archive: {error}.") from error


def _is_content(member: str) -> bool:
    name = PurePosixPath(member).name
    return not (member.endswith("/") or name.startswith(".") or name.lower() in _PACKED_ALONGSIDE)


def _geonames_batches(stream: IO[bytes], name: str) -> Iterator[Batch] | None:
    blocks = whole_lines(decompressed_chunks(stream, name, BLOCK_BYTES), name)
    first = next(blocks)
    part = geonames.part_in(first)
    return None if part is None else geonames.batches(part, chain([first], blocks))


def _table_batches(tables: Iterable[Table], chosen: Mapping[str, str]) -> Iterator[Batch]:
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
