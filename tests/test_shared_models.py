"""One model folder, used by several runs at once."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import wherefrom
from wherefrom.cli.locate import train as train_command

WORDS = {"zorblat": 10.0, "quenvik": 20.0, "plimtor": 30.0, "vrondle": 40.0, "skarnuq": 50.0}


def rows(word, latitude=None):
    owners = [f"{word}{number}" for number in range(12)]
    return pl.DataFrame({"owner": owners, "tags": word, "lat": latitude or WORDS[word], "lon": 20.0})


@pytest.fixture
def folder(tmp_path):
    wherefrom.train(rows("zorblat")).save(tmp_path / "model")
    return tmp_path / "model"


def known(folder):
    model = wherefrom.load(folder)
    return {word for word in WORDS if model.locate(word).latitude == pytest.approx(WORDS[word], abs=0.1)}


def test_commands_that_add_at_once_keep_all_rows(folder, tmp_path):
    def add(word):
        rows(word).write_csv(tmp_path / f"{word}.csv")
        train_command([str(tmp_path / f"{word}.csv")], folder, add=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, list(WORDS)[1:]))
    assert known(folder) == set(WORDS)


def test_saving_over_rows_that_another_run_added_is_refused(folder):
    first, second = (wherefrom.train(rows(word), add_to=folder) for word in ("quenvik", "plimtor"))
    first.save(folder, overwrite=True)
    with pytest.raises(wherefrom.OutputError, match="another run"):
        second.save(folder, overwrite=True)
    wherefrom.train(rows("vrondle"), add_to=first).save(folder, overwrite=True)
    assert known(folder) == {"zorblat", "quenvik", "vrondle"}


def test_a_loaded_model_is_added_to_as_it_was_loaded(folder):
    loaded = wherefrom.load(folder)
    wherefrom.train(rows("plimtor")).save(folder, overwrite=True)
    wherefrom.train(rows("quenvik"), add_to=loaded).save(folder.with_name("other"))
    assert known(folder.with_name("other")) == {"zorblat", "quenvik"}


def test_a_model_that_is_being_replaced_loads_as_the_old_or_the_new(folder):
    models = [wherefrom.load(folder), wherefrom.train(pl.concat([rows("zorblat", 60.0), rows("quenvik")]))]
    right = {model.locate("zorblat") for model in models}
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(lambda: [models[turn % 2].save(folder, overwrite=True) for turn in range(30)])
        answers = set()
        while not saving.done():
            answers.add(wherefrom.load(folder).locate("zorblat"))
        saving.result()
    assert answers and answers <= right
