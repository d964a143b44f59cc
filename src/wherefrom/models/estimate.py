"""The answer for one text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """Where something was taken. With no answer, the position, radius and place are None.

    Attributes:
        latitude: Degrees north, on WGS84.
        longitude: Degrees east.
        radius_km: The true position is this near 9 times in 10.
        place: A name as precise as the radius allows.
        source: The source of evidence that decided.
        evidence: The words behind the answer, or the reason that there is none.
    """

    latitude: float | None
    longitude: float | None
    radius_km: float | None
    place: str | None
    source: str | None
    evidence: str | None
