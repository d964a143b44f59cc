"""Adding a stage, and fitting the stages, on made-up rows with few steps."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import polars as pl
import pytest

import wherefrom
from fitting import learning, stages
from fitting.scenario import Scenario, term_model_of
from fitting.stages import Case, Recipe, StageCase, fit_calibration, fit_stage, held_out
from fitting.validation import cross_validated
from wherefrom.core.sphere import points_km
from wherefrom.errors import ModelError
from wherefrom.fusion import method
from wherefrom.fusion.candidates import Candidates, CandidateSet
from wherefrom.fusion.network import write_networks
from wherefrom.fusion.stage import Conclusion, Context, Stage
from wherefrom.fusion.text.stage import TextStage
from wherefrom.items import to_items

HARBOURS = np.array([(38.70, -9.16), (53.54, 9.97)])


@dataclass(frozen=True)
class HarbourStage(Stage[CandidateSet]):
    """A title such as `berth 7` is in the first harbour if its number is even, and else in the second."""

    context: Context

    name: ClassVar = "harbour"
    weights_file: ClassVar = None  # written by the test
    calibration_inputs: ClassVar = ("fits",)

    @classmethod
    def prepare(cls, context, previous):
        return cls(context)

    def candidates(self, start, end, previous, networks):
        berth = self.context.items["title"][start:end].str.extract(r"^berth (\d+)$").cast(int)
        if count := berth.count():
            row, harbour = np.divmod(np.arange(2 * count), 2)
            yield CandidateSet(
                rows=start + np.flatnonzero(berth.is_not_null()),
                candidates=Candidates(row, points_km(*HARBOURS[harbour].T), np.full(2 * count, -1)),
                offsets=np.arange(count + 1) * 2,
                features={"fits": berth.drop_nulls().to_numpy()[row] % 2 == harbour},
            )

    def explain(self, found, ranking, previous):
        ones = np.ones(len(found.rows))
        answers = previous.ranked(ranking, is_answered=ones > 0, source=np.full(len(ones), self.name, object))
        return Conclusion(answers, least_km=0 * ones, most_km=np.inf * ones, extent_km=0 * ones)


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    def fit(examples, settings):
        return learning.fit_network(examples, replace(settings, steps=150, batch=32, rate=0.03))

    monkeypatch.setattr(stages, "fit_network", fit)


def numbered_items(rows):
    return to_items(rows, need_positions=True).frame.with_columns(number=pl.int_range(pl.len()))


def berths(numbers):
    """Up to a kilometre or two from their harbour."""
    position = HARBOURS[numbers % 2] + np.random.default_rng(numbers).normal(0, 0.005, (len(numbers), 2))
    titles = [f"berth {number}" for number in numbers]
    rows = numbered_items(
        pl.DataFrame({"title": titles, "latitude": position[:, 0], "longitude": position[:, 1]})
    )
    return StageCase.of(HarbourStage, Case(Scenario("berths", "none", rows, 1), rows), 1)


def test_a_stage_takes_one_class_and_one_registration(monkeypatch, tmp_path):
    networks = fit_stage(Recipe(learning.Hyperparameters((8,), 150)), [berths(np.arange(100))])
    _, results = held_out(berths(np.arange(100, 200)), networks)
    write_networks(networks | {"harbour_calibration": fit_calibration(results)}, tmp_path / "weights.npz")
    monkeypatch.setattr(HarbourStage, "weights_file", tmp_path / "weights.npz")
    rows = pl.DataFrame({"title": ["berth 500", "Kyoto", "berth 501"]})
    before = wherefrom.locate(rows)

    monkeypatch.setattr(method, "STAGES", [*method.STAGES, HarbourStage])
    after = wherefrom.locate(rows)

    assert after[1].equals(before[1])
    assert after[::2]["estimated_by"].to_list() == ["harbour"] * 2
    assert after[::2]["estimated_latitude", "estimated_longitude"].to_numpy() == pytest.approx(
        HARBOURS, abs=1e-3
    )
    assert after[::2]["radius_km"].is_between(0.5, 3).all()


def test_a_renamed_feature_stops_locate(monkeypatch):
    def renamed(*arguments, candidates=TextStage.candidates):
        for found in candidates(*arguments):
            found.features["names_trust"] = found.features.pop("names_belief")
            yield found

    monkeypatch.setattr(TextStage, "candidates", renamed)
    with pytest.raises(ModelError, match="names_belief"):
        wherefrom.locate("Kyoto")


def test_cross_validation_gives_every_query_an_error_and_a_radius(geotagged):
    town = pl.col("tags").str.head(1).replace_strict({"z": "Lisbon", "q": "Kyoto", "p": "Sydney"})
    day = pl.col("latitude").round().rank("dense")
    taken = pl.datetime(2020, 5, day, 12, pl.int_range(pl.len()) // 60)
    title = pl.when(pl.int_range(pl.len()) < 120).then(town)
    rows = numbered_items(geotagged.with_columns(title=title, taken=taken))
    again = rows.with_columns(pl.col("number") + rows.height)
    scenarios = [
        Scenario("made up", "none", rows, 1),
        Scenario("made up", "terms", again, 1, [term_model_of(rows)]),
    ]

    by_text, by_journey = cross_validated(
        scenarios, lambda queries: queries["owner"].rank("dense").to_numpy() % 2
    )

    for results in (by_text.results(), by_journey.results()):
        assert sorted(results["number"]) == list(range(2 * rows.height))
        assert results["error_km"].median() < 20
        assert results["radius_km"].is_between(0, 20_004, closed="right").all()
    assert {"movement", "journey_ranker", "journey_calibration"} == set(by_journey.networks())
