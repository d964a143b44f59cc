"""The L2 distance between photos, over their colour histogram joined with their vector of tags."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from wherefrom.formats.histograms import BINS, LEVEL_BITS, Histograms
from wherefrom.kernels import Array, frozen, inlined, kernel
from wherefrom.papers.tavares.tables import Tables

_LEVEL = (1 << LEVEL_BITS) - 1


class ColourModel(NamedTuple):
    tables: Tables
    histograms: Histograms  # of every training photo
    first_tag: Array  # offsets for the photos
    tag: Array  # sorted within a photo


def distances(
    model: ColourModel, first: Array, photo: Array, colours: Histograms, tags: sparse.csr_array, scale: float
) -> Array:
    """From each query to its group of training photos.

    A vector of tags has length 1, and a histogram has length `scale`. One that is missing is as far from
    the other as can be.
    """
    pairs = frozen(first), frozen(photo)
    by_colour = _colour_cosines(*pairs, *map(frozen, (*colours, *model.histograms)))
    by_tags = _tag_cosines(*pairs, *map(frozen, (tags.indptr, tags.indices, model.first_tag, model.tag)))
    return np.asarray(np.sqrt(np.maximum(2 * scale**2 * (1 - by_colour) + 2 * (1 - by_tags), 0)))


@inlined
def _cosine(product: int, squares: int, other_squares: int) -> float:
    return float(product / np.sqrt(float(squares) * other_squares)) if product else 0.0


@kernel
def _colour_cosines(
    first: Array, photo: Array, first_asked: Array, asked: Array, first_known: Array, known: Array
) -> Array:
    cosines, levels = np.empty(len(photo)), np.empty(BINS, np.int64)
    for query in range(len(first) - 1):
        levels[:] = 0
        for entry in asked[first_asked[query] : first_asked[query + 1]]:
            levels[entry >> LEVEL_BITS] = entry & _LEVEL
        own_squares = (levels * levels).sum()
        for pair in range(first[query], first[query + 1]):
            product = squares = 0
            for at in range(first_known[photo[pair]], first_known[photo[pair] + 1]):
                level = known[at] & _LEVEL
                product += level * levels[known[at] >> LEVEL_BITS]
                squares += level * level
            cosines[pair] = _cosine(product, own_squares, squares)
    return cosines


@kernel
def _tag_cosines(
    first: Array, photo: Array, first_asked: Array, asked: Array, first_known: Array, known: Array
) -> Array:
    cosines = np.empty(len(photo))
    for query in range(len(first) - 1):
        start, end = first_asked[query], first_asked[query + 1]
        for pair in range(first[query], first[query + 1]):
            ours, opening, closing, shared = start, first_known[photo[pair]], first_known[photo[pair] + 1], 0
            for at in range(opening, closing):
                while ours < end and asked[ours] < known[at]:
                    ours += 1
                shared += ours < end and asked[ours] == known[at]
            cosines[pair] = _cosine(shared, end - start, closing - opening)
    return cosines
