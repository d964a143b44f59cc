"""The review page and the standalone map, end to end in headless Chromium."""

import json

import polars as pl
import pytest
from playwright.sync_api import expect

import wherefrom
from tests.browsing import browser, reviewing
from tests.media_files import at, gps, photo
from wherefrom.formats.media.scan import read_file
from wherefrom.pipeline.reviews import FILES, decisions_in

MARKUP = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1>"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def chromium():
    with browser() as launched:
        yield launched


@pytest.fixture
def page(chromium):
    """Nothing leaves the machine, and a test fails if the page tries it or has an error."""
    page = chromium.new_page(viewport={"width": 1300, "height": 900})
    page.outside, errors = [], []

    def refuse(route):
        page.outside.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(("http://127.0.0.1:", "file:", "blob:", "data:")), refuse)
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    yield page
    page.close()
    assert (page.outside, errors) == ([], [])


@pytest.fixture
def trip(album):
    photo(album / "a.jpg", at("2019:05:11 10:00:00") | gps("38/1 42/1 0/1 N", "9/1 8/1 0/1 W"))
    photo(album / "b.jpg", at("2019:05:11 10:04:00"))
    photo(album / "c.jpg", at("2020:08:01 12:00:00") | {"Xmp.dc.subject": "Kyoto"})
    photo(album / "d.jpg", at("2020:08:01 12:10:00") | {"Xmp.dc.subject": "Kyoto"})
    photo(album / "e.jpg", at("2023:01:01 12:00:00"))
    photo(album / "f.jpg", at("2023:01:01 12:02:00"))
    return album


@pytest.fixture
def catalogue(album):
    titles = ["Cambridge", f"Sydney {MARKUP}", "=HYPERLINK(1) Oslo", "Untitled"]
    pl.DataFrame({"id": list("wxyz"), "title": titles, "=sum": "-1.5"}).write_csv(album / "catalogue.csv")
    return album / "catalogue.csv"


def opened(page, address):
    page.goto(address)
    expect(page.locator(".town").first).to_be_attached()


def line(page, text):
    return page.locator(".line:not(.group)", has_text=text)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    page.evaluate("import('decisions.js').then(({whenSaved}) => whenSaved())")
    return {key.rpartition("/")[2]: decision for key, (_, decision) in decisions_in(FILES).items()}


def test_the_page_shows_pictures_reasons_and_circles(page, trip):
    with reviewing(trip) as address:
        opened(page, address)
        expect(page.locator(".line.group")).to_have_count(3)
        expect(line(page, "a.jpg")).to_contain_class("given")
        expect(line(page, "b.jpg")).to_contain_text("4 minutes after a geotagged photo")
        expect(line(page, "c.jpg")).to_contain_text("keyword Kyoto")
        expect(line(page, "a.jpg").locator("img")).to_have_js_property("naturalWidth", 64)
        expect(page.locator(".cluster").first).to_be_visible()
        line(page, "c.jpg").click()
        expect(page.locator(".circle.chosen")).to_be_visible()
        expect(page.locator(".town", has_text="Kyoto").first).to_be_attached()
        page.select_option("#filter-state", "given")
        expect(line(page, "jpg")).to_have_count(1)
        page.select_option("#filter-state", "")
        page.select_option("#filter-source", "gazetteer")
        expect(line(page, "jpg")).to_have_count(2)
        page.select_option("#filter-radius", "25 1e9")
        expect(page.locator("#empty")).to_be_visible()


def test_accepting_settles_the_place_and_its_radius(page, album):
    photo(album / "a.jpg", {"Xmp.dc.subject": "Cambridge"})
    placed = wherefrom.locate(album).row(0, named=True)
    with reviewing(album) as address:
        opened(page, address)
        expect(line(page, "a.jpg")).to_contain_text(
            f"{placed['place_radius_km']:g} km · {placed['confidence']:.0%}"
        )
        line(page, "a.jpg").click()
        expect(page.locator("#detail")).to_contain_text("9 times in 10")
        press(page, "a")
        assert saved(page)["a.jpg"].radius_km == placed["place_radius_km"] < placed["radius_km"]


def test_keyboard_decisions_survive_a_restart_and_are_written_and_undone(page, trip):
    with reviewing(trip) as address:
        opened(page, address)
        press(page, "j", "j", "j", "r")  # b, and on to c
        press(page, "Shift+A")
        assert {name: each.state for name, each in saved(page).items()} == {
            "b.jpg": "rejected",
            "c.jpg": "accepted",
            "d.jpg": "accepted",
        }
        press(page, "z")
        assert list(saved(page)) == ["b.jpg"]
        press(page, "j", "a")
        assert list(saved(page)) == ["b.jpg", "c.jpg"]
    with reviewing(trip) as address:
        opened(page, address)
        expect(line(page, "b.jpg")).to_contain_class("rejected")
        expect(line(page, "c.jpg")).to_contain_class("accepted")
        press(page, "w")
        page.get_by_role("button", name="Write 1 file").click()
        expect(page.locator("#write-result")).to_contain_text("Wrote 1 file")
        assert [file.name for file in trip.glob("*.xmp")] == ["c.jpg.xmp"]
        assert read_file(str(trip / "c.jpg.xmp")).estimate == pytest.approx((35.02, 135.75), abs=0.05)
        page.get_by_role("button", name="Undo the last write").click()
        expect(page.locator("#write-result")).to_contain_text("Restored 1 file")
        assert not list(trip.glob("*.xmp"))


def test_a_searched_place_leads_the_next_photo_and_the_pin_can_be_moved(page, trip):
    with reviewing(trip) as address:
        opened(page, address)
        line(page, "e.jpg").click()
        press(page, "/")
        page.keyboard.type("Paris, Texas")
        press(page, "Enter")
        expect(line(page, "f.jpg")).to_contain_text("Paris, Texas")
        searched = saved(page)["e.jpg"]
        assert (searched.state, round(searched.latitude, 1)) == ("corrected", 33.7)

        pin = page.locator(".pin").bounding_box()
        page.mouse.move(pin["x"] + 18, pin["y"] + 18)
        page.mouse.down()
        page.mouse.move(pin["x"] + 118, pin["y"] + 18, steps=4)
        with page.expect_response("**/decisions*"):
            page.mouse.up()
        dragged = saved(page)["e.jpg"]
        assert dragged.longitude > searched.longitude + 0.01
        assert dragged.latitude == pytest.approx(searched.latitude, abs=0.002)

        with page.expect_response("**/decisions*"):
            press(page, "m", "ArrowUp", "ArrowUp", "Enter")
        assert saved(page)["e.jpg"].latitude > dragged.latitude + 0.01


def test_a_decision_that_cannot_be_saved_is_not_shown_as_made(page, trip):
    with reviewing(trip) as address:
        opened(page, address)
    line(page, "c.jpg").click()
    press(page, "a")
    expect(page.locator("#toast")).to_contain_text("Not saved")
    expect(line(page, "c.jpg")).to_contain_class("open")


def test_an_alternative_is_exported_and_text_stays_text(page, catalogue):
    with reviewing(catalogue) as address:
        opened(page, address)
        line(page, "Sydney").click()
        expect(page.locator("#detail")).to_contain_text(MARKUP)
        line(page, "Cambridge").click()
        expect(page.locator(".options button").nth(1)).to_contain_text("Massachusetts")
        press(page, "2", "e")
        page.get_by_label("Darwin Core column names").check()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        exported = pl.read_csv(download.value.path(), infer_schema=False)
        assert page.evaluate("window.ran") is None
    assert download.value.suggested_filename == "catalogue-reviewed.csv"
    assert float(exported["decimalLongitude"][0]) == pytest.approx(-71.1, abs=0.1)
    assert exported["georeferenceVerificationStatus"].to_list() == [
        "verified by data custodian",
        *["requires verification"] * 2,
        None,
    ]
    assert (exported["title"][2], exported["'=sum"][0]) == ("'=HYPERLINK(1) Oslo", "-1.5")


def test_a_text_or_a_photo_can_be_tried(page, trip):
    with reviewing(trip) as address:
        opened(page, address)
        press(page, "t")
        page.keyboard.type("paris, texas, sunset")
        expect(page.locator("#trial .bar", has_text="sunset alone")).to_contain_text("no place")
        expect(page.locator("#trial em").first).to_contain_text("Paris, Texas")
        assert int(page.locator("#trial .bar", has_text="texas alone").locator("b").inner_text()) > 30
        page.set_input_files("#try-file", trip / "c.jpg")
        expect(page.locator("#trial em").first).to_contain_text("Kyoto")


def test_street_tiles_are_asked_for_only_when_switched_on(page, trip):
    with reviewing(trip) as address:
        opened(page, address)
        assert not page.outside
        with page.expect_event("requestfailed") as refused:
            page.get_by_label("Streets").check()
        page.get_by_label("Streets").uncheck()
        assert refused.value.url.startswith("https://tile.openstreetmap.org/")
        assert address.split("/")[3] not in json.dumps(refused.value.headers)
        page.goto("about:blank")
        page.outside.clear()


def test_a_table_of_estimates_shows_its_own_evidence_as_plain_text(page, album):
    rows = wherefrom.locate(pl.DataFrame({"id": ["x", "y"], "title": ["Kyoto", "Oslo"]}))
    rows[1, "evidence"] = f'"Oslo" names {MARKUP}'
    rows.write_csv(album / "placed.csv")
    with reviewing(album / "placed.csv") as address:
        opened(page, address)
        expect(line(page, "title Kyoto").locator("em")).to_have_text("Kyoto")
        expect(line(page, "Oslo")).to_contain_text(f'"Oslo" names {MARKUP}')
        expect(line(page, "Oslo").locator("em")).to_have_count(0)


def test_a_script_that_is_not_the_pages_own_does_not_run(chromium, catalogue):
    wherefrom.Model().locate_file(catalogue, file := catalogue.parent / "map.html")
    added = MARKUP + '<script type="module" src="data:text/javascript,window.ran=1"></script>'
    file.write_text(file.read_text("utf-8").replace("<body>", f"<body>{added}"), "utf-8")
    with chromium.new_page() as page:
        opened(page, file.as_uri())
        assert page.evaluate("window.ran") is None


def test_a_long_list_draws_only_what_is_in_view(page, album):
    pl.DataFrame({"id": [f"n{at}" for at in range(3000)], "tags": "oslo"}).write_csv(album / "many.csv")
    with reviewing(album / "many.csv") as address:
        opened(page, address)
        page.evaluate("document.getElementById('list').scrollTop = 1e9")
        expect(page.locator("#line-3000")).to_be_in_viewport()
        assert page.locator(".line").count() < 40


def test_the_standalone_map_needs_nothing_else(page, catalogue, command):
    command(f"locate {catalogue} -o {catalogue.parent}/map.html")
    opened(page, (catalogue.parent / "map.html").as_uri())
    line(page, "Sydney").click()
    expect(page.locator("#detail")).to_contain_text(MARKUP)
    expect(page.locator(".circle.chosen")).to_be_visible()
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)
    press(page, "a", "j", "g", "?")
    assert page.evaluate("window.ran") is None


def test_a_map_of_a_folder_names_no_folder_above_it(trip):
    wherefrom.Model().locate_file(trip, trip.parent / "map.html")
    text = (trip.parent / "map.html").read_text()
    assert "c.jpg" in text and str(trip.parent) not in text
