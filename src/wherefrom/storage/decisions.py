"""What the user decided in reviews: one SQLite file in the data folder."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from wherefrom.errors import OutputError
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
