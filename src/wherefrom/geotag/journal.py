"""The record of one write, made before each file changes, and what a write or an undo did."""

import json
import os
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from wherefrom.errors import OutputError
from wherefrom.geotag.editors import Splice
from wherefrom.progress import progress
from wherefrom.storage.atomic import flush_folder
from wherefrom.storage.locations import data_root

FORMAT = 1


@dataclass(frozen=True)
class Change:
    """One file's change. `before` and `after` are SHA-256 digests; a file that we made has no `before`."""

    path: Path
    before: str | None
    after: str
    modified_ns: int | None
    reversal: list[Splice]
    photos: tuple[Path, ...] = ()
    """Those that a new sidecar was made for. Earlier releases did not record them."""

    def record(self) -> dict[str, Any]:
        splices = [[start, end, b64encode(data).decode()] for start, end, data in self.reversal]
        return vars(self) | {
            "path": str(self.path),
            "reversal": splices,
            "photos": list(map(str, self.photos)),
        }

    @classmethod
    def of(cls, record: dict[str, Any]) -> "Change":
        splices = [Splice(start, end, b64decode(data)) for start, end, data in record["reversal"]]
        path, photos = Path(record["path"]), tuple(map(Path, record.get("photos", ())))
        return cls(path, record["before"], record["after"], record["modified_ns"], splices, photos)


@dataclass
class Journal:
    """A file of JSON lines that only grows."""

    id: int
    started: datetime
    source: str
    changes: dict[Path, Change] = field(default_factory=dict)
    """Those that have not been taken back."""
    files: int = 0
    is_finished: bool = False
    is_undone: bool = False

    @classmethod
    def begin(cls, source: str) -> "Journal":
        """Call it under the lock."""
        journal = cls(max(journal_ids(), default=0) + 1, datetime.now().astimezone(), source)
        started = journal.started.isoformat(timespec="seconds")
        draft = journal_folder() / "draft"  # so that no journal lacks its first line
        draft.unlink(missing_ok=True)
        _append(draft, {"format": FORMAT, "started": started, "source": source})
        draft.replace(_file(journal.id))
        flush_folder(journal_folder())
        return journal

    @classmethod
    def read(cls, write_id: int) -> "Journal":
        file = _file(write_id)
        try:
            # What follows the last line break was cut off by a kill, before its file was touched.
            header, *records = map(json.loads, file.read_bytes().split(b"\n")[:-1])
            if header["format"] > FORMAT:
                raise OutputError(f"The journal {file} is from a newer release. Upgrade wherefrom.")
            journal = cls(write_id, datetime.fromisoformat(header["started"]), header["source"])
            for record in records:
                journal._take_in(record)
        except (ValueError, KeyError, TypeError) as error:
            raise OutputError(
                f"The journal {file} is damaged ({error}). Restore it from a backup, or move it away."
            ) from None
        return journal

    @property
    def draft_name(self) -> str:
        """Of a file's new content, until it is whole."""
        return f".wherefrom-{self.id}-{int(self.started.timestamp())}.tmp"

    def remove_drafts(self) -> None:
        """Those of a killed run."""
        for folder in {path.parent for path in self.changes}:
            if os.path.lexists(folder / self.draft_name):
                (folder / self.draft_name).unlink()

    def note_change(self, change: Change) -> None:
        self._note({"event": "change", **change.record()})

    def note_restored(self, path: Path) -> None:
        self._note({"event": "restored", "path": str(path)})

    def note_finished(self) -> None:
        self._note({"event": "finished"})

    def note_undone(self) -> None:
        self._note({"event": "undone"})

    def _note(self, record: dict[str, Any]) -> None:
        _append(_file(self.id), record)
        self._take_in(record)

    def _take_in(self, record: dict[str, Any]) -> None:
        match record["event"]:
            case "change":
                self.changes[Path(record["path"])] = Change.of(record)
                self.files += 1
            case "restored":
                self.changes.pop(Path(record["path"]), None)
            case "finished":
                self.is_finished = True
            case "undone":
                self.is_undone = True


def journal_folder() -> Path:
    return data_root() / "journal"


def journal_ids() -> list[int]:
    return sorted(int(file.stem) for file in journal_folder().glob("*.jsonl") if file.stem.isdecimal())


@contextmanager
def locked() -> Iterator[None]:
    """One write or undo at a time. The system frees the lock of a run that is killed."""
    from filelock import FileLock, Timeout

    try:
        journal_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(journal_folder() / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            with progress("Waiting for another write or undo to end", None, announce=True):
                lock.acquire()
    except OSError as error:
        raise _unwritable(error) from error
    try:
        yield
    finally:
        lock.release()


def _file(write_id: int) -> Path:
    return journal_folder() / f"{write_id}.jsonl"


def _append(file: Path, record: dict[str, Any]) -> None:
    try:
        with file.open("ab+") as stream:
            stream.seek(max(stream.tell() - 1, 0))
            if stream.read() not in (b"", b"\n"):
                stream.truncate(file.read_bytes().rfind(b"\n") + 1)
            stream.write(json.dumps(record).encode() + b"\n")
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        raise _unwritable(error) from error


def _unwritable(error: OSError) -> OutputError:
    return OutputError(
        f"Cannot keep the journal in {journal_folder()}: {error.strerror or error}. No file is changed "
        "without it. Make room there, or set WHEREFROM_DATA to another folder."
    )


@dataclass
class Outcome:
    """What `write` or `undo` did, or with `dry_run` would do.

    Attributes:
        id: The write's number, for `undo`. None if nothing was written.
        changed: The files that were made, changed, restored or removed.
        added: Of those of a write, the files that had no estimate of ours.
        updated: Those in which an earlier estimate gave way to today's.
        removed: Those from which an earlier estimate was taken out, each with the reason.
        left_out: The photos that the settings, or their own positions, rule out, each with the reason.
        skipped: The files that could not be dealt with, each with the reason.
        not_embedded: The photos that got a sidecar in spite of `embed`, each with the reason.
    """

    id: int | None = None
    changed: list[Path] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)
    skipped: dict[Path, str] = field(default_factory=dict)
    not_embedded: dict[Path, str] = field(default_factory=dict)
    added: list[Path] = field(default_factory=list)
    updated: list[Path] = field(default_factory=list)
    removed: dict[Path, str] = field(default_factory=dict)


def reason_for(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
