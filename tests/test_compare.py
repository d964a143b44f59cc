import json
import sys

import numpy as np
import polars as pl
import pytest

import wherefrom
from wherefrom.evaluation.trials import chosen_methods, complete_settings, settings_by_method
from wherefrom.pipeline.methods import METHODS


@pytest.fixture
def photos():
    """Twenty owners, with a photo each of three made-up places."""
    places = {"zorblat": (38.71, -9.14), "quenvik": (35.01, 135.77), "plimtor": (-33.86, 151.21)}
    return pl.DataFrame(
        {"id": f"{tag}{n}", "owner": f"owner{n}", "tags": tag, "latitude": north + n / 1e5, "longitude": east}
        for n in range(20)
        for tag, (north, east) in places.items()
    )


@pytest.fixture
def run(command, tmp_path, monkeypatch, photos):
    """Runs a command line in a folder that holds train.csv and test.csv, which share no owner."""
    monkeypatch.chdir(tmp_path)
    photos[:45].write_csv("train.csv")
    photos[45:].write_csv("test.csv")
    return command


@pytest.fixture
def broken(monkeypatch):
    monkeypatch.setitem(METHODS, "broken", ("wherefrom.nowhere", "Broken"))


def test_compare_gives_what_train_and_evaluate_give(photos, caplog):
    giveaway = {"id": "x", "owner": "owner0", "tags": "geo:lat=10.5, geo:lon=20.5", "latitude": 10.5}
    test = pl.concat([photos[45:], pl.DataFrame([{**giveaway, "longitude": 20.5}])])
    comparison = wherefrom.compare(photos[:45], test, methods="fusion,popescu")
    for method, result in comparison.results.items():
        model = wherefrom.train(photos[:45], method=method)
        assert result.scores == wherefrom.evaluate(test, model=model, always=True)
        assert (result.scores.within_km[1], result.scores.answered) == (15 / 16, 1)
    assert comparison.shared_owners == {"owner0"} and "share owners: 1 of the test's 6" in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count memory in other ways")
def test_a_method_is_not_charged_for_memory_held_elsewhere(photos):
    ballast = np.ones(800_000_000, np.uint8)
    cost = wherefrom.compare(photos[:45], photos[45:], methods="popescu").results["popescu"].cost
    assert 10_000_000 < cost.starting_bytes <= cost.peak_bytes < ballast.nbytes


def test_a_failed_method_is_named_and_the_rest_are_reported(run, broken, tmp_path):
    printed = run("compare train.csv test.csv --method broken --method fusion --seed 3", status=1)
    assert printed.out.splitlines()[1].split()[:4] == ["fusion", "100.00", "100.00", "100.00"]
    assert "broken failed" in printed.err and "share owners" not in printed.err
    page = (tmp_path / "comparison/report.html").read_text(encoding="utf-8")
    assert "broken failed" in page and "No owner is on both sides" in page
    assert ("Seed", "3") in pl.read_csv("comparison/run.csv").rows()
    assert "--overwrite" in run("compare train.csv test.csv", status=1).err


def test_test_rows_can_be_chosen_by_id_with_positions_from_another_file(run, photos, tmp_path):
    for part in (0, 1):
        photos[part::2].drop("latitude", "longitude").write_csv(f"part{part}.csv")
    photos.select("id", "latitude", "longitude").write_csv("positions.csv")
    (tmp_path / "ids").write_text("\n".join([*photos["id"][45:], "absent"]))
    printed = run(
        "compare part0.csv part1.csv --positions positions.csv --test-ids ids --method fusion -o out"
    )
    assert "--test-ids that are not in the input: 1" in printed.err
    assert pl.read_csv("out/tavares-table-1.csv").row(0) == ("Photos", 45, 15)
    assert pl.read_csv("out/accuracy.csv")["1 km"].to_list() == [100]
    assert pl.read_csv("out/inputs.csv")["Name"].to_list() == [
        "part0.csv",
        "part1.csv",
        "positions.csv",
        "ids",
    ]


def test_evaluate_reports_on_a_model(run):
    run("train train.csv -o model")
    printed = run("evaluate test.csv -m model --json --report out")
    assert json.loads(printed.out)["within_km"]["1"] == 1
    assert pl.read_csv("out/accuracy.csv").select("Method", "1 km").rows() == [("fusion", 100)]
    assert pl.read_csv("out/inputs.csv")["Name"].to_list() == ["test.csv", "model/"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("train.csv", 2, "--test-ids"),
        ("train.csv test.csv --method tavarez", 1, "irisa, not 'tavarez'"),
        ("train.csv test.csv --method ,", 1, "No method is named"),
        ("train.csv test.csv --set seed=1", 1, "METHOD.NAME, not 'seed'"),
        ("train.csv test.csv --method fusion --set davies.seed=1", 1, "one that is run"),
        ("train.csv test.csv --set irisa.colour=red", 1, "has no setting 'colour'"),
        ("train.csv test.csv --method broken", 1, "No method could be run"),
        ("train.csv --test-ids test.csv", 1, "No id of --test-ids"),
        ("train.csv missing.csv", 1, "no file missing.csv"),
    ],
)
def test_a_refusal_leaves_nothing_behind(run, broken, tmp_path, arguments, status, message):
    assert message in run(f"compare {arguments}", status).err
    assert {file.name for file in tmp_path.iterdir()} == {"train.csv", "test.csv"}


def test_a_paper_stands_for_its_methods_beside_fusion():
    assert chosen_methods(None) == list(METHODS)
    assert chosen_methods(["irisa", "popescu,fusion"]) == [
        "fusion",
        "irisa-basic",
        "irisa-weighted",
        "irisa-visual",
        "popescu",
    ]
    assert {"fusion", "tavares-itf", "tavares-comb-concave", "davies", "popescu"} < set(
        chosen_methods("tavares")
    )


def test_a_methods_own_setting_beats_its_papers_and_the_seed():
    changed = settings_by_method(
        ["fusion", "tavares-itf", "tavares-iaf-bbox"], {"tavares-itf.seed": "5", "tavares.seed": 4}
    )
    assert changed == {"fusion": {}, "tavares-itf": {"seed": 5}, "tavares-iaf-bbox": {"seed": 4}}
    assert [complete_settings("davies", given, 9)["seed"] for given in ({}, {"seed": 5})] == [9, 5]
