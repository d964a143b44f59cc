"""The splices that put an estimate into a file's bytes, or take it out.

Metadata libraries write a whole block anew, which moves maker notes and reorders or drops what they do not
know. These editors leave every other byte as it is.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from wherefrom.formats.media.metadata import Position, is_copy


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


@dataclass(frozen=True, kw_only=True)
class Revision:
    """What becomes of our earlier values in a file. They are removed, and new ones take their place."""

    ours: tuple[Position, ...] = ()
    """Our earlier estimates. Any other position is the user's."""
    copies: tuple[Position, ...] = ()
    """Those that stay in a photo which we cannot change. Its sidecar goes on saying that they are ours."""

    def is_ours(self, position: Position | None) -> bool:
        """Signs are not compared, since programs keep them in different places."""
        unsigned = [(abs(latitude), abs(longitude)) for latitude, longitude in self.ours]
        return position is not None and is_copy((abs(position[0]), abs(position[1])), unsigned)


@dataclass(frozen=True)
class GeotagValues(Revision):
    """An estimate, with the names that are to fill empty fields."""

    latitude: float
    longitude: float
    radius_km: float
    city: str | None = None
    country: str | None = None

    @property
    def radius_m(self) -> int:
        """At least 1, as readers take 0 for unknown."""
        return max(1, round(self.radius_km * 1000))

    @property
    def hemispheres(self) -> tuple[str, str]:
        return "S" if self.latitude < 0 else "N", "W" if self.longitude < 0 else "E"


def degrees_and_microminutes(angle: float) -> tuple[int, int]:
    """Without the sign. Rounding comes first, so that the minutes are never 60.

    >>> degrees_and_microminutes(-0.5), degrees_and_microminutes(9.9999999999)
    ((0, 30000000), (10, 0))
    """
    return divmod(round(abs(angle) * 60_000_000), 60_000_000)
