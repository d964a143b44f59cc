"""The colour histograms in MediaEval's feature files."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.hashing import code_points
from wherefrom.core.kernels import Array, inlined, kernel, offsets, spans
from wherefrom.formats.lines import numbered_lines
from wherefrom.formats.streams import Block
from wherefrom.formats.table import at_line

BINS, PEAK = 512, 256
LEVEL_BITS = 16

_SPACE, _POINT, _ZERO = b" .0"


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


def parse_histograms(blocks: Iterable[Block]) -> Iterator[tuple[pl.Series, Histograms, list[str]]]:
    """For each block: the ids that have a histogram, those histograms, and the problems."""
    for block, lines, numbers in numbered_lines(blocks):
        pieces = lines.str.replace_all("\t", " ", literal=True).str.split(" RGB ")
        onwards = pieces.list.last().str.strip_prefix("RGB ").set(pieces.list.len() < 2, None)
        counts, entry = _entries(*code_points(onwards))
        is_sound = counts > 0
        problems = [
            at_line(block.name, number, f"no RGB block of {BINS} numbers; the line is skipped")
            for number in numbers.filter(~is_sound)
        ]
        ids = lines.filter(is_sound).str.extract(r"^(\S+)")
        yield ids, Histograms(offsets(counts[is_sound]), entry), problems


@kernel
def _entries(letters: Array, first: Array) -> tuple[Array, Array]:
    """How many bins each text fills, and their entries. An unsound text fills none."""
    counts, entry = np.zeros(len(first) - 1, np.int64), np.empty(len(letters) // 2 + 1, np.uint32)
    values, filled = np.empty(len(entry)), 0
    for line in range(len(counts)):
        read = _numbers(letters, first[line], first[line + 1], values)
        # The block opens with its length, which must not stand in for a lost value.
        if read < BINS or (read == BINS and values[0] == BINS):
            continue
        greatest = values[read - BINS : read].max()
        if greatest == 0 or not np.isfinite(greatest):
            continue
        for bin_ in range(BINS):
            level = int(values[read - BINS + bin_] * PEAK / greatest + 0.5)
            if level:
                entry[filled] = bin_ << LEVEL_BITS | level
                filled, counts[line] = filled + 1, counts[line] + 1
    return counts, entry[:filled].copy()


@inlined
def _numbers(letters: Array, start: int, end: int, values: Array) -> int:
    """Reads plain decimals into `values`, up to the first other word, and says how many."""
    read, digits, value, divisor = 0, 0, 0.0, 0.0
    for at in range(start, end + 1):
        letter = np.int64(letters[at]) if at < end else _SPACE
        if _ZERO <= letter <= _ZERO + 9:
            digits, value, divisor = digits + 1, 10 * value + (letter - _ZERO), 10 * divisor
        elif letter == _POINT and not divisor:
            divisor = 1.0
        elif letter != _SPACE:
            break
        elif digits:
            values[read] = value / max(divisor, 1.0)
            read, digits, value, divisor = read + 1, 0, 0.0, 0.0
    return read
