"""Unit vectors as short codes, sorted into lists of which a search scans a few."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from wherefrom.kernels import Array, offsets
from wherefrom.vision.clustering import centres_of, nearest_centres
from wherefrom.vision.index_bytes import (
    CODE_VALUES,
    NUMBER,
    Lists,
    ProductCode,
    ScalarCode,
    lists_bytes,
    whole_bytes,
)

LEARNED_FROM = 65_536  # vectors
_KEPT_WHOLE = 20_000  # vectors
_SCANNED_UP_TO = 50_000  # product codes. More are split into lists.
_VECTORS_A_LIST = 40  # the least to learn it from
_LISTS_SCANNED = 64
_CODED_AT_ONCE = 20_000


def index_of(vectors: Array) -> Array:
    """The index as bytes. Many vectors are kept at a byte a number: scalar quantisation."""
    if (count := len(vectors)) <= _KEPT_WHOLE:
        return whole_bytes(vectors.astype(np.float16))
    lists = int(3 * count**0.5)
    chosen = np.random.default_rng(0).permutation(count)[: lists * _VECTORS_A_LIST]
    centres, rests = _centred(vectors[np.sort(chosen)], lists)
    code = ScalarCode(rests.min(axis=0), np.maximum(np.ptp(rests, axis=0), 1e-12))
    parts = (vectors[start : start + _CODED_AT_ONCE] for start in range(0, count, _CODED_AT_ONCE))
    return lists_bytes(_listed(parts, centres, code))


def quantised(parts: Iterable[Array], code_bytes: int, expected: int) -> Array:
    """The index as bytes, by product quantisation. It learns from the first vectors: give a fair sample.

    Too few vectors to learn codes from are kept whole. `expected` is about how many there are in all.
    """
    batches = _batches(parts)
    sample = next(batches)
    held, width = sample.shape
    if held < CODE_VALUES:
        return whole_bytes(sample)
    pieces = max(count for count in range(1, code_bytes + 1) if width % count == 0)
    lists = min(math.isqrt(expected), held // _VECTORS_A_LIST) if expected > _SCANNED_UP_TO else 1
    centres, rests = _centred(sample, lists)
    code = ProductCode(np.stack([centres_of(piece, CODE_VALUES) for piece in np.hsplit(rests, pieces)]))
    return lists_bytes(_listed(chain([sample], batches), centres, code))


def _batches(parts: Iterable[Array]) -> Iterator[Array]:
    batch, held = [], 0
    for part in parts:
        batch.append(part)
        if (held := held + len(part)) >= LEARNED_FROM:
            yield np.concatenate(batch)
            batch, held = [], 0
    if batch:
        yield np.concatenate(batch)


def _centred(sample: Array, lists: int) -> tuple[Array, Array]:
    """The lists' centres, and each vector's offset from its own."""
    rests = sample.astype(np.float32)
    centres = centres_of(rests, lists, spherical=True)
    rests -= centres[nearest_centres(rests, centres)]
    return centres, rests


def _listed(parts: Iterable[Array], centres: Array, code: ScalarCode | ProductCode) -> Lists:
    homes, coded = [], []
    for part in parts:
        vectors = part.astype(np.float32)
        homes.append(nearest_centres(vectors, centres))
        coded.append(_codes(vectors - centres[homes[-1]], code))
    home, codes = np.concatenate(homes), np.concatenate(coded)
    del coded
    sizes = np.bincount(home, minlength=len(centres))
    members = np.split(np.argsort(home, kind="stable").astype(NUMBER), offsets(sizes)[1:-1])
    lists = Lists(centres, _LISTS_SCANNED, code, sizes, np.empty(codes.size + home.nbytes, np.uint8))
    for entries, numbers in zip(np.split(lists.entries, lists.starts[1:-1]), members, strict=True):
        np.concatenate([codes[numbers].ravel(), numbers.view(np.uint8)], out=entries)
    return lists


def _codes(rests: Array, code: ScalarCode | ProductCode) -> Array:
    if isinstance(code, ScalarCode):
        return np.asarray(((rests - code.low) * (255 / code.span)).clip(0, 255), np.uint8)
    pieces = zip(np.hsplit(rests, len(code.centres)), code.centres, strict=True)
    return np.stack([nearest_centres(*piece).astype(np.uint8) for piece in pieces], axis=1)
