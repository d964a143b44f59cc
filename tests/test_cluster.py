"""A real Dask scheduler and worker processes, on loopback."""

import os
import signal
import socket
import sys
from functools import partial

import polars as pl
import pytest
from library import library

import wherefrom
from wherefrom.pipeline import inputs, resources, spill
from wherefrom.pipeline.resources import resources_for

distributed = pytest.importorskip("distributed")

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("dask"))
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, memory_limit=None, local_directory=folder, **LOOPBACK
    ) as running:
        yield running.scheduler_address


def dying_once(mark, work, job):
    try:
        mark.touch(exist_ok=False)
    except FileExistsError:
        return work(job)
    return os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def deaths(tmp_path, monkeypatch):
    """The worker that gets the second job after each `arm()` is killed."""
    marks, submit, sent = [], resources.Cluster._submit, []

    def submitting(self, work, job):
        sent.append(job)
        return submit(self, partial(dying_once, marks[-1], work) if len(sent) == 2 else work, job)

    def arm():
        sent.clear()
        marks.append(tmp_path / f"death-{len(marks)}")
        return marks[-1]

    monkeypatch.setattr(resources.Cluster, "_submit", submitting)
    return arm


def test_the_same_result_though_workers_die(address, deaths, geotagged, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(inputs, "BATCH_ROWS", 60)
    monkeypatch.setattr(spill, "_SMALLEST_GROUP", 400_000)
    expected = wherefrom.train(geotagged).locate(library())
    remote = {"cluster": address, "scratch": "scratch"}

    death = deaths()
    model = wherefrom.train(geotagged, **remote)
    assert death.exists() and model.locate(library()).equals(expected)

    death = deaths()
    model.locate_file(library(), "out.parquet", **remote)
    assert death.exists() and pl.read_parquet("out.parquet").equals(expected)


def test_jobs_come_back_in_order_and_errors_as_they_are(address, tmp_path):
    with resources_for(cluster=address, scratch=tmp_path) as resources:
        assert resources.is_remote
        assert list(resources.run(len, ((len, "ab") * size for size in range(9)))) == list(range(0, 18, 2))
        with pytest.raises(wherefrom.ModelError, match="does not exist"):
            list(resources.run(wherefrom.load, [tmp_path / "absent"]))


def refused(message, address, scratch):
    with (
        pytest.raises(wherefrom.WherefromError, match=message),
        resources_for(cluster=address, scratch=scratch),
    ):
        pass


def test_another_version(address, tmp_path, monkeypatch):
    here = os.getpid()
    monkeypatch.setattr(resources, "version", lambda name: "2.0" if os.getpid() == here else "1.0")
    refused(r"has wherefrom 1\.0, and this machine has 2\.0", address, tmp_path)


def test_a_scratch_folder_that_workers_lack(address, tmp_path, monkeypatch):
    monkeypatch.setattr(
        resources.ScratchFolder, "__init__", lambda self, _: setattr(self, "path", tmp_path / "no")
    )
    refused("cannot write in the scratch folder", address, tmp_path)


def test_other_gazetteers(address, tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "_added_gazetteers", lambda: [b"mine"])
    with pytest.raises(wherefrom.InputError, match="added gazetteers differ"):
        wherefrom.Model().locate_file(library(16), tmp_path / "out.csv", cluster=address, scratch=tmp_path)


def test_no_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "WORKER_SECONDS", 0)
    with distributed.LocalCluster(n_workers=0, local_directory=str(tmp_path), **LOOPBACK) as empty:
        refused("has no workers", empty.scheduler_address, tmp_path)


def test_no_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        refused("Cannot reach", f"tcp://127.0.0.1:{silent.getsockname()[1]}", tmp_path)


def test_no_dask(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    refused(r'pip install "\.\[cluster\]"', "unused", tmp_path)
