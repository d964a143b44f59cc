"""Review decisions: the file that keeps them, which row each belongs to, and what it does there."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import cached_property, lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.errors import OutputError
from wherefrom.formats import Table
from wherefrom.formats.media.containers import pixel_digest
from wherefrom.formats.media.scan import read_file
from wherefrom.formats.media.walk import is_media, printable_path
from wherefrom.items import CIRCLE, FILE_NAME
from wherefrom.items.columns import DETAIL_COLUMNS
from wherefrom.storage.locations import data_root

FORMAT_VERSION = 1
ACCEPTED, REJECTED = "accepted", "rejected"
FILES = ""  # the scope of photos and videos. A table's rows have its path.
RESET = "\treset"  # the scope of the files whose decision was taken back, which older tables still show

_SCHEMA = """
CREATE TABLE decisions (
    scope TEXT, key TEXT, mark TEXT NOT NULL,
    state TEXT NOT NULL, latitude REAL, longitude REAL, radius_km REAL, place TEXT, evidence TEXT,
    PRIMARY KEY (scope, key)
) WITHOUT ROWID
"""


class Decision(NamedTuple):
    state: str  # one of those, or "corrected"
    latitude: float | None = None
    longitude: float | None = None
    radius_km: float | None = None
    place: str | None = None
    evidence: str | None = None


class Subject(NamedTuple):
    """The file or the row that a decision is about."""

    scope: str
    key: str
    mark: str = ""  # tells a file from a later one of the same name


def decisions_file() -> Path:
    return data_root() / "decisions.sqlite"


def decisions_in(scope: str) -> dict[str, tuple[str, Decision]]:
    """By key, each with its mark."""
    if not decisions_file().exists():
        return {}
    with _opened("DEFERRED") as (database, version):
        rows = database.execute("SELECT * FROM decisions WHERE scope = ?", [scope]) if version else ()
        return {key: (mark, Decision(*rest)) for _, key, mark, *rest in rows}


def save_decisions(changes: Iterable[tuple[Subject, Decision | None]]) -> None:
    """All or none, and on disk when this returns. None forgets one."""
    with _opened("IMMEDIATE") as (database, version):
        if not version:
            database.execute(_SCHEMA)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        for subject, decision in changes:
            if subject.scope == FILES:
                _note_reset(database, subject.key, is_reset=decision is None)
            if decision is None:
                database.execute("DELETE FROM decisions WHERE scope = ? AND key = ?", subject[:2])
            else:
                database.execute(f"REPLACE INTO decisions VALUES ({', '.join('?' * 9)})", subject + decision)


def change_marks(marks: Iterable[tuple[str, str]]) -> None:
    """Each is a file's key and its new mark."""
    with _opened("IMMEDIATE") as (database, _):
        rows = [(mark, FILES, key) for key, mark in marks]
        database.executemany("UPDATE decisions SET mark = ? WHERE scope = ? AND key = ?", rows)


def _note_reset(database: sqlite3.Connection, key: str, *, is_reset: bool) -> None:
    if is_reset:
        database.execute(
            "REPLACE INTO decisions (scope, key, mark, state) "
            "SELECT ?, key, '', 'reset' FROM decisions WHERE scope = ? AND key = ?",
            (RESET, FILES, key),
        )
    else:
        database.execute("DELETE FROM decisions WHERE scope = ? AND key = ?", (RESET, key))


@contextmanager
def _opened(lock: str) -> Iterator[tuple[sqlite3.Connection, int]]:
    """A transaction, and the format version: 0 for a new file."""
    file = decisions_file()
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(mode=0o600)  # it says where its owner has been
        with closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as database, database:
            database.execute(f"BEGIN {lock}")
            [(version,)] = database.execute("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise OutputError(
                    f"The review decisions in {file} are from a newer release. Upgrade wherefrom."
                )
            yield database, version
    except (OSError, sqlite3.Error) as error:
        raise OutputError(
            f"The review decisions in {file} cannot be used: {error}. If the file is damaged, restore it "
            "from a backup, or move it away to go on without them."
        ) from error


REVIEW = "review"  # as `estimated_by`
DECISION = "decision"  # a column that items have only if some row has one
FIELDS = pl.Schema(
    zip(Decision._fields, [pl.String(), *[pl.Float64()] * 3, pl.String(), pl.String()], strict=True)
)

_WIDEST_POSITION_KM = 25.0
_SETTLED = 0.9  # the place is no longer in doubt, and its radius holds as any other does
_state, _latitude, _longitude, _radius, _place, _evidence = map(
    pl.col(DECISION).struct.field, Decision._fields
)

_TAIL_BYTES = 4096
_IDENTIFYING = (
    "id",
    "owner",
    "title",
    "description",
    "tags",
    "location",
    "city",
    "county",
    "state",
    "country",
)
_ROW_NUMBER = r"^\d{1,6}$"  # such an id may be another row's after the next export


def with_decisions(items: pl.DataFrame, decided: Mapping[int, Decision]) -> pl.DataFrame:
    if not decided:
        return items
    listed = pl.DataFrame(list(decided.values()), FIELDS, orient="row").to_struct(DECISION)
    which = pl.Series([None], dtype=pl.UInt32).new_from_index(0, items.height)
    order = np.argsort(list(decided))
    return items.with_columns(listed.gather(which.scatter(sorted(decided), order)))


def as_evidence(items: pl.DataFrame) -> pl.DataFrame:
    """An answer becomes the row's position, with its circle. A rejected row says nothing."""
    if DECISION not in items.columns:
        return items
    items = items.with_columns(pl.when(pl.col("latitude").is_null()).then(DECISION))  # a real position wins
    is_placed, is_heard = (_state != REJECTED).fill_null(False), _state.ne_missing(REJECTED)
    # The words of a row that is only somewhere in a region would be learned as those of its centre.
    keeps_text = ((_state != REJECTED) & (_radius.fill_null(0) <= _WIDEST_POSITION_KM)).fill_null(True)
    lists = pl.col(pl.List(pl.String))
    return items.with_columns(
        pl.when(keeps_text).then(pl.col(pl.String).exclude("owner", "camera", "path")),
        pl.when(keeps_text).then(lists).otherwise(lists.list.head(0)),
        pl.when(is_heard).then(pl.col("owner", "path")),
        pl.when(is_placed).then(_radius).alias(CIRCLE),
        latitude=pl.when(is_placed).then(_latitude).otherwise("latitude"),
        longitude=pl.when(is_placed).then(_longitude).otherwise("longitude"),
    )


def as_decided(estimates: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """With the user's answer in each row that has one."""
    if DECISION not in items.columns:
        return estimates
    answers = {
        "estimated_latitude": _latitude,
        "estimated_longitude": _longitude,
        "radius_km": _radius,
        "estimated_place": _place,
        "estimated_by": pl.when(_state != REJECTED).then(pl.lit(REVIEW)),
        "evidence": pl.concat_str(_state + " in review", _evidence, separator="; ", ignore_nulls=True),
        "place_radius_km": _radius,
        "confidence": pl.when(_radius.is_not_null()).then(_SETTLED),
        "alternatives": pl.lit("[]"),
        "reasons": pl.lit(None),
        **{name: pl.when(_state != REJECTED).then(name) for name in DETAIL_COLUMNS},
    }
    return estimates.with_columns(items[DECISION]).select(
        pl.when(_state.is_not_null()).then(answers[name]).otherwise(name).alias(name)
        for name in estimates.columns
    )


class FileDecisions:
    """Those on photos and videos, by path."""

    def __init__(self) -> None:
        self._saved = decisions_in(FILES)
        self.names = {Path(key).name for key in self._saved}

    def of(self, path: str) -> Decision | None:
        mark, decision = self._saved.get(file_key(path), ("", None))
        if decision is None:
            return None
        # Editors change metadata at a file's start and keep its time, or the other way round.
        digests, _, taken = mark.partition(" ")
        tail, _, pixels = digests.partition("+")
        is_same = (
            tail == _tail(path)
            or (pixels and pixels == pixel_digest(path))
            or (taken and taken == str(read_file(path).taken))
        )
        return decision if is_same else None

    def is_reset(self, path: str) -> bool:
        return bool(self._reset) and file_key(path) in self._reset

    def hold(self, paths: Iterable[str]) -> None:
        """Call it before the files' ends change: a mark of format 1 knows an undated one by nothing else."""
        marks = []
        for path in paths if self._saved else ():
            digests, _, taken = self._saved.get(key := file_key(path), ("+",))[0].partition(" ")
            if "+" not in digests and self.of(path):
                marks.append((key, f"{digests}+{pixel_digest(path)} {taken}"))
        if marks:
            change_marks(marks)

    @cached_property
    def _reset(self) -> set[str]:
        return set(decisions_in(RESET))


class DecisionKeys:
    """Goes through an input's parts in order, since rows that are alike are told apart by that."""

    def __init__(self) -> None:
        self._seen = Counter[tuple[str, str]]()
        self._decisions_in = lru_cache(decisions_in)

    @cached_property
    def _files(self) -> FileDecisions:
        return FileDecisions()

    def of(self, items: pl.DataFrame, table: Table) -> list[Subject]:
        """Without marks. A row that names a photo or video stands for that file."""
        paths, rows = items["path"].to_list(), self._rows(items, scope_of(table))
        return [
            Subject(FILES, file_key(path)) if path and is_media(path) and os.path.isfile(path) else row  # noqa: PTH113
            for path, row in zip(paths, rows, strict=True)
        ]

    def decided(self, items: pl.DataFrame, table: Table | None) -> dict[int, Decision]:
        """By row."""
        found: dict[int, Decision] = {}
        if table is not None and (saved := self._decisions_in(scope := scope_of(table))):
            rows = enumerate(self._rows(items, scope))
            found = {row: saved[subject.key][1] for row, subject in rows if subject.key in saved}
        if items["path"].null_count() < items.height and self._files.names:
            for row in items.select(FILE_NAME.is_in(self._files.names)).to_series().arg_true():
                if decision := self._files.of(items["path"][row]):
                    found[row] = decision
        return found

    def _rows(self, items: pl.DataFrame, scope: str) -> Iterator[Subject]:
        cells = items.select(_IDENTIFYING).with_columns(
            pl.col("tags").list.join(","), taken=items["taken"].dt.epoch("s")
        )
        content = pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator="\t")
        key = pl.when(~pl.col("id").str.contains(_ROW_NUMBER)).then("id").otherwise(content)
        for text in cells.select(key).to_series():
            digest = blake2b(text.encode(), digest_size=12).hexdigest()
            self._seen[scope, digest] += 1
            yield Subject(scope, f"{digest} {self._seen[scope, digest]}")


def marked(subject: Subject, taken: datetime | None) -> Subject:
    if subject.scope != FILES:
        return subject
    return subject._replace(mark=f"{_tail(subject.key)}+{pixel_digest(subject.key)} {taken or ''}")


def scope_of(table: Table) -> str:
    return printable_path(os.path.realpath(table.name))


def file_key(path: str) -> str:
    """The same by whichever links its folder is reached. A linked photo is one of its own."""
    folder, name = os.path.split(os.path.abspath(path))  # noqa: PTH100
    return printable_path(os.path.realpath(folder)).rstrip(os.sep) + os.sep + printable_path(name)


def _tail(path: str) -> str:
    with suppress(OSError), Path(path).open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return blake2b(file.read(), digest_size=8).hexdigest()
    return "unreadable"
