"""A folder whose manifest says what it is and proves that it is whole.

Kernels index stored arrays unchecked, so damage has to be caught here, yet opening must take milliseconds.
Sizes are always checked. A large file is read only if this very file has not been checked since it changed.
"""

import json
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from wherefrom.errors import ModelError
from wherefrom.storage.locations import cache_root

FORMAT_VERSION = 1
MANIFEST_NAME = "wherefrom.json"
_ALWAYS_CHECKED_BYTES = 1 << 18

_Content = TypeVar("_Content")


@dataclass(frozen=True)
class Manifest:
    """What a folder holds. `files` gives each relative path's `bytes`, `crc32` and `modified_ns`."""

    kind: str
    method: str | None
    settings: dict[str, Any]
    files: dict[str, dict[str, int]]


def seal_folder(
    folder: Path, *, kind: str, method: str | None = None, settings: Mapping[str, Any] | None = None
) -> None:
    """Write the manifest of a finished folder."""
    content = {
        "kind": kind,
        "format_version": FORMAT_VERSION,
        "method": method,
        "settings": dict(settings or {}),
        "files": {name: _record(folder / name) for name in file_names(folder)},
    }
    content = json.loads(json.dumps(content))  # the checksum has to cover what a reader will see
    text = json.dumps({**content, "crc32": _content_checksum(content)}, indent=1)
    (folder / MANIFEST_NAME).write_text(text + "\n", encoding="utf-8")


def open_folder(folder: Path, *, kind: str) -> Manifest:
    """Check every file against the manifest, and return it. Raises `ModelError`."""
    manifest = read_manifest(folder, kind=kind)
    for name, record in manifest.files.items():
        try:
            fault = _fault(folder / name, record)
        except FileNotFoundError:
            fault = "is missing"
        except OSError as error:
            raise ModelError(f"Cannot read {folder / name}: {error.strerror}.") from error
        if fault:
            raise _damaged(folder, kind, f"{name} {fault}")
    return manifest


def read_one_version(folder: Path, read: Callable[[], _Content]) -> _Content:
    """What `read` makes of one version of the folder. It is called again if that was replaced meanwhile."""
    while True:
        before = _identity(folder)
        try:
            content = read()
        except Exception:
            if _identity(folder) == before:
                raise
        else:
            if _identity(folder) == before:
                return content


def _identity(path: Path) -> tuple[int, ...] | None:
    """No copy has the same, and it changes with any write or rename."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_ctime_ns, status.st_mtime_ns


def read_manifest(folder: Path, *, kind: str | None = None) -> Manifest:
    """Read the manifest alone. Raises `ModelError`."""
    noun = kind or "folder"
    try:
        content = json.loads((folder / MANIFEST_NAME).read_bytes())
        version = content["format_version"]
        if version > FORMAT_VERSION:
            raise ModelError(
                f"The {noun} {folder} has format version {version}, and this release reads version "
                f"{FORMAT_VERSION}. Upgrade wherefrom, or make the {noun} again with this release."
            )
        if content.pop("crc32") != _content_checksum(content):
            raise _damaged(folder, noun, f"{MANIFEST_NAME} has changed")
        manifest = Manifest(content["kind"], content["method"], content["settings"], content["files"])
    except (FileNotFoundError, NotADirectoryError):
        reason = f"it is not a folder with a {MANIFEST_NAME}" if folder.exists() else "it does not exist"
        raise ModelError(
            f"There is no {noun} at {folder}: {reason}. Give the folder that `wherefrom train -o` wrote."
        ) from None
    except OSError as error:
        raise ModelError(f"Cannot read {folder / MANIFEST_NAME}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, noun, f"{MANIFEST_NAME} cannot be understood") from error
    if kind is not None and manifest.kind != kind:
        raise ModelError(f"{folder} holds a {manifest.kind}, not a {kind}. Check the path.")
    return manifest


def file_names(folder: Path) -> list[str]:
    """The relative path of every file and link under the folder, but for its manifest."""
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted({path.relative_to(folder).as_posix() for path in files} - {MANIFEST_NAME})


def _damaged(folder: Path, noun: str, fault: str) -> ModelError:
    return ModelError(
        f"The {noun} {folder} is damaged: {fault}. Restore it from a copy, or delete it and make it again."
    )


def _record(file: Path) -> dict[str, int]:
    # An earlier time, so that a write within the same tick of the clock still changes it.
    earlier = int(file.stat().st_mtime) - 4
    with suppress(OSError):
        os.utime(file, (earlier, earlier))
    size, identity, checksum = file.stat().st_size, _identity(file), _file_checksum(file)
    if size > _ALWAYS_CHECKED_BYTES:
        _note_verified(identity, checksum)
    return {"bytes": size, "crc32": checksum, "modified_ns": file.stat().st_mtime_ns}


def _fault(file: Path, record: Mapping[str, int]) -> str | None:
    size, checksum = file.stat().st_size, record["crc32"]
    if size != record["bytes"]:
        return f"has {size:,} bytes, not {record['bytes']:,}"
    if size <= _ALWAYS_CHECKED_BYTES:
        return None if _file_checksum(file) == checksum else "has changed"
    identity = _identity(file)
    note, proof = _verification(identity, checksum)
    with suppress(OSError):
        if note.read_bytes() == proof:
            return None
    if _file_checksum(file) != checksum:
        return "has changed"
    _note_verified(identity, checksum)
    return None


def _verification(identity: tuple[int, ...] | None, checksum: int) -> tuple[Path, bytes]:
    """Where the note on a file is, and what it says. It is in the cache, as a model may be read-only."""
    proof = repr((identity, checksum)).encode()
    return cache_root() / "verified" / f"{zlib.crc32(proof) & 0xFFFF:04x}", proof


def _note_verified(identity: tuple[int, ...] | None, checksum: int) -> None:
    note, proof = _verification(identity, checksum)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(proof)


def _file_checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _content_checksum(content: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())
