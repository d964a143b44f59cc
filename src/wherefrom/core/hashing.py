"""64-bit keys for text, and finding one among millions. Saved models hold them, so they never change."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array, frozen, inlined, kernel, offsets

EMPTY = np.uint64(0xCBF29CE484222325)
_BURST = 256
_KEYS_AT_ONCE = 1 << 20
_JOINED_AND_LENGTHS = (
    pl.first().str.join(""),
    pl.first().str.len_chars().fill_null(0).implode().alias("lengths."),
)


@inlined
def extended(state: Any, letters: Array, start: int, end: int) -> Any:
    """FNV-1a, a letter at a time, so that a longer run of words continues from a shorter one."""
    for at in range(start, end):
        state = (state ^ np.uint64(letters[at])) * np.uint64(0x100000001B3)
    return state


@inlined
def mixed(state: Any) -> Any:
    """SplitMix64's last step: it spreads keys evenly, which partitions and `KeyIndex` rely on."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


def code_points(texts: pl.Series) -> tuple[Array, Array]:
    """All the texts end to end, and the offsets between them. A null is empty."""
    joined, lengths = texts.to_frame().select(_JOINED_AND_LENGTHS)
    return np.frombuffer(joined[0].encode("utf-32-le"), np.uint32), offsets(lengths[0].to_numpy())


@kernel
def keys_between(letters: Array, first: Array) -> Array:
    keys = np.empty(len(first) - 1, np.uint64)
    for at in range(len(keys)):
        keys[at] = mixed(extended(EMPTY, letters, first[at], first[at + 1]))
    return keys


def text_keys(texts: pl.Series) -> Array:
    """A key for each text exactly as it is written."""
    return keys_between(*code_points(texts))


class KeyIndex(NamedTuple):
    """Sorted keys, and where each equal slice of the key space starts among them."""

    keys: Array
    directory: Array

    @classmethod
    def of(cls, sorted_keys: Array) -> "KeyIndex":
        slices = len(sorted_keys) // 4 + 1
        return cls.part(sorted_keys, range(slices), slices)

    @classmethod
    def part(cls, sorted_keys: Array, wanted: range, slices: int) -> "KeyIndex":
        """For keys that all lie in the wanted slices. Such parts can be written end to end."""
        counts = np.bincount(
            _slice_of(sorted_keys, slices).astype(np.int64) - wanted.start, minlength=len(wanted)
        )
        return cls(frozen(sorted_keys), frozen(offsets(counts)))

    def lookup(self, keys: Array) -> Array:
        """Where each key is, or -1."""
        return _find_all(self.keys, self.directory, keys)


@inlined
def _slice_of(key: Any, slices: int) -> Any:
    return (key >> np.uint64(32)) * np.uint64(slices) >> np.uint64(32)


@inlined
def find(keys: Array, directory: Array, key: Any) -> int:
    part = np.int64(_slice_of(key, len(directory) - 1))
    for at in range(directory[part], directory[part + 1]):
        if keys[at] == key:
            return at
    return -1


@kernel
def _find_all(keys: Array, directory: Array, wanted: Array) -> Array:
    """A few at a time and in steps, so that the processor waits for many reads from memory at once."""
    found = np.empty(len(wanted), np.int64)
    start, end, opening = np.empty(_BURST, np.int64), np.empty(_BURST, np.int64), np.empty(_BURST, np.uint64)
    for done in range(0, len(wanted), _BURST):
        burst = min(_BURST, len(wanted) - done)
        for at in range(burst):
            part = np.int64(_slice_of(wanted[done + at], len(directory) - 1))
            start[at], end[at] = directory[part], directory[part + 1]
        for at in range(burst if len(keys) else 0):
            opening[at] = keys[min(start[at], len(keys) - 1)]
        for at in range(burst):
            key, here = wanted[done + at], start[at]
            if here < end[at] and opening[at] < key:
                while here < end[at] and keys[here] < key:
                    here += 1
            found[done + at] = here if here < end[at] and keys[here] == key else -1
    return found
