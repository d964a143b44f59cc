"""Texts, times, cameras and positions as metadata writes them."""

import re
from collections.abc import Iterable
from datetime import datetime

from wherefrom.dates import MAX_OFFSET_MINUTES
from wherefrom.formats.media.record import ESTIMATE_MARK, Position

_TIME = re.compile(
    r"\s*(\d{4})[-:/](\d\d)[-:/](\d\d)[T ](\d\d):(\d\d)(?::(\d\d))?(?:[.,]\d+)?\s*(Z|[-+]\d\d:?\d\d)?"
)
_UNSET_CLOCKS = (datetime(1904, 1, 1), datetime(1970, 1, 1))
# A decimal, a fraction, or XMP's degrees and minutes, each perhaps with its hemisphere.
_ANGLE = re.compile(r"\s*([-+]?)([\d.,/ ]+?)\s*([NSEW]?)\s*", re.IGNORECASE)
_CAMERA_BOILERPLATE = re.compile(
    r"(?i)[\w ]*digital (?:still )?camera|sony dsc|samsung|default|dcim[\\/].*|<.*>|created with gimp"
)


def text(raw: str | None) -> str | None:
    """Without padding. Bytes that are not UTF-8 arrive as surrogates, and are taken for Windows-1252."""
    if not raw:
        return None
    if not raw.isascii():
        data = raw.encode(errors="surrogateescape")
        try:
            raw = data.decode()
        except UnicodeDecodeError:
            raw = data.decode("cp1252", errors="replace")
    return raw.partition("\0")[0].strip() or None


def texts(raws: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(text, raws))))


def caption(written: str | None) -> str | None:
    """None for what cameras fill in by themselves."""
    return None if not written or _CAMERA_BOILERPLATE.fullmatch(written) else written


def camera(make: str | None, model: str | None, serial: str | None = None) -> str | None:
    """
    >>> camera("NIKON CORPORATION", "NIKON D70", "0012")
    'NIKON D70 #12'
    """
    if make and model and model.lower().startswith(make.split()[0].lower()):
        make = None
    serial = serial and serial.lstrip("0")
    return " ".join(filter(None, (make, model, serial and f"#{serial}"))) or None


def moment(*candidates: str | None) -> tuple[datetime | None, int | None]:
    """The first readable clock time, to the second, and its minutes east of UTC."""
    for written in candidates:
        if written and (found := _TIME.match(written)):
            year, month, day, hour, minute, second, zone = found.groups()
            try:
                clock = datetime(int(year), int(month), int(day), int(hour), int(minute), int(second or 0))
            except ValueError:
                continue
            if clock.year > 1800 and clock not in _UNSET_CLOCKS:
                return clock, _offset(zone) if zone else None
    return None, None


def _offset(zone: str) -> int | None:
    minutes = 0 if zone == "Z" else int(zone[1:3]) * 60 + int(zone[-2:])
    if minutes > MAX_OFFSET_MINUTES:
        return None
    return -minutes if zone[0] == "-" else minutes


def position(latitude: str | None, longitude: str | None) -> Position | None:
    """None for (0, 0), which means that the receiver had no fix.

    >>> position("33/1 30/1 0/1 S", "70,45W")
    (-33.5, -70.75)
    """
    north, east = _degrees(latitude), _degrees(longitude)
    if north is None or east is None or abs(north) > 90 or abs(east) > 180 or north == east == 0:
        return None
    return north, east


def real_or_estimate(found: Position | None, method: str | None) -> tuple[Position | None, Position | None]:
    """The position in first place if it is real, and in second if `GPSProcessingMethod` says it is ours."""
    return (None, found) if method and ESTIMATE_MARK in method else (found, None)


def _degrees(written: str | None) -> float | None:
    found = _ANGLE.fullmatch(written or "")
    if not found:
        return None
    sign, parts, hemisphere = found.groups()
    degrees = 0.0
    try:
        for place, part in enumerate(parts.replace(",", " ").split()[:3]):
            if not (place and part == "0/0"):  # unused minutes or seconds
                numerator, _, denominator = part.partition("/")
                degrees += float(numerator) / float(denominator or 1) / 60**place
    except (ValueError, ZeroDivisionError):
        return None
    return round(-degrees if sign == "-" or hemisphere.upper() in ("S", "W") else degrees, 8)
