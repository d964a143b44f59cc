"""How much memory it takes to place some rows."""

import polars as pl

from wherefrom.resources import Resources

_FIXED_BYTES = 600_000_000  # the libraries, the gazetteer, and a batch being read or written
_WORKING_BYTES_A_ROW = 1_200  # shortlists, companions and estimates
_COPIES = 2  # of the rows themselves


def footprint(*frames: pl.DataFrame) -> int:
    """The frames hold the same rows."""
    held = sum(int(frame.estimated_size()) for frame in frames)
    return _COPIES * held + _WORKING_BYTES_A_ROW * frames[0].height


def room(resources: Resources) -> int:
    """For the footprints of all the rows that are being placed at one time."""
    return resources.memory - _FIXED_BYTES
