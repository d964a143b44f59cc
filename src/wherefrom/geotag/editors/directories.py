"""The directories of tags that TIFF, EXIF and MPF are made of."""

import struct
from collections.abc import Mapping
from typing import NamedTuple

from wherefrom.geotag.splices import Splice, UnsafeError

BYTE, ASCII, LONG, RATIONAL, UNDEFINED = 1, 2, 4, 5, 7
FIRST_POINTER_AT = 4
_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_INLINE_BYTES = 4
_VALUE_BYTES = {LONG: 4, RATIONAL: 8}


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
        return self._directory(self.number_at(FIRST_POINTER_AT))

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
