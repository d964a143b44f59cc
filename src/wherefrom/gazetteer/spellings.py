"""Names that are not written as listed: inflected, misspelt, or as they were once called."""

import numpy as np

from wherefrom.core.hashing import EMPTY, extended, find, mixed
from wherefrom.core.kernels import Array, inlined, kernel
from wherefrom.gazetteer.schema import Affixes, Former, Kind, Misspellings, Role, Tables, WordClass, holds
from wherefrom.text.terms import WHOLE
from wherefrom.text.words import BREAK, CAPITAL, NUMBER, SPACE, Words

SHORTEST_MISSPELT = 6  # letters
_LONGEST_MISSPELT = 24
_LONGEST_AFFIX, _SHORTEST_STEM, _SHORTEST_NAME = 12, 2, 3
_RUN_WORDS = 3
_MOST_STATES = 256
_BEARERS = 12  # of a name, that are looked at
_LATIN_END, _CASED_END = 0x250, 0x590  # code points
_ENGLISH, _RARE, _FOREIGN_LEAD = 3.3, 3.0, 0.5  # Zipf frequencies
_KNOWN_ANYWHERE, _KNOWN_ABROAD, _KNOWN_AT_HOME = 2.0, 1.0, 0.6  # in fame
_AT_HOME = 1.5  # in fame: how much likelier an ending makes the places of its own country
_PERSON = int(WordClass.FIRST_NAME | WordClass.SURNAME)
_MAIN_ROLES, _CODE = (int(Role.PRIMARY), int(Role.FAMILIAR)), int(Role.CODE)
_COUNTRY = int(Kind.COUNTRY)
# In fame: a former name's standing against its other bearers, in its own time and otherwise.
_IN_ITS_TIME, _OUT_OF_ITS_TIME = 0.4, -0.7
_EARLIEST_YEAR, _LATEST_YEAR = 1600, 2100


def inflected_names(words: Words, known: Array, tables: Tables) -> Array:
    """A row for each: its first word, its end, the name and the bearer that suits the ending."""
    names, places, lexicon, grammar = tables.names, tables.places, tables.lexicon, tables.spellings.grammar
    return _inflected(
        words.letters, words.letter, words.first, words.gap, words.shape,
        lexicon.english[known], lexicon.highest[known], lexicon.classes[known] & _PERSON > 0,
        grammar.endings, grammar.prefixes, *grammar.words, grammar.word_languages, grammar.word_use,
        grammar.by_script[0], grammar.capital_nouns[0], grammar.spoken,
        *names.keys, names.first, names.place, names.words, names.role, places.fame, places.parents,
    )  # fmt: skip


@inlined
def _key(letters: Array, start: int, end: int) -> np.uint64:
    return np.uint64(mixed(extended(EMPTY, letters, start, end)))


@kernel
def _inflected(
    letters: Array, letter: Array, first: Array, gap: Array, shape: Array,
    english: Array, highest: Array, is_personal: Array,
    endings: Affixes, prefixes: Affixes, word_keys: Array, word_directory: Array, word_languages: Array,
    word_use: Array, by_script: int, capital_nouns: int, spoken: Array,
    keys: Array, directory: Array, first_entry: Array, place: Array, name_words: Array, role: Array,
    fame: Array, parents: Array,
) -> Array:  # fmt: skip
    found, count = np.empty((len(shape) * _RUN_WORDS, 4), np.int64), 0
    use, hints = highest.copy(), np.zeros(len(shape), np.int64)
    # The ways to read a run of words so far. The first is as it is written.
    states = np.empty((_RUN_WORDS + 1, _MOST_STATES), np.uint64)
    languages = np.empty((_RUN_WORDS + 1, _MOST_STATES), np.int64)
    changed = np.zeros((_RUN_WORDS + 1, _MOST_STATES), np.int64)  # letters
    states[0, 0], languages[0, 0] = EMPTY, -1
    for row in range(len(first) - 1):
        once = twice = 0  # the languages that one word points to, and those that several do
        foreign = 0  # how many more such words there are than English ones
        for word in range(first[row], first[row + 1]):
            if english[word] > max(highest[word] - _FOREIGN_LEAD, 0):
                foreign -= english[word] > _ENGLISH + 1
            elif shape[word] < NUMBER:
                listed = find(word_keys, word_directory, _key(letters, letter[word], letter[word + 1]))
                if listed >= 0:
                    use[word], hints[word] = max(use[word], word_use[listed]), word_languages[listed]
                    once, twice = once | hints[word], twice | once & hints[word]
                    foreign += hints[word] > 0
        if foreign < 0:
            once = twice = 0
        for word in range(first[row], first[row + 1]):
            opening, is_capital = letters[letter[word]], shape[word] & CAPITAL > 0
            written_in = by_script if opening >= _LATIN_END else twice | once & ~hints[word]
            is_english = english[word] > (_ENGLISH if is_capital and foreign >= 0 else 0)
            is_tag = min(gap[word], gap[word + 1]) == BREAK and opening < _LATIN_END and not is_capital
            if shape[word] >= NUMBER or is_tag or not (written_in or (is_capital and not is_english)):
                continue
            ways, rarest = 1, np.inf
            for step in range(_RUN_WORDS):
                last = word + step
                if step and gap[last] != SPACE:
                    break
                start, end, before = letter[last], letter[last + 1], ways
                rarest = min(rarest, use[last])
                for way in range(before):
                    states[step + 1, way] = extended(states[step, way], letters, start, end)
                    languages[step + 1, way] = languages[step, way]
                    changed[step + 1, way] = changed[step, way]
                longest = (
                    min(end - start - _SHORTEST_STEM, _LONGEST_AFFIX) if english[last] < _ENGLISH else -1
                )
                for side in range(1 + (step == 0 and opening >= _CASED_END)):
                    table = prefixes if side else endings
                    for size in range(longest + 1):
                        cut = start + size if side else end - size
                        affix = _key(letters, start, cut) if side else _key(letters, cut, end)
                        at = find(table.keys.keys, table.keys.directory, affix)
                        for rule in range(table.first[at], table.first[at + 1] if at >= 0 else 0):
                            put, put_end = table.letter[rule], table.letter[rule + 1]
                            is_long = step or side or cut - start + put_end - put >= _SHORTEST_NAME
                            for way in range(before if is_long else 0):
                                shared = languages[step, way] & table.languages[rule]
                                # Several inflected words are tried only where the text is in that language.
                                shared &= (written_in | hints[word]) if way else -1
                                if not shared or ways == _MOST_STATES:
                                    continue
                                state = states[step, way]
                                if side:
                                    state = extended(state, table.letters, put, put_end)
                                    state = extended(state, letters, cut, end)
                                else:
                                    state = extended(state, letters, start, cut)
                                    state = extended(state, table.letters, put, put_end)
                                states[step + 1, ways], languages[step + 1, ways] = state, shared
                                changed[step + 1, ways] = changed[step, way] + size
                                ways += 1
                if ways == 1 or end - letter[word] < 4:
                    continue
                best, meant, best_fame = -1, -1, -np.inf
                as_written = find(keys, directory, mixed(states[step + 1, 0]))
                if as_written >= 0:
                    best_fame = fame[place[first_entry[as_written]]] + 1
                for way in range(1, ways):
                    name = find(keys, directory, mixed(states[step + 1, way]))
                    if name < 0 or step >= name_words[name]:
                        continue
                    is_usual = step > 0 or find(word_keys, word_directory, keys[name]) >= 0
                    for entry in range(
                        first_entry[name], min(first_entry[name + 1], first_entry[name] + _BEARERS)
                    ):
                        bearer, rules = place[entry], languages[step + 1, way]
                        country = parents[bearer, 2] if parents[bearer, 2] >= 0 else bearer
                        at_home = rules & spoken[country] if country < len(spoken) else 0
                        fits, renown = rules & written_in, fame[bearer]
                        # Names in Latin letters are listed in so many languages that most are of no use here.
                        is_in_use = is_usual or role[entry] in _MAIN_ROLES
                        is_in_use |= opening >= _LATIN_END and (at_home > 0 or renown > _KNOWN_ANYWHERE)
                        if not is_in_use or role[entry] == _CODE:
                            continue
                        if at_home and (fits or changed[step + 1, way] > 2 or step):
                            least = -np.inf if (is_capital or step) and at_home & ~capital_nouns else 0.0
                        elif at_home:
                            least = _KNOWN_AT_HOME
                        else:
                            least = _KNOWN_ABROAD if fits else np.inf
                        # The better known a place, the commoner a word its name may be.
                        stands_out = is_capital and gap[word] == SPACE and fits & ~capital_nouns > 0
                        commonest = _RARE + max(renown, 0) * (1 if at_home else 0.6) + step
                        is_marked = changed[step + 1, way] > 2 or (opening >= _CASED_END and renown > 0.5)
                        commonest += 0.7 * (stands_out or (at_home > 0 and is_marked))
                        is_word = rarest > commonest or (step == 0 and is_personal[word] and not stands_out)
                        is_taken = as_written >= 0 and not fits
                        renown += _AT_HOME * (at_home > 0 and as_written < 0)
                        if fame[bearer] > least and not is_word and not is_taken and renown > best_fame:
                            best, meant, best_fame = name, bearer, renown
                if best >= 0:
                    for column, value in enumerate((word, last + 1, best, meant)):
                        found[count, column] = value
                    count += 1
    return found[:count]


def misspelt_names(words: Words, unknown: Array, tables: Tables) -> Array:
    """Well-known names with one wrong letter, in or around the `unknown` words. Rows as `inflected_names`."""
    names, spellings = tables.names, tables.spellings
    return _misspelt(
        words.letters, words.letter, words.gap, unknown, spellings.misspellings, *spellings.grammar.words,
        *names.keys, names.words, names.first, names.place,
    )  # fmt: skip


@inlined
def key_without(letters: Array, start: int, end: int, left_out: int) -> np.uint64:
    """The key of those letters less one. Leaving out the one at `end` leaves them whole."""
    return np.uint64(mixed(extended(extended(EMPTY, letters, start, left_out), letters, left_out + 1, end)))


@kernel
def _misspelt(
    letters: Array, letter: Array, gap: Array, unknown: Array, table: Misspellings,
    word_keys: Array, word_directory: Array,
    keys: Array, directory: Array, name_words: Array, first_entry: Array, place: Array,
) -> Array:  # fmt: skip
    found, count = np.empty((len(unknown), 4), np.int64), 0
    for word in unknown:
        if find(word_keys, word_directory, _key(letters, letter[word], letter[word + 1])) >= 0:
            continue
        meant = -1
        for before, after in ((2, 0), (1, 0), (0, 1), (0, 0)):
            first_word, end_word = word - before, word + after + 1
            joined = meant < 0 and first_word >= 0
            for inner in range(first_word + 1, end_word):
                joined = joined and gap[inner] == SPACE
            if not joined:
                continue
            start, end = letter[first_word], letter[end_word]
            if not SHORTEST_MISSPELT <= end - start <= _LONGEST_MISSPELT:
                continue
            # A first letter is seldom wrong. The last round leaves nothing out.
            for at in range(letter[word] + 1, letter[word + 1] + 1):
                cut = at if at < letter[word + 1] else end
                key = find(table.keys.keys, table.keys.directory, key_without(letters, start, end, cut))
                for entry in range(table.first[key], table.first[key + 1] if key >= 0 else 0):
                    apart = abs(table.position[entry] - (cut - start))
                    if cut == end or table.position[entry] < 0:  # a letter too few or too many
                        fits = (cut == end) != (table.position[entry] < 0)
                    else:  # a wrong letter, or two swapped
                        fits = apart == 0 or (apart == 1 and table.letter[entry] == letters[cut])
                    name = find(keys, directory, table.name_key[entry]) if fits and meant < 0 else -1
                    if name >= 0 and end_word - first_word <= name_words[name]:
                        meant = name
                        for column, value in enumerate(
                            (first_word, end_word, name, np.int64(place[first_entry[name]]))
                        ):
                            found[count, column] = value
                        count += 1
    return found[:count]


def present_names(
    words: Words, known: Array, first: Array, found: Array, years: Array, tables: Tables
) -> tuple[Array, Array, Array]:
    """The mentions that are former names, with today's name and the place for each.

    `found` has each mention's first word, end, name and part, with `first` as its offsets by row. `years`
    are the rows' own, or 0.
    """
    names, places, former = tables.names, tables.places, tables.spellings.former
    listed = np.where(found[:, 3] == WHOLE, former.keys.lookup(names.keys.keys[found[:, 2]]), -1)
    if not (listed >= 0).any():
        return listed[:0], listed[:0], listed[:0]
    word = known[found[:, 0]]
    is_plain = (tables.lexicon.highest[word] < _ENGLISH) & (tables.lexicon.classes[word] == 0)
    entry = _former(
        words.letters, words.letter, words.first, words.shape, first, found, years, listed,
        is_plain | (found[:, 1] - found[:, 0] > 1), former,
        names.first, names.place, places.fame, places.kind, places.parents,
    )  # fmt: skip
    which = np.flatnonzero(entry >= 0)
    return which, names.keys.lookup(former.name_key[entry[which]]), former.place[entry[which]]


@inlined
def _year_in(letters: Array, letter: Array, shape: Array, start: int, end: int) -> int:
    """The earliest among those words, or 0."""
    earliest = _LATEST_YEAR
    for word in range(start, end):
        if shape[word] == NUMBER and letter[word + 1] - letter[word] == 4:
            year = 0
            for at in range(letter[word], letter[word + 1]):
                year = 10 * year + letters[at] - 48
            earliest = min(earliest, year) if year >= _EARLIEST_YEAR else earliest
    return earliest if earliest < _LATEST_YEAR else 0


@kernel
def _former(
    letters: Array, letter: Array, first_word: Array, shape: Array, first: Array, found: Array, years: Array,
    listed: Array, is_plain: Array, former: Former,
    first_entry: Array, place: Array, fame: Array, kind: Array, parents: Array,
) -> Array:  # fmt: skip
    chosen = np.full(len(found), -1, np.int64)
    for row in range(len(first) - 1):
        for this in range(first[row], first[row + 1]):
            if listed[this] < 0:
                continue
            year = _year_in(letters, letter, shape, first_word[row], first_word[row + 1]) or years[row]
            name, best = found[this, 2], 0.0
            entries = range(former.first[listed[this]], former.first[listed[this] + 1])
            # Each bearer's standing, with much added if the row names what holds it or lies in it.
            for entry in range(first_entry[name], first_entry[name + 1]):
                bearer, was = place[entry], -1
                for at in entries:
                    was = at if former.place[at] == bearer else was
                agrees = False
                for other in range(first[row], first[row + 1]):
                    overlaps = found[other, 0] < found[this, 1] and found[this, 0] < found[other, 1]
                    if overlaps or found[other, 2] == name or found[other, 3] != WHOLE:
                        continue
                    for at in range(first_entry[found[other, 2]], first_entry[found[other, 2] + 1]):
                        agrees |= holds(parents, place[at], bearer) and kind[place[at]] <= _COUNTRY
                        agrees |= holds(parents, bearer, place[at]) and fame[place[at]] > 0
                standing = 10 + fame[bearer] + 3 * agrees
                is_sure = agrees
                if was >= 0:
                    in_its_time = 0 < year <= former.until[was]
                    standing += _IN_ITS_TIME if in_its_time or agrees else _OUT_OF_ITS_TIME
                    is_sure |= (
                        len(entries) == 1 and former.until[was] >= 0 and (in_its_time or is_plain[this])
                    )
                if standing > best:
                    best, chosen[this] = standing, was if is_sure else -1
    return chosen
