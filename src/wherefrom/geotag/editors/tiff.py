"""Our values in an EXIF block, or in a TIFF or DNG file, which is built the same way."""

import re
import struct
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from wherefrom.formats.media.metadata import ESTIMATE_MARK, Position
from wherefrom.geotag.editors import (
    GeotagValues,
    Revision,
    Splice,
    UnsafeError,
    degrees_and_microminutes,
    spliced,
)
from wherefrom.geotag.editors.xmp import EMPTY_PACKET, xmp_splices

_BYTE, _ASCII, _LONG, _RATIONAL, _UNDEFINED = 1, 2, 4, 5, 7
_FIRST_POINTER_AT = 4
_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_INLINE_BYTES = 4
_VALUE_BYTES = {_LONG: 4, _RATIONAL: 8}

EMPTY_BLOCK = b"MM\0*\0\0\0\x08" + bytes(6)
_XMP, _GPS = 0x02BC, 0x8825
_VERSION, _LATITUDE_REF, _LATITUDE, _LONGITUDE_REF, _LONGITUDE = range(5)
_STATUS, _DATUM, _METHOD, _ERROR = 9, 18, 27, 31
_COORDINATES = {_LATITUDE_REF, _LATITUDE, _LONGITUDE_REF, _LONGITUDE}
_OUR_METHOD = b"ASCII\0\0\0" + ESTIMATE_MARK.encode()
# Our values as `_position` and the XMP editor lay them out. Format 1 left them behind when it replaced them.
_ANGLE = rb"(?:.{4}\0\0\0\x01.{4}\0\x0f\x42\x40\0{7}\x01|.{4}\x01\0\0\0.{4}\x40\x42\x0f\0{5}\x01\0\0\0)"
_LEFT_IN_EXIF = re.compile(_ANGLE * 2 + re.escape(_OUR_METHOD) + b".{8}", re.DOTALL)
_LEFT_IN_XMP = re.compile(
    rb"<exif:GPSLatitude(?:[^<]*<){4}exif:GPSProcessingMethod[^>]*>%b(?:[^<]*<){5}/wherefrom:Position>"
    rb"(?:\s*<(?:photoshop|wherefrom):(?:City|Country)[^<]*<[^>]*>)*" % ESTIMATE_MARK.encode()
)
_ANGLES_BYTES = 48


class Entry(NamedTuple):
    kind: int
    length: int
    """In values of its kind."""
    value: bytes
    """The value if it fits in four bytes, or else its offset."""


class Directory(NamedTuple):
    entries: dict[int, Entry]
    next_offset: int = 0
    offset: int = 0


class TiffBlock:
    """Reads directories, and adds new ones in `tail`, after the last byte, so that no offset changes."""

    def __init__(self, content: bytes) -> None:
        if content[:4] not in _BYTE_ORDERS:
            raise UnsafeError("its TIFF header is of an unknown kind")
        self.content, self.tail = content, bytearray()
        self._order = _BYTE_ORDERS[content[:4]]

    def pack(self, layout: str, *values: int | bytes) -> bytes:
        return struct.pack(self._order + layout, *values)

    def number(self, four_bytes: bytes) -> int:
        return int(struct.unpack(self._order + "I", four_bytes)[0])

    def number_at(self, offset: int) -> int:
        return self.number(self.content[offset : offset + 4])

    def first_directory(self) -> Directory:
        return self._directory(self.number_at(_FIRST_POINTER_AT))

    def subdirectory(self, parent: Directory, tag: int) -> Directory:
        """Empty if there is none."""
        offset = self.number(parent.entries[tag].value) if tag in parent.entries else 0
        return self._directory(offset) if offset else Directory({})

    def bytes_of(self, entry: Entry) -> bytes:
        span = self.span_of(entry)
        return self.content[span.start : span.stop] if span else entry.value[: _size(entry)]

    def span_of(self, entry: Entry) -> range:
        """Empty if the value is in the entry itself."""
        start, size = self.number(entry.value), _size(entry)
        return range(start, min(start + size, len(self.content))) if size > _INLINE_BYTES else range(0)

    def shortening(self, directory: Directory, entries: Mapping[int, Entry]) -> Splice:
        """Rewrites a directory where it is. It gains no entry."""
        freed = bytes(12 * (len(directory.entries) - len(entries)))
        return Splice.overwriting(directory.offset, self._packed(entries, directory.next_offset) + freed)

    def add_value(self, kind: int, data: bytes) -> Entry:
        length = len(data) // _VALUE_BYTES.get(kind, 1)
        return Entry(kind, length, data if len(data) <= _INLINE_BYTES else self._add(data))

    def add_directory(self, entries: Mapping[int, Entry], next_offset: int = 0) -> bytes:
        """Returns its packed offset."""
        return self._add(self._packed(entries, next_offset))

    def _packed(self, entries: Mapping[int, Entry], next_offset: int) -> bytes:
        rows = b"".join(self.pack("HHI4s", tag, *entries[tag]) for tag in sorted(entries))
        return self.pack("H", len(entries)) + rows + self.pack("I", next_offset)

    def _add(self, data: bytes) -> bytes:
        self.tail += bytes((len(self.content) + len(self.tail)) % 2)  # offsets are even
        offset = len(self.content) + len(self.tail)
        self.tail += data
        return self.pack("I", offset)

    def _directory(self, offset: int) -> Directory:
        [count] = struct.unpack_from(self._order + "H", self.content, offset)
        end = offset + 2 + 12 * count
        rows = struct.iter_unpack(self._order + "HHI4s", self.content[offset + 2 : end])
        entries = {tag: Entry(*rest) for tag, *rest in rows}
        if len(entries) != count:
            raise UnsafeError("its EXIF is cut off or repeats a tag")
        return Directory(entries, self.number_at(end), offset)


def _size(entry: Entry) -> int:
    return entry.length * _VALUE_BYTES.get(entry.kind, 1)


def exif_splices(content: bytes, revision: Revision) -> list[Splice]:
    return _splices(TiffBlock(content), revision, None)


def tiff_splices(content: bytes, revision: Revision) -> list[Splice]:
    block = TiffBlock(content)
    entry = block.first_directory().entries.get(_XMP)
    old = block.bytes_of(entry) if entry else EMPTY_PACKET
    new = spliced(old, xmp_splices(old, revision))
    is_same = new == old or not (entry or isinstance(revision, GeotagValues))
    return _splices(block, revision, None if is_same else new)


def _splices(block: TiffBlock, revision: Revision, new_xmp: bytes | None) -> list[Splice]:
    first = block.first_directory()
    gps = block.subdirectory(first, _GPS).entries
    ours = _our_tags(block, gps, revision)
    if isinstance(revision, GeotagValues):
        splices = _adding(block, revision, new_xmp)
        ours = ours if splices else set()
    else:
        splices = _removing(block, ours, new_xmp)
    # An estimate that only lost its pointer would still be in the file, for anyone who looks.
    dead = [block.span_of(gps[tag]) for tag in ours]
    live = [block.span_of(entry) for tag, entry in gps.items() if tag not in ours]
    live += [range(splice.start, splice.end) for splice in splices]
    if _XMP in first.entries:
        (dead if new_xmp else live).append(block.span_of(first.entries[_XMP]))
    return splices + _blanking([*dead, *_left_behind(block.content)], live)


def _our_tags(block: TiffBlock, gps: dict[int, Entry], revision: Revision) -> set[int]:
    is_marked = _METHOD in gps and ESTIMATE_MARK.encode() in block.bytes_of(gps[_METHOD]).replace(b"\0", b"")
    if revision.is_ours(_position_in(block, gps)):
        return {*_COORDINATES, _METHOD, _ERROR} & gps.keys()
    return {_METHOD, _ERROR} & gps.keys() if is_marked else set()


def _position_in(block: TiffBlock, gps: dict[int, Entry]) -> Position | None:
    """Without signs."""

    def angle(tag: int) -> float:
        data = block.bytes_of(gps[tag])[:24]
        numbers = [block.number(data[at : at + 4]) for at in range(0, len(data), 4)]
        parts = zip(numbers[::2], numbers[1::2], (1, 60, 3600), strict=False)
        return sum(numerator / denominator / unit for numerator, denominator, unit in parts if denominator)

    is_there = all(tag in gps and gps[tag].kind == _RATIONAL for tag in (_LATITUDE, _LONGITUDE))
    return (angle(_LATITUDE), angle(_LONGITUDE)) if is_there else None


def _left_behind(content: bytes) -> list[range]:
    spans = [range(*found.span()) for found in _LEFT_IN_XMP.finditer(content)]
    for method in re.finditer(re.escape(_OUR_METHOD), content):
        if found := _LEFT_IN_EXIF.match(content, max(method.start() - _ANGLES_BYTES, 0)):
            spans.append(range(*found.span()))
    return spans


def _blanking(dead: Iterable[range], live: list[range]) -> list[Splice]:
    """Zeros for each byte that is dead and not live."""
    splices, done = [], 0
    for span in sorted(filter(None, dead), key=lambda span: span.start):
        for kept in [*sorted(filter(None, live), key=lambda kept: kept.start), range(span.stop, span.stop)]:
            start, stop = max(span.start, done), min(kept.start, span.stop)
            if start < stop:
                splices.append(Splice.overwriting(start, bytes(stop - start)))
            done = max(done, min(kept.stop, span.stop))
    return splices


def _removing(block: TiffBlock, ours: set[int], new_xmp: bytes | None) -> list[Splice]:
    """Everything is rewritten where it is, so this works in a full segment too."""
    first = block.first_directory()
    gps = block.subdirectory(first, _GPS)
    entries, splices = dict(first.entries), []
    if ours:
        kept = {tag: entry for tag, entry in gps.entries.items() if tag not in ours}
        splices.append(block.shortening(gps, kept))
        if kept.keys() <= {_VERSION}:
            del entries[_GPS]
    if new_xmp:
        space = block.span_of(entries[_XMP])
        if len(new_xmp) > len(space):
            raise UnsafeError("its metadata is damaged")
        splices.append(Splice.overwriting(space.start, new_xmp))
        entries[_XMP] = entries[_XMP]._replace(length=len(new_xmp))
    return splices + ([block.shortening(first, entries)] if entries != first.entries else [])


def _adding(block: TiffBlock, values: GeotagValues, new_xmp: bytes | None) -> list[Splice]:
    """The header is pointed at a longer copy of the first directory. Maker notes stay where they are."""
    first = block.first_directory()
    old = block.subdirectory(first, _GPS).entries
    wanted = _position(block, values)
    if not new_xmp and all(tag in old and block.bytes_of(old[tag]) == wanted[tag][1] for tag in wanted):
        return []
    gps = {_VERSION: block.add_value(_BYTE, bytes([2, 3, 0, 0]))}
    # A status of "void", or another datum, would speak against the new position.
    gps |= {tag: entry for tag, entry in old.items() if tag not in (_STATUS, _DATUM)}
    gps |= {tag: block.add_value(*value) for tag, value in wanted.items()}
    entries = first.entries | {_GPS: block.add_value(_LONG, block.add_directory(gps))}
    if new_xmp:
        entries[_XMP] = block.add_value(_BYTE, new_xmp)
    return [
        Splice.overwriting(_FIRST_POINTER_AT, block.add_directory(entries, first.next_offset)),
        Splice.inserting(len(block.content), bytes(block.tail)),
    ]


def _position(block: TiffBlock, values: GeotagValues) -> dict[int, tuple[int, bytes]]:
    """Each tag's kind and value."""

    def angle(value: float) -> bytes:
        degrees, microminutes = degrees_and_microminutes(value)
        return block.pack("6I", degrees, 1, microminutes, 1_000_000, 0, 1)

    north, east = (f"{letter}\0".encode() for letter in values.hemispheres)
    return {
        _LATITUDE_REF: (_ASCII, north),
        _LATITUDE: (_RATIONAL, angle(values.latitude)),
        _LONGITUDE_REF: (_ASCII, east),
        _LONGITUDE: (_RATIONAL, angle(values.longitude)),
        _METHOD: (_UNDEFINED, _OUR_METHOD),
        _ERROR: (_RATIONAL, block.pack("2I", values.radius_m, 1)),
    }
