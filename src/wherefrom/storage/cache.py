"""Folders that are built once and kept in the user's cache."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from wherefrom.errors import ModelError, OutputError
from wherefrom.storage.atomic import replacing_folder
from wherefrom.storage.drafts import drafts_of
from wherefrom.storage.folders import open_folder, seal_folder
from wherefrom.storage.locations import CACHE_VARIABLE, cache_root

_KIND = "cache"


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
