"""Latitudes and longitudes as metadata writes them."""

import re
from typing import NamedTuple

from wherefrom.formats.media.record import Position

_UNITS = re.compile("deg|[°º'\"\u2019\u201d\u2032\u2033]")
_ANGLE = re.compile(r"([NSEW]?) ?([-+]?) ?(\d(?:[\d.,/ ]|E-(?=\d))*?)[ ,]*([NSEW]?)")
_WHOLE_NUMBERS = re.compile(r"\d+(?:,\d+)+")
_LONGEST_ANGLE = 100
_ISO_6709 = re.compile(r"([-+])(\d{1,6})([.,]\d+)?([-+])(\d{1,7})([.,]\d+)?(?![\d.,])")


class _Angle(NamedTuple):
    numbers: str
    letter: str
    is_negative: bool


def position(
    latitude: str | None, longitude: str | None, *, references: tuple[str | None, str | None] = (None, None)
) -> Position | None:
    """None for (0, 0), which means that the receiver had no fix. `references` are hemispheres kept apart.

    >>> position("33/1 30/1 0/1 S", "70,45W"), position("47,61", "122,33", references=("N", "W"))
    ((-33.5, -70.75), (47.61, -122.33))
    """
    north, east = _angle(latitude, references[0], "NS"), _angle(longitude, references[1], "EW")
    if north is None or east is None:
        return None
    has_decimal_comma = _shows_decimal_comma(north) or _shows_decimal_comma(east)
    try:
        y, x = _degrees(north, has_decimal_comma), _degrees(east, has_decimal_comma)
    except (ValueError, ZeroDivisionError):
        return None
    if 180 < x <= 360:  # counted eastwards all the way round
        x -= 360
    return (round(y, 8), round(x, 8)) if abs(y) <= 90 and abs(x) <= 180 and (y or x) else None


def iso_6709(written: str) -> Position | None:
    """The count of whole digits says whether minutes and seconds follow the degrees.

    >>> iso_6709("+36.1125-115.1722/"), iso_6709("+3606.75-11510.5+610/")
    ((36.1125, -115.1722), (36.1125, -115.175))
    """
    if not (found := _ISO_6709.match(written)):
        return None
    pairs = {(4, 5): 1, (6, 7): 2}.get((len(found[2]), len(found[5])), 0)

    def spaced(sign: str, digits: str, fraction: str) -> str:
        start = len(digits) - 2 * pairs
        parts = [digits[:start], *re.findall("..", digits[start:])]
        return sign + " ".join(parts) + fraction.replace(",", ".")

    return position(spaced(*found.groups("")[:3]), spaced(*found.groups("")[3:]))


def is_blank(written: str | None) -> bool:
    """Whether it is empty, all zeros or a mere word, as receivers without a fix write."""
    return not re.search("[1-9]", re.sub(r"/\d+", "", written or ""))


def _angle(written: str | None, reference: str | None, letters: str) -> _Angle | None:
    if not written or len(written) > _LONGEST_ANGLE:
        return None
    plain = _UNITS.sub(" ", written).replace("\u2212", "-").upper()
    if not (found := _ANGLE.fullmatch(" ".join(plain.split()).replace(", ", ","))):
        return None
    before, sign, numbers, after = found.groups()
    hemisphere = before + after or (reference or "")[:1].upper()
    if hemisphere not in ("", *letters):
        return None
    return _Angle(numbers, before + after, sign == "-" or hemisphere == letters[1])


def _shows_decimal_comma(angle: _Angle) -> bool:
    """XMP parts degrees, minutes and seconds by commas, but some programs print numbers by the locale."""
    if not _WHOLE_NUMBERS.fullmatch(angle.numbers):
        return False
    *first, last = angle.numbers.split(",")
    return len(last) > 2 or int(last) > 60 or len(first) == 3 or (len(first) == 1 and not angle.letter)


def _degrees(angle: _Angle, has_decimal_comma: bool) -> float:
    numbers = angle.numbers
    if " " in numbers or (has_decimal_comma and _WHOLE_NUMBERS.fullmatch(numbers)):
        numbers = ".".join(numbers.rsplit(",", 1))
    degrees = 0.0
    for place, part in enumerate(numbers.replace(",", " ").split()):
        if place and part == "0/0":  # unused minutes or seconds
            continue
        numerator, _, denominator = part.partition("/")
        # Some cameras put all of a degree's fraction into the seconds, so EXIF's may pass 60.
        if place and not denominator and (place > 2 or float(numerator) > 60):
            raise ValueError(part)
        degrees += float(numerator) / float(denominator or 1) / 60**place
    return -degrees if angle.is_negative else degrees
