import gc
import itertools
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from wherefrom.cli import app
from wherefrom.core.grid import cells_of
from wherefrom.core.hashing import text_keys
from wherefrom.core.resources import Resources, ScratchFolder
from wherefrom.core.sphere import great_circle_km, points_km, positions
from wherefrom.fusion.store import build
from wherefrom.fusion.store.terms import FOCUS_LEVELS, MAX_SPOTS
from wherefrom.items import to_items

TAGS = ["alpha", "bravo", "charlie", "delta", "echo"]
HAUNTS = [(38.71, -9.14), (38.75, -9.2), (-16.8, 179.999), (-16.8, -179.999), (89.999, 10), (35, 135.7)]


def photo(owner, tags, latitude, longitude):
    return {"owner": owner, "tags": tags, "latitude": float(latitude), "longitude": float(longitude)}


def learn(*batches, **options):
    items = (to_items(pl.DataFrame(batch, infer_schema_length=None)).frame for batch in batches)
    return build.learn(items, **options).model


def keys(*texts):
    return text_keys(pl.Series(texts))


def summary(model, tag):
    """A term's owners, its focus, and the share of each of its spots."""
    table = model.terms
    (term,) = table.keys.lookup(keys(tag))
    assert term >= 0
    spots = slice(table.first[term], table.first[term + 1])
    shares = dict(zip(table.cell[spots].tolist(), table.share[spots].tolist(), strict=True))
    return table.owners[term], table.focus[term] / 255, shares


def arrays(record):
    if isinstance(record, np.ndarray):
        return [record]
    return [
        array
        for part in (record if isinstance(record, tuple) else vars(record).values())
        for array in arrays(part)
    ]


@pytest.fixture(scope="module")
def photos():
    random = np.random.default_rng(0)
    return [
        photo(
            f"owner{random.integers(25)}",
            random.choice(TAGS, 2, replace=False).tolist(),
            *HAUNTS[random.integers(len(HAUNTS))] - np.array([random.uniform(0, 0.01), 0]),
        )
        for _ in range(400)
    ]


def test_triples_are_the_distinct_terms_owners_and_cells(photos):
    expected = {
        (int(keys(tag)[0]), int(keys(each["owner"])[0]) >> 32 << 32 | cell_of(each))
        for each in photos
        for tag in each["tags"]
    }
    assert list(map(tuple, learn(photos).triples.tolist())) == sorted(expected)


def cell_of(each):
    return int(cells_of(each["latitude"], each["longitude"]))


def test_the_model_is_the_same_however_the_input_is_cut_ordered_or_repeated(photos):
    photos = photos + [each | {"owner": None} for each in photos[:50]]
    whole = learn(photos)
    assert all(array.size for array in arrays(whole))
    for batches in [photos[:1], photos[1:333], photos[333:]], [photos[::-1]], [photos[100:], photos[:300]]:
        assert_same(learn(*batches), whole)


def assert_same(found, expected):
    for one, other in zip(arrays(found), arrays(expected), strict=True):
        np.testing.assert_array_equal(one, other)


def test_spilling_in_small_shards_and_ranges_changes_nothing(photos, tmp_path, monkeypatch):
    whole = learn(photos)
    monkeypatch.setattr(build, "_SHARD_ROWS", 40)
    items = to_items(pl.DataFrame(photos)).frame
    stored = build.learn(items.iter_slices(7), Resources(memory=100_000, scratch=tmp_path))
    assert stored.scratch.path.is_relative_to(tmp_path)
    assert_same(stored.model, whole)
    del stored
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_adding_rows_gives_what_training_afresh_does(photos, tmp_path):
    for name, rows in {"old": photos[:250], "new": photos[200:], "all": photos}.items():
        pl.DataFrame(rows).write_parquet(tmp_path / f"{name}.parquet")
    for name, folder, *flags in [("old", "added"), ("new", "added", "--add"), ("all", "afresh")]:
        arguments = ["train", str(tmp_path / f"{name}.parquet"), "-o", str(tmp_path / folder), *flags]
        assert CliRunner().invoke(app, arguments).exit_code == 0
    added, afresh = (sorted((tmp_path / folder).rglob("*.npy")) for folder in ("added", "afresh"))
    assert added and [file.read_bytes() for file in added] == [file.read_bytes() for file in afresh]


def test_a_scratch_folder_left_by_a_killed_run_is_removed_and_a_live_one_is_not(tmp_path):
    stale, live = tmp_path / "wherefrom-0123456789abcdef", ScratchFolder(tmp_path)
    stale.mkdir()
    (tmp_path / "wherefrom-notes").mkdir()
    ScratchFolder(tmp_path)
    assert {each.name for each in tmp_path.iterdir() if each.is_dir()} == {live.path.name, "wherefrom-notes"}


def test_shares_and_focus_follow_their_definitions(photos):
    model = learn(photos)
    for tag in TAGS:
        visited = defaultdict(set)
        for each in photos:
            if tag in each["tags"]:
                visited[each["owner"]].add(cell_of(each))
        expected = Counter()
        for cells in visited.values():
            expected.update(dict.fromkeys(cells, 1 / len(cells) / len(visited)))
        owners, focus, shares = summary(model, tag)
        assert owners == len(visited)
        assert shares == pytest.approx(dict(expected), abs=1e-5)
        assert list(shares.values()) == sorted(shares.values(), reverse=True)
        two_owners = list(itertools.combinations(visited.values(), 2))
        any_owners = list(itertools.product(visited.values(), repeat=2))
        chances = [meeting(pairs, level) for pairs in (two_owners, any_owners) for level in FOCUS_LEVELS]
        assert focus == pytest.approx(np.sqrt(chances), abs=0.51 / 255)


def meeting(pairs, level):
    """The chance that a pair of owners, each at one of their cells, are in one block."""
    return np.mean(
        [np.mean([a >> 2 * level == b >> 2 * level for a in one for b in two]) for one, two in pairs]
    )


@pytest.mark.parametrize("owner", ["prolific", None])
def test_owners_count_and_photos_do_not(owner):
    photos = [photo(owner, ["alpha"], *HAUNTS[0])] * 500 + [
        photo(name, ["alpha"], *HAUNTS[5]) for name in "abc"
    ]
    owners, _, shares = summary(learn(photos), "alpha")
    assert (owners, shares) == (4, {cell_of(photos[0]): 0.25, cell_of(photos[-1]): 0.75})


def test_a_widespread_term_keeps_its_peak_and_its_weight_in_few_spots():
    spread = np.random.default_rng(1).uniform((40, -5), (50, 20), (900, 2))
    photos = [
        photo(str(owner), ["alpha"], *place) for owner, place in enumerate([*spread, *[HAUNTS[5]] * 100])
    ]
    owners, _, shares = summary(learn(photos), "alpha")
    assert owners == 1000
    assert len(shares) <= MAX_SPOTS
    assert next(iter(shares.items())) == (cell_of(photos[-1]), pytest.approx(0.1))
    assert sum(shares.values()) == pytest.approx(1)


def most_alike(model, place, tag):
    start = [place[0]], [place[1]]
    terms = np.array([0]), np.array([1]), keys(tag), np.ones(1, np.float32)
    return positions(model.exemplars.most_alike(cells_of(*start), points_km(*start), *terms)[0])


@pytest.mark.parametrize(
    ("here", "beside"),
    [((38.71, -9.14), (38.7125, -9.14)), ((-16.8, 179.998), (-16.8, -179.998)), ((90, 5), (89.996, 5))],
)
def test_exemplars_lead_to_similar_items_in_the_next_cell(here, beside):
    model = learn([photo("a", ["alpha"], *here), photo("b", ["bravo"], *beside), photo("c", ["echo"], 1, 1)])
    assert great_circle_km(*most_alike(model, here, "alpha"), *here) < 0.005
    assert great_circle_km(*most_alike(model, here, "bravo"), *beside) < 0.005
    assert great_circle_km(*most_alike(model, beside, "echo"), *beside) < 0.005


@pytest.mark.parametrize("owners", [2, 60])
def test_among_exemplars_an_owner_has_one_say(owners):
    photos = [photo("prolific", ["alpha"], 38.7125, -9.14 + shot / 1e6) for shot in range(500)]
    photos += [photo(str(owner), ["alpha"], 38.71, -9.14) for owner in range(owners)]
    assert great_circle_km(*most_alike(learn(photos), (38.71, -9.14), "alpha"), 38.71, -9.14) < 0.005
