"""Folders and tables that are built once and kept in the user's cache."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from wherefrom.errors import ModelError, OutputError, logger
from wherefrom.storage.atomic import drafts_of, replacing_folder
from wherefrom.storage.locations import CACHE_VARIABLE, cache_root
from wherefrom.storage.manifest import open_folder, seal_folder

_KIND = "cache"

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def cached_folder(name: str, build: Callable[[Path], None]) -> Path:
    """The folder `name`, which `build` fills if it is missing or damaged.

    Put in the name whatever the contents depend on. Of several runs, one builds and the rest wait.
    """
    folder = cache_root() / name
    if not _is_whole(folder):
        try:
            _build_once(folder, build)
        except OSError as error:
            raise OutputError(
                f"Cannot build {folder}: {error}. Set {CACHE_VARIABLE} to a writable folder with free space."
            ) from error
    return folder


def delete_cached(prefix: str, *, keep: str | None) -> None:
    """Delete the folders whose names start with `prefix`, but for `keep` and any being built."""
    found = (path.name.removesuffix(".lock") for path in cache_root().glob(f"{prefix}*"))
    for name in set(found) - {keep}:
        from filelock import FileLock

        lock = cache_root() / f"{name}.lock"
        with suppress(OSError):  # a held lock raises TimeoutError
            with FileLock(lock, timeout=0):
                _delete(cache_root() / name)
            lock.unlink()


def _delete(folder: Path) -> None:
    for stale in (folder, *drafts_of(folder)):  # under the lock, a draft is a killed run's
        shutil.rmtree(stale, ignore_errors=True)


def _build_once(folder: Path, build: Callable[[Path], None]) -> None:
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if _is_whole(folder):
            return
        _delete(folder)
        with replacing_folder(folder, overwrite=False) as draft:
            build(draft)
            seal_folder(draft, kind=_KIND)


def _is_whole(folder: Path) -> bool:
    try:
        open_folder(folder, kind=_KIND)
    except ModelError:
        return False
    return True


def file_version(stat: os.stat_result) -> str:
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
