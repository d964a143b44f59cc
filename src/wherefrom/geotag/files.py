"""Changing one file on disk, whole or not at all, and changing it back."""

import os
import shutil
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from wherefrom.geotag.journal import Change, Journal
from wherefrom.geotag.splices import Splice, UnsafeError, reversal, spliced
from wherefrom.storage.atomic import flush_folder


def digest(content: bytes | None) -> str | None:
    return None if content is None else sha256(content).hexdigest()


def content_of(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def check_changeable(path: Path) -> None:
    """Raise `UnsafeError` unless what `path` leads to can be replaced, or made."""
    if path.exists():
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnsafeError("it is not a file")
        if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise UnsafeError("it is read-only")
        if status.st_nlink > 1:
            raise UnsafeError("it has hard links, which replacing it would break")
    elif path.is_symlink():
        raise UnsafeError("it is a broken link")
    if not os.access(path.resolve().parent, os.W_OK | os.X_OK):
        raise UnsafeError("its folder is read-only")


def change_file(
    journal: Journal,
    path: Path,
    before: str | None,
    splices: list[Splice],
    modified_ns: int | None,
    photos: Sequence[Path] = (),
) -> None:
    """`before` is the digest of what the splices were made for. A `modified_ns` of None is now.

    A new file is open to nobody who cannot read all of `photos`.
    """
    old = content_of(path)
    if digest(old) != before:
        raise UnsafeError("another program has just changed it")
    new = spliced(old or b"", splices)
    old_time = None if old is None else path.stat().st_mtime_ns
    back = reversal(old or b"", splices)
    if spliced(new, back) != (old or b""):
        raise UnsafeError("the change could not be undone")
    journal.note_change(Change(path, before, sha256(new).hexdigest(), old_time, back, tuple(photos)))
    _replace(path, old, new, modified_ns, journal.draft_name, photos)


def check_restorable(change: Change) -> bytes | None:
    """The file's content, or None if it is as it was already. Raises `UnsafeError` if it is neither."""
    if not change.path.parent.is_dir():
        raise UnsafeError("its folder is gone")
    content = content_of(change.path)
    found = digest(content)
    if found == change.before:
        return None
    if found != change.after or change.path.is_symlink():
        raise UnsafeError("it is gone" if content is None else "it has been edited since")
    return content


def restore_file(journal: Journal, change: Change) -> bool:
    """False if there was nothing to do."""
    content = check_restorable(change)
    if content is not None and change.before is None:
        change.path.unlink()
        flush_folder(change.path.parent)
    elif content is not None:
        original = spliced(content, change.reversal)
        if digest(original) != change.before:
            raise UnsafeError("its record in the journal is damaged")
        _replace(change.path, content, original, change.modified_ns, journal.draft_name)
    journal.note_restored(change.path)
    return content is not None


def _replace(
    path: Path,
    old: bytes | None,
    new: bytes,
    modified_ns: int | None,
    draft_name: str,
    photos: Sequence[Path] = (),
) -> None:
    draft = path.with_name(draft_name)
    mode = _shared_mode(photos) if old is None else 0o600  # a private file's draft is private too
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if old is None:
                _follow_group(draft, photos)
            stream.write(new)
            stream.flush()
            if old is not None:
                _copy_attributes(path, draft)
                modified = time.time_ns() if modified_ns is None else modified_ns
                os.utime(draft, ns=(path.stat().st_atime_ns, modified))
            os.fsync(stream.fileno())
        if draft.read_bytes() != new:
            raise UnsafeError("the disk did not keep what was written")
        if content_of(path) != old:
            raise UnsafeError("another program has just changed it")
        draft.replace(path)
        flush_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def _shared_mode(photos: Sequence[Path]) -> int:
    """The group and others get what every photo gives them. The umask narrows it further."""
    mode = 0o666
    for photo in photos:
        mode &= photo.stat().st_mode | 0o600
    return mode


def _follow_group(draft: Path, photos: Sequence[Path]) -> None:
    """What a photo allows its group, it does not allow ours."""
    groups = {photo.stat().st_gid for photo in photos}
    if groups - {draft.stat().st_gid}:
        with suppress(OSError, AttributeError):
            os.chown(draft, -1, min(groups))
    status = draft.stat()
    if groups - {status.st_gid} and not status.st_mode & stat.S_IROTH:
        with suppress(PermissionError):
            draft.chmod(status.st_mode & ~stat.S_IRWXG)


def _copy_attributes(path: Path, draft: Path) -> None:
    status = path.stat()
    for owner in (-1, status.st_uid):  # anyone may keep the group, and only root the owner
        with suppress(OSError, AttributeError):
            os.chown(draft, owner, status.st_gid)
    with suppress(PermissionError):  # memory cards and some network drives have no permissions
        shutil.copystat(path, draft)
