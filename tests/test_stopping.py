"""Real signals and failing writes, and what they leave behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from library import library

import wherefrom
from wherefrom.cli import main
from wherefrom.formats import write_table
from wherefrom.pipeline import inputs, locate
from wherefrom.storage import atomic
from wherefrom.storage.atomic import drafts_of, replacing

resource = pytest.importorskip("resource")

SIGNALLED_WHILE_WRITING = """
import os, signal, sys
from wherefrom.cli import main
from wherefrom.pipeline import locate
from wherefrom.storage import atomic
signal.signal(signal.SIGINT, signal.default_int_handler)
locate.memory_for_rows = lambda resources: 0
atomic._flush_file = lambda file: os.kill(os.getpid(), int(sys.argv[1])) or __import__("time").sleep(30)
main(sys.argv[2:])
"""
KILLED_BETWEEN_RENAMES = """
import os, pathlib, wherefrom
from wherefrom.storage import atomic
atomic._exchange = lambda *folders: False
pathlib.Path.rename = lambda old, new: (os.rename(old, new), os._exit(9))
wherefrom.Model().save("model", overwrite=True)
"""
COMMANDS = {
    "out.csv": "locate in.csv -o out.csv --overwrite --scratch scratch",
    "model": "train in.csv -o model --overwrite --scratch scratch",
}


@pytest.fixture(autouse=True)
def outputs(tmp_path, monkeypatch, trained_folder):
    monkeypatch.chdir(tmp_path)
    library().write_csv("in.csv")
    Path("out.csv").write_text("old")
    wherefrom.load(trained_folder).save("model")


def assert_old_outputs_are_whole():
    assert Path("out.csv").read_text() == "old"
    assert round(wherefrom.load("model").locate("quenvik").longitude) == 136


def litter():
    return [*Path().glob(".*"), *Path().glob("scratch/*")]


@pytest.mark.parametrize("target", COMMANDS)
@pytest.mark.parametrize(
    ("name", "line"), [("SIGINT", "Interrupted."), ("SIGTERM", "Terminated."), ("SIGKILL", "")]
)
def test_a_signal(target, name, line):
    number, arguments = getattr(signal, name), COMMANDS[target].split()
    command = [sys.executable, "-c", SIGNALLED_WHILE_WRITING, str(int(number)), *arguments]
    stopped = subprocess.run(command, capture_output=True, text=True)
    assert_old_outputs_are_whole()
    if line:
        told = [each for each in stopped.stderr.splitlines() if not each.startswith("Warning: Left out")]
        assert (stopped.returncode, told, litter()) == (128 + number, [line], [])
        return
    assert len(drafts_of(Path(target))) == 1
    with pytest.raises(SystemExit, match="0"):
        main(arguments)
    assert not drafts_of(Path(target))


@pytest.mark.parametrize(
    ("line", "is_spilled", "message"),
    [
        (COMMANDS["out.csv"], False, "Cannot write out.csv"),
        (COMMANDS["out.csv"], True, "Cannot write in the scratch folder"),
        ("locate in.csv -o out.parquet", False, "Cannot write out.parquet"),
        (COMMANDS["model"], False, "Cannot write model"),
    ],
)
def test_a_full_disk(line, is_spilled, message, capsys, monkeypatch):
    wherefrom.train("in.csv").locate(Path("in.csv"))  # so that no compiled kernel is still to be saved
    if is_spilled:
        monkeypatch.setattr(locate, "memory_for_rows", lambda resources: 0)
        monkeypatch.setattr(inputs, "BATCH_ROWS", 500)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (600, usual[1]))
    try:
        with pytest.raises(SystemExit, match="1"):
            main(line.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    told = [each for each in capsys.readouterr().err.splitlines() if not each.startswith("Warning: Left out")]
    assert len(told) == 1 and told[0].startswith(f"Error: {message}")
    assert_old_outputs_are_whole()
    assert not list(Path().glob(".*"))


def test_a_kill_between_the_two_renames_loses_nothing(monkeypatch):
    assert subprocess.run([sys.executable, "-c", KILLED_BETWEEN_RENAMES]).returncode == 9
    assert not Path("model").exists()
    assert_old_outputs_are_whole()
    monkeypatch.setattr(atomic, "_exchange", lambda *folders: False)
    wherefrom.Model().save("model", overwrite=True)
    assert wherefrom.load("model").locate("quenvik").longitude is None and not litter()


def test_a_live_runs_draft_and_a_users_hidden_file_are_kept():
    Path(".my-own-notes.out.csv").touch()
    with replacing(Path("out.csv"), overwrite=True) as draft:
        draft.write_text("slow")
        write_table(pl.DataFrame({"a": [1]}), "out.csv", overwrite=True)
    assert (Path("out.csv").read_text(), litter()) == ("slow", [Path(".my-own-notes.out.csv")])


def test_the_thread_count_changes_nothing():
    library(9000).write_parquet("in.parquet")
    script = (
        "import wherefrom, wherefrom.pipeline.inputs as i; i.BATCH_ROWS = 2500; "
        "wherefrom.train('in.parquet').locate_file('in.parquet', '-', alternatives=2)"
    )
    one, two = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"POLARS_MAX_THREADS": n})
        for n in "12"
    )
    assert one == two and one.count(b"\n") == 9001
