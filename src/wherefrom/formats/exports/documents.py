"""JSON from a service, and its values, which are of any type or missing without notice."""

import json
import math
import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from wherefrom.errors import InputError
from wherefrom.formats.decoding import decode

# What may stand around a document: space, and a JSONP call such as `jsonFlickrApi(...);`.
_AROUND = re.compile(r"(?:[\s\ufeff\x1a);]|/\*\*/|[A-Za-z_$][\w$.]{0,200}\s*\()*")
_DECODER = json.JSONDecoder(strict=False)
_EPOCH = datetime(1970, 1, 1)


def opens_as_json(head: str) -> bool:
    return head.startswith(("{", "["), _after_wrapping(head, 0))


def documents(data: bytes, name: str) -> Iterator[object]:
    """One, or several in a list or one after another, as scripts save the pages of a search."""
    try:
        content = data.decode()
    except UnicodeDecodeError:
        content = decode(data, name).text
    position = 0
    while (position := _after_wrapping(content, position)) < len(content):
        try:
            document, position = _DECODER.raw_decode(content, position)
        except (RecursionError, ValueError) as error:
            raise InputError(f"{name} is not valid JSON: {error}.") from error
        yield from members(document)


def field(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def members(value: object) -> list[object]:
    """A list of one is often written without its brackets."""
    return value if isinstance(value, list) else [value] if value else []


def text(value: object) -> str | None:
    if isinstance(value, dict):
        value = value.get("_content")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    # Half an emoji, left where a caption was cut short, cannot be stored.
    return str(value).encode(errors="replace").decode().replace("\0", "").strip() or None


def number(value: object) -> float | None:
    try:
        found = float(value) if isinstance(value, str | int | float) else math.nan
    except (OverflowError, ValueError):
        return None
    return found if math.isfinite(found) else None


def since_1970(seconds: object) -> datetime | None:
    """In UTC. Zero means unset."""
    try:
        return _EPOCH + timedelta(seconds=count) if (count := number(seconds)) else None
    except OverflowError:
        return None


def wall_clock(value: object) -> datetime | None:
    try:
        return datetime.fromisoformat(text(value) or "").replace(tzinfo=None)
    except ValueError:
        return None


def _after_wrapping(content: str, position: int) -> int:
    wrapping = _AROUND.match(content, position)
    return wrapping.end() if wrapping else position
