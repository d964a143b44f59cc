"""From a frame to a file or standard output."""

import io
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from wherefrom.errors import OutputError
from wherefrom.formats import delimited
from wherefrom.formats.compression import open_for_writing
from wherefrom.formats.registry import FORMATS, MAP, STANDARD_STREAM, Writer, by_ending, split_ending
from wherefrom.formats.table import Table
from wherefrom.storage.atomic import check_file, replacing

# What a terminal would obey: control characters but for tabs and line ends, and marks that reorder a line.
_COMMANDS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|\r(?!\n)")


def write_table(
    frame: pl.DataFrame, target: str | Path | None, *, overwrite: bool = False, like: Table | None = None
) -> None:
    """Write in the format that the ending names, or CSV to standard output for None or `-`.

    `like` is the table that the frame came from: its separator, headers and cell types are kept.
    """
    write_batches([frame], target, overwrite=overwrite, like=like)


def write_batches(
    frames: Iterable[pl.DataFrame],
    target: str | Path | None,
    *,
    overwrite: bool = False,
    like: Table | None = None,
    map_writer: Writer | None = None,
) -> None:
    """As `write_table`, for one or more frames with the same columns."""
    if like is None:
        frames = iter(frames)
        like = Table(next(frames), name="")
        frames = chain([like.frame], frames)
    path = _as_path(target)
    if path is None:
        sys.stdout.flush()
        # A byte-order mark helps Excel, but would confuse the next program in a pipe.
        piped = replace(like, dialect=replace(like.dialect, byte_order_mark=False, line_ending="\n"))
        shown = cast(IO[bytes], _Terminal()) if sys.stdout.isatty() else sys.stdout.buffer
        delimited.write_csv(frames, shown, piped)
        sys.stdout.buffer.flush()
        return
    if like.sheet and replaces_workbook(like, path):
        like = replace(like, sheet=replace(like.sheet, is_target=True))
    write = map_writer if map_writer and _writer(path) is MAP.write else _writer(path)
    try:
        with (
            replacing(path, overwrite=overwrite) as temporary,
            open_for_writing(temporary, compression=split_ending(path)[1]) as stream,
        ):
            write(frames, stream, like)
    except pl.exceptions.PolarsError as error:
        raise OutputError(f"Cannot write {path}: {error}") from error


class _Terminal(io.RawIOBase):
    def write(self, utf8: Any) -> int:
        return sys.stdout.buffer.write(_COMMANDS.sub(" ", utf8.decode()).encode())


def replaces_workbook(table: Table, target: Path) -> bool:
    source = Path(table.name)
    return bool(table.sheet) and source.is_file() and target.is_file() and source.samefile(target)


def check_target(target: str | Path | None, *, overwrite: bool, rows: int = 0) -> None:
    """Raise now, before any long work, what `write_table` would raise about this path."""
    path = _as_path(target)
    if path is not None:
        _writer(path, rows)
        check_file(path, overwrite=overwrite)


def _as_path(target: str | Path | None) -> Path | None:
    return None if target is None or str(target) == STANDARD_STREAM else Path(target)


def _writer(path: Path, rows: int = 0) -> Writer:
    ending, compression = split_ending(path)
    known = by_ending(ending)
    if known is None or known.write is None:
        endings = ", ".join(known.endings[0] for known in FORMATS if known.write)
        raise OutputError(f"{path}: the ending picks the format, and must be one of {endings}.")
    if compression and not known.compressible:
        raise OutputError(f"{path}: {ending} files are compressed already. Leave out {compression}.")
    if known.check_rows:
        known.check_rows(rows)
    return known.write
