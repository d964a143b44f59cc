"""The most similar of many unit vectors, with Faiss."""

from typing import Any

import faiss
import numpy as np

from wherefrom.kernels import Array

_SEARCHED_WHOLE = 20_000
_SAMPLE_A_LIST = 40
_PROBES = 64
_ADDED_AT_ONCE = 50_000


def index_of(vectors: Array) -> Array:
    """As bytes. Many vectors are sorted into lists, and kept at a byte a number."""
    count, width = vectors.shape
    if count <= _SEARCHED_WHOLE:
        index: Any = faiss.index_factory(width, "SQfp16", faiss.METRIC_INNER_PRODUCT)
    else:
        lists = int(3 * count**0.5)
        index = faiss.index_factory(width, f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
        sample = np.random.default_rng(0).permutation(count)[: lists * _SAMPLE_A_LIST]
        index.train(vectors[np.sort(sample)].astype(np.float32))
        index.nprobe = _PROBES
    for start in range(0, count, _ADDED_AT_ONCE):
        index.add(vectors[start : start + _ADDED_AT_ONCE].astype(np.float32))
    return np.asarray(faiss.serialize_index(index))


class Neighbours:
    def __init__(self, index: Array) -> None:
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(index), index.size)  # type: ignore[attr-defined]
        self._index: Any = faiss.read_index(reader)
        self._bytes = index  # which the index points into

    def nearest(self, vectors: Array, count: int) -> tuple[Array, Array]:
        """Similarities and numbers, best first. The number is -1 where there are too few."""
        similarity, number = self._index.search(vectors.astype(np.float32), min(count, self._index.ntotal))
        return similarity, number
