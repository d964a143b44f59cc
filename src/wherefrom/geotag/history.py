"""What the writes that still stand have done to each file."""

import os
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import cast

from wherefrom.errors import OutputError
from wherefrom.formats.media.fingerprint import fingerprint_of
from wherefrom.formats.media.sidecars import sidecars_of
from wherefrom.geotag.files import content_of, digest
from wherefrom.geotag.journal import Change, Journal, journal_ids
from wherefrom.geotag.splices import growth


class History:
    """Reads the journals when it is first asked."""

    def has_written(self, photo: Path) -> bool:
        return bool(self._changes) and any(file in self._changes for file in _files(photo))

    def is_as_located(self, photo: Path, fingerprint: str) -> bool:
        """Whether the photo and its sidecars have this fingerprint, or had it before our own writes."""
        stats = {file: file.stat() for file in (photo, *sidecars_of(photo))}
        if fingerprint_of(stats.values()) == fingerprint:
            return True
        stats = {file.resolve(): status for file, status in stats.items()}
        digests = {file: digest(content_of(file)) for file in stats if file in self._changes}
        steps = [step for file in digests for step in self._changes[file]]
        for _, change in sorted(steps, key=lambda step: -step[0]):
            if digests[change.path] != change.after:
                continue
            digests[change.path] = change.before
            if change.before is None:
                del stats[change.path]
            else:
                size = stats[change.path].st_size + growth(change.reversal)
                earlier = SimpleNamespace(st_size=size, st_mtime_ns=change.modified_ns)
                stats[change.path] = cast(os.stat_result, earlier)
            if fingerprint_of(stats.values()) == fingerprint:
                return True
        return False

    @cached_property
    def _changes(self) -> dict[Path, list[tuple[int, Change]]]:
        """Each with its write's number."""
        changes = defaultdict[Path, list[tuple[int, Change]]](list)
        for write_id in journal_ids():
            with suppress(OutputError, OSError):  # a damaged journal explains no change
                for path, change in Journal.read(write_id).changes.items():
                    changes[path].append((write_id, change))
        return dict(changes)


def _files(photo: Path) -> list[Path]:
    return [file.resolve() for file in (photo, *sidecars_of(photo))]
