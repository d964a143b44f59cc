"""Cuts items' text into folded words, keeping how each was written and what stood before it."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.hashing import code_points, keys_between
from wherefrom.core.kernels import Array, frozen, kernel
from wherefrom.text import letters
from wherefrom.text.letters import TAG_BREAK, cleaner

TAGS, PLACE, TITLE, FOLDER, DESCRIPTION = range(5)
FIELDS = 5
MAX_WORDS = 250  # read from each field

# What stands before a word, weakest first. Names and terms run across SPACE alone.
SPACE, COMMA, STOP, BREAK = range(4)
# How a word was written.
CAPITAL, ALL_CAPITALS, NUMBER, UNSPACED = 1, 2, 4, 8

_SEPARATOR = ord(TAG_BREAK)
_FIELD_TEXTS = [
    pl.concat_list("tags", "machine_tags").list.join(TAG_BREAK),
    pl.concat_str(
        "location",
        pl.when(pl.col("verbatim_location").ne_missing(pl.col("location"))).then("verbatim_location"),
        *("city", "county", "island", "state", "country", "water_body"),
        separator=", ",
        ignore_nulls=True,
    ),
    pl.col("title"),
    # Commas, so that a folder called Family is not taken for a keyword branch of people.
    pl.col("folder").str.replace_all("/", ", ", literal=True),
    pl.col("description"),
]
_field_texts = cleaner(pl.concat(_FIELD_TEXTS))  # every row's first field, then every row's second
_LEFT_OPEN = re.compile(rf"\([^(){TAG_BREAK}]*(?={TAG_BREAK})")  # as in `Frankfurt (Oder`


class Words(NamedTuple):
    text: Array  # code points as written
    letters: Array  # code points folded, with nothing between words
    first: Array  # offsets: the words of each row
    letter: Array  # offsets: the letters of each word
    start: Array  # each word's span in `text`
    end: Array
    field: Array
    gap: Array  # has one more entry, so that every word has a gap after it
    shape: Array

    @property
    def keys(self) -> Array:
        return keys_between(self.letters, self.letter)

    @property
    def row_keys(self) -> Array:
        """A key for all the words of each row, run together."""
        return keys_between(self.letters, self.letter[self.first])

    def quote(self, first_word: Array, end_word: Array) -> Array:
        """Runs of words as they were written."""
        joined = (
            _spans(self.text, self.start[first_word], self.end[end_word - 1]).tobytes().decode("utf-32-le")
        )
        return np.array(_LEFT_OPEN.sub(r"\g<0>)", joined).split(TAG_BREAK)[:-1], object)


def item_words(items: pl.DataFrame) -> Words:
    return _words(_field_texts(items), FIELDS)


def name_words(names: pl.Series) -> Words:
    """Each name as a row of its own."""
    return _words(names, 1)


def _words(texts: pl.Series, fields: int) -> Words:
    text, bounds = code_points(texts)
    folded, *rest = _cut(text, bounds, fields, *letters.tables_for(text))
    return Words(text, frozen(folded), *rest)


@kernel
def _cut(text: Array, bounds: Array, fields: int, kinds: Array, folded: Array) -> tuple[Array, ...]:
    rows = (len(bounds) - 1) // fields
    room = len(text) + 1
    plain = np.empty(room * letters.MAX_FOLDED, np.uint32)
    first = np.empty(rows + 1, np.int64)
    letter, start, end = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    field_of, gaps, shapes = np.empty(room, np.uint8), np.empty(room, np.uint8), np.empty(room, np.uint8)
    word = written = 0
    for row in range(rows):
        first[row] = word
        for field in range(fields):
            at, stop = bounds[field * rows + row], bounds[field * rows + row + 1]
            gap, limit = BREAK, word + MAX_WORDS
            while at < stop and word < limit:
                opening = kinds[text[at]]
                if opening > letters.UNSPACED:
                    if opening == letters.HYPHEN:  # "Saint-Malo" is one name; "Ohio--Toledo" is two
                        if at + 1 < stop and kinds[text[at + 1]] > letters.MARK:
                            gap = max(gap, COMMA)
                    elif opening == letters.DOT:  # "St. Louis" and "D.C." are not cut at their dots
                        if word > 0 and written - letter[word - 1] > 2:
                            gap = max(gap, STOP)
                    elif opening >= letters.COMMA:
                        gap = max(gap, COMMA + opening - letters.COMMA)
                    at += 1
                    continue
                letter[word], start[word], field_of[word], gaps[word] = written, at, field, gap
                lower = False
                while at < stop:
                    this = kinds[text[at]]
                    if this != letters.MARK:
                        same = this == opening or max(this, opening) <= letters.UPPER
                        if at > start[word] and (not same or this == letters.UNSPACED):
                            break
                        lower |= this == letters.LOWER
                        for part in range(letters.MAX_FOLDED):
                            if folded[text[at], part] == 0:
                                break
                            plain[written] = folded[text[at], part]
                            written += 1
                    at += 1
                end[word] = at
                shapes[word] = (
                    (opening == letters.UPPER) * (CAPITAL + ALL_CAPITALS * (not lower))
                    + (opening == letters.DIGIT) * NUMBER
                    + (opening == letters.UNSPACED) * UNSPACED
                )
                word, gap = word + 1, SPACE
    first[rows], letter[word], gaps[word] = word, written, BREAK
    return (
        plain[:written],
        first,
        letter[: word + 1],
        start[:word],
        end[:word],
        field_of[:word],
        gaps[: word + 1],
        shapes[:word],
    )


@kernel
def _spans(text: Array, start: Array, end: Array) -> Array:
    size = 0
    for span in range(len(start)):
        size += end[span] - start[span] + 1
    joined = np.empty(size, np.uint32)
    written = 0
    for span in range(len(start)):
        for at in range(start[span], end[span]):
            joined[written] = text[at]
            written += 1
        joined[written] = _SEPARATOR
        written += 1
    return joined
