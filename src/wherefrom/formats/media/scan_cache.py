"""What earlier scans read, kept in the user's cache folder."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from wherefrom.formats.media.record import Metadata
from wherefrom.storage.cache_table import CacheTable, UnusableCacheError

_FILE_NAME = "scans-2.sqlite"  # count up whenever a file would be read differently
_TABLE = "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, metadata TEXT) WITHOUT ROWID"
_TAKEN = Metadata._fields.index("taken")


class ScanCache:
    """A scan goes on without it if it cannot be used."""

    def __init__(self) -> None:
        self._table = CacheTable(_FILE_NAME, _TABLE, "The scan")

    def unchanged(self, prefix: str, stamps: dict[str, str]) -> dict[str, Metadata]:
        """The files whose stamp is as it was. All others below the folder `prefix` are forgotten."""
        found, stale = {}, []
        start = os.fsencode(prefix)
        beyond = start[:-1] + bytes([start[-1] + 1])
        with suppress(UnusableCacheError), self._table.transaction() as database:
            below = database.execute("SELECT * FROM files WHERE path >= ? AND path < ?", (start, beyond))
            for key, stamp, stored in below:
                if stamps.get(path := os.fsdecode(key)) == stamp:
                    found[path] = _decoded(json.loads(stored))
                else:
                    stale.append((key,))
            database.executemany("DELETE FROM files WHERE path = ?", stale)
        return found

    def unchanged_among(self, stamps: dict[str, str]) -> dict[str, Metadata]:
        """The same for files from anywhere. Nothing is forgotten."""
        found = {}
        with suppress(UnusableCacheError), self._table.transaction() as database:
            for path, stamp in stamps.items():
                query = "SELECT metadata FROM files WHERE path = ? AND stamp = ?"
                for (stored,) in database.execute(query, (os.fsencode(path), stamp)):
                    found[path] = _decoded(json.loads(stored))
        return found

    def keep(self, files: Iterable[tuple[str, str, Metadata]]) -> None:
        """Each is a path, its stamp and what was read."""
        rows = [(os.fsencode(path), stamp, json.dumps(read, default=str)) for path, stamp, read in files]
        with suppress(UnusableCacheError), self._table.transaction() as database:
            database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)


def _decoded(stored: list[Any]) -> Metadata:
    fields: list[Any] = [tuple(value) if type(value) is list else value for value in stored]
    fields[_TAKEN] = fields[_TAKEN] and datetime.fromisoformat(fields[_TAKEN])
    return Metadata._make(fields)
