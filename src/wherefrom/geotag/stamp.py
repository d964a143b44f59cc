"""What is written into a file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stamp:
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
