"""What each network learns from, in the order in which they depend on each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fitting.learning import Examples, Plan, fit_network
from fitting.scenario import Scenario
from wherefrom import gazetteer
from wherefrom.fusion.evidence import Query, Source
from wherefrom.fusion.method import sources_of
from wherefrom.fusion.network import Features, Network, best_among, stacked
from wherefrom.fusion.ranker import RANKED_RADII_KM, Hearing
from wherefrom.fusion.sources.name_readings import NameReadings
from wherefrom.fusion.sources.names import READING_RADII_KM, reach_km
from wherefrom.fusion.sources.terms import KnownTerms
from wherefrom.kernels import Array, groups_of, offsets
from wherefrom.sphere import points_km

Networks = Mapping[str, Network]


@dataclass(frozen=True)
class Case:
    """A scenario's queries, and the truth about them."""

    scenario: Scenario
    rows: pl.DataFrame
    fold: int = 0

    @cached_property
    def query(self) -> Query:
        return Query.of(self.rows, gazetteer.packaged_only())

    @cached_property
    def truth(self) -> Array:
        return points_km(self.rows["latitude"], self.rows["longitude"])

    @property
    def sources(self) -> Sequence[Source]:
        return sources_of(self.scenario.learned)

    def km_off(self, row: Array, point: Array) -> Array:
        return np.asarray(np.linalg.norm(point - self.truth[row], axis=1))


@dataclass(frozen=True)
class Lesson:
    features: Features
    targets: Array
    weight: Array
    rivals: Array | None = None


def within(km: Array, radii: Sequence[float] | Array, softness: float = 0.15) -> Array:
    """Graded, since just outside a radius is nearly as good as just inside."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.log(np.array(radii) / (km[:, None] + 1e-3)) / (2 * softness)))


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


def _name_lessons(case: Case, networks: Networks) -> Iterator[Lesson]:
    if not case.scenario.learned:
        readings = NameReadings(case.query)
        targets, weight = _name_targets(case, readings), np.full(len(readings.row), case.scenario.weight)
        # One row with a hundred readings is not a hundred lessons.
        weight = weight / np.sqrt(np.maximum(np.diff(readings.readings.first)[readings.row] / 12, 1))
        if "name_alone" in networks:
            yield Lesson(readings.in_context(networks), targets, weight)
        else:
            yield Lesson(readings.alone(), targets[:, :1], weight)


def _term_lessons(case: Case, networks: Networks) -> Iterator[Lesson]:
    for knowledge in case.scenario.learned:
        known = KnownTerms(case.query, knowledge)
        shares = known.shares_at(np.arange(len(known.row)), np.arange(case.rows.height), case.truth)[1]
        weight = case.scenario.weight / np.sqrt(np.bincount(known.row)[known.row])
        yield Lesson(known.features(), shares, weight)


def _ranker_lessons(case: Case, networks: Networks) -> Iterator[Lesson]:
    hearing = Hearing.of(case.query, case.sources, networks)
    km = case.km_off(hearing.candidates.row, hearing.candidates.point)
    weight = case.scenario.text_weight / np.sqrt(np.diff(hearing.first)[hearing.candidates.row])
    yield Lesson(hearing.features, within(km, RANKED_RADII_KM), weight, hearing.first)


STAGES: dict[str, tuple[Callable[[Case, Networks], Iterator[Lesson]], Plan]] = {
    "name_alone": (_name_lessons, Plan((48,), 6000, decay=0.2)),
    "name_in_context": (_name_lessons, Plan((64, 32), 10_000, decay=0.5)),
    "term": (_term_lessons, Plan((32, 24), 8000)),
    "ranker": (_ranker_lessons, Plan((64, 32), 35_000, decay=0.03)),
}


def examples_of(lessons: Sequence[Lesson]) -> Examples:
    names = tuple(dict.fromkeys(name for lesson in lessons for name in lesson.features))
    tables = [stacked(lesson.features, names) for lesson in lessons]
    rivals = group = None
    firsts = [lesson.rivals for lesson in lessons if lesson.rivals is not None]
    if firsts:
        rivals = np.ascontiguousarray(np.hstack(list(map(best_among, tables, firsts))).T)
        group = groups_of(offsets(np.concatenate([np.diff(first) for first in firsts])))
    return Examples(
        names,
        np.concatenate([np.ascontiguousarray(table.T) for table in tables]),
        np.concatenate([lesson.targets for lesson in lessons]).astype(np.float32),
        np.concatenate([lesson.weight for lesson in lessons]).astype(np.float64),
        rivals,
        group,
    )


def fit_stages(cases: Sequence[Case]) -> dict[str, Network]:
    networks: dict[str, Network] = {}
    for name, (lessons_of, plan) in STAGES.items():
        lessons = [lesson for case in cases for lesson in lessons_of(case, networks)]
        networks[name] = fit_network(examples_of(lessons), plan)
    return networks
