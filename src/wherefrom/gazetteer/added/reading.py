"""From a file of any kind that can be added, to batches of rows."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

from wherefrom.errors import InputError
from wherefrom.formats import read_batches
from wherefrom.formats.blocks import whole_lines
from wherefrom.formats.compression import decompressed_chunks
from wherefrom.formats.reading import BLOCK_BYTES, opened
from wherefrom.gazetteer.added import geonames, own_table
from wherefrom.gazetteer.added.rows import Batch

_PACKED_ALONGSIDE = {"readme.txt", "iso-languagecodes.txt"}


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
    yield from own_table.batches(read_batches(file), columns)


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
