"""An SQLite table in the user's cache folder."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from wherefrom.problems import logger
from wherefrom.storage.locations import CACHE_VARIABLE, cache_root

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def stamp_of(stat: os.stat_result) -> str:
    """With the time of the last change of status, since some editors put the time of change back."""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


class UnusableCacheError(Exception):
    """It has been reported, and the work can go on without the cache."""


class CacheTable:
    def __init__(self, file_name: str, schema: str, holds: str) -> None:
        self._path, self._schema, self._holds = cache_root() / file_name, schema, holds
        self._is_usable = True

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        if not self._is_usable:
            raise UnusableCacheError
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(mode=0o600)  # it says where its owner has been
            with closing(sqlite3.connect(self._path)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # a damaged cache is just rebuilt
                database.executescript(self._schema)
                yield database
        except (OSError, sqlite3.Error, ValueError) as error:
            if not self._discard_if_damaged(error):
                self._is_usable = False
                logger.warning(
                    "%s cannot be kept in %s: %s. Set %s to a writable folder for quick reruns.",
                    *(self._holds, self._path, error, CACHE_VARIABLE),
                )
            raise UnusableCacheError from error

    def _discard_if_damaged(self, error: Exception) -> bool:
        if isinstance(error, ValueError) or getattr(error, "sqlite_errorcode", None) in _DAMAGED:
            with suppress(OSError):
                self._path.unlink()
                return True
        return False
