"""The sign of a latitude or longitude, where a header or another column gives it."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from wherefrom.cells import as_text
from wherefrom.columns import fold
from wherefrom.coordinates import degrees_of

_LETTERS = {"latitude": "NS", "longitude": "EW"}
_SOUTH, _WEST = "s|south(?:ern)?|süd|sued|sud|sur|sul|südlich", "w|west(?:ern)?|westlich|ouest|oeste|ovest"
_POSITIVE = {"latitude": "n|north|nord|norte", "longitude": "e|east|ost|est|este"}
_OF_AXIS = "ref|reference|hem|hemi|hemisphere|dir|direction|sign|indicator"
_PAIRS = {"latitude": "ns|sn|nors|northsouth|nordsud", "longitude": "ew|we|eorw|ow|wo|eo|eastwest|ostwest"}
_SHORT = {"latitude": "lat|latitude", "longitude": "lon|lng|long|longitude"}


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
    degrees = degrees_of(cells, _LETTERS[axis])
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
