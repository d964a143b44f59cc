"""A folder as a table: a photo library, or MediaEval's video XML."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from wherefrom.errors import InputError
from wherefrom.formats import gpx, video_xml
from wherefrom.formats.blocks import Block
from wherefrom.formats.exports.companions import COMPANION_KINDS
from wherefrom.formats.exports.folder import read_export_folder
from wherefrom.formats.media.endings import ARCHIVE_ENDINGS, is_media, split_name
from wherefrom.formats.media.library import read_files, read_library
from wherefrom.formats.media.metadata import printable_path
from wherefrom.formats.media.walking import Listing, walk
from wherefrom.formats.table import Table
from wherefrom.problems import logger

_XML_FILES_TRIED, _XML_BYTES_TRIED = 5, 65_536
# What cameras, services and file managers leave beside photos.
_BESIDE_PHOTOS = (".xmp", ".json", ".jsonp", ".xml", ".aae", ".thm", "thumbs.db", "desktop.ini")
_KINDS_SHOWN = 8


def read_folder(folder: Path) -> Table:
    listings, problems = walk(os.path.abspath(folder))  # noqa: PTH100 (a link keeps the name it was given)
    if not listings:
        raise InputError(problems[0])
    names = [name for listing in listings for name in listing.names]
    has_media = any(map(is_media, names))
    if _has_video_xml(listings):
        return video_xml.read_folder(folder)
    track_files = [
        Path(each.prefix, name) for each in listings for name in filter(gpx.is_track_file, each.names)
    ]
    table = (
        read_library(folder, listings, COMPANION_KINDS) if has_media else read_export_folder(folder, listings)
    )
    if table is None:
        if track_files:
            gpx.refuse_as_table(b"", str(track_files[0]))
        if archive := next((name for name in names if name.lower().endswith(ARCHIVE_ENDINGS)), None):
            raise InputError(
                f"{folder} holds no photos, but the archive {printable_path(archive)}. Unpack it first."
            )
        return video_xml.read_folder(folder)
    _count_passed_over(folder, names)
    tracks, faults = gpx.read_tracks(track_files)
    return replace(table, problems=problems + table.problems + faults, tracks=tracks)


def read_media_files(paths: Sequence[Path]) -> Table:
    return read_files(paths, COMPANION_KINDS)


def _count_passed_over(folder: Path, names: Sequence[str]) -> None:
    others = [name for name in names if not (is_media(name) or gpx.is_track_file(name))]
    counts = Counter(split_name(name)[1] for name in others if not name.lower().endswith(_BESIDE_PHOTOS))
    if counts:
        kinds = [f"{n:,} {ending or 'with no ending'}" for ending, n in counts.most_common(_KINDS_SHOWN)]
        listed = ", ".join(kinds) + (" and others" if len(counts) > _KINDS_SHOWN else "")
        advice = " Unpack archives to have them read." if counts.keys() & set(ARCHIVE_ENDINGS) else ""
        message = f"{folder}: passed over {counts.total():,} of its files for their kind: {listed}.{advice}"
        logger.warning("%s", printable_path(message))


def _has_video_xml(listings: Sequence[Listing]) -> bool:
    """MediaEval's videos and key frames may lie beside it."""
    paths = (
        Path(listing.prefix, name)
        for listing in listings
        for name in listing.names
        if name[-4:].lower() == ".xml"
    )
    for path in islice(paths, _XML_FILES_TRIED):
        with suppress(OSError), path.open("rb") as file:
            if video_xml.recognise(Block(file.read(_XML_BYTES_TRIED), path.name).head()):
                return True
    return False
