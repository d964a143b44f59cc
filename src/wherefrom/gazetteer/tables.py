"""The arrays of the gazetteer's index."""

from typing import NamedTuple

from wherefrom.density import Density
from wherefrom.kernels import Array
from wherefrom.keys import KeyIndex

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


class TownGrid(NamedTuple):
    first: Array  # offsets: the towns of each square
    place: Array
    point: Array
    pull: Array  # larger towns claim ground from farther away


class Tables(NamedTuple):
    places: Places
    names: Names
    lexicon: Lexicon
    towns: TownGrid
    photos: Density
    busiest: Array  # the most photographed towns: the guess when nothing is known
