"""The metadata of one file. A file that cannot be read gives `problems`, not an error."""

import os
from pathlib import Path

from wherefrom.errors import InputError
from wherefrom.formats.media.endings import SIDECAR_ENDING, VIDEO_CONTAINERS, VIDEO_ENDINGS, split_name
from wherefrom.formats.media.record import ESTIMATE_MARK, Metadata, merged
from wherefrom.formats.media.sidecars import sidecars_of
from wherefrom.formats.media.wholeness import is_cut_short

__all__ = ["ESTIMATE_MARK", "Metadata", "printable_path", "read_file", "read_media"]


def read_media(path: Path) -> Metadata:
    """A photo or video with its sidecars. `position` is real, and `estimate` is one that we wrote."""
    path = path.absolute()
    return merged([read_file(str(file)) for file in (*sidecars_of(path), path)])


def read_file(path: str) -> Metadata:
    """What one photo, video or sidecar says by itself. `path` is absolute."""
    try:
        return _read(path)
    except OSError as error:
        return Metadata(problems=(f"{printable_path(path)} cannot be read: {error.strerror}.",))
    except InputError as error:
        return Metadata(problems=(f"{printable_path(path)} cannot be read: {error}.",))


def printable_path(path: str) -> str:
    r"""With `\xe9` for each byte of the name that is not UTF-8."""
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def _read(path: str) -> Metadata:
    from wherefrom.formats.media.images import read_gif, read_packet, read_photo

    ending = split_name(path)[1]
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs a tenth of the reading)
        size = os.fstat(file.fileno()).st_size
        if not size:
            raise InputError("the file is empty")
        is_cut = ending != SIDECAR_ENDING and is_cut_short(file, size)
        if ending == SIDECAR_ENDING:
            found = read_packet(file.read())
        elif ending in VIDEO_ENDINGS:
            from wherefrom.formats.media.videos import read_video

            found = read_video(file, size, VIDEO_CONTAINERS[ending])
        else:
            found = read_gif(path) if ending == ".gif" else read_photo(path)
    if not (is_cut or found.problems):
        return found
    # What only looks like a position does not matter beside one that was read.
    faults = ("is cut short; its metadata was read",) * is_cut + (() if found.position else found.problems)
    return found._replace(problems=tuple(f"{printable_path(path)} {fault}." for fault in faults))
