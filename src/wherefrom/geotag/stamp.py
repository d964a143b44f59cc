"""What is written into a file, or taken out of it."""

from dataclasses import dataclass

from wherefrom.formats.media.record import Position, is_copy


@dataclass(frozen=True, kw_only=True)
class Revision:
    """What becomes of our earlier values in a file. They are removed, and a `Stamp` takes their place."""

    ours: tuple[Position, ...] = ()
    """Our earlier estimates. Any other position is the user's."""
    copies: tuple[Position, ...] = ()
    """Those that stay in a photo which we cannot change. Its sidecar goes on saying that they are ours."""

    def is_ours(self, position: Position | None) -> bool:
        """Signs are not compared, since programs keep them in different places."""
        unsigned = [(abs(latitude), abs(longitude)) for latitude, longitude in self.ours]
        return position is not None and is_copy((abs(position[0]), abs(position[1])), unsigned)


@dataclass(frozen=True)
class Stamp(Revision):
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
