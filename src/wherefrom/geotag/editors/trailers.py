"""What follows a JPEG's first image, and must still be found when the metadata before it grows."""

import re

from wherefrom.geotag.editors.directories import TiffBlock
from wherefrom.geotag.splices import Splice, UnsafeError, growth

_EXIF_DIRECTORY, _MAKER_NOTE, _MP_ENTRIES = 0x8769, 0x927C, 0xB002
_MP_ENTRY_BYTES = 16
_IMAGE_START = re.compile(rb"\xff\xd8\xff[\xc0-\xfe]")
_PREVIEW_HEADER_BYTES = 32  # Sony points this far before the preview


def check_trailer(content: bytes, start: int, exif_span: tuple[int, int] | None, *, has_mpf: bool) -> None:
    """MPF offsets are put right, and motion photos count from the end of the file. Others are unsafe."""
    trailer = content[start:]
    if not trailer.strip(b"\0\xff\r\n "):
        return
    is_motion_photo = b"ftyp" in trailer or trailer.endswith(b"SEFT")
    if not (has_mpf or is_motion_photo):
        raise UnsafeError("it ends in data of an unknown kind")
    images = [start + found.start() for found in _IMAGE_START.finditer(trailer)]
    if exif_span and _maker_note_points_to(images, TiffBlock(content[slice(*exif_span)]), exif_span[0]):
        raise UnsafeError("its maker notes point to a preview that would move")


def mpf_splices(content: bytes, start: int, end: int, edits: list[Splice]) -> list[Splice]:
    """The first image's size, and the other images' offsets, which count from `start`, after the edits."""
    block = TiffBlock(content[start:end])
    table = block.first_directory().entries.get(_MP_ENTRIES)
    if table is None:
        return []
    first = block.number(table.value)
    later_edits = [edit for edit in edits if edit.start > start]
    shifts = {first + 4: growth(edits)}
    for entry in range(first + _MP_ENTRY_BYTES, first + table.length, _MP_ENTRY_BYTES):
        shifts[entry + 8] = growth(later_edits)
    return [
        Splice.overwriting(start + at, block.pack("I", block.number_at(at) + shift))
        for at, shift in shifts.items()
        if shift and block.number_at(at)
    ]


def _maker_note_points_to(places: list[int], block: TiffBlock, block_start: int) -> bool:
    """Each maker has a layout of its own, so any four bytes that could be such an offset count as one."""
    entry = block.subdirectory(block.first_directory(), _EXIF_DIRECTORY).entries.get(_MAKER_NOTE)
    if entry is None:
        return False
    note = block.bytes_of(entry)
    origins = 0, block_start, block_start + block.number(entry.value)
    return any(
        offset.to_bytes(4, order) in note
        for place in places
        for origin in origins
        for offset in (place - origin, place - origin - _PREVIEW_HEADER_BYTES)
        for order in ("big", "little")
        if offset > 0
    )
