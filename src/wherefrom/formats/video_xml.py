"""MediaEval Placing 2012: one XML file a video. The nesting is unknown, so elements are found by name."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.table import Table
from wherefrom.formats.xml_parsing import parse_tree

_VIDEO_ELEMENTS = {
    "id": "videoid",
    "title": "title",
    "description": "description",
    "latitude": "latitude",
    "longitude": "longitude",
}
_SCHEMA = pl.Schema(
    dict.fromkeys(("id", "owner", "title", "description", "tags", "hometown"), pl.String())
    | {"contacts": pl.List(pl.String), "latitude": pl.String(), "longitude": pl.String()}
)


def recognise(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"(?i)<(?:\w+:)?VideoID\b", head))


def read(data: bytes, name: str) -> Table:
    return Table(pl.DataFrame([_video(data, name)], schema=_SCHEMA), name)


def read_folder(folder: Path) -> Table:
    """A row for each XML file in the folder or below it, with its name in `xml_file`."""
    paths = sorted(path for path in folder.rglob("*") if _is_xml(path))
    videos, problems = [], []
    for path in paths:
        try:
            videos.append(_video(path.read_bytes(), str(path)))
        except (InputError, OSError) as error:
            videos.append(dict.fromkeys(_SCHEMA))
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
    return Table(pl.DataFrame(videos, schema=_SCHEMA).with_columns(names), str(folder), problems=problems)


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
