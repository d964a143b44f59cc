"""The memory, disk and cores that a long job may use, and what its rows need."""

import os
import shutil
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from wherefrom.core.kernels import in_threads

Runner: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

DEFAULT_MEMORY = 4_000_000_000

_FIXED_BYTES = 700_000_000  # the libraries, the gazetteer, and a batch being read or written
_WORKING_BYTES_A_ROW = 1_500  # shortlists, neighbours and estimates
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BY_A_HEAP = 16 << 20
_COPIES = 2  # of the rows themselves


@dataclass(frozen=True, kw_only=True)
class Resources:
    memory: int = DEFAULT_MEMORY  # bytes
    scratch: Path | None = None  # where to spill; None keeps everything in memory
    run: Runner = in_threads  # like `map`, in order, drawing only a few jobs ahead
    threads: int = field(default_factory=pl.thread_pool_size)  # that share `memory`
    is_remote: bool = False  # whether jobs run in other processes, which share only `scratch`


class ScratchFolder:
    """A folder that lasts as long as this object. One left by a killed run is removed by the next."""

    def __init__(self, parent: Path) -> None:
        from filelock import FileLock, Timeout

        parent.mkdir(parents=True, exist_ok=True)
        for old in parent.glob("wherefrom-" + "[0-9a-f]" * 16):
            with suppress(Timeout, OSError), FileLock(old.with_suffix(".lock"), timeout=0):
                _remove(old, None)
        self.path = parent / f"wherefrom-{os.urandom(8).hex()}"
        lock = FileLock(self.path.with_suffix(".lock"), thread_local=False)
        lock.acquire()  # first, so that no other run takes the folder for a stale one
        self.path.mkdir()
        weakref.finalize(self, _remove, self.path, lock)


def _remove(folder: Path, lock: Any) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if lock is not None:
        lock.release()
    folder.with_suffix(".lock").unlink(missing_ok=True)


def memory_estimate(*frames: pl.DataFrame) -> int:
    """The frames hold the same rows."""
    held = sum(int(frame.estimated_size()) for frame in frames)
    return _COPIES * held + _WORKING_BYTES_A_ROW * frames[0].height


def memory_for_rows(resources: Resources) -> int:
    """What is left of the budget for all the rows that are being placed at one time."""
    return resources.memory - _FIXED_BYTES


def return_freed_memory() -> None:
    """Glibc gives each thread a heap that keeps what it frees, which over many jobs breaks the budget."""
    if sys.platform == "linux":
        import ctypes

        system = ctypes.CDLL(None)
        if hasattr(system, "malloc_trim"):
            system.mallopt(_M_TRIM_THRESHOLD, _KEPT_BY_A_HEAP)
            system.mallopt(_M_MMAP_THRESHOLD, _KEPT_BY_A_HEAP)  # which the line above stops from adapting
            system.malloc_trim(0)
