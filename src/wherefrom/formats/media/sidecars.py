"""Which XMP sidecars belong to a file.

darktable and digiKam name them `A.CR2.xmp`. Adobe names them `A.xmp`, which every file called `A` shares.
"""

import os
import time
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from wherefrom.formats.media.endings import SIDECAR_ENDING, is_media, split_name

_SPELLINGS = (SIDECAR_ENDING.upper(), SIDECAR_ENDING)
_LARGE_FOLDER = 64
_LISTING_LIFE = 100  # times as long as it took to make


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
