import io
import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

PROGRAM = [sys.executable, "-m", "wherefrom"]


@pytest.fixture
def run(command, tmp_path, monkeypatch, geotagged):
    """Runs a command line in a folder that holds photos.csv, and gives its output and messages."""
    monkeypatch.chdir(tmp_path)
    geotagged.write_csv("photos.csv")
    return command


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("TERM", "xterm")
    return lambda: monkeypatch.setattr(sys.stdout, "isatty", lambda: True, raising=False)


def test_split_train_evaluate_locate(run):
    run("split photos.csv --train a.parquet --test b.csv --test-share 0.3")
    run("train a.parquet -o model")
    scores = json.loads(run("evaluate b.csv -m model --json").out)
    assert (scores["rows"], scores["within_km"]["1"]) == (180 - len(pl.read_parquet("a.parquet")), 1.0)
    pl.read_csv("b.csv").select("id", words="tags").write_csv("unplaced.csv")
    run("locate unplaced.csv -m model --column tags=words --details -o placed.csv")
    assert "place_country" in pl.read_csv("placed.csv")
    lines = [line.split() for line in run("evaluate b.csv --predictions placed.csv").out.splitlines()]
    assert ["Within", "1", "km", "100.0%"] in lines


def test_the_example(run):
    placed = pl.read_csv(io.StringIO(run("locate --example").out))
    longitudes = placed["estimated_longitude"].to_list()
    assert longitudes[:5] == pytest.approx([-9.1, -95.6, 2.3, 17.0, 7.0], abs=0.3)
    assert longitudes[5:8] == pytest.approx([-106, 138, -74], abs=4)
    assert longitudes[8:] == [None, None]


def test_a_terminal_gets_no_markup_or_escapes_from_a_table(run, terminal):
    Path("odd.csv").write_text("title,lat,lon\n[bold]a[/red] \x1b[2J :smile:,38.71,-9.14\n" + "b,1,1\n" * 60)
    terminal()
    printed = run("locate odd.csv")
    assert "[bold]a[/red]  [2J :smile:" in printed.out and "38.7100, -9.1400" in printed.out
    assert "\x1b[2J" not in printed.out
    assert "first 50 of 61 rows" in printed.err


def test_a_text_is_csv_in_a_pipe_and_fields_on_a_terminal(run, terminal):
    line = "locate --text 'geo:lat=38.71 geo:lon=-9.14'"
    assert pl.read_csv(io.StringIO(run(line).out))["estimated_longitude"].to_list() == [-9.14]
    terminal()
    assert "38.7100, -9.1400" in run(line).out


def test_a_bad_row_is_named_and_the_rest_go_on(run):
    Path("bad.csv").write_text("tags,lat,lon\na,1,2\nb,north,2\nc,3,4\n")
    printed = run("locate bad.csv")
    assert "line 3" in printed.err
    assert len(printed.out.splitlines()) == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("locate missing.csv", "missing.csv"),
        ("locate photos.csv -o photos.csv", "--overwrite"),
        ("locate missing.csv -o nowhere/out.csv", "nowhere"),
        ("locate photos.csv -m nothing", "no model at nothing"),
        ("train missing.csv -o photos.csv --overwrite", "will not be replaced"),
        ("split photos.csv --train a.csv --test photos.csv", "--overwrite"),
        ("split photos.csv --train a.csv --test b.csv --test-share 20", "below 1"),
        ("evaluate photos.csv --predictions photos.csv --always", "Leave out"),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(run, line, message):
    before = Path("photos.csv").read_bytes()
    (error,) = run(line, status=1).err.splitlines()
    assert error.startswith("Error: ") and message in error
    assert [file.read_bytes() for file in Path().iterdir()] == [before]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("locate", "exactly one"),
        ("locate photos.csv --text lisboa", "exactly one"),
        ("locate photos.csv --column tags", "OURS=YOURS"),
        ("split photos.csv --train a.csv --test ./a.csv", "different files"),
    ],
)
def test_wrong_usage(run, line, message):
    assert message in run(line, status=2).err


def test_version(run):
    assert run("--version").out.startswith("wherefrom 0.")


def test_standard_input_and_a_closed_pipe(run):
    run("locate --example")  # builds the gazetteer, which is announced
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run(
        [*PROGRAM, "locate", "-"], input=b"tags\nlisboa\n", stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert result.stderr == b""
