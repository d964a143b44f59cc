"""The tags that a model knows: matching queries to them, and naming them in evidence."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom.kernels import Array, groups_of, offsets, spans
from wherefrom.keys import KeyIndex, mixed
from wherefrom.papers.answers import named_tags
from wherefrom.papers.corpus import Tagging, incidence
from wherefrom.papers.postings import sums

_END = "\0"


class Vocabulary(NamedTuple):
    lookup: KeyIndex
    text: Array  # every name in UTF-8, each closed by `_END`
    first: Array

    @classmethod
    def of(cls, keys: Array, names: pl.Series) -> "Vocabulary":
        """Names beyond the keys are for tags that no query spells out."""
        closed = names.str.replace_all(_END, " ", literal=True) + _END
        text = np.frombuffer(closed.str.join("").item().encode(), np.uint8)
        return cls(KeyIndex.of(keys), text, offsets(closed.str.len_bytes().to_numpy()))

    @classmethod
    def unmatched(cls, names: pl.Series) -> "Vocabulary":
        """Names that are only ever looked up by number."""
        return cls.of(np.empty(0, np.uint64), names)

    @property
    def size(self) -> int:
        return len(self.first) - 1

    def match(self, queries: Tagging) -> sparse.csr_array:
        """Queries by known tags."""
        number = self.lookup.lookup(queries.keys)[queries.matrix.indices]
        known = number >= 0
        return incidence(offsets(known)[queries.matrix.indptr], number[known], self.size)

    def names(self, numbers: Array) -> pl.Series:
        tags, which = np.unique(numbers, return_inverse=True)
        text = self.text[spans(self.first[tags], self.first[tags + 1] - self.first[tags])]
        return pl.Series(text.tobytes().decode().split(_END)).gather(which)

    def evidence(self, matches: sparse.csr_array, support: Array) -> pl.Series:
        """For each row, the tags with the most support, given for each match. Null if none has any."""
        used = support > 0
        names = self.names(matches.indices[used])
        return named_tags(matches.shape[0], groups_of(matches.indptr)[used], names, support[used])


def tag_set_keys(matches: sparse.csr_array) -> Array:
    """A hash of each row's set of tags."""
    return sums(mixed(matches.indices.astype(np.uint64) + np.uint64(1)), matches.indptr)
