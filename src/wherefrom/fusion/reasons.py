"""Why a row was placed where it was: as data, and in words."""

from collections.abc import Mapping
from enum import IntEnum
from functools import cache
from string import Formatter
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array, offsets
from wherefrom.items import REASONS

MOST_REASONS = 5


class Why(IntEnum):
    NONE = 0
    GUESS = 1
    NAME = 2  # `words` name the place `name`
    TERM = 3  # `words` were used nearby by `number` of `total` owners
    SCENE = 4  # the picture looks like the place `name`
    SIMILAR_PICTURE = 5  # whose file is `name`
    SAME_PICTURE = 6
    ESTIMATE = 7  # of a neighbour, which is `number` seconds later by the `Clock` in `total`
    GEOTAG = 8
    BETWEEN = 9
    TRACK = 10
    OWN_TERM = 11  # `words` are on the owner's geotagged photos
    LISTED = 12  # the place `name`
    OTHER_READING = 13  # the place `name`
    HOME = 14
    OFFSET = 15  # `words` are measured from the place `name`
    COORDINATES = 16  # `words`
    COLLECTION = 17  # `name` says where the table lies


class Clock(IntEnum):
    NONE = 0
    TAKEN = 1
    UPLOADED = 2
    DATE = 3  # taken, with no time of day


# The `evidence` column.
_SENTENCES = {
    Why.GUESS: "a guess: where most photos are taken",
    Why.NAME: '"{words}" names {name}',
    Why.TERM: '"{words}" was used around here by {count} of {total} owners',
    Why.SCENE: "the picture looks like {name}",
    Why.SIMILAR_PICTURE: "the picture resembles the geotagged {name}",
    Why.SAME_PICTURE: "the picture shows the same scene as the geotagged {name}",
    Why.ESTIMATE: "follows the estimate for another photo of the same owner{when}",
    Why.GEOTAG: "follows a geotagged photo of the same owner{when}",
    Why.BETWEEN: "lies between two geotagged photos of the same owner{nearer_when}",
    Why.TRACK: "follows a track point{when}",
    Why.OWN_TERM: '"{words}" is on geotagged photos of the same owner from around here',
    Why.LISTED: "the text lists several places, and {name} fits this day",
    Why.OTHER_READING: "the text can mean {name}, which suits the owner's other photos",
    Why.COLLECTION: "{name}",
    Why.HOME: "nothing suggests a trip, so it is likely to be from home",
    Why.OFFSET: '"{words}" is reckoned from {name}',
    Why.COORDINATES: '"{words}" gives the coordinates',
}
# The page: what stands before, the part to stress, and what follows. It names the field of quoted words.
_PHRASES = {
    Why.GUESS: (_SENTENCES[Why.GUESS], "", ""),
    Why.NAME: ("", "{words}", "{other_name}"),
    Why.TERM: ("", "{words}", ", {users}"),
    Why.SCENE: ("the picture looks like ", "{name}", ""),
    Why.SIMILAR_PICTURE: ("the picture resembles the geotagged ", "{name}", ""),
    Why.SAME_PICTURE: ("the picture shows the same scene as the geotagged ", "{name}", ""),
    Why.ESTIMATE: ("{uploaded}", "{gap}", "{relation} a photo that was placed by its own clues"),
    Why.GEOTAG: ("{uploaded}", "{gap}", "{relation} a geotagged photo"),
    Why.BETWEEN: ("{uploaded}", "{gap}", "{relation} one of two geotagged photos that it lies between"),
    Why.TRACK: ("{uploaded}", "{gap}", "{relation} a point of the GPS track"),
    Why.OWN_TERM: ("", "{words}", ", on photos taken here"),
    Why.LISTED: ("of the places listed, ", "{name}", " fits this day"),
    Why.OTHER_READING: ("the words can mean ", "{name}", ", which suits the other photos"),
    Why.COLLECTION: ("{name}", "", ""),
    Why.HOME: ("nothing suggests a trip, so it is likely to be from ", "home", ""),
    Why.OFFSET: ("", "{words}", ", reckoned from {name}"),
    Why.COORDINATES: ("", "{words}", ", read as coordinates"),
}
_QUOTED = (Why.NAME, Why.TERM, Why.OWN_TERM, Why.OFFSET, Why.COORDINATES)
_LONGEST_GAP = 60 * 86_400  # a longer one is not worth stating


class Reasons(NamedTuple):
    """Arrays of one shape: a list, or a row of `MOST_REASONS` slots for each item, filled from the left."""

    kind: Array
    words: Array  # of objects, as is `name`
    name: Array
    number: Array
    total: Array

    @classmethod
    def of(cls, kind: Array, **fields: Array) -> Self:
        """The fields that the kinds do not use are left out."""
        blank = cls.none(*kind.shape)
        for name, values in {"kind": kind, **fields}.items():
            getattr(blank, name)[...] = values
        return blank

    @classmethod
    def none(cls, *shape: int) -> Self:
        return cls(*(np.zeros(shape, each) for each in (np.uint8, object, object, np.int64, np.int32)))

    def take(self, which: Array | slice | tuple[Array, ...]) -> Self:
        return type(self)(*(part[which] for part in self))

    def by_row(self, row: Array, rows: int) -> Self:
        """A list as slots. Each row keeps the order of its reasons."""
        order = np.argsort(row, kind="stable")
        row = row[order]
        slot = np.arange(len(row)) - offsets(np.bincount(row, minlength=rows))[row]
        slots, fits = self.none(rows, MOST_REASONS), slot < MOST_REASONS
        for part, listed in zip(slots, self, strict=True):
            part[row[fits], slot[fits]] = listed[order[fits]]
        return slots

    @classmethod
    def chained(cls, *parts: tuple["Reasons", Array]) -> Self:
        """Each row's slots from each part in turn, where that part's mask is true for the row."""
        filled = [np.nonzero((reasons.kind > 0) & wanted[:, None]) for reasons, wanted in parts]
        lists = (reasons.take(at) for (reasons, _), at in zip(parts, filled, strict=True))
        whole = cls(*map(np.concatenate, zip(*lists, strict=True)))
        return whole.by_row(np.concatenate([row for row, _ in filled]), len(parts[0][1]))


def sentences(reasons: Reasons) -> Array:
    """Each row's reasons as one text."""
    row, slot = np.nonzero(reasons.kind)
    texts, joined = _worded(reasons.take((row, slot)), _SENTENCES), np.full(len(reasons.kind), "", object)
    texts[slot > 0] = "; " + texts[slot > 0]
    if len(row):
        joined[row[slot == 0]] = np.add.reduceat(texts, np.flatnonzero(slot == 0))
    return joined


def phrases(reasons: Reasons) -> pl.Series:
    """Each row's reasons for the page, as `REASONS`."""
    row, slot = np.nonzero(reasons.kind)
    listed = reasons.take((row, slot))
    parts = {
        name: _worded(listed, {kind: each[at] for kind, each in _PHRASES.items()}).tolist()
        for at, name in enumerate(("before", "stressed", "after"))
    }
    table = pl.DataFrame(parts, dict.fromkeys(parts, pl.String)).with_columns(
        row=row, is_quoted=np.isin(listed.kind, _QUOTED)
    )
    lists = table.group_by("row").agg(reasons=pl.struct(pl.exclude("row")))
    rows = pl.DataFrame({"row": np.arange(len(reasons.kind))})
    return rows.join(lists, on="row", how="left", maintain_order="left")["reasons"].cast(REASONS)


def _worded(reasons: Reasons, templates: Mapping[Why, str]) -> Array:
    texts = np.full(len(reasons.kind), "", object)
    for kind in set(reasons.kind.tolist()):
        which = np.flatnonzero(reasons.kind == kind)
        some, text = reasons.take(which), texts[which]
        for literal, name in _parsed(templates[kind]):
            text = text + literal if literal else text
            text = text + _field(some, name) if name else text
        texts[which] = text
    return texts


@cache
def _parsed(template: str) -> list[tuple[str, str | None]]:
    return [(literal, name) for literal, name, _, _ in Formatter().parse(template)]


def _field(reasons: Reasons, name: str) -> Array:
    if name in ("words", "name"):
        return np.asarray(getattr(reasons, name))
    if name == "other_name":
        return np.array(list(map(_other_name, reasons.words, reasons.name)), object)
    describe = _use if reasons.kind[0] == Why.TERM else _time
    # Few pairs of numbers occur, so each is put into words once.
    number = reasons.number if describe is _use else _rounded(reasons.number, reasons.total)
    _, one, which = np.unique(number << 24 ^ reasons.total, return_index=True, return_inverse=True)
    pairs = zip(number[one].tolist(), reasons.total[one].tolist(), strict=True)
    return np.asarray(np.array([describe(*pair)[name] for pair in pairs], object)[which])


def _other_name(words: str, label: str) -> str:
    name = label.partition(",")[0]
    is_same = [*filter(str.isalnum, name.lower())] == [*filter(str.isalnum, words.lower())]
    return "" if is_same else f" ({name})"


def _use(count: int, total: int) -> dict[str, str]:
    users = "on photos taken here" if total == 1 else f"used here by {count} of {total} people"
    return {"count": str(count), "total": str(total), "users": users}


def is_worth_stating(seconds: Array) -> Array:
    return np.asarray(np.abs(seconds) < _LONGEST_GAP)


def _rounded(seconds: Array, clock: Array) -> Array:
    """Whole minutes, hours or days, times three, plus 0, 1 or 2 for the unit; negative if earlier."""
    seconds = np.where(clock == Clock.DATE, seconds // 86_400 * 86_400, seconds)
    unit = np.where(clock == Clock.DATE, 2, np.searchsorted([2 * 3600, 2 * 86_400], np.abs(seconds), "right"))
    count = np.rint(np.abs(seconds) / np.array([60, 3600, 86_400])[unit]).astype(np.int64)
    return np.asarray((3 * count + unit) * np.where(seconds < 0, -1, 1))


def _time(rounded: int, clock: int) -> dict[str, str]:
    if clock == Clock.NONE:
        return {"when": "", "nearer_when": "", "uploaded": "", "gap": "", "relation": "follows"}
    count, unit = divmod(abs(rounded), 3)
    if count:
        gap = f"{count} {('minute', 'hour', 'day')[unit]}{'s' * (count > 1)}"
        side, relation = (" earlier", " after") if rounded < 0 else (" later", " before")
    else:
        gap, side, relation = "on the same day" if unit == 2 else "at the same time", "", " as"
    when = f"{'uploaded' if clock == Clock.UPLOADED else 'taken'} {gap}{side}"
    return {
        "when": f", {when}",
        "nearer_when": f", the nearer {when}",
        "uploaded": "uploaded " * (clock == Clock.UPLOADED),
        "gap": gap,
        "relation": relation,
    }
