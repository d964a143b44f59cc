"""How much memory it takes to place some rows."""

import sys

import polars as pl

from wherefrom.resources import Resources

_FIXED_BYTES = 700_000_000  # the libraries, the gazetteer, and a batch being read or written
_WORKING_BYTES_A_ROW = 1_500  # shortlists, companions and estimates
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BY_A_HEAP = 16 << 20
_COPIES = 2  # of the rows themselves


def footprint(*frames: pl.DataFrame) -> int:
    """The frames hold the same rows."""
    held = sum(int(frame.estimated_size()) for frame in frames)
    return _COPIES * held + _WORKING_BYTES_A_ROW * frames[0].height


def room(resources: Resources) -> int:
    """For the footprints of all the rows that are being placed at one time."""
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
