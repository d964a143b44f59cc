"""Putting one folder in another's place, so that a kill at any moment loses neither."""

import os
import shutil
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from wherefrom.storage.drafts import claiming, hidden_beside

_CURRENT_FOLDER, _EXCHANGE = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS


def swap_in(draft: Path, target: Path) -> None:
    """`target` becomes the draft. What it held, if anything, is left at `draft`."""
    if not target.exists():
        draft.rename(target)
    elif not _exchange(draft, target):
        aside = _set_aside(target)
        try:
            with claiming(target):
                shutil.rmtree(aside, ignore_errors=True)
                target.rename(aside)
                draft.rename(target)
        finally:
            if aside.exists():
                aside.rename(draft if target.exists() else target)


def undo_broken_swap(target: Path) -> None:
    """Put the folder back if a run was killed between the two renames of `swap_in`."""
    if target.exists():
        return
    target = target.resolve()
    with claiming(_set_aside(target)) as is_abandoned, suppress(OSError):
        if is_abandoned or sys.platform == "win32":
            _set_aside(target).rename(target)


def _set_aside(target: Path) -> Path:
    return hidden_beside(target, f"previous-{zlib.crc32(os.fsencode(target.name)):08x}")


def _exchange(one: Path, other: Path) -> bool:
    """In one step, where the system and the file system can."""
    if sys.platform == "win32":
        return False
    import ctypes

    system, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if hasattr(system, "renameat2"):
        return bool(system.renameat2(_CURRENT_FOLDER, first, _CURRENT_FOLDER, second, _EXCHANGE) == 0)
    return hasattr(system, "renamex_np") and bool(system.renamex_np(first, second, _EXCHANGE) == 0)
