"""Unit vectors as short codes, searched by inner product: product quantisation, with Faiss."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from wherefrom.kernels import Array

LEARNED_FROM = 65_536  # vectors
_CENTROIDS = 256  # for each byte of a code
_SCANNED_UP_TO = 50_000  # vectors. More are split into lists, of which a search scans a few.
_VECTORS_A_LIST = 40  # the least to learn it from
_LISTS_SCANNED = 64


def quantised(parts: Iterable[Array], code_bytes: int, expected: int) -> Array:
    """The index as bytes. It learns from the first vectors, so those must be a fair sample.

    Too few vectors to learn codes from are kept whole. `expected` is about how many there are in all.
    """
    import faiss

    parts, opening, held = iter(parts), [], 0
    for part in parts:
        opening.append(part)
        if (held := held + len(part)) >= LEARNED_FROM:
            break
    sample = np.concatenate(opening)
    dimensions, metric = sample.shape[1], faiss.METRIC_INNER_PRODUCT
    if held < _CENTROIDS:
        index: Any = faiss.IndexFlat(dimensions, metric)
    else:
        pieces = max(count for count in range(1, code_bytes + 1) if dimensions % count == 0)
        lists = min(math.isqrt(expected), held // _VECTORS_A_LIST) if expected > _SCANNED_UP_TO else 1
        index = faiss.index_factory(dimensions, f"IVF{lists},PQ{pieces}np", metric)
        index.cp.min_points_per_centroid = index.pq.cp.min_points_per_centroid = 1  # or it prints warnings
        index.nprobe = _LISTS_SCANNED
        index.train(sample)
    for part in chain([sample], parts):
        index.add(part)
    return np.asarray(faiss.serialize_index(index))
