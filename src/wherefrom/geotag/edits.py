"""The change to one file, worked out without making it."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wherefrom.geotag.editors.exif import tiff_splices
from wherefrom.geotag.editors.jpeg import jpeg_splices
from wherefrom.geotag.editors.png import SIGNATURE, png_splices
from wherefrom.geotag.editors.xmp import is_only_ours, xmp_splices
from wherefrom.geotag.files import check_changeable, content_of, digest
from wherefrom.geotag.new_sidecar import starting_packet
from wherefrom.geotag.splices import Splice, UnsafeError, spliced
from wherefrom.geotag.stamp import Revision, Stamp

# By ending as well as by content, since most RAW files begin like a TIFF.
_EMBEDDERS: dict[str, tuple[tuple[bytes, ...], Callable[[bytes, Revision], list[Splice]]]] = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe"), ((b"\xff\xd8",), jpeg_splices)),
    **dict.fromkeys((".tif", ".tiff", ".dng"), ((b"II", b"MM"), tiff_splices)),
    ".png": ((SIGNATURE,), png_splices),
}
_LARGEST_BYTES = 500_000_000  # a file is held in memory a few times over


@dataclass(frozen=True)
class Edit:
    path: Path
    """With links followed."""
    revision: Revision
    is_embedded: bool
    before: str | None
    """The digest of the content that the splices fit. None for a new file."""
    splices: list[Splice]
    """Empty if the file is as it should be."""
    size: int
    """In bytes, afterwards."""
    photos: tuple[Path, ...] = ()
    """Those that a new sidecar describes. It is as private as they are."""
    start: bytes = b""
    """A sidecar that starts anew, before the revision."""
    held_ours: bool = False
    why_removed: str = ""

    @property
    def stamp(self) -> Stamp | None:
        """None for a removal."""
        return self.revision if isinstance(self.revision, Stamp) else None


def sidecar_edit(path: Path, revision: Revision, photos: Sequence[Path]) -> Edit:
    """A new sidecar starts from the metadata of `photos`. So does one that holds nothing but our estimate."""
    old = content_of(path) if path.is_file() else None
    if old is not None:
        edit = _edit(path, revision, old, xmp_splices(old, revision), is_embedded=False)
        if not edit.splices:
            return edit
    check_changeable(path)
    if old is not None and not is_only_ours(old, revision):
        return edit
    start = starting_packet(photos)
    whole = Splice(0, len(old or b""), spliced(start, xmp_splices(start, revision)))
    return replace(_edit(path, revision, old, [whole], is_embedded=False), photos=tuple(photos), start=start)


def embedded_edit(path: Path, revision: Revision) -> Edit:
    if path.suffix.lower() not in _EMBEDDERS:
        raise UnsafeError("only JPEG, PNG, TIFF and DNG are written into")
    openings, editor = _EMBEDDERS[path.suffix.lower()]
    check_changeable(path)
    if path.stat().st_size > _LARGEST_BYTES:
        raise UnsafeError(f"it is over {_LARGEST_BYTES // 10**6} MB")
    old = path.read_bytes()
    if not old.startswith(openings):
        raise UnsafeError("it is not what its ending says")
    try:
        return _edit(path, revision, old, editor(old, revision), is_embedded=True)
    except (struct.error, StopIteration):
        raise UnsafeError("its metadata is damaged") from None


def _edit(
    path: Path, revision: Revision, old: bytes | None, splices: list[Splice], *, is_embedded: bool
) -> Edit:
    new = spliced(old or b"", splices)
    return Edit(path.resolve(), revision, is_embedded, digest(old), [] if new == old else splices, len(new))
