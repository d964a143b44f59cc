import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from typer.testing import CliRunner

import wherefrom
from wherefrom.cli import app
from wherefrom.errors import InputError
from wherefrom.pipeline.inputs import Reader

POSITIONS = {"1": (38.71, -9.14), "2": (35.01, 135.77), "3": (48.85, 2.35)}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tags = {1: "lisboa", 2: "kyoto", 3: "paris", 4: "oslo"}
    rows = (
        f'{n},16,{n}@N00,http://example.org,"{tag}",1250000000,1250000000,1,1\n' for n, tag in tags.items()
    )
    Path("metadata.csv").write_text("".join(rows))
    lines = (f"{id_} {lat} {lon}\n" for id_, (lat, lon) in reversed(POSITIONS.items()))
    Path("latlng").write_text("photoID latitude longitude\n" + "".join(lines))
    Path("test.ids").write_text("2\n3\n")


def run(command):
    result = CliRunner().invoke(app, command.split())
    assert result.exit_code == 0, result.exception
    return result.stdout


def positions_of(items):
    return {id_: (lat, lon) for id_, lat, lon in items["id", "latitude", "longitude"].drop_nulls().rows()}


@pytest.mark.parametrize(
    ("sources", "positions"), [("metadata.csv", "latlng"), (["latlng", "metadata.csv"], None)]
)
def test_positions_are_joined(sources, positions):
    reader = Reader(positions=positions, need_positions=True)
    items = reader.read(sources).items
    assert items["id"].to_list() == ["1", "2", "3", "4"]
    assert positions_of(items) == POSITIONS
    assert pl.concat(reader.stream(sources)).equals(items)


@pytest.mark.parametrize("ids", ["test.ids", [2, 3], {"3", "2"}, pl.DataFrame({"photoID": [3, 2, 2]})])
def test_only_and_without(ids):
    assert Reader(only=ids).read("metadata.csv").frame["photoID"].to_list() == ["2", "3"]
    assert pl.concat(Reader(without=ids).stream("metadata.csv"))["id"].to_list() == ["1", "4"]


def test_a_bare_list_keeps_its_first_id():
    Path("names.txt").write_text("b-1\nb-3\n")
    frame = pd.DataFrame({"id": ["b-1", "b-2", "b-3"], "tags": "kyoto"}, index=[7, 8, 9])
    assert wherefrom.locate(frame, only="names.txt").index.tolist() == [7, 9]


def test_ids_that_match_nothing(caplog):
    with pytest.raises(InputError, match="No id of --only"):
        Reader(only=[9]).read("metadata.csv")
    with pytest.raises(InputError, match="has no ids"):
        Reader(positions="latlng").read(pl.DataFrame({"tags": ["a"]}))
    Reader(only=[1, 8, 9]).read("metadata.csv")
    assert "not in the input: 2" in caplog.text


def test_from_a_researcher_s_files_to_a_scored_run():
    run("train metadata.csv latlng --without test.ids -o model")
    run("locate metadata.csv --only test.ids -m model -o out.run")
    assert [line.split(";")[0] for line in Path("out.run").read_text().splitlines()] == ["2", "3"]
    Path("theirs.dat").write_text("3;48.85;2.35\n2;10.5;10.5\n")
    for truth in ("latlng", "metadata.csv latlng"):
        scores = json.loads(run(f"evaluate {truth} --only test.ids --predictions theirs.dat --json"))
        assert scores["within_km"]["1"] == 0.5


def test_a_run_takes_the_ids_that_were_named():
    Path("a.csv").write_text("id,hash,tags\n1,ab12,kyoto\n")
    run("locate a.csv --column id=hash -o out.run")
    assert Path("out.run").read_text().startswith("ab12;35.0")
