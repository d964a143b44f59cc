"""Files on disk: those that share a stem, and changing one whole or not at all."""

import os
import shutil
import stat
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from wherefrom.formats.media.metadata import Metadata
from wherefrom.formats.media.scan import read_file
from wherefrom.formats.media.sidecars import (
    SameStemFile,
    describe,
    own_sidecars_of,
    shared_sidecars_of,
    sidecars_of,
)
from wherefrom.formats.media.walk import RAW_ENDINGS, is_media, list_folder, split_name
from wherefrom.geotag.editors import Splice, UnsafeError, reversal, spliced
from wherefrom.geotag.journal import Change, Journal
from wherefrom.storage.atomic import flush_folder
from wherefrom.storage.cache import file_version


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


@dataclass(frozen=True)
class SameStemFiles:
    photos: dict[Path, Metadata]
    """What each says together with its sidecars and the other files of its shot."""
    own_sidecars: dict[Path, list[Path]]
    shared_sidecars: list[Path]
    sharers: list[Path]
    """The one shot that `A.xmp` describes. Empty if it could be taken for another's."""
    state: list[str]


class Folders:
    """Lists each folder once."""

    def __init__(self) -> None:
        self._stems = cache(_by_folded_stem)

    def same_stem_files(self, photos: list[Path]) -> SameStemFiles:
        """`photos` have one folder and one stem. Those that the table leaves out are added."""
        folder, stem = photos[0].parent, photos[0].stem
        # Many file systems ignore case, and A.jpg.xmp is named for A.jpg as well as for A.jpg.mp4.
        alike = self._stems(folder).get(stem.casefold(), [])
        photos = sorted({*photos, *(folder / name for name in alike if split_name(name)[0] == stem)})
        has_lookalike = len(alike) > len(photos) or (is_media(stem) and (folder / stem).exists())
        state = state_of(photos)
        own = {photo: own_sidecars_of(photo) for photo in photos}
        shared = shared_sidecars_of(photos[0])
        files = [
            SameStemFile(photo.suffix.lower(), _read_each(own[photo]), _read_each([photo])[0], [])
            for photo in photos
        ]
        described = dict(zip(photos, describe(files, _read_each(shared)), strict=True))
        return SameStemFiles(described, own, shared, [] if has_lookalike else _sharers(described), state)

    def photos_for(self, file: Path) -> list[Path]:
        """The photos and videos that share the stem of a photo, or of a sidecar of either naming."""
        stems = (
            {file.stem.casefold(), split_name(file.stem)[0].casefold()}
            if is_media(file.stem)
            else {file.stem.casefold()}
        )
        return [
            file.with_name(name) for stem in sorted(stems) for name in self._stems(file.parent).get(stem, [])
        ]

    def has_photo_for(self, sidecar: Path) -> bool:
        return sidecar.with_suffix("").is_file() or bool(
            self._stems(sidecar.parent).get(sidecar.stem.casefold())
        )


def state_of(photos: list[Path]) -> list[str]:
    """It differs after any change to them or their sidecars, even one that keeps sizes and dates."""
    state = []
    for photo in photos:
        with suppress(OSError):
            state += [file_version(file.stat()) for file in (photo, *sidecars_of(photo))]
    return state


def _sharers(photos: dict[Path, Metadata]) -> list[Path]:
    """Adobe reads no other name for a RAW file, so an undated file of its stem does not deny it that."""
    raws = [photo for photo in photos if photo.suffix.lower() in RAW_ENDINGS]
    first = (raws or list(photos))[0]
    shot = [
        photo for photo, known in photos.items() if photo == first or (known.taken and known == photos[first])
    ]
    other_shots = (
        not raws or photo in raws or known.taken or known.position
        for photo, known in photos.items()
        if photo not in shot
    )
    return [] if any(other_shots) else shot


def _read_each(files: list[Path]) -> list[Metadata]:
    return [read_file(str(file)) for file in files]


def _by_folded_stem(folder: Path) -> dict[str, list[str]]:
    names = defaultdict[str, list[str]](list)
    for name in filter(is_media, list_folder(str(folder))[0].names):
        names[split_name(name)[0].casefold()].append(name)
    return names
