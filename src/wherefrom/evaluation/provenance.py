"""Hashes that say which inputs a report was made from."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wherefrom.storage.folders import file_names

_LISTS_OF_IDS = ("test ids", "only", "without")


@dataclass(frozen=True)
class InputRecord:
    """`size_bytes` and `sha256` are None for a frame or a pipe, which cannot be read again."""

    role: str
    name: str
    size_bytes: int | None = None
    sha256: str | None = None


def record_inputs(sources: Mapping[str, object]) -> tuple[InputRecord, ...]:
    """Each role has a source, a list of them, or None."""
    return tuple(_record(role, source) for role, given in sources.items() for source in _each(role, given))


def _each(role: str, given: object) -> list[object]:
    if isinstance(given, list | tuple) and role not in _LISTS_OF_IDS:
        return list(given)
    return [] if given is None else [given]


def _record(role: str, source: object) -> InputRecord:
    """Only a file's name is kept, since a report is passed around and its folders are private."""
    if not isinstance(source, str | os.PathLike):
        return InputRecord(role, "given in Python")
    path = Path(source)
    name = os.fsencode(path.name).decode(errors="replace")
    if path.is_dir():
        return InputRecord(role, f"{name}/", *_folder_hash(path))
    if not path.is_file():
        return InputRecord(role, "standard input" if name == "-" else name)
    return InputRecord(role, name, path.stat().st_size, _file_hash(path))


def _folder_hash(folder: Path) -> tuple[int, str]:
    """The size, and the hash of a listing of the files and their hashes."""
    names = [name for name in file_names(folder) if (folder / name).is_file()]
    listing = "".join(f"{_file_hash(folder / name)}  {name}\n" for name in names)
    return sum((folder / name).stat().st_size for name in names), hashlib.sha256(
        os.fsencode(listing)
    ).hexdigest()


def _file_hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
