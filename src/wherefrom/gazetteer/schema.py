"""The arrays of the gazetteer's index, and the kinds of places, names and words."""

from enum import IntEnum, IntFlag, auto
from typing import NamedTuple

import numpy as np

from wherefrom.core.grid import Density
from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import Array, inlined

PARENTS = ("district", "region", "country", "continent")


class Places(NamedTuple):
    kind: Array
    latitude: Array  # for an area, its most photographed town
    longitude: Array
    point: Array  # the same in space
    extent_km: Array  # from there
    population: Array
    fame: Array  # log10 of the photos expected there, in a million taken worldwide
    parents: Array  # a column for each of PARENTS; -1 for none
    members: Array  # how many towns it holds
    languages: Array  # of its country, as bits


class Names(NamedTuple):
    keys: KeyIndex
    first: Array  # offsets: the places that bear each name, likeliest first
    place: Array
    role: Array
    starts_alike: Array  # as the place's first name, like Lisboa and Lisbon
    fame: Array  # of all its bearers together
    words: Array  # the most words that the name is written in
    rarest_word: Array  # Zipf frequency in English


class Lexicon(NamedTuple):
    """The last entry of each column stands for a word that is not listed, so that -1 finds it."""

    keys: KeyIndex
    english: Array
    highest: Array
    second: Array
    typical: Array
    inflected: Array
    language: Array
    classes: Array
    by_language: Array  # tenths of Zipf frequency, a column a language


class TownGrid(NamedTuple):
    first: Array  # offsets: the towns of each square
    place: Array
    point: Array
    pull: Array  # larger towns claim ground from farther away


class Affixes(NamedTuple):
    keys: KeyIndex  # as written
    first: Array  # offsets: the rules for each
    languages: Array  # as bits, in the order of `endings.toml`
    letter: Array  # offsets: the letters that each rule puts back
    letters: Array


class Grammar(NamedTuple):
    endings: Affixes
    prefixes: Affixes
    words: KeyIndex  # the common ones of those languages
    word_languages: Array  # those that it points to
    word_use: Array  # Zipf frequency
    spoken: Array  # by place: a country's languages
    by_script: Array  # one number: the languages that are not written in Latin letters
    capital_nouns: Array  # one number: those in which a capital does not mark a name


class Misspellings(NamedTuple):
    keys: KeyIndex  # of well-known names, whole and with each letter left out
    first: Array  # offsets: the entries of each, best known first
    position: Array  # of that letter; -1 for none
    letter: Array
    name_key: Array


class Former(NamedTuple):
    keys: KeyIndex
    first: Array  # offsets: the places that once bore each name
    place: Array
    until: Array  # a year; 0 for a state, and -1 for a name that needs its country
    name_key: Array  # of today's name


class Spellings(NamedTuple):
    """Names are held by key, since their numbers change when a gazetteer is added."""

    grammar: Grammar
    misspellings: Misspellings
    former: Former
    qualified: KeyIndex  # names that may run across a bracket, stroke or comma


class Tables(NamedTuple):
    places: Places
    names: Names
    lexicon: Lexicon
    spellings: Spellings
    towns: TownGrid
    photos: Density
    busiest: Array  # the most photographed towns: the guess when nothing is known


class Kind(IntEnum):
    """The levels of places, smallest first, and then places that are on no level."""

    TOWN = 0
    DISTRICT = 1  # a county, a département, a province inside a region
    REGION = 2
    COUNTRY = 3
    CONTINENT = 4
    LANDMARK = 5
    AIRPORT = 6


class Role(IntEnum):
    """How a name relates to its place."""

    PRIMARY = 0
    ALTERNATE = 1
    CODE = 2  # a postal or newspaper abbreviation: TX, Calif.
    SHORTENED = 3  # without its generic word or qualifier: Hale for Hale County
    FAMILIAR = 4  # picked as one that people use: NYC, Tour Eiffel
    DEMONYM = 5


class WordClass(IntFlag):
    """What a word says about the names beside it. A word can be in several classes."""

    FIRST_NAME = auto()
    SURNAME = auto()
    HONORIFIC = auto()
    LOCATIVE = auto()
    ORIGIN = auto()
    OF = auto()
    ARTICLE = auto()
    STREET = auto()
    NATURE = auto()
    BUILDING = auto()
    ADMIN = auto()
    COMPASS = auto()
    BUSINESS = auto()
    PHOTO = auto()
    CALENDAR = auto()
    SAINT = auto()
    GIVEN_NAME = auto()  # in any country, so less sure than FIRST_NAME
    COMPANY = auto()
    KIN = auto()
    OCCASION = auto()
    PORTRAIT = auto()
    THING = auto()
    TRAVEL = auto()
    VENUE = auto()
    ORDINARY = auto()  # a plain word that is also a place's name


# By Role, in fame: how much less often a place goes by a name that is not its first.
SECOND_NAME_PENALTY = np.array([0, 0.7, 0.7, 0.7, 0.15, 1.2], np.float32)


@inlined
def holds(parents: Array, area: int, place: int) -> bool:
    return bool(
        (parents[place, 0] == area)
        | (parents[place, 1] == area)
        | (parents[place, 2] == area)
        | (parents[place, 3] == area)
    )
