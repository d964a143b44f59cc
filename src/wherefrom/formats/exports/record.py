"""One photo as a service describes it."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import polars as pl

from wherefrom.formats.table import Table
from wherefrom.items import ITEM_SCHEMA

_FREE_TEXT = frozenset({"id", "owner", "title", "description", "tags", "hometown"})
_MACHINE_TAG = re.compile(r"[A-Za-z]\w*:[A-Za-z]\w*=")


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
