"""Circles in which no position is to be written."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from wherefrom.errors import InputError
from wherefrom.formats.decoding import decode
from wherefrom.kernels import Array
from wherefrom.sphere import great_circle_km

ZoneSource: TypeAlias = "str | os.PathLike[str] | Sequence[float]"
_FORM = "LAT,LON,KM with decimal points, as in 48.85,2.35,1.5"


class Zone(NamedTuple):
    latitude: float
    longitude: float
    radius_km: float


def read_zones(sources: "Iterable[ZoneSource] | str | os.PathLike[str]") -> list[Zone]:
    """Each is three numbers, as text or not, or a file of such lines. A mistake is never passed over."""
    zones = []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if isinstance(source, str | os.PathLike) and os.path.isfile(source):  # noqa: PTH113
            zones += _zones_in(Path(source))
        elif zone := _zone(source):
            zones.append(zone)
        else:
            raise InputError(f"A private zone is a file, or {_FORM}, not {str(source)!r}.")
    return zones


def is_inside(zones: Iterable[Zone], latitude: Array, longitude: Array) -> Array:
    inside = np.zeros(len(latitude), bool)
    for zone in zones:
        inside |= great_circle_km(latitude, longitude, zone.latitude, zone.longitude) <= zone.radius_km
    return inside


def _zones_in(file: Path) -> list[Zone]:
    zones = []
    for number, line in enumerate(decode(file.read_bytes(), str(file)).text.splitlines(), 1):
        if text := line.partition("#")[0].strip("\ufeff \t"):
            if not (zone := _zone(text)):
                raise InputError(f"{file}, line {number}: a private zone is {_FORM}, not {text!r}.")
            zones.append(zone)
    if not zones:
        raise InputError(f"{file} has no private zone. Give one a line: {_FORM}.")
    return zones


def _zone(source: ZoneSource) -> Zone | None:
    try:
        parts = re.split(r"[,;\t]", os.fspath(source)) if isinstance(source, str | os.PathLike) else source
        zone = Zone(*map(float, parts))
    except (TypeError, ValueError):
        return None
    is_sound = abs(zone.latitude) <= 90 and abs(zone.longitude) <= 180 and 0 < zone.radius_km < math.inf
    return zone if is_sound else None
