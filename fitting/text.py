"""What the text stage's networks learn from."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitting.learning import Hyperparameters
from fitting.stages import Case, Recipe, StageCase, TrainingSet, within
from wherefrom import gazetteer
from wherefrom.core.kernels import Array
from wherefrom.fusion.stage import Networks
from wherefrom.fusion.text.name_features import NameReadings
from wherefrom.fusion.text.names import READING_RADII_KM, reach_km
from wherefrom.fusion.text.source import Query
from wherefrom.fusion.text.stage import TextStage
from wherefrom.fusion.text.terms import KnownTerms


def text_cases(cases: Sequence[Case]) -> list[StageCase]:
    return [StageCase.of(TextStage, case, case.scenario.text_weight) for case in cases]


def _query(case: Case) -> Query:
    return Query.of(case.rows, gazetteer.packaged_only())


def _name_targets(case: Case, readings: NameReadings) -> Array:
    known = gazetteer.packaged_only()
    places, place = known.tables.places, readings.place
    km = case.km_off(readings.row, places.point[place])
    town = known.place_at(
        case.rows["latitude"].to_numpy(), case.rows["longitude"].to_numpy(), np.zeros(case.rows.height)
    )
    holds_town = (places.parents[town[readings.row]] == place[:, None]).any(axis=1) & (
        town[readings.row] >= 0
    )
    meant = np.where(
        places.members[place] > 0, holds_town | (km < 25), km < reach_km(places.extent_km[place]) + 10
    )
    return np.column_stack([meant, within(km, READING_RADII_KM)])


def _name_sets(each: StageCase, networks: Networks) -> Iterator[TrainingSet]:
    case = each.case
    if not case.scenario.learned:
        readings = NameReadings(_query(case))
        targets, weight = _name_targets(case, readings), np.full(len(readings.row), case.scenario.weight)
        # One row with a hundred readings is not a hundred examples.
        weight = weight / np.sqrt(np.maximum(np.diff(readings.readings.first)[readings.row] / 12, 1))
        if "name_alone" in networks:
            yield TrainingSet(readings.in_context(networks), targets, weight)
        else:
            yield TrainingSet(readings.alone(), targets[:, :1], weight)


def _term_sets(each: StageCase, networks: Networks) -> Iterator[TrainingSet]:
    case = each.case
    for model in case.scenario.learned:
        known = KnownTerms(_query(case), model)
        shares = known.shares_at(np.arange(len(known.row)), np.arange(case.rows.height), case.truth)[1]
        weight = case.scenario.weight / np.sqrt(np.bincount(known.row)[known.row])
        yield TrainingSet(known.features(), shares, weight)


TEXT = Recipe(
    Hyperparameters((64, 32), 35_000, decay=0.03),
    {
        "name_alone": (_name_sets, Hyperparameters((48,), 6000, decay=0.2)),
        "name_in_context": (_name_sets, Hyperparameters((64, 32), 10_000, decay=0.5)),
        "term": (_term_sets, Hyperparameters((32, 24), 8000)),
    },
)
