"""Models and journals as earlier releases saved them. The archives are never made again."""

import json
import tarfile
from hashlib import sha256
from pathlib import Path

import polars as pl
import pytest

import wherefrom

ARCHIVES = sorted((Path(__file__).parent / "stored").glob("models-format-*.tar.xz"))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda archive: archive.name)
def models(request, tmp_path_factory):
    """One for each method, trained on made-up tags in Lisbon in January and Kyoto in February 2020."""
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_every_methods_model_opens_and_answers(models):
    folders = list(models.iterdir())
    assert len(folders) >= 12
    for folder in folders:
        assert wherefrom.load(folder).locate("quenvik").longitude == pytest.approx(135.77, abs=0.1)


def test_a_fusion_models_owners_and_times_are_whole_and_it_can_be_added_to(models):
    new = pl.DataFrame({"owner": list("abcde"), "tags": "vrondle", "latitude": 46.5, "longitude": 8.0})
    model = wherefrom.train(new, add_to=models / "fusion")
    query = pl.DataFrame({"owner": ["owner7"], "camera": "Acme One", "taken": "2020-02-01 10:06:00Z"})
    row = model.locate(query).row(0, named=True)
    assert row["estimated_longitude"] == pytest.approx(135.77, abs=0.01)
    assert "4 minutes earlier" in row["evidence"]
    assert [round(model.locate(tag).longitude) for tag in ("vrondle", "zorblat")] == [8, -9]


def test_a_journal_of_format_1_is_undone(album):
    (album / "made.xmp").write_bytes(b"new")
    (album / "merged.xmp").write_bytes(b"old and new")
    changes = [("made.xmp", None, b"new", []), ("merged.xmp", b"old", b"old and new", [[3, 11, ""]])]
    records = [{"format": 1, "started": "2027-01-04T12:00:00+00:00", "source": "estimates.csv"}] + [
        {
            "event": "change",
            "path": str(album / name),
            "before": before and sha256(before).hexdigest(),
            "after": sha256(after).hexdigest(),
            "modified_ns": before and 10**18,
            "reversal": reversal,
        }
        for name, before, after, reversal in changes
    ]
    (folder := album.parent / "data" / "journal").mkdir(parents=True)
    (folder / "1.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    assert not wherefrom.undo().skipped
    assert {file.name: file.read_bytes() for file in album.iterdir()} == {"merged.xmp": b"old"}
