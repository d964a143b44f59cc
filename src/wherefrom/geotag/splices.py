"""An edit as the few bytes that change, so that all others are known to stay, and it can be reversed."""

from collections.abc import Iterable
from typing import NamedTuple


class UnsafeError(Exception):
    """A file cannot be changed without risk. The message is the reason."""


class Splice(NamedTuple):
    """`data` takes the place of the bytes from `start` up to `end`."""

    start: int
    end: int
    data: bytes

    @classmethod
    def inserting(cls, at: int, data: bytes) -> "Splice":
        return cls(at, at, data)

    @classmethod
    def overwriting(cls, at: int, data: bytes) -> "Splice":
        return cls(at, at + len(data), data)


def spliced(content: bytes, splices: Iterable[Splice]) -> bytes:
    """The splices do not overlap. Insertions at one place keep their order.

    >>> spliced(b"a cat", [Splice(2, 5, b"tram"), Splice.inserting(1, b" red")])
    b'a red tram'
    """
    view, position = memoryview(content), 0
    pieces: list[bytes | memoryview] = []
    for start, end, data in _in_order(splices):
        pieces += view[position:start], data
        position = end
    return b"".join([*pieces, view[position:]])


def reversal(content: bytes, splices: Iterable[Splice]) -> list[Splice]:
    """The splices that turn the edited content back into `content`."""
    back, shift = [], 0
    for start, end, data in _in_order(splices):
        back.append(Splice(start + shift, start + shift + len(data), content[start:end]))
        shift += len(data) - (end - start)
    return back


def shifted(splices: Iterable[Splice], by: int) -> list[Splice]:
    return [Splice(start + by, end + by, data) for start, end, data in splices]


def growth(splices: Iterable[Splice]) -> int:
    return sum(len(data) - (end - start) for start, end, data in splices)


def _in_order(splices: Iterable[Splice]) -> list[Splice]:
    return sorted(splices, key=lambda splice: splice[:2])
