"""Outputs that appear whole or not at all."""

import glob
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from wherefrom.errors import ModelError, OutputError
from wherefrom.storage.manifest import MANIFEST_NAME, Manifest, file_names, read_manifest, read_one_version

_TOKEN_BYTES = 6
_our_turn: ContextVar[Path | None] = ContextVar("our_turn", default=None)


_CURRENT_FOLDER, _EXCHANGE = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS

_FILE_BROWSER_LITTER = {".DS_Store", "Thumbs.db"}


def _new_draft(path: Path) -> Path:
    return _hidden_beside(path, os.urandom(_TOKEN_BYTES).hex())


def _hidden_beside(path: Path, token: str) -> Path:
    return path.with_name(f".{token}.{path.name[-60:]}")  # cut, to fit any file system


def drafts_of(path: Path) -> list[Path]:
    """The temporary files and folders of runs that are writing `path`, or were killed doing so."""
    pattern = glob.escape(_hidden_beside(path, "TOKEN").name)
    return list(path.parent.glob(pattern.replace("TOKEN", "[0-9a-f]" * 2 * _TOKEN_BYTES, 1)))


@contextmanager
def _claiming(path: Path, *, wait: bool = False) -> Iterator[bool]:
    """Lock a file or folder until the block or the process ends. False if that cannot be done."""
    with ExitStack() as held:
        is_claimed = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB * (not wait))
                is_claimed = True
        yield is_claimed


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Wait for other runs that are reading the folder in order to replace it. Blocks may nest."""
    folder = folder.resolve()
    while folder.is_dir() and _our_turn.get() != folder:
        before = folder.stat()
        with _claiming(folder, wait=True):
            if os.path.samestat(before, folder.stat()):  # or else the lock is on a replaced one
                token = _our_turn.set(folder)
                try:
                    yield
                finally:
                    _our_turn.reset(token)
                return
    yield


def _remove_abandoned_drafts(path: Path) -> None:
    for draft in drafts_of(path):
        with _claiming(draft) as is_abandoned, suppress(OSError):
            if is_abandoned:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _swap_in(draft: Path, target: Path) -> None:
    """`target` becomes the draft. What it held, if anything, is left at `draft`."""
    if not target.exists():
        draft.rename(target)
    elif not _exchange(draft, target):
        aside = _set_aside(target)
        try:
            with _claiming(target):
                shutil.rmtree(aside, ignore_errors=True)
                target.rename(aside)
                draft.rename(target)
        finally:
            if aside.exists():
                aside.rename(draft if target.exists() else target)


def undo_broken_swap(target: Path) -> None:
    """Put the folder back if a run was killed between the two renames of `_swap_in`."""
    if target.exists():
        return
    target = target.resolve()
    with _claiming(_set_aside(target)) as is_abandoned, suppress(OSError):
        if is_abandoned or sys.platform == "win32":
            _set_aside(target).rename(target)


def _set_aside(target: Path) -> Path:
    return _hidden_beside(target, f"previous-{zlib.crc32(os.fsencode(target.name)):08x}")


def _exchange(one: Path, other: Path) -> bool:
    """In one step, where the system and the file system can."""
    if sys.platform == "win32":
        return False
    import ctypes

    system, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if hasattr(system, "renameat2"):
        return bool(system.renameat2(_CURRENT_FOLDER, first, _CURRENT_FOLDER, second, _EXCHANGE) == 0)
    return hasattr(system, "renamex_np") and bool(system.renamex_np(first, second, _EXCHANGE) == 0)


def check_file(path: Path, *, overwrite: bool) -> None:
    """Raise `OutputError` now if `replacing` would refuse."""
    with _as_output_error(path):
        if path.is_dir():
            raise OutputError(f"{path} is a folder. Give the name of a file.")
        if _is_stream(path):
            return
        if path.exists() and not overwrite:
            raise _exists(path)
        _check_parent(path)


def check_folder(path: Path, *, overwrite: bool) -> None:
    """Raise `OutputError` now if `replacing_folder` would refuse."""
    with _as_output_error(path):
        _check_parent(path)
        if path.resolve() == Path.cwd():
            raise OutputError(f"{path} is the current folder. Give the name of a new folder.")
        undo_broken_swap(path)
        if not path.exists() or (path.is_dir() and not any(path.iterdir())):
            return
        try:
            ours, names = read_one_version(path, lambda: (read_manifest(path).files, file_names(path)))
        except ModelError:
            raise OutputError(
                f"{path} exists and is not a folder that this release of wherefrom can vouch for, so it "
                "will not be replaced. Choose another name, or delete it yourself."
            ) from None
        if not overwrite:
            raise _exists(path)
        added = [n for n in names if n not in ours and Path(n).name not in _FILE_BROWSER_LITTER]
        if added:
            raise OutputError(
                f"{path} holds files that wherefrom did not write ({', '.join(added[:3])}). "
                "Move them out, or choose another name."
            )


@contextmanager
def replacing(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary file with the same ending, which becomes `path` if the block succeeds."""
    check_file(path, overwrite=overwrite)
    with _as_output_error(path):
        if _is_stream(path):
            yield path
            return
        target = path.resolve()  # write through a link instead of replacing it
        _remove_abandoned_drafts(target)
        draft = _new_draft(target)
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                draft.chmod(target.stat().st_mode | 0o600)  # a private file's draft is private too
            with _claiming(draft):
                yield draft
                _flush_file(draft)
            check_file(path, overwrite=overwrite)  # it may have appeared meanwhile
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
            flush_folder(target.parent)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path, *, overwrite: bool, expected: Manifest | None = None) -> Iterator[Path]:
    """Yield a temporary folder, which becomes `path` if the block succeeds.

    Only a sealed folder that holds nothing but its own files is ever replaced. `expected` is the manifest
    of the version that the new one builds on: a later version would be lost, so it is not replaced.
    """
    check_folder(path, overwrite=overwrite)
    target = path.resolve()
    draft = _new_draft(target)
    with _as_output_error(path):
        _remove_abandoned_drafts(target)
        try:
            draft.mkdir()
            if target.exists():
                draft.chmod(target.stat().st_mode | 0o700)
            with _claiming(draft):
                yield draft
                for name in draft.rglob("*"):
                    if name.is_file():
                        _flush_file(name)
                flush_folder(draft)
                with taking_turns(target):
                    check_folder(path, overwrite=overwrite)
                    if expected and (target / MANIFEST_NAME).exists() and read_manifest(target) != expected:
                        raise OutputError(
                            f"{path} was changed by another run after this one read it, and is left as it "
                            "is. Add the rows again."
                        )
                    _swap_in(draft, target)
            flush_folder(target.parent)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _as_output_error(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _exists(path: Path) -> OutputError:
    return OutputError(f"{path} exists. Choose another name, or pass --overwrite (overwrite=True in Python).")


def _check_parent(path: Path) -> None:
    parent = path.resolve().parent
    if not parent.is_dir():
        raise OutputError(f"Cannot write {path}: there is no folder {parent}. Make it first.")
    if not os.access(parent, os.W_OK | os.X_OK):
        raise OutputError(f"Cannot write {path}: the folder {parent} is read-only. Choose another.")


def _is_stream(path: Path) -> bool:
    """A device or a named pipe is written to, never renamed over."""
    return path.is_char_device() or path.is_fifo()


def _flush_file(file: Path) -> None:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


def flush_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network drives cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
