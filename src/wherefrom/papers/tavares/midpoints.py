"""The weighted midpoint of the training photos that share a tag with a query."""

import numpy as np
from scipy import sparse

from wherefrom.kernels import Array, groups_of, offsets, spans
from wherefrom.papers.postings import sums
from wherefrom.papers.tavares.tables import Samples, Tables

_LEAST_SHARE_NAMED = 0.01


def midpoints(
    matches: sparse.csr_array, log_weight: Array, tables: Tables, most: int | None
) -> tuple[Array, Array]:
    """A vector for each row, which must have a match, and how hard each match pulls on it."""
    row, tag, starts = groups_of(matches.indptr), matches.indices, matches.indptr[:-1]
    # exp(-sqrt(area)) underflows, and only the ratios within a row matter.
    logs = log_weight[tag]
    weight = np.exp(logs - np.maximum.reduceat(logs, starts)[row])
    totals = tables.total[tag] if most is None else _totals_of_top(matches, row, logs, tables.samples, most)
    pulls = weight[:, None] * totals
    vectors, strength = sums(pulls, matches.indptr), np.linalg.norm(pulls, axis=1)
    return vectors, strength * (strength >= _LEAST_SHARE_NAMED * np.maximum.reduceat(strength, starts)[row])


def _totals_of_top(matches: sparse.csr_array, row: Array, logs: Array, samples: Samples, most: int) -> Array:
    """For each match, the sum of its photos that are among the row's `most` heaviest."""
    taken, photo = _taken(matches, row, logs, samples, most)
    return sums(samples.vector[photo], offsets(taken))


def top_photos(
    matches: sparse.csr_array, log_weight: Array, samples: Samples, most: int
) -> tuple[Array, Array]:
    """Offsets for the rows, and each row's heaviest photos, once for each tag that brings them."""
    taken, photo = _taken(matches, groups_of(matches.indptr), log_weight[matches.indices], samples, most)
    return offsets(taken)[matches.indptr], photo


def _taken(
    matches: sparse.csr_array, row: Array, logs: Array, samples: Samples, most: int
) -> tuple[Array, Array]:
    """How many photos each match brings, from the heaviest match down, and those photos."""
    start = samples.first[matches.indices]
    counts = samples.first[matches.indices + 1] - start
    order = np.lexsort((-logs, row))
    before = offsets(counts[order])
    taken = np.empty_like(counts)
    taken[order] = np.clip(most - (before[:-1] - before[matches.indptr[row]]), 0, counts[order])
    return taken, samples.photo[spans(start, taken)]
