"""Each tag's photos, in runs of whole tags small enough to work on side by side."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from wherefrom.kernels import Array, frozen, groups_of, in_threads, offsets

RUN_PAIRS = 500_000


@dataclass(frozen=True)
class Postings:
    first: Array  # offsets; every tag has a photo
    photo: Array

    @classmethod
    def of(cls, photos_by_tags: sparse.csr_array) -> Self:
        columns = photos_by_tags.tocsc()
        return cls(columns.indptr.astype(np.int64), columns.indices)

    def __len__(self) -> int:
        return len(self.first) - 1

    @cached_property
    def tag(self) -> Array:
        return groups_of(self.first)

    @property
    def counts(self) -> Array:
        return np.diff(self.first)

    def where(self, kept: Array) -> Self:
        return type(self)(offsets(kept)[self.first], self.photo[kept])

    def sample(self, most: int, lots: Array) -> Self:
        """Each tag's photos with the lowest lots, in that order. `lots` is a permutation of the photos."""
        shuffled = self.photo[np.argsort(self.tag << 32 | lots[self.photo])]
        turn = np.arange(len(shuffled)) - self.first[self.tag]
        return type(self)(self.first, shuffled).where(turn < most)

    def in_runs(self, work: Callable[[Self], tuple[Array, ...]]) -> list[Array]:
        """The arrays that `work` gives for each run of tags, end to end."""
        starts = np.searchsorted(self.first, np.arange(RUN_PAIRS, len(self.photo), RUN_PAIRS))
        bounds = [0, *np.unique(starts[starts < len(self)]), len(self)]
        firsts = (self.first[start : end + 1] for start, end in pairwise(bounds))
        runs = (type(self)(first - first[0], self.photo[first[0] : first[-1]]) for first in firsts)
        return [frozen(np.concatenate(parts)) for parts in zip(*in_threads(work, runs), strict=True)]


def sums(values: Array, first: Array) -> Array:
    """The total of each group, along the first axis. An empty group gives zero."""
    filled = first[1:] > first[:-1]
    totals = np.zeros((len(filled), *values.shape[1:]), values.dtype)
    totals[filled] = np.add.reduceat(values, first[:-1][filled])
    return totals
