"""Which of a table's columns holds what, and what all kinds of cell share."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import polars as pl

from wherefrom.errors import InputError

ESTIMATE_COLUMNS = (
    "estimated_latitude",
    "estimated_longitude",
    "radius_km",
    "estimated_place",
    "estimated_by",
    "evidence",
    "place_radius_km",
    "confidence",
)
DETAIL_COLUMNS = ("place_id", "place_town", "place_region", "place_country")
ADDED_COLUMNS = (*ESTIMATE_COLUMNS, *DETAIL_COLUMNS, "alternatives")

# Folded headers, the most trusted first. Our own name comes before them all.
_SYNONYMS = {
    "id": "photoid imageid mediaid itemid identifier occurrenceid catalognumber objectid uuid",
    "owner": "ownerid user userid usernsid username ownername photographer photographername creator author "
    "artist byline recordedby fotograf autor urheber benutzer auteur photographe utilisateur fotografo "
    "usuario autore utente",
    "title": "phototitle imagetitle headline objectname titel titre titulo titolo",
    "description": "photodescription imagedescription captionabstract desc text alttext notes comment "
    "comments usercomment remarks occurrenceremarks beschreibung bildbeschreibung descripcion descricao "
    "descrizione",
    "tags": "keywords phototags usertags tag keyword hierarchicalsubject tagslist subject subjects hashtags "
    "xpkeywords labels stichworter stichwoerter stichworte schlagworter schlagwoerter schlagworte motscles "
    "motsclefs motcle etiquettes etiquetas palabrasclave palavraschave parolechiave etichette",
    "machine_tags": "machinetag",
    "taken": "datetaken takenat takendate takenon datetimeoriginal phototakentime capturedate capturetime "
    "capturedat datecreated createdate creationdate eventdate datetime timestamp date aufnahmedatum "
    "datum datedeprisedevue fecha data time",
    "utc_offset": "offsettimeoriginal offsettime timezoneoffset",
    "uploaded": "dateuploaded dateupload uploaddate uploadedat uploadtime dateposted posted hochgeladen",
    "camera": "cameramodel cameramodelname capturedevice device model kamera appareil appareilphoto camara "
    "fotocamera",
    "location": "sublocation locality verbatimlocality place placename locationname address ort aufnahmeort "
    "standort lieu lugar ubicacion luogo localita",
    "verbatim_location": "verbatimlocality",
    "city": "town municipality village stadt gemeinde ville commune ciudad municipio cidade citta comune",
    "county": "district landkreis kreis departement condado",
    "state": "stateprovince provincestate province region bundesland kanton etat estado provincia regione",
    "country": "countryname countryprimarylocationname countrycode land pays pais paese nazione",
    "island": "insel ile isla ilha isola",
    "water_body": "gewasser gewaesser",
    "coordinates": "verbatimcoordinates koordinaten coordonnees coordenadas",
    "verbatim_latitude": "",
    "verbatim_longitude": "",
    "hometown": "userlocation ownerlocation homelocation userhometown wohnort heimatort",
    "accuracy": "geoaccuracy photoaccuracy",
    "path": "filepath sourcefile imagepath photopath file filename datei dateiname pfad fichier chemin "
    "archivo ruta percorso",
    "folder": "",
    "latitude": "lat gpslatitude decimallatitude gpslat geolat latitudedeg latdd breitengrad breite latitud "
    "latitudine geobreite geogrbreite geografischebreite geographischebreite",
    "longitude": "lon lng long gpslongitude decimallongitude gpslon gpslng gpslong geolon longitudedeg londd "
    "langengrad laengengrad lange laenge longitud longitudine geolange geogrlange geografischelange "
    "geographischelange",
}
_CAPTIONS = ("caption", "captions", "bildunterschrift", "legende", "leyenda", "piedefoto", "didascalia")
_SAY_NOTHING_OF_PLACE = {"id", "camera", "accuracy", "utc_offset"}
_CLOCKS = (
    "timetaken takentime timeoriginal timecreated capturetime eventtime localtime timeofday time "
    "aufnahmezeit uhrzeit zeit heure hora ora orario"
)
AXES = ("latitude", "longitude")
# Breite and Länge are also width and length, and a latitude in metres is not one that we can read.
_MEASURES = re.compile(
    r"\b(?:[cdkm]?m|(?:centi|kilo|milli|zenti)?met(?:er|re|ro)[ns]?|px|pixels?|inch(?:es)?|zoll|ft|feet|pt|rad"
    r"|radians?)\b"
)
_UNIT = r"[(\[].*[)\]]\s*$"
_COMPASS = r"(?:[\s_°]+|(?<=[a-z])(?=[NSEW]$))(?i:deg(?:rees)?[\s_]*)?(?i:[nsew]|north|south|east|west)\s*$"

MAX_CELL_LENGTH = 1_000_000
_LONGEST_MISSING = 8  # bytes, with room for padding

# Case matters: Nan is a province of Thailand, and None a town in Italy.
_MISSING = r"^\s*(?:NA|N/A|n/a|#N/A|<NA>|null|NULL|NaN|nan|NaT|\\N|-|--|–|—)?\s*$"


@lru_cache(maxsize=4096)
def fold(header: str) -> str:
    """A header without its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header.casefold())))


def _bare(header: str) -> str:
    """The folded header without a namespace (`dc:title`) or a unit (`Latitude (WGS84)`)."""
    plain = re.sub(rf"^[\w-]+:(?=\w)|{_UNIT}", "", header)
    axis = fold(re.sub(_COMPASS, "", plain))
    if axis not in _AXIS_SPELLINGS:
        return fold(plain)
    return fold(header) if _MEASURES.search(header.casefold()) else axis


_SPELLINGS = {name: (fold(name), *synonyms.split()) for name, synonyms in _SYNONYMS.items()}
_KNOWN = frozenset(_CAPTIONS).union(*_SPELLINGS.values())
_AXIS_SPELLINGS = frozenset(_SPELLINGS["latitude"] + _SPELLINGS["longitude"])
_SAY_NOT_WHERE = frozenset[str]().union(*(_SPELLINGS[name] for name in ("owner", "camera", "taken")))


def is_known(header: str) -> bool:
    """Whether a cell reads as the name of a column that we use."""
    return len(header) < 80 and (fold(header) in _KNOWN or _bare(header) in _KNOWN)


def is_plain_axis(header: str) -> bool:
    """Whether it names a latitude or longitude beyond doubt, and says no more."""
    return fold(header) in _AXIS_SPELLINGS - {"breite"}


def says_where(header: str) -> bool:
    """Whether it names a column that we use, other than who, when and with what."""
    return is_known(header) and _bare(header) not in _SAY_NOT_WHERE


def clock_column(headers: Sequence[str]) -> str | None:
    """The one that may hold the time of day for another's dates."""
    by_spelling = {_bare(header): header for header in reversed(headers)}
    return next((by_spelling[spelling] for spelling in _CLOCKS.split() if spelling in by_spelling), None)


def names_to_free(headers: Sequence[str], added: Sequence[str]) -> dict[str, str]:
    """A new name for each of the user's own columns that is called as one of those to be added.

    >>> names_to_free(["tags", "evidence"], ESTIMATE_COLUMNS)
    {'evidence': 'evidence_original'}
    """
    ours = set(ESTIMATE_COLUMNS).intersection(headers)
    if len(ours) > 2 and ours.issuperset(ESTIMATE_COLUMNS[:2]):  # an earlier output
        ours.update(headers[headers.index(ESTIMATE_COLUMNS[0]) :])
        if not ours.issuperset(DETAIL_COLUMNS):
            ours.difference_update(DETAIL_COLUMNS)
        if "place_radius_km" not in ours:  # a word that many tables use
            ours.discard("confidence")
    else:
        ours.clear()
    names = {}
    for name in added:
        if name in headers and name not in ours:
            names[name] = f"{name}_original"
            while names[name] in headers:
                names[name] += "_"
    return names


def match_columns(headers: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Our name -> the table's header, for each column found. `chosen` overrides the usual names."""
    inputs = [header for header in headers if header not in ESTIMATE_COLUMNS]
    found = {name: _chosen_header(name, header, inputs) for name, header in chosen.items()}
    free = [header for header in inputs if header not in found.values()]
    # Later entries win: a plain header over a decorated one, the leftmost of equals, our own name over all.
    by_spelling = {spell(header): header for spell in (_bare, fold) for header in reversed(free)}
    by_spelling |= {fold(header): header for header in free if header in _SPELLINGS}

    def claim(name: str, spellings: Sequence[str]) -> None:
        for spelling in spellings:
            if name not in found and spelling in by_spelling and by_spelling[spelling] not in found.values():
                found[name] = by_spelling[spelling]

    for name, spellings in _SPELLINGS.items():
        claim(name, spellings[:1] if name == "description" else spellings)
    claim("title", _CAPTIONS)
    claim("description", (*_CAPTIONS, *_SPELLINGS["description"]))
    return found


def require_usable(found: Mapping[str, str], headers: Sequence[str], *, need_positions: bool) -> None:
    """Refuse a table that has nothing to work from."""
    if need_positions and not {"latitude", "longitude"} <= found.keys():
        lacking = [name for name in ("latitude", "longitude") if name not in found]
        raise InputError(
            f"Positions are needed, but there is no {' or '.join(lacking)} column. {_listing(headers)} "
            f"Name yours with {' '.join(f'--column {name}=YOURS' for name in lacking)}."
        )
    if found.keys() <= _SAY_NOTHING_OF_PLACE:
        raise InputError(
            f"No usable column, such as tags, title, description or location. {_listing(headers)} "
            "Say which to read with --column NAME=YOURS, for example --column tags=YOURS."
        )


def _chosen_header(name: str, wanted: str, headers: Sequence[str]) -> str:
    if name not in _SPELLINGS:
        raise InputError(
            f"--column {name}={wanted}: the name before = must be one of {', '.join(_SPELLINGS)}."
        )
    if wanted in ESTIMATE_COLUMNS:
        raise InputError(
            f"--column {name}={wanted}: estimates are never read as input. Rename the column to use it."
        )
    if wanted in headers:
        return wanted
    for header in headers:
        if fold(header) == fold(wanted):
            return header
    raise InputError(f"--column {name}={wanted}: there is no column {wanted!r}. {_listing(headers)}")


def _listing(headers: Sequence[str]) -> str:
    shown = ", ".join(repr(header[:60]) for header in headers[:50]) or "none"
    return f"Columns found: {shown}{', ...' if len(headers) > 50 else ''}."


@dataclass(frozen=True)
class Problem:
    """Something in one row that could not be used. `row` counts from 0."""

    row: int
    message: str


def present(text: pl.Expr) -> pl.Expr:
    """The text, or null where it is blank or a word for "missing"."""
    return pl.when(~text.str.contains(_MISSING)).then(text)


def trimmed(cells: pl.Series) -> pl.Series:
    """The cells as text without outer spaces, null where missing."""
    return unmarked(as_text(cells)).to_frame("cell").select(present(pl.first().str.strip_chars())).to_series()


def unmarked(text: pl.Series) -> pl.Series:
    """Without the apostrophe that keeps a cell of a CSV file from being a formula."""
    return text.str.replace(r"^'([-=+@])", "$1") if text.str.starts_with("'").any() else text


def cleaned(text: pl.Expr, *, trim: bool) -> pl.Expr:
    return present(text.str.strip_chars(" ") if trim else text)


def cleaned_quickly(text: pl.Series, *, trim: bool) -> pl.Series:
    """`cleaned`, for a long column: only the few cells that can be missing or padded are looked at."""
    suspect = (text.str.len_bytes() <= _LONGEST_MISSING) | (text < "!")
    rows = (suspect | text.str.ends_with(" ") if trim else suspect).arg_true()
    before = text.gather(rows)
    after = before.to_frame("cell").select(cleaned(pl.first(), trim=trim)).to_series()
    return text if after.equals(before) else text.clone().scatter(rows, after)


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as text: 2019.0 is `2019`, and a list is joined."""
    dtype = cells.dtype
    if dtype == pl.String:
        return cells
    if dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    try:
        if isinstance(dtype, pl.List | pl.Array):
            return cells.cast(pl.List(pl.String)).list.join(", ")
        if not dtype.is_nested():
            return cells.cast(pl.String)
    except pl.exceptions.PolarsError:
        pass
    raise InputError(
        f"Column {cells.name!r} holds {dtype}, which is not text, numbers or dates. "
        "Rename it, or choose another with --column NAME=YOURS."
    )


def fill_unread(
    values: pl.Series, cells: pl.Series, read_slowly: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """`values`, with `read_slowly` applied to just those cells that the quick reading left null."""
    if values.null_count() == cells.null_count():
        return values
    rows = (values.is_null() & cells.is_not_null()).arg_true()
    return values.scatter(rows, read_slowly(trimmed(cells.gather(rows))))


def without_overlong(cells: pl.Series) -> tuple[pl.Series, list[Problem]]:
    """The cells, null where one is over the limit."""
    is_list = cells.dtype == pl.List(pl.String)
    if not (is_list or cells.dtype == pl.String) or cells.estimated_size() <= MAX_CELL_LENGTH:
        return cells, []
    # Bytes are free to count and never fewer than characters.
    if is_list and _size_bound(cells) <= MAX_CELL_LENGTH:
        return cells, []
    sizes = cells.list.eval(pl.element().str.len_bytes()).list.sum() if is_list else cells.str.len_bytes()
    suspects = (sizes > MAX_CELL_LENGTH).arg_true()
    rows = suspects.filter(as_text(cells.gather(suspects)).str.len_chars() > MAX_CELL_LENGTH)
    if rows.is_empty():
        return cells, []
    kept = pl.when(~pl.int_range(pl.len()).is_in(rows.to_list())).then(pl.first())
    message = f"{cells.name} is longer than {MAX_CELL_LENGTH:,} characters and is ignored"
    return cells.to_frame().select(kept).to_series(), [Problem(row, message) for row in rows]


def _size_bound(lists: pl.Series) -> int:
    """The most texts in a list times the longest text: far quicker than adding up each list."""
    texts = (chunk.explode(empty_as_null=False, keep_nulls=False) for chunk in lists.get_chunks())
    longest = max(cast(int, chunk.str.len_bytes().max() or 0) for chunk in texts)
    return longest * cast(int, lists.list.len().max() or 0)


def quoted(cell: object) -> str:
    """A cell as a message shows it."""
    text = "" if cell is None else str(cell)
    return repr(text if len(text) <= 40 else text[:40] + "...")
