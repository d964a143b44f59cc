"""Settings, from Python and from the command line."""

import json
import re

import numpy as np
import pytest

import wherefrom
from wherefrom.cli import main
from wherefrom.errors import InputError
from wherefrom.pipeline.methods import checked_settings, parse_settings


def test_text_becomes_typed_values():
    texts = {"top_photos": "100", "tag_clusters": "None", "max_area_km2": "1e3", "owner_fallback": "off"}
    expected = {"top_photos": 100, "tag_clusters": None, "max_area_km2": 1000.0, "owner_fallback": False}
    assert parse_settings("tavares-iaf-bbox", texts) == expected


@pytest.mark.parametrize(
    ("method", "name", "text", "message"),
    [
        ("fusion", "seed", "1", "The method fusion has no setting 'seed'. It takes no settings."),
        ("popescu", "cell", "1", "no setting 'cell'. Its settings are min_accuracy, cell_km."),
        ("popescu", "cell_km", "nan", "must be a number (at least 0.01 and at most 10,000), not nan."),
        ("davies", "seed", "1.5", "seed must be a whole number (at least 0), not '1.5'."),
        ("tavares-itf", "tag_clusters", "0", "must be a whole number (at least 1) or none, not 0."),
        ("tavares-itf", "owner_fallback", "maybe", "owner_fallback must be true or false, not 'maybe'."),
    ],
)
def test_bad_text_is_refused(method, name, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_settings(method, {name: text})


@pytest.mark.parametrize("value", [True, 1.5, "1", None, [1], np.array([1, 2])])
def test_a_value_of_the_wrong_type_is_refused_before_reading(value):
    with pytest.raises(InputError, match="seed must be a whole number"):
        wherefrom.train("missing.csv", method="davies", seed=value)


def test_numpy_numbers_can_be_saved():
    settings = checked_settings("popescu", {"cell_km": np.float32(2), "min_accuracy": np.int64(3)})
    assert json.dumps(settings) == '{"min_accuracy": 3, "cell_km": 2.0}'


def test_the_command_records_every_setting(geotagged, tmp_path):
    geotagged.write_csv(tmp_path / "photos.csv")
    arguments = [str(tmp_path / "photos.csv"), "-o", str(tmp_path / "model"), "--method", "popescu"]
    with pytest.raises(SystemExit) as stop:
        main(["train", *arguments, "--set", "cell_km=5"])
    assert not stop.value.code
    manifest = json.loads((tmp_path / "model" / "wherefrom.json").read_text())
    assert manifest["settings"] == {"min_accuracy": 16, "cell_km": 5}
