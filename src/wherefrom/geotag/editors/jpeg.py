"""A stamp in a JPEG's EXIF and XMP segments."""

import re
from collections.abc import Callable
from typing import NamedTuple

from wherefrom.geotag.editors.exif import EMPTY_BLOCK, exif_splices
from wherefrom.geotag.editors.trailers import check_trailer, mpf_splices
from wherefrom.geotag.editors.xmp import EMPTY_PACKET, xmp_splices
from wherefrom.geotag.splices import Splice, UnsafeError, growth, shifted, spliced
from wherefrom.geotag.stamp import Revision, Stamp

_APP0, _APP1, _APP2, _APP11, _END = 0xE0, 0xE1, 0xE2, 0xEB, 0xD9
_EXIF, _XMP, _MPF = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0", b"MPF\0"
_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")  # not a stuffed byte, a restart or padding
_LONGEST_SEGMENT = 0xFFFF


class _Segment(NamedTuple):
    marker: int
    start: int
    """After the marker and the length."""
    end: int


def jpeg_splices(content: bytes, revision: Revision) -> list[Splice]:
    segments, image_end = _segments(content)
    if any(each.marker == _APP11 and b"c2pa" in content[each.start : each.end] for each in segments):
        raise UnsafeError("a change would void its Content Credentials")
    exif, xmp = _only(content, segments, _APP1, _EXIF), _only(content, segments, _APP1, _XMP)
    mpf = _only(content, segments, _APP2, _MPF)
    exif_span = (exif.start + len(_EXIF), exif.end) if exif else None
    check_trailer(content, image_end, exif_span, has_mpf=mpf is not None)
    opening = next(each for each in segments if each.marker != _APP0).start - 4
    splices = [
        *_editing(content, exif, _EXIF, EMPTY_BLOCK, opening, exif_splices, revision),
        *_editing(content, xmp, _XMP, EMPTY_PACKET, exif.end if exif else opening, xmp_splices, revision),
    ]
    return splices + (mpf_splices(content, mpf.start + len(_MPF), mpf.end, splices) if mpf else [])


def _segments(content: bytes) -> tuple[list[_Segment], int]:
    """Those of the first image, and where it ends."""
    segments, position = list[_Segment](), 2
    while found := _MARKER.search(content, position):
        if found[1][0] == _END and segments:
            return segments, found.end()
        position = found.end() + int.from_bytes(content[found.end() : found.end() + 2])
        segments.append(_Segment(found[1][0], found.end() + 2, position))
    raise UnsafeError("it is cut off")


def _only(content: bytes, segments: list[_Segment], marker: int, label: bytes) -> _Segment | None:
    found = [each for each in segments if each.marker == marker and content.startswith(label, each.start)]
    if len(found) > 1:
        raise UnsafeError("it has two metadata segments of one kind")
    return found[0] if found else None


def _editing(
    content: bytes,
    segment: _Segment | None,
    label: bytes,
    empty: bytes,
    place_for_new: int,
    editor: Callable[[bytes, Revision], list[Splice]],
    revision: Revision,
) -> list[Splice]:
    if segment is None:
        if not isinstance(revision, Stamp):
            return []
        body = label + spliced(empty, editor(empty, revision))
        return [Splice.inserting(place_for_new, bytes([0xFF, _APP1]) + _length(len(body)) + body)]
    start = segment.start + len(label)
    inner = shifted(editor(content[start : segment.end], revision), start)
    length = _length(segment.end - segment.start + growth(inner))
    return [Splice.overwriting(segment.start - 2, length), *inner]


def _length(body_bytes: int) -> bytes:
    if body_bytes + 2 > _LONGEST_SEGMENT:
        raise UnsafeError("its metadata segment is full")
    return (body_bytes + 2).to_bytes(2)
