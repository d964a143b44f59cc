"""Named arrays as a folder of .npy files."""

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


def read_arrays(folder: Path) -> dict[str, NDArray[Any]]:
    """Map the folder's arrays read-only, as plain arrays: Numba and slicing are slower on `np.memmap`."""
    return {
        file.stem: np.asarray(np.load(file, mmap_mode="r", allow_pickle=False))
        for file in sorted(folder.glob("[!.]*.npy"))  # macOS adds ._ files to copies
    }
