import os
import shlex
from pathlib import Path

import polars as pl
import pytest

# One gazetteer index for every test and every run, apart from the user's own.
os.environ.setdefault("WHEREFROM_CACHE", str(Path(__file__).parents[1] / ".pytest_cache" / "wherefrom"))
# Never made, so no test sees what the user has added. Tests that add gazetteers use a folder of their own.
os.environ["WHEREFROM_DATA"] = str(Path(__file__).parents[1] / ".pytest_cache" / "no-added-gazetteers")

MADE_UP_PLACES = {"zorblat": (38.71, -9.14), "quenvik": (35.01, 135.77), "plimtor": (-33.86, 151.21)}


@pytest.fixture(scope="session")
def geotagged():
    """Twenty owners' photos of three places whose names no gazetteer has.

    Each name is on over 50 photos, over 200 m apart on average: the least that IRISA's methods use.
    """
    return pl.DataFrame(
        {
            "id": f"{tag}-{owner}-{shot}",
            "owner": f"owner{owner}",
            "tags": f"{tag}, holiday",
            "latitude": latitude + (0.008 if shot and owner < 5 else owner / 100_000),
            "longitude": longitude,
        }
        for shot in range(3)
        for owner in range(20)
        for tag, (latitude, longitude) in MADE_UP_PLACES.items()
    )


@pytest.fixture(scope="session")
def trained_folder(geotagged, tmp_path_factory):
    import wherefrom

    folder = tmp_path_factory.mktemp("trained") / "model"
    wherefrom.train(geotagged).save(folder)
    return folder


@pytest.fixture
def album(tmp_path, monkeypatch):
    """An empty folder for photos to write into, with a journal of its own beside it."""
    monkeypatch.setenv("WHEREFROM_DATA", str(tmp_path / "data"))
    (tmp_path / "photos").mkdir()
    return tmp_path.resolve() / "photos"


@pytest.fixture
def command(capfd):
    """Runs a command line, and gives its output and messages."""

    from wherefrom.cli import main

    def run(line, status=0):
        with pytest.raises(SystemExit) as exited:
            main(shlex.split(line))
        printed = capfd.readouterr()
        assert exited.value.code == status, printed.err
        return printed

    return run
