"""Searching many unit vectors for the most similar: building the index, its stored form, and the search.

The layout is that of Faiss's flat, scalar-quantised and product-quantised indexes by inner product.
Faiss itself is never loaded: on macOS, its OpenMP runtime and torch's crash a process that has both.
"""

import math
import struct
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from wherefrom.core.kernels import Array, frozen, in_threads, kernel, offsets
from wherefrom.errors import ModelError

_CODE_VALUES = 256
NUMBER = np.dtype("<i8")

_SINGLES, _HALVES, _SCALAR_LISTS, _PRODUCT_LISTS = b"IxFI", b"IxSQ", b"IwSq", b"IwPQ"
_HEADER = "<4siq16x?4x"  # kind, width, count, whether trained
_SCALAR = "<i8xQQ"  # type, width, bytes a code
_EIGHT_BITS, _HALF_PRECISION = 0, 4

_ASKED_AT_ONCE = 256

_ROUNDS = 10
_SCORES_AT_ONCE = 1 << 18  # so that they stay in the processor's cache
_LEAST_ROWS_AT_ONCE = 512  # fewer would slow the matrix product

LEARNED_FROM = 65_536  # vectors
_KEPT_WHOLE = 20_000  # vectors
_SCANNED_UP_TO = 50_000  # product codes. More are split into lists.
_VECTORS_A_LIST = 40  # the least to learn it from
_LISTS_SCANNED = 64
_CODED_AT_ONCE = 20_000


class ScalarCode(NamedTuple):
    """A byte for each number: which 255th of its range it is in."""

    low: Array
    span: Array


class ProductCode(NamedTuple):
    """A byte for each piece of a vector: which of that piece's centres is nearest."""

    centres: Array  # pieces x _CODE_VALUES x a piece's width


class Lists(NamedTuple):
    """Vectors grouped by their nearest centre, each as the code of its offset from it."""

    centres: Array
    probes: int  # how many lists a search scans
    code: ScalarCode | ProductCode
    sizes: Array
    entries: Array  # bytes: for each list, its vectors' codes and then their numbers

    @property
    def code_bytes(self) -> int:
        return len(self.code[0])

    @property
    def starts(self) -> Array:
        return offsets(self.sizes) * (self.code_bytes + NUMBER.itemsize)


def _whole_bytes(vectors: Array) -> Array:
    """Vectors as they are, in half or single precision."""
    count, width = vectors.shape
    if vectors.dtype != np.float16:
        return _joined(struct.pack(_HEADER, _SINGLES, width, count, True), _counted(vectors, "<f4"))
    return _joined(
        struct.pack(_HEADER, _HALVES, width, count, True),
        struct.pack(_SCALAR, _HALF_PRECISION, width, 2 * width),
        _counted(np.empty(0), "<f4"),
        _counted(np.ascontiguousarray(vectors, "<f2").view(np.uint8), "u1"),
    )


def _lists_bytes(lists: Lists) -> Array:
    (count, width), size = lists.centres.shape, lists.code_bytes
    if isinstance(lists.code, ScalarCode):
        kind, ranges = _SCALAR_LISTS, _counted(np.concatenate(lists.code), "<f4")
        code = _joined(struct.pack(_SCALAR, _EIGHT_BITS, width, size), ranges, struct.pack("<Q?", size, True))
    else:
        kind, centres = _PRODUCT_LISTS, _counted(lists.code.centres, "<f4")
        code = _joined(struct.pack("<?4Q", True, size, width, size, 8), centres)
    return _joined(
        struct.pack(_HEADER, kind, width, lists.sizes.sum(), True),
        struct.pack("<QQ", count, lists.probes),
        _whole_bytes(lists.centres),
        bytes(9),  # no map from numbers to lists
        code,
        struct.pack("<4sQQ4s", b"ilar", count, size, b"full"),
        _counted(lists.sizes, "<i8"),
        lists.entries,
    )


def _counted(values: Array, dtype: str) -> Array:
    return _joined(struct.pack("<Q", values.size), np.ascontiguousarray(values, dtype).ravel().view(np.uint8))


def _joined(*parts: bytes | Array) -> Array:
    return np.concatenate(
        [np.frombuffer(part, np.uint8) if isinstance(part, bytes) else part for part in parts]
    )


def _read_index(stored: Array) -> Array | Lists:
    """Whole vectors, in single precision, or lists that point into `stored`."""
    try:
        return _Reader(stored).index()
    except (struct.error, ValueError, IndexError) as error:
        raise ModelError("The model's index of pictures is damaged. Train it again.") from error


class _Reader:
    def __init__(self, stored: Array) -> None:
        self._rest = np.asarray(stored)

    def index(self) -> Array | Lists:
        kind, width, count, _ = self._fields(_HEADER)
        if kind == _SINGLES:
            return self._values("<f4").reshape(count, width)
        if kind == _HALVES:
            self._ranges()
            return self._values("u1").view("<f2").reshape(count, width).astype(np.float32)
        lists, probes = self._fields("<QQ")
        self._fields(_HEADER)
        centres = self._values("<f4").reshape(lists, width)
        self._fields("9x")
        found = Lists(centres, probes, self._code(kind, width), self._sizes(lists), self._rest)
        if found.sizes.min() < 0 or found.starts[-1] != len(found.entries):  # kernels check no bounds
            raise ValueError("the lists' sizes")
        return found

    def _code(self, kind: bytes, width: int) -> ScalarCode | ProductCode:
        if kind == _SCALAR_LISTS:
            low, span = self._ranges().reshape(2, width)
            self._fields("<Q?")
            return ScalarCode(low, span)
        _, pieces, *_ = self._fields("<?4Q")
        return ProductCode(self._values("<f4").reshape(pieces, _CODE_VALUES, -1))

    def _ranges(self) -> Array:
        self._fields(_SCALAR)
        return self._values("<f4")

    def _sizes(self, lists: int) -> Array:
        *_, form = self._fields("<4sQQ4s")
        values, sizes = self._values("<i8"), np.zeros(lists, np.int64)
        if form == b"full":
            return values.reshape(lists)
        sizes[values[::2]] = values[1::2]  # only the lists that hold something
        return sizes

    def _fields(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self._take(struct.calcsize(layout)).tobytes())

    def _values(self, dtype: str) -> Array:
        (count,) = self._fields("<Q")
        return self._take(count * np.dtype(dtype).itemsize).copy().view(dtype)  # the copy is aligned

    def _take(self, size: int) -> Array:
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken


class Neighbours:
    def __init__(self, index: Array) -> None:
        self._index = _read_index(index)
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


def centres_of(points: Array, count: int, *, seed: int = 0, spherical: bool = False) -> Array:
    """`count` centres for at least as many points. Spherical ones have unit length."""
    random, points = np.random.default_rng(seed), np.ascontiguousarray(points, np.float32)
    centres = points[random.choice(len(points), count, replace=False)]
    for _ in range(_ROUNDS):
        nearest = nearest_centres(points, centres)
        sizes = np.bincount(nearest, minlength=count)
        centres = sums_by_centre(points, nearest, count) / np.maximum(sizes, 1, dtype=np.float32)[:, None]
        centres[sizes == 0] = points[random.choice(len(points), (sizes == 0).sum(), replace=False)]
        if spherical:
            centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-12)
    return centres


def nearest_centres(points: Array, centres: Array) -> Array:
    """The number of each point's."""
    nearest, halves = np.empty(len(points), np.int64), (centres * centres).sum(axis=1) / 2
    step = max(_SCORES_AT_ONCE // len(centres), _LEAST_ROWS_AT_ONCE)
    for start in range(0, len(points), step):
        scores = points[start : start + step] @ centres.T
        scores -= halves
        nearest[start : start + step] = scores.argmax(axis=1)
    return nearest


def sums_by_centre(points: Array, nearest: Array, count: int) -> Array:
    entries = np.ones(len(points), np.float32), nearest, np.arange(len(points) + 1)
    return np.asarray(sparse.csc_array(entries, shape=(count, len(points))) @ points)


def index_of(vectors: Array) -> Array:
    """The index as bytes. Many vectors are kept at a byte a number: scalar quantisation."""
    if (count := len(vectors)) <= _KEPT_WHOLE:
        return _whole_bytes(vectors.astype(np.float16))
    lists = int(3 * count**0.5)
    chosen = np.random.default_rng(0).permutation(count)[: lists * _VECTORS_A_LIST]
    centres, rests = _centred(vectors[np.sort(chosen)], lists)
    code = ScalarCode(rests.min(axis=0), np.maximum(np.ptp(rests, axis=0), 1e-12))
    parts = (vectors[start : start + _CODED_AT_ONCE] for start in range(0, count, _CODED_AT_ONCE))
    return _lists_bytes(_listed(parts, centres, code))


def quantised(parts: Iterable[Array], code_bytes: int, expected: int) -> Array:
    """The index as bytes, by product quantisation. It learns from the first vectors: give a fair sample.

    Too few vectors to learn codes from are kept whole. `expected` is about how many there are in all.
    """
    batches = _batches(parts)
    sample = next(batches)
    held, width = sample.shape
    if held < _CODE_VALUES:
        return _whole_bytes(sample)
    pieces = max(count for count in range(1, code_bytes + 1) if width % count == 0)
    lists = min(math.isqrt(expected), held // _VECTORS_A_LIST) if expected > _SCANNED_UP_TO else 1
    centres, rests = _centred(sample, lists)
    code = ProductCode(np.stack([centres_of(piece, _CODE_VALUES) for piece in np.hsplit(rests, pieces)]))
    return _lists_bytes(_listed(chain([sample], batches), centres, code))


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
