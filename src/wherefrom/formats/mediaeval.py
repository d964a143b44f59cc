"""MediaEval Placing 2012 and 2013: metadata, positions, lists of ids, run files and video XML."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element

import polars as pl

from wherefrom.errors import InputError, OutputError
from wherefrom.formats.lines import LONG_NUMBER, NUMBER, LineLayout, from_epoch, mostly_match, split_at_spaces
from wherefrom.formats.streams import parse_tree
from wherefrom.formats.table import Table
from wherefrom.items.columns import as_text, match_columns

_PHOTO = (
    r"(?P<owner>[^ /]+)/(?P<id>[0-9]+) : (?P<url>[^ ]*) : "
    r"GeoData\[longitude=(?P<longitude>[^ ]+) latitude=(?P<latitude>[^ ]+) accuracy=(?P<accuracy>[^ \]]*)\] :"
    r"(?P<tags>.*) : (?P<taken>-?[0-9]+|null) : (?P<uploaded>-?[0-9]+|null)"
)

_BEFORE_TAGS = ("photoID", "accuracy", "userID", "photoLink")
_AFTER_TAGS = ("DateTaken", "DateUploaded", "views", "licenseID")
_METADATA_HEADERS = (*_BEFORE_TAGS, "photoTags", *_AFTER_TAGS)
_WHOLE = r' *"?(?:-?[0-9]*|null|NULL)"? *'

_RUN_AXES = ("estimated_latitude", "estimated_longitude")
_RUN_COLUMNS = ("id", *_RUN_AXES, "radius_km")
_RUN_VALUE = rf" *(?:{NUMBER}|(?i:nan|null|na|none|inf|infinity))? *"

_VIDEO_ELEMENTS = {
    "id": "videoid",
    "title": "title",
    "description": "description",
    "latitude": "latitude",
    "longitude": "longitude",
}
_VIDEO_SCHEMA = pl.Schema(
    dict.fromkeys(("id", "owner", "title", "description", "tags", "hometown"), pl.String())
    | {"contacts": pl.List(pl.String), "latitude": pl.String(), "longitude": pl.String()}
)


def _photo_cells(lines: pl.Series) -> pl.DataFrame:
    cells = lines.str.extract_groups(f"^{_PHOTO}$").struct.unnest()
    return cells.select(
        *("id", "owner", "url", "longitude", "latitude", "accuracy"),
        split_at_spaces(pl.col("tags")),
        *(from_epoch(pl.col(name), per_second=1000).alias(name) for name in ("taken", "uploaded")),
    )


PHOTOS = LineLayout(_PHOTO, "owner/id : URL : GeoData[...] : tags : taken : uploaded", _photo_cells)


def _metadata_cells(lines: pl.Series) -> pl.DataFrame:
    # Counting cells from both ends is immune to commas and stray quotes among the tags.
    cells, before, after = pl.first(), len(_BEFORE_TAGS), len(_AFTER_TAGS)
    places = dict(enumerate(_BEFORE_TAGS)) | dict(enumerate(_AFTER_TAGS, -after))
    tags = cells.list.slice(before, cells.list.len() - before - after).list.join(",")
    return (
        lines.str.split(",")
        .to_frame()
        .select(
            *(cells.list.get(at).str.strip_chars('" ').alias(name) for at, name in places.items()),
            photoTags=split_at_spaces(tags.str.strip_chars('" ')),
        )
        .with_columns(from_epoch(pl.col(name)).alias(name) for name in ("DateTaken", "DateUploaded"))
        .select(_METADATA_HEADERS)
    )


def _position_cells(lines: pl.Series) -> pl.DataFrame:
    cells = lines.str.replace_all(r"\s\s+|\t", " ").str.split_exact(" ", 2)
    return cells.struct.rename_fields(["photoID", "latitude", "longitude"]).struct.unnest()


METADATA = LineLayout(
    rf'"?[0-9]+"?,{_WHOLE},[^,]*, *"?(?:https?://[^,]*)?"?,(?: *".*" *|[^,]*)(?:,{_WHOLE}){{4}}',
    ",".join(_METADATA_HEADERS),
    _metadata_cells,
    header="(?i:" + ", *".join(f'"?{name}"?' for name in _METADATA_HEADERS) + ")",
)
POSITIONS = LineLayout(
    rf"[0-9]+[ \t]+{NUMBER}[ \t]+{NUMBER}",
    "photoID latitude longitude",
    _position_cells,
    header="(?i:photoID +latitude +longitude)",
)
IDS = LineLayout("[0-9]+", "photoID", lambda lines: lines.to_frame("photoID"), header="photoID")


def _run_cells(lines: pl.Series) -> pl.DataFrame:
    cells = (
        lines.str.split_exact(";", len(_RUN_COLUMNS) - 1).struct.rename_fields(_RUN_COLUMNS).struct.unnest()
    )
    numbers = pl.exclude("id").str.strip_chars().str.replace(",", ".", literal=True)
    return cells.with_columns(
        pl.col("id").str.strip_chars('" '), numbers.cast(pl.Float64, strict=False).fill_nan(None)
    )


RUN = LineLayout(rf"[^;]+(?:;{_RUN_VALUE}){{2,3}};?", "id;latitude;longitude[;km]", _run_cells)


def recognise_run(head: str) -> bool:
    """Stricter than the layout: a spreadsheet pads its title to `Holiday;;`, and heads columns with years."""
    if not mostly_match(head, RUN.pattern):
        return False
    first = head.lstrip().splitlines()[0]
    return bool(re.search(rf"^{LONG_NUMBER}|^[0-9]+;-?[0-9]|;.*[0-9][.,][0-9]", first))


def write_run(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table) -> None:
    for frame in frames:
        _write_run_lines(frame, stream, template)


def _write_run_lines(frame: pl.DataFrame, stream: IO[bytes], template: Table) -> None:
    """A row with no answer gets no line, since scorers take every line for a position."""
    if not set(_RUN_COLUMNS[1:]) <= set(frame.columns):
        raise OutputError("A run file is for estimates, and this table has none. Write .csv instead.")
    header = match_columns(frame.columns, {"id": template.id_column} if template.id_column else {}).get("id")
    answered = frame.drop_nulls(_RUN_AXES)
    ids = header and as_text(answered[header]).str.strip_chars()
    if not isinstance(ids, pl.Series) or not ids.str.contains(r"^[^;\r\n]+$").fill_null(False).all():
        raise OutputError(
            "A run file needs an id for every row, with no semicolon or line break in it. "
            "Name the ids with --column id=YOURS, or write .csv instead."
        )
    for rows in answered.select(ids.alias("id"), *_RUN_COLUMNS[1:]).iter_slices(200_000):
        text = rows.write_csv(
            include_header=False, separator=";", quote_style="never", float_scientific=False
        )
        stream.write(text.replace(";\n", "\n").encode())


def recognise_video(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"(?i)<(?:\w+:)?VideoID\b", head))


def read_video(data: bytes, name: str) -> Table:
    return Table(pl.DataFrame([_video(data, name)], schema=_VIDEO_SCHEMA), name)


def read_video_folder(folder: Path) -> Table:
    """A row for each XML file in the folder or below it, with its name in `xml_file`."""
    paths = sorted(path for path in folder.rglob("*") if _is_xml(path))
    videos, problems = [], []
    for path in paths:
        try:
            videos.append(_video(path.read_bytes(), str(path)))
        except (InputError, OSError) as error:
            videos.append(dict.fromkeys(_VIDEO_SCHEMA))
            problems.append(f"{error} Its row is left empty.")
    if len(problems) == len(paths):
        raise InputError(
            " ".join(
                [
                    f"{folder} is a folder with no photos, no videos and no MediaEval video XML in it.",
                    *problems[:1],
                ]
            )
        )
    names = pl.Series("xml_file", [path.relative_to(folder).as_posix() for path in paths])
    return Table(
        pl.DataFrame(videos, schema=_VIDEO_SCHEMA).with_columns(names), str(folder), problems=problems
    )


def _is_xml(path: Path) -> bool:
    if path.name.startswith(".") or not path.is_file():
        return False
    if path.suffix:
        return path.suffix.lower() == ".xml"
    with path.open("rb") as file:
        return file.read(100).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def _video(data: bytes, name: str) -> dict[str, object]:
    document = parse_tree(data, name)
    # The owner's part may list other people and other videos.
    own = list(_nearest_first(document, closed=("user", "contacts")))
    if (count := sum(element.tag == "videoid" for element in own)) != 1:
        raise InputError(f"{name} has {count} VideoID elements, and a MediaEval video has one.")
    user = _first(own, "user")
    about_owner = own if user is None else [*_nearest_first(user, closed=("contacts",))]
    return {column: _text(_first(own, tag)) for column, tag in _VIDEO_ELEMENTS.items()} | {
        "tags": _text(_first(own, "keywords"), between=", "),
        "owner": _text(_first(about_owner + own, "userid")),
        # A Location that holds a Latitude is the video's own, which would give the answer away.
        "hometown": _text(
            _first([e for e in about_owner if e.find(".//latitude") is None], "location"), ", "
        ),
        "contacts": _contacts(_first(about_owner + own, "contacts")),
    }


def _nearest_first(parent: Element, closed: tuple[str, ...]) -> Iterator[Element]:
    """The elements below `parent`, level by level, but none from inside a `closed` one."""
    level = list(parent)
    while level:
        yield from level
        level = [child for element in level if element.tag not in closed for child in element]


def _first(elements: list[Element], tag: str) -> Element | None:
    return next((element for element in elements if element.tag == tag), None)


def _text(element: Element | None, between: str = " ") -> str | None:
    return None if element is None else between.join(filter(None, map(str.strip, element.itertext()))) or None


def _contacts(contacts: Element | None) -> list[str]:
    if contacts is None:
        return []
    listed = contacts.findall(".//userid") or [contacts]
    return [contact for element in listed for contact in re.findall(r"[^\s,;]+", _text(element) or "")]
