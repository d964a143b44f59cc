"""How loops are compiled and spread over the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numba
import numpy as np
import polars as pl
from numba.extending import register_jitable
from numpy.typing import NDArray

from wherefrom.storage.locations import cache_root

Array: TypeAlias = NDArray[Any]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

# Reordering lets sums use vector instructions. NaN still means "missing", so it is not assumed away.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: _Function) -> _Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    folder, usual = _compiled_folder(), numba.config.CACHE_DIR
    compile_ = numba.njit(cache=folder is not None, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    numba.config.CACHE_DIR = folder
    try:
        return cast(_Function, compile_(function))
    finally:
        numba.config.CACHE_DIR = usual  # the setting is the whole process's


@cache
def _compiled_folder() -> str | None:
    """Empty for beside the source. None if there is nowhere to write: then each run compiles for itself."""
    if numba.config.CACHE_DIR or os.access(Path(__file__).parent, os.W_OK):
        return str(numba.config.CACHE_DIR)
    folder = cache_root() / "kernels"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return str(folder) if os.access(folder, os.W_OK) else None


def inlined(function: _Function) -> _Function:
    """A helper that kernels can call, and that stays plain Python (or NumPy) for other callers.

    It may not allocate, which spares it counting references to the arrays that it is passed.
    """
    register = register_jitable(fastmath=_FAST_MATH, error_model="numpy", forceinline=True, _nrt=False)
    return cast(_Function, register(function))


def frozen(array: Array) -> Array:
    """Read-only like a mapped file, so that a kernel is compiled once for both."""
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array


def offsets(counts: Array) -> Array:
    """Where each group starts, and where the last one ends."""
    first = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=first[1:])
    return first


def groups_of(first: Array) -> Array:
    """The group of each member, given the groups' `offsets`."""
    return np.repeat(np.arange(len(first) - 1), first[1:] - first[:-1])


def spans(starts: Array, lengths: Array) -> Array:
    """The numbers of several ranges, end to end.

    >>> spans(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    first = offsets(lengths)
    return np.asarray(np.arange(first[-1]) + np.repeat(starts - first[:-1], lengths))


class Runs(NamedTuple):
    """Arrays of any lengths, end to end."""

    first: Array  # offsets
    rows: Array

    @classmethod
    def of(cls, arrays: Sequence[Array]) -> "Runs":
        return cls(offsets(np.array([len(each) for each in arrays])), np.concatenate(arrays))

    def run(self, number: int) -> Array:
        return self.rows[self.first[number] : self.first[number + 1]]

    def take(self, numbers: Array) -> "Runs":
        lengths = self.first[numbers + 1] - self.first[numbers]
        return Runs(offsets(lengths), self.rows[spans(self.first[numbers], lengths)])


def runs(values: Array) -> tuple[Array, Array]:
    """The offsets of runs of equal values, and the run of each value."""
    opens = np.ones(len(values) + 1, np.bool_)
    opens[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(opens), np.cumsum(opens[:-1]) - 1


def first_of_each(values: Array) -> Array:
    """Where each distinct value first stands, in their own order."""
    return np.sort(np.unique(values, return_index=True)[1])


def in_threads(work: Callable[[_Job], _Result], jobs: Iterable[_Job]) -> Iterator[_Result]:
    """Like `map`, on as many threads as Polars uses, drawing only a few jobs ahead."""
    jobs = iter(jobs)
    opening = list(islice(jobs, 2))
    if len(opening) < 2:  # starting threads would cost more than one small job
        yield from map(work, opening)
        return
    threads = pl.thread_pool_size()
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[_Result]] = deque()
        for job in chain(opening, jobs):
            running.append(pool.submit(work, job))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
