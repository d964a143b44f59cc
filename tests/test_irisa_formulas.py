"""IRISA's methods against slow, literal versions of the paper."""

import math
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import wherefrom
from wherefrom.core.sphere import EARTH_RADIUS_KM, great_circle_km, unit_vectors
from wherefrom.papers.irisa.methods import Whitening, levels
from wherefrom.papers.irisa.points import NOWHERE, grid_squares, kmeans, mean_distances_km, medoids
from wherefrom.papers.irisa.settings import WeightedSettings
from wherefrom.papers.irisa.tags import TrainingTags

CENTRES = {"lisbon": (38.7, -9.1), "antimeridian": (-16.8, 180), "north": (89.99, 0), "south": (-89.99, 70)}


def haversine(one, other):
    (lat1, lon1), (lat2, lon2) = map(math.radians, one), map(math.radians, other)
    h = math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(min(h, 1)))


def average_distance(positions):
    return np.mean([haversine(*pair) for pair in combinations(positions, 2)] or 0)


def slow_medoids(positions):
    sums = {one: sum(haversine(one, other) for other in positions) for one in set(positions)}
    return [one for one, total in sums.items() if total <= min(sums.values()) + 1e-7]


def scattered(random, centre, degrees, size):
    latitude = np.degrees(np.arcsin(np.sin(np.radians(random.normal(centre[0], degrees, size)))))
    longitude = (centre[1] + random.normal(0, 90 if abs(centre[0]) > 89 else degrees, size) + 180) % 360 - 180
    return np.column_stack([latitude, longitude]).round(4)


@pytest.mark.parametrize("degrees", [0.001, 0.5, 8, 60])
@pytest.mark.parametrize("centre", CENTRES.values(), ids=CENTRES)
def test_the_medoid_has_the_least_summed_distance(centre, degrees):
    random = np.random.default_rng(0)
    where = np.vstack([scattered(random, centre, degrees, 600), [(-centre[0], centre[1] - 180), centre]])
    weight = random.integers(1, 9, len(where))
    sums = great_circle_km(where[:, :1], where[:, 1:], *where.T) @ weight
    (found,) = medoids(unit_vectors(*where.T), np.array([0, len(where)]), np.arange(len(where)), weight)
    assert sums[found] == pytest.approx(sums.min(), rel=1e-10)


def test_medoids_of_empty_single_tied_and_repeated_groups():
    vectors = unit_vectors([0, 0, 0], [10, 11, 12])
    groups = [[], [2], [2, 0], [0, 2], [0, 1, 2], [0, 1, 2, 2, 2]]
    first = np.cumsum([0, *map(len, groups)])
    assert medoids(vectors, first, np.concatenate(groups)).tolist() == [NOWHERE, 2, 0, 0, 1, 2]


def test_the_medoid_of_a_million_points_is_their_centre_of_symmetry():
    half = np.random.default_rng(0).normal(0, 1, (500_000, 2))
    where = np.vstack([half, [(0, 0)], -half]) + np.array([0, 180])
    assert medoids(unit_vectors(*where.T), np.array([0, len(where)]), np.arange(len(where))) == [500_000]


@pytest.mark.parametrize("centre", CENTRES.values(), ids=CENTRES)
def test_the_spread_is_exact_for_rare_tags_and_close_for_common_ones(centre):
    where = scattered(np.random.default_rng(0), centre, 0.5, 363)
    first = np.array([0, 1, 3, 63, 363])
    found = mean_distances_km(
        unit_vectors(*where.T), first, np.arange(363, dtype=np.int32), np.arange(4, dtype=np.uint64), 4096
    )
    expected = [average_distance(group) for group in np.split(where, first[1:-1])]
    assert found[:3] == pytest.approx(expected[:3], rel=1e-9)
    assert found[3] == pytest.approx(expected[3], rel=0.03)


def test_the_four_levels_at_their_edges():
    cases = [
        *[(100_001, 20, -1), (100_000, 20, 10), (300, 0.19, -1), (300, 0.2, 5), (1, 0, -1)],
        *[(200, 10, 10), (200, 50, 10), (199, 30, 5), (200, 9.9, 5), (200, 50.1, 5)],
        *[(150, 70, 5), (149, 30, 1), (150, 70.1, 1)],
    ]
    count, spread, expected = np.array(cases).T
    tags = TrainingTags(None, None, None, count, spread, np.zeros(len(cases), bool))
    assert levels(tags, WeightedSettings(noise_tags="subtracted")).tolist() == expected.tolist()
    assert levels(tags, WeightedSettings()).tolist() == expected.clip(0).tolist()


def slow_whitened(vectors, dimensions, keep_minor_axes):
    """Centre, rotate, divide by the root of each eigenvalue, normalise, and rotate back."""
    if not dimensions:
        return vectors
    centred = vectors - vectors.mean(axis=0)
    _, roots, axes = np.linalg.svd(centred, full_matrices=False)
    rotated = centred @ axes.T / np.maximum(roots, roots[dimensions - 1])
    rotated[:, dimensions:] *= keep_minor_axes
    return rotated / np.linalg.norm(rotated, axis=1, keepdims=True) @ axes


@pytest.mark.parametrize("keep_minor_axes", [True, False])
@pytest.mark.parametrize("areas", [30, 250], ids=["dense solver", "sparse solver"])
def test_whitening_matches_the_dense_version(areas, keep_minor_axes):
    random = np.random.default_rng(0)
    vectors = random.random((300, areas)) * (random.random((300, areas)) < 0.2)
    found = Whitening.of(sparse.csr_array(vectors), 6, keep_minor_axes=keep_minor_axes)
    whitened = found.scale[:, None] * vectors + found.tag_factors @ found.area_factors.T
    assert whitened == pytest.approx(slow_whitened(vectors, 6, keep_minor_axes), abs=1e-5)


def test_a_position_on_a_grid_line_belongs_to_the_square_that_starts_there():
    axis = np.array([-0.01, 0.0, 0.29, 0.3, 0.39])
    assert grid_squares(axis, axis, 0.1).tolist() == [0, 1, 2, 3, 3]


def test_kmeans_moves_a_border_out_of_a_crowd_and_across_the_antimeridian():
    vectors = unit_vectors(np.zeros(5), [179.98, 179.99, -179.999, -179.91, -179.905])
    assert kmeans(vectors, np.array([0, 0, 1, 1, 1]), 10).tolist() == [0, 0, 0, 1, 1]


@pytest.fixture(scope="module")
def items():
    """Tags from the size of a doorway to that of the world, with repeated positions and tag sets."""
    random, rows = np.random.default_rng(1), []
    for name, centre in CENTRES.items():
        where = list(map(tuple, scattered(random, centre, 0.08, 25).tolist()))
        for _ in range(60):
            at = random.integers(25)
            tags = [name, name + "abcde"[at % 5], name + "xyz"[random.integers(3)], "every" + "pqrs"[at % 4]]
            rows.append(({tag for tag in tags if random.random() < 0.6}, where[at]))
        rows += [({name + "door", name}, where[0])] * 2
    return rows


@pytest.fixture(scope="module")
def queries(items):
    random, tags = np.random.default_rng(2), sorted(set().union(*(tags for tags, _ in items)))
    drawn = [set(random.choice(tags, random.integers(1, 5)).tolist()) for _ in range(60)]
    return drawn + [tags for tags, _ in items[::4]]


def statistics(items):
    positions = defaultdict(list)
    for tags, position in items:
        for tag in tags:
            positions[tag].append(position)
    return {tag: (len(where), average_distance(where)) for tag, where in positions.items()}


def best_of(scores):
    top = max(scores.values(), default=0)
    return [key for key, score in scores.items() if score >= top - 1e-6 * abs(top)]


def assert_answers(method, settings, items, queries, candidates):
    rows = [(sorted(tags), *position) for tags, position in items]
    training = pl.DataFrame(rows, ["tags", "latitude", "longitude"], orient="row")
    model = wherefrom.train(training, method=method, **settings)
    placed = model.locate(pl.DataFrame({"tags": list(map(sorted, queries))}))
    prior = slow_medoids([position for _, position in items])
    answers = placed.select("estimated_by", "estimated_latitude", "estimated_longitude").rows()
    for query, (step, *position) in zip(queries, answers, strict=True):
        expected = slow_medoids(candidates(query))
        assert step == ("tags" if expected else "prior")
        assert min(haversine(position, each) for each in expected or prior) < 0.001, query
    assert set(placed["estimated_by"]) == {"tags", "prior"}


def test_basic_matches_the_paper(items, queries):
    kept = {tag for tag, (count, spread) in statistics(items).items() if count > 7 and spread < 200}
    documents = defaultdict(list)
    for tags, position in items:
        documents[frozenset(tags & kept)].append(position)

    def candidates(query):
        scores = {document: len(document & query) for document in documents if document & query}
        return [position for document in best_of(scores) for position in documents[document]]

    assert_answers("irisa-basic", {"count_above": 7}, items, queries, candidates)


def slow_matrix(items, place_of, level, settings):
    """By tag and place, before whitening and without the levels' signs."""
    counts = Counter((tag, place_of(position)) for tags, position in items for tag in tags if level[tag])
    length, holders, squares, values = Counter(), Counter(), Counter(), {}
    for (tag, place), count in counts.items():
        length[place] += count
        holders[tag] += 1
    k1, b, places = settings.k1, settings.b, len(length)
    for (tag, place), count in counts.items():
        if settings.weighting == "bm25":
            rarity = math.log(1 + (places - holders[tag] + 0.5) / (holders[tag] + 0.5))
            value = count * (k1 + 1) / (count + k1 * (1 - b + b * length[place] * places / length.total()))
        else:
            rarity, value = math.log(1 + places / holders[tag]), count
        values[tag, place] = math.sqrt(abs(level[tag]) * rarity * value)
    side = ("tag", "place").index(settings.unit_length)
    for pair, value in values.items():
        squares[pair[side]] += value**2
    return {pair: value / math.sqrt(squares[pair[side]]) for pair, value in values.items()}


@pytest.mark.parametrize(
    "chosen",
    [
        {},
        {"k1": 1.2, "b": 0.75, "whitening_dimensions": 0},
        {"noise_tags": "subtracted", "whitening_dimensions": 9},
        {"weighting": "tfidf", "unit_length": "place"},
        {"unit_length": "place", "noise_tags": "subtracted"},
        {"minor_axes": "dropped", "whitening_dimensions": 12},
    ],
    ids=str,
)
def test_weighted_matches_the_paper(items, queries, chosen):
    chosen = {"noise_count_above": 39, "high_min_count": 14, "middle_min_count": 8, **chosen}
    settings = WeightedSettings(**chosen)

    def level_of(count, spread):
        if count > 39 or spread < 0.2:
            return -1 if settings.noise_tags == "subtracted" else 0
        if count >= 14 and 10 <= spread <= 50:
            return 10
        return 5 if count >= 8 and spread <= 70 else 1

    def square(position):
        return tuple(round(axis * 10_000) // 1000 for axis in position)

    level = {tag: level_of(*pair) for tag, pair in statistics(items).items()}
    assert len(set(level.values())) == 4
    by_area = slow_matrix(items, square, level, settings)
    tags, areas = (sorted(set(side)) for side in zip(*by_area, strict=True))
    dense = np.array([[by_area.get((tag, area), 0) for area in areas] for tag in tags])
    whitened = slow_whitened(dense, settings.whitening_dimensions, settings.minor_axes == "kept")

    def candidates(query):
        totals = np.array([level[tag] * (tag in query) for tag in tags]) @ whitened
        met = {area for tag, area in by_area if tag in query and level[tag] > 0}
        scores = {}
        for area in best_of({area: totals[areas.index(area)] for area in met}):
            inside = slow_matrix([item for item in items if square(item[1]) == area], tuple, level, settings)
            for position in {position for tag, position in inside if tag in query and level[tag] > 0}:
                scores[position] = sum(level[tag] * inside.get((tag, position), 0) for tag in query)
        return best_of(scores)

    assert_answers("irisa-weighted", chosen, items, queries, candidates)
