"""Rows that have the same set of tags, as one."""

import numpy as np
from scipy import sparse

from wherefrom.kernels import Array
from wherefrom.papers.postings import sums


def distinct_sets(matrix: sparse.csr_array, keys: Array) -> tuple[sparse.csr_array, Array]:
    """The distinct rows of a boolean matrix of items by tags, and which of them each item has.

    They are ordered by the sum of their tags' keys, so the items' own order does not matter.
    """
    set_keys = sums(keys[matrix.indices], matrix.indptr)
    _, sample, of_item = np.unique(set_keys, return_index=True, return_inverse=True)
    return matrix[sample], of_item
