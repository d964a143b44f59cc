"""The boxes that MP4, MOV, HEIC and AVIF files are made of."""

from collections.abc import Iterator
from typing import IO, NamedTuple


class Box(NamedTuple):
    kind: bytes
    start: int
    """Of its contents."""
    end: int


def boxes(file: IO[bytes], start: int, end: int) -> Iterator[Box]:
    """Those at one level. The last claims to pass `end` if the file is cut short."""
    while start + 8 <= end:
        file.seek(start)
        head = file.read(16)
        size, head_size = int.from_bytes(head[:4]), 8
        if size == 1:
            size, head_size = int.from_bytes(head[8:]), 16
        size = size or end - start
        if size < head_size:
            return
        yield Box(head[4:8], start + head_size, start + size)
        start += size
