"""The JSON files of an export, paired with the photos that they describe."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path

from wherefrom.errors import InputError
from wherefrom.formats.exports import flickr_account, takeout
from wherefrom.formats.exports.record import Record
from wherefrom.formats.exports.takeout_names import TakeoutNames
from wherefrom.formats.media.companions import CompanionKind
from wherefrom.formats.media.endings import is_media, split_name
from wherefrom.formats.media.metadata import Metadata, printable_path
from wherefrom.formats.media.walking import Listing

_UPLOAD_SLACK = timedelta(minutes=1)


def _pair_takeout(listings: Sequence[Listing]) -> dict[str, str]:
    """A large export comes as several archives, which may part a photo from its JSON."""
    albums = defaultdict[tuple[str, ...], dict[str, TakeoutNames]](dict)
    for listing in listings:
        if jsons := [name for name in listing.names if split_name(name)[1] == ".json"]:
            albums[_album(listing)][listing.prefix] = TakeoutNames(jsons)
    pairs = {}
    for listing in listings if albums else ():
        parts = sorted(albums[_album(listing)].items(), key=lambda part: part[0] != listing.prefix)
        for name in filter(is_media, listing.names if parts else ()):
            found = (prefix + json for prefix, names in parts if (json := names.json_for(name)))
            if companion := next(found, None):
                pairs[listing.prefix + name] = companion
    return pairs


def _album(listing: Listing) -> tuple[str, ...]:
    """Alike for `Takeout 1/Google Photos/Rome` and `Takeout 2/Google Photos/Rome`."""
    parts = Path(listing.prefix).parts
    is_in_takeout = len(parts) > 2 and "google" in parts[-2].lower()
    return parts[-1:] if is_in_takeout else parts


def _pair_flickr(listings: Sequence[Listing]) -> dict[str, str]:
    jsons = {
        photo_id: listing.prefix + name
        for listing in listings
        for name in listing.names
        if (photo_id := flickr_account.id_of_json(name))
    }
    return {
        listing.prefix + name: jsons[photo_id]
        for listing in (listings if jsons else ())
        for name in filter(is_media, listing.names)
        for photo_id in flickr_account.ids_of_media(name)
        if photo_id in jsons
    }


def _read(records: Callable[[bytes, str], list[Record]], path: str) -> Metadata:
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


COMPANION_KINDS = (
    CompanionKind(_pair_takeout, partial(_read, takeout.records)),
    CompanionKind(_pair_flickr, partial(_read, flickr_account.records)),
)
