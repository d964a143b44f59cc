"""`--pixels`, with a stand-in for the picture tower: the real network is too large to be a fixture."""

import json
import logging
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import wherefrom
from tests.picture_files import another_view, filmed, saved, scene
from wherefrom import errors, gazetteer
from wherefrom.core.sphere import great_circle_km, points_km
from wherefrom.fusion.pixels import features, picture_index
from wherefrom.pipeline import locate
from wherefrom.vision import place_prompts
from wherefrom.vision.networks import NetworkFiles

SIZE = (400, 300)
LOOKS = (
    "Eiffel Tower",
    "Taj Mahal",
    "Cambridge, Massachusetts",
    "Cambridge, England",
    "cat",
    "shed",
    "hut",
    "barn",
)
EIFFEL, TAJ, HOME = (48.858, 2.294), (27.175, 78.042), (46.2, 14.1)


def picture(look):
    return scene(LOOKS.index(look), SIZE)


def unit(vector):
    return vector / np.linalg.norm(vector)


def glance(frame):
    levels = np.asarray(frame.resize((4, 3), Image.Resampling.BOX), float).ravel()
    return unit(levels - levels.mean())


class FakeEncoder:
    """Knows each made-up scene, and gives it the vector that a picture of its subject might have."""

    def __init__(self, known):
        places, self.seen, self.vectors_known = gazetteer.packaged_only(), 0, []
        names = places.labels["estimated_place"].strings(known.place)
        centre, spread = known.vectors.mean(axis=0), np.linalg.svd(known.vectors[::4], full_matrices=False)[2]
        for number, look in enumerate(LOOKS):
            named = [at for at, name in enumerate(names) if name.startswith(look)]
            subject = known.vectors[named[0]] if named else known.subjects[0 if look == "cat" else -number]
            beyond_words = unit(np.random.default_rng(number).normal(size=100) @ spread[-100:])
            self.vectors_known.append(unit(0.25 * unit(subject - centre) + beyond_words))
        self.glances = np.array([glance(picture(look)) for look in LOOKS])

    def vectors(self, frames):
        self.seen += len(frames)
        return np.array([self.vectors_known[(self.glances @ glance(each)).argmax()] for each in frames])


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    with np.load(place_prompts.SHIPPED_FILE) as shipped:
        identity = str(shipped["network"])
    network = NetworkFiles("stand-in", tmp_path_factory.mktemp("network"), identity, 224)
    return network, FakeEncoder(place_prompts.place_prompts_of(network))


@pytest.fixture(autouse=True)
def encoder(stand_in, tmp_path, monkeypatch):
    network, encoder = stand_in
    other = NetworkFiles("other", network.folder, "0" * 16, 224)
    monkeypatch.setattr(picture_index, "network_files", lambda name: other if name == "other" else network)
    monkeypatch.setattr("wherefrom.vision.features._encoder", lambda network: encoder)
    monkeypatch.setattr("wherefrom.vision.features._CACHE_FILE", str(tmp_path / "seen.sqlite"))
    monkeypatch.chdir(tmp_path)
    for look in LOOKS:
        saved(picture(look), tmp_path / f"{LOOKS.index(look)}.jpg")
    saved(another_view(picture("shed")), tmp_path / "again.jpg")
    encoder.seen = 0
    return encoder


def rows(*looks, **columns):
    paths = [f"{LOOKS.index(look)}.jpg" if look in LOOKS else look for look in looks]
    return pl.DataFrame({"path": paths, **columns})


def at(position, *looks):
    return rows(*looks).with_columns(latitude=position[0], longitude=position[1])


def km_off(placed, position, row=0):
    return great_circle_km(placed["estimated_latitude"][row], placed["estimated_longitude"][row], *position)


def test_a_landmark_is_placed_and_named_and_a_cat_is_not():
    placed = wherefrom.locate(rows("Eiffel Tower", "cat", None), pixels=True)
    assert km_off(placed, EIFFEL) < 1
    assert placed["estimated_by"].to_list() == ["pixels", None, None]
    assert placed["evidence"].to_list() == [
        "the picture looks like Eiffel Tower, Paris, France",
        "neither the text nor the picture points to a place",
        "no text to go on",
    ]
    assert wherefrom.locate(rows("cat"), pixels=True, always=True)["radius_km"][0] > 2000


def test_pictures_are_not_opened_unless_asked(encoder):
    assert wherefrom.locate(rows("Eiffel Tower"))["estimated_latitude"][0] is None
    assert encoder.seen == 0


def test_a_picture_settles_an_ambiguous_name():
    table = rows("Cambridge, Massachusetts", "Cambridge, England", tags=["cambridge"] * 2)
    assert wherefrom.locate(table)["estimated_longitude"].n_unique() == 1
    assert wherefrom.locate(table, pixels=True)["estimated_longitude"].round().to_list() == [-71, 0]


def test_a_picture_that_says_nothing_leaves_the_texts_answer_whole():
    table = rows("cat", "cat", tags=["kyoto, japan", "eiffel tower, paris"])
    assert wherefrom.locate(table, pixels=True).equals(wherefrom.locate(table))


def test_a_picture_finds_the_spot_in_a_named_country():
    placed = wherefrom.locate(rows("Taj Mahal", tags=["india"]), pixels=True)
    assert km_off(placed, TAJ) < 1
    assert "Taj Mahal" in placed["evidence"][0] and "india" in placed["evidence"][0]


def test_answers_stay_within_an_area():
    table = pl.concat([at(HOME, "shed"), rows("Eiffel Tower", "again.jpg")], how="diagonal")
    placed = wherefrom.locate(table, pixels=True, within="IN", always=True, details=True)
    assert placed["place_country"].to_list()[1:] == ["India"] * 2


def test_alternatives_do_not_change_the_answer():
    table = rows("Cambridge, Massachusetts", "Taj Mahal", tags=["cambridge", ""])
    placed = wherefrom.locate(table, pixels=True, alternatives=6)
    assert placed.drop("alternatives").equals(wherefrom.locate(table, pixels=True))
    assert "Taj Mahal" in json.loads(placed["alternatives"][1])[0]["place"]


def test_a_video_votes_with_the_frames_that_show_a_place(tmp_path):
    filmed([picture(look) for look in ("cat", "Taj Mahal", "shed") for _ in range(10)], tmp_path / "clip.mp4")
    assert km_off(wherefrom.locate(rows("clip.mp4"), pixels=True), TAJ) < 1


def test_a_model_matches_the_very_spot_without_its_files(tmp_path, command):
    pl.concat([at(HOME, "shed"), at((-20.0, 30.0), "hut")]).write_csv("known.csv")
    command("train known.csv -o model --pixels")
    (tmp_path / f"{LOOKS.index('shed')}.jpg").unlink()
    placed = wherefrom.load("model").locate(rows("again.jpg", "barn"), pixels=True)
    assert km_off(placed, HOME) < 0.01
    assert placed["evidence"][0] == f"the picture shows the same scene as the geotagged {tmp_path.name}/5.jpg"
    assert placed["estimated_latitude"][1] is None
    at(HOME, "again.jpg").write_csv("truth.csv")
    assert json.loads(command("evaluate truth.csv -m model --pixels --json").out)["answered"] == 1
    assert "Add --pixels" in command("evaluate truth.csv -m model").err


def test_models_with_pictures_of_format_1_open():
    """Trained on the shed at HOME and the hut at TAJ. The archive is never made again."""
    with tarfile.open(Path(__file__).parent / "stored" / "pictures-format-1.tar.xz") as archive:
        archive.extractall("stored", filter="data")
    asked = rows("again.jpg", tags=["zorblat"])
    fusion, colour, visual = (
        wherefrom.load(f"stored/{name}").locate(asked, pixels=True)
        for name in ("fusion", "tavares-colour", "irisa-visual")
    )
    assert km_off(fusion, HOME) < 0.01 and "the same scene" in fusion["evidence"][0]
    assert km_off(visual, HOME) < 0.01 and visual["estimated_by"][0] == "pixels"
    assert km_off(colour, HOME) < km_off(colour, TAJ)


def test_a_likeness_without_shared_details_is_not_called_the_same_scene(tmp_path):
    saved(picture("shed").resize((16, 12)).resize(SIZE), tmp_path / "blurred.jpg")
    model = wherefrom.train(at(HOME, "shed"), pixels=True)
    placed = model.locate(rows("blurred.jpg", "again.jpg"), pixels=True, always=True)
    assert "resembles" in placed["evidence"][0]
    assert placed["radius_km"][0] >= 50 > placed["radius_km"][1]


@pytest.mark.parametrize("spills", [False, True])
def test_geotagged_rows_beside_the_query_are_matched(spills, monkeypatch, command):
    monkeypatch.setattr(locate, "memory_for_rows", lambda resources: -1 if spills else 1e9)
    pl.concat([at(HOME, "shed"), rows("again.jpg")], how="diagonal").write_csv("library.csv")
    command("locate library.csv --pixels -o placed.csv")
    assert km_off(pl.read_csv("placed.csv"), HOME, row=1) < 0.01


def test_adding_pictures_is_like_training_afresh():
    first, second, asked = at(HOME, "shed"), at(TAJ, "hut"), rows("again.jpg", "hut")
    added = wherefrom.train(second, add_to=wherefrom.train(first, pixels=True), pixels=True)
    afresh = wherefrom.train([first, second], pixels=True)
    assert added.locate(asked, pixels=True).equals(afresh.locate(asked, pixels=True))
    kept = wherefrom.train(second, add_to=wherefrom.train(first, pixels=True))
    assert km_off(kept.locate(asked, pixels=True), HOME) < 0.01


def test_an_index_too_large_for_memory_is_the_same(monkeypatch):
    known, asked = pl.concat([at(HOME, "shed", "barn"), at(TAJ, "hut")]), rows("again.jpg", "hut")
    held = wherefrom.train(known, pixels=True).locate(asked, pixels=True)
    monkeypatch.setattr("wherefrom.fusion.pixels.picture_index._HELD", 2)
    wherefrom.train(known, pixels=True).save("model")
    assert wherefrom.load("model").locate(asked, pixels=True).equals(held)


def test_a_file_is_seen_once_whatever_its_name(tmp_path, encoder):
    wherefrom.locate(rows("Taj Mahal"), pixels=True)
    (tmp_path / "1.jpg").rename("moved.jpg")
    assert km_off(wherefrom.locate(rows("moved.jpg"), pixels=True), TAJ) < 1
    assert encoder.seen == 1


def test_a_bad_file_is_named_and_its_text_still_counts(tmp_path, caplog):
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "0.jpg").read_bytes()[:3000])
    with caplog.at_level(logging.WARNING, "wherefrom"):
        placed = wherefrom.locate(
            rows("cut.jpg", "gone.jpg", "Taj Mahal", tags=["kyoto", "", ""]), pixels=True
        )
    assert placed["estimated_by"].to_list() == ["gazetteer", None, "pixels"]
    assert "cut.jpg" in caplog.text and "gone.jpg" in caplog.text


def test_refusals(geotagged):
    with pytest.raises(wherefrom.InputError, match="has a picture that can be read"):
        wherefrom.train(geotagged, pixels=True)
    with pytest.raises(wherefrom.InputError, match="other weights"):
        wherefrom.train(at(HOME, "shed"), pixels=True).locate(rows("shed"), network="other")
    with pytest.raises(wherefrom.InputError, match="does not look at pictures"):
        wherefrom.train(geotagged, method="davies", pixels=True)
    with pytest.raises(wherefrom.InputError, match="does not look at pictures"):
        wherefrom.train(geotagged, method="davies").locate(rows("shed"), pixels=True)


def test_without_the_extra_the_error_names_the_command(monkeypatch, command):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    assert 'pip install ".[pixels]"' in command("locate 0.jpg --pixels", status=1).err


def test_a_model_with_pictures_opens_without_the_heavy_libraries():
    wherefrom.train(at(HOME, "shed"), pixels=True).save("model")
    code = "import sys, wherefrom; wherefrom.load('model').locate('kyoto'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "cv2", "av"} & set(modules.split())


def test_chances_around_a_point_match_the_obvious_sum():
    random = np.random.default_rng(0)
    spots, point = (points_km(*random.uniform(0, 9, (2, count))) for count in (200, 7))
    chance, row, reaches = random.random((3, 200), np.float32), np.arange(7) % 3, np.float32([100, 700])
    after, before = features._masses(row, point, chance, chance[0], spots, reaches)
    km = np.linalg.norm(point[:, None] - spots, axis=-1)
    share = np.maximum(1 - (km / reaches[:, None, None]) ** 2, 0) ** 2
    assert after == pytest.approx((share * chance[row]).sum(axis=-1), abs=1e-3)
    assert before == pytest.approx(share @ chance[0], abs=1e-3)
    likeliest = features._likeliest_near(chance, spots, point[:3], np.array([300.0]))
    assert likeliest[:, 0].tolist() == (chance * (km[:3] < 300)).argmax(axis=1).tolist()


def test_a_pil_image_gives_an_estimate():
    from PIL import Image

    with Image.open(rows("Eiffel Tower")["path"][0]) as image:
        estimate = wherefrom.locate(image)
    assert estimate.estimated_by == "pixels"
    assert great_circle_km(estimate.latitude, estimate.longitude, *EIFFEL) < 1
