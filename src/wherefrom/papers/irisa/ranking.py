"""The best-scoring rows of an inverted index: documents, areas or coordinates."""

from typing import NamedTuple

import numpy as np

from wherefrom.kernels import Array, frozen, kernel

_TIE = 1e-6  # relative: the values are single precision
_NO_VALUES = np.empty(0, np.float32)
_NO_FACTORS = np.empty((0, 0), np.float32)


class Runs(NamedTuple):
    """For each query, the stretches of the index that it adds up, each with a weight."""

    first: Array  # offsets for the queries
    start: Array
    end: Array
    weight: Array


def best_rows(
    runs: Runs,
    rows: int,
    row: Array,
    value: Array = _NO_VALUES,
    query_factors: Array = _NO_FACTORS,
    row_factors: Array = _NO_FACTORS,
) -> tuple[Array, Array]:
    """Offsets for the queries, and the rows that tie for each one's top score.

    A row is in the running if a run of positive weight holds it. Its score is the sum of weight times value
    (1 if there are no values), plus the dot product of the query's and the row's factors.
    """
    first, start, end = (part.astype(np.int64) for part in runs[:3])
    fixed = (frozen(part) for part in (row, value, query_factors.astype(np.float32), row_factors))
    return _best_rows(first, start, end, runs.weight.astype(np.float64), rows, *fixed)


@kernel
def _best_rows(
    first: Array,
    start: Array,
    end: Array,
    weight: Array,
    rows: int,
    row: Array,
    value: Array,
    query_factors: Array,
    row_factors: Array,
) -> tuple[Array, Array]:
    score, running = np.zeros(rows, np.float32), np.empty(rows + 1, np.int32)
    best_first, best = np.zeros(len(first), np.int64), np.empty(1024, np.int32)
    for query in range(len(first) - 1):
        size = 0
        for run in range(first[query], first[query + 1]):
            for at in range(start[run], end[run] if weight[run] > 0 else 0):
                running[size] = row[at]
                size += score[row[at]] == 0
                # Never 0, which marks a row as not yet met.
                score[row[at]] += max(weight[run] * (value[at] if len(value) else 1), 1e-30)
        for run in range(first[query], first[query + 1]):
            for at in range(start[run], end[run] if weight[run] < 0 else 0):
                if score[row[at]] != 0:
                    lowered = score[row[at]] + weight[run] * (value[at] if len(value) else 1)
                    score[row[at]] = lowered if lowered != 0 else 1e-30

        top = -np.inf
        for slot in range(size):
            product = np.float32(0)
            for factor in range(row_factors.shape[1]):
                product += query_factors[query, factor] * row_factors[running[slot], factor]
            score[running[slot]] += product
            top = max(top, score[running[slot]])

        used = best_first[query]
        if used + size > len(best):
            grown = np.empty(2 * (used + size), np.int32)
            for slot in range(used):
                grown[slot] = best[slot]
            best = grown
        for slot in range(size):
            best[used] = running[slot]
            used += score[running[slot]] >= top - _TIE * abs(top)
            score[running[slot]] = 0
        best_first[query + 1] = used
    return best_first, best[: best_first[-1]]
