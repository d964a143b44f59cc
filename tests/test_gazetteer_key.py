"""The gazetteer's index is kept under a key that changes with all that it is made from."""

import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

import wherefrom
from wherefrom.gazetteer import loading

PACKAGE = Path(wherefrom.__file__).parent


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """A small stand-in for the package's own files."""
    for folder in (*loading.SOURCE_FOLDERS, "data"):
        (tmp_path / "sources" / folder).mkdir(parents=True)
    shutil.copy(PACKAGE / "data" / "photo_density.npz", tmp_path / "sources" / "data")
    monkeypatch.setattr(loading, "_PACKAGE", tmp_path / "sources")
    return tmp_path / "sources"


def test_the_key_covers_the_code_that_builds_the_index():
    listing = "import sys, wherefrom.gazetteer.build.index; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True)
    used = {name.split(".")[1] for name in imported.stdout.split() if name.startswith("wherefrom.")}
    # These have no say in what the arrays hold.
    assert used - {"errors", "progress", "storage"} == set(loading.SOURCE_FOLDERS)


def test_the_key_covers_the_packages_that_the_build_reads():
    code = "\n".join(file.read_text("utf-8") for file in (PACKAGE / "gazetteer" / "build").glob("*.py"))
    named = re.findall(r'(?:^from |^import |package_path\("|files\("|import_module\(f")(\w+)', code, re.M)
    libraries = {*sys.stdlib_module_names, "numpy", "polars", "scipy", "wherefrom"}
    assert set(named) - libraries == set(loading.DATA_PACKAGES)


@pytest.mark.parametrize("package", loading.DATA_PACKAGES)
def test_a_data_package_is_bounded(package):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    bounded = re.compile(rf"{package.replace('_', '-')}>=[\d.]+,<[\d.]+")
    assert any(map(bounded.fullmatch, project["dependencies"]))


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("gazetteer/new/folder/places.csv", True),
        ("text/stems.py", True),
        ("core/hashing.py", True),
        ("data/photo_density.npz", True),
        ("gazetteer/__pycache__/index.pyc", False),
        ("gazetteer/.DS_Store", False),
        ("data/weights.npz", False),
    ],
)
def test_any_source_file_changes_the_key(sources, file, counts):
    before = loading.index_key()
    (sources / file).parent.mkdir(parents=True, exist_ok=True)
    (sources / file).write_text("new")
    assert (loading.index_key() != before) == counts


def test_a_moved_folder_is_an_error(sources):
    (sources / "text").rename(sources / "words")
    with pytest.raises(FileNotFoundError):
        loading.index_key()


def test_the_versions_are_those_installed():
    assert list(loading._versions()) == list(map(metadata.version, loading.DATA_PACKAGES))


@pytest.mark.parametrize(
    ("record", "file"), [("Made_Up-{}.dist-info", "METADATA"), ("made_up.egg-info", "PKG-INFO")]
)
def test_a_new_version_changes_the_key(tmp_path, monkeypatch, record, file):
    monkeypatch.setattr(loading, "DATA_PACKAGES", ("made_up",))
    keys = set()
    for version in ("1.0", "1.1"):
        for path in (Path("made_up", "__init__.py"), Path(record.format(version), file)):
            (tmp_path / version / path.parent).mkdir(parents=True)
            (tmp_path / version / path).write_text(f"Version: {version}\n")
        monkeypatch.syspath_prepend(tmp_path / version)
        keys.add(loading.index_key())
    assert len(keys) == 2


def test_a_new_index_replaces_the_old_one_once_it_is_built(sources, tmp_path, monkeypatch):
    def fail(folder, advance):
        raise KeyboardInterrupt

    def build(folder, advance):
        (folder / "arrays").write_text("made up")

    monkeypatch.setenv("WHEREFROM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("wherefrom.gazetteer.build.index.build_index", build)
    old = loading._packaged_folder()
    (old.parent / "other").mkdir()
    (sources / "text" / "stems.py").write_text("new")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("wherefrom.gazetteer.build.index.build_index", fail)
        loading._packaged_folder()
    assert old.exists()
    new = loading._packaged_folder()
    assert {path.stem for path in old.parent.glob("gazetteer-*")} == {new.name} != {old.name}
    assert (old.parent / "other").exists()
