"""Dataclasses and named tuples of arrays, nested or not, as a folder of mapped files."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np

from wherefrom.kernels import Array, frozen, offsets
from wherefrom.storage.arrays import append_arrays, append_offsets, read_array, write_arrays

_Record = TypeVar("_Record")
_OFFSETS = ("first", "directory")


def write_record(folder: Path, record: Any) -> None:
    for path, array in _arrays(folder, record):
        write_arrays(path.parent, {path.name: array})


def read_record(folder: Path, kind: type[_Record]) -> _Record:
    return _assembled(folder, kind, read_array)


class RecordWriter:
    """Builds a record from pieces of its fields, in a folder or, without one, in memory.

    Arrays named `first` or `directory` are offsets: each piece's count from 0, and go on from the last's.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._held: dict[Path, list[Array]] = defaultdict(list)

    def append(self, **fields: Any) -> None:
        for name, piece in fields.items():
            for path, array in _arrays((self._folder or Path()) / name, piece):
                if self._folder is None:
                    self._held[path].append(array)
                elif path.name in _OFFSETS:
                    append_offsets(path.parent, path.name, array)
                else:
                    append_arrays(path.parent, {path.name: array})

    def finished(self, kind: type[_Record]) -> _Record:
        return read_record(self._folder, kind) if self._folder else _assembled(Path(), kind, self._joined)

    def _joined(self, path: Path) -> Array:
        pieces = self._held.pop(path)
        if path.name in _OFFSETS:
            return frozen(offsets(np.concatenate([np.diff(piece) for piece in pieces])))
        return frozen(np.concatenate(pieces))


def _arrays(path: Path, part: Any) -> Iterator[tuple[Path, Array]]:
    if isinstance(part, np.ndarray):
        yield path, part
        return
    for name in type(part).__annotations__:
        yield from _arrays(path / name, getattr(part, name))


def _assembled(path: Path, kind: type[_Record], array_at: Callable[[Path], Array]) -> _Record:
    fields = get_type_hints(kind).items()
    return kind(
        **{
            name: array_at(path / name) if part == Array else _assembled(path / name, part, array_at)
            for name, part in fields
        }
    )
