"""The files of a library, folder by folder, and which are photos and videos."""

import os
import re
from collections import deque
from dataclasses import dataclass

# Thumbnails, caches and bins.
_SKIPPED_FOLDER = re.compile(
    r"(?i)@eaDir|@__thumb|@Recycle|@Recently-Snapshot|#recycle|#snapshot|\$RECYCLE\.BIN|__MACOSX|lost\+found"
    r"|System Volume Information|CaptureOne|iPod Photo Cache|.*\.(?:lrdata|lrcat-data|lrlibrary)"
)
_APPLE_LIBRARIES = (".photoslibrary", ".photolibrary", ".aplibrary")
_APPLE_ORIGINALS = ("originals", "masters")
_CACHE_TAG = "CACHEDIR.TAG"

RAW_ENDINGS = frozenset((".arw", ".cr2", ".cr3", ".crw", ".dng", ".mrw", ".nef", ".nrw")).union(
    (".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srf", ".srw")
)
_PHOTO_ENDINGS = RAW_ENDINGS.union(
    (".avif", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".jxl"),
    (".png", ".psd", ".tif", ".tiff", ".webp"),
)
# With FFmpeg's name for each container.
VIDEO_CONTAINERS = {
    **dict.fromkeys((".3g2", ".3gp", ".m4v", ".mov", ".mp4"), "mov"),
    **dict.fromkeys((".m2ts", ".mts"), "mpegts"),
    **dict.fromkeys((".mkv", ".webm"), "matroska"),
    **dict.fromkeys((".mpeg", ".mpg"), "mpeg"),
    ".avi": "avi",
    ".wmv": "asf",
}
VIDEO_ENDINGS = frozenset(VIDEO_CONTAINERS)
MEDIA_ENDINGS = _PHOTO_ENDINGS | VIDEO_ENDINGS
SIDECAR_ENDING = ".xmp"
ARCHIVE_ENDINGS = (".zip", ".tgz", ".tar", ".tar.gz", ".7z", ".rar")


@dataclass(frozen=True)
class Listing:
    """One folder's files, of every kind but hidden ones."""

    prefix: str
    """Its absolute path, ending in a separator: `prefix + name` is a file's path."""
    names: list[str]


def walk(root: str) -> tuple[list[Listing], list[str]]:
    """The folders at and below an absolute path, in order, and the problems met. Each is visited once."""
    listings, problems = [], []
    seen, waiting = set[tuple[int, int]](), deque([root])
    while waiting:
        folder = waiting.popleft()
        try:
            stat = os.stat(folder)  # noqa: PTH116
            if stat.st_ino and (stat.st_dev, stat.st_ino) in seen:
                continue
            seen.add((stat.st_dev, stat.st_ino))
            listing, subfolders = list_folder(folder)
        except OSError as error:
            problems.append(f"{printable_path(folder)} cannot be read: {error.strerror}.")
            continue
        if _CACHE_TAG in listing.names and folder != root:
            continue
        listings.append(listing)
        for entry in subfolders:
            if not _is_skipped(entry.name, folder):
                # Links go last, so that a folder is known by its real name.
                (waiting.append if entry.is_symlink() else waiting.appendleft)(entry.path)
    return sorted(listings, key=lambda listing: listing.prefix), problems


def list_folder(folder: str) -> tuple[Listing, list[os.DirEntry[str]]]:
    names, subfolders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_file(follow_symlinks=False):
                names.append(entry.name)
            elif os.path.isdir(entry):  # noqa: PTH112 (unlike the entry's own, it survives a link to itself)
                subfolders.append(entry)
            elif os.path.isfile(entry) or not os.path.exists(entry):  # noqa: PTH110, PTH113
                names.append(entry.name)  # a broken link is listed, to be named
    subfolders.sort(key=lambda entry: entry.name)
    return Listing(folder.rstrip(os.sep) + os.sep, sorted(names)), subfolders


def _is_skipped(name: str, parent: str) -> bool:
    if parent.endswith(_APPLE_LIBRARIES):
        return name.lower() not in _APPLE_ORIGINALS
    return bool(_SKIPPED_FOLDER.fullmatch(name))


def printable_path(path: str) -> str:
    r"""With `\xe9` for each byte of the name that is not UTF-8."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def split_name(name: str) -> tuple[str, str]:
    """A file name's stem, and its ending in lower case. Many times quicker than a `Path`."""
    stem, dot, ending = name.rpartition(".")
    return (stem, dot + ending.lower()) if dot else (name, "")


def is_media(name: str) -> bool:
    return split_name(name)[1] in MEDIA_ENDINGS
