"""An undo says what it could not take back, and never goes on to an earlier write by itself."""

import tarfile
from pathlib import Path

import pytest
from geotag_files import names, photo, snapshot, table

import wherefrom
from wherefrom.formats.media.scan import read_media

COPY = {1: "S", 2: (33.0, 51.0, 25.2), 3: "W", 4: (70.0, 36.0, 0.0)}  # of the estimate in `table`
MOVED = "it is gone with its photo, and still holds the estimate if they were moved"


def states():
    return [past.state for past in wherefrom.list_writes()]


@pytest.mark.parametrize("embed", [False, True])
@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_folder_keeps_its_turn(album, command, embed, leaves_mount_point):
    first, second = album / "first", album / "second"
    for folder in (first, second):
        folder.mkdir()
        path = photo(folder / "a.jpg")
        before = snapshot(album)
        wherefrom.write(table(path), embed=embed)
    away = second.rename(album / "away")
    if leaves_mount_point:
        second.mkdir()
    assert "Write 2 still stands in 1 file" in command("undo --yes", status=1).err
    assert states() == ["written", "written"]
    away.replace(second)
    command("undo --yes")
    assert snapshot(album) == before and states() == ["written", "undone"]


@pytest.mark.parametrize(
    ("habit", "moved"),
    [("full", "A.NEF A.NEF.xmp"), ("adobe", "A.NEF A.xmp"), ("adobe", "A.NEF A.jpg A.xmp")],
)
def test_a_photo_moved_with_its_sidecar_is_named(album, command, habit, moved):
    photo(album / "A.jpg", taken=None)
    made, other = wherefrom.write(
        table(photo(album / "A.NEF"), photo(album / "b.jpg")), sidecar_names=habit
    ).changed
    for name in moved.split():
        (album / name).rename(album.parent / name)
    assert f"{made}: {MOVED}" in command("undo --yes", status=1).err
    assert states() == ["partly undone"] and not other.exists()
    for name in moved.split():
        (album.parent / name).rename(album / name)
    assert wherefrom.undo().changed == [made] and states() == ["undone"]


def test_an_undo_that_restores_nothing_fails(album, command):
    command("undo --yes", status=1)
    [sidecar] = wherefrom.write(table(photo(album / "a.jpg"))).changed
    sidecar.unlink()
    assert "Nothing was restored" in command("undo", status=1).err
    assert states() == ["undone"]


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.webp", "a.nef", "a.b.jpg"])
@pytest.mark.parametrize("naming", ["full", "adobe"])
def test_a_sidecar_stays_while_the_photo_holds_a_copy_of_its_estimate(album, name, naming):
    path = photo(album / name)
    made, other = wherefrom.write(table(path, photo(album / "z.jpg")), sidecar_names=naming).changed
    photo(path, gps=COPY)
    for done in (wherefrom.undo(dry_run=True), wherefrom.undo()):
        assert done.changed == [other] and f"copied its estimate into {name}" in done.skipped[made]
    assert read_media(path).position is None
    photo(path)
    assert wherefrom.undo().changed == [made] and states() == ["undone"]


def test_an_embedded_estimate_stays_while_another_file_of_the_shot_holds_a_copy(album):
    path = photo(album / "a.jpg")
    wherefrom.write(table(path), embed=True)
    photo(album / "a.nef", gps=COPY)
    assert list(wherefrom.undo().skipped) == [path]


def test_a_write_is_undone_if_the_earlier_one_still_knows_the_copy(album):
    path = photo(album / "a.nef")
    [sidecar] = wherefrom.write(table(path)).changed
    photo(path, gps=COPY)
    wherefrom.write(table(path, at=(45.7578, 4.832)))
    assert wherefrom.undo().changed == [sidecar]
    assert list(wherefrom.undo().skipped) == [sidecar] and read_media(path).position is None


def test_a_real_position_added_since_does_not_keep_the_sidecar(album):
    path = photo(album / "a.jpg")
    made = wherefrom.write(table(path)).changed
    photo(path, gps=COPY | {1: "N"})
    assert wherefrom.undo().changed == made


@pytest.fixture
def stored_album(album):
    """Two writes by the first release: into a.jpg and b.xmp, then new sidecars for c.nef and d.nef."""
    with tarfile.open(Path(__file__).parent / "stored" / "journal-format-1.tar.xz") as archive:
        archive.extractall(album.parent, filter="data")
    for journal in (album.parent / "data" / "journal").iterdir():
        journal.write_text(journal.read_text().replace("/tmp/photos", album.as_posix()))
    return album


def test_stored_journals_are_undone(stored_album):
    assert [names(wherefrom.undo().changed) for _ in range(2)] == [["c.nef.xmp", "d.xmp"], ["a.jpg", "b.xmp"]]
    now, originals = (
        {file.name: file.read_bytes() for file in folder.iterdir()}
        for folder in (stored_album, stored_album.with_name("originals"))
    )
    assert now == originals


def test_stored_journals_tell_a_moved_sidecar_from_a_deleted_one(stored_album):
    for name in ("c.nef", "c.nef.xmp", "d.xmp"):
        (stored_album / name).unlink()
    assert wherefrom.undo().skipped == {stored_album / "c.nef.xmp": MOVED}
