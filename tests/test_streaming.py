import contextlib
import io
import json
import sys
from pathlib import Path

import polars as pl
import pytest
from library import library

import wherefrom
from wherefrom.cli import main
from wherefrom.formats import files, read_table, write_batches, write_table, xlsx
from wherefrom.pipeline import inputs, spill
from wherefrom.pipeline.inputs import Reader
from wherefrom.pipeline.resources import memory_bytes


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    library().write_parquet("in.parquet")


@pytest.fixture
def shrink(monkeypatch):
    """Makes the library too large for memory, and gives the list of the groups that get placed."""

    def shrink():
        groups, place = [], spill._place_group
        monkeypatch.setattr(spill, "_place_group", lambda *job: groups.append(job) or place(*job))
        monkeypatch.setattr(inputs, "BATCH_ROWS", 400)
        monkeypatch.setattr(files, "BLOCK_BYTES", 30_000)
        monkeypatch.setattr("wherefrom.pipeline.locate.memory_for_rows", lambda resources: 1000)
        monkeypatch.setattr("wherefrom.pipeline.locate._SPILLED_AT_ONCE", 400_000)
        monkeypatch.setattr(spill, "_LARGEST_GROUP", 500_000)
        return groups

    return shrink


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "jsonl", "parquet", "geojson", "run", "xlsx"])
def test_a_spilled_input_gives_the_same_file(ending, shrink, trained_folder):
    model = wherefrom.load(trained_folder)
    whole, spilled = Path(f"whole.{ending}"), Path(f"spilled.{ending}")
    options = {"scratch": "scratch", "details": True, "alternatives": 2}
    answered = model.locate_file("in.parquet", whole, **options)
    assert not Path("scratch").exists()
    groups = shrink()
    assert model.locate_file("in.parquet", spilled, **options) == answered > 1000
    assert len(groups) > 3 and not any(Path("scratch").iterdir())
    if ending in ("csv", "jsonl", "geojson", "run"):
        assert spilled.read_bytes() == whole.read_bytes()
    else:
        assert read_table(spilled).frame.equals(read_table(whole).frame)


def test_given_rows_and_owners_are_evidence_across_groups(shrink):
    expected = wherefrom.locate(Path("in.parquet"))
    shrink()
    wherefrom.Model().locate_file("in.parquet", "out.parquet", scratch="scratch")
    placed = pl.read_parquet("out.parquet")
    assert placed.equals(expected) and placed[:, :7].equals(library())
    alone = placed.filter(pl.col("owner").is_null(), pl.col("latitude").is_null(), tags="vrumple")
    assert set(alone["estimated_latitude"].round(1)) == {48.2}
    assert {"owner", "given"} <= set(placed["estimated_by"])
    assert set(placed.filter(evidence="geo:lat and geo:lon tags")["estimated_longitude"]) == {2.5}


@pytest.mark.parametrize("method", ["irisa-weighted", "tavares-itf"])
def test_a_paper_method_gets_an_owners_given_rows(method, shrink, geotagged):
    model = wherefrom.train(geotagged, method=method)
    expected = model.locate(Path("in.parquet"))
    shrink()
    model.locate_file("in.parquet", "out.parquet", scratch="scratch")
    assert pl.read_parquet("out.parquet").equals(expected)


def test_unlike_inputs_are_written_alike(shrink):
    rows = library()
    rows[:700].with_columns(notes=pl.lit(["a", "b"])).write_ndjson("a.jsonl")
    rows[700:1400].with_columns(extra=pl.lit("=1+1")).write_csv("b.csv")
    rows[1400:].with_columns(notes=pl.lit(["c, d", "e"])).write_parquet("c.parquet")
    sources, options = ["a.jsonl", "b.csv", "c.parquet"], {"without": range(300, 800), "scratch": "scratch"}
    wherefrom.Model().locate_file(sources, "whole.csv", **options)
    shrink()
    wherefrom.Model().locate_file(sources, "spilled.csv", **options)
    placed = pl.read_csv("spilled.csv")
    assert (placed.height, placed["notes"][0], placed["extra"][300]) == (1000, "a; b", "=1+1")
    assert Path("spilled.csv").read_text() == Path("whole.csv").read_text()


def test_a_pipe_in_and_out(shrink, capfd, monkeypatch):
    def piped():
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(library().write_csv().encode())))
        with pytest.raises(SystemExit, match="0"):
            main(["locate", "-", "--scratch", "scratch"])
        return capfd.readouterr().out

    whole, groups = piped(), shrink()
    assert piped() == whole and whole.count("\n") == 1501 and groups


def test_no_rows_still_give_the_columns(shrink, monkeypatch):
    shrink()
    monkeypatch.setattr("wherefrom.pipeline.locate.memory_for_rows", lambda resources: -1)
    assert wherefrom.Model().locate_file(library().clear(), "out.geojson", scratch="scratch") == 0
    assert json.loads(Path("out.geojson").read_text())["features"] == []


def test_too_many_rows_for_a_sheet_are_refused_before_placing(shrink, monkeypatch):
    monkeypatch.setattr(xlsx, "_MAX_ROWS", 1000)
    groups = shrink()
    with pytest.raises(wherefrom.OutputError, match="holds 1,000 rows"):
        wherefrom.Model().locate_file("in.parquet", "out.xlsx", scratch="scratch")
    assert not groups


def test_an_error_between_batches_leaves_no_parquet():
    def frames():
        yield from library().iter_slices(500)
        raise wherefrom.InputError("ours")

    with pytest.raises(wherefrom.InputError, match="ours"):
        write_batches(frames(), "out.parquet")
    assert [path.name for path in Path().iterdir()] == ["in.parquet"]


def test_small_files_are_gathered_into_batches(shrink, monkeypatch):
    names = [f"{number}.csv" for number in range(100)]
    for name, rows in zip(names, library().iter_slices(15), strict=True):
        rows.write_csv(name)
    assert [batch.height for batch in Reader().stream(names)] == [1500]
    written, write = [], spill.write_scratch
    monkeypatch.setattr(spill, "write_scratch", lambda *what: written.append(what) or write(*what))
    shrink()
    wherefrom.Model().locate_file(names, "out.csv", scratch="scratch")
    assert pl.read_csv("out.csv")["id"].to_list() == list(range(1500)) and len(written) < 20


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.jsonl.gz"])
def test_reading_reports_every_byte(name, shrink, monkeypatch):
    write_table(library(), name)
    shrink()
    totals, steps = [], []
    monkeypatch.setattr(inputs, "_QUICK_BYTES", 0)
    monkeypatch.setattr(
        inputs,
        "progress",
        lambda _, total, **how: totals.append(total) or contextlib.nullcontext(steps.append),
    )
    assert Reader().read(name).items.height == 1500
    assert totals == [sum(steps)] == [Path(name).stat().st_size]


@pytest.mark.parametrize(
    ("memory", "message"), [("500MB", "at least 1GB, not 500MB"), (4, "not 4 bytes"), ("lots", "such as 2GB")]
)
def test_a_bad_budget(memory, message):
    with pytest.raises(wherefrom.InputError, match=message):
        memory_bytes(memory)
