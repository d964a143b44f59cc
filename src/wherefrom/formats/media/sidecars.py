"""Which XMP sidecars belong to a file.

darktable and digiKam name them `A.CR2.xmp`. Adobe names them `A.xmp`, which every file called `A` shares.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from wherefrom.formats.media.endings import SIDECAR_ENDING, split_name

_SPELLINGS = (SIDECAR_ENDING.upper(), SIDECAR_ENDING)


class SidecarNames:
    """The sidecars among the names in one folder."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem = defaultdict[str, list[str]](list)
        for name in sorted(names):
            stem = split_name(name)[0]
            if name[len(stem) :] in _SPELLINGS:
                self._by_stem[stem].append(name)

    def named_for(self, name: str) -> list[str]:
        """Those called `name` and then the sidecar's ending, in either case."""
        return self._by_stem.get(name, [])


def sidecars_of(path: Path) -> list[Path]:
    """Those that exist: the file's own first, then the shared one."""
    found: list[Path] = []
    for stem in (path.name, path.stem):
        for ending in _SPELLINGS:
            sidecar = path.with_name(stem + ending)
            if sidecar.is_file():
                # Where case is ignored both spellings name one file, and the usual one is kept.
                found = [*(other for other in found if not _is_respelling(other, sidecar)), sidecar]
    return found


def own_sidecar(path: Path) -> Path:
    """`A.CR2.xmp`, whether or not it exists."""
    return path.with_name(path.name + SIDECAR_ENDING)


def shared_sidecar(path: Path) -> Path:
    """`A.xmp`, whether or not it exists."""
    return path.with_suffix(SIDECAR_ENDING)


def _is_respelling(one: Path, other: Path) -> bool:
    return one.stem == other.stem and one.samefile(other)
