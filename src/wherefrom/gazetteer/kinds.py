"""What a place is, what a name is to its place, and what kind of word stands beside it."""

from enum import IntEnum, IntFlag, auto

import numpy as np

from wherefrom.kernels import Array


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


_PENALTIES = np.array([0, 0.7, 0.7, 0.7, 0.15, 1.2], np.float32)  # by Role


def second_name_penalty(role: Array) -> Array:
    """In fame: how much less often a place goes by a name that is not its first."""
    return _PENALTIES[role]
