"""The boxes of MP4 and HEIF files, and a digest of a picture's pixels that ignores its metadata."""

import os
import struct
import warnings
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

_SAMPLE_BYTES = 4096
_SAMPLES = 16
_STRIPS, _TILES = (273, 279), (324, 325)  # the tags of their offsets and lengths


class Box(NamedTuple):
    kind: bytes
    start: int
    """Of its contents."""
    end: int


def boxes(file: IO[bytes], start: int, end: int) -> Iterator[Box]:
    """Those at one level. The last claims to pass `end` if the file is cut short."""
    while start + 8 <= end:
        file.seek(start)
        head = file.read(16)
        size, head_size = int.from_bytes(head[:4]), 8
        if size == 1:
            size, head_size = int.from_bytes(head[8:]), 16
        size = size or end - start
        if size < head_size:
            return
        yield Box(head[4:8], start + head_size, start + size)
        start += size


def pixel_digest(path: str) -> str:
    """Of a PNG, TIFF or JPEG. Empty for any other file, and for one that cannot be read."""
    try:
        with Path(path).open("rb") as file:
            reader = _READERS.get(file.read(2))
            samples = b"".join(reader(file)) if reader else b""
    except (OSError, SyntaxError, ValueError, KeyError, TypeError, struct.error):
        return ""
    return blake2b(samples, digest_size=8).hexdigest() if samples else ""


def _of_png(file: BinaryIO) -> Iterator[bytes]:
    """The checksums of its image data."""
    file.seek(8)
    while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
        file.seek(int.from_bytes(head[:4]), os.SEEK_CUR)
        checksum = file.read(4)
        if head[4:] == b"IDAT":
            yield checksum


def _of_tiff(file: BinaryIO) -> Iterator[bytes]:
    """The middles of some strips or tiles."""
    from PIL.TiffImagePlugin import TiffImageFile

    file.seek(0)
    with warnings.catch_warnings(action="ignore"):
        tags = TiffImageFile(file).tag_v2
        pieces = list(zip(*(tags[tag] for tag in (_STRIPS if _STRIPS[0] in tags else _TILES)), strict=True))
    for offset, length in pieces[:: len(pieces) // _SAMPLES + 1]:
        file.seek(offset + max(length - _SAMPLE_BYTES, 0) // 2)
        yield file.read(min(length, _SAMPLE_BYTES))


def _of_jpeg(file: BinaryIO) -> Iterator[bytes]:
    """The end of the file, from no earlier than its image data."""
    while len(head := file.read(4)) == 4 and head[1] != 0xDA:
        file.seek(max(int.from_bytes(head[2:]) - 2, 0), os.SEEK_CUR)
    start = file.tell()
    file.seek(max(start, file.seek(0, os.SEEK_END) - _SAMPLE_BYTES))
    yield file.read()


_READERS = {b"\x89P": _of_png, b"II": _of_tiff, b"MM": _of_tiff, b"\xff\xd8": _of_jpeg}
