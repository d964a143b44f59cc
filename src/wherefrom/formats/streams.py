"""A file's bytes: decompressed, decoded, and cut into blocks of lines or parsed as XML."""

import io
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NoReturn, cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from wherefrom.errors import InputError

_CODE_PAGES = {
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp932": "Shift-JIS",
}

_HEAD_BYTES = 256_000
# In these a line break is more than one byte, so they cannot be cut before decoding.
_WIDE_BOMS = (BOM_UTF16_LE, BOM_UTF16_BE, BOM_UTF32_BE)

COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstandard"}
_SIGNATURES = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma", b"\x28\xb5\x2f\xfd": "zstandard"}


@dataclass(frozen=True)
class Decoded:
    text: str
    plain_utf8: bool
    notes: list[str]


@dataclass
class Encoding:
    """What a file's blocks have shown so far, so that a short last one is read like the rest."""

    codec: str = "utf-8"


def decode(data: bytes, name: str, encoding: Encoding | None = None) -> Decoded:
    encoding = encoding or Encoding()
    try:
        text = data.decode(encoding.codec)
    except UnicodeDecodeError as error:
        import chardet

        # Only the opening of what it is given is judged, and a file may open with much plain ASCII.
        sample = data[data.rfind(b"\n", 0, error.start) + 1 :]
        codec = chardet.detect(
            sample, include_encodings=["utf-16", "utf-32", *_CODE_PAGES], compat_names=False
        )["encoding"]
        try:
            text = data.decode(codec or "utf-8")
        except UnicodeDecodeError:
            raise _not_text(name) from None
        encoding.codec = codec or "utf-8"
    # UTF-16 without its byte-order mark passes for UTF-8 with a NUL beside each letter.
    if "\0" in text[:2]:
        raise _not_text(name)
    page = _CODE_PAGES.get(encoding.codec)
    return Decoded(
        text.removeprefix("\ufeff"),
        plain_utf8=encoding.codec == "utf-8" and not text.startswith("\ufeff"),
        notes=[f"{name}: read as {page}; if letters look wrong, save it again as UTF-8"] if page else [],
    )


def _not_text(name: str) -> InputError:
    known = ", ".join(_CODE_PAGES.values())
    return InputError(f"{name} is not text in UTF-8, UTF-16, {known}. Save it again as UTF-8.")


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
        whole = not end or self.data.startswith(_WIDE_BOMS)
        try:
            return (self if whole else Block(self.data[:end], self.name)).text
        except InputError:
            return ""


def whole_lines(chunks: Iterable[bytes], name: str) -> Iterator[Block]:
    """At least one block, however the chunks were cut."""
    chunks, encoding = iter(chunks), Encoding()
    held = next(chunks, b"")
    for chunk in chunks:
        if held.startswith(_WIDE_BOMS):
            held = b"".join((held, chunk, *chunks))
            break
        # A final \r may be half of a \r\n.
        if end := held.rfind(b"\n") + 1 or held.rfind(b"\r", 0, -1) + 1:
            yield Block(held[:end], name, is_last=False, encoding=encoding)
        held = held[end:] + chunk
    yield Block(held, name, encoding=encoding)


def with_plain_breaks(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def decompressed_chunks(stream: IO[bytes], name: str, size: int) -> Iterator[bytes]:
    """The stream's bytes, unpacked if they are compressed, `size` at a time or all at once for -1."""
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    try:
        opening = buffered.peek()
        library = next((library for mark, library in _SIGNATURES.items() if opening.startswith(mark)), None)
        if library is None:
            yield from iter(partial(buffered.read, size), b"")
            return
        unpacked = import_module(library).open(buffered, "rb")
        try:
            yield from iter(partial(unpacked.read, size), b"")
        except Exception as error:  # each library has its own errors
            raise InputError(f"{name} is damaged or cut short: {error}") from error
    finally:
        if not buffered.closed:
            buffered.detach()  # or it would close standard input


@contextmanager
def open_for_writing(path: Path, compression: str) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if not compression:
            yield file
            return
        with import_module(COMPRESSORS[compression]).open(file, "wb") as stream:
            yield stream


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


def parse_tree(data: bytes, name: str) -> Element:
    builder = TreeBuilder()
    parse_events(data, name, start=builder.start, text=builder.data, end=builder.end)
    return builder.close()


def parse_events(
    data: bytes,
    name: str,
    *,
    start: Callable[[str, dict[str, str]], object],
    text: Callable[[str], object],
    end: Callable[[str], object],
) -> None:
    """Raises `InputError` at the first fault, having reported all that came before it."""

    def refuse_entity(*declaration: object) -> NoReturn:
        raise InputError(f"{name} declares XML entities, which can expand without limit and are refused.")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse_entity
    parser.StartElementHandler = lambda tag, attributes: start(_local_name(tag), attributes)
    parser.EndElementHandler = lambda tag: end(_local_name(tag))
    parser.CharacterDataHandler = text
    try:
        parser.Parse(data.lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two for unknown encodings
        raise InputError(f"{name} is not well-formed XML: {error}.") from error


@lru_cache(maxsize=256)
def _local_name(tag: str) -> str:
    return tag.rpartition(":")[2].lower()
