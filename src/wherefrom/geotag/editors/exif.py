"""A stamp in an EXIF block, or in a TIFF or DNG file, which is built the same way."""

from wherefrom.formats.media.record import ESTIMATE_MARK
from wherefrom.geotag.editors.directories import (
    ASCII,
    BYTE,
    FIRST_POINTER_AT,
    LONG,
    RATIONAL,
    UNDEFINED,
    TiffBlock,
)
from wherefrom.geotag.editors.xmp import EMPTY_PACKET, xmp_splices
from wherefrom.geotag.splices import Splice, spliced
from wherefrom.geotag.stamp import Stamp, degrees_and_microminutes

EMPTY_BLOCK = b"MM\0*\0\0\0\x08" + bytes(6)
_XMP, _GPS = 0x02BC, 0x8825
_VERSION, _LATITUDE_REF, _LATITUDE, _LONGITUDE_REF, _LONGITUDE = range(5)
_STATUS, _DATUM, _METHOD, _ERROR = 9, 18, 27, 31


def exif_splices(content: bytes, stamp: Stamp) -> list[Splice]:
    return _splices(TiffBlock(content), stamp, None)


def tiff_splices(content: bytes, stamp: Stamp) -> list[Splice]:
    block = TiffBlock(content)
    entry = block.first_directory().entries.get(_XMP)
    old = block.bytes_of(entry) if entry else EMPTY_PACKET
    new = spliced(old, xmp_splices(old, stamp))
    return _splices(block, stamp, None if new == old else new)


def _splices(block: TiffBlock, stamp: Stamp, new_xmp: bytes | None) -> list[Splice]:
    """The header is pointed at a longer copy of the first directory. Maker notes stay where they are."""
    first = block.first_directory()
    old = block.subdirectory(first, _GPS).entries
    wanted = _position(block, stamp)
    if not new_xmp and all(tag in old and block.bytes_of(old[tag]) == wanted[tag][1] for tag in wanted):
        return []
    gps = {_VERSION: block.add_value(BYTE, bytes([2, 3, 0, 0]))}
    # A status of "void", or another datum, would speak against the new position.
    gps |= {tag: entry for tag, entry in old.items() if tag not in (_STATUS, _DATUM)}
    gps |= {tag: block.add_value(*value) for tag, value in wanted.items()}
    entries = first.entries | {_GPS: block.add_value(LONG, block.add_directory(gps))}
    if new_xmp:
        entries[_XMP] = block.add_value(BYTE, new_xmp)
    return [
        Splice.overwriting(FIRST_POINTER_AT, block.add_directory(entries, first.next_offset)),
        Splice.inserting(len(block.content), bytes(block.tail)),
    ]


def _position(block: TiffBlock, stamp: Stamp) -> dict[int, tuple[int, bytes]]:
    """Each tag's kind and value."""

    def angle(value: float) -> bytes:
        degrees, microminutes = degrees_and_microminutes(value)
        return block.pack("6I", degrees, 1, microminutes, 1_000_000, 0, 1)

    north, east = (f"{letter}\0".encode() for letter in stamp.hemispheres)
    return {
        _LATITUDE_REF: (ASCII, north),
        _LATITUDE: (RATIONAL, angle(stamp.latitude)),
        _LONGITUDE_REF: (ASCII, east),
        _LONGITUDE: (RATIONAL, angle(stamp.longitude)),
        _METHOD: (UNDEFINED, b"ASCII\0\0\0" + ESTIMATE_MARK.encode()),
        _ERROR: (RATIONAL, block.pack("2I", stamp.radius_m, 1)),
    }
