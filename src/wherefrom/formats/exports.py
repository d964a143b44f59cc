"""What the readers of Flickr's and Google's exports share: loose JSON, and the record of one photo."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.streams import decode
from wherefrom.formats.table import Table
from wherefrom.items import ITEM_SCHEMA

# What may stand around a document: space, and a JSONP call such as `jsonFlickrApi(...);`.
_AROUND = re.compile(r"(?:[\s\ufeff\x1a);]|/\*\*/|[A-Za-z_$][\w$.]{0,200}\s*\()*")
_DECODER = json.JSONDecoder(strict=False)
_EPOCH = datetime(1970, 1, 1)

_FREE_TEXT = frozenset({"id", "owner", "title", "description", "tags", "hometown"})
_MACHINE_TAG = re.compile(r"[A-Za-z]\w*:[A-Za-z]\w*=")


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


class Record(NamedTuple):
    """The fields are item columns."""

    id: str | None = None
    owner: str | None = None
    title: str | None = None
    description: str | None = None
    tags: Sequence[str] = ()
    machine_tags: Sequence[str] = ()
    taken: datetime | None = None
    utc_offset: int | None = None
    uploaded: datetime | None = None
    hometown: str | None = None
    accuracy: int | None = None
    latitude: float | None = None
    longitude: float | None = None

    @property
    def position(self) -> tuple[float, float] | None:
        """None too for one that is not on the Earth."""
        if self.latitude is None or self.longitude is None:
            return None
        return (
            (self.latitude, self.longitude)
            if abs(self.latitude) <= 90 and abs(self.longitude) <= 180
            else None
        )

    def with_tags(self, tags: Iterable[str | None]) -> "Record":
        """Flickr lists machine tags, such as `geo:lat=38.71`, among the others."""
        distinct = list(dict.fromkeys(filter(None, tags)))
        return self._replace(
            tags=[tag for tag in distinct if not _MACHINE_TAG.match(tag)],
            machine_tags=[tag for tag in distinct if _MACHINE_TAG.match(tag)],
        )

    def at(self, latitude: float | None, longitude: float | None, accuracy: float | None = None) -> "Record":
        """Unchanged for half a position, or for 0, 0, which both services write for none."""
        if latitude is None or longitude is None or not (latitude or longitude):
            return self
        level = int(accuracy) if accuracy and 1 <= accuracy <= 16 else None
        return self._replace(latitude=latitude, longitude=longitude, accuracy=level)


def as_table(records: Sequence[Record], name: str, columns: Sequence[str]) -> Table:
    """`columns` are those that the format can fill, so that its files all have the same."""
    cells = (pl.Series(c, [getattr(record, c) for record in records], ITEM_SCHEMA[c]) for c in columns)
    return Table(pl.DataFrame(list(cells)), name, extracted=_FREE_TEXT)
