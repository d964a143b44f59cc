"""Google Takeout: a JSON file for each photo."""

import re

from wherefrom.errors import InputError
from wherefrom.formats.exports.documents import (
    documents,
    field,
    members,
    number,
    opens_as_json,
    since_1970,
    text,
)
from wherefrom.formats.exports.record import Record, as_table
from wherefrom.formats.table import Table

_COLUMNS = ("title", "description", "tags", "taken", "utc_offset", "uploaded", "latitude", "longitude")
_OWN_KEYS = re.compile(r'"(?:photoTakenTime|albumData|date)"\s*:\s*\{\s*"(?:timestamp|formatted|title)"')


def recognise(head: str) -> bool:
    return opens_as_json(head) and bool(_OWN_KEYS.search(head)) and _is_from_google(head)


def read(data: bytes, name: str) -> Table:
    if not (found := records(data, name)):
        raise InputError(f"{name} describes a Google Photos album, not a photo. Give its folder instead.")
    return as_table(found, name, _COLUMNS)


def records(data: bytes, name: str) -> list[Record]:
    """None for an album's file. Its name is in the user's language, so it is known by its content."""
    return [_record(photo) for photo in documents(data, name) if field(photo, "photoTakenTime")]


def _is_from_google(head: str) -> bool:
    """A `date` with a `timestamp` could be anyone's."""
    return any(f'"{key}"' in head for key in ("photoTakenTime", "albumData", "access", "geoData"))


def _record(photo: object) -> Record:
    taken = since_1970(field(photo, "photoTakenTime", "timestamp"))
    record = Record(
        title=text(field(photo, "title")),
        description=text(field(photo, "description")),
        taken=taken,
        utc_offset=0 if taken else None,
        uploaded=since_1970(field(photo, "creationTime", "timestamp")),
    ).with_tags(map(text, members(field(photo, "tags"))))
    for key in ("geoDataExif", "geoData"):  # the later wins: it holds the user's correction
        record = record.at(number(field(photo, key, "latitude")), number(field(photo, key, "longitude")))
    return record
