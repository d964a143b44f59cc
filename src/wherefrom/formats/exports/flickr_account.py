"""Flickr's account export: `photo_<id>.json`, in another folder than the photo."""

import re

from wherefrom.errors import InputError
from wherefrom.formats.exports.documents import (
    documents,
    field,
    members,
    number,
    opens_as_json,
    text,
    wall_clock,
)
from wherefrom.formats.exports.record import Record, as_table
from wherefrom.formats.table import Table

_COLUMNS = (
    *("id", "owner", "title", "description", "tags", "machine_tags"),
    *("taken", "uploaded", "accuracy", "latitude", "longitude"),
)
_JSON_NAME = re.compile(r"(?i)photo_(\d+)\.json")
# `<title>_<id>_o.jpg`, `<title>_<id>.mov`, and `<id>_<secret>_o.jpg` for a photo with no title.
_MEDIA_NAMES = (re.compile(r"(?i)(?:^|_)(\d+)(?:_o)?\.\w+$"), re.compile(r"(?i)^(\d+)_[0-9a-f]{10}_o\.\w+$"))


def recognise(head: str) -> bool:
    return opens_as_json(head) and '"date_imported"' in head and '"photopage"' in head


def read(data: bytes, name: str) -> Table:
    if not (found := records(data, name)):
        raise InputError(f"{name} is not a photo_<id>.json file of a Flickr export.")
    return as_table(found, name, _COLUMNS)


def records(data: bytes, name: str) -> list[Record]:
    return [_record(photo) for photo in documents(data, name) if field(photo, "photopage")]


def id_of_json(file_name: str) -> str | None:
    match = _JSON_NAME.fullmatch(file_name)
    return match[1] if match else None


def ids_of_media(file_name: str) -> list[str]:
    """What in the name could be the photo's id.

    >>> ids_of_media("tram-28_9732128037_o.jpg"), ids_of_media("9732128037_c5ac986ac2_o.jpg")
    (['9732128037'], ['9732128037'])
    """
    return [match[1] for pattern in _MEDIA_NAMES if (match := pattern.search(file_name))]


def _record(photo: object) -> Record:
    owner = re.search(r"/photos/([^/]+)/", text(field(photo, "photopage")) or "")
    record = Record(
        id=text(field(photo, "id")),
        owner=owner[1] if owner else None,
        title=text(field(photo, "name")),
        description=text(field(photo, "description")),
        taken=wall_clock(field(photo, "date_taken")),
        uploaded=wall_clock(field(photo, "date_imported")),
    ).with_tags(text(field(tag, "tag")) for tag in members(field(photo, "tags")))
    for place in members(field(photo, "geo"))[:1]:
        latitude, longitude = (_degrees(field(place, axis)) for axis in ("latitude", "longitude"))
        record = record.at(latitude, longitude, number(field(place, "accuracy")))
    return record


def _degrees(value: object) -> float | None:
    """Whole numbers are millionths of a degree."""
    found = number(value)
    return found if found is None or ("." in str(value) and abs(found) <= 180) else found / 1e6
