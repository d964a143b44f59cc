"""Google Takeout: a JSON file for each photo, and which file describes which."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from wherefrom.errors import InputError
from wherefrom.formats.exports import (
    Record,
    as_table,
    documents,
    field,
    members,
    number,
    opens_as_json,
    since_1970,
    text,
)
from wherefrom.formats.table import Table

_COLUMNS = ("title", "description", "tags", "taken", "utc_offset", "uploaded", "latitude", "longitude")
_OWN_KEYS = re.compile(r'"(?:photoTakenTime|albumData|date)"\s*:\s*\{\s*"(?:timestamp|formatted|title)"')

_CLIPPED_TO = 46
_SUFFIX = ".supplemental-metadata"
_COUNTED = re.compile(r"(.*?)(\(\d+\))?")
# What Google Photos adds to the name of an edited copy, in the account's language.
_EDITED = (
    *("edited", "bearbeitet", "modifié", "editado", "ha editado", "editat", "editada", "modificato"),
    *("bewerkt", "edytowane", "redigerad", "redigeret", "redigert", "muokattu", "upraveno", "szerkesztett"),
    *("düzenlendi", "изменено", "編集済み", "수정됨", "已修改", "已編輯", "effects", "smile", "mix"),
)
_MOTION_ENDINGS = ("mp4", "mov", "mp")
_STILL_ENDINGS = ("heic", "jpg", "jpeg", "mp.jpg")


def recognise(head: str) -> bool:
    return opens_as_json(head) and bool(_OWN_KEYS.search(head)) and _is_from_google(head)


def read(data: bytes, name: str) -> Table:
    if not (found := records(data, name)):
        raise InputError(f"{name} describes a Google Photos album, not a photo. Give its folder instead.")
    return as_table(found, name, _COLUMNS)


def records(data: bytes, name: str) -> list[Record]:
    """None for an album's file. Its name is in the user's language, so it is known by its content."""
    return [_record(photo) for photo in documents(data, name) if field(photo, "photoTakenTime")]


def _is_from_google(head: str) -> bool:
    """A `date` with a `timestamp` could be anyone's."""
    return any(f'"{key}"' in head for key in ("photoTakenTime", "albumData", "access", "geoData"))


def _record(photo: object) -> Record:
    taken = since_1970(field(photo, "photoTakenTime", "timestamp"))
    record = Record(
        title=text(field(photo, "title")),
        description=text(field(photo, "description")),
        taken=taken,
        utc_offset=0 if taken else None,
        uploaded=since_1970(field(photo, "creationTime", "timestamp")),
    ).with_tags(map(text, members(field(photo, "tags"))))
    for key in ("geoDataExif", "geoData"):  # the later wins: it holds the user's correction
        record = record.at(number(field(photo, key, "latitude")), number(field(photo, key, "longitude")))
    return record


class TakeoutNames:
    """The JSON files of one folder.

    >>> TakeoutNames(["IMG.jpg.json", "IMG.jpg(1).json"]).json_for("IMG(1).jpg")
    'IMG.jpg(1).json'
    """

    def __init__(self, json_names: Iterable[str]) -> None:
        self._names = {_comparable(name).removesuffix(".json"): name for name in sorted(json_names)}
        # The suffix may be cut anywhere, and some tools cut it shorter than Google does.
        for key, name in list(self._names.items()):
            base, counter = _split_counter(key)
            media, dot, rest = base.rpartition(".")
            if dot and _SUFFIX.startswith(dot + rest):
                self._names.setdefault(media + counter, name)

    def json_for(self, media_name: str) -> str | None:
        for name, counter in _originals(_comparable(media_name)):
            # Clipped of its counter, a second photo would take the JSON of the first.
            loses_counter = not counter and re.search(r"\d\)", name[_CLIPPED_TO - 1 :])
            for base in (name,) if loses_counter else (name, name[:_CLIPPED_TO]):
                if found := self._names.get(base + counter):
                    return found
        return None


def _originals(name: str) -> Iterator[tuple[str, str]]:
    """The names, each with a counter, under which the file may have been uploaded: the likeliest first."""
    stem, _, ending = name.rpartition(".")
    uncounted, counter = _split_counter(stem)
    # `IMG(1).jpg` may be the user's own name.
    stems = [(stem, ""), (uncounted, counter)] if counter else [(stem, "")]
    if unedited := _unedited(uncounted):
        stems += [(unedited + counter, ""), (unedited, counter), _split_counter(unedited)]
    # A live photo's clip shares the JSON of its still, and an edit of a HEIC is a JPEG.
    borrowed = _STILL_ENDINGS if unedited or ending in _MOTION_ENDINGS else ()
    for each_ending in (*(f".{each}" for each in (ending, *borrowed)), ""):
        for each_stem, each_counter in stems:
            yield each_stem + each_ending, each_counter


def _unedited(stem: str) -> str | None:
    original, _, mark = stem.rpartition("-")
    is_clipped = len(stem) >= _CLIPPED_TO
    is_edit = mark in _EDITED or (is_clipped and any(word.startswith(mark) for word in _EDITED))
    return original if is_edit else None


def _split_counter(stem: str) -> tuple[str, str]:
    match = _COUNTED.fullmatch(stem)
    return (match[1], match[2] or "") if match else (stem, "")


def _comparable(name: str) -> str:
    """macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name).lower()
