"""A file as blocks of whole lines, so that one of any size is read in bounded memory."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from wherefrom.errors import InputError
from wherefrom.formats.decoding import Decoded, Encoding, decode

_HEAD_BYTES = 256_000
# In these a line break is more than one byte, so they cannot be cut before decoding.
_WIDE_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)


@dataclass(frozen=True)
class Block:
    data: bytes
    name: str
    is_last: bool = True
    encoding: Encoding = field(default_factory=Encoding, compare=False)

    @cached_property
    def decoded(self) -> Decoded:
        return decode(self.data, self.name, self.encoding)

    @property
    def text(self) -> str:
        """Without the marks that some editors put at either end, and ending in a line break."""
        text = self.decoded.text.lstrip("\ufeff").rstrip("\x1a")
        return text if text.endswith(("\n", "\r")) else text + "\n"

    def head(self) -> str:
        """The first lines; none if they are not text."""
        end = self.data.find(b"\n", _HEAD_BYTES) + 1
        whole = not end or self.data.startswith(_WIDE_MARKS)
        try:
            return (self if whole else Block(self.data[:end], self.name)).text
        except InputError:
            return ""


def whole_lines(chunks: Iterable[bytes], name: str) -> Iterator[Block]:
    """At least one block, however the chunks were cut."""
    chunks, encoding = iter(chunks), Encoding()
    held = next(chunks, b"")
    for chunk in chunks:
        if held.startswith(_WIDE_MARKS):
            held = b"".join((held, chunk, *chunks))
            break
        # A final \r may be half of a \r\n.
        if end := held.rfind(b"\n") + 1 or held.rfind(b"\r", 0, -1) + 1:
            yield Block(held[:end], name, is_last=False, encoding=encoding)
        held = held[end:] + chunk
    yield Block(held, name, encoding=encoding)


def with_plain_breaks(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
