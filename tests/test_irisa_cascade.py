"""IRISA's methods as a user meets them: the cascade, the options and awkward input."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wherefrom
from wherefrom.errors import InputError
from wherefrom.papers.irisa import cascade
from wherefrom.papers.irisa.tags import STOP_WORDS, cleaned_tags

pytestmark = pytest.mark.parametrize("method", ["irisa-basic", "irisa-weighted"])


def photos(latitudes, *, owner=None, tags=(), machine_tags=()):
    row = {"owner": owner, "tags": list(tags), "machine_tags": list(machine_tags), "longitude": 20.0}
    schema = {"owner": pl.String, "tags": pl.List(pl.String), "machine_tags": pl.List(pl.String)}
    return pl.DataFrame(
        [row | {"latitude": float(latitude)} for latitude in latitudes], schema_overrides=schema
    )


def around(latitude, size=51):
    return latitude + 0.05 + np.linspace(-0.01, 0.01, size)


TRAINING = pl.concat(
    [
        photos(around(10), machine_tags=["Quenvik"]),
        photos(around(20), tags=["Zörb Lat", "birthday", "2012"]),
        photos(around(30), tags=["plimtor"]),
        photos([41, 41, 45, 46, 47], owner="ana"),
        photos([51, 52, 59], owner="bo"),
        photos([60], owner="cy"),
    ]
)
PRIOR = pytest.approx(20.05, abs=0.003)
CONTACTS = {
    "owner": ["dee", "dee", "dee", "dee", "ana", "eli"],
    "contact": ["ana", "bo", "cy", "x", "cy", "x"],
}


def answers(model, **columns):
    return model.locate(pl.DataFrame(columns)).select("estimated_by", "estimated_latitude").rows()


def test_each_step_answers_only_when_those_before_it_cannot(method, tmp_path):
    pl.DataFrame(CONTACTS).write_csv(tmp_path / "contacts.csv")
    wherefrom.train(TRAINING, method=method, contacts=tmp_path / "contacts.csv").save(tmp_path / "model")
    (tmp_path / "contacts.csv").unlink()
    assert answers(
        wherefrom.load(tmp_path / "model"),
        machine_tags=["quenvik", "unknown", None, None, None, None, None],
        tags=["zorblat", "ZORBLAT7", "birthday, 2012", None, None, "quenvik", None],
        owner=["ana", "ana", "ana", "bo", "dee", "eli", None],
        hometown=[*["Plimtor"] * 5, "Old Plimtor, Nowhere", "Nowhere"],
    ) == [
        ("machine tags", 10.05),
        ("tags", 20.05),
        ("owner", 41),
        ("owner", 52),
        ("contacts", 52),
        ("home town", 30.05),
        ("prior", PRIOR),
    ]


def test_the_evidence_names_the_tags_that_counted(method):
    assert wherefrom.train(TRAINING, method=method).locate("Zorb Lat, cat, unseen").evidence == "zorblat"


def test_machine_tags_and_stop_words_can_be_turned_off(method):
    model = wherefrom.train(TRAINING, method=method, machine_tags=False, stop_words=False)
    assert answers(model, machine_tags=["quenvik"], tags=["birthday"]) == [("tags", 20.05)]
    assert cleaned_tags(pl.Series(STOP_WORDS), stop_words=False).to_list() == STOP_WORDS


def test_an_unknown_owner_is_placed_by_their_rows_that_have_a_position(method):
    model = wherefrom.train(TRAINING, method=method)
    placed = answers(model, owner=["new", "new", None, None], latitude=[5, None] * 2, longitude=[5, None] * 2)
    assert placed[1::2] == [("owner", 5), ("prior", PRIOR)]


@pytest.mark.parametrize("contacts", [[["ana", "bo", "cy"], None], ["ana, bo, cy", ""]], ids=["list", "text"])
def test_contacts_can_be_a_list_a_row(method, contacts, tmp_path):
    pl.DataFrame({"user": ["dee", "eli"], "contacts": contacts}).write_parquet(tmp_path / "videos.parquet")
    model = wherefrom.train(TRAINING, method=method, contacts=tmp_path / "videos.parquet")
    assert answers(model, owner=["dee", "eli"]) == [("contacts", 52), ("prior", PRIOR)]


def test_a_bad_contacts_table_is_refused(method, tmp_path):
    with pytest.raises(InputError, match="no file"):
        wherefrom.train(TRAINING, method=method, contacts=tmp_path / "contacts.csv")
    (tmp_path / "contacts.csv").write_text("owner,friend\nana,bo\n")
    with pytest.raises(InputError, match=r"owner and contact.*It has owner, friend"):
        wherefrom.train(TRAINING, method=method, contacts=tmp_path / "contacts.csv")


def test_the_gazetteer_adds_towns_and_leaves_the_prior_alone(method):
    model = wherefrom.train(TRAINING, method=method, gazetteer=True, gazetteer_population=1_000_000)
    kyoto, blank = answers(model, tags=["kyoto", None])
    assert kyoto == ("tags", pytest.approx(35.0, abs=0.1))
    assert blank == ("prior", PRIOR)
    assert answers(wherefrom.train(TRAINING, method=method), tags=["kyoto"]) == [blank]


@pytest.mark.parametrize("tags", [[], ["rare"]])
def test_a_model_of_one_photo_answers_with_it(method, tags, tmp_path):
    wherefrom.train(photos([-90], tags=tags), method=method).save(tmp_path / "model")
    assert answers(wherefrom.load(tmp_path / "model"), tags=["rare", None]) == [("prior", -90)] * 2


def test_answers_do_not_depend_on_row_order_or_batches(method, monkeypatch):
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "tags": [
                [f"tag{letter}" for letter in random.choice(list("abcdefghijkl"), 3)] for _ in range(900)
            ],
            "latitude": random.normal(40, 0.6, 900).round(2),
            "longitude": random.normal(20, 0.6, 900).round(2),
        }
    )
    # Both sample, and the filter's edge and the areas' borders lie amid the data.
    own = {"medoid_items": 20, "spread_below_km": 105} if method == "irisa-basic" else {"areas": "kmeans"}
    queries = table.select(pl.col("tags").list.head(2))
    expected = wherefrom.train(table, method=method, spread_pairs=50, **own).locate(queries)
    monkeypatch.setattr(cascade, "BATCH_ROWS", 3)
    shuffled = list(table.sample(fraction=1, shuffle=True, seed=0).iter_slices(250))
    assert_frame_equal(
        wherefrom.train(shuffled, method=method, spread_pairs=50, **own).locate(queries), expected
    )
    assert expected["estimated_latitude"].n_unique() > 5
