"""Groups of tags that keep the same company: k-means over embeddings learned from the training tags."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds
from threadpoolctl import threadpool_limits

from wherefrom.kernels import Array
from wherefrom.papers.vocabulary import tag_set_keys

# These bound the co-occurrence table, however large the corpus.
_MOST_PAIRS = 100_000_000
_MOST_TAGS = 50_000
_FEWEST_SETS = 3
_ROUNDS = 15
_BLOCK_ROWS = 1024


def cluster_tags(photos_by_tags: sparse.csr_array, clusters: int, size: int, seed: int) -> Array:
    """Each tag's cluster, numbered from 0, or -1 for a tag that is too rare or alone in its cluster."""
    random = np.random.default_rng(seed)
    # An album tagged alike is one sentence.
    sets = photos_by_tags[random.permutation(np.unique(tag_set_keys(photos_by_tags), return_index=True)[1])]
    sets = sets[np.flatnonzero(np.cumsum(np.diff(sets.indptr).astype(np.int64) ** 2) <= _MOST_PAIRS)]
    uses = np.bincount(sets.indices, minlength=sets.shape[1])
    tags = np.argsort(-uses, kind="stable")[: min(_MOST_TAGS, (uses >= _FEWEST_SETS).sum())]
    association = positive_pmi(sets[:, tags])
    has_company = np.diff(association.indptr) > 0
    cluster = np.full(len(uses), -1, np.int32)
    if has_company.sum() < 2:
        return cluster
    with threadpool_limits(1):  # BLAS rounds differently on more threads
        label = k_means(_embeddings(association[has_company], size, random), clusters, random)
    shared = np.bincount(label)[label] > 1
    cluster[tags[has_company][shared]] = np.unique(label[shared], return_inverse=True)[1]
    return cluster


def positive_pmi(sets: sparse.csr_array) -> sparse.csr_array:
    """For two different tags, the log of how much more often they meet than by chance, if above zero."""
    counts = sets.astype(np.float32)
    together = (counts.T @ counts).tocoo()
    (row, column), met = together.coords, together.data
    row, column, met = (part[row != column] for part in (row, column, met))
    each = np.bincount(row, met)
    pmi = np.log(met * each.sum() / (each[row] * each[column])).astype(np.float32)
    return sparse.csr_array((pmi[pmi > 0], (row[pmi > 0], column[pmi > 0])), shape=together.shape)


def k_means(points: Array, clusters: int, random: np.random.Generator) -> Array:
    """Lloyd's algorithm by cosine, in blocks: SciPy's would hold every point's distance to every centre."""
    centres = random.permutation(np.unique(points.round(3) + 0.0, axis=0))[:clusters]  # no two alike
    for _ in range(_ROUNDS):
        blocks = np.split(points, range(_BLOCK_ROWS, len(points), _BLOCK_ROWS))
        label = np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])
        totals = np.zeros_like(centres)
        np.add.at(totals, label, points)
        centres = _unit_length(totals)
    return label


def _embeddings(association: sparse.csr_array, size: int, random: np.random.Generator) -> Array:
    rank = min(association.shape)
    if rank <= 4 * size:  # the sparse solver needs room beyond the vectors that it finds
        left, strength, _ = np.linalg.svd(association.toarray(), full_matrices=False)
    else:
        left, strength, _ = svds(association, size, v0=random.standard_normal(rank, np.float32), tol=1e-3)
    return _unit_length(left[:, :size] * np.sqrt(strength[:size]))


def _unit_length(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))
