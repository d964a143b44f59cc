"""Files that share a stem: their sidecars, which of them are one shot, and their fingerprint.

darktable and digiKam name sidecars `A.CR2.xmp`. Adobe names them `A.xmp`, which every file called `A` shares.
"""

import os
import time
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from wherefrom.formats.media.metadata import Metadata, merged
from wherefrom.formats.media.walk import RAW_ENDINGS, SIDECAR_ENDING, VIDEO_ENDINGS, is_media, split_name
from wherefrom.items.dates import MAX_OFFSET_MINUTES

_SPELLINGS = (SIDECAR_ENDING.upper(), SIDECAR_ENDING)
_LARGE_FOLDER = 64
_LISTING_LIFE = 100  # times as long as it took to make

_SLACK_SECONDS = 5  # a live photo's video starts before the still and ends after it
_ZONE_STEP_SECONDS = 15 * 60
_DRIFT_SECONDS = 120  # a service may go by the satellites' time and not the camera's


FINGERPRINT_PATTERN = r"^f[0-9a-f]{16}$"


class SidecarNames:
    """The sidecars among the names in one folder."""

    def __init__(self, names: Collection[str]) -> None:
        self._exact = defaultdict[str, list[str]](list)
        self._respelt = defaultdict[str, list[str]](list)
        sidecars = sorted(name for name in names if name[-4:].lower() == SIDECAR_ENDING)
        media = filter(is_media, names if sidecars else ())
        owners = {owner for name in media for owner in (name, split_name(name)[0])}
        for name in sidecars:
            stem, ending = name[:-4], name[-4:]
            if stem in owners and ending in _SPELLINGS:
                self._exact[stem].append(name)
            else:
                self._respelt[_folded(stem)].append(name)

    def named_for(self, name: str) -> list[str]:
        """Those called `name` and then the sidecar's ending."""
        return self._exact.get(name, []) + self.respelt_for(name)

    def respelt_for(self, name: str) -> list[str]:
        """Those whose case or accents are written otherwise, and that fit no other file exactly."""
        return self._respelt.get(_folded(name), []) if self._respelt else []


_listed: dict[Path, tuple[float, SidecarNames]] = {}


def sidecars_of(path: Path) -> list[Path]:
    """Those that exist: the file's own first, then the shared one."""
    names = _names_in(path.parent)
    return [*_named_for(path.parent, path.name, names), *_named_for(path.parent, path.stem, names)]


def own_sidecars_of(path: Path) -> list[Path]:
    """Those that exist and are named like `A.CR2.xmp`."""
    return _named_for(path.parent, path.name, _names_in(path.parent))


def shared_sidecars_of(path: Path) -> list[Path]:
    """Those that exist and are named like `A.xmp`."""
    return _named_for(path.parent, path.stem, _names_in(path.parent))


def own_sidecar(path: Path) -> Path:
    """`A.CR2.xmp`, whether or not it exists."""
    return path.with_name(path.name + SIDECAR_ENDING)


def shared_sidecar(path: Path) -> Path:
    """`A.xmp`, whether or not it exists."""
    return path.with_suffix(SIDECAR_ENDING)


def _named_for(folder: Path, name: str, names: SidecarNames) -> list[Path]:
    found: list[Path] = []
    for spelling in (*(name + ending for ending in _SPELLINGS), *names.respelt_for(name)):
        if (sidecar := folder / spelling).is_file():
            # Where case is ignored several spellings name one file, and the last is kept.
            found = [*(other for other in found if not other.samefile(sidecar)), sidecar]
    return found


def _names_in(folder: Path) -> SidecarNames:
    """A large folder is not listed again for each of its files. Only respelt names depend on the list."""
    start = time.monotonic()
    if (known := _listed.get(folder)) and start < known[0]:
        return known[1]
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except OSError:
        names = []
    found = SidecarNames(names)
    if len(names) >= _LARGE_FOLDER:
        _listed.clear()
        _listed[folder] = (start + _LISTING_LIFE * (time.monotonic() - start), found)
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class SameStemFile(NamedTuple):
    """A media file, and each account of it."""

    ending: str
    sidecars: list[Metadata]
    """Those named for this file alone."""
    embedded: Metadata
    export_sidecars: list[Metadata]


def describe(files: Sequence[SameStemFile], shared: Sequence[Metadata]) -> list[Metadata]:
    """The metadata of each file of one stem, alike for those of one shot. `shared` is from `A.xmp`."""
    if len(files) == 1:
        return [_of_shot(files, shared)]
    times = [merged([file.embedded, *file.sidecars, *file.export_sidecars]) for file in files]
    shots: list[list[int]] = []
    # Stills first: their times are local and their positions finer.
    for index in sorted(range(len(files)), key=lambda index: files[index].ending in VIDEO_ENDINGS):
        shot = next((shot for shot in shots if _is_one_moment(times[shot[0]], times[index])), None)
        if shot is None:
            shots.append([index])
        else:
            shot.append(index)
    sidecar = merged(shared)
    # The sidecar's time tells whose it is. Failing that, Adobe writes them for RAW files only.
    owners = (
        [shot for shot in shots if _is_one_moment(times[shot[0]], sidecar)]
        or [shot for shot in shots if any(files[index].ending in RAW_ENDINGS for index in shot)]
        or shots
    )
    described: dict[int, Metadata] = {}
    for shot in shots:
        metadata = _of_shot([files[index] for index in shot], shared if shot in owners else [])
        described |= dict.fromkeys(shot, metadata)
    return [described[index] for index in range(len(files))]


def _of_shot(files: Sequence[SameStemFile], shared: Sequence[Metadata]) -> Metadata:
    sidecars = [sidecar for file in files for sidecar in file.sidecars]
    export_sidecars = [exported for file in files for exported in file.export_sidecars]
    found = merged([*sidecars, *shared, *(file.embedded for file in files), *export_sidecars])
    for exported in export_sidecars:
        # A sidecar that only repeats the camera's time is no correction of its own.
        if _corrects(exported, found.taken) and any(file.embedded.taken == found.taken for file in files):
            return found._replace(taken=exported.taken, utc_offset=exported.utc_offset)
    return found


def _corrects(exported: Metadata, clock: datetime | None) -> bool:
    """Whether a service's time in UTC is one that no zone makes of the camera's, so that the user set it."""
    if not (clock and exported.taken) or exported.is_time_fallback or exported.utc_offset != 0:
        return False
    seconds = abs((exported.taken - clock).total_seconds()) + _DRIFT_SECONDS
    beyond_zones = seconds > MAX_OFFSET_MINUTES * 60 + 2 * _DRIFT_SECONDS
    return beyond_zones or seconds % _ZONE_STEP_SECONDS > 2 * _DRIFT_SECONDS


def _is_one_moment(one: Metadata, other: Metadata) -> bool:
    if one.taken is None or other.taken is None:
        return False
    apart = one.taken - other.taken
    if one.utc_offset is not None and other.utc_offset is not None:
        apart -= timedelta(minutes=one.utc_offset - other.utc_offset)
    seconds = abs(apart.total_seconds()) + _SLACK_SECONDS
    if {one.utc_offset, other.utc_offset} == {None, 0} and seconds <= MAX_OFFSET_MINUTES * 60:
        seconds %= _ZONE_STEP_SECONDS  # a local time beside one in UTC
    return seconds <= 2 * _SLACK_SECONDS


def fingerprint(path: Path) -> str:
    """From sizes and times of change, so no file is opened. Raises `OSError` if the file is gone."""
    return fingerprint_of(file.stat() for file in (path, *sidecars_of(path)))


def fingerprint_of(stats: Iterable[os.stat_result]) -> str:
    """`stats` are the file's, then its sidecars'."""
    described = " ".join(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in stats)
    # The letter keeps a spreadsheet from taking 12345e678 for a number.
    return "f" + blake2b(described.encode(), digest_size=8).hexdigest()
