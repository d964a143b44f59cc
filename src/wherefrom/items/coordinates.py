"""Latitudes and longitudes, however they are written."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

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
