"""Bytes to text."""

from dataclasses import dataclass

from wherefrom.errors import InputError

# With more code pages on offer, short Western files are mistaken for them.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True)
class Decoded:
    text: str
    plain_utf8: bool
    notes: list[str]


def decode(data: bytes, name: str) -> Decoded:
    from charset_normalizer import from_bytes

    # Judging the text by its look takes some short UTF-8 files for Windows-1252, so the sample is tiny:
    # the first encoding that fits every byte wins.
    match = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, preemptive_behaviour=False
    ).best()
    # UTF-16 without its byte-order mark passes for UTF-8 with a NUL beside each letter.
    if match is None or "\0" in str(match)[:2]:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8.")
    note = f"{name}: read as Windows-1252; if letters look wrong, save it again as UTF-8"
    return Decoded(
        str(match),
        plain_utf8=match.encoding == "utf_8" and not match.bom,
        notes=[note] if match.encoding == "cp1252" else [],
    )
