"""Taking a write back."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from wherefrom.errors import InputError
from wherefrom.formats.media.metadata import Position, is_copy
from wherefrom.formats.media.scan import read_file
from wherefrom.formats.media.sidecars import sidecars_of
from wherefrom.geotag.editors import UnsafeError, spliced
from wherefrom.geotag.files import Folders, check_restorable, restore_file
from wherefrom.geotag.journal import Change, Journal, Outcome, journal_ids, locked, reason_for
from wherefrom.progress import progress


@dataclass(frozen=True)
class PastWrite:
    """A write in the journal.

    Attributes:
        id: Its number, for `undo`.
        started: When it began.
        source: The table of estimates.
        files: How many files it set out to change.
        state: `written`, `interrupted`, `partly undone` or `undone`.
    """

    id: int
    started: datetime
    source: str
    files: int
    state: str


def list_writes() -> list[PastWrite]:
    """Every write that changed a file, the earliest first."""
    return [
        PastWrite(journal.id, journal.started, journal.source, journal.files, _state(journal))
        for journal in map(Journal.read, journal_ids())
        if journal.files
    ]


def undo(write_id: int | None = None, *, dry_run: bool = False) -> Outcome:
    """Restore the files of a write byte for byte, without asking. A file edited since is left alone.

    Args:
        write_id: From `write` or `list_writes`. By default, the last write that is not wholly undone.
        dry_run: Only say what would be done.
    """
    with nullcontext() if dry_run else locked():
        journal = _chosen(write_id)
        if journal is None:
            return Outcome()
        outcome = Outcome(journal.id)
        rewritten, folders = _rewritten_after(journal.id), Folders()
        if not dry_run:
            with suppress(OSError):  # each file of such a folder is named below
                journal.remove_drafts()
        with progress("Checking files" if dry_run else "Restoring", len(journal.changes)) as advance:
            for path, change in list(journal.changes.items()):
                try:
                    if path in rewritten:
                        raise UnsafeError(f"write {rewritten[path]} changed it again, so undo that first")
                    _check_not_moved(change, folders)
                    _check_no_copy_loses_its_origin(change, folders)
                    if check_restorable(change) is not None if dry_run else restore_file(journal, change):
                        outcome.changed.append(path)
                except (UnsafeError, OSError) as error:
                    outcome.skipped[path] = reason_for(error)
                advance(1)
        if not dry_run and (outcome.changed or not journal.changes):
            journal.note_undone()
    return outcome


def _chosen(write_id: int | None) -> Journal | None:
    ids = journal_ids()
    if write_id is None:
        latest_first = map(Journal.read, reversed(ids))
        return next((journal for journal in latest_first if journal.changes), None)
    if write_id not in ids:
        raise InputError(f"There is no write {write_id}. See them all with: wherefrom undo --list")
    return Journal.read(write_id)


def _check_not_moved(change: Change, folders: Folders) -> None:
    """A missing sidecar of ours was deleted, or never made, only if its photo is still there."""
    path = change.path
    if change.before is not None or path.exists() or not path.parent.is_dir():
        return
    if not (all(map(Path.exists, change.photos)) if change.photos else folders.has_photo_for(path)):
        raise UnsafeError("it is gone with its photo, and still holds the estimate if they were moved")


def _check_no_copy_loses_its_origin(change: Change, folders: Folders) -> None:
    """Other programs copy a position without our tags. Only this file then says that it is an estimate."""
    if (content := check_restorable(change)) is None:
        return
    photos = [photo for photo in change.photos if photo.is_file()] or folders.photos_for(change.path)
    if not photos:
        return
    ours = read_file(str(change.path)).our_positions
    for photo, known in folders.same_stem_files(photos[:1]).photos.items():
        if known.position:  # it counts as real already
            continue
        for file in (photo, *sidecars_of(photo)):
            found = read_file(str(file)).position
            if found and is_copy(found, ours) and not is_copy(found, _ours_once_restored(change, content)):
                raise UnsafeError(
                    f"another program copied its estimate into {file.name}, where it would pass for a real "
                    "position; remove it there first"
                )


def _ours_once_restored(change: Change, content: bytes) -> tuple[Position, ...]:
    if change.before is None:
        return ()
    with TemporaryDirectory(prefix="wherefrom-") as folder:
        earlier = Path(folder, change.path.name)
        earlier.write_bytes(spliced(content, change.reversal))
        return read_file(str(earlier)).our_positions


def _rewritten_after(write_id: int) -> dict[Path, int]:
    """The last write to each file, among those that came later and still stand."""
    later = (Journal.read(other) for other in journal_ids() if other > write_id)
    return {path: journal.id for journal in later for path in journal.changes}


def _state(journal: Journal) -> str:
    if not journal.changes:
        return "undone"
    if journal.is_undone:
        return "partly undone"
    return "written" if journal.is_finished else "interrupted"
