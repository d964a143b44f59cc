"""Decisions through the review server, and what `locate` and `write` make of them."""

import io
import sqlite3
from contextlib import closing, contextmanager

import httpx
import openpyxl
import polars as pl
import pytest

import wherefrom
from tests.browsing import reviewing
from tests.media_files import at, gps, photo, tag
from wherefrom.formats.media.scan import read_file
from wherefrom.pipeline import locate
from wherefrom.pipeline.reviews import decisions_file
from wherefrom.web.review import search_places

OSLO = {"latitude": 59.91, "longitude": 10.75, "radius_km": 12.0, "place": "Oslo, Norway"}
NORWAY = OSLO | {"radius_km": 600.0, "place": "Norway"}


@contextmanager
def served(source, **options):
    with reviewing(source, **options) as address, httpx.Client(base_url=address, trust_env=False) as client:
        yield client


def decide(source, **by_row):
    """As in `row_0=("corrected", OSLO)`."""
    changes = [{"row": int(name[4:]), "state": state, **circle} for name, (state, circle) in by_row.items()]
    with served(source) as client:
        client.post("decisions", json=changes).raise_for_status()


@pytest.fixture
def day(album):
    photo(album / "a.jpg", at("2020:08:01 12:00:00") | {"Xmp.dc.subject": "Kyoto"})
    photo(album / "b.jpg", at("2020:08:01 12:02:00"))
    return album


@pytest.mark.parametrize("spills", [False, True])
def test_a_correction_leads_the_rest_and_lends_them_its_radius(day, spills, monkeypatch):
    monkeypatch.setattr(locate, "memory_for_rows", lambda resources: -1 if spills else 1e9)
    decide(day, row_0=("corrected", OSLO))
    wherefrom.Model().locate_file(day, day.parent / "placed.parquet")
    placed = pl.read_parquet(day.parent / "placed.parquet")
    assert placed["estimated_by"][0] == "review" and placed["evidence"][0] == "corrected in review"
    assert placed["estimated_latitude"].to_list() == pytest.approx([59.91] * 2, abs=0.01)
    assert placed["radius_km"].min() == 12
    assert placed["latitude"].null_count() == 2


def test_a_wide_correction_is_no_exact_position(day):
    decide(day, row_0=("corrected", NORWAY))
    placed = wherefrom.locate(day, details=True)
    assert placed["place_country"].to_list() == ["Norway"] * 2
    assert placed["radius_km"].min() > 100


def test_a_rejected_row_has_no_answer_and_leads_nobody(day):
    assert wherefrom.locate(day)["estimated_latitude"].null_count() == 0
    decide(day, row_0=("rejected", {}))
    placed = wherefrom.locate(day)
    assert placed["estimated_latitude"].null_count() == 2
    assert placed["evidence"][0] == "rejected in review"
    decide(day, row_0=(None, {}))
    assert wherefrom.locate(day)["estimated_latitude"].null_count() == 0


def test_write_obeys_decisions_made_after_the_table(day, command):
    command(f"locate {day} -o {day.parent}/estimates.csv")
    decide(day.parent / "estimates.csv", row_0=("rejected", {}), row_1=("corrected", NORWAY))
    private = wherefrom.write(day.parent / "estimates.csv", private=[(59.9, 10.7, 20)])
    assert not private.changed
    outcome = wherefrom.write(day.parent / "estimates.csv")
    assert outcome.left_out == {day / "a.jpg": "it was rejected in review"}
    assert read_file(str(day / "b.jpg.xmp")).estimate == pytest.approx((59.91, 10.75))


def test_a_decision_follows_its_file_through_edits_but_not_to_another(day):
    (link := day.parent / "link").symlink_to(day)
    decide(link, row_0=("corrected", OSLO))
    wherefrom.write(wherefrom.locate(day), embed=True)
    tag(day / "a.jpg", at("2020:08:01 13:00:00"))
    assert wherefrom.locate(day)["estimated_by"][0] == "review"
    photo(day / "a.jpg", at("2024:01:01 09:00:00"))
    assert wherefrom.locate(day)["estimated_by"][0] != "review"


def test_a_real_position_outranks_a_decision(day):
    decide(day, row_0=("corrected", OSLO))
    tag(day / "a.jpg", gps("35/1 0/1 0/1 N", "135/1 45/1 0/1 E"))
    assert wherefrom.locate(day)["estimated_latitude", "estimated_by"].row(0) == (35, "given")
    with served(day) as client:
        assert client.get("items").json()["decisions"] == {}
        assert client.post("decisions", json=[{"row": 0, "state": "rejected"}]).status_code == 400


def test_a_tables_decisions_follow_its_rows(album):
    table = pl.DataFrame({"id": ["MS-1", "2", None, None], "title": ["Harbour", "Bridge", "View", "View"]})
    table.write_csv(file := album / "catalogue.csv")
    table.write_csv(album / "another.csv")
    decide(file, row_0=("corrected", OSLO), row_1=("corrected", OSLO), row_3=("corrected", OSLO))
    edited = {"id": [None, "2", None, "MS-1"], "title": ["View", "Another row now", "View", "The harbour"]}
    pl.DataFrame(edited).write_csv(file)
    assert (wherefrom.locate(file)["estimated_by"] == "review").arg_true().to_list() == [2, 3]
    assert "review" not in wherefrom.locate(album / "another.csv")["estimated_by"]
    both = wherefrom.locate([album / "another.csv", file])
    assert (both["estimated_by"] == "review").arg_true().to_list() == [6, 7]


def test_a_table_of_estimates_is_shown_as_it_is(album, trained_folder, command):
    pl.DataFrame({"tags": ["zorblat", "cat"]}).write_csv(album / "rows.csv")
    command(f"locate {album}/rows.csv -m {trained_folder} -o {album}/placed.csv")
    pl.read_csv(album / "placed.csv").rename(str.upper).write_csv(album / "placed.csv")
    with served(album / "placed.csv") as client:
        client.post("decisions", json=[{"row": 1, "state": "corrected", **OSLO}])
        assert client.post("update").json()["latitude"][0] == pytest.approx(38.71, abs=0.02)


def test_a_published_method_can_be_reviewed(album, geotagged):
    pl.DataFrame({"tags": ["zorblat", "quenvik"]}).write_csv(album / "rows.csv")
    with served(album / "rows.csv", model=wherefrom.train(geotagged, method="davies")) as client:
        client.post("decisions", json=[{"row": 1, "state": "corrected", **OSLO}]).raise_for_status()
        assert client.get("alternatives/0").json() == []
        assert client.get("try", params={"text": "zorblat"}).json()["words"][0]["gain"] in (0, 1)
        assert pl.read_csv(client.get("export/csv").content)["estimated_by"][1] == "review"


def test_decisions_of_format_1_open(album):
    pl.DataFrame({"id": ["MS-1", None], "title": ["Harbour", "View"]}).write_csv(file := album / "old.csv")
    decisions_file().parent.mkdir()
    with closing(sqlite3.connect(decisions_file())) as database, database:
        database.executescript(
            "PRAGMA user_version = 1; CREATE TABLE decisions (scope, key, mark, state, latitude, longitude, "
            "radius_km, place, evidence, PRIMARY KEY (scope, key))"
        )
        for key in ("82e5b8465514ec062fcacc1f 1", "fc8be6b1b43e4962d0ddce45 1"):
            database.execute(
                "INSERT INTO decisions VALUES (?, ?, '', 'accepted', 1.5, 2.5, 3, 'There', 'why')",
                [str(file), key],
            )
    assert (
        wherefrom.locate(file)["estimated_place", "evidence"].rows()
        == [("There", "accepted in review; why")] * 2
    )


@pytest.mark.parametrize("damage", ["newer", "garbled"])
def test_unusable_decisions_stop_a_write_and_are_kept(day, damage):
    estimates = wherefrom.locate(day)
    decide(day, row_0=("rejected", {}))
    with closing(sqlite3.connect(decisions_file())) as database:
        database.execute("PRAGMA user_version = 2")
    if damage == "garbled":
        decisions_file().write_bytes(b"x" * 5000)
    with pytest.raises(wherefrom.OutputError, match="newer release" if damage == "newer" else "damaged"):
        wherefrom.write(estimates)
    assert decisions_file().exists() and not list(day.glob("*.xmp"))


def test_the_page_writes_only_what_it_previewed_and_undoes_only_its_own(day, tmp_path):
    other = photo(tmp_path / "other" / "x.jpg", {"Xmp.dc.subject": "Kyoto"})
    wherefrom.write(wherefrom.locate([other]))
    with served(day) as client:
        assert client.post("undo").json()["changed"] == 0
        preview = client.post("preview", params={"unreviewed": True}).json()["preview"]
        client.post("decisions", json=[{"row": 0, "state": "corrected", **OSLO}])
        assert client.post("write", params={"preview": preview}).status_code == 409
        for latitude in (10.0, 20.0):  # its own first write is no obstacle to the second
            client.post("decisions", json=[{"row": 0, "state": "corrected", **OSLO, "latitude": latitude}])
            preview = client.post("preview").json()["preview"]
            assert client.post("write", params={"preview": preview}).json()["names"] == ["a.jpg.xmp"]
        tag(day / "a.jpg", {"Xmp.dc.title": "Edited elsewhere"})
        client.post("decisions", json=[{"row": 0, "state": "corrected", **OSLO}])
        assert client.post("preview").json()["skipped"] == 1
    assert other.with_suffix(".jpg.xmp").exists()


def test_darwin_core_columns_are_filled_and_formulas_stay_text(album):
    rows = {
        "locality": ["=1+1", "Oslo, Norway"],
        "decimalLatitude": ["-1.50", ""],
        "decimalLongitude": ["2", ""],
    }
    pl.DataFrame(rows).write_csv(album / "specimens.csv")
    with served(album / "specimens.csv") as client:
        table, book, places = (
            client.get(f"export/{ending}", params={"darwin_core": True})
            for ending in ("csv", "xlsx", "geojson")
        )
    exported = pl.read_csv(table.content, infer_schema=False)
    assert exported.row(0)[:5] == ("'=1+1", "-1.50", "2", "EPSG:4326", None)
    assert exported["decimalLatitude"][1].startswith("59.9")
    assert 1000 < int(exported["coordinateUncertaintyInMeters"][1]) < 100_000
    cell = openpyxl.load_workbook(io.BytesIO(book.content)).active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert places.json()["features"][0]["geometry"]["coordinates"] == [2, -1.5]


def test_the_server_refuses_strangers_and_bad_requests(day):
    (day / "secret.txt").write_text("secret")
    pl.DataFrame({"path": ["a.jpg", "secret.txt"], "tags": "oslo"}).write_csv(day / "rows.csv")
    with served(day / "rows.csv") as client:
        root = str(client.base_url.copy_with(path="/"))
        assert client.get("picture/0/small").headers["content-type"] == "image/jpeg"
        refused = {
            "no token": client.get(root),
            "no token below": client.get(root + "items"),
            "wrong token": client.get(root + "é/items"),
            "wrong token in the query": client.get(root, params={"key": "x"}),
            "host": client.get("items", headers={"Host": "other.test"}),
            "origin": client.post("undo", headers={"Origin": "http://other.test"}),
            "not a picture": client.get("picture/1/small"),
            "no such row": client.get("picture/-1/small"),
            "a path": client.get("picture/..%2Fa.jpg/small"),
            "malformed": client.post("decisions", content=b"[{"),
            "not a list": client.post("decisions", json={"row": 0}),
            "no position": client.post("decisions", json=[{"row": 0, "state": "accepted"}]),
            "off the globe": client.post(
                "decisions", json=[{"row": 0, "state": "accepted", **OSLO, "latitude": 91}]
            ),
            "half a character": client.post(
                "decisions",
                content=b'[{"row":0,"state":"corrected","latitude":1,"longitude":1,"place":"\\ud800"}]',
            ),
            "not a photo": client.post("try", params={"name": "../x.py"}, content=b"x"),
        }
        assert {
            name: each.status_code for name, each in refused.items() if each.status_code // 100 != 4
        } == {}
        assert client.get("items").json()["decisions"] == {}


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("lisboa", "Lisbon, Portugal"),
        ("paris, texas", "Paris, Texas"),
        ("48.8584, 2.2945", "Paris"),
        ("zorblat", None),
        ("", None),
        ("99, 0", None),
    ],
)
def test_searching(text, first):
    found = search_places(text)
    assert first in found[0]["place"] if first else not found
