"""An index of vectors as one array of bytes, which is searched where it lies.

The layout is that of Faiss's flat, scalar-quantised and product-quantised indexes by inner product.
Faiss itself is never loaded: on macOS, its OpenMP runtime and torch's crash a process that has both.
"""

import struct
from typing import Any, NamedTuple

import numpy as np

from wherefrom.errors import ModelError
from wherefrom.kernels import Array, offsets

CODE_VALUES = 256
NUMBER = np.dtype("<i8")

_SINGLES, _HALVES, _SCALAR_LISTS, _PRODUCT_LISTS = b"IxFI", b"IxSQ", b"IwSq", b"IwPQ"
_HEADER = "<4siq16x?4x"  # kind, width, count, whether trained
_SCALAR = "<i8xQQ"  # type, width, bytes a code
_EIGHT_BITS, _HALF_PRECISION = 0, 4


class ScalarCode(NamedTuple):
    """A byte for each number: which 255th of its range it is in."""

    low: Array
    span: Array


class ProductCode(NamedTuple):
    """A byte for each piece of a vector: which of that piece's centres is nearest."""

    centres: Array  # pieces x CODE_VALUES x a piece's width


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


def whole_bytes(vectors: Array) -> Array:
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


def lists_bytes(lists: Lists) -> Array:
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
        whole_bytes(lists.centres),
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


def read_index(stored: Array) -> Array | Lists:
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
        return ProductCode(self._values("<f4").reshape(pieces, CODE_VALUES, -1))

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
