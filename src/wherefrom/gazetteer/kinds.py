"""What a place is, and what a name is to its place."""

from enum import IntEnum


class Kind(IntEnum):
    """The levels of places, smallest first."""

    TOWN = 0
    DISTRICT = 1  # a county, a département, a province inside a region
    REGION = 2
    COUNTRY = 3
    CONTINENT = 4


class Role(IntEnum):
    """How a name relates to its place."""

    PRIMARY = 0
    ALTERNATE = 1
    CODE = 2  # a postal or newspaper abbreviation: TX, Calif.
    SHORTENED = 3  # without its generic word or qualifier: Hale for Hale County
