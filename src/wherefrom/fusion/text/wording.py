"""What the words around a name say of it: their language, and signs of a person, a thing or a street."""

import numpy as np

from wherefrom.core.kernels import Array, kernel
from wherefrom.fusion.network import Features
from wherefrom.fusion.text.source import Query
from wherefrom.gazetteer.schema import WordClass
from wherefrom.text.words import CAPITAL, NUMBER, SPACE

_UNLISTED = 28  # tenths of Zipf frequency: most languages' lists end just above it
_NEAR_WORDS = 4
_LINK = int(WordClass.OF | WordClass.ARTICLE)
_EVERYDAY = WordClass.KIN | WordClass.OCCASION | WordClass.THING | WordClass.TRAVEL
_OWN, _BEFORE, _AFTER, _HEAD, _NEAR = range(5)
_SIGNS = {
    "is_given_name": (_OWN, WordClass.GIVEN_NAME),
    "is_everyday": (_OWN, _EVERYDAY | WordClass.COMPANY),
    "is_ordinary": (_OWN, WordClass.ORDINARY),
    "after_given_name": (_BEFORE, WordClass.GIVEN_NAME | WordClass.HONORIFIC | WordClass.KIN),
    "after_company": (_BEFORE, WordClass.COMPANY),
    "before_company": (_AFTER, WordClass.COMPANY),
    "before_locative": (_AFTER, WordClass.LOCATIVE),
    "before_thing": (_AFTER, WordClass.THING),
    "before_venue": (_AFTER, WordClass.VENUE),
    "street_of": (_HEAD, WordClass.STREET),
    "venue_of": (_HEAD, WordClass.VENUE),
    **{f"near_{name.lower()}": (_NEAR, WordClass[name]) for name in ("KIN", "OCCASION", "PORTRAIT", "THING")},
    "near_travel": (_NEAR, WordClass.TRAVEL),
    "before_date": (_AFTER, WordClass.CALENDAR | WordClass.TRAVEL),
    "after_date": (_BEFORE, WordClass.CALENDAR | WordClass.TRAVEL | WordClass.OCCASION),
}


def sign_features(query: Query, row: Array, first_word: Array, end_word: Array) -> Features:
    words = query.words
    classes = query.gazetteer.tables.lexicon.classes[query.known]
    around = _classes_around(classes, words.first, words.gap, row, first_word, end_word)
    letter, following = words.letter, np.minimum(end_word, len(classes) - 1)
    size, is_joined = letter[following + 1] - letter[following], words.gap[end_word] == SPACE
    near = around[_NEAR]
    is_age = is_joined & (words.shape[following] == NUMBER) & (size < 3)
    has_forename = (words.gap[first_word] == SPACE) & (words.shape[first_word - 1] == CAPITAL)
    return {
        **{name: around[where] & int(bits) > 0 for name, (where, bits) in _SIGNS.items()},
        "possessive": is_joined & (size == 1) & (words.letters[letter[following]] == ord("s")),
        "before_age": is_age & (near & int(WordClass.OCCASION) > 0),
        "portrayed": has_forename & (near & int(WordClass.PORTRAIT) > 0),
    }


@kernel
def _classes_around(
    classes: Array, first: Array, gap: Array, row: Array, first_word: Array, end_word: Array
) -> Array:
    """The head is the word before, passing over "of the": `Rue de la Paix` has `Rue`."""
    around = np.zeros((_NEAR + 1, len(row)), np.uint32)
    for at in range(len(row)):
        start, end = first_word[at], end_word[at]
        around[_OWN, at] = classes[start] if end == start + 1 else 0
        around[_BEFORE, at] = classes[start - 1] if gap[start] == SPACE else 0
        around[_AFTER, at] = classes[end] if gap[end] == SPACE else 0
        head = start
        while gap[head] == SPACE and (head == start or classes[head] & _LINK):
            head -= 1
            around[_HEAD, at] = classes[head]
        for word in range(
            max(start - _NEAR_WORDS, first[row[at]]), min(end + _NEAR_WORDS, first[row[at] + 1])
        ):
            if not start <= word < end:
                around[_NEAR, at] |= classes[word]
    return around


def languages_around(query: Query, first: Array, first_word: Array, end_word: Array) -> tuple[Array, Array]:
    """For each mention, the language of the row's other words, and its lead over English in Zipf units.

    `first` has the offsets of each row's mentions.
    """
    by_language = query.gazetteer.tables.lexicon.by_language
    return _languages(by_language, query.known, query.words.first, first, first_word, end_word)


@kernel
def _languages(
    by_language: Array, known: Array, first_of_row: Array, first: Array, first_word: Array, end_word: Array
) -> tuple[Array, Array]:
    language, lead = np.zeros(len(first_word), np.int64), np.zeros(len(first_word), np.float32)
    count = by_language.shape[1]
    total, rest = np.empty(count, np.int32), np.empty(count, np.int32)
    for row in range(len(first) - 1):
        if first[row] == first[row + 1]:
            continue
        total[:] = 0
        for word in range(first_of_row[row], first_of_row[row + 1]):
            uses = by_language[known[word]]
            for each in range(count):
                total[each] += max(uses[each], _UNLISTED)
        for at in range(first[row], first[row + 1]):
            for each in range(count):
                rest[each] = total[each]
            for word in range(first_word[at], end_word[at]):
                uses = by_language[known[word]]
                for each in range(count):
                    rest[each] -= max(uses[each], _UNLISTED)
            for each in range(count):  # English is first, and wins ties
                if rest[each] > rest[language[at]]:
                    language[at] = each
            lead[at] = (rest[language[at]] - rest[0]) / 10
    return language, lead
