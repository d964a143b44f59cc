"""A record of arrays that grows on disk, and is then mapped."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from wherefrom.errors import OutputError
from wherefrom.resources import ScratchFolder
from wherefrom.storage.locations import CACHE_VARIABLE, cache_root
from wherefrom.storage.records import RecordWriter, read_record

_Record = TypeVar("_Record", bound=tuple[object, ...])


class ScratchRecord(Generic[_Record]):
    def __init__(self, kind: type[_Record], folder: ScratchFolder) -> None:
        self._kind, self._folder = kind, folder
        self._writer = RecordWriter(folder.path)

    def append(self, piece: _Record) -> None:
        self._writer.append(record=piece)

    def finished(self) -> _Record:
        """After at least one piece. The files last as long as the record's first array."""
        record = read_record(self._folder.path / "record", self._kind)
        weakref.finalize(record[0], lambda _: None, self._folder)
        return record


@contextmanager
def scratch_record(kind: type[_Record]) -> Iterator[ScratchRecord[_Record]]:
    """`kind` is a named tuple of arrays."""
    parent = cache_root() / "scratch"
    try:
        yield ScratchRecord(kind, ScratchFolder(parent))
    except OSError as error:
        raise OutputError(
            f"Cannot write in {parent}: {error.strerror}. Free some space, or set {CACHE_VARIABLE} to "
            "another folder."
        ) from error
