"""A folder as a table: a photo library, a service's export, or MediaEval's video XML."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from wherefrom.errors import InputError, logger
from wherefrom.formats import flickr, mediaeval, takeout, tracks
from wherefrom.formats.exports import Record, as_table
from wherefrom.formats.media.library import EXPORT_KINDS, read_files, read_library
from wherefrom.formats.media.walk import ARCHIVE_ENDINGS, Listing, is_media, printable_path, split_name, walk
from wherefrom.formats.streams import Block
from wherefrom.formats.table import Table
from wherefrom.progress import progress

_EXPORT_ENDINGS = (".json", ".jsonp", ".xml")
_EXPORT_READERS = (
    (takeout.recognise, takeout.records),
    (flickr.recognise_account, flickr.account_records),
    (flickr.recognise_json, flickr.json_records),
    (flickr.recognise_xml, flickr.xml_records),
)
_MANY_FILES = 1_000

_XML_FILES_TRIED, _XML_BYTES_TRIED = 5, 65_536
# What cameras, services and file managers leave beside photos.
_BESIDE_PHOTOS = (".xmp", ".json", ".jsonp", ".xml", ".aae", ".thm", "thumbs.db", "desktop.ini")
_KINDS_SHOWN = 8


def _read_export_folder(folder: Path, listings: Sequence[Listing]) -> Table | None:
    """A row for each photo described, with its file in `export_file`. None if there is none."""
    paths = [
        each.prefix + name
        for each in listings
        for name in each.names
        if name.lower().endswith(_EXPORT_ENDINGS)
    ]
    records: list[Record] = []
    files, problems = [], []
    with progress("Reading", len(paths), shown=len(paths) > _MANY_FILES) as advance:
        for path in paths:
            try:
                found = _export_records(path)
            except InputError as error:
                problems.append(str(error))
            else:
                records += found
                files += [printable_path(path.removeprefix(listings[0].prefix))] * len(found)
            advance(1)
    if not records:
        if problems:
            raise InputError(problems[0])
        return None
    table = as_table(records, printable_path(str(folder)), Record._fields)
    frame = table.frame.with_columns(pl.Series("export_file", files))
    return Table(frame, table.name, problems=problems, extracted=table.extracted | {"export_file"})


def _export_records(path: str) -> list[Record]:
    name = printable_path(path)
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    head = Block(data, name).head()
    return next((records(data, name) for recognise, records in _EXPORT_READERS if recognise(head)), [])


def read_folder(folder: Path) -> Table:
    listings, problems = walk(os.path.abspath(folder))  # noqa: PTH100 (a link keeps the name it was given)
    if not listings:
        raise InputError(problems[0])
    track_files: list[Path] = []
    for number, listing in enumerate(listings):
        if found := tracks.tracks_among(listing.prefix, listing.names):
            track_files += found
            taken = {path.name for path in found}
            listings[number] = replace(listing, names=[name for name in listing.names if name not in taken])
    names = [name for listing in listings for name in listing.names]
    has_media = any(map(is_media, names))
    if _has_video_xml(listings):
        return mediaeval.read_video_folder(folder)
    table = (
        read_library(folder, listings, EXPORT_KINDS) if has_media else _read_export_folder(folder, listings)
    )
    if table is None:
        if track_files:
            tracks.refuse_as_table(b"", str(track_files[0]))
        if archive := next((name for name in names if name.lower().endswith(ARCHIVE_ENDINGS)), None):
            raise InputError(
                f"{folder} holds no photos, but the archive {printable_path(archive)}. Unpack it first."
            )
        return mediaeval.read_video_folder(folder)
    _count_passed_over(folder, names)
    points, faults = tracks.read_tracks(track_files)
    return replace(table, problems=problems + table.problems + faults, tracks=points)


def read_media_files(paths: Sequence[Path]) -> Table:
    return read_files(paths, EXPORT_KINDS)


def _count_passed_over(folder: Path, names: Sequence[str]) -> None:
    others = [name for name in names if not is_media(name)]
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
            if mediaeval.recognise_video(Block(file.read(_XML_BYTES_TRIED), path.name).head()):
                return True
    return False
