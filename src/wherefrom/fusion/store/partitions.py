"""Rows grouped by the top bits of a key, in memory or in a file, to be gathered by range."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import Array, frozen, kernel, offsets

_PARTITION_BITS = 12
PARTITIONS = 1 << _PARTITION_BITS
_SHIFT = np.uint64(64 - _PARTITION_BITS)
_ROWS_A_SLICE = 8  # of a KeyIndex, at most: many rows share a key


class Stretch(NamedTuple):
    """Part of a file of rows."""

    file: str
    start: int  # in bytes
    rows: int


class Partitioned(NamedTuple):
    rows: Array  # of 64-bit words; empty once spilled
    starts: Array  # offsets: the rows of each partition
    file: str = ""

    @classmethod
    def of(cls, rows: Array, keys: Array) -> "Partitioned":
        partition = (keys >> _SHIFT).astype(np.int64)
        starts = offsets(np.bincount(partition, minlength=PARTITIONS))
        return cls(_grouped(frozen(rows), partition, starts), starts.astype(np.int32))

    def spilled(self, file: Path) -> "Partitioned":
        file.write_bytes(self.rows.data)
        return Partitioned(self.rows[:0].copy(), self.starts, str(file))

    def between(self, low: int, high: int) -> Array | Stretch:
        start, end = int(self.starts[low]), int(self.starts[high])
        return (
            Stretch(self.file, start * 8 * self.rows.shape[1], end - start)
            if self.file
            else self.rows[start:end]
        )


class KeyRange(NamedTuple):
    """Every shard's rows for some neighbouring partitions: one job's worth."""

    parts: list[Array | Stretch]
    width: int
    low: int
    high: int
    slices_each: int

    def rows(self) -> Array:
        starts = offsets(
            np.array([part.rows if isinstance(part, Stretch) else len(part) for part in self.parts], np.int64)
        )
        rows = np.empty((starts[-1], self.width), np.uint64)
        for part, start, end in zip(self.parts, starts[:-1], starts[1:], strict=True):
            if not isinstance(part, Stretch):
                rows[start:end] = part
            elif part.rows:
                with open(part.file, "rb") as file:  # noqa: PTH123  (a Path costs more than the read)
                    file.seek(part.start)
                    if file.readinto(rows[start:end].data) != rows[start:end].nbytes:
                        raise OSError(f"{part.file} is cut short")
        return rows

    def part_of_index(self, sorted_keys: Array) -> KeyIndex:
        """This range's part of the whole index."""
        wanted = range(self.low * self.slices_each, self.high * self.slices_each)
        return KeyIndex.part(sorted_keys, wanted, PARTITIONS * self.slices_each)


def key_ranges(parts: Sequence[Partitioned], most_bytes: int) -> Iterator[KeyRange]:
    """Ranges of about `most_bytes`, or smaller where that lets several cores work. They cover every key."""
    width, starts = parts[0].rows.shape[1], np.zeros(PARTITIONS + 1, np.int64)
    for part in parts:
        starts += part.starts
    most_rows = min(most_bytes // (8 * width), max(starts[-1] // 8, 50_000))
    slices_each, low = int(starts[-1]) // (_ROWS_A_SLICE * PARTITIONS) + 1, 0
    while low < PARTITIONS:
        high = max(int(np.searchsorted(starts, starts[low] + most_rows, side="right")) - 1, low + 1)
        yield KeyRange([part.between(low, high) for part in parts], width, low, high, slices_each)
        low = high


@kernel
def _grouped(rows: Array, partition: Array, starts: Array) -> Array:
    grouped, free = np.empty(rows.shape, np.uint64), starts.copy()
    for row in range(len(rows)):
        for word in range(rows.shape[1]):
            grouped[free[partition[row]], word] = rows[row, word]
        free[partition[row]] += 1
    return grouped
