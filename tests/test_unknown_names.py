import polars as pl
import pytest

import wherefrom
from wherefrom.pipeline import locate


def listed(**cells):
    return wherefrom.unknown_names(pl.DataFrame({**cells, "radius_km": [None]}))["name"].to_list()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Sunset over Quillabong Creek", ["Quillabong Creek"]),
        ("Near Lake Vrindlemere, June 2019", ["Lake Vrindlemere"]),
        ("Barranco de Tiscamorra, 300 m", ["Tiscamorra"]),
        ("Wanderung zur Grautenalm", ["Grautenalm"]),
        ("Зимой в Кудрявинке", ["Кудрявинке"]),
        ("Saint-Orvelac en été", ["Saint-Orvelac"]),
        ("Thrumley's Knob and Ostrevale", ["Ostrevale", "Thrumley's Knob"]),
        ("=Ostrevale", ["Ostrevale"]),
        ("Happy Birthday Party", []),
        ("Portrait of Mary Thrumley", []),
        ("Springfield", []),
        ("Paris Texas", []),
        ("DSC_0042 IMG 17", []),
        ("the zorblat is asleep", []),
        ("", []),
    ],
)
def test_names_in_a_title(text, names):
    assert listed(title=[text]) == names


def test_a_tag_needs_no_capital():
    assert listed(tags=["ostrevale, sunset, canon eos, 2019, geo:tagged, london"]) == ["ostrevale"]


@pytest.mark.parametrize("spills", [False, True])
def test_the_list_can_be_filled_in_and_added(album, command, monkeypatch, spills):
    monkeypatch.setattr(locate, "memory_for_rows", lambda resources: -1 if spills else 1e9)
    monkeypatch.chdir(album)
    rows = {
        "words": ["=Ostrevale", "OSTREVALE", "Ostrevale, Ostrevale", "Grautenalm", "Vrindlemere"],
        "lat": [None] * 4 + [1.5],
        "lon": [None] * 4 + [2.5],
    }
    pl.DataFrame(rows).write_csv("a.csv")
    command("locate a.csv --column title=words --unknown-names names.csv -o placed.csv")
    names = pl.read_csv("names.csv")
    assert names.select("name", "rows").rows() == [("Ostrevale", 3), ("Grautenalm", 1)]
    assert names["example"][0] == "'=Ostrevale"
    assert wherefrom.unknown_names("placed.csv", columns={"title": "words"})["rows"].to_list() == [3, 1]
    if not spills:
        names.head(1).with_columns(latitude=10.5, longitude=20.5).write_csv("filled.csv")
        wherefrom.add_gazetteer("filled.csv")
        try:
            assert wherefrom.locate("Ostrevale").latitude == pytest.approx(10.5, abs=0.01)
        finally:
            wherefrom.remove_gazetteer("filled")


@pytest.mark.parametrize("file", ["a.csv", "placed.csv"])
def test_the_list_never_replaces_the_input_or_the_output(tmp_path, monkeypatch, file):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("title\nOstrevale\n")
    with pytest.raises(wherefrom.InputError, match="a file of its own"):
        wherefrom.Model().locate_file("a.csv", "placed.csv", unknown_names=file, overwrite=True)


@pytest.mark.parametrize("output", ["placed.csv", "placed.xlsx", "placed.html"])
def test_with_every_row_placed_the_list_is_empty(tmp_path, output):
    rows = pl.DataFrame({"title": ["Ostrevale"], "lat": [1.5], "lon": [2.5]})
    wherefrom.Model().locate_file(rows, tmp_path / output, unknown_names=tmp_path / "names.csv")
    assert (tmp_path / "names.csv").read_text(
        "utf-8-sig"
    ) == "name,latitude,longitude,radius_km,rows,example\n"
