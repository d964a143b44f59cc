"""A folder as a table: a photo library, or MediaEval's video XML."""

import os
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
from wherefrom.formats.media.endings import is_media
from wherefrom.formats.media.library import read_library, read_single
from wherefrom.formats.media.walking import Listing, walk
from wherefrom.formats.table import Table

_XML_FILES_TRIED, _XML_BYTES_TRIED = 5, 65_536


def read_folder(folder: Path) -> Table:
    listings, problems = walk(os.path.abspath(folder))  # noqa: PTH100 (a link keeps the name it was given)
    if not listings:
        raise InputError(problems[0])
    has_media = any(is_media(name) for listing in listings for name in listing.names)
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
        return video_xml.read_folder(folder)
    tracks, faults = gpx.read_tracks(track_files)
    return replace(table, problems=problems + table.problems + faults, tracks=tracks)


def read_media_file(path: Path) -> Table:
    return read_single(path, COMPANION_KINDS)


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
