"""Colour histograms without their empty bins, which are most of them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.kernels import Array, offsets, spans

BINS, PEAK = 512, 256
LEVEL_BITS = 16


class Histograms(NamedTuple):
    """A row with no entries has no histogram. An item's `histogram` is the list of its entries."""

    first: Array
    entry: Array  # a bin in the upper half of 32 bits, and its level in the lower

    @classmethod
    def of(cls, cells: pl.Series) -> "Histograms":
        entries = cells.explode(empty_as_null=False, keep_nulls=False)
        return cls(offsets(cells.list.len().fill_null(0).to_numpy()), entries.to_numpy())

    def cells(self) -> pl.Series:
        """Null where there is none."""
        whole = pl.Series(self.entry, dtype=pl.UInt32).implode()
        rows = pl.DataFrame({"start": self.first[:-1], "length": np.diff(self.first)})
        pieces = pl.lit(whole).list.slice("start", "length")
        return rows.select(histogram=pl.when(pl.col("length") > 0).then(pieces)).to_series()

    def rows(self, wanted: Array) -> "Histograms":
        """Row -1 has none."""
        lengths = np.where(wanted >= 0, self.first[wanted + 1] - self.first[wanted], 0)
        return Histograms(offsets(lengths), self.entry[spans(self.first[wanted], lengths)])


def entries_of(levels: Array) -> Array:
    """From one photo's whole numbers up to `PEAK`."""
    filled = np.flatnonzero(levels)
    return np.asarray(filled << LEVEL_BITS | levels[filled], np.uint32)
