"""From a path or standard input to a table."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from wherefrom.errors import InputError
from wherefrom.formats.compression import decompress
from wherefrom.formats.registry import CSV, FORMATS, STANDARD_STREAM, by_content, by_ending, split_ending
from wherefrom.formats.table import Table


def read_table(source: str | Path) -> Table:
    """Every row and column of a file, or of standard input for `-`."""
    if str(source) == STANDARD_STREAM:
        return _parse(sys.stdin.buffer.read(), "standard input", ending="")
    path = Path(source)
    try:
        data = path.read_bytes()
    except FileNotFoundError as error:
        raise InputError(f"There is no file {source}.") from error
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from error
    return _parse(data, str(source), ending=split_ending(path)[0])


def read_batches(source: str | Path, rows: int = 200_000) -> Iterator[Table]:
    """The table in one or more parts of at most `rows` rows. The first carries the file's problems."""
    if rows < 1:
        raise InputError(f"rows must be at least 1, not {rows}.")
    path = Path(source)
    known = by_ending(path.suffix.lower())
    if known and known.read_batches and path.is_file():
        yield from known.read_batches(path, rows)
        return
    table = read_table(source)
    for start in range(0, table.frame.height or 1, rows):
        yield replace(
            table,
            frame=table.frame.slice(start, rows),
            lines=None if table.lines is None else table.lines.slice(start, rows),
            problems=[] if start else table.problems,
            mixed_cells={name: cells[start : start + rows] for name, cells in table.mixed_cells.items()},
            rows_before=start,
        )


def _parse(data: bytes, name: str, *, ending: str) -> Table:
    data = decompress(data, name)
    named = by_ending(ending) if ending else CSV
    known = named and named.read and (by_content(data) or named)
    if not known or not known.read:
        endings = ", ".join(known.endings[0] for known in FORMATS if known.read)
        raise InputError(f"{name}: {ending} files cannot be read as tables. Use one of {endings}.")
    return known.read(data, name)
