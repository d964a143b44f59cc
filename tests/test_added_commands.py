import http.server
import shlex
import socket
import threading
from pathlib import Path

import pytest
from geonames_files import alternate_line, dump_line, zipped

import wherefrom
from wherefrom import gazetteer
from wherefrom.cli import main
from wherefrom.storage.locations import cache_root

SERVED = {
    "/dump/PT.zip": zipped({"PT.txt": dump_line(90_000_001, "Zorblat Mill", 38.58, -7.91)}),
    "/dump/allCountries.zip": zipped({"allCountries.txt": dump_line(90_000_002, "Quenvik", 1, 2)}),
    "/dump/alternateNamesV2.zip": zipped({"alternateNamesV2.txt": alternate_line(90_000_001, "Muehlzorb")}),
    "/dump/ES.zip": b"<html>Please log in</html>",
    "/dump/FR.zip": b"PK",
}


class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = SERVED.get(self.path, b"")
        self.send_response(200 if content else 404)
        self.send_header("Content-Length", "999" if "FR" in self.path else str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *message):
        pass


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """Every test here has a data folder of its own, and can download only from this server."""
    monkeypatch.chdir(tmp_path)
    Path("mine.csv").write_text("name,lat,lon\nDrumvask Cabin,46.5,7.9\nLost,,\n")
    with http.server.HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("WHEREFROM_GEONAMES_URL", f"http://127.0.0.1:{server.server_port}/dump/")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("WHEREFROM_DATA", str(tmp_path / "data"))
        yield server
        server.shutdown()
    gazetteer.forget()


@pytest.fixture
def unindexed(monkeypatch):
    monkeypatch.setattr("wherefrom.gazetteer.user.files._reindex", gazetteer.forget)


@pytest.fixture
def run(capfd):
    def run(line, status=0):
        with pytest.raises(SystemExit) as exited:
            main(["gazetteer", *shlex.split(line)])
        printed = capfd.readouterr()
        assert exited.value.code == status, printed.err
        return printed

    return run


def test_add_list_replace_remove(run):
    others = set(cache_root().glob("merged-*"))
    assert "mine.csv, line 3: it has no position" in run("add mine.csv").err
    assert run("list").out == "mine: 1 place and 0 alternate names, from mine.csv\n"
    assert wherefrom.locate("drumvask cabin").latitude == pytest.approx(46.5, abs=1e-3)
    first_index = set(cache_root().glob("merged-*")) - others

    Path("mine.csv").write_text("name,lat,lon\nDrumvask Cabin,47.5,7.9\n")
    assert "--overwrite" in run("add mine.csv", 1).err
    run("add mine.csv --overwrite")
    assert wherefrom.locate("drumvask cabin").latitude == pytest.approx(47.5, abs=1e-3)
    assert first_index and not any(path.exists() for path in first_index)

    run("remove mine")
    assert gazetteer.load() is gazetteer.packaged_only()
    assert set(cache_root().glob("merged-*")) == others and not list(Path("data/gazetteers").iterdir())
    assert "Added so far: none" in run("remove mine", 1).err


@pytest.mark.parametrize("name", ["", ".", "..", "../kept", "a/b", "a\\b", ".hidden", "a\n", "x" * 51])
def test_a_name_stays_inside_the_data_folder(name):
    Path("data/kept").mkdir(parents=True)
    with pytest.raises(wherefrom.InputError, match="name is up to 50"):
        wherefrom.add_gazetteer("mine.csv", name=name, overwrite=True)
    with pytest.raises(wherefrom.InputError, match="name is up to 50"):
        wherefrom.remove_gazetteer(name)
    assert list(Path("data").rglob("*")) == [Path("data/kept")]


def test_a_failed_add_keeps_what_was_there(run, unindexed):
    run("add mine.csv")
    Path("empty.csv").write_text("name,lat,lon\n")
    assert "no usable places" in run("add empty.csv --name mine --overwrite", 1).err
    assert "no file absent.zip" in run("add mine.csv absent.zip --overwrite", 1).err
    assert wherefrom.list_gazetteers() == [wherefrom.AddedGazetteer("mine", 1, 0, ("mine.csv",))]
    assert [path.name for path in Path("data/gazetteers").iterdir()] == ["mine"]


@pytest.mark.parametrize("file", ["wherefrom.json", "own-000000.parquet"])
def test_a_damaged_gazetteer_is_named_and_can_be_removed(run, unindexed, file):
    run("add mine.csv")
    Path("data/gazetteers/mine", file).write_text("{")
    with pytest.raises(wherefrom.ModelError, match=r"damaged.*gazetteer remove mine"):
        gazetteer.load()
    run("list")
    run("remove mine")


def test_fetch(run, mirror, unindexed):
    for what in ("pt", "all", "alternate-names"):
        run(f"fetch {what}")
    assert "--overwrite" in run("fetch PT", 1).err
    assert mirror.asked == list(SERVED)[:3]
    counts = [(added.name, added.places, added.alternate_names) for added in wherefrom.list_gazetteers()]
    assert counts == [("PT", 1, 0), ("allCountries", 1, 0), ("alternateNamesV2", 0, 1)]
    assert wherefrom.locate("Muehlzorb, Portugal").place.startswith("Zorblat Mill")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("XX", "/dump/XX.zip: 404 Not Found. Check the country code"),
        ("FR", "closed after 2 of 999 bytes"),
        ("ES", "not a plain zip archive"),
        ("Portugal", "two-letter country code"),
        ("PT --base-url dump", "must start with http"),
    ],
)
def test_a_failed_fetch_says_why_and_leaves_nothing(run, arguments, message):
    assert message in run(f"fetch {arguments}", 1).err
    assert not list(Path("data").glob("gazetteers/*"))


def test_a_server_that_never_answers(run, monkeypatch):
    monkeypatch.setattr("wherefrom.gazetteer.user.geonames._PATIENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        printed = run(f"fetch PT --base-url http://127.0.0.1:{silent.getsockname()[1]}", 1)
    assert "timed out. Try again, or download it yourself" in printed.err
