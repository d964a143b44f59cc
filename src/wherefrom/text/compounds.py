"""Words run together, as in `sanfranciscobay`: every way to cut one in two."""

from typing import NamedTuple

import numpy as np

from wherefrom.kernels import Array, kernel
from wherefrom.keys import EMPTY, extended, mixed
from wherefrom.text.words import Words

# How a name or term stands in its words.
WHOLE, OPENS_WORD, CLOSES_WORD = range(3)
_SHORTEST_PART = 4
_SHORTEST_REST = 2
_LONGEST_WORD = 40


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
