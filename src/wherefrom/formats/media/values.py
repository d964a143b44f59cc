"""Texts, times, cameras and positions as metadata writes them."""

import re
from collections.abc import Iterable
from datetime import datetime

from wherefrom.dates import MAX_OFFSET_MINUTES
from wherefrom.formats.media.angles import is_blank
from wherefrom.formats.media.angles import position as position
from wherefrom.formats.media.record import ESTIMATE_MARK, NOTHING, Metadata, Position

SCREENSHOT = "Screenshot"
"""What Apple's devices put in a screenshot's `UserComment`, in every language."""

_TIME = re.compile(
    r"\s*(\d{4})[-:/](\d\d)[-:/](\d\d)[T ](\d\d):(\d\d)(?::(\d\d))?(?:[.,]\d+)?\s*(Z|[-+]\d\d:?\d\d)?"
)
_UNSET_CLOCKS = (datetime(1904, 1, 1), datetime(1970, 1, 1))
_LONGEST_QUOTE = 80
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


def located(found: Position | None, method: str | None, written: Iterable[str | None]) -> Metadata:
    """A real position, our estimate if `GPSProcessingMethod` says so, or else a problem with `written`."""
    if found:
        return Metadata(estimate=found) if method and ESTIMATE_MARK in method else Metadata(position=found)
    parts = [part for part in written if part]
    if all(map(is_blank, parts)):
        return NOTHING
    quoted = " ".join(parts)[:_LONGEST_QUOTE]
    return Metadata(problems=(f"holds what looks like a position, but cannot be used as one: {quoted!r}",))
