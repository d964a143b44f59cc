"""A folder of photos and videos as a table, with what an export's JSON files say of them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from operator import attrgetter
from pathlib import Path

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats import flickr, takeout
from wherefrom.formats.exports import Record
from wherefrom.formats.media.metadata import Metadata, as_tags
from wherefrom.formats.media.scan import FileReader, Scan, read_file, scan
from wherefrom.formats.media.sidecars import SameStemFile, SidecarNames, describe, fingerprint_of
from wherefrom.formats.media.walk import (
    MEDIA_ENDINGS,
    SIDECAR_ENDING,
    Listing,
    is_media,
    list_folder,
    printable_path,
    split_name,
)
from wherefrom.formats.table import Table
from wherefrom.formats.takeout import TakeoutNames
from wherefrom.items import ITEM_SCHEMA
from wherefrom.items.tags import NO_TAGS

OWNER = "me"

_AS_READ = ("title", "description", "location", "city", "state", "country", "taken", "utc_offset", "camera")
_COLUMNS = ("path", "fingerprint", "owner", "folder", "tags", *_AS_READ, "latitude", "longitude")
_as_read = attrgetter(*_AS_READ)

_UPLOAD_SLACK = timedelta(minutes=1)


@dataclass(frozen=True)
class ExportKind:
    """An export's JSON file fills in what the photo and its sidecars leave empty, and is cached like them."""

    pair: Callable[[Sequence[Listing]], Mapping[str, str]]
    """From every folder of the library: the path of each media file's JSON, by the file's path."""
    read: FileReader
    """Gives `problems` instead of raising."""


@dataclass(frozen=True, slots=True)
class _Stem:
    """The files of one folder that share a stem, as paths."""

    label: str
    """For the `folder` column."""
    media: dict[str, list[str]]
    """Each photo or video, with the sidecars named for it alone."""
    shared_sidecars: list[str]


def read_library(root: Path, listings: Sequence[Listing], kinds: Sequence[ExportKind] = ()) -> Table:
    """A row for each photo and video in `listings`, which are from walking `root`, itself first."""
    top = listings[0].prefix
    above = len(top) - len(Path(top).name) - 1
    stems = [stem for listing in listings for stem in _stems(listing, listing.prefix[above:])]
    return _table(str(root), stems, [(kind, kind.pair(listings)) for kind in kinds], cached_below=top)


def read_files(paths: Sequence[Path], kinds: Sequence[ExportKind] = ()) -> Table:
    """A row for each photo, video or sidecar, in the order given. Each folder is listed once."""
    wholes = [os.path.abspath(path) for path in paths]  # noqa: PTH100 (a link keeps its name, and its sidecars)
    by_folder = defaultdict[str, set[str]](set)
    stems: list[_Stem] = []
    for path, whole in zip(paths, wholes, strict=True):
        if not os.path.isfile(whole):  # noqa: PTH113
            raise InputError(f"There is no file {printable_path(str(path))}.")
        folder, name = os.path.split(whole)
        stem, ending = split_name(name)
        if ending == SIDECAR_ENDING:
            stems.append(_Stem(stem, {whole: []}, []))
        else:
            by_folder[folder].add(name)
    pairings = [(kind, dict[str, str]()) for kind in kinds]
    for folder, names in by_folder.items():
        try:
            listing = list_folder(folder)[0]
        except OSError as error:
            raise InputError(f"{folder} cannot be searched for sidecars: {error.strerror}.") from error
        listing = Listing(listing.prefix, sorted(names.union(listing.names)))  # hidden ones may be given
        wanted = {listing.prefix + name for name in names}
        stems += [found for found in _stems(listing, "") if not wanted.isdisjoint(found.media)]
        for kind, pairs in pairings:
            pairs.update(kind.pair([listing]))
    table = _table(str(paths[0]), stems, pairings)
    rows = {path: row for row, path in enumerate(path for stem in stems for path in stem.media)}
    return replace(table, frame=table.frame[[rows[whole] for whole in wholes]])


def _stems(listing: Listing, label: str) -> Iterator[_Stem]:
    by_stem = defaultdict[str, list[str]](list)
    for name in listing.names:
        stem, ending = split_name(name)
        if ending in MEDIA_ENDINGS:
            by_stem[stem].append(name)
    sidecars, prefix, label = SidecarNames(listing.names), listing.prefix, label.replace(os.sep, "/")
    for stem, names in by_stem.items():
        media = {prefix + name: [prefix + own for own in sidecars.named_for(name)] for name in names}
        yield _Stem(label + stem, media, [prefix + shared for shared in sidecars.named_for(stem)])


def _table(
    name: str,
    stems: Sequence[_Stem],
    pairings: Sequence[tuple[ExportKind, Mapping[str, str]]],
    cached_below: str | None = None,
) -> Table:
    readers: dict[str, FileReader] = {}
    export_sidecars: dict[str, list[str]] = {}
    for stem in stems:
        for path, sidecars in stem.media.items():
            for file in (path, *sidecars, *stem.shared_sidecars):
                readers[file] = read_file
            for kind, pairs in pairings:
                if exported := pairs.get(path):
                    readers[exported] = kind.read
                    export_sidecars.setdefault(path, []).append(exported)
    found = scan(readers, cached_below)
    problems = [problem for path in readers for problem in found.metadata[path].problems]
    problems += [
        f"{printable_path(path)}: its name is not UTF-8. It is read, but rename it before writing to it."
        for path in readers
        if printable_path(path) != path
    ]
    rows = [row for stem in stems for row in _rows(stem, export_sidecars, found)]
    schema = {column: ITEM_SCHEMA.get(column, pl.String()) for column in _COLUMNS}
    return Table(_frame(rows, schema), printable_path(name), problems=problems)


def _rows(stem: _Stem, export_sidecars: Mapping[str, list[str]], found: Scan) -> Iterator[tuple[object, ...]]:
    def accounts(paths: Sequence[str]) -> list[Metadata]:
        return [found.metadata[path] for path in paths]

    files = [
        SameStemFile(
            split_name(path)[1], accounts(own), found.metadata[path], accounts(export_sidecars.get(path, ()))
        )
        for path, own in stem.media.items()
    ]
    described = describe(files, accounts(stem.shared_sidecars))
    for (path, own), metadata in zip(stem.media.items(), described, strict=True):
        stats = [found.stats[file] for file in (path, *own, *stem.shared_sidecars) if file in found.stats]
        yield (
            printable_path(path),
            fingerprint_of(stats),
            OWNER,
            printable_path(stem.label),
            "\0".join(as_tags(metadata)) or None,
            *_as_read(metadata),
            *(metadata.position or (None, None)),
        )


def _frame(rows: Sequence[tuple[object, ...]], schema: dict[str, pl.DataType]) -> pl.DataFrame:
    """Tags come joined, as Polars splits texts far quicker than it takes lists."""
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    frame = pl.DataFrame(dict(zip(schema, columns, strict=True)), schema=schema | {"tags": pl.String()})
    return frame.with_columns(pl.col("tags").str.split("\0").fill_null(NO_TAGS))


def _pair_takeout(listings: Sequence[Listing]) -> dict[str, str]:
    """A large export comes as several archives, which may part a photo from its JSON."""
    albums = defaultdict[tuple[str, ...], dict[str, TakeoutNames]](dict)
    for listing in listings:
        if jsons := [name for name in listing.names if split_name(name)[1] == ".json"]:
            albums[_album_key(listing)][listing.prefix] = TakeoutNames(jsons)
    pairs = {}
    for listing in listings if albums else ():
        parts = sorted(albums[_album_key(listing)].items(), key=lambda part: part[0] != listing.prefix)
        for name in filter(is_media, listing.names if parts else ()):
            found = (prefix + json for prefix, names in parts if (json := names.json_for(name)))
            if exported := next(found, None):
                pairs[listing.prefix + name] = exported
    return pairs


def _album_key(listing: Listing) -> tuple[str, ...]:
    """Alike for `Takeout 1/Google Photos/Rome` and `Takeout 2/Google Photos/Rome`."""
    parts = Path(listing.prefix).parts
    is_in_takeout = len(parts) > 2 and "google" in parts[-2].lower()
    return parts[-1:] if is_in_takeout else parts


def _pair_flickr(listings: Sequence[Listing]) -> dict[str, str]:
    jsons = {
        photo_id: listing.prefix + name
        for listing in listings
        for name in listing.names
        if (photo_id := flickr.id_of_json(name))
    }
    return {
        listing.prefix + name: jsons[photo_id]
        for listing in (listings if jsons else ())
        for name in filter(is_media, listing.names)
        for photo_id in flickr.ids_of_media(name)
        if photo_id in jsons
    }


def _read_export_sidecar(records: Callable[[bytes, str], list[Record]], path: str) -> Metadata:
    """Nothing for an album's file, or another program's."""
    name = printable_path(path)
    try:
        found = records(Path(path).read_bytes(), name)
    except OSError as error:
        return Metadata(problems=(f"{name} cannot be read: {error.strerror}.",))
    except InputError as error:
        return Metadata(problems=(str(error),))
    return _as_metadata(found[0], Path(path).name) if found else Metadata()


def _as_metadata(record: Record, json_name: str) -> Metadata:
    # Takeout's title is usually the file's name, which is read already.
    is_file_name = (
        record.title and is_media(record.title) and json_name.startswith(split_name(record.title)[0])
    )
    # A service that finds no time in a file gives that of the upload.
    is_upload_time = record.taken and record.uploaded and abs(record.taken - record.uploaded) < _UPLOAD_SLACK
    return Metadata(
        title=None if is_file_name else record.title,
        description=record.description,
        keywords=(*record.tags, *record.machine_tags),
        taken=record.taken,
        utc_offset=record.utc_offset,
        position=record.position,
        is_time_fallback=bool(is_upload_time and record.utc_offset == 0),
    )


EXPORT_KINDS = (
    ExportKind(_pair_takeout, partial(_read_export_sidecar, takeout.records)),
    ExportKind(_pair_flickr, partial(_read_export_sidecar, flickr.account_records)),
)
