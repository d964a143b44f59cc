"""The two systems that Tavares compares with, against literal versions."""

from collections import Counter
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from paper_photos import CENTRES, misses_km, photos, queries_for, scattered

import wherefrom
from wherefrom.core.sphere import great_circle_km, midpoint
from wherefrom.papers.corpus import Cells

DEGREE_KM = 111.19508


@pytest.mark.parametrize("centre", CENTRES.values(), ids=CENTRES)
def test_cells_are_about_a_kilometre_wide_everywhere(centre):
    latitude, longitude = scattered(np.random.default_rng(0), centre, 5, 3000)
    cell = Cells.of(latitude, longitude, 1 / DEGREE_KM).of_photo
    assert 75 < cell.max() < 110  # the circle covers 79 km², and cuts through more cells
    for each in range(cell.max() + 1):
        north, east = latitude[cell == each], longitude[cell == each]
        assert great_circle_km(north, east, north[0], east[0]).max() < 1.6


@pytest.mark.parametrize("seed", range(3))
def test_popescu_matches_the_literal_version(seed):
    training = photos(seed, 2, each=80)
    queries = queries_for(training, seed)
    latitude, longitude = training["latitude"].to_numpy(), training["longitude"].to_numpy()
    cell = Cells.of(latitude, longitude, 1 / DEGREE_KM).of_photo
    rows = zip(training["tags"].to_list(), training["owner"], cell, strict=True)
    seen = {(tag, owner, where) for tags, owner, where in rows for tag in tags}
    there = Counter((tag, where) for tag, _, where in seen)
    anywhere = Counter(tag for tag, _ in {each[:2] for each in seen})

    def literal(tags):
        scores = [sum(Fraction(there[t, c], anywhere[t] or 1) for t in tags) for c in range(cell.max() + 1)]
        best = cell == scores.index(max(scores))
        return midpoint(latitude[best], longitude[best])

    placed = wherefrom.train(training, method="popescu").locate(queries)
    assert misses_km(placed, [literal(tags) for tags in queries["tags"]]).max() < 0.002


@pytest.mark.parametrize("owner", ["ann", None])
def test_popescu_counts_an_album_once(owner):
    training = pl.DataFrame(
        {
            "owner": [owner] * 9 + ["bo", "cy"],
            "tags": "Tram",
            "latitude": [10.0] * 9 + [20.0] * 2,
            "longitude": 5,
        }
    )
    found = wherefrom.train(training, method="popescu").locate("tram, unseen")
    assert (found.latitude, found.source, found.evidence) == (20, "tags", "tram")


def literal_modes(latitude, longitude, weight):
    """Mean shift from every point, and the weight within the bandwidth of where each one stops."""
    for spot in set(zip(latitude, longitude, strict=True)):
        previous = None
        while spot != previous:
            near = great_circle_km(latitude, longitude, *spot) <= 0.01 * DEGREE_KM
            previous, spot = spot, midpoint(latitude[near], longitude[near], weight[near])
        yield weight[near].sum(), *spot


def test_davies_finds_the_mode_that_mean_shift_from_every_point_finds():
    training = photos(1, 0.9, each=15).vstack(photos(2, 30, each=4))
    queries = queries_for(training, 3, count=12)
    latitude, longitude = training["latitude"].to_numpy(), training["longitude"].to_numpy()
    placed = wherefrom.train(training, method="davies").locate(queries)
    for row, tags in enumerate(queries["tags"]):
        clouds = [training["tags"].list.contains(tag).to_numpy() for tag in tags if tag != "unseen"]
        weight = sum(cloud / cloud.sum() for cloud in [*clouds, np.ones(len(training))])
        modes = np.array(list(literal_modes(latitude, longitude, weight)))
        heaviest = modes[modes[:, 0] > modes[:, 0].max() - 1e-6]
        assert misses_km(placed[row], heaviest[:, 1:]).min() < 0.003


def test_davies_gives_a_rare_tag_as_much_say_as_a_common_one():
    tags, latitude = ["common"] * 300 + ["rare"] + [None] * 900, [10.0, 20.0, 30.0] * 100 + [40.0]
    training = pl.DataFrame(
        {"tags": tags, "latitude": [*latitude, *np.linspace(-60, 0, 900)], "longitude": 5}
    )
    found = wherefrom.train(training, method="davies", samples=100).locate("common, rare")
    assert (found.latitude, found.source, found.evidence) == (40, "tags", "rare")
