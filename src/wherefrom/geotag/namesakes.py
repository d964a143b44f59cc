"""The photos of one folder that share a stem, as they are now. They may share a sidecar too."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wherefrom.formats.media.endings import RAW_ENDINGS, is_media, split_name
from wherefrom.formats.media.metadata import read_file
from wherefrom.formats.media.record import Metadata
from wherefrom.formats.media.shots import Namesake, describe
from wherefrom.formats.media.sidecars import own_sidecars_of, shared_sidecars_of, sidecars_of
from wherefrom.formats.media.walking import list_folder
from wherefrom.storage.cache_table import stamp_of


@dataclass(frozen=True)
class Namesakes:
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

    def namesakes(self, photos: list[Path]) -> Namesakes:
        """`photos` have one folder and one stem. Those that the table leaves out are added."""
        folder, stem = photos[0].parent, photos[0].stem
        # Many file systems ignore case, and A.jpg.xmp is named for A.jpg as well as for A.jpg.mp4.
        alike = self._stems(folder).get(stem.casefold(), [])
        photos = sorted({*photos, *(folder / name for name in alike if split_name(name)[0] == stem)})
        has_lookalike = len(alike) > len(photos) or (is_media(stem) and (folder / stem).exists())
        state = state_of(photos)
        own = {photo: own_sidecars_of(photo) for photo in photos}
        shared = shared_sidecars_of(photos[0])
        files = [Namesake(photo.suffix.lower(), _read(own[photo]), _read([photo])[0], []) for photo in photos]
        described = dict(zip(photos, describe(files, _read(shared)), strict=True))
        return Namesakes(described, own, shared, [] if has_lookalike else _sharers(described), state)

    def has_photo_for(self, sidecar: Path) -> bool:
        return sidecar.with_suffix("").is_file() or bool(
            self._stems(sidecar.parent).get(sidecar.stem.casefold())
        )


def state_of(photos: list[Path]) -> list[str]:
    """It differs after any change to them or their sidecars, even one that keeps sizes and dates."""
    state = []
    for photo in photos:
        with suppress(OSError):
            state += [stamp_of(file.stat()) for file in (photo, *sidecars_of(photo))]
    return state


def _sharers(photos: dict[Path, Metadata]) -> list[Path]:
    """Adobe reads no other name for a RAW file, so an undated namesake does not deny it that."""
    raws = [photo for photo in photos if photo.suffix.lower() in RAW_ENDINGS]
    first = (raws or list(photos))[0]
    shot = [
        photo for photo, known in photos.items() if photo == first or (known.taken and known == photos[first])
    ]
    rivals = (
        not raws or photo in raws or known.taken or known.position
        for photo, known in photos.items()
        if photo not in shot
    )
    return [] if any(rivals) else shot


def _read(files: list[Path]) -> list[Metadata]:
    return [read_file(str(file)) for file in files]


def _by_folded_stem(folder: Path) -> dict[str, list[str]]:
    names = defaultdict[str, list[str]](list)
    for name in filter(is_media, list_folder(str(folder))[0].names):
        names[split_name(name)[0].casefold()].append(name)
    return names
