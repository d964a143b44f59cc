"""Whether a file was cut short. Its metadata comes first, and so often reads as if nothing were wrong."""

import mmap
from typing import IO

from wherefrom.formats.media.boxes import boxes

_MATROSKA = b"\x1a\x45\xdf\xa3"
_JPEG_START, _JPEG_END, _JPEG_SCAN = b"\xff\xd8", b"\xff\xd9", 0xDA


def is_cut_short(file: IO[bytes], size: int) -> bool:
    """False for TIFF and RAW, which do not say how long they are."""
    head = file.read(12)
    if head.startswith(_JPEG_START):
        file.seek(size - 2)
        return file.read(2) != _JPEG_END and not _has_jpeg_end(file)
    if head.startswith(b"RIFF"):
        return int.from_bytes(head[4:8], "little") + 8 > size
    if head[4:8] == b"ftyp":
        return any(box.end > size and box.kind in (b"mdat", b"moov", b"meta") for box in boxes(file, 0, size))
    if head.startswith(_MATROSKA):
        return _matroska_end(file) > size
    return False


def _matroska_end(file: IO[bytes]) -> int:
    """Where its header and the segment after it say that they end, or 0 if one does not say."""
    end = 0
    for _ in range(2):
        file.seek(end + 4)
        field = file.read(8).ljust(8, b"\0")
        width = min(9 - field[0].bit_length(), 8)
        unknown = (1 << 7 * width) - 1
        if (length := int.from_bytes(field[:width]) & unknown) == unknown:
            return 0
        end += 4 + width + length
    return end


def _has_jpeg_end(file: IO[bytes]) -> bool:
    """A video may follow the end mark, and a thumbnail has one of its own before the pixels."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        at = len(_JPEG_START)
        while at + 4 <= len(data) and data[at] == 0xFF and data[at + 1] != _JPEG_SCAN:
            at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
        return data.rfind(_JPEG_END, at) >= 0
