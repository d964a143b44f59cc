"""What a source of evidence is asked and answers, and what the spelling of a query's words says."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

import numpy as np
import polars as pl

from wherefrom.core.grid import cells_of
from wherefrom.core.kernels import Array, offsets
from wherefrom.core.sphere import positions
from wherefrom.fusion.candidates import log1p
from wherefrom.fusion.network import Features, Network
from wherefrom.fusion.reasons import Reasons
from wherefrom.gazetteer import Gazetteer
from wherefrom.gazetteer.area import Area, Limits
from wherefrom.gazetteer.schema import WordClass
from wherefrom.text.terms import CLOSES_WORD, OPENS_WORD, Parts, Terms, parts_of, terms_of
from wherefrom.text.words import (
    ALL_CAPITALS,
    CAPITAL,
    DESCRIPTION,
    FOLDER,
    NUMBER,
    PLACE,
    SPACE,
    STOP,
    TAGS,
    TITLE,
    Words,
    item_words,
)

_FIELDS = {"tags": TAGS, "place": PLACE, "folder": FOLDER, "description": DESCRIPTION}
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


@dataclass(frozen=True)
class Query:
    """A batch of items to place."""

    items: pl.DataFrame
    gazetteer: Gazetteer
    words: Words
    known: Array  # each word's place in the lexicon
    area: Area | None  # that answers are limited to
    parts: Parts  # of the words that may be several run together
    limits: Limits | None = None  # of each row
    _terms: list[Terms] = field(default_factory=list)  # cached_property would lock all threads together

    @classmethod
    def of(
        cls, items: pl.DataFrame, gazetteer: Gazetteer, area: Area | None = None, limits: Limits | None = None
    ) -> Self:
        words = item_words(items)
        lexicon = gazetteer.tables.lexicon
        known = lexicon.keys.lookup(words.keys)
        # Capitals let in the endings that other languages put on names, as in Kölner.
        usual = np.where(words.shape == CAPITAL, lexicon.english[known], lexicon.highest[known]) >= 2.5
        unusual = ~usual & (words.shape < NUMBER)
        return cls(items, gazetteer, words, known, area, parts_of(words, np.flatnonzero(unusual)), limits)

    @property
    def terms(self) -> Terms:
        if not self._terms:
            self._terms.append(terms_of(self.words))
        return self._terms[0]


class Proposals(NamedTuple):
    """Candidates, with the grid cell of each."""

    row: Array
    point: Array
    place: Array
    cell: Array

    @classmethod
    def at(cls, row: Array, point: Array, place: Array | None = None) -> Self:
        return cls(row, point, np.full(len(row), -1) if place is None else place, cells_of(*positions(point)))

    def take(self, which: Array) -> Self:
        return type(self)(*(part.take(which, axis=0) for part in self))


class Support(NamedTuple):
    """A list of reasons for some rows' winners."""

    row: Array
    strength: Array  # from 0 to 1
    reasons: Reasons


class SourceResult(Protocol):
    """What one source has to say about one query."""

    def proposals(self) -> Proposals: ...

    def features(self, candidates: Proposals) -> Features:
        """Scores for anyone's candidates. Zero means "nothing to say", and more means more support."""

    def reasons(self, winners: Proposals, best: Array) -> Support:
        """Given one candidate a row, and which of those that were scored it is."""

    def sharpened(self, winners: Proposals) -> Proposals:
        """Some rows' winners, moved a little where the source knows better."""
        return winners


class Source(Protocol):
    @property
    def name(self) -> str:
        """What `estimated_by` says."""

    def evaluate(self, query: Query, networks: Mapping[str, Network]) -> SourceResult: ...


def spelling_features(query: Query, row: Array, first_word: Array, end_word: Array, key: Array) -> Features:
    words, lexicon = query.words, query.gazetteer.tables.lexicon
    joined = lexicon.keys.lookup(key)
    field, classes = words.field[first_word], lexicon.classes[joined]
    english, typical = lexicon.english[joined], lexicon.typical[joined]
    return {
        **{f"in_{name}": field == code for name, code in _FIELDS.items()},
        "in_title": (field == TITLE) | (field == FOLDER),  # a folder's name is a title, and more
        **{f"is_{name}": classes & int(bits) > 0 for name, bits in _OWN_CLASSES.items()},
        "english": english,
        "highest": lexicon.highest[joined],
        "typical": typical,
        "english_only": np.maximum(english - typical, 0),
        "inflected": lexicon.inflected[joined],
        "inflects": np.where(english > 0, (lexicon.inflected[joined] - english + 2).clip(0, 2), 0),
        "opens_phrase": words.gap[first_word] > SPACE,
        "closes_phrase": words.gap[end_word] > SPACE,
        "capital": words.shape[first_word] & CAPITAL > 0,
        "latin": words.letters[words.letter[first_word]] < 0x250,
        "row_words": log1p(words.first[row + 1] - words.first[row]),
    }


def neighbour_features(
    query: Query, first_word: Array, end_word: Array, rest: Array, part: Array
) -> Features:
    """`rest` is the lexicon's entry for what a name is run together with."""
    words, lexicon = query.words, query.gazetteer.tables.lexicon
    known, shape = np.append(query.known, -1), np.append(words.shape, 0)
    joins_before, joins_after = words.gap[first_word] == SPACE, words.gap[end_word] == SPACE
    before = np.where(part == CLOSES_WORD, rest, np.where(joins_before, known[first_word - 1], -1))
    after = np.where(part == OPENS_WORD, rest, np.where(joins_after, known[end_word], -1))
    before_classes, after_classes = lexicon.classes[before], lexicon.classes[after]

    # Capitals mean something only in a field that has both kinds of word.
    opens_field = np.ones(len(words.field) + 1, np.bool_)
    opens_field[1:-1] = words.field[1:] != words.field[:-1]
    opens_field[words.first] = True
    bounds, field = np.flatnonzero(opens_field), np.cumsum(opens_field)[first_word] - 1
    field_start, field_end = bounds[field], bounds[field + 1]
    capitals = offsets(words.shape & CAPITAL)
    capital_share = (capitals[field_end] - capitals[field_start]) / (field_end - field_start)
    is_capital = shape[first_word] & CAPITAL > 0
    return {
        **{f"after_{name.lower()}": before_classes & int(WordClass[name]) > 0 for name in _BEFORE},
        **{f"before_{name.lower()}": after_classes & int(WordClass[name]) > 0 for name in _AFTER},
        "after_capital": joins_before & (shape[first_word - 1] & CAPITAL > 0),
        "before_capital": joins_after & (shape[end_word] & CAPITAL > 0),
        "after_rare_word": (joins_before | (part == CLOSES_WORD))
        * np.maximum(4.5 - lexicon.english[before], 0),
        "before_rare_word": (joins_after | (part == OPENS_WORD))
        * np.maximum(4.5 - lexicon.english[after], 0),
        "all_capitals": shape[first_word] & ALL_CAPITALS > 0,
        "capital_stands_out": is_capital * (words.gap[first_word] < STOP) * (1 - capital_share),
        "lacks_capital": ~is_capital & (capital_share > 0),
        "words_before": log1p(first_word - field_start),
    }
