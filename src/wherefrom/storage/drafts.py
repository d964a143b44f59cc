"""Unfinished outputs: their names, and telling a killed run's from a live one's."""

import glob
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

_TOKEN_BYTES = 6
_our_turn: ContextVar[Path | None] = ContextVar("our_turn", default=None)


def new_draft(path: Path) -> Path:
    return hidden_beside(path, os.urandom(_TOKEN_BYTES).hex())


def hidden_beside(path: Path, token: str) -> Path:
    return path.with_name(f".{token}.{path.name[-60:]}")  # cut, to fit any file system


def drafts_of(path: Path) -> list[Path]:
    """The temporary files and folders of runs that are writing `path`, or were killed doing so."""
    pattern = glob.escape(hidden_beside(path, "TOKEN").name)
    return list(path.parent.glob(pattern.replace("TOKEN", "[0-9a-f]" * 2 * _TOKEN_BYTES, 1)))


@contextmanager
def claiming(path: Path, *, wait: bool = False) -> Iterator[bool]:
    """Lock a file or folder until the block or the process ends. False if that cannot be done."""
    with ExitStack() as held:
        is_claimed = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB * (not wait))
                is_claimed = True
        yield is_claimed


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Wait for other runs that are reading the folder in order to replace it. Blocks may nest."""
    folder = folder.resolve()
    while folder.is_dir() and _our_turn.get() != folder:
        before = folder.stat()
        with claiming(folder, wait=True):
            if os.path.samestat(before, folder.stat()):  # or else the lock is on a replaced one
                token = _our_turn.set(folder)
                try:
                    yield
                finally:
                    _our_turn.reset(token)
                return
    yield


def remove_abandoned_drafts(path: Path) -> None:
    for draft in drafts_of(path):
        with claiming(draft) as is_abandoned, suppress(OSError):
            if is_abandoned:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
