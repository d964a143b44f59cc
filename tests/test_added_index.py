"""One merged index, built once, and what `locate` makes of it."""

import numpy as np
import polars as pl
import pytest
from geonames_files import alternate_line, dump_line, zipped

import wherefrom
from wherefrom import gazetteer
from wherefrom.gazetteer.area import named_area
from wherefrom.gazetteer.schema import Kind
from wherefrom.papers.irisa.cascade import town_items
from wherefrom.text.words import name_words

LISBON = 2267057
MILL = dump_line(90_000_001, "Zorblat Mill", 38.58, -7.91, "S.MUS", alternates="Moinho Zorblat")
SPOILERS = ["Paris", "Kyoto", "Hotel London", "Umbrella", "Blue Sky", "Birthday"]
DUMP = [
    MILL,
    dump_line(90_000_002, "Quenvik", 41.5, -7.5, "P.PPL", population=20_000),
    dump_line(90_000_003, "Plimtor Field", 38.0, -8.0, "S.AIRP"),
    dump_line(90_000_004, "Vrenholt Inn", 38.88, -6.99),  # in Badajoz, but said to be in Portugal
    dump_line(90_000_005, "Oskabel Seamount", 0, -140, "U.SMU", ""),
    dump_line(LISBON, "Lisbon", 38.7, -9.1, "P.PPLC", alternates="Ulixbrena"),
    dump_line(90_000_006, "Coimbra", 40.21, -8.42, "P.PPL", alternates="Aeminorva"),
    dump_line(90_000_007, "Portuguese Commonweal", 39.7, -8.1, "A.PCLI", alternates="Portugal"),
    dump_line(90_000_008, "Springfield", 64.5, -150.0, "P.PPL", "US"),
    *(dump_line(91_000_000 + at, name, 37.5, -8.0) for at, name in enumerate(SPOILERS)),
]
OWN = """name,latitude,longitude,aliases,radius
Drumvask Cabin,46.5,7.9,Drumvie,0.1
Toledo,-41.3,173.2,,
Athens,39.33,-82.10,,
"""


@pytest.fixture(scope="module", autouse=True)
def _added(tmp_path_factory):
    folder = tmp_path_factory.mktemp("added")
    files = {
        "later.txt": (alternate_line(90_000_001, "Muehlzorb") + alternate_line(LISBON, "Olisquor")).encode(),
        "PT.zip": zipped({"PT.txt": "".join(DUMP)}),
        "again.txt": MILL.encode(),
        "mine.csv": OWN.encode(),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHEREFROM_DATA", str(folder / "data"))
        wherefrom.add_gazetteer([folder / name for name in files], name="all")
        yield
        gazetteer.forget()


def bearers(name, known=None):
    names = (known or gazetteer.load()).tables.names
    [at] = names.keys.lookup(name_words(pl.Series([name])).row_keys)
    return names.place[names.first[at] : names.first[at + 1]] if at >= 0 else np.zeros(0, int)


@pytest.mark.parametrize(
    ("name", "place_id", "label", "kind"),
    [
        ("Zorblat Mill", "geonames:90000001", "Zorblat Mill, Évora, Portugal", Kind.LANDMARK),
        ("Moinho Zorblat", "geonames:90000001", "Zorblat Mill, Évora, Portugal", Kind.LANDMARK),
        ("Muehlzorb", "geonames:90000001", "Zorblat Mill, Évora, Portugal", Kind.LANDMARK),
        ("Quenvik", "geonames:90000002", "Quenvik, Vila Real, Portugal", Kind.TOWN),
        ("Plimtor Field", "geonames:90000003", "Plimtor Field, Beja, Portugal", Kind.AIRPORT),
        ("Vrenholt Inn", "geonames:90000004", "Vrenholt Inn, Portalegre, Portugal", Kind.LANDMARK),
        ("Oskabel Seamount", "geonames:90000005", "Oskabel Seamount", Kind.LANDMARK),
        ("Drumvie", "own:all.1", "Drumvask Cabin, Bern, Switzerland", Kind.LANDMARK),
    ],
)
def test_each_added_place_is_there_once_in_its_areas(name, place_id, label, kind):
    known, place = gazetteer.load(), bearers(name)
    assert known.labels_of(place).select("place_id", "estimated_place").rows() == [(place_id, label)]
    assert known.tables.places.kind[place] == kind


def test_parents_run_up_to_the_continent():
    known = gazetteer.load()
    parents = known.tables.places.parents[bearers("Zorblat Mill")[0], 1:]
    assert known.labels_of(parents)["estimated_place"].to_list() == ["Évora, Portugal", "Portugal", "Europe"]
    assert named_area(known, "PT").places[bearers("Vrenholt Inn")].all()


@pytest.mark.parametrize(
    ("extra", "name"),
    [
        ("Ulixbrena", "Lisbon"),
        ("Olisquor", "Lisbon"),
        ("Aeminorva", "Coimbra"),
        ("Portuguese Commonweal", "Portugal"),
    ],
)
def test_a_packaged_place_is_not_doubled_but_gains_names(extra, name):
    before = bearers(name, gazetteer.packaged_only()).tolist()
    assert bearers(name).tolist() == before
    assert bearers(extra).tolist() == before[:1]


@pytest.mark.parametrize("name", SPOILERS)
def test_obscure_features_take_no_ordinary_word_or_famous_name(name):
    assert bearers(name).tolist() == bearers(name, gazetteer.packaged_only()).tolist()


def test_every_other_packaged_name_is_ranked_as_before():
    before, after = gazetteer.packaged_only().tables.names, gazetteer.load().tables.names
    at = after.keys.lookup(before.keys.keys)
    assert (at >= 0).all() and (after.words[at] == before.words).all()
    changed = (after.place[after.first[at]] != before.place[before.first[:-1]]) | (
        after.fame[at] != before.fame
    )
    assert 3 <= changed.sum() < 40  # Springfield, Toledo, and the names of Athens, Ohio


def test_fame_follows_the_feature():
    fame = gazetteer.load().tables.places.fame
    inn, museum, town, own = (
        fame[bearers(n)[0]] for n in ("Vrenholt Inn", "Zorblat Mill", "Quenvik", "Drumvie")
    )
    assert (inn, museum) == (-2.5, 0) and -0.3 < town < 1.4 and own >= 3


@pytest.mark.parametrize(
    ("text", "latitude"),
    [
        ("Zorblat Mill", 38.58),
        ("Vrenholt Inn, Portugal", 38.88),
        ("Springfield, Alaska", 64.5),
        ("at drumvask cabin", 46.5),
        ("toledo", -41.3),
        ("athens", 39.33),
        ("Toledo, Ohio", 41.66),
        ("paris", 48.85),
    ],
)
def test_locate(text, latitude):
    assert wherefrom.locate(text).latitude == pytest.approx(latitude, abs=0.02)


def test_training_sees_only_the_packaged_towns():
    tags = town_items(15_000)["tags"].explode()
    assert "Coimbra" in tags and "Quenvik" not in tags


def test_labels_are_mapped_and_null_for_no_place():
    labels = gazetteer.load().labels
    assert all(isinstance(array.base, np.memmap) for array in labels["place_id"])
    assert labels.rows(np.array([-1])).rows() == [(None,) * 5]
    assert labels.rows(np.zeros(0, int)).schema == dict.fromkeys(labels.columns, pl.String)
