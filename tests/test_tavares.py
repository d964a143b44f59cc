"""Tavares's methods, against a literal version of the paper."""

from decimal import Decimal
from math import log, sqrt

import numpy as np
import polars as pl
import pytest
from paper_photos import misses_km, photos, queries_for, slow_box_km2, slow_convex_km2
from polars.testing import assert_frame_equal
from scipy import sparse

import wherefrom
from wherefrom.core.sphere import midpoint
from wherefrom.errors import InputError
from wherefrom.papers import corpus
from wherefrom.papers.tavares.tables import TavaresSettings, cluster_tags, positive_pmi, vocabulary_forms

AREAS = {"bbox": slow_box_km2, "convex": slow_convex_km2, "concave": slow_convex_km2}


def literal(training, queries, run, max_area=62_500):
    """Every photo that shares a tag, once for each. Decimals hold weights that floats cannot."""
    kind, _, shape = run.partition("-")
    spots, weight, area = {}, {}, {}
    for photo in training.iter_rows(named=True):
        for tag in photo["tags"]:
            spots.setdefault(tag, []).append((photo["latitude"], photo["longitude"]))
    for tag, found in spots.items():
        area[tag] = AREAS[shape](*zip(*found, strict=True)) if shape else 0
        itf, iaf = Decimal(1 + log(len(training) / len(found))), 1 / Decimal(sqrt(area[tag])).exp()
        weight[tag] = {"itf": itf, "iaf": iaf, "comb": itf * iaf}[kind]
    for tags in queries["tags"]:
        known = [tag for tag in tags if tag in spots]
        used = [tag for tag in known if area[tag] <= max_area] or known
        if not used:
            yield midpoint(training["latitude"], training["longitude"])
            continue
        total = sum(weight[tag] for tag in used)
        yield midpoint(*np.array([(*spot, float(weight[t] / total)) for t in used for spot in spots[t]]).T)


def table(*rows):
    return pl.DataFrame(rows, ["owner", "tags", "latitude", "longitude"], orient="row")


@pytest.mark.parametrize("km", [3, 300])
@pytest.mark.parametrize("run", ["itf", *(f"{kind}-{shape}" for kind in ("iaf", "comb") for shape in AREAS)])
def test_it_matches_the_literal_version(run, km):
    training = photos(1, km)
    queries, settings = queries_for(training, 2), {"concave_ratio": 1} if "concave" in run else {}
    placed = wherefrom.train(training, method=f"tavares-{run}", **settings).locate(queries)
    assert misses_km(placed, list(literal(training, queries, run))).max() < 0.002


def test_the_area_limit_can_be_changed():
    training = photos(1, 3)
    queries = queries_for(training, 2)
    placed = wherefrom.train(training, method="tavares-iaf-convex", max_area_km2=3).locate(queries)
    assert misses_km(placed, list(literal(training, queries, "iaf-convex", 3))).max() < 0.002
    assert misses_km(placed, list(literal(training, queries, "iaf-convex"))).max() > 100


def test_each_step_of_the_cascade():
    training = table(
        ("ann", "tram", 38.0, -9.0),
        ("bo", "sea", 10.0, 0.0),
        ("bo", "sea", -10.0, 20.0),
        (None, "tower", 5, 5),
    )
    queries = table(
        (None, "sea, tram", None, None),
        (None, "sea", None, None),
        ("ann", "unseen", None, None),
        ("cy", None, None, None),
        ("cy", "tower", None, None),
        ("di", None, None, None),
        ("di", "tram", 1.0, 1.0),
        (None, None, None, None),
    )
    placed = wherefrom.train(training, method="tavares-iaf-bbox").locate(queries)
    assert placed.select("estimated_by", "evidence", "estimated_longitude").rows()[:6] == [
        ("local tags", "tram", -9),
        ("tags", "sea", 10),
        ("owner's tags", "tram", -9),
        ("owner's tags", "tower", 5),
        ("local tags", "tower", 5),
        ("owner's tags", "tram", -9),
    ]
    assert placed["estimated_by"][7] == "prior"
    alone = wherefrom.train(training, method="tavares-iaf-bbox", owner_fallback=False).locate(queries)
    assert alone["estimated_by"][[2, 3, 5]].to_list() == ["prior"] * 3


@pytest.mark.parametrize(
    "tag",
    [
        "The",
        "canon",
        "Canon EOS 5D Mark II",
        "nikond700",
        "D90",
        "iPhone 4S",
        "18-55mm",
        "ef24105mmf4lisusm",
        "f/2.8",
        "ISO 100",
        "1/250s",
        "geotagged",
        "geo:lat=38.7",
        "exif:make=canon",
        "38.7139",
    ],
)
def test_stop_words_and_camera_tags_are_removed(tag):
    assert vocabulary_forms(pl.Series([tag]), TavaresSettings()).to_list() == [None]
    unfiltered = TavaresSettings(remove_stop_words=False, remove_camera_tags=False, add_lower_case=False)
    assert vocabulary_forms(pl.Series([tag]), unfiltered).to_list() == [tag]


def test_places_that_look_like_cameras_stay():
    tags = ["canoncity", "mountolympus", "fuji", "route66", "the hague", "sonyacenter", "k2", "東京"]
    assert vocabulary_forms(pl.Series(tags), TavaresSettings()).list.first().to_list() == tags


def test_the_exact_form_counts_beside_the_lower_cased_one():
    training = table(("ann", "Nice", 0.0, 10.0), ("bo", "nice", 0.0, 20.0))
    model = wherefrom.train(training, method="tavares-itf")
    assert model.locate("NICE").longitude == 15
    assert model.locate("Nice").longitude == pytest.approx(midpoint([0, 0], [10, 20], [2 + log(2), 1])[1])


def test_only_the_most_accurate_rows_are_used(caplog):
    training = table(*(("ann", "tram", 1.0, east) for east in (10.0, 20.0, 60.0)))
    training = training.with_columns(accuracy=pl.Series([16, None, 12]))
    assert wherefrom.train(training, method="tavares-itf").locate("tram").longitude == 15
    assert "Left out 1 of 3 rows" in caplog.text
    assert wherefrom.train(training, method="tavares-itf", min_accuracy=12).locate("tram").longitude > 29
    with pytest.raises(InputError, match="Set min_accuracy lower"):
        wherefrom.train(training[2], method="tavares-itf")


@pytest.mark.parametrize(("top", "rare", "common"), [(2, 2, 0), (5, 3, 2), (100, 3, 7)])
def test_the_cut_keeps_the_heaviest_photos(top, rare, common):
    training = table(*[("ann", "rare", 0.0, 170.0)] * 3, *[("bo", "common", 0.0, -170.0)] * 7)
    model = wherefrom.train(training, method="tavares-itf", top_photos=top)
    weights = [rare * (1 + log(10 / 3)), common * (1 + log(10 / 7))]
    placed = model.locate(pl.DataFrame({"tags": ["common", "common, rare"]}))
    assert misses_km(placed, [(0, -170), midpoint([0, 0], [170, -170], weights)]).max() < 0.002


def test_an_outlier_leaves_both_the_hull_and_the_midpoint():
    spots = [(10.0, 20.0), (10.4, 20.0), (10.0, 20.4), (10.4, 20.4), (-40.0, 90.0)]
    training = table(*(("ann", "tram", *spot) for spot in spots))
    assert wherefrom.train(training, method="tavares-iaf-convex").locate("tram").source == "tags"
    found = wherefrom.train(training, method="tavares-iaf-convex", remove_outliers=True).locate("tram")
    assert found.source == "local tags"
    assert (found.latitude, found.longitude) == pytest.approx((10.2, 20.2), abs=0.001)


def test_positive_pmi_matches_its_definition():
    sets = np.random.default_rng(5).random((30, 6)) < 0.4
    met = np.array([[(sets[:, a] & sets[:, b]).sum() * (a != b) for a in range(6)] for b in range(6)])
    expected = np.log(np.maximum(met * met.sum() / np.outer(met.sum(0), met.sum(0)), 1))
    assert positive_pmi(sparse.csr_array(sets)).toarray() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("size", [4, 16], ids=["sparse", "dense"])
def test_clusters_keep_topics_apart(size):
    random, topic = np.random.default_rng(6), np.arange(40) // 10
    sets = (random.random((800, 40)) < 0.3) & (topic == np.arange(800)[:, None] % 4)
    cluster = cluster_tags(sparse.csr_array(sets), 12, size, seed=0)
    assert (cluster >= 0).sum() >= 30
    assert all(len(set(topic[cluster == each])) == 1 for each in range(cluster.max() + 1))


def test_a_synonym_brings_in_its_cluster():
    company = ["tram", "tiles", "castle"]
    names = {"lisboa": 10.0, "lisbon": 12.0, "lisbonne": 12.0}
    training = table(
        *(("ann", f"{name}, {tag}", 1.0, east) for name, east in names.items() for tag in company)
    )
    assert wherefrom.train(training, method="tavares-itf").locate("lisboa").longitude == 10
    found = wherefrom.train(training, method="tavares-itf", tag_clusters=2).locate("lisboa")
    assert found.longitude == pytest.approx(midpoint([1, 1], [10, 12], [2 + log(3), 2])[1], abs=1e-5)
    assert "tags like lisbo" in found.evidence


@pytest.mark.parametrize("method", ["tavares-comb-concave", "popescu", "davies"])
def test_the_size_of_a_run_of_tags_changes_nothing(method, monkeypatch, tmp_path):
    options = {"remove_outliers": True, "top_photos": 4, "tag_clusters": 5} if "tavares" in method else {}
    training = photos(7, 2, each=30)
    queries = queries_for(training, 8)
    whole = wherefrom.train(training, method=method, **options).locate(queries)
    monkeypatch.setattr(corpus, "RUN_PAIRS", 9)
    wherefrom.train(list(training.iter_slices(11)), method=method, **options).save(tmp_path / "model")
    assert_frame_equal(wherefrom.load(tmp_path / "model").locate(queries), whole, check_exact=True)


@pytest.mark.parametrize("method", ["tavares-iaf-bbox", "tavares-comb-concave", "popescu", "davies"])
def test_training_rows_without_tags_leave_the_prior(method, tmp_path):
    options = {"remove_outliers": True, "top_photos": 4, "tag_clusters": 5} if "concave" in method else {}
    training = pl.DataFrame({"title": ["a"], "latitude": [10.0], "longitude": [20.0]})
    wherefrom.train(training, method=method, **options).save(tmp_path / "model")
    found = wherefrom.load(tmp_path / "model").locate("tram")
    assert (found.latitude, found.longitude, found.source, found.radius_km) == (10, 20, "prior", None)
