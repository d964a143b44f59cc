"""A stamp in a PNG's EXIF and XMP chunks."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

from wherefrom.geotag.editors.exif import EMPTY_BLOCK, exif_splices
from wherefrom.geotag.editors.xmp import EMPTY_PACKET, xmp_splices
from wherefrom.geotag.splices import Splice, UnsafeError, spliced
from wherefrom.geotag.stamp import Revision, Stamp

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_XMP_KEYWORD = b"XML:com.adobe.xmp\0"
_PLAIN_XMP = _XMP_KEYWORD + bytes(4)  # not compressed, and in no language
_OLDER_METADATA = (_XMP_KEYWORD, b"Raw profile type exif", b"Raw profile type APP1", b"Raw profile type xmp")
# Signed or indexed by offset.
_FRAGILE = {b"caBX", b"dSIG", b"iDOT"}


class _Chunk(NamedTuple):
    kind: bytes
    start: int
    end: int


def png_splices(content: bytes, revision: Revision) -> list[Splice]:
    chunks = list(_chunks(content))
    for kind, start, _ in chunks:
        is_text = kind in (b"tEXt", b"zTXt", b"iTXt") and not content.startswith(
            b"iTXt" + _PLAIN_XMP, start + 4
        )
        if kind in _FRAGILE or (is_text and content.startswith(_OLDER_METADATA, start + 8)):
            raise UnsafeError(f"its {kind.decode()} chunk cannot be kept valid")
    splices = []
    for opening, empty, editor in (
        (b"eXIf", EMPTY_BLOCK, exif_splices),
        (b"iTXt" + _PLAIN_XMP, EMPTY_PACKET, xmp_splices),
    ):
        old = next((chunk for chunk in chunks if content.startswith(opening, chunk.start + 4)), None)
        if not (old or isinstance(revision, Stamp)):
            continue
        body = content[old.start + 4 + len(opening) : old.end - 4] if old else empty
        new = _framed(opening + spliced(body, editor(body, revision)))
        splices.append(Splice(old.start, old.end, new) if old else Splice.inserting(chunks[0].end, new))
    return splices


def _chunks(content: bytes) -> Iterator[_Chunk]:
    start = len(SIGNATURE)
    while (end := start + 12 + int.from_bytes(content[start : start + 4])) <= len(content):
        yield (chunk := _Chunk(content[start + 4 : start + 8], start, end))
        if chunk.kind == b"IEND":
            return
        start = end
    raise UnsafeError("it is cut off")


def _framed(kind_and_body: bytes) -> bytes:
    return (len(kind_and_body) - 4).to_bytes(4) + kind_and_body + zlib.crc32(kind_and_body).to_bytes(4)
