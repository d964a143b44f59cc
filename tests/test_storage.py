import errno
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wherefrom.errors import ModelError, OutputError
from wherefrom.storage import manifest
from wherefrom.storage.arrays import read_arrays, write_arrays
from wherefrom.storage.atomic import replacing, replacing_folder
from wherefrom.storage.cache import cached_folder
from wherefrom.storage.manifest import MANIFEST_NAME, open_folder, seal_folder

INTERRUPTIONS = [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), OutputError)]


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("WHEREFROM_CACHE", str(folder))
    return folder


def save(path, *, overwrite=False, first=0):
    with replacing_folder(path, overwrite=overwrite) as draft:
        write_arrays(draft, {"small": np.arange(first, first + 3)})
        write_arrays(draft / "part", {"large": np.arange(100_000)})
        seal_folder(draft, kind="model", method="toy", settings={"cells": (1, 2)})
    return path


@pytest.fixture
def model(tmp_path):
    return save(tmp_path / "model")


def flip_last_bit(file):
    content = file.read_bytes()
    file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def test_a_file_is_replaced_only_on_request(tmp_path):
    path, usual = tmp_path / "out.csv.gz", tmp_path / "usual"
    usual.touch()
    with replacing(path, overwrite=False) as draft:
        assert draft.name.endswith(".csv.gz")
        draft.write_text("old")
    assert path.stat().st_mode == usual.stat().st_mode
    with pytest.raises(OutputError, match="--overwrite"), replacing(path, overwrite=False):
        pass
    path.chmod(0o600)
    mode = path.stat().st_mode
    with replacing(path, overwrite=True) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode) == ("new", mode)


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "out.csv"
    with pytest.raises(OutputError, match="exists"), replacing(path, overwrite=False):
        path.write_text("theirs")
    assert path.read_text() == "theirs"


@pytest.mark.parametrize(("fault", "raised"), INTERRUPTIONS)
def test_an_interruption_leaves_the_old_output(tmp_path, model, fault, raised):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(raised), replacing(path, overwrite=True) as draft:
        draft.write_text("half")
        raise fault
    with pytest.raises(raised), replacing_folder(model, overwrite=True) as draft:
        (draft / "half").touch()
        raise fault
    assert path.read_text() == "old"
    assert open_folder(model, kind="model").method == "toy"
    assert sorted(tmp_path.iterdir()) == [model, path]


def test_a_folder_is_replaced_only_on_request(model):
    with pytest.raises(OutputError, match="--overwrite"):
        save(model)
    save(model, overwrite=True, first=7)
    assert read_arrays(model)["small"].tolist() == [7, 8, 9]
    assert list(model.parent.iterdir()) == [model]


def test_users_files_are_never_deleted(model):
    notes = model / "part" / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(OutputError, match=r"part/notes\.txt"):
        save(model, overwrite=True)
    with pytest.raises(OutputError, match="will not be replaced"):
        save(model / "part", overwrite=True)
    assert notes.read_text() == "mine"


def test_arrays_come_back_plain_and_read_only(tmp_path):
    write_arrays(tmp_path, {"empty": np.zeros((0, 3), np.float32), "turned": np.arange(4).reshape(2, 2).T})
    arrays = read_arrays(tmp_path)
    assert (arrays["empty"].shape, arrays["empty"].dtype) == ((0, 3), np.float32)
    turned = arrays["turned"]
    assert turned.tolist() == [[0, 2], [1, 3]]
    assert type(turned) is np.ndarray and turned.flags.c_contiguous and not turned.flags.writeable


@pytest.mark.parametrize("name", ["small.npy", "part/large.npy", MANIFEST_NAME])
@pytest.mark.parametrize("harm", [flip_last_bit, os.remove, lambda file: os.truncate(file, 40)])
def test_damage_is_caught(model, name, harm):
    harm(model / name)
    with pytest.raises(ModelError, match=name):
        open_folder(model, kind="model")


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 2}, "Upgrade wherefrom"), ({"method": "tox"}, "damaged")]
)
def test_a_changed_manifest_is_refused(model, change, message):
    file = model / MANIFEST_NAME
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        open_folder(model, kind="model")


def test_a_large_file_is_read_only_once_after_a_copy(model, tmp_path, monkeypatch):
    copy = shutil.copytree(model, tmp_path / "copy", copy_function=shutil.copyfile)
    read, checksum = [], manifest._file_checksum
    monkeypatch.setattr(manifest, "_file_checksum", lambda file: read.append(file) or checksum(file))
    for folder in (model, copy, copy):
        assert open_folder(folder, kind="model").settings == {"cells": [1, 2]}
    assert [file for file in read if file.name == "large.npy"] == [copy / "part" / "large.npy"]


@pytest.mark.parametrize("in_a_copy", [True, False])
def test_damage_that_keeps_the_size_and_the_time_is_caught(model, tmp_path, in_a_copy):
    open_folder(model, kind="model")
    folder = shutil.copytree(model, tmp_path / "copy") if in_a_copy else model
    file = folder / "part" / "large.npy"
    status = file.stat()
    while file.stat().st_ctime_ns == status.st_ctime_ns:  # the clock ticks coarsely
        file.chmod(status.st_mode)
    flip_last_bit(file)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(ModelError, match=r"large\.npy has changed"):
        open_folder(folder, kind="model")


def test_a_cache_is_built_once_and_again_after_damage():
    builds = []

    def build(folder):
        builds.append(folder)
        write_arrays(folder, {"numbers": np.arange(3)})

    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(cached_folder, ["index"] * 4, [build] * 4))
    assert len(builds) == 1
    flip_last_bit(folder / "numbers.npy")
    assert read_arrays(cached_folder("index", build))["numbers"].tolist() == [0, 1, 2]
    assert len(builds) == 2


def test_a_killed_build_leaves_nothing_in_the_way(cache):
    script = "import os, wherefrom.storage.cache as c; c.cached_folder('index', lambda _: os._exit(9))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    folder = cached_folder("index", lambda draft: (draft / "done").touch())
    assert (folder / "done").exists()
    assert [path for path in cache.iterdir() if path.is_dir()] == [folder]


def test_an_unusable_cache_names_the_variable(cache, monkeypatch):
    (cache / "file").touch()
    monkeypatch.setenv("WHEREFROM_CACHE", str(cache / "file"))
    with pytest.raises(OutputError, match="WHEREFROM_CACHE"):
        cached_folder("index", lambda draft: None)
