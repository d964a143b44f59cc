"""Flickr's account export, and its API's responses."""

import re
from datetime import datetime
from xml.etree.ElementTree import Element

from wherefrom.errors import InputError
from wherefrom.formats.exports import (
    Record,
    as_table,
    documents,
    field,
    members,
    number,
    opens_as_json,
    since_1970,
    text,
    wall_clock,
)
from wherefrom.formats.streams import parse_tree
from wherefrom.formats.table import Table

_JSON_NAME = re.compile(r"(?i)photo_(\d+)\.json")
# `<title>_<id>_o.jpg`, `<title>_<id>.mov`, and `<id>_<secret>_o.jpg` for a photo with no title.
_MEDIA_NAMES = (re.compile(r"(?i)(?:^|_)(\d+)(?:_o)?\.\w+$"), re.compile(r"(?i)^(\d+)_[0-9a-f]{10}_o\.\w+$"))

_API_COLUMNS = (
    *("id", "owner", "title", "description", "tags", "machine_tags"),
    *("taken", "uploaded", "hometown", "accuracy", "latitude", "longitude"),
)
_ACCOUNT_COLUMNS = tuple(name for name in _API_COLUMNS if name != "hometown")
_JSON_OPENING = re.compile(r'"(?:photos|photoset|photo)"\s*:\s*\{|"stat"\s*:\s*"fail"')
_JSON_KEYS = re.compile(r'"(?:perpage|per_page|dateuploaded|secret)"\s*:|"code"\s*:\s*\d+,\s*"message"')
_DEPTH = 5  # rsp, photos, photo, tags, tag


def recognise_account(head: str) -> bool:
    return opens_as_json(head) and '"date_imported"' in head and '"photopage"' in head


def read_account(data: bytes, name: str) -> Table:
    if not (found := account_records(data, name)):
        raise InputError(f"{name} is not a photo_<id>.json file of a Flickr export.")
    return as_table(found, name, _ACCOUNT_COLUMNS)


def account_records(data: bytes, name: str) -> list[Record]:
    return [_account_record(photo) for photo in documents(data, name) if field(photo, "photopage")]


def id_of_json(file_name: str) -> str | None:
    match = _JSON_NAME.fullmatch(file_name)
    return match[1] if match else None


def ids_of_media(file_name: str) -> list[str]:
    """What in the name could be the photo's id.

    >>> ids_of_media("tram-28_9732128037_o.jpg"), ids_of_media("9732128037_c5ac986ac2_o.jpg")
    (['9732128037'], ['9732128037'])
    """
    return [match[1] for pattern in _MEDIA_NAMES if (match := pattern.search(file_name))]


def _account_record(photo: object) -> Record:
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


def recognise_json(head: str) -> bool:
    return opens_as_json(head) and bool(_JSON_OPENING.search(head) and _JSON_KEYS.search(head))


def recognise_xml(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(re.search(r"<rsp\s+stat\s*=", head))


def read_json(data: bytes, name: str) -> Table:
    return as_table(json_records(data, name), name, _API_COLUMNS)


def read_xml(data: bytes, name: str) -> Table:
    return as_table(xml_records(data, name), name, _API_COLUMNS)


def json_records(data: bytes, name: str) -> list[Record]:
    return [record for response in documents(data, name) for record in _api_records(response, name)]


def xml_records(data: bytes, name: str) -> list[Record]:
    return _api_records(_like_json(parse_tree(data, name), _DEPTH), name)


def _like_json(element: Element, depth: int) -> dict[str, object]:
    """The shape that Flickr gives the same response in JSON."""
    children: dict[str, list[object]] = {}
    for child in element if depth > 1 else ():
        children.setdefault(child.tag, []).append(_like_json(child, depth - 1))
    nested = {tag: found[0] if len(found) == 1 else found for tag, found in children.items()}
    return {**element.attrib, **nested, "_content": element.text}


def _api_records(response: object, name: str) -> list[Record]:
    if field(response, "stat") == "fail":
        reason = text(field(response, "message") or field(response, "err", "msg"))
        raise InputError(f"{name} holds an error from Flickr, and no photos: {reason}. Fetch it again.")
    if listing := field(response, "photos") or field(response, "photoset"):
        owner = text(field(listing, "owner"))
        return [_listed(photo, owner) for photo in members(field(listing, "photo"))]
    if photo := field(response, "photo"):
        return [_detailed(photo)]
    raise InputError(f"{name} is a Flickr response without photos. Use photos.search or photos.getInfo.")


def _listed(photo: object, owner: str | None) -> Record:
    tags = (tag for key in ("tags", "machine_tags") for tag in (text(field(photo, key)) or "").split())
    record = _common(photo)._replace(
        owner=text(field(photo, "owner")) or owner,
        taken=_taken(photo, "datetaken"),
        uploaded=since_1970(field(photo, "dateupload")),
    )
    return _placed(record.with_tags(tags), photo)


def _detailed(photo: object) -> Record:
    """The town and country under `location` are left out: Flickr looks them up from the position."""
    tags = (text(field(tag, "raw")) or text(tag) for tag in members(field(photo, "tags", "tag")))
    record = _common(photo)._replace(
        owner=text(field(photo, "owner", "nsid")),
        hometown=text(field(photo, "owner", "location")),
        taken=_taken(field(photo, "dates"), "taken"),
        uploaded=since_1970(field(photo, "dateuploaded")),
    )
    return _placed(record.with_tags(tags), field(photo, "location"))


def _common(photo: object) -> Record:
    return Record(
        id=text(field(photo, "id")),
        title=text(field(photo, "title")),
        description=text(field(photo, "description")),
    )


def _taken(holder: object, key: str) -> datetime | None:
    """Flickr fills in a full time even when it knows only the month, or nothing."""
    is_made_up = any(number(field(holder, key + flag)) for flag in ("granularity", "unknown"))
    return None if is_made_up else wall_clock(field(holder, key))


def _placed(record: Record, holder: object) -> Record:
    return record.at(*(number(field(holder, key)) for key in ("latitude", "longitude", "accuracy")))
