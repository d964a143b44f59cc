"""What the spelling and surroundings of a run of words say about whether it names a place."""

import numpy as np

from wherefrom.fusion.evidence import Query
from wherefrom.fusion.network import Features
from wherefrom.gazetteer.kinds import WordClass
from wherefrom.kernels import Array, offsets
from wherefrom.text import words as text
from wherefrom.text.compounds import CLOSES_WORD, OPENS_WORD

_FIELDS = {"tags": text.TAGS, "place": text.PLACE, "title": text.TITLE, "description": text.DESCRIPTION}
_GENERIC = WordClass.STREET | WordClass.NATURE | WordClass.BUILDING | WordClass.ADMIN | WordClass.COMPASS
_OWN_CLASSES = {
    "first_name": WordClass.FIRST_NAME,
    "surname": WordClass.SURNAME,
    "jargon": WordClass.PHOTO | WordClass.CALENDAR,
    "generic": _GENERIC,
}
_BEFORE = (
    "FIRST_NAME",
    "SAINT",
    "LOCATIVE",
    "ORIGIN",
    "OF",
    "ARTICLE",
    "STREET",
    "NATURE",
    "BUILDING",
    "COMPASS",
)
_AFTER = ("SURNAME", "STREET", "NATURE", "BUILDING", "ADMIN", "BUSINESS")


def spelling_features(query: Query, row: Array, first_word: Array, end_word: Array, key: Array) -> Features:
    words, lexicon = query.words, query.gazetteer.tables.lexicon
    joined = lexicon.keys.lookup(key)
    field, classes = words.field[first_word], lexicon.classes[joined]
    english, typical = lexicon.english[joined], lexicon.typical[joined]
    return {
        **{f"in_{name}": field == code for name, code in _FIELDS.items()},
        **{f"is_{name}": classes & int(bits) > 0 for name, bits in _OWN_CLASSES.items()},
        "english": english,
        "highest": lexicon.highest[joined],
        "typical": typical,
        "english_only": np.maximum(english - typical, 0),
        "inflected": lexicon.inflected[joined],
        "inflects": np.where(english > 0, (lexicon.inflected[joined] - english + 2).clip(0, 2), 0),
        "opens_phrase": words.gap[first_word] > text.SPACE,
        "closes_phrase": words.gap[end_word] > text.SPACE,
        "capital": words.shape[first_word] & text.CAPITAL > 0,
        "latin": words.letters[words.letter[first_word]] < 0x250,
        "row_words": log1p(words.first[row + 1] - words.first[row]),
    }


def neighbour_features(
    query: Query, first_word: Array, end_word: Array, rest: Array, part: Array
) -> Features:
    """`rest` is the lexicon's entry for what a name is run together with."""
    words, lexicon = query.words, query.gazetteer.tables.lexicon
    known, shape = np.append(query.known, -1), np.append(words.shape, 0)
    joins_before, joins_after = words.gap[first_word] == text.SPACE, words.gap[end_word] == text.SPACE
    before = np.where(part == CLOSES_WORD, rest, np.where(joins_before, known[first_word - 1], -1))
    after = np.where(part == OPENS_WORD, rest, np.where(joins_after, known[end_word], -1))
    before_classes, after_classes = lexicon.classes[before], lexicon.classes[after]

    # Capitals mean something only in a field that has both kinds of word.
    opens_field = np.ones(len(words.field) + 1, np.bool_)
    opens_field[1:-1] = words.field[1:] != words.field[:-1]
    opens_field[words.first] = True
    bounds, field = np.flatnonzero(opens_field), np.cumsum(opens_field)[first_word] - 1
    field_start, field_end = bounds[field], bounds[field + 1]
    capitals = offsets(words.shape & text.CAPITAL)
    capital_share = (capitals[field_end] - capitals[field_start]) / (field_end - field_start)
    is_capital = shape[first_word] & text.CAPITAL > 0
    return {
        **{f"after_{name.lower()}": before_classes & int(WordClass[name]) > 0 for name in _BEFORE},
        **{f"before_{name.lower()}": after_classes & int(WordClass[name]) > 0 for name in _AFTER},
        "after_capital": joins_before & (shape[first_word - 1] & text.CAPITAL > 0),
        "before_capital": joins_after & (shape[end_word] & text.CAPITAL > 0),
        "after_rare_word": (joins_before | (part == CLOSES_WORD))
        * np.maximum(4.5 - lexicon.english[before], 0),
        "before_rare_word": (joins_after | (part == OPENS_WORD))
        * np.maximum(4.5 - lexicon.english[after], 0),
        "all_capitals": shape[first_word] & text.ALL_CAPITALS > 0,
        "capital_stands_out": is_capital * (words.gap[first_word] < text.STOP) * (1 - capital_share),
        "lacks_capital": ~is_capital & (capital_share > 0),
        "words_before": log1p(first_word - field_start),
    }


def log1p(counts: Array) -> Array:
    return np.log1p(counts, dtype=np.float32)
