"""From a path or standard input to a table, and from a frame to a file or standard output."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import polars as pl

from wherefrom.errors import InputError, OutputError
from wherefrom.formats import csv, lines, tracks
from wherefrom.formats.media.walk import ARCHIVE_ENDINGS, MEDIA_ENDINGS, SIDECAR_ENDING, split_name
from wherefrom.formats.registry import (
    FORMATS,
    MAP,
    POSITIONS,
    STANDARD_STREAM,
    Writer,
    by_content,
    by_ending,
    choose,
    split_ending,
)
from wherefrom.formats.streams import Block, counted, decompressed_chunks, open_for_writing, whole_lines
from wherefrom.formats.table import Table
from wherefrom.progress import unshown
from wherefrom.storage.atomic import check_file, replacing

if TYPE_CHECKING:
    from wherefrom.formats.mediaeval_features import Histograms


BLOCK_BYTES = 16_000_000  # larger blocks are slower: the allocator stops reusing their memory
_WHOLE = -1
_GLIMPSE_BYTES = 4096

# What a terminal would obey: control characters but for tabs and line ends, and marks that reorder a line.
_COMMANDS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|\r(?!\n)")


def read_table(source: str | Path) -> Table:
    """Every row and column of a file, a folder, or standard input for `-`."""
    [table] = _tables(source, _WHOLE)
    return table


def read_batches(
    source: str | Path, rows: int = 200_000, advance: Callable[[int], None] = unshown
) -> Iterator[Table]:
    """The table in one or more parts of at most `rows` rows. Each problem comes with one of them.

    A sheet with columns of mixed types stays whole, to be written back with them. `advance` is told of
    the bytes read from the file.
    """
    if rows < 1:
        raise InputError(f"rows must be at least 1, not {rows}.")
    path = Path(source)
    known = by_ending(path.suffix.lower())
    if known and known.read_batches and path.is_file():
        yield from known.read_batches(path, rows, advance)
        return
    rows_before, notes = 0, set[str]()
    for table in _tables(source, BLOCK_BYTES, advance):
        # Every block repeats a note on the encoding, which comes first.
        problems = [problem for problem in table.problems if problem not in notes]
        notes.update(problems[:1])
        step = table.frame.height if table.mixed_cells else rows
        for start in range(0, table.frame.height or 1, step):
            batch = table.slice(start, step)
            yield replace(batch, problems=[] if start else problems, rows_before=rows_before + start)
        rows_before += table.frame.height


def is_media_file(path: str | os.PathLike[str]) -> bool:
    """Whether it is named like a photo, a video or a sidecar, and is no folder."""
    ending = split_name(os.fspath(path))[1]
    return (ending in MEDIA_ENDINGS or ending == SIDECAR_ENDING) and not os.path.isdir(path)  # noqa: PTH112


def is_position_file(path: str | Path) -> bool:
    """Whether it is MediaEval's file of positions."""
    return (glimpse := _glimpse(path)) is not None and by_content(glimpse) is POSITIONS


def is_feature_file(path: str | Path) -> bool:
    """Whether it is one of MediaEval's files of visual features."""
    return (glimpse := _glimpse(path)) is not None and lines.recognise_features(glimpse.head())


def read_features(
    path: str | Path, advance: Callable[[int], None] = unshown
) -> "Iterator[tuple[pl.Series, Histograms, list[str]]]":
    """Ids, their histograms and the problems, a block at a time."""
    from wherefrom.formats.mediaeval_features import parse_histograms  # Numba is slow to import

    with opened(path) as (stream, name):
        chunks = decompressed_chunks(counted(stream, advance), name, BLOCK_BYTES)
        yield from parse_histograms(whole_lines(chunks, name))


def _glimpse(path: str | Path) -> Block | None:
    """A pipe is not looked at, as that would use it up."""
    if is_media_file(path) or not Path(path).is_file():
        return None
    with opened(path) as (stream, name):
        return Block(next(decompressed_chunks(stream, name, _GLIMPSE_BYTES), b""), name)


def _tables(
    source: str | Path, block_bytes: int, advance: Callable[[int], None] = unshown
) -> Iterator[Table]:
    if Path(source).is_dir():
        from wherefrom.formats.folders import read_folder

        yield read_folder(Path(source))
        return
    if is_media_file(source):
        from wherefrom.formats.folders import read_media_files

        yield read_media_files([Path(source)])
        return
    with opened(source) as (stream, name):
        if tracks.is_track_file(Path(source)):
            tracks.refuse_as_table(b"", name)
        if name.lower().endswith(ARCHIVE_ENDINGS):
            raise InputError(f"{name} is an archive. Unpack it, and give the folder or the file inside.")
        blocks = whole_lines(decompressed_chunks(counted(stream, advance), name, block_bytes), name)
        first = next(blocks)
        known = choose(first, split_ending(Path(source))[0])
        if known.parse:
            yield from known.parse(chain([first], blocks))
        elif known.read:
            yield known.read(b"".join(block.data for block in chain([first], blocks)), name)


@contextmanager
def opened(source: str | Path) -> Iterator[tuple[IO[bytes], str]]:
    """The bytes, and what messages call them."""
    if str(source) == STANDARD_STREAM:
        yield sys.stdin.buffer, "standard input"
        return
    try:
        with Path(source).open("rb") as file:
            yield file, str(source)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {source}.") from error
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from error


def write_table(
    frame: pl.DataFrame, target: str | Path | None, *, overwrite: bool = False, template: Table | None = None
) -> None:
    """Write in the format that the ending names, or CSV to standard output for None or `-`.

    `template` is the table that the frame came from: its separator, headers and cell types are kept.
    """
    write_batches([frame], target, overwrite=overwrite, template=template)


def write_batches(
    frames: Iterable[pl.DataFrame],
    target: str | Path | None,
    *,
    overwrite: bool = False,
    template: Table | None = None,
    map_writer: Writer | None = None,
) -> None:
    """As `write_table`, for one or more frames with the same columns."""
    if template is None:
        frames = iter(frames)
        template = Table(next(frames), name="")
        frames = chain([template.frame], frames)
    path = _as_path(target)
    if path is None:
        sys.stdout.flush()
        # A byte-order mark helps Excel, but would confuse the next program in a pipe.
        piped = replace(template, dialect=replace(template.dialect, byte_order_mark=False, line_ending="\n"))
        shown = cast(IO[bytes], _Terminal()) if sys.stdout.isatty() else sys.stdout.buffer
        csv.write_csv(frames, shown, piped)
        sys.stdout.buffer.flush()
        return
    if template.sheet and replaces_workbook(template, path):
        template = replace(template, sheet=replace(template.sheet, is_target=True))
    write = map_writer if map_writer and _writer(path) is MAP.write else _writer(path)
    try:
        with (
            replacing(path, overwrite=overwrite) as temporary,
            open_for_writing(temporary, compression=split_ending(path)[1]) as stream,
        ):
            write(frames, stream, template)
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
