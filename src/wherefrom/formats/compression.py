"""Compressed files: known by their first bytes when read, by their ending when written."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO

from wherefrom.errors import InputError

COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstandard"}
_SIGNATURES = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma", b"\x28\xb5\x2f\xfd": "zstandard"}


def decompress(data: bytes, name: str) -> bytes:
    """The data itself, unless it is compressed."""
    for signature, library in _SIGNATURES.items():
        if data.startswith(signature):
            module = import_module(library)
            try:
                with module.open(io.BytesIO(data), "rb") as stream:
                    return bytes(stream.read())
            except Exception as error:  # each library has its own errors
                raise InputError(f"{name} is damaged or cut short: {error}") from error
    return data


@contextmanager
def open_for_writing(path: Path, compression: str) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if not compression:
            yield file
            return
        with import_module(COMPRESSORS[compression]).open(file, "wb") as stream:
            yield stream
