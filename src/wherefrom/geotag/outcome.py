"""What a write or an undo did, or would do."""

from dataclasses import dataclass, field
from pathlib import Path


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
