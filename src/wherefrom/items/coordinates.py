"""Latitudes and longitudes, however they are written: in columns of their own, or within a text."""

import math
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wherefrom.errors import InputError
from wherefrom.items.columns import Problem, as_text, fill_unread, fold, quoted

_NUMBER = r"[0-9]+(?:\.[0-9]*)?"
_ANGLE = (
    rf"^(?<before>[NSEW])?\s*(?<sign>[-+])?\s*(?<degrees>{_NUMBER})"
    rf"(?:[\s:]+(?<minutes>{_NUMBER})(?:[\s:]+(?<seconds>{_NUMBER}))?)?\s*(?<after>[NSEW])?$"
)
_UNREADABLE = float("inf")
_SWAPPED_SHARE = 0.05

_LETTERS = {"latitude": "NS", "longitude": "EW"}
_SOUTH, _WEST = "s|south(?:ern)?|süd|sued|sud|sur|sul|südlich", "w|west(?:ern)?|westlich|ouest|oeste|ovest"
_POSITIVE = {"latitude": "n|north|nord|norte", "longitude": "e|east|ost|est|este"}
_OF_AXIS = "ref|reference|hem|hemi|hemisphere|dir|direction|sign|indicator"
_PAIRS = {"latitude": "ns|sn|nors|northsouth|nordsud", "longitude": "ew|we|eorw|ow|wo|eo|eastwest|ostwest"}
_SHORT = {"latitude": "lat|latitude", "longitude": "lon|lng|long|longitude"}

# Every form that `written_positions` reads has this in it. Both Polars and `re` can run it.
POSITION_HINT = (
    r"[0-9](?:[.,][0-9]{2,}[°º]? ?(?:[,;/ \x1f]|%2C)[-−–+ \x1f]*[0-9]{1,3}[.,][0-9]{2}"
    r"| ?(?:[°º˚]|deg[.res]*|&deg;|&#176;) ?(?:[0-9]|[NSns][a-zü]{0,4}[.,;/ \x1f]*(?:[0-9]|[Ll][OoNn])|[сю]\."
    r"|[,;/ \x1f]*[EWO] ?[0-9]|[NSns](?:$|[^a-z]))|[0-9'′’\x22″”ms] ?[NS]"
    r"(?:[o]?[ru]th)?[.,;/ \x1f]*[0-9]+[ .,:dEW]"
    r"|[.,:d ][0-9]+[,;/ \x1f]*[EWO] ?[0-9]|[0-9'′’\x22″”ms] ?[EWO][,;/ \x1f]*[0-9]+[ .,:d][0-9])"
    r"|[2-9A-Za-z]{8}\+[2-9CFGHJMPQRVWXcfghjmpqrvwx]{2}|(?:geo|GEO):-?[0-9]|POINT|/maps|maps\.|openstreetmap"
    r"|osm\.org|waze\.com|(?:[Ll]at|LAT)(?:itud[a-z]*|ITUD[A-Z]*)?[-−–+.:= ]+[0-9]{1,2}[.,°º]"
)
_DECIMAL = r"[-+]?\d{1,3}(?:\.\d+)?"
_LINK = r"(?:https?://|www\.|\b(?:maps\.\w+|google|bing|openstreetmap|osm)\.[a-z.]{2,6}/)[^\s\x1f<>\"]*"
_MAP_SITE = (
    r"(?:google\.[a-z.]+/maps|maps\.(?:google|apple)\.|bing\.com/maps|openstreetmap\.|osm\.org|waze\.)"
)
# A marker comes before the middle of the view.
_IN_LINK = (
    rf"!3d({_DECIMAL})!4d({_DECIMAL})",
    rf"mlat=({_DECIMAL})&(?:amp;)?mlon=({_DECIMAL})",
    rf"(?:\b(?:q|query|coordinate|daddr|destination|where1)=(?:loc:)?|/place/|/search/|=point\.)"
    rf"({_DECIMAL})[,_][+ ]*({_DECIMAL})",
    rf"(?:@|\b(?:s?ll|center|cp|viewpoint)=)({_DECIMAL})[,~]({_DECIMAL})",
    rf"map=[\d.]+/({_DECIMAL})/({_DECIMAL})",
    rf"\blat=({_DECIMAL})&(?:amp;)?lon=({_DECIMAL})",
)
_MARKERS = 3
_ZOOM = r"(?:\b(?:z|zoom|lvl|map)=|,(?=[\d.]+z))(\d\d?)"
_GEO_URI = rf"(?i:\bgeo):({_DECIMAL}),({_DECIMAL})(?:,-?[\d.]+)?(?:;crs=wgs84)?(?:;u=(\d+(?:\.\d+)?))?"
_WKT = rf"\bPOINT ?Z? ?\((?P<x>{_DECIMAL}) (?P<y>{_DECIMAL})(?: [-\d.]+)?\)"
_PLUS_DIGITS = "23456789CFGHJMPQRVWX"
_PLUS_CODE = (
    rf"(?i)(?=\w{{8}}\+)(?<![^\W_])"
    rf"(?!\d{{8}})[2-9C][2-9CFGHJMPQRV][{_PLUS_DIGITS}]{{6}}\+[{_PLUS_DIGITS}]{{2,7}}\b"
)
_PLAIN_MARKS = str.maketrans("º˚′’‘´`″”“−–\xa0", "°°'''''\"\"\"-- ")
_PART, _DEGREES = r"\d\d?(?:[.,]\d+)?", r"\d{1,3}(?:[.,]\d+)?"
_DEGREE_MARK = r" ?(?:°|deg(?:rees)?\b\.?|&deg;|&\#176;)"
_MINUTES = rf"""{_PART}(?: ?(?:'|min\b\.?|m(?= ?\d))?[ :]?(?<!\d){_PART}(?: ?(?:"|''|sec\b\.?)|s)?| ?'|m)?"""
_SEXAGESIMAL = rf"(?:\d{{1,3}}(?:\.0+)?(?:{_DEGREE_MARK} ?|d ?|[ :]){_MINUTES}|{_DEGREES}(?:{_DEGREE_MARK})?)"
_MARKED = rf"[-+]?(?:\d{{1,3}}{_DEGREE_MARK} ?{_PART} ?'(?: ?{_PART} ?(?:\"|\'\'))?)"
_NS, _EW = (
    r"(?:(?i:north|south|nord|süd|sud)|[NSns]|[сю]\. ?ш)",
    r"(?:(?i:east|west|ost|ouest|est)|[EWOew]|[вз]\. ?д)",
)
_START, _END, _APART = (
    r"(?=[-+\dNSnsсю])(?<![^\W_])(?<!\d[.,/:])",
    r"(?![^\W_]|[.,/:]\d)",
    r"[.,;/ \x1f]{0,4}",
)
_LAT, _LON = (
    r"(?i:\blat(?:itude?|itudine)?)[.:= ]{0,3}",
    r"(?i:\b(?:longitud(?:e|ine)?|long?|lng))[.:= ]{0,3}",
)
_SIGNED = rf"[-+]?{_DEGREES}°?"
_LETTERED = (
    (
        rf"{_START}(?P<y>{_SEXAGESIMAL}) ?(?P<ns>{_NS}){_APART}(?:{_LON})?(?P<x>{_SEXAGESIMAL}) ?"
        rf"(?P<ew>{_EW}){_END}"
    ),
    (
        rf"{_START}(?P<ns>{_NS}) ?(?P<y>{_SEXAGESIMAL}){_APART}(?:{_LON})?(?P<ew>{_EW}) ?"
        rf"(?P<x>{_SEXAGESIMAL}){_END}"
    ),
    (
        rf"{_START}(?P<x>{_SEXAGESIMAL}) ?(?P<ew>{_EW}){_APART}(?:{_LAT})?(?P<y>{_SEXAGESIMAL}) ?"
        rf"(?P<ns>{_NS}){_END}"
    ),
    rf"{_START}(?P<y>\d{{4}}|\d{{6}})(?P<ns>[NS]){_APART}(?P<x>\d{{5}}|\d{{7}})(?P<ew>[EW]){_END}",
)
_UNLETTERED = (
    rf"{_LAT}(?P<y>{_MARKED}|{_SIGNED}){_APART}{_LON}(?P<x>{_MARKED}|{_SIGNED}){_END}",
    rf"{_LON}(?P<x>{_MARKED}|{_SIGNED}){_APART}{_LAT}(?P<y>{_MARKED}|{_SIGNED}){_END}",
    rf"{_START}(?P<y>{_MARKED}){_APART}(?P<x>{_MARKED}){_END}",
)
_PAIR = (
    r"(?=[-+\d])(?<![^\W_])(?<!\d[.,/:-])(?P<y>[-+]?\d{1,3}(?:(\.)\d{2,}|,\d{4,})°?)"
    r"(?: ?[,;/\x1f][ \x1f]*| +)"
    rf"(?P<x>[-+]?\d{{1,3}}(?(2)\.\d{{2,}}|,\d{{4,}})°?){_END}"
)
_CELL_PAIR = rf"^(?=.*\d[.,]\d)[ (]*(?P<y>{_SIGNED})(?: ?[,;/] +|[;/ ] *)(?P<x>{_SIGNED})\W*$"
_ANNOUNCED = r"(?i)(?:\bgps|\b[ck]oord\w*|\bposition|\blocation|\bwaypoint|\bwgs ?84|\blat\W*lo?ng?|📍)\W*$"
_OTHER_BEFORE = (
    r"(?i)(?:[$€£¥#×]|\d\.\d+[,;]?|\b(?:v|f|x|ver|versions?|firmware|builds?|release|prices?"
    r"|costs?|rates?|eur|usd"
    r"|gbp|chf|sizes?|scores?|times?|ratios?|values?|mhz|isbn|doi|arxiv)\b\W?)\W?$"
)
_OTHER_AFTER = r"(?i) ?(?:[$€£¥%×]|(?:[ckm]?m|k?g|[kmg]?hz|s|sec|eur|usd|gbp|chf)\b)|[,; ]+-?\d+\.\d{3}"
_DEGREE_KM = 111.2
_FINEST_KM = 0.03  # a handheld receiver's error


class WrittenPosition(NamedTuple):
    """Coordinates within a text."""

    start: int
    end: int
    readings: list[tuple[float, float]]  # as written; then with a sign or the order changed, if that is open
    radius_km: float
    is_sure: bool = True  # or else the numbers may be something else, unless the row's names agree


@dataclass
class AxisOrder:
    """What a table's positions have shown so far. Only those beyond 90° east or west show the order."""

    given: int = 0
    proofs: int = 0
    swapped: int = 0
    are_precise: bool = False

    def looks_swapped(self) -> bool:
        """One stray row among many is a typo."""
        if self.swapped <= self.proofs:
            return False
        many = self.swapped >= max(2, _SWAPPED_SHARE * self.given)
        return 2 * self.swapped >= self.given or (self.proofs == 0 and many)


def read_positions(
    latitudes: pl.Series, longitudes: pl.Series, order: AxisOrder
) -> tuple[pl.Series, pl.Series, list[Problem]]:
    """Degrees north and east, both null or both valid, and the rows whose position is unusable."""
    north, east = _degrees_of(latitudes, "NS"), _degrees_of(longitudes, "EW")
    from_equator, from_greenwich = np.abs(north), np.abs(east)
    missing = (np.isnan(north) & np.isnan(east)) | ((north == 0) & (east == 0))
    valid = (from_equator <= 90) & (from_greenwich <= 360) & ~missing
    bad = np.flatnonzero(~(valid | missing))
    order.given += len(missing) - int(np.count_nonzero(missing))
    order.proofs += int(np.count_nonzero(valid & (from_greenwich > 90)))
    problems = []
    if bad.size:
        cells = latitudes.gather(bad), longitudes.gather(bad)
        fits_swapped = np.abs(_degrees_of(cells[1], "NS")) <= 90
        fits_swapped &= np.abs(_degrees_of(cells[0], "EW")) <= 180
        order.swapped += int(fits_swapped.sum())
        if fits_swapped.any() and order.looks_swapped():
            raise _swap_error(latitudes, longitudes, int(bad[fits_swapped][0]))
        problems = [
            Problem(row, f"latitude {quoted(lat)}, longitude {quoted(lon)} is not a position and is ignored")
            for row, lat, lon in zip(bad.tolist(), *cells, strict=True)
        ]
    north, east = np.where(valid, north, np.nan), np.where(valid, east, np.nan)
    beyond = np.flatnonzero(valid & (from_greenwich > 180))
    east[beyond] -= np.copysign(360, east[beyond])
    return pl.Series(north, nan_to_null=True), pl.Series(east, nan_to_null=True), problems


def are_precise(cells: pl.Series) -> bool:
    """Whether some cell has the decimals or marks of a position, which a width or length lacks."""
    return bool(as_text(cells).str.contains(r"[.,]\d\d*[1-9]|[°º]|\d\s*[NSEW]\s*$").any())


def _swap_error(latitudes: pl.Series, longitudes: pl.Series, row: int) -> InputError:
    return InputError(
        f"Latitude and longitude look swapped: row {row + 1} has latitude {quoted(latitudes[row])} and "
        f"longitude {quoted(longitudes[row])}. If so, add --column latitude={shlex.quote(longitudes.name)} "
        f"--column longitude={shlex.quote(latitudes.name)}."
    )


def _degrees_of(cells: pl.Series, letters: str) -> NDArray[np.float64]:
    """NaN where missing, infinite where unreadable. `letters` are the axis's hemispheres, positive first."""
    if cells.dtype == pl.Float64:
        return cells.to_numpy()
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).to_numpy()
    text = as_text(cells)
    return fill_unread(text.cast(pl.Float64, strict=False), text, partial(_spelled_out, letters)).to_numpy()


def _spelled_out(letters: str, text: pl.Series) -> pl.Series:
    parts = (
        text.str.replace_all("º", "°", literal=True)
        .str.normalize("NFKC")
        .str.to_uppercase()
        .str.replace_all("[−–]", "-")
        .str.replace(r"^'", "")  # a spreadsheet's mark for text
        .str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", "-${1}${2}")  # a spreadsheet's negatives
        .str.replace(r"(N)ORTH|(S)OUTH|(E)AST|(W)EST", "${1}${2}${3}${4}")
        .str.replace(r"^(\d+),(\d+)(?:,([\d.]+)|(\.\d+))([NSEW])$", "${1} ${2}${4} ${3}${5}")  # XMP
        .str.replace_all(r"""DEG(?:REES)?|[°\u030a'′’"”]|, """, " ")
        .str.replace_all(",", ".", literal=True)
        .str.strip_chars()
        .str.extract_groups(_ANGLE)
        .struct.unnest()
    )
    degrees, minutes, seconds = (pl.col(part).cast(pl.Float64) for part in ("degrees", "minutes", "seconds"))
    minutes, seconds = minutes.fill_null(0), seconds.fill_null(0)
    letter = pl.coalesce("before", "after").fill_null(letters[0])
    size = degrees + minutes / 60 + seconds / 3600
    sound = degrees.is_not_null() & (minutes < 60) & (seconds <= 60) & letter.is_in(list(letters))
    signed = pl.when(pl.col("sign").eq_missing("-") | (letter == letters[1])).then(-size).otherwise(size)
    return parts.select(pl.when(sound).then(signed).when(text.is_not_null()).then(_UNREADABLE)).to_series()


def hemisphere_column(headers: Sequence[str], header: str, axis: str) -> str | None:
    """The column with the hemispheres of `header`, such as GPSLatitudeRef or N/S."""
    own = f"(?:{fold(header)}|(?:gps)?(?:{_SHORT[axis]}))"
    for pattern in (
        f"{own}(?:{_OF_AXIS}|{_PAIRS[axis]})|(?:{_OF_AXIS}){own}",
        f"(?:{_PAIRS[axis]})(?:{_OF_AXIS})?",
        r"hemi(?:sphere|sferio|sfero)?\d*",
    ):
        # With one beside each axis, the nearest after it is its own.
        place = headers.index(header)
        for other in (*headers[place + 1 :], *headers[:place]):
            if re.fullmatch(pattern, fold(other)):
                return other
    return None


def signed(table: pl.DataFrame, cells: pl.Series, axis: str) -> pl.Series:
    """The cells, as signed degrees if anything but themselves says south or west."""
    reference = hemisphere_column(table.columns, cells.name, axis)
    negative = _SOUTH if axis == "latitude" else _WEST
    # O is Ost in German, and ouest, oeste or ovest elsewhere.
    is_german = re.search("la?e?nge", fold(cells.name)) or fold(reference or "") in ("ow", "wo")
    if axis == "longitude" and not is_german:
        negative += "|o"
    in_header = _header_is_negative(cells.name, negative, _POSITIVE[axis])
    if reference is None and not in_header:
        return cells
    degrees = _degrees_of(cells, _LETTERS[axis])
    flipped = degrees
    if in_header:
        has_letter = as_text(cells).str.contains(r"(?i)^\s*[nsew]|[nsewht]\s*$").fill_null(False).to_numpy()
        # Among degrees west, a negative one is east. If all are negative, the sign just repeats the header.
        if ((degrees > 0) & np.isfinite(degrees) & ~has_letter).any():
            flipped = np.where(has_letter, degrees, -degrees)
    if reference is not None:
        corner = "s[ew]" if axis == "latitude" else "[ns]w"
        said = as_text(table.get_column(reference)).str.contains(rf"(?i)^\s*(?:{negative}|{corner})\b\D*$")
        flipped = np.where(said.fill_null(False).to_numpy(), -np.abs(degrees), flipped)
    return pl.Series(cells.name, flipped, nan_to_null=True)


def _header_is_negative(header: str, negative: str, positive: str) -> bool:
    """`Latitude (°S)` is; `Latitude (N/S)` and `Latitude (south negative)` are not."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_|º", " ", header).casefold()
    if re.search(rf"\b(?:{positive})\b|neg|[(\[=,]\s*[-−]|[-−]\s*[)\]]", text):
        return False
    return bool(re.search(rf"\b(?:{negative})\b", text))


def written_positions(text: str, *, is_cell: bool = False) -> list[WrittenPosition]:
    """The coordinates in a text, in order. With `is_cell`, the text is meant to be nothing else.

    >>> [each.readings[0] for each in written_positions("Hut at 46°30'N 7°45'E, 1/250 s, f/5.6")]
    [(46.5, 7.75)]
    """
    text, found = text.translate(_PLAIN_MARKS), []
    forms = [
        (_GEO_URI, _in_geo_uri),
        (_LINK, _in_link),
        (_WKT, _in_degrees),
        (_PLUS_CODE, _in_plus_code),
        *((pattern, _in_degrees) for pattern in (*_LETTERED, *_UNLETTERED, *[_CELL_PAIR] * is_cell)),
        (_PAIR, _in_pair),
    ]
    for pattern, read in forms:
        spans = []
        for match in re.finditer(pattern, text):
            position = read(match)
            if position and position.readings:
                found.append(position)
            if position or pattern == _LINK:  # no later form may read a part of it
                spans.append(match.span())
        text = _without(text, spans, "\n")
    return sorted(found)


def _position(
    match: re.Match[str], readings: list[tuple[float, float]], step: float, least_km: float = 0
) -> WrittenPosition:
    """`step` is the last digit's worth in degrees. It may have been cut off rather than rounded."""
    valid = [(y, x) for y, x in readings if abs(y) <= 90 and abs(x) <= 180 and (y or x)]
    diagonal = math.hypot(1, math.cos(math.radians(valid[0][0]))) if valid else 0
    return WrittenPosition(*match.span(), valid, max(step * _DEGREE_KM * diagonal, least_km, _FINEST_KM))


def _angle(written: str) -> tuple[float, float]:
    """Its degrees, NaN if unsound, and the worth of its last digit."""
    if packed := re.fullmatch(r"(\d{2,3}?)(\d\d)(\d\d)?", written):
        written = " ".join(filter(None, packed.groups()))
    parts = re.findall(r"\d+(?:\.\d+)?", written.replace("&#176;", "°").replace(",", "."))
    size = sum(float(part) / 60**at for at, part in enumerate(parts))
    if any(float(part) >= 60 for part in parts[1:]) or any(float(part) % 1 for part in parts[:-1]):
        size = math.nan
    if len(parts) == 3 and not float(parts[2]):
        parts.pop()
    step = 10.0 ** -len(parts[-1].partition(".")[2]) / 60 ** (len(parts) - 1)
    return -size if written.startswith("-") else size, step


def _in_decimals(match: re.Match[str], north: str, east: str, least_km: float) -> WrittenPosition:
    (y, y_step), (x, x_step) = _angle(north), _angle(east)
    return _position(match, [(y, x)], min(y_step, x_step), least_km)


def _in_geo_uri(match: re.Match[str]) -> WrittenPosition:
    return _in_decimals(match, match[1], match[2], float(match[3] or 0) / 1000)


def _in_link(match: re.Match[str]) -> WrittenPosition | None:
    link = unquote(match[0])
    for rank, pattern in enumerate(_IN_LINK if re.search(_MAP_SITE, link) else ()):
        if (pair := re.search(pattern, link)) and "." in pair[1] + pair[2]:
            zoom = re.search(_ZOOM, link)
            # A view is about two tiles wide, and a tile spans the equator at zoom 0.
            view_km = 360 * _DEGREE_KM / 2 ** int(zoom[1]) if zoom else 1.0
            return _in_decimals(match, pair[1], pair[2], view_km if rank >= _MARKERS else 0)
    spelled = re.search(r"(?:/place/|\bq=)([^/&:]+°[^/&:]+)", link) if re.search(_MAP_SITE, link) else None
    inner = written_positions(spelled[1].replace("+", " ")) if spelled else []
    return inner[0]._replace(start=match.start(), end=match.end()) if inner else None


def _in_plus_code(match: re.Match[str]) -> WrittenPosition:
    """Its first ten digits, which are latitude and longitude by turns in base 20, give a cell of 14 m."""
    digits = [_PLUS_DIGITS.index(digit) for digit in match[0].upper().replace("+", "")[:10]]
    y, x = (sum(digit * 20.0 ** (1 - at) for at, digit in enumerate(digits[axis::2])) for axis in (0, 1))
    step = 20.0**-3
    return _position(match, [(y - 90 + step / 2, x - 180 + step / 2)], step)


def _in_degrees(match: re.Match[str]) -> WrittenPosition | None:
    (y, y_step), (x, x_step) = _angle(match["y"]), _angle(match["x"])
    step, ns, ew = min(y_step, x_step), match.groupdict().get("ns"), match.groupdict().get("ew")
    if not (ns and ew):
        return _position(match, list(_unlettered(y, x)), step)
    # Without a degree mark, `3 N 2 E` is a street or a survey's township, and `2.5 s 4.5 w` no position.
    is_marked = all(re.search(_DEGREE_MARK, match[axis]) for axis in "yx")
    if not is_marked and (max(y_step, x_step) > 0.02 or "s" in (ns, ew) or ew in "ew"):
        return None
    y *= -1 if ns[0] in "Ssю" else 1
    x *= -1 if ew[0] in "Wwз" or ew.lower() == "ouest" else 1
    if ew == "O":  # Ost, or ouest, oeste and ovest
        return _position(match, [(y, x), (y, -x)], step)._replace(is_sure=False)
    return _position(match, [(y, x)], step)


def _unlettered(y: float, x: float) -> Iterator[tuple[float, float]]:
    """People leave out minus signs, and some programs put the longitude first."""
    if abs(y) <= 180 and abs(x) <= 180:
        yield from dict.fromkeys([(y, x), (x, y), (y, -abs(x)), (-abs(y), x), (-abs(y), -abs(x))])


def _in_pair(match: re.Match[str]) -> WrittenPosition | None:
    before = match.string[max(match.start() - 30, 0) : match.start()]
    after = match.string[match.end() : match.end() + 30]
    if re.search(_OTHER_BEFORE, before) or re.match(_OTHER_AFTER, after):
        return None
    (y, y_step), (x, x_step) = _angle(match["y"]), _angle(match["x"])
    decimals = round(-math.log10(max(y_step, x_step)))
    # Prices have two decimals, and thousands three.
    is_likely = min(y, x) < 0 or "°" in match[0] or bool(re.search(r"(?i)^$|(?:\bat|@|\()\s*$", before))
    is_likely &= not all(match[axis].endswith("0") for axis in "yx")
    is_sure = decimals >= 4 or (decimals == 3 and is_likely) or bool(re.search(_ANNOUNCED, before))
    is_sure &= max(abs(y), abs(x)) >= 1  # fractions of anything
    is_sure &= not (before.endswith("[") and max(abs(y), abs(x)) <= 90)  # GeoJSON's order, or not
    position = _position(match, list(_unlettered(y, x)), min(y_step, x_step))
    return position._replace(is_sure=is_sure)


def without_positions(text: str) -> str:
    return _without(text, [(each.start, each.end) for each in written_positions(text)], "")


def _without(text: str, spans: Sequence[tuple[int, int]], filler: str) -> str:
    """With the filler for each character of the spans, which are in order."""
    parts, kept = [], 0
    for start, end in spans:
        parts += [text[kept:start], filler * (end - start)]
        kept = end
    return "".join(parts) + text[kept:]
