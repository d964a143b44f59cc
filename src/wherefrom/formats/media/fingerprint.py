"""A short text that changes when a file or one of its sidecars does."""

import os
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path

from wherefrom.formats.media.sidecars import sidecars_of

FINGERPRINT_PATTERN = r"^f[0-9a-f]{16}$"


def fingerprint(path: Path) -> str:
    """From sizes and times of change, so no file is opened. Raises `OSError` if the file is gone."""
    return fingerprint_of(file.stat() for file in (path, *sidecars_of(path)))


def fingerprint_of(stats: Iterable[os.stat_result]) -> str:
    """`stats` are the file's, then its sidecars'."""
    described = " ".join(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in stats)
    # The letter keeps a spreadsheet from taking 12345e678 for a number.
    return "f" + blake2b(described.encode(), digest_size=8).hexdigest()
