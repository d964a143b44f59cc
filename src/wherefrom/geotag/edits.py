"""The change to one file, worked out without making it, and what a new sidecar copies from its photo."""

import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from pathlib import Path
from typing import Any

from wherefrom.errors import InputError
from wherefrom.formats.media import metadata
from wherefrom.formats.media.metadata import (
    COPY_KEY,
    COPY_NAMESPACE,
    COPY_PREFIX,
    Metadata,
    copy_digests,
    merged,
)
from wherefrom.formats.media.photo import read_exif
from wherefrom.formats.media.scan import read_file
from wherefrom.formats.media.walk import RAW_ENDINGS, VIDEO_CONTAINERS, VIDEO_ENDINGS
from wherefrom.geotag.editors import GeotagValues, Revision, Splice, UnsafeError, spliced
from wherefrom.geotag.editors.images import PNG_SIGNATURE, jpeg_splices, png_splices
from wherefrom.geotag.editors.tiff import tiff_splices
from wherefrom.geotag.editors.xmp import EMPTY_PACKET, is_only_ours, xmp_splices
from wherefrom.geotag.files import check_changeable, content_of, digest

_NOT_COPIED = re.compile(
    # An empty position, or an estimate of ours that would pass for a real one without its mark.
    r".*(?:GPS(?!Altitude)|(?i:latitude|longt?itude)).*"
    # Edits that are in the pixels already, and would be applied twice.
    r"|Xmp\.(?:crs|crss|darktable(?!\.colorlabels))\..*|Xmp\.digiKam\.ImageHistory"
    # What describes the bytes of one file: its size and turn, thumbnails, depth maps and appended videos.
    r"|Xmp\.(?:GCamera|Camera|\w*Container|GImage|GDepth|GAudio|Device|hdrgm|HDRGainMap|xmpNote)\..*"
    r"|Xmp\.(?:xmp\.Thumbnails|tiff\.(?:Orientation|ImageWidth|ImageLength)|exif\.Pixel).*"
)
_KEYWORDS = "Xmp.dc.subject"
# Each XMP property, and where IPTC and EXIF hold the same.
_SAME = {
    "Xmp.dc.title": ["ObjectName"],
    "Xmp.dc.description": ["Caption"],
    "Xmp.dc.creator": ["Byline", "Artist"],
    "Xmp.dc.rights": ["Copyright"],
    "Xmp.xmp.Rating": ["Rating"],
    "Xmp.exif.UserComment": ["UserComment"],
    "Xmp.iptc.CountryCode": ["CountryCode"],
    "Xmp.iptc.Location": ["SubLocation"],
    "Xmp.photoshop.AuthorsPosition": ["BylineTitle"],
    "Xmp.photoshop.CaptionWriter": ["Writer"],
    "Xmp.photoshop.Category": ["Category"],
    "Xmp.photoshop.City": ["City"],
    "Xmp.photoshop.Country": ["CountryName"],
    "Xmp.photoshop.Credit": ["Credit"],
    "Xmp.photoshop.Headline": ["Headline"],
    "Xmp.photoshop.Instructions": ["SpecialInstructions"],
    "Xmp.photoshop.Source": ["Source"],
    "Xmp.photoshop.State": ["ProvinceState"],
    "Xmp.photoshop.SupplementalCategories": ["SuppCategory"],
    "Xmp.photoshop.TransmissionReference": ["TransmissionReference"],
    "Xmp.photoshop.Urgency": ["Urgency"],
}
_OLDER_GROUPS = ("Iptc.Application2", "Exif.Image", "Exif.Photo")
_TIMES = ("Xmp.exif.DateTimeOriginal", "Xmp.photoshop.DateCreated")

# By ending as well as by content, since most RAW files begin like a TIFF.
_EMBEDDERS: dict[str, tuple[tuple[bytes, ...], Callable[[bytes, Revision], list[Splice]]]] = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe"), ((b"\xff\xd8",), jpeg_splices)),
    **dict.fromkeys((".tif", ".tiff", ".dng"), ((b"II", b"MM"), tiff_splices)),
    ".png": ((PNG_SIGNATURE,), png_splices),
}
_LARGEST_BYTES = 500_000_000  # a file is held in memory a few times over


def starting_packet(photos: Sequence[Path]) -> bytes:
    """The metadata of the files of one shot, as XMP. A RAW file's comes first, and a video's last."""
    import exiv2

    from wherefrom.formats.media.photo import opened_image, read_packet

    photos = sorted(photos, key=lambda photo: (_is_video(photo), photo.suffix.lower() not in RAW_ENDINGS))
    xmp = exiv2.XmpData()
    try:
        fractions = [_take_from(photo, xmp) for photo in photos]
        known = merged([read_file(str(photo)) for photo in photos])
        with opened_image(EMPTY_PACKET):  # for exiv2's lock
            _set_time(xmp, known, fractions[0], is_video=_is_video(photos[0]))
            packet = _encoded(xmp)
        if not (digests := copy_digests(read_packet(packet))):
            return packet
        with opened_image(EMPTY_PACKET):
            exiv2.XmpProperties.registerNs(COPY_NAMESPACE, COPY_PREFIX)
            xmp[COPY_KEY] = digests
            return _encoded(xmp)
    except InputError:
        raise UnsafeError("the photo's metadata cannot be copied into it") from None


def _is_video(photo: Path) -> bool:
    return photo.suffix.lower() in VIDEO_ENDINGS


def _take_from(photo: Path, xmp: Any) -> str:
    """Fill what `xmp` lacks. Returns the digits after the second of the time taken, which order a burst."""
    from wherefrom.formats.media.photo import mapped_file, opened_image

    with opened_image(_video_packet(photo) if _is_video(photo) else mapped_file(str(photo))) as image:
        _copy_xmp(image.xmpData(), xmp)
        older = _older_texts(image)
        for key, names in _SAME.items():
            choices = (older.get(f"{group}.{name}") for group in _OLDER_GROUPS for name in names)
            _fill(xmp, key, next(filter(None, choices), []))
        _add_keywords(xmp, older.get("Iptc.Application2.Keywords", []))
        in_exif = read_exif(image.exifData())
    # exiv2 does not know a video's own tags, or look into a GIF.
    known = read_file(str(photo)) if _is_video(photo) or photo.suffix.lower() == ".gif" else in_exif
    _fill(xmp, "Xmp.dc.title", metadata.texts([known.title]))
    _fill(xmp, "Xmp.dc.description", metadata.texts([known.description]))
    _fill(xmp, _KEYWORDS, known.keywords)
    return "".join(older.get("Exif.Photo.SubSecTimeOriginal", []))


def _video_packet(video: Path) -> bytes:
    import av

    if VIDEO_CONTAINERS[video.suffix.lower()] != "mov":
        return EMPTY_PACKET
    options = {"export_xmp": "1", "codec_whitelist": "none", "probesize": "32"}
    try:
        with video.open("rb") as file, av.open(file, "r", container_options=options) as opened:
            return opened.metadata.get("xmp", "").encode() or EMPTY_PACKET
    except (av.FFmpegError, ValueError):  # the reader has accepted it, so it has no XMP that we could read
        return EMPTY_PACKET


def _copy_xmp(source: Any, xmp: Any) -> None:
    present = {_property(datum.key()) for datum in xmp}
    for datum in source:
        if _property(datum.key()) not in present and not _NOT_COPIED.fullmatch(datum.key()):
            xmp.add(datum)
    _add_keywords(xmp, _keywords(source))


def _property(key: str) -> str:
    """Without the path into a structure or a list."""
    return re.split(r"[\[/]", key)[0]


def _older_texts(image: Any) -> dict[str, list[str]]:
    """IPTC and EXIF by key. IPTC repeats a key for each member of a list."""
    wanted = {"Keywords", "SubSecTimeOriginal"}.union(*_SAME.values())
    found: dict[str, list[str]] = {}
    for data in (image.iptcData(), image.exifData()):
        for datum in data:
            if datum.tagName() in wanted:
                written = datum.toString()
                if datum.tagName() == "UserComment":
                    written = re.sub(r"^charset=\w+ ?|binary comment$", "", written)
                found.setdefault(datum.key(), []).extend(metadata.texts([written]))
    return found


def _fill(xmp: Any, key: str, texts: Sequence[str]) -> None:
    if key not in xmp:
        _append(xmp, key, texts)


def _keywords(xmp: Any) -> list[str]:
    if _KEYWORDS not in xmp:
        return []
    datum = xmp[_KEYWORDS]
    if datum.typeName() == "XmpText":
        return [datum.toString()]
    return [datum.toString(index) for index in range(datum.count())]


def _add_keywords(xmp: Any, keywords: Sequence[str]) -> None:
    present = _keywords(xmp)
    if not set(present).issuperset(keywords):
        if _KEYWORDS in xmp:
            del xmp[_KEYWORDS]
        _append(xmp, _KEYWORDS, metadata.texts([*present, *keywords]))


def _append(xmp: Any, key: str, texts: Sequence[str]) -> None:
    """exiv2 adds to a list on assignment."""
    import exiv2

    kind = exiv2.XmpProperties.propertyType(exiv2.XmpKey(key))
    opening = 'lang="x-default" ' if kind == exiv2.TypeId.langAlt else ""
    for text in texts:
        xmp[key] = opening + text


def _set_time(xmp: Any, known: Metadata, fraction: str, *, is_video: bool) -> None:
    """Without a time beside our position, Immich takes the clock for UTC and moves it into that zone."""
    if known.taken is None:
        return
    zone = None if known.utc_offset is None else timezone(timedelta(minutes=known.utc_offset))
    written = known.taken.replace(tzinfo=zone).isoformat(timespec="seconds")
    if fraction.isascii() and fraction.isdecimal():
        written = f"{written[:19]}.{fraction}{written[19:]}"
    for key in ["Xmp.xmp.CreateDate"] if known.is_time_fallback else _TIMES:
        xmp[key] = written
    if known.utc_offset or (zone and not is_video):  # a video's UTC says nothing of its zone
        # Of what a sidecar can say, only this outranks the position's zone in Immich.
        xmp["Xmp.exifEX.OffsetTimeOriginal"] = written[-6:]


def _encoded(xmp: Any) -> bytes:
    import exiv2

    if xmp.empty():
        return EMPTY_PACKET
    failed, packet = exiv2.XmpParser.encode(xmp, exiv2.XmpParser.XmpFormatFlags.readOnlyPacket)
    if failed:
        raise InputError("XMP that cannot be written")
    # Only a read-only packet comes without padding.
    return (
        str(packet).encode(errors="surrogateescape").replace(b'<?xpacket end="r"?>', b'<?xpacket end="w"?>\n')
    )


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
    def values(self) -> GeotagValues | None:
        """None for a removal."""
        return self.revision if isinstance(self.revision, GeotagValues) else None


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
