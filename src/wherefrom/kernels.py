"""How loops are compiled and spread over the cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar, cast

import numba
import polars as pl
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

# Reordering lets sums use vector instructions. NaN still means "missing", so it is not assumed away.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: _Function) -> _Function:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    compile_ = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(_Function, compile_(function))


def in_threads(work: Callable[[_Job], _Result], jobs: Iterable[_Job]) -> Iterator[_Result]:
    """Like `map`, on as many threads as Polars uses, drawing only a few jobs ahead."""
    threads = pl.thread_pool_size()
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[_Result]] = deque()
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
