"""Whether the disks can hold a write and its journal."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from wherefrom.errors import OutputError
from wherefrom.geotag.edits import Edit
from wherefrom.geotag.journal import journal_folder
from wherefrom.geotag.splices import growth

_BLOCK_BYTES = 4096
_RECORD_BYTES = 1000
_SPARE_BYTES = 10_000_000


def check_room(edits: Sequence[Edit]) -> None:
    """Each disk needs what its files gain, and a second copy of the largest while that is replaced."""
    folders = {
        folder for folder in {journal_folder(), *(edit.path.parent for edit in edits)} if folder.is_dir()
    }
    disks = {folder: folder.stat().st_dev for folder in folders}
    gained, largest = defaultdict[int | None, int](int), defaultdict[int | None, int](int)
    for edit in edits:
        disk = disks.get(edit.path.parent)
        gained[disk] += max(growth(edit.splices), _BLOCK_BYTES)
        largest[disk] = max(largest[disk], edit.size)
        replaced = sum(splice.end - splice.start for splice in edit.splices)
        gained[disks[journal_folder()]] += _RECORD_BYTES + 2 * replaced
    for disk, folder in {disk: folder for folder, disk in disks.items()}.items():
        _check(folder, gained[disk] + largest[disk] + _SPARE_BYTES)


def _check(folder: Path, needed: int) -> None:
    usage = shutil.disk_usage(folder)
    if usage.total and usage.free < needed:  # some network drives report no size at all
        raise OutputError(
            f"The disk of {folder} has {usage.free / 1e6:,.0f} MB free, and the write needs "
            f"{needed / 1e6:,.0f} MB. Nothing was written. Make room, and run it again."
        )
