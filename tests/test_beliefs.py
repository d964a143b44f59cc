"""The smoothing along a timeline, against a slow and obvious version."""

import numpy as np
import pytest

from wherefrom.fusion.journey import beliefs
from wherefrom.fusion.journey.beliefs import DISCS, DISCS_KM, Clues, Views, chances_within, reach_km
from wherefrom.fusion.journey.timelines import _timelines
from wherefrom.fusion.network import shipped_networks

SHARE = DISCS_KM / DISCS_KM[-1]


@pytest.fixture(scope="module")
def movement():
    return beliefs.movement_table(shipped_networks()["movement"])


def inside(one, other, disc):
    return 1 if disc == DISCS - 1 else 1 / (1 + (np.linalg.norm(one - other) / DISCS_KM[disc]) ** 4)


def moved(belief, stays):
    """A belief is a list of a point, a disc and a weight."""
    moves = np.diff(stays, prepend=0)
    return [
        (point, max(disc, move), weight * moves[move])
        for point, disc, weight in belief
        for move in range(DISCS)
    ]


def merged(belief):
    totals = {}
    for point, disc, weight in belief:
        totals[tuple(point), disc] = totals.get((tuple(point), disc), 0) + weight
    whole = sum(totals.values())
    return [(np.array(point), disc, weight / whole) for (point, disc), weight in totals.items()]


def product(one, other):
    parts = []
    for a, its_disc, its_weight in merged(one):
        for b, disc, weight in merged(other):
            wider, smaller = max(its_disc, disc), min(its_disc, disc)
            both = its_weight * weight * inside(a, b, wider) / SHARE[wider]
            kept = [a, b] if its_disc == disc else [a if its_disc < disc else b]
            parts += [(point, smaller, both / len(kept)) for point in kept]
    return merged(parts)


def slow_chance(belief, spot, radius):
    return sum(
        weight
        * (
            inside(point, spot, radius)
            if disc <= radius
            else inside(point, spot, disc) * SHARE[radius] / SHARE[disc]
        )
        for point, disc, weight in belief
    )


@pytest.mark.parametrize("seed", range(8))
def test_smoothing_is_the_product_of_what_comes_from_both_sides(movement, seed):
    """A geotag, a text, the photo with a text of its own, and another geotag."""
    random = np.random.default_rng(seed)
    seconds = np.cumsum(np.exp(random.uniform(8, 12, 4))).astype(np.int64)
    point, weights = np.zeros((4, 3, 3), np.float32), np.zeros((4, 3, DISCS), np.float32)
    point[:, 0] = random.normal(0, 10.0 ** random.uniform(0, 2.3), (4, 3))
    weights[[0, 3], 0, 0], weights[1:3, 0] = 1, random.dirichlet(np.ones(DISCS), 2)
    clues, zeros = Clues(point, weights, np.array([0, 8, 16, 0])), np.zeros(4, np.int64)
    lines = _timelines(np.arange(4), zeros, seconds, zeros, clues)
    one = np.ones((1, 1), np.float32)
    views = Views(zeros[None, :1], np.array([[3]]), seconds[None, 2:3], 0 * one, 0 * one, one)

    _, fast = beliefs.smoothed(
        np.array([2]), np.array([False]), views, np.zeros((1, 5)), lines, clues, movement
    )

    own = [[(point[at, 0], disc, weights[at, 0, disc]) for disc in range(DISCS)] for at in range(4)]
    stays = [movement[0, round(4 * np.log1p(gap))] for gap in np.diff(seconds)]
    earlier = moved(product(moved(own[0], stays[0]), own[1]), stays[1])
    slow = product(product(earlier, moved(own[3], stays[2])), own[2])
    expected = [[slow_chance(slow, spot, radius) for spot in point[:, 0]] for radius in range(DISCS - 1)]
    assert chances_within(fast, zeros, point[:, 0].copy()) == pytest.approx(np.array(expected), abs=2e-3)


def test_nobody_moves_farther_than_an_airliner_and_staying_gets_no_likelier_with_time(movement):
    seconds = np.expm1(np.arange(movement.shape[1]) / 4)
    assert movement[0][reach_km(seconds)[:, None] < DISCS_KM].min() > 1 - 1e-9
    assert (np.diff(movement, axis=1) <= 0).all() and movement[0, -1, -2] < 0.9
