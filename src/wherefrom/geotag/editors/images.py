"""Our values in a JPEG's segments and a PNG's chunks."""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wherefrom.geotag.editors import (
    GeotagValues,
    Revision,
    Splice,
    UnsafeError,
    growth,
    shifted,
    spliced,
)
from wherefrom.geotag.editors.tiff import EMPTY_BLOCK, TiffBlock, exif_splices
from wherefrom.geotag.editors.xmp import EMPTY_PACKET, xmp_splices

_EXIF_DIRECTORY, _MAKER_NOTE, _MP_ENTRIES = 0x8769, 0x927C, 0xB002
_MP_ENTRY_BYTES = 16
_IMAGE_START = re.compile(rb"\xff\xd8\xff[\xc0-\xfe]")
_PREVIEW_HEADER_BYTES = 32  # Sony points this far before the preview

_APP0, _APP1, _APP2, _APP11, _END = 0xE0, 0xE1, 0xE2, 0xEB, 0xD9
_EXIF, _XMP, _MPF = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0", b"MPF\0"
_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")  # not a stuffed byte, a restart or padding
_LONGEST_SEGMENT = 0xFFFF

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_XMP_KEYWORD = b"XML:com.adobe.xmp\0"
_PLAIN_XMP = _XMP_KEYWORD + bytes(4)  # not compressed, and in no language
_OLDER_METADATA = (_XMP_KEYWORD, b"Raw profile type exif", b"Raw profile type APP1", b"Raw profile type xmp")
# Signed or indexed by offset.
_FRAGILE = {b"caBX", b"dSIG", b"iDOT"}


def _check_trailer(content: bytes, start: int, exif_span: tuple[int, int] | None, *, has_mpf: bool) -> None:
    """MPF offsets are put right, and motion photos count from the end of the file. Others are unsafe."""
    trailer = content[start:]
    if not trailer.strip(b"\0\xff\r\n "):
        return
    is_motion_photo = b"ftyp" in trailer or trailer.endswith(b"SEFT")
    if not (has_mpf or is_motion_photo):
        raise UnsafeError("it ends in data of an unknown kind")
    images = [start + found.start() for found in _IMAGE_START.finditer(trailer)]
    if exif_span and _maker_note_points_to(images, TiffBlock(content[slice(*exif_span)]), exif_span[0]):
        raise UnsafeError("its maker notes point to a preview that would move")


def _mpf_splices(content: bytes, start: int, end: int, edits: list[Splice]) -> list[Splice]:
    """The first image's size, and the other images' offsets, which count from `start`, after the edits."""
    block = TiffBlock(content[start:end])
    table = block.first_directory().entries.get(_MP_ENTRIES)
    if table is None:
        return []
    first = block.number(table.value)
    later_edits = [edit for edit in edits if edit.start > start]
    shifts = {first + 4: growth(edits)}
    for entry in range(first + _MP_ENTRY_BYTES, first + table.length, _MP_ENTRY_BYTES):
        shifts[entry + 8] = growth(later_edits)
    return [
        Splice.overwriting(start + at, block.pack("I", block.number_at(at) + shift))
        for at, shift in shifts.items()
        if shift and block.number_at(at)
    ]


def _maker_note_points_to(places: list[int], block: TiffBlock, block_start: int) -> bool:
    """Each maker has a layout of its own, so any four bytes that could be such an offset count as one."""
    entry = block.subdirectory(block.first_directory(), _EXIF_DIRECTORY).entries.get(_MAKER_NOTE)
    if entry is None:
        return False
    note = block.bytes_of(entry)
    origins = 0, block_start, block_start + block.number(entry.value)
    return any(
        offset.to_bytes(4, order) in note
        for place in places
        for origin in origins
        for offset in (place - origin, place - origin - _PREVIEW_HEADER_BYTES)
        for order in ("big", "little")
        if offset > 0
    )


class _Segment(NamedTuple):
    marker: int
    start: int
    """After the marker and the length."""
    end: int


def jpeg_splices(content: bytes, revision: Revision) -> list[Splice]:
    segments, image_end = _segments(content)
    if any(each.marker == _APP11 and b"c2pa" in content[each.start : each.end] for each in segments):
        raise UnsafeError("a change would void its Content Credentials")
    exif, xmp = _only_segment(content, segments, _APP1, _EXIF), _only_segment(content, segments, _APP1, _XMP)
    mpf = _only_segment(content, segments, _APP2, _MPF)
    exif_span = (exif.start + len(_EXIF), exif.end) if exif else None
    _check_trailer(content, image_end, exif_span, has_mpf=mpf is not None)
    opening = next(each for each in segments if each.marker != _APP0).start - 4
    splices = [
        *_segment_splices(content, exif, _EXIF, EMPTY_BLOCK, opening, exif_splices, revision),
        *_segment_splices(
            content, xmp, _XMP, EMPTY_PACKET, exif.end if exif else opening, xmp_splices, revision
        ),
    ]
    return splices + (_mpf_splices(content, mpf.start + len(_MPF), mpf.end, splices) if mpf else [])


def _segments(content: bytes) -> tuple[list[_Segment], int]:
    """Those of the first image, and where it ends."""
    segments, position = list[_Segment](), 2
    while found := _MARKER.search(content, position):
        if found[1][0] == _END and segments:
            return segments, found.end()
        position = found.end() + int.from_bytes(content[found.end() : found.end() + 2])
        segments.append(_Segment(found[1][0], found.end() + 2, position))
    raise UnsafeError("it is cut off")


def _only_segment(content: bytes, segments: list[_Segment], marker: int, label: bytes) -> _Segment | None:
    found = [each for each in segments if each.marker == marker and content.startswith(label, each.start)]
    if len(found) > 1:
        raise UnsafeError("it has two metadata segments of one kind")
    return found[0] if found else None


def _segment_splices(
    content: bytes,
    segment: _Segment | None,
    label: bytes,
    empty: bytes,
    place_for_new: int,
    editor: Callable[[bytes, Revision], list[Splice]],
    revision: Revision,
) -> list[Splice]:
    if segment is None:
        if not isinstance(revision, GeotagValues):
            return []
        body = label + spliced(empty, editor(empty, revision))
        return [Splice.inserting(place_for_new, bytes([0xFF, _APP1]) + _segment_length(len(body)) + body)]
    start = segment.start + len(label)
    inner = shifted(editor(content[start : segment.end], revision), start)
    length = _segment_length(segment.end - segment.start + growth(inner))
    return [Splice.overwriting(segment.start - 2, length), *inner]


def _segment_length(body_bytes: int) -> bytes:
    if body_bytes + 2 > _LONGEST_SEGMENT:
        raise UnsafeError("its metadata segment is full")
    return (body_bytes + 2).to_bytes(2)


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
        if not (old or isinstance(revision, GeotagValues)):
            continue
        body = content[old.start + 4 + len(opening) : old.end - 4] if old else empty
        new = _framed_chunk(opening + spliced(body, editor(body, revision)))
        splices.append(Splice(old.start, old.end, new) if old else Splice.inserting(chunks[0].end, new))
    return splices


def _chunks(content: bytes) -> Iterator[_Chunk]:
    start = len(PNG_SIGNATURE)
    while (end := start + 12 + int.from_bytes(content[start : start + 4])) <= len(content):
        yield (chunk := _Chunk(content[start + 4 : start + 8], start, end))
        if chunk.kind == b"IEND":
            return
        start = end
    raise UnsafeError("it is cut off")


def _framed_chunk(kind_and_body: bytes) -> bytes:
    return (len(kind_and_body) - 4).to_bytes(4) + kind_and_body + zlib.crc32(kind_and_body).to_bytes(4)
