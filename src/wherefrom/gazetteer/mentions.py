"""Finds the runs of words that are names, and the places that each could mean."""

from typing import NamedTuple

import numpy as np

from wherefrom.core.hashing import EMPTY, extended, find, mixed
from wherefrom.core.kernels import Array, kernel, spans
from wherefrom.core.sphere import squared_km
from wherefrom.gazetteer.area import Limits, lies_in
from wherefrom.gazetteer.schema import Kind, Lexicon, Tables, WordClass, holds
from wherefrom.gazetteer.spellings import inflected_names, misspelt_names, present_names
from wherefrom.text.terms import WHOLE, Parts
from wherefrom.text.words import ALL_CAPITALS, CAPITAL, COMMA, NUMBER, SPACE, UNSPACED, Words

MAX_MENTIONS = 48  # a row
_NAME_WORDS = 9
_SAFE_PART = 5  # letters: a shorter name inside a word counts only if the rest is a word too
_WELL_KNOWN = 2.5  # in fame: a name of such a place is never read as its separate words
_GRAMMAR = 5.7  # Zipf frequency
_NOTABLE = 1.5
_PERSON = int(WordClass.FIRST_NAME | WordClass.HONORIFIC)
_NAMED_AFTER = int(WordClass.SAINT | WordClass.BUILDING | WordClass.STREET | WordClass.NATURE)
_FAMILIAR = 3.4  # Zipf frequency

MAX_READINGS = 128  # a row
_LIKELIEST = 4  # bearers of a name that are always read; the rest need another name's support
_HELD = 4
_NEAR_KM = 25.0
_COUNTRY = int(Kind.COUNTRY)


class Mentions(NamedTuple):
    first: Array  # offsets: the mentions of each row
    first_word: Array
    end_word: Array
    name: Array
    part: Array
    rest: Array  # in the lexicon: what else is in a word that the name is only part of
    covered: Array  # whether it lies inside a longer name
    dropped: Array  # whether it is not to be read as a place at all
    form: Array  # one of those below
    meant: Array  # the bearer that suits a form other than the listed one, or -1


AS_LISTED, INFLECTED, MISSPELT, FORMER = range(4)
_NAME, _FORM, _MEANT = 2, 5, 6  # columns of what is found


def find_mentions(
    words: Words, known: Array, parts: Parts, tables: Tables, years: Array | None = None
) -> Mentions:
    """`known` is each word's place in the lexicon, and `parts` are those of words run together.

    `years` are those in which the rows were taken, or 0.
    """
    names, places, lexicon = tables.names, tables.places, tables.lexicon
    qualified = tables.spellings.qualified
    whole = _find(words.letters, words.letter, words.gap, words.shape, *names.keys, names.words, *qualified)
    # "The" and "in" are not looked up, but "IN" and a whole tag are.
    stands_alone = (words.shape & ALL_CAPITALS > 0) | (np.minimum(words.gap[:-1], words.gap[1:]) > SPACE)
    is_grammar = (lexicon.english[known] > _GRAMMAR) & ~stands_alone
    whole = whole[~is_grammar[whole[:, 0]] | (whole[:, 1] - whole[:, 0] > 1)]
    whole = _with_other_spellings(whole, words, known, tables)
    is_name = np.zeros(len(known), np.bool_)
    is_name[whole[whole[:, 1] - whole[:, 0] == 1, 0]] = True
    parts = parts.longest((names.keys.lookup(parts.key) >= 0) & ~is_name[parts.word])
    rest = lexicon.keys.lookup(parts.rest_key)
    inner = np.column_stack(
        [
            parts.word,
            parts.word + 1,
            names.keys.lookup(parts.key),
            parts.side,
            rest,
            np.tile((AS_LISTED, -1), (len(rest), 1)),
        ]
    )
    found = np.concatenate([whole, inner[(rest >= 0) | (parts.size > _SAFE_PART)]])
    found = found[np.argsort(found[:, 0], kind="stable")]
    row = np.searchsorted(words.first, found[:, 0], side="right") - 1
    found = found[np.arange(len(row)) - np.searchsorted(row, row) < MAX_MENTIONS]
    first = np.searchsorted(found[:, 0], words.first)

    years = np.zeros(len(first) - 1, np.int64) if years is None else years
    renamed, today, place = present_names(words, known, first, found, years, tables)
    found[renamed, _NAME], found[renamed, _FORM], found[renamed, _MEANT] = today, FORMER, place

    follows_name = _may_be_surname(words, known, lexicon)
    covered, dropped = _hidden(
        first, found, follows_name, words.gap, names.first, names.place, places.fame, places.parents
    )
    first_word, end_word, name, part, rest, form, meant = np.ascontiguousarray(found.T)
    return Mentions(
        first, first_word, end_word, name, part, rest, covered, dropped, form.astype(np.int8), meant
    )


def _with_other_spellings(listed: Array, words: Words, known: Array, tables: Tables) -> Array:
    """An inflected name replaces a listed one in the same words, as it is found only if far better known."""
    inflected = inflected_names(words, known, tables)
    is_unknown = (known < 0) & (words.shape < NUMBER)
    for runs in (listed, inflected):
        is_unknown[spans(runs[:, 0], runs[:, 1] - runs[:, 0])] = False
    misspelt = misspelt_names(words, np.flatnonzero(is_unknown), tables)
    if len(inflected):
        listed = listed[~np.isin(listed[:, 0] << 32 | listed[:, 1], inflected[:, 0] << 32 | inflected[:, 1])]
    others = [
        np.column_stack([runs[:, :3], np.tile((WHOLE, -1, form), (len(runs), 1)), runs[:, 3]])
        for runs, form in ((inflected, INFLECTED), (misspelt, MISSPELT))
        if len(runs)
    ]
    return np.concatenate([listed, *others])


def _may_be_surname(words: Words, known: Array, lexicon: Lexicon) -> Array:
    """Whether each word is a familiar one, written straight after a first name or a title."""
    classes = lexicon.classes[known]
    # A first name is at home in many languages; "bella" and "alto" are words of one.
    personal = (classes & _PERSON > 0) & (lexicon.highest[known] - lexicon.typical[known] < 1.4)
    personal[1:] &= (classes[:-1] & _NAMED_AFTER == 0) | (words.gap[1:-1] > SPACE)  # "St Peter Salzburg"
    follows = (classes & int(WordClass.SURNAME) > 0) | (lexicon.english[known] > _FAMILIAR)
    follows[1:] &= personal[:-1] & ((words.shape[:-1] ^ words.shape[1:]) & CAPITAL == 0)
    return np.asarray(follows & (words.gap[:-1] == SPACE))


@kernel
def _find(
    letters: Array, letter: Array, gap: Array, shape: Array, keys: Array, directory: Array, name_words: Array,
    qualified_keys: Array, qualified_directory: Array,
) -> Array:  # fmt: skip
    found = np.empty((len(shape) * _NAME_WORDS, _MEANT + 1), np.int64)
    count = 0
    for word in range(len(shape)):
        state, initials, commas = EMPTY, True, 0
        for last in range(word, word if shape[word] == NUMBER else word + _NAME_WORDS):
            commas += last > word and gap[last] == COMMA
            if commas > 1 or (last > word and gap[last] > COMMA):
                break
            state = extended(state, letters, letter[last], letter[last + 1])
            initials &= letter[last + 1] - letter[last] == 1 and shape[last] & (CAPITAL | UNSPACED) > 0
            if commas and find(qualified_keys, qualified_directory, mixed(state)) < 0:
                continue
            name = find(keys, directory, mixed(state))
            # "in a" does not spell Ina, but "D.C." spells DC.
            if name >= 0 and (initials or last - word < name_words[name]):
                for column, value in enumerate((word, last + 1, name, WHOLE, -1, AS_LISTED, -1)):
                    found[count, column] = value
                count += 1
    return found[:count]


@kernel
def _hidden(
    first: Array,
    found: Array,
    follows_name: Array,
    gap: Array,
    first_entry: Array,
    place: Array,
    fame: Array,
    parents: Array,
) -> tuple[Array, Array]:
    """Which mentions lie inside a longer name, and which are not to be read at all."""
    covered, dropped = np.zeros(len(found), np.bool_), np.zeros(len(found), np.bool_)
    for row in range(len(first) - 1):
        for this in range(first[row], first[row + 1]):
            start, end, name = found[this, 0], found[this, 1], found[this, 2]
            given_name, in_it = -1, False
            for other in range(first[row], first[row + 1]):
                other_start, other_end, other_name = found[other, 0], found[other, 1], found[other, 2]
                if other_start <= start and end <= other_end and other_end - other_start > end - start:
                    covered[this] = True
                    dropped[this] |= fame[place[first_entry[other_name]]] > _WELL_KNOWN
                    dropped[this] |= found[other, _FORM] == found[this, _FORM] == INFLECTED
                    for word in range(other_start + 1, other_end):  # "Frankfurt (Oder)" is no other Frankfurt
                        dropped[this] |= gap[word] == COMMA
                if follows_name[start] and other_end == start:
                    given_name = other
                    for area in range(first_entry[name], min(first_entry[name + 1], first_entry[name] + 3)):
                        for entry in range(first_entry[other_name], first_entry[other_name + 1]):
                            town = place[entry]
                            in_it |= fame[town] > _NOTABLE and holds(parents, place[area], town)
            # "Jack London" is a person, but "Florence Italy" is not.
            if follows_name[start] and end == start + 1 and not in_it:
                dropped[this] = True
                if given_name >= 0 and found[given_name, 0] == start - 1:
                    dropped[given_name] = True
    return covered, dropped


class Readings(NamedTuple):
    """A reading is a mention taken to mean one place."""

    first: Array  # offsets: the readings of each row
    mention: Array
    entry: Array  # in `Names.place`


def readings_of(
    mentions: Mentions, tables: Tables, allowed: Array, limits: Limits, in_columns: Array
) -> Readings:
    """`allowed` says which places may be meant, unless it is empty. `in_columns` is by mention."""
    names, places = tables.names, tables.places
    found = _read(
        mentions.first, mentions.name, mentions.dropped, allowed, in_columns, *limits,
        names.first, names.place, places.kind, places.fame, places.parents, places.point,
    )  # fmt: skip
    return Readings(*found)


@kernel
def _read(
    first: Array, name: Array, dropped: Array, allowed: Array, in_columns: Array,
    stated: Array, area: Array, centre: Array, reach_km: Array,
    first_entry: Array, place: Array, kind: Array, fame: Array, parents: Array, point: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """A name's likeliest bearers, and others that lie in or near a place that the row also names."""
    rows = len(first) - 1
    first_reading = np.zeros(rows + 1, np.int64)
    mentions, entries = np.empty(rows * MAX_READINGS, np.int64), np.empty(rows * MAX_READINGS, np.int64)
    anchors = np.empty(MAX_MENTIONS * _LIKELIEST, np.int64)
    anchor_names = np.empty(len(anchors), np.int64)
    meant = np.empty(np.diff(first).max() if rows else 0, np.int64)
    count = 0
    for row in range(rows):
        anchored, is_limited = 0, reach_km[row] < np.inf
        # The columns of areas come last in their field, and each means its area alone.
        meant[:] = -1
        for column in range(stated.shape[1] if is_limited else 0):
            is_found = stated[row, column] < 0
            for this in range(first[row + 1] - 1, first[row] - 1, -1):
                if is_found or not in_columns[this] or meant[this - first[row]] >= 0:
                    continue
                for entry in range(first_entry[name[this]], first_entry[name[this] + 1]):
                    if place[entry] == stated[row, column]:
                        meant[this - first[row]], is_found = entry, True
        for this in range(first[row], first[row + 1]):
            start = first_entry[name[this]]
            end = start if dropped[this] else min(first_entry[name[this] + 1], start + _LIKELIEST)
            for entry in range(start, end):
                if 0 < kind[place[entry]] <= _COUNTRY or fame[place[entry]] > _NOTABLE:
                    anchors[anchored], anchor_names[anchored] = place[entry], name[this]
                    anchored += 1
        for this in range(first[row], first[row + 1]):
            start, likely, held, in_country = first_entry[name[this]], 0, 0, 0
            if meant[this - first[row]] >= 0 and count - first_reading[row] < MAX_READINGS:
                mentions[count], entries[count] = this, meant[this - first[row]]
                count += 1
                continue
            for entry in range(start, start if dropped[this] else first_entry[name[this] + 1]):
                bearer = place[entry]
                if len(allowed) and not allowed[bearer]:
                    continue
                if is_limited and not (
                    squared_km(point, bearer, centre, row) <= reach_km[row] ** 2
                    and lies_in(kind, parents, area[row], bearer)
                ):
                    continue
                wanted, likely = likely < _LIKELIEST, likely + 1
                for at in range(0 if wanted else anchored):
                    anchor = anchors[at]
                    if wanted or anchor_names[at] == name[this]:
                        continue
                    if kind[anchor] == _COUNTRY:
                        wanted = in_country < 2 and holds(parents, anchor, bearer)
                        in_country += wanted
                    elif held < _HELD:
                        near = squared_km(point, anchor, point, bearer) < _NEAR_KM**2
                        wanted = near or holds(parents, anchor, bearer)
                        held += wanted
                if wanted and count - first_reading[row] < MAX_READINGS:
                    mentions[count], entries[count] = this, entry
                    count += 1
        first_reading[row + 1] = count
    return first_reading, mentions[:count], entries[:count]
