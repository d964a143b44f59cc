"""The most similar of many unit vectors."""

import numpy as np

from wherefrom.kernels import Array, frozen, in_threads, kernel, offsets
from wherefrom.vision.index_bytes import NUMBER, Lists, ScalarCode, read_index

_ASKED_AT_ONCE = 256


class Neighbours:
    def __init__(self, index: Array) -> None:
        self._index = read_index(index)
        self._total = int(self._index.sizes.sum()) if isinstance(self._index, Lists) else len(self._index)

    def nearest(self, vectors: Array, count: int) -> tuple[Array, Array]:
        """Similarities and numbers, best first. The number is -1 where there are too few."""
        index, shape = self._index, (len(vectors), min(count, self._total))
        similarity, number = np.full(shape, -np.inf, np.float32), np.full(shape, -1, np.int64)
        for start in range(0, len(vectors), _ASKED_AT_ONCE):
            asked = vectors[start : start + _ASKED_AT_ONCE].astype(np.float32)
            if isinstance(index, Lists):
                jobs = zip(asked, asked @ index.centres.T, strict=True)
                found = in_threads(lambda job: _search_lists(index, *job, count), jobs)
            else:
                found = (_best(scores, count) for scores in asked @ index.T)
            for row, (scores, numbers) in enumerate(found, start):
                similarity[row, : len(scores)], number[row, : len(scores)] = scores, numbers
        return similarity, number


def _best(scores: Array, count: int) -> tuple[Array, Array]:
    """The highest scores, and where they stand. Of equal ones, the first wins."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    kept = np.flatnonzero(scores >= least)
    best = kept[np.argsort(-scores[kept], kind="stable")[:count]]
    return scores[best], best


def _search_lists(lists: Lists, vector: Array, to_centres: Array, count: int) -> tuple[Array, Array]:
    bases, scanned = _best(to_centres, lists.probes)
    code, entries, starts, sizes = lists.code, frozen(lists.entries), lists.starts, lists.sizes[scanned]
    scores = np.repeat(bases, sizes)
    if isinstance(code, ScalarCode):
        step = code.span / 255
        scores += vector @ (code.low + step / 2)
        _add_scalar_codes(scores, entries, starts[scanned], sizes, vector * step)
    else:
        table = (code.centres @ vector.reshape(lists.code_bytes, -1, 1))[:, :, 0]
        _add_product_codes(scores, entries, starts[scanned], sizes, table)
    scores, best = _best(scores, count)
    ends = offsets(sizes)[1:]
    home = np.searchsorted(ends, best, side="right")
    at = starts[scanned[home] + 1] - (ends[home] - best) * NUMBER.itemsize  # a list ends with its numbers
    return scores, entries[at[:, None] + np.arange(NUMBER.itemsize)].view(NUMBER).ravel()


@kernel
def _add_scalar_codes(scores: Array, entries: Array, starts: Array, sizes: Array, weights: Array) -> None:
    row, width = 0, len(weights)
    for scanned in range(len(starts)):
        for code in entries[starts[scanned] :][: sizes[scanned] * width].reshape(-1, width):
            total = np.float32(0)
            for at in range(width):
                total += weights[at] * np.float32(code[at])
            scores[row] += total
            row += 1


@kernel
def _add_product_codes(scores: Array, entries: Array, starts: Array, sizes: Array, table: Array) -> None:
    row, width = 0, len(table)
    for scanned in range(len(starts)):
        for code in entries[starts[scanned] :][: sizes[scanned] * width].reshape(-1, width):
            total = np.float32(0)
            for at in range(width):
                total += table[at, code[at]]
            scores[row] += total
            row += 1
