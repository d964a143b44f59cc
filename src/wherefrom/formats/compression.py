"""Compressed files: known by their first bytes when read, by their ending when written."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO

from wherefrom.errors import InputError

COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstandard"}
_SIGNATURES = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma", b"\x28\xb5\x2f\xfd": "zstandard"}


def decompressed_chunks(stream: IO[bytes], name: str, size: int) -> Iterator[bytes]:
    """The stream's bytes, unpacked if they are compressed, `size` at a time or all at once for -1."""
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    try:
        opening = buffered.peek()
        library = next((library for mark, library in _SIGNATURES.items() if opening.startswith(mark)), None)
        if library is None:
            yield from iter(partial(buffered.read, size), b"")
            return
        unpacked = import_module(library).open(buffered, "rb")
        try:
            yield from iter(partial(unpacked.read, size), b"")
        except Exception as error:  # each library has its own errors
            raise InputError(f"{name} is damaged or cut short: {error}") from error
    finally:
        if not buffered.closed:
            buffered.detach()  # or it would close standard input


@contextmanager
def open_for_writing(path: Path, compression: str) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if not compression:
            yield file
            return
        with import_module(COMPRESSORS[compression]).open(file, "wb") as stream:
            yield stream
