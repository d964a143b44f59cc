"""Arrays, and records of arrays, as folders of mapped .npy files."""

import mmap
import os
import sys
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from wherefrom.core.kernels import Array, frozen, offsets
from wherefrom.core.resources import ScratchFolder
from wherefrom.errors import OutputError
from wherefrom.storage.locations import CACHE_VARIABLE, cache_root

_Record = TypeVar("_Record")
_OFFSETS = ("first", "directory")

_Tuple = TypeVar("_Tuple", bound=tuple[object, ...])


def write_arrays(folder: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write one file an array, making the folder if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", np.asarray(array, order="C"), allow_pickle=False)


def append_arrays(folder: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Lengthen each array, or start it, without holding what is already written."""
    for name, piece in arrays.items():
        if not (folder / f"{name}.npy").exists():
            write_arrays(folder, {name: piece})
            continue
        with (folder / f"{name}.npy").open("rb+") as file:
            np.lib.format.read_magic(file)
            (length, *width), _, dtype = np.lib.format.read_array_header_1_0(file)
            file.seek(0)  # NumPy pads the header so that the length can grow in place
            shape, described = (length + len(piece), *width), np.lib.format.dtype_to_descr(dtype)
            header = {"descr": described, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            file.seek(0, os.SEEK_END)
            file.write(np.ascontiguousarray(piece, dtype).data)


def append_offsets(folder: Path, name: str, starts: NDArray[Any]) -> None:
    """Append offsets that count from 0, so that they go on from those already written."""
    file = folder / f"{name}.npy"
    append_arrays(folder, {name: starts[1:] + np.load(file, mmap_mode="r")[-1] if file.exists() else starts})


def _read_array(path: Path) -> NDArray[Any]:
    """Map `path`.npy read-only, as a plain array: Numba and slicing are slower on `np.memmap`."""
    return np.asarray(np.load(f"{path}.npy", mmap_mode="r", allow_pickle=False))


def release_pages(array: NDArray[Any]) -> None:
    """Let what was read of a mapped array leave this process's memory again."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and sys.platform != "win32":
        owner.madvise(mmap.MADV_DONTNEED)


def read_arrays(folder: Path) -> dict[str, NDArray[Any]]:
    # macOS adds ._ files to copies.
    return {file.stem: _read_array(file.with_suffix("")) for file in sorted(folder.glob("[!.]*.npy"))}


def write_record(folder: Path, record: Any) -> None:
    for path, array in _arrays(folder, record):
        write_arrays(path.parent, {path.name: array})


def read_record(folder: Path, kind: type[_Record]) -> _Record:
    return _assembled(folder, kind, _read_array)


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


class ScratchRecord(Generic[_Tuple]):
    def __init__(self, kind: type[_Tuple], folder: ScratchFolder) -> None:
        self._kind, self._folder = kind, folder
        self._writer = RecordWriter(folder.path)

    def append(self, piece: _Tuple) -> None:
        self._writer.append(record=piece)

    def finished(self) -> _Tuple:
        """After at least one piece. The files last as long as the record's first array."""
        record = read_record(self._folder.path / "record", self._kind)
        weakref.finalize(record[0], lambda _: None, self._folder)
        return record


@contextmanager
def scratch_record(kind: type[_Tuple]) -> Iterator[ScratchRecord[_Tuple]]:
    """`kind` is a named tuple of arrays."""
    parent = cache_root() / "scratch"
    try:
        yield ScratchRecord(kind, ScratchFolder(parent))
    except OSError as error:
        raise OutputError(
            f"Cannot write in {parent}: {error.strerror}. Free some space, or set {CACHE_VARIABLE} to "
            "another folder."
        ) from error
