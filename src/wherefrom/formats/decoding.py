"""Bytes to text."""

from dataclasses import dataclass

from wherefrom.errors import InputError

_CODE_PAGES = {
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp932": "Shift-JIS",
}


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
        telling = data[data.rfind(b"\n", 0, error.start) + 1 :]
        codec = chardet.detect(
            telling, include_encodings=["utf-16", "utf-32", *_CODE_PAGES], compat_names=False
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
