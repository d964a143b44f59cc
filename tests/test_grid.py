"""Cells, keys and densities. Saved models hold the literal values here: changing one needs a new format."""

import itertools

import numpy as np
import polars as pl
import pytest

from wherefrom.core import grid
from wherefrom.core.grid import Density
from wherefrom.core.hashing import KeyIndex, mixed, text_keys
from wherefrom.core.sphere import great_circle_km, points_km

EDGES = [
    (90, 180),
    (-90, -180),
    (90, 0),
    (-90, 0),
    (0, 180),
    (0, -180),
    (0, 179.9999),
    (0, 0),
    (-1e-9, -1e-9),
]
STEPS = list(itertools.product((-1, 0, 1), repeat=2))


@pytest.fixture(scope="module")
def places():
    return np.vstack([EDGES, np.random.default_rng(0).uniform((-90, -180), (90, 180), (150, 2))])


def slow_square(latitude, longitude, level=0):
    side = 65536 >> level
    return min(int((latitude + 90) / 180 * side), side - 1), int((longitude + 180) / 360 * side) % side


def slow_cell(row, column):
    return int("".join(a + b for a, b in zip(f"{row:016b}", f"{column:016b}", strict=True)), 2)


def slow_key(text):
    state = 0xCBF29CE484222325
    for letter in text:
        state = (state ^ ord(letter)) * 0x100000001B3 % 2**64
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
    return state ^ state >> 31


def test_cell_numbers_never_change():
    cells = grid.cells_of([-90, 0, 90, 38.71, -33.86], [-180, 0, 179.999, -9.14, 151.21])
    assert cells.tolist() == [0, 0xC0000000, 0xFFFFFFFF, 0x9F6B40A2, 0x74EFE23E]


def test_keys_never_change():
    assert text_keys(pl.Series(["", "paris", "東京"])).tolist() == [
        0xF52A15E9A9B5E89B,
        0x4771AAE79BF4879A,
        0xEDABB2DBF4D51D5E,
    ]


@pytest.mark.parametrize("level", [0, 2, 11])
def test_blocks_interleave_row_and_column(places, level):
    blocks = grid.cells_of(*places.T) >> 2 * level
    assert blocks.tolist() == [slow_cell(*slow_square(*place, level)) for place in places]
    centres = grid.centres(blocks, level)
    assert np.array_equal(grid.cells_of(*centres) >> 2 * level, blocks)
    assert great_circle_km(*places.T, *centres).max() < 0.35 * 2**level


def test_the_table_of_centres_agrees_with_trigonometry(places):
    cells = grid.cells_of(*places.T)
    looked_up = np.column_stack(grid.centre_km(grid.centre_table(), cells))
    assert looked_up == pytest.approx(points_km(*grid.centres(cells)), abs=0.002)


@pytest.mark.parametrize("level", [0, 5, 11])
def test_neighbours_wrap_east_and_end_at_the_poles(places, level):
    side = 65536 >> level
    for place, (north, east) in itertools.product(places, STEPS):
        row, column = slow_square(*place, level)
        found = grid.neighbour(slow_cell(row, column), north, east, level)
        if 0 <= row + north < side:
            assert found == slow_cell(row + north, (column + east) % side)
        else:
            assert found >= 2**32


def test_keys_are_fnv_then_splitmix():
    texts = ["Paris", "paris", None, "", "a\0b", "📷", "Ko\u0308ln", "x" * 1000, None]
    assert text_keys(pl.Series(texts)).tolist() == [slow_key(text or "") for text in texts]
    assert text_keys(pl.Series([], dtype=pl.String)).tolist() == []


@pytest.mark.parametrize("size", [0, 1, 4, 5000])
@pytest.mark.parametrize("spread", [mixed, np.asarray, np.invert])
def test_an_index_finds_what_a_dictionary_does(size, spread):
    keys = np.sort(spread(np.arange(size, dtype=np.uint64)))
    wanted = np.concatenate([keys, keys + np.uint64(1), np.array([0, 2**64 - 1], np.uint64)])
    where = {key: at for at, key in enumerate(keys.tolist())}
    assert KeyIndex.of(keys).lookup(wanted).tolist() == [where.get(key, -1) for key in wanted.tolist()]


def test_density_is_a_share_of_the_block_and_of_coarse_blocks_around(places):
    random = np.random.default_rng(1)
    places = np.vstack([places, random.normal((38.7, -9.1), 0.03, (60, 2))])
    seen, weights = places[::2], random.uniform(1, 5, len(places[::2]))
    levels = (0, 2, 4, 11)
    found = Density.of(grid.cells_of(*seen.T), weights, levels).around(grid.cells_of(*places.T))
    for level, shares in zip(levels, found, strict=True):
        squares = np.array([slow_square(*place, level) for place in seen])
        for place, share in zip(places, shares, strict=True):
            north, east = np.abs(squares - slow_square(*place, level)).T
            east = np.minimum(east, (65536 >> level) - east)
            near = np.maximum(north, east) <= (level >= 4)
            assert share == pytest.approx((weights * near * 0.5 ** (north + east)).sum() / weights.sum())
