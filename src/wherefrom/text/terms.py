"""Terms: whole tags, runs of a few words, and the parts of words that are run together."""

from typing import NamedTuple

import numpy as np

from wherefrom.core.hashing import EMPTY, extended, mixed
from wherefrom.core.kernels import Array, kernel
from wherefrom.text.words import BREAK, DESCRIPTION, NUMBER, SPACE, TAGS, UNSPACED, Words

MAX_TERMS = 500  # a row; tags come first
_RUN_WORDS = 3
_TAG_WORDS = 12
_DESCRIPTION_WORDS = 60  # it is the last field, so the row ends there
_SEEN_SLOTS = 2048

# How a name or term stands in its words.
WHOLE, OPENS_WORD, CLOSES_WORD = range(3)
_SHORTEST_PART = 4
_SHORTEST_REST = 2
_LONGEST_WORD = 40


class Terms(NamedTuple):
    first: Array  # offsets: the distinct terms of each row
    key: Array
    first_word: Array
    end_word: Array


def terms_of(words: Words) -> Terms:
    return Terms(*_runs(words.letters, words.first, words.letter, words.field, words.gap, words.shape))


@kernel
def _runs(
    letters: Array, first: Array, letter: Array, field: Array, gap: Array, shape: Array
) -> tuple[Array, Array, Array, Array]:
    room = len(field) * (_RUN_WORDS + 1)
    keys, first_word, end_word = np.empty(room, np.uint64), np.empty(room, np.int64), np.empty(room, np.int64)
    first_term = np.zeros(len(first), np.int64)
    seen = np.zeros(_SEEN_SLOTS, np.int64)  # a term's number plus one; those of earlier rows count as free
    count = 0
    for row in range(len(first) - 1):
        described = 0
        for word in range(first[row], first[row + 1]):
            described += field[word] == DESCRIPTION
            if described > _DESCRIPTION_WORDS:
                break
            opens_tag = field[word] == TAGS and gap[word] == BREAK
            state, has_letters = EMPTY, False
            for last in range(word, word + (_TAG_WORDS if opens_tag else _RUN_WORDS)):
                if last > word and gap[last] >= (BREAK if opens_tag else SPACE + 1):
                    break
                state = extended(state, letters, letter[last], letter[last + 1])
                has_letters |= shape[last] != NUMBER
                whole_tag = opens_tag and gap[last + 1] == BREAK
                too_short = letter[last + 1] - letter[word] < 2 and shape[word] != UNSPACED
                if not has_letters or too_short or not (whole_tag or last < word + _RUN_WORDS):
                    continue
                key = mixed(state)
                slot = np.int64(key % np.uint64(_SEEN_SLOTS))
                while seen[slot] > first_term[row] and keys[seen[slot] - 1] != key:
                    slot = (slot + 1) % _SEEN_SLOTS
                if seen[slot] <= first_term[row] and count - first_term[row] < MAX_TERMS:
                    keys[count], first_word[count], end_word[count] = key, word, last + 1
                    count += 1
                    seen[slot] = count
        first_term[row + 1] = count
    return first_term, keys[:count], first_word[:count], end_word[:count]


class Parts(NamedTuple):
    """In the order of the words, then of the sides, then longest first."""

    word: Array
    side: Array
    size: Array
    key: Array
    rest_key: Array

    def longest(self, wanted: Array) -> "Parts":
        """The longest wanted part at each end of each word."""
        which = np.flatnonzero(wanted)
        which = which[np.diff(self.word[which] * 3 + self.side[which], prepend=-1) > 0]
        return Parts(*(column[which] for column in self))


def parts_of(words: Words, which: Array) -> Parts:
    size = words.letter[which + 1] - words.letter[which]
    cuts = (size - _SHORTEST_PART - _SHORTEST_REST + 1).clip(0) * (size <= _LONGEST_WORD)
    return Parts(*_parts(words.letters, words.letter, which, cuts, 2 * cuts.sum()))


@kernel
def _parts(letters: Array, letter: Array, which: Array, cuts: Array, total: int) -> tuple[Array, ...]:
    word, side, size = np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total, np.int64)
    key, rest_key = np.empty(total, np.uint64), np.empty(total, np.uint64)
    before, after = np.empty(_LONGEST_WORD, np.uint64), np.empty(_LONGEST_WORD, np.uint64)
    count = 0
    for at in range(len(which)):
        start, end = letter[which[at]], letter[which[at] + 1]
        state = EMPTY
        for cut in range(1, end - start if cuts[at] else 0):
            state = extended(state, letters, start + cut - 1, start + cut)
            before[cut], after[cut] = mixed(state), mixed(extended(EMPTY, letters, start + cut, end))
        for this_side in (OPENS_WORD, CLOSES_WORD):
            for rest in range(_SHORTEST_REST, _SHORTEST_REST + cuts[at]):
                word[count], side[count], size[count] = which[at], this_side, end - start - rest
                if this_side == OPENS_WORD:
                    key[count], rest_key[count] = before[size[count]], after[size[count]]
                else:
                    key[count], rest_key[count] = after[rest], before[rest]
                count += 1
    return word, side, size, key, rest_key
