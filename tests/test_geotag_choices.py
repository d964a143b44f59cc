"""Which photos get an estimate, and in which file."""

import os

import polars as pl
import pytest
from geotag_files import SANTIAGO, names, photo, sidecar, snapshot, table

import wherefrom
from wherefrom.cli import main
from wherefrom.formats.media.scan import read_media

PARIS = {1: "N", 2: (48.0, 51.0, 0.0), 3: "E", 4: (2.0, 21.0, 0.0)}
LYON = (45.7578, 4.832)


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code, *capsys.readouterr()


def reasons(by_path):
    return {path.name: reason for path, reason in by_path.items()}


def test_rows_that_are_left_out_or_skipped(album):
    rows = {
        "edge": {"radius_km": 25.0},
        "wide": {"radius_km": 25.1},
        "bare": {"radius_km": None},
        "negative": {"radius_km": -1.0},
        "given": {"estimated_by": "given", "radius_km": 0.0},
        "none": {"estimated_latitude": None, "estimated_longitude": None},
        "typo": {"estimated_latitude": -338.57},
        "home": {"estimated_latitude": -16.8, "estimated_longitude": -179.999},
        "gone": {"path": str(album / "gone.png")},
        "twice": {},
    }
    cells = [table(photo(album / f"{name}.jpg")).row(0, named=True) | row for name, row in rows.items()]
    estimates = pl.DataFrame([*cells, cells[0], cells[-1] | {"radius_km": 1.0}])
    outcome = wherefrom.write(estimates, private=[(-16.8, 179.999, 1)])
    assert names(outcome.changed) == ["edge.jpg.xmp"]
    assert reasons(outcome.left_out) == {
        "wide.jpg": "its radius is over 25 km",
        "bare.jpg": "its estimate has no radius",
        "given.jpg": "it has a position",
        "none.jpg": "it has no estimate",
        "home.jpg": "it is in a private zone",
    }
    assert names(outcome.skipped) == ["gone.png", "negative.jpg", "twice.jpg", "typo.jpg"]


@pytest.mark.parametrize("embed", [False, True])
def test_a_real_position_is_never_replaced_or_hidden(album, embed):
    sidecar(album / "b.xmp", exif_GPSLatitude="48,51N", exif_GPSLongitude="2,21E")
    (album / "d.jpg.xmp").write_text("<x:xmpmeta")
    (album / "e.jpg").touch()
    photo(album / "a.jpg", gps=PARIS)
    paths = [album / "a.jpg", *(photo(album / name) for name in ("a.nef", "b.jpg", "d.jpg")), album / "e.jpg"]
    before = snapshot(album)
    outcome = wherefrom.write(table(*paths).drop("fingerprint"), embed=embed)
    assert reasons(outcome.left_out) == dict.fromkeys(["a.jpg", "a.nef", "b.jpg"], "it has a position")
    assert names(outcome.skipped) == ["d.jpg", "e.jpg"]
    assert snapshot(album) == before and outcome.id is None


def test_a_file_or_sidecar_that_changed_since_locate_is_named(album):
    estimates = table(*(photo(album / f"{name}.jpg") for name in "abc"))
    os.utime(album / "a.jpg", (1, 1))
    sidecar(album / "b.xmp")
    outcome = wherefrom.write(estimates)
    assert reasons(outcome.skipped) == dict.fromkeys(
        ["a.jpg", "b.jpg"], "it or its sidecar has changed since locate"
    )
    assert reasons(wherefrom.write(estimates).left_out) == {"c.jpg": "it has this estimate already"}


@pytest.mark.parametrize(
    ("existing", "habit", "is_one_shot", "written"),
    [
        ("", "full", True, "A.JPG.xmp A.NEF.xmp"),
        ("", "adobe", True, "A.xmp"),
        ("A.XMP", "full", True, "A.XMP"),
        ("A.NEF.xmp A.xmp", "full", True, "A.NEF.xmp A.xmp"),
        ("", "adobe", False, "A.JPG.xmp A.NEF.xmp"),
        ("A.xmp", "adobe", False, "A.JPG.xmp A.NEF.xmp"),
    ],
)
def test_a_shared_sidecar_is_for_one_shot(album, existing, habit, is_one_shot, written):
    other_day = {} if is_one_shot else {"taken": "2021:01:01 09:00:00"}
    paths = photo(album / "A.NEF"), photo(album / "A.JPG", **other_day)
    for name in existing.split():
        sidecar(album / name)
    assert names(wherefrom.write(table(*paths), sidecar_names=habit).changed) == written.split()
    assert [read_media(path).estimate for path in paths] == [SANTIAGO, SANTIAGO]


def test_a_shared_sidecar_does_not_carry_an_estimate_to_another_file(album):
    raws = [photo(album / f"{stem}.nef") for stem in "abc"]
    photo(album / "a.jpg", taken="2021:01:01 09:00:00")  # not in the table
    differing = [table(photo(album / "b.jpg"), at=LYON), table(photo(album / "c.jpg"), radius_km=99.0)]
    outcome = wherefrom.write(pl.concat([table(*raws), *differing]), sidecar_names="adobe")
    assert names(outcome.changed) == ["a.nef.xmp", "b.jpg.xmp", "b.nef.xmp", "c.nef.xmp"]


def test_names_fill_empty_fields_and_are_no_evidence(album):
    near, far, named = (photo(album / f"{name}.jpg") for name in "abc")
    sidecar(album / "c.xmp", photoshop_City="Grandma's")
    estimates = pl.concat([table(near, named, at=LYON), table(far, at=LYON, radius_km=60.0)])
    wherefrom.write(estimates, fill_names=True, max_radius_km=100)
    texts = [(album / name).read_text("utf-8") for name in ("a.jpg.xmp", "b.jpg.xmp", "c.xmp")]
    assert [">Lyon" in text for text in texts] == [True, False, False]
    assert all(">France</photoshop:Country>" in text for text in texts)
    assert [read_media(path)[3:6] for path in (near, named)] == [
        (None, None, None),
        ("Grandma's", None, None),
    ]
    # A correction is the user's: it is evidence, and it outlives the estimate.
    (album / "a.jpg.xmp").write_text(texts[0].replace("</photoshop:City>", " Zoo</photoshop:City>"), "utf-8")
    wherefrom.write(table(near))
    assert read_media(near).city.endswith(" Zoo")
    assert "France" not in (album / "a.jpg.xmp").read_text("utf-8")


def test_a_table_that_went_through_a_spreadsheet(album):
    a, b = (table(photo(album / name))["fingerprint"][0] for name in ("é; 1.jpg", "b.jpg"))
    (album.parent / "e.csv").write_text(
        "\ufeffPath;Fingerprint;Estimated Latitude;estimated_longitude;radius_km\r\n"
        f'"photos/é; 1.jpg";{a};-33,857;-70,6;1,250\r\nphotos/b.jpg;{b};-33,857;-70,6;1.250\r\n;;;;\r\n',
        encoding="utf-8",
    )
    outcome = wherefrom.write(album.parent / "e.csv")
    assert reasons(outcome.left_out) == {"b.jpg": "its radius is over 25 km"}
    assert read_media(album / "é; 1.jpg").estimate == SANTIAGO
    assert ">1250/1<" in outcome.changed[0].read_text("utf-8")


def test_private_zones_from_a_file(album):
    estimates, zones = table(photo(album / "a.jpg")), album / "zones.txt"
    zones.write_text("\ufeff# home\r\n-33.85, -70.6, 1  # and garden\r\n\r\n", encoding="utf-8")
    assert reasons(wherefrom.write(estimates, private=[zones]).left_out) == {
        "a.jpg": "it is in a private zone"
    }
    zones.write_text("1,2,3\n-33,85;-70,6;1\n")
    with pytest.raises(wherefrom.InputError, match="line 2"):
        wherefrom.write(estimates, private=[zones])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"private": ["zones.txt"]}, "is a file, or LAT,LON,KM"),
        ({"private": ["139.7,35.7,1"]}, "is a file, or LAT,LON,KM"),
        ({"max_radius_km": float("nan")}, "above 0 km"),
        ({"sidecar_names": "lightroom"}, "full .* or adobe"),
        ({"estimates": pl.DataFrame({"path": ["a.jpg"], "latitude": [1.0]})}, "no column estimated_latitude"),
    ],
)
def test_bad_settings(album, settings, message):
    with pytest.raises(wherefrom.InputError, match=message):
        wherefrom.write(**{"estimates": table(photo(album / "a.jpg"))} | settings)
    assert names(album.iterdir()) == ["a.jpg"]


def test_the_commands_preview_then_ask(album, capsys, monkeypatch):
    estimates = album.parent / "e.csv"
    table(photo(album / "a.jpg")).write_csv(estimates)
    status, out, err = run(capsys, "write", estimates, "--private", "-1,2,3")
    assert (status, out) == (1, f"create -33.85700  -70.60000   2.50 km  {album / 'a.jpg.xmp'}\n")
    assert "Nothing was changed" in err and "--yes" in err
    assert "Wrote 1 file. To take it back: wherefrom undo 1" in run(capsys, "write", estimates, "--yes")[2]
    assert run(capsys, "undo", "--list")[1].split()[3:] == ["1", "file", "written", str(estimates)]
    assert run(capsys, "undo")[0] == 1
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    for agrees, left in ((False, ["a.jpg", "a.jpg.xmp"]), (True, ["a.jpg"])):
        monkeypatch.setattr("typer.confirm", lambda *_, answer=agrees, **__: answer)
        run(capsys, "undo")
        assert names(album.iterdir()) == left
    assert run(capsys, "undo", "--yes") == (1, "", "There is no write to undo.\n")
    assert "There is no write 7" in run(capsys, "undo", "7")[2]


def test_locate_gives_the_same_answers_after_a_write(album, capsys):
    photo(album / "a.jpg", gps=PARIS)
    photo(album / "b.jpg", taken="2019:05:04 12:01:00")
    photo(album / "c.nef", taken="2019:05:04 12:02:00")
    first, second = album.parent / "1.csv", album.parent / "2.csv"
    run(capsys, "locate", album, "-o", first)
    assert "Wrote 2 files" in run(capsys, "write", first, "--embed", "--fill-names", "--yes")[2]
    assert read_media(album / "b.jpg").estimate == pytest.approx((48.85, 2.35), abs=0.01)
    run(capsys, "locate", album, "-o", second)
    assert pl.read_csv(first).drop("fingerprint").equals(pl.read_csv(second).drop("fingerprint"))
