"""What earlier scans read, kept in the user's cache folder."""

import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from typing import Any

from wherefrom.formats.media.record import Metadata
from wherefrom.storage.locations import CACHE_VARIABLE, cache_root

logger = logging.getLogger("wherefrom")

_FILE_NAME = "scans-1.sqlite"  # count up whenever a file would be read differently
_TABLE = "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, metadata TEXT) WITHOUT ROWID"
_TAKEN = Metadata._fields.index("taken")
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def stamp_of(stat: os.stat_result) -> str:
    """With the time of the last change of status, since some editors put the time of change back."""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


class ScanCache:
    """A scan goes on without it if it cannot be used."""

    def __init__(self) -> None:
        self._path = cache_root() / _FILE_NAME
        self._is_usable = True

    def unchanged(self, prefix: str, stamps: dict[str, str]) -> dict[str, Metadata]:
        """The files whose stamp is as it was. All others below the folder `prefix` are forgotten."""
        found, stale = {}, []
        start = os.fsencode(prefix)
        beyond = start[:-1] + bytes([start[-1] + 1])
        with suppress(_Unusable), self._transaction() as database:
            below = database.execute("SELECT * FROM files WHERE path >= ? AND path < ?", (start, beyond))
            for key, stamp, stored in below:
                if stamps.get(path := os.fsdecode(key)) == stamp:
                    found[path] = _decoded(json.loads(stored))
                else:
                    stale.append((key,))
            database.executemany("DELETE FROM files WHERE path = ?", stale)
        return found

    def keep(self, files: Iterable[tuple[str, str, Metadata]]) -> None:
        """Each is a path, its stamp and what was read."""
        rows = [(os.fsencode(path), stamp, json.dumps(read, default=str)) for path, stamp, read in files]
        with suppress(_Unusable), self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if not self._is_usable:
            raise _Unusable
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(mode=0o600)  # it says where its owner has been
            with closing(sqlite3.connect(self._path)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # a damaged cache is just rebuilt
                database.execute(_TABLE)
                yield database
        except (OSError, sqlite3.Error, ValueError) as error:
            if not self._discard_if_damaged(error):
                self._is_usable = False
                logger.warning(
                    "The scan cannot be kept in %s: %s. Set %s to a writable folder for quick rescans.",
                    *(self._path, error, CACHE_VARIABLE),
                )
            raise _Unusable from error

    def _discard_if_damaged(self, error: Exception) -> bool:
        if isinstance(error, ValueError) or getattr(error, "sqlite_errorcode", None) in _DAMAGED:
            with suppress(OSError):
                self._path.unlink()
                return True
        return False


class _Unusable(Exception):  # noqa: N818
    pass


def _decoded(stored: list[Any]) -> Metadata:
    fields: list[Any] = [tuple(value) if type(value) is list else value for value in stored]
    fields[_TAKEN] = fields[_TAKEN] and datetime.fromisoformat(fields[_TAKEN])
    return Metadata._make(fields)
