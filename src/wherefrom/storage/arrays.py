"""Named arrays as a folder of .npy files."""

import mmap
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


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


def append_offsets(folder: Path, name: str, first: NDArray[Any]) -> None:
    """Append offsets that count from 0, so that they go on from those already written."""
    file = folder / f"{name}.npy"
    append_arrays(folder, {name: first[1:] + np.load(file, mmap_mode="r")[-1] if file.exists() else first})


def read_array(path: Path) -> NDArray[Any]:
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
    return {file.stem: read_array(file.with_suffix("")) for file in sorted(folder.glob("[!.]*.npy"))}
