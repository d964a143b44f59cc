"""What each character is, and what is left of it when case and accents are folded away."""

import unicodedata

import numpy as np

from wherefrom.kernels import Array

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


def tables_for(text: Array) -> tuple[Array, Array]:
    """Each code point's kind, and its folded letters padded with zeros. Both cover all of `text`."""
    beyond_ascii = text[text > 127]
    _learn(list(set(beyond_ascii[_kinds[beyond_ascii] == 0].tolist())))
    return _kinds, _folded
