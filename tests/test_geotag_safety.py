"""The journal, undo, links, faults and kills."""

import errno
import itertools
import os
import random
import shutil
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from geotag_files import SANTIAGO, VIDEO, names, photo, sidecar, snapshot, table

import wherefrom
from wherefrom.formats.media.scan import read_media
from wherefrom.geotag.journal import journal_folder, locked
from wherefrom.geotag.plan import plan_write
from wherefrom.geotag.write import carry_out


def planned(estimates):
    return plan_write(
        estimates, embed=True, max_radius_km=25, private=[], fill_names=False, sidecar_names="full"
    )


def states():
    return [past.state for past in wherefrom.list_writes()]


def test_permissions_and_times(album):
    path, raw, xmp = photo(album / "a.jpg"), photo(album / "b.nef"), sidecar(album / "b.xmp")
    for file in (path, xmp):
        file.chmod(0o640)
        os.utime(file, (10**9, 10**9))
    before = snapshot(album)
    wherefrom.write(table(path, raw), embed=True)
    assert [file.stat().st_mode for file in (path, xmp)] == [before[path][2]] * 2
    assert path.stat().st_mtime == 10**9 + 2 and xmp.stat().st_mtime >= raw.stat().st_mtime
    wherefrom.undo()
    assert snapshot(album) == before


def test_links(album):
    real, real_xmp = photo(album / "real.jpg"), sidecar(album / "kept elsewhere")
    (album / "link.jpg").symlink_to(real)
    (album / "a.xmp").symlink_to(real_xmp)
    (album / "backup").hardlink_to(sidecar(album / "b.xmp"))
    (album / "c.nef.xmp").symlink_to(album / "nowhere")
    estimates = table(album / "link.jpg", real, *(photo(album / f"{stem}.nef") for stem in "abc"))
    before = snapshot(album)
    outcome = wherefrom.write(estimates, embed=True)
    assert outcome.changed == [real, real_xmp]
    assert names(outcome.skipped) == ["b.nef", "c.nef", "real.jpg"]
    assert all((album / name).is_symlink() for name in ("link.jpg", "a.xmp", "c.nef.xmp"))
    wherefrom.undo()
    assert snapshot(album) == before


def test_undo_leaves_alone_what_was_edited_since(album):
    wherefrom.write(table(*(photo(album / name) for name in ("a.jpg", "b.nef", "c.nef"))), embed=True)
    written = (album / "a.jpg").read_bytes()
    edited = [photo(album / "a.jpg", quality=10), sidecar(album / "b.nef.xmp")]
    expected = snapshot(album)
    del expected[album / "c.nef.xmp"]
    assert wherefrom.undo().skipped == dict.fromkeys(edited, "it has been edited since")
    assert snapshot(album) == expected and states() == ["partly undone"]
    (album / "a.jpg").write_bytes(written)
    assert wherefrom.undo(1).changed == [album / "a.jpg"]


def test_undo_of_an_earlier_write(album):
    a, b = photo(album / "a.jpg"), photo(album / "b.jpg")
    before = snapshot(album)
    wherefrom.write(table(a, b), embed=True)
    wherefrom.write(table(b, at=(1.0, 2.0)), embed=True)
    outcome = wherefrom.undo(1)
    assert (outcome.changed, outcome.skipped) == ([a], {b: "write 2 changed it again, so undo that first"})
    assert wherefrom.undo().id == 2 and read_media(b).estimate == SANTIAGO
    wherefrom.undo(1)
    assert snapshot(album) == before and states() == ["undone", "undone"]
    wherefrom.write(table(a, b), embed=True)
    assert wherefrom.undo(1).changed == []


def test_undo_names_the_files_of_a_drive_that_is_unplugged(album):
    [xmp] = wherefrom.write(table(photo(album / "a.jpg"))).changed
    away = album.rename(album.with_name("away"))
    assert wherefrom.undo().skipped == {xmp: "its folder is gone"}
    away.rename(album)
    assert wherefrom.undo(1).changed == [xmp]


def test_a_position_added_while_the_question_waits_is_kept(album):
    plan = planned(table(photo(album / "a.jpg")))
    sidecar(album / "a.xmp", exif_GPSLatitude="48,51N", exif_GPSLongitude="2,21E")
    before = snapshot(album)
    assert carry_out(plan).skipped == {album / "a.jpg": "it or its sidecar has changed since the preview"}
    assert snapshot(album) == before and states() == []


def test_a_write_that_does_not_read_back_is_taken_back(album, monkeypatch):
    estimates, before = table(photo(album / "a.jpg")), snapshot(album)
    monkeypatch.setattr("wherefrom.geotag.editors.xmp._coordinate", lambda _: "1,0.0")
    outcome = wherefrom.write(estimates)
    assert outcome.skipped == {album / "a.jpg": "a.jpg.xmp did not read back as it should"}
    assert snapshot(album) == before and outcome.id is None


def test_a_fault_takes_back_its_shot_and_the_rest_go_on(album, monkeypatch):
    def replace(draft, target):
        if target.name == "a.nef.xmp":
            raise OSError(errno.EIO, "Input/output error")
        return usual(draft, target)

    estimates, usual = table(*(photo(album / name) for name in ("a.jpg", "a.nef", "b.jpg"))), Path.replace
    monkeypatch.setattr(Path, "replace", replace)
    assert list(wherefrom.write(estimates).skipped.values()) == ["Input/output error"] * 2
    assert names(album.iterdir()) == ["a.jpg", "a.nef", "b.jpg", "b.jpg.xmp"]


def test_nothing_is_written_without_room_or_a_journal(album, monkeypatch):
    estimates, usage = table(photo(album / "a.jpg")), shutil.disk_usage(album)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**6))
    with pytest.raises(wherefrom.OutputError, match="has 1 MB free"):
        wherefrom.write(estimates)
    monkeypatch.setenv("WHEREFROM_DATA", str(album / "a.jpg"))
    with pytest.raises(wherefrom.OutputError, match="Cannot keep the journal"):
        wherefrom.write(estimates)
    assert names(album.iterdir()) == ["a.jpg"]


def test_journals_that_are_cut_off_damaged_or_newer(album):
    wherefrom.write(table(photo(album / "a.jpg")))
    file = journal_folder() / "1.jsonl"
    whole = file.read_text()
    for old, new, message in (('"format": 1', '"format": 2', "newer release"), ('"after"', '"', "damaged")):
        file.write_text(whole.replace(old, new))
        with pytest.raises(wherefrom.OutputError, match=message):
            wherefrom.undo()
    file.write_text(whole[:-5])
    assert states() == ["interrupted"]
    assert names(wherefrom.undo().changed) == ["a.jpg.xmp"] and states() == ["undone"]


def test_two_writes_take_turns(album):
    path, outcomes = photo(album / "a.jpg"), []
    plans = [planned(table(path, at=place)) for place in (SANTIAGO, (1.0, 2.0))]
    threads = [threading.Thread(target=lambda plan=plan: outcomes.append(carry_out(plan))) for plan in plans]
    with locked():
        for thread in threads:
            thread.start()
            thread.join(0.1)
        assert not outcomes and read_media(path).estimate is None
    for thread in threads:
        thread.join()
    assert sorted((len(each.changed), len(each.skipped)) for each in outcomes) == [(0, 1), (1, 0)]


def file_calls(work, *arguments, killed_at=None):
    """Count the calls that `work` makes on files. A count picks the same moment on any machine."""
    calls = itertools.count()

    def watch(frame, event, function):
        is_on_file = event == "c_call" and (
            function.__module__ in ("posix", "io", "_io") or type(function.__self__).__module__ == "_io"
        )
        if is_on_file and function.__name__ != "fspath" and next(calls) == killed_at:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    try:
        work(*arguments)
    finally:
        sys.setprofile(None)
    return next(calls)


def is_killed(moment, work, *arguments):
    if not (child := os.fork()):
        with suppress(BaseException):
            file_calls(work, *arguments, killed_at=moment)
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_killed_at_100_random_moments(album, monkeypatch):
    monkeypatch.setattr(os, "fsync", os.fstat)  # what a killed process wrote is kept without it
    sidecar(album / "b.xmp")
    estimates = table(photo(album / "a.jpg", trailer=VIDEO), photo(album / "b.nef"), photo(album / "c.nef"))
    before = snapshot(album)
    write_calls = file_calls(carry_out, planned(estimates))
    after = snapshot(album)
    undo_calls = file_calls(wherefrom.undo)

    def files_changed():
        """Each is as it was or as it should be."""
        now = {path: found[0] for path, found in snapshot(album).items() if path.suffix != ".tmp"}
        assert before.keys() <= now.keys()
        assert all(content in (before.get(path, [None])[0], after[path][0]) for path, content in now.items())
        return sum(content != before.get(path, [None])[0] for path, content in now.items())

    chance, progress_seen, kills = random.Random(6), set(), 0
    while kills < 100:
        shutil.rmtree(journal_folder())
        kills += is_killed(chance.randrange(write_calls), carry_out, planned(estimates))
        progress_seen.add(files_changed())
        if kills % 2:
            is_killed(chance.randrange(undo_calls), wherefrom.undo)
            files_changed()
        assert not wherefrom.undo().skipped
        assert snapshot(album) == before
    assert progress_seen == {0, 1, 2, 3}
