import gzip

import polars as pl
import pytest
from geonames_files import alternate_line, dump_line, zipped

from wherefrom import InputError
from wherefrom.gazetteer.user import files

DUMP = dump_line(1, 'Zorblat "Old" Mill', 38.5, -8.5, alternates="Moinho,Mühle") + dump_line(
    2, "Quenvik", 39, -8, "P.PPL", "NA", population=120
)
POSTAL = "LI\t9490\tVaduz\tVaduz\t11\t\t\t\t\t47.1415\t9.5215\t\n"


@pytest.fixture
def read(tmp_path):
    def read(name, content, /, **columns):
        if isinstance(content, pl.DataFrame):
            (content.write_excel if name.endswith("xlsx") else content.write_parquet)(tmp_path / name)
        else:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        batches = list(files.batches_in(tmp_path / name, columns))
        problems = [problem.removeprefix(f"{tmp_path}/") for batch in batches for problem in batch.problems]
        return pl.concat(batch.rows for batch in batches), problems

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("PT.txt", DUMP),
        ("PT.txt", DUMP.replace("\n", "\r\n").encode("utf-16")),
        ("PT.txt.gz", gzip.compress(DUMP.encode())),
        ("PT.zip", zipped({"PT.txt": DUMP, "__MACOSX/._PT.txt": "\0"})),
    ],
    ids=["plain", "utf-16", "gzip", "zip"],
)
def test_a_dump(read, name, content):
    rows, problems = read(name, content)
    assert not problems
    assert rows.select("name", "alternates", "latitude", "feature", "country_code", "population").rows() == [
        ('Zorblat "Old" Mill', ["Moinho", "Mühle"], 38.5, "S.HTL", "PT", 0),
        ("Quenvik", [], 39.0, "P.PPL", "NA", 120),
    ]


def test_a_dumps_bad_lines_are_named_across_blocks(read, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 300)
    rows, problems = read("PT.txt", DUMP * 2 + "3\tCut short\n" + dump_line(4, "Aloft", 91, 0) + DUMP)
    assert rows["geonames_id"].to_list() == [1, 2] * 3
    assert problems == [
        "PT.txt, line 5: it does not have a dump's 19 columns; the row is left out",
        "PT.txt, line 6: its latitude and longitude are not a position; the row is left out",
    ]


@pytest.mark.parametrize("columns", [8, 10])
def test_alternate_names_without_links_and_codes(read, columns):
    names = {"": "Zorblat", "ru": "Зорблат", "link": "https://a.example", "post": "AD500", "wkdt": "Q42"}
    text = "".join(alternate_line(5, name, language, columns=columns) for language, name in names.items())
    rows, problems = read("names.zip", zipped({"iso-languagecodes.txt": "ISO 639-3\n", "names.txt": text}))
    assert (rows.select("geonames_id", "name").rows(), problems) == ([(5, "Zorblat"), (5, "Зорблат")], [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("LI.zip", zipped({"LI.txt": POSTAL}), r"LI.txt is GeoNames' list of postal codes \(12 columns"),
        ("a.txt", "AD.05\tOrdino\tOrdino\t3039676\n", "administrative divisions"),
        ("a.txt", "A.ADM1\tdivision\ta primary division\n", "feature codes"),
        ("a.txt", "# Notes\n#ISO\tISO3\nAD\tAND\t020" + "\t" * 16 + "\n", "facts about countries"),
        ("hierarchy.zip", zipped({"hierarchy.txt": "1\t2\tADM\n"}), "parents and children"),
        ("PT.zip", zipped({"PT.txt": DUMP})[:-30], "damaged, cut short"),
        ("mine.zip", zipped({"mine.csv": "name,lat,lon\nHut,1,2\n"}), "Unpack a table"),
        ("a.csv", "geonameid,name,latitude,longitude,feature code\n1,Rill,1,2,STM\n", "original file"),
        ("a.csv", "what,lat,lon\nHut,1,2\n", "no name column.*--column name=YOURS"),
        ("a.csv", "name,lat,lon\nHut,135,35\n", "look swapped"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_other_files_are_refused_by_saying_what_they_are(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_own_places_and_their_bad_rows(read):
    rows, problems = read(
        "mine.csv",
        "Place;Lat;Lng;Other names;Radius (km);Population\n"
        "Zorblat\xa0Hut\0;46,5;7,9;The Hut, Zorbie;0,25;\n"
        "Quenvik;35°30'N;135,5;;200 m;1.200\n"
        ";1;2;;;\nLost;;;;;\nVague;3;4;;wide;\n",
    )
    assert rows.rows() == [
        ("Zorblat Hut", ["The Hut", "Zorbie"], 46.5, 7.9, None, 0.25),
        ("Quenvik", [], 35.5, 135.5, 1200, 0.2),
        ("Vague", [], 3.0, 4.0, None, None),
    ]
    assert problems == [
        "mine.csv, line 4: it has no name of two letters or more; the row is left out",
        "mine.csv, line 5: it has no position; the row is left out",
        "mine.csv, line 6: 'wide' is not a radius such as 1.5 km or 200 m, and is ignored",
    ]


@pytest.mark.parametrize("name", ["mine.parquet", "mine.xlsx"])
def test_typed_tables_and_chosen_columns(read, name):
    table = pl.DataFrame({"what": ["Hut"], "y": [46.5], "x": [7.9], "radius_m": [50], "population": [12.0]})
    rows, _ = read(name, table, latitude="y", longitude="x", name="what")
    assert rows.rows() == [("Hut", [], 46.5, 7.9, 12, 0.05)]
