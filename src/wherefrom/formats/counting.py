"""Counting the bytes that are read from a file, before any decompression."""

import io
from collections.abc import Callable
from typing import IO, Any, cast


def counted(stream: IO[bytes], advance: Callable[[int], None]) -> IO[bytes]:
    return cast(IO[bytes], _Counted(stream, advance))


class _Counted(io.RawIOBase):
    def __init__(self, stream: Any, advance: Callable[[int], None]) -> None:
        self._stream = stream
        self._advance = advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self._advance(count)
        return count
