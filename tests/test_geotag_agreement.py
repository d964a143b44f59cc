"""A write makes the files agree with today's answers: it adds, changes and removes our estimates."""

import re
import struct
import subprocess

import httpx
import polars as pl
import pytest
from geotag_files import SANTIAGO, exiftool, names, needs_exiftool, photo, sidecar, snapshot, table
from PIL import Image

import wherefrom
from tests.browsing import reviewing
from wherefrom.cli import main
from wherefrom.formats.media.scan import read_file, read_media
from wherefrom.geotag.editors import GeotagValues, spliced
from wherefrom.geotag.editors.xmp import EMPTY_PACKET, xmp_splices
from wherefrom.pipeline.reviews import (
    FILES,
    Decision,
    FileDecisions,
    Subject,
    file_key,
    marked,
    save_decisions,
)

LYON, PARIS = (45.7578, 4.832), (48.85, 2.35)
HOME = [(*SANTIAGO, 1)]
COPY = {1: "S", 2: (33.0, 51.0, 25.2), 3: "W", 4: (70.0, 36.0, 0.0)}
PLACES = [("a.jpg", False), ("a.nef", False), ("a.jpg", True), ("a.png", True), ("a.tif", True)]


def decide(path, *decision):
    subject = marked(Subject(FILES, file_key(str(path))), None)
    save_decisions([(subject, Decision(*decision) if decision else None)])


def shows_santiago(folder):
    """In any spelling that we write, whether or not anything points to it."""
    traces = [b"33,51.42", b"33.857", b"Santiago", *(struct.pack(f"{end}I", 51_420_000) for end in "<>")]
    return any(trace in file.read_bytes() for file in folder.iterdir() for trace in traces)


def positions(folder):
    """What each file says by itself."""
    read = {file.name: read_file(str(file)) for file in folder.iterdir()}
    return {name: at for name, each in read.items() if (at := each.position or each.estimate)}


@pytest.mark.parametrize(("name", "embed"), PLACES)
@pytest.mark.parametrize("cause", ["rejected", "reset", "no estimate", "radius", "private", "a position"])
def test_an_estimate_that_no_longer_holds_is_removed(album, name, embed, cause):
    path = photo(album / name)
    estimates, settings, pixels = table(path), {}, Image.open(path).tobytes()
    [file] = wherefrom.write(estimates, embed=embed).added
    written = snapshot(album)
    if cause == "rejected":
        decide(path, "rejected")
    elif cause == "reset":
        decide(path, "accepted", *SANTIAGO, 2.5)
        decide(path)
        estimates = estimates.with_columns(estimated_by=pl.lit("review"))
    elif cause == "no estimate":
        estimates = table(path, at=(None, None), radius_km=None)
    elif cause == "a position":
        estimates = table(path, at=PARIS).with_columns(estimated_by=pl.lit("given"))
    else:
        settings = {"max_radius_km": 1} if cause == "radius" else {"private": HOME}
    preview = wherefrom.write(estimates, dry_run=True, **settings)
    assert snapshot(album) == written
    done = wherefrom.write(estimates, **settings)
    assert cause in done.removed[file] and done.removed == preview.removed
    assert (done.changed, done.added, done.updated, done.skipped) == ([file], [], [], {})
    assert not shows_santiago(album) and not re.search(b"wherefrom.estimate", file.read_bytes())
    assert not positions(album) and not read_media(path).problems
    assert Image.open(path).tobytes() == pixels
    assert not wherefrom.write(estimates, **settings).changed
    wherefrom.undo()
    assert snapshot(album) == written


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.parametrize("order", "<>")
def test_a_move_reaches_every_file_and_leaves_no_trace(album, name, order):
    path = photo(album / name, order=order)
    estimates = table(path)
    wherefrom.write(estimates, embed=True, fill_names=True)
    decide(path, "corrected", *LYON, 1.0)
    done = wherefrom.write(estimates)  # our own write is no change since locate
    assert (done.updated, names(done.added)) == ([path], [f"{name}.xmp"])
    assert positions(album) == dict.fromkeys([name, f"{name}.xmp"], pytest.approx(LYON))
    assert not shows_santiago(album)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_estimates_that_format_1_left_behind_are_wiped(album, name, monkeypatch):
    path = photo(album / name)
    with monkeypatch.context() as earlier:
        earlier.setattr("wherefrom.geotag.editors.tiff._blanking", lambda *_: [])
        for place in (SANTIAGO, LYON):
            wherefrom.write(table(path, at=place), embed=True, fill_names=True)
    assert shows_santiago(album)
    wherefrom.write(table(path, at=LYON), embed=True, fill_names=True)
    assert not shows_santiago(album) and read_media(path).estimate == pytest.approx(LYON)


@needs_exiftool
def test_removal_keeps_what_another_program_did_since(album):
    edited, tagged = ([photo(album / f"{stem}{end}") for end in (".jpg", ".png", ".tif")] for stem in "ab")
    edited[0] = photo(album / "a.jpg", gps={6: 12.5})
    estimates = table(*edited, *tagged, photo(album / "c.nef"))
    wherefrom.write(estimates, embed=True, fill_names=True)
    edited.append(album / "c.nef.xmp")
    change = ["exiftool", "-q", "-m", "-overwrite_original"]
    subprocess.run([*change, "-XMP:Title=Süd", "-XMP:City=Grandma's", *edited], check=True)
    paris = [
        "-GPS:GPSLatitude=48.85",
        "-GPS:GPSLatitudeRef=N",
        "-GPS:GPSLongitude=2.35",
        "-GPS:GPSLongitudeRef=E",
    ]
    subprocess.run([*change, *paris, *tagged], check=True)
    done = wherefrom.write(estimates, private=HOME)
    assert names(done.removed) == names(edited + tagged) and not done.skipped
    assert positions(album) == dict.fromkeys(names(tagged), pytest.approx(PARIS))
    read = exiftool(*edited, *tagged)
    assert all(
        (tags["XMP-dc:Title"], tags["XMP-photoshop:City"]) == ("Süd", "Grandma's") for tags in read[:4]
    )
    assert read[0]["GPS:GPSAltitude"] == 12.5
    assert not [
        key for tags in read for key in tags if key.endswith(("Country", "Method", "Error", "Warning"))
    ]
    assert not shows_santiago(album)


def test_a_photo_that_gains_a_real_position_loses_our_estimate(album):
    path, xmp = photo(album / "a.jpg"), sidecar(album / "a.xmp")
    estimates = table(path)
    wherefrom.write(estimates)
    photo(path, gps={1: "N", 2: (48.0, 51.0, 0.0), 3: "E", 4: (2.0, 21.0, 0.0)})
    assert wherefrom.write(estimates).removed == {xmp: "it has a position"}
    assert xmp.read_bytes() == sidecar(album.parent / "b.xmp").read_bytes()
    assert positions(album) == {"a.jpg": pytest.approx(PARIS)}


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.webp", "a.nef"])
def test_a_copy_of_our_estimate_never_becomes_a_real_position(album, name):
    path, can_change = photo(album / name), name in ("a.jpg", "a.tif")
    wherefrom.write(table(path))
    photo(path, gps=COPY)
    assert not wherefrom.write(table(path)).changed
    for place in (LYON, PARIS):
        done = wherefrom.write(table(path, at=place))
        assert (path in done.updated, path in done.not_embedded) == (can_change, not can_change)
        assert (read_media(path).position, read_media(path).estimate) == (None, pytest.approx(place))
    decide(path, "rejected")
    assert (path in wherefrom.write(table(path)).skipped) != can_change
    assert (read_media(path).position, read_media(path).estimate) == (None, None)
    assert not read_media(path).problems and not wherefrom.write(table(path)).changed
    assert list(positions(album)) == ([] if can_change else [name])
    assert wherefrom.locate(album)["estimated_by"].to_list() == [None]


def test_a_copy_in_another_file_of_the_shot_is_remembered(album):
    raw = photo(album / "a.nef")
    wherefrom.write(table(raw))
    photo(album / "a.jpg", gps=COPY)
    wherefrom.write(table(raw, at=LYON))
    assert "given" not in wherefrom.locate(album)["estimated_by"]


def test_an_embedded_estimate_that_cannot_change_is_not_contradicted(album):
    path = photo(album / "a.jpg")
    wherefrom.write(table(path), embed=True)
    path.chmod(0o444)
    for verb, settings in (("changed", {}), ("removed", {"max_radius_km": 1})):
        done = wherefrom.write(table(path, at=LYON), **settings)
        assert done.skipped == {path: f"its earlier estimate cannot be {verb}: it is read-only"}
        assert not done.changed


def test_a_shared_sidecar_loses_an_estimate_that_is_no_longer_shared(album):
    raw, jpeg = photo(album / "a.nef"), photo(album / "a.jpg")
    wherefrom.write(table(raw, jpeg), sidecar_names="adobe")
    assert names(wherefrom.write(table(raw, jpeg, at=LYON)).updated) == ["a.xmp"]
    decide(jpeg, "rejected")
    done = wherefrom.write(table(raw, jpeg, at=PARIS))
    assert names(done.removed) == ["a.xmp"] and not done.skipped
    assert positions(album) == {"a.nef.xmp": pytest.approx(PARIS)}


def test_a_private_estimate_goes_even_from_a_file_that_is_skipped(album):
    path = photo(album / "a.jpg")
    wherefrom.write(table(path))
    estimates = table(path, at=LYON)
    photo(path, quality=10)
    assert names(wherefrom.write(estimates, private=HOME).removed) == ["a.jpg.xmp"]


def test_a_sidecar_with_nothing_but_our_estimate_starts_again_from_its_photo(album):
    path, xmp = photo(album / "a.jpg"), album / "a.jpg.xmp"
    xmp.write_bytes(spliced(EMPTY_PACKET, xmp_splices(EMPTY_PACKET, GeotagValues(*SANTIAGO, 2.5))))
    assert wherefrom.write(table(path, at=LYON)).updated == [xmp]
    assert b"2019-05-04T12:00:00" in xmp.read_bytes()


@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [("a.tif", {}), ("a.tif", {"compression": "tiff_lzw"}), ("a.png", {}), ("a.jpg", {}), ("a.dng", {})],
)
def test_an_undated_photo_keeps_its_decision(album, name, options, is_format_1):
    path, decision = photo(album / name, taken=None, **options), Decision("corrected", *LYON, 90.0)
    subject = marked(Subject(FILES, file_key(str(path))), None)
    save_decisions([(subject._replace(mark=subject.mark[:16] + " ") if is_format_1 else subject, decision)])
    assert wherefrom.write(table(path), embed=True).changed == [path]
    assert FileDecisions().of(str(path)) == decision
    decide(path, *decision)
    wherefrom.undo()
    assert FileDecisions().of(str(path)) == decision
    Image.new("RGB", (16, 16), "red").save(path, Image.open(path).format)
    assert FileDecisions().of(str(path)) is None


def test_the_command_lists_removals_changes_and_additions(album, capsys):
    a, b, c = (photo(album / f"{stem}.jpg") for stem in "abc")
    wherefrom.write(table(b, c))
    pl.concat([table(a, b, at=LYON), table(c, radius_km=99.0)]).write_csv(file := album.parent / "e.csv")
    with pytest.raises(SystemExit):
        main(["write", str(file)])
    out, err = capsys.readouterr()
    assert out.splitlines() == [
        f"remove                                 {c}.xmp  (its radius is over 25 km)",
        f"change  45.75780    4.83200   2.50 km  {b}.xmp",
        f"create  45.75780    4.83200   2.50 km  {a}.xmp",
    ]
    assert "To add: 1. To change: 1. To remove: 1." in err


def test_the_page_removes_what_was_rejected_or_reset_and_leaves_the_unreviewed(album):
    wherefrom.write(table(*(photo(album / f"{stem}.jpg") for stem in "abc")))
    accepted = {"state": "corrected", "latitude": 45.0, "longitude": 4.0, "radius_km": 1.0}
    with reviewing(album) as address, httpx.Client(base_url=address, trust_env=False) as client:
        for changes in (
            [{"row": 0, **accepted}, {"row": 1, "state": "rejected"}],
            [{"row": 0, "state": None}],
        ):
            client.post("decisions", json=changes).raise_for_status()
        preview = client.post("preview").json()
        assert preview["kinds"] == [["removed from", 2, ["a.jpg.xmp", "b.jpg.xmp"]]]
        assert client.post("write", params={"preview": preview["preview"]}).json()["changed"] == 2
    assert list(positions(album)) == ["c.jpg.xmp"]


@pytest.mark.parametrize("name", ["a.jpg.xmp", "A.jpg.XMP", "a.xmp"])
def test_a_position_in_a_sidecar_named_in_another_case_is_left_alone(album, name):
    path = photo(album / "A.jpg").rename(album / "A.JPG")
    (album / name).write_text(
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'><rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
        "<rdf:Description xmlns:exif='http://ns.adobe.com/exif/1.0/' exif:GPSLatitude='50,5.25N' "
        "exif:GPSLongitude='14,25.1E'/></rdf:RDF></x:xmpmeta>"
    )
    before = snapshot(album)
    rows = {"path": [str(path)], "estimated_latitude": 1.0, "estimated_longitude": 2.0, "radius_km": 1.0}
    assert list(wherefrom.write(pl.DataFrame(rows)).left_out) == [path]
    assert snapshot(album) == before
