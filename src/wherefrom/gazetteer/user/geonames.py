"""GeoNames' files, and downloading them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from http.client import HTTPException
from itertools import chain
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

import polars as pl

from wherefrom.errors import InputError, WherefromError
from wherefrom.formats.lines import numbered_lines
from wherefrom.formats.streams import Block, with_plain_breaks
from wherefrom.formats.table import at_line
from wherefrom.gazetteer.user.store import Batch, Part
from wherefrom.progress import progress

_LINES_JUDGED = 60  # more than the comments that open countryInfo.txt
_CELL = r"[^\t]*"
_PLACE = rf"\s*\d+\s*(?:\t{_CELL}){{5}}\t\s*[A-Z]?\s*(?:\t{_CELL}){{12}}\s*"
_ALTERNATE = rf"\s*\d+\s*\t\s*\d+\s*\t[\w -]{{0,12}}\t[^\t]+(?:\t *[01]? *){{0,4}}(?:\t{_CELL}){{0,2}}"
_PLACE_COLUMNS = {
    "geonames_id": 0, "name": 1, "alternates": 3, "latitude": 4, "longitude": 5, "class": 6, "code": 7,
    "country_code": 8, "population": 14, "modified": 18, "surplus": 19,
}  # fmt: skip
_ALTERNATE_COLUMNS = {"geonames_id": 1, "language": 2, "name": 3}
# What the language column holds for links, postal codes, and other systems' codes.
_NOT_NAMES = ["link", "post", "wkdt", "iata", "icao", "faac", "tcid", "unlc", "uicn", "nuts", "lauc", "phon"]

_OTHER_LINES = {
    rf"[A-Z]{{2}}(?:\t{_CELL}){{8}}(?:\t[-\d.]*){{2}}\t?\d?": "postal codes (12 columns; a dump has 19)",
    rf"[A-Z]{{2}}\.[^\t]+\t{_CELL}\t{_CELL}\t\d+": "codes of administrative divisions",
    rf"[A-Z]\.[A-Z0-9]+\t{_CELL}\t?{_CELL}": "feature codes",
    r"[A-Z]{2}\t[A-Z]{3}\t\d{1,3}\t.*": "facts about countries",
    r"[A-Z]{2}\t\w+/[^\t]+(?:\t[-\d.]+){3}": "time zones",
}
_OTHER_NAMES = {
    "adminCode5": "fifth-level administrative codes",
    r"(?:alternateNamesD|d)eletes-[\d-]+": "deleted records",
    "hierarchy": "parents and children",
    "iso-languagecodes": "language codes",
    r"shapes_\w+": "country outlines",
    "userTags": "users' tags",
}

URL_VARIABLE = "WHEREFROM_GEONAMES_URL"
_DUMP_FOLDER = "https://download.geonames.org/export/dump"
_ARCHIVES = {"all": "allCountries.zip", "alternate-names": "alternateNamesV2.zip"}
_PATIENCE_SECONDS = 60
_CHUNK_BYTES = 1 << 18


def part_in(first: Block) -> Part | None:
    """What a file that opens with this block holds; None if it is not one of GeoNames'."""
    head = with_plain_breaks(first.head()).split("\n", _LINES_JUDGED)[:_LINES_JUDGED]
    lines = [line for line in head if line.strip() and not line.startswith("#")]

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.fullmatch(pattern, line)) for line in lines) >= max(len(lines), 1)

    if mostly(_PLACE):
        return "geonames"
    # A user's own table may look like any of the rest, but has a header.
    if any(re.search(r"(?i)\blat(?:itude)?\b.*\blon", line) for line in lines[:5]):
        return None
    if mostly(_ALTERNATE):
        return "alternates"
    others = chain(
        (f"list of {what}" for pattern, what in _OTHER_LINES.items() if mostly(pattern)),
        (f"list of {what}" for name, what in _OTHER_NAMES.items() if _is_named(first, name)),
        ("readme" for line in lines[:1] if line.startswith("Readme for GeoNames")),
    )
    if other := next(others, None):
        raise InputError(
            f"{first.name} is GeoNames' {other}, not a dump of places. Give a file such as LI.zip, "
            "allCountries.zip or alternateNamesV2.zip from its export/dump folder."
        )
    return None


def _is_named(first: Block, pattern: str) -> bool:
    return bool(re.search(rf"\b{pattern}\.(?:txt|json)$", first.name))


def batches(part: Part, blocks: Iterable[Block]) -> Iterator[Batch]:
    read: Callable[[pl.Series], pl.DataFrame] = _places if part == "geonames" else _alternates
    for block, lines, numbers in numbered_lines(blocks):
        rows = read(lines).with_columns(numbers)
        faults = rows.drop_nulls("fault").select("line", "fault").iter_rows()
        problems = [at_line(block.name, line, f"{fault}; the row is left out") for line, fault in faults]
        rows = rows.filter(pl.col("fault").is_null(), "is_wanted")
        yield Batch(part, rows, block.decoded.notes + problems)


def _cells(lines: pl.Series, columns: dict[str, int]) -> pl.DataFrame:
    cells = lines.str.split_exact("\t", max(columns.values())).struct.unnest()
    return cells.select(
        pl.nth(at).str.strip_chars().alias(name) for name, at in columns.items()
    ).with_columns(pl.col("geonames_id").cast(pl.Int32, strict=False))


def _places(lines: pl.Series) -> pl.DataFrame:
    rows = _cells(lines, _PLACE_COLUMNS).with_columns(
        pl.col("latitude", "longitude").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False),
        pl.col("population").cast(pl.Int64, strict=False).fill_null(0).clip(lower_bound=0),
        pl.col("alternates").str.split(",").list.filter(pl.element() != ""),
        feature=pl.format("{}.{}", "class", "code"),
    )
    is_on_earth = (pl.col("latitude").abs() <= 90) & (pl.col("longitude").abs() <= 180)
    fault = (
        pl.when(pl.col("modified").is_null() | pl.col("surplus").is_not_null())
        .then(pl.lit("it does not have a dump's 19 columns"))
        .when(_lacks_id_or_name())
        .then(pl.lit("it has no id or no name"))
        .when(~is_on_earth.fill_null(False))
        .then(pl.lit("its latitude and longitude are not a position"))
    )
    return rows.with_columns(fault=fault, is_wanted=True)


def _alternates(lines: pl.Series) -> pl.DataFrame:
    return _cells(lines, _ALTERNATE_COLUMNS).with_columns(
        fault=pl.when(_lacks_id_or_name()).then(pl.lit("it has no place id or no name")),
        is_wanted=~pl.col("language").is_in(_NOT_NAMES) & ~pl.col("name").str.contains("^https?://"),
    )


def _lacks_id_or_name() -> pl.Expr:
    return (pl.col("geonames_id").fill_null(0) <= 0) | (pl.col("name").fill_null("") == "")


def archive_name(what: str) -> str:
    if re.fullmatch("[A-Za-z]{2}", what):
        return f"{what.upper()}.zip"
    if what.lower() not in _ARCHIVES:
        raise InputError(
            f"Fetch a two-letter country code such as PT, all, or alternate-names, not {what!r}."
        )
    return _ARCHIVES[what.lower()]


def download(target: Path, base_url: str | None) -> None:
    """Fetch the archive that has `target`'s name."""
    base_url = base_url or os.environ.get(URL_VARIABLE) or _DUMP_FOLDER
    if not base_url.lower().startswith(("http://", "https://")):
        raise InputError(
            f"The base URL ({URL_VARIABLE}) must start with http:// or https://, not {base_url!r}."
        )
    url = f"{base_url.rstrip('/')}/{target.name}"
    try:
        _copy(url, target)
    except HTTPError as error:
        error.close()
        advice = "Check the country code and the base URL." if error.code == 404 else "Try again later."
        raise WherefromError(f"Cannot download {url}: {error.code} {error.reason}. {advice}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise WherefromError(
            f"Cannot download {url}: {error.reason if isinstance(error, URLError) else error}. "
            "Try again, or download it yourself and run `wherefrom gazetteer add` on it."
        ) from error


def _copy(url: str, target: Path) -> None:
    request = Request(url, headers={"User-Agent": "wherefrom"})
    with urlopen(request, timeout=_PATIENCE_SECONDS) as response, target.open("wb") as file:
        size = response.length
        with progress(f"Downloading {url}", size, announce=True) as advance:
            while chunk := response.read(_CHUNK_BYTES):
                advance(file.write(chunk))
        if size is not None and file.tell() < size:
            raise ConnectionError(f"the connection closed after {file.tell():,} of {size:,} bytes")
