"""Cleaning an item's text, and folding case and accents away from each character."""

import html
import unicodedata
from collections.abc import Callable

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array

TAG_BREAK = "\x1f"
MAX_CHARACTERS = 10_000  # read from each field

# The kinds of character. Those up to UNSPACED make words; the others stand between them.
LOWER, UPPER, DIGIT, UNSPACED, MARK, SPACE, HYPHEN, DOT, COMMA, STOP, BREAK = range(1, 12)
MAX_FOLDED = 3

_PUNCTUATION = {
    **dict.fromkeys("'’‘`´ʻʼʿʾ_+", SPACE),
    **dict.fromkeys("-‐‑", HYPHEN),
    ".": DOT,
    **dict.fromkeys(',/|\\>()[]–—:@"“”«»、・·،&', COMMA),
    **dict.fromkeys("\x1f#", BREAK),
}
# Letters that Unicode does not take apart into a base and an accent.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h", "臺": "台"}
)
_UNSPACED_SCRIPTS = (
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "HALFWIDTH KATAKANA",
    "IDEOGRAPHIC",
    "THAI",
    "LAO ",
    "KHMER",
)

# Filled in as characters are met: doing all of Unicode would slow every start.
_kinds = np.zeros(0x110000, np.uint8)
_folded = np.zeros((0x110000, MAX_FOLDED), np.uint32)

PEOPLE_BRANCHES = (
    "people|persons?|personen|personnes|personas|persone|pessoas|mensen|who|faces?|names?"
    "|family|familie|famille|familia|famiglia|friends|pets"
)
_NOISE = "|".join(
    [
        r"</?[a-zA-Z][^<>]*>",
        r"(?:https?://|www\.)[^\s\x1f]+",
        # A branch of people's names in a keyword tree.
        rf"(?:^|[\x1f,;]) *(?i-u:{PEOPLE_BRANCHES}) *[|/>\\][^\x1f,;]*",
        # The names that cameras give to files, and their endings.
        r"(?i-u:\b_?(?:img[ap]?|mg|dsc[fn]?|dcp|pict?|cimg|pxl|gopr|mvi|vid|dji|sam|p)[-_ ]?[0-9]{3,})",
        r"(?i-u:\b_?(?:img|dsc[fn]?)[-_ ]?[0-9]*\b)",
        r"(?i-u:\.(?:jpe?g|png|tiff?|heic|gif|webp|cr[23]|nef|dng|arw|mp4|mov)\b)",
    ]
)
_ENTITY = r"&#?[0-9A-Za-z]{2,8};"


def cleaner(texts: pl.Expr) -> Callable[[pl.DataFrame], pl.Series]:
    """A function that gives those texts, cleaned. Each Polars query takes time, so it usually makes one."""
    cut = texts.str.slice(0, MAX_CHARACTERS)
    query = cut.str.replace_all(_NOISE, TAG_BREAK).alias("text"), cut.str.contains(_ENTITY).alias("escaped")

    def cleaned(rows: pl.DataFrame) -> pl.Series:
        found = rows.select(query)
        if not found["escaped"].any():
            return found["text"]
        written = rows.select(cut).to_series()
        entities = written.filter(found["escaped"]).str.extract_all(_ENTITY).explode().unique().to_list()
        written = written.str.replace_many(entities, [html.unescape(entity) for entity in entities])
        return written.str.replace_all(_NOISE, TAG_BREAK)

    return cleaned


def tables_for(text: Array) -> tuple[Array, Array]:
    """Each code point's kind, and its folded letters padded with zeros. Both cover all of `text`."""
    beyond_ascii = text[text > 127]
    _learn(list(set(beyond_ascii[_kinds[beyond_ascii] == 0].tolist())))
    return _kinds, _folded


def _fold(character: str) -> str:
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(part for part in parts if not unicodedata.combining(part)).translate(_PLAIN)[:MAX_FOLDED]


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    for form in (character, unicodedata.normalize("NFKC", character)):
        if form in _PUNCTUATION:
            return _PUNCTUATION[form]
    if category == "Cf" or not _fold(character) or "VARIATION" in unicodedata.name(character, ""):
        return MARK
    if category == "Nd":
        return DIGIT
    if category[0] not in "LM":
        return SPACE if category == "Zs" else STOP
    if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return UNSPACED
    return UPPER if category in ("Lu", "Lt") else LOWER


def _learn(codes: list[int]) -> None:
    for code in codes:
        folded = [ord(letter) for letter in _fold(chr(code))]
        _folded[code, : len(folded)] = folded
        _kinds[code] = _kind(chr(code))  # last, as other threads take it to mean "learned"


_learn(list(range(128)))
