"""Dataclasses and named tuples of arrays, nested or not, as a folder of mapped files."""

from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np

from wherefrom.storage.arrays import read_arrays, write_arrays

_Record = TypeVar("_Record")


def write_record(folder: Path, record: Any) -> None:
    parts = {name: getattr(record, name) for name in type(record).__annotations__}
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    write_arrays(folder, arrays)
    for name in parts.keys() - arrays.keys():
        write_record(folder / name, parts[name])


def read_record(folder: Path, kind: type[_Record]) -> _Record:
    arrays = read_arrays(folder)
    return kind(
        **{
            name: arrays[name] if name in arrays else read_record(folder / name, part)
            for name, part in get_type_hints(kind).items()
        }
    )
