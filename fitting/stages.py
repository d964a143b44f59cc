"""Fitting any stage: its helper networks, its ranker, and its calibration on held-out answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from fitting.learning import Examples, Hyperparameters, fit_network
from fitting.scenario import Scenario
from wherefrom import gazetteer
from wherefrom.core.kernels import Array, groups_of, offsets
from wherefrom.core.sphere import geodesic_km, points_km, positions
from wherefrom.fusion.candidates import RANKED_RADII_KM, SHORTLIST, CandidateSet
from wherefrom.fusion.network import Features, Network, best_among, stacked
from wherefrom.fusion.stage import (
    ERROR_STEPS_KM,
    Answers,
    Context,
    Networks,
    Stage,
    circles,
    run_stage,
    stage_results,
)

_SHOWN = "calibration:"
_CALIBRATION = Hyperparameters((48, 32), 5000, decay=0.5)
_UNUSUAL = 0.2  # the radius is promised for the usual cases, so they count for most


@dataclass(frozen=True)
class Case:
    """A scenario's queries, and the truth about them."""

    scenario: Scenario
    rows: pl.DataFrame
    fold: int = 0

    @property
    def context(self) -> Context:
        return Context(
            items=self.rows,
            gazetteer=gazetteer.packaged_only(),
            term_models=self.scenario.learned,
            given=self.scenario.given,
        )

    @cached_property
    def truth(self) -> Array:
        return points_km(self.rows["latitude"], self.rows["longitude"])

    def km_off(self, row: Array, point: Array) -> Array:
        return np.asarray(np.linalg.norm(point - self.truth[row], axis=1))


class StageCase(NamedTuple):
    """A case as one stage meets it: with the answers of stages whose networks had not seen its owners."""

    case: Case
    stage: Stage
    previous: Answers
    weight: Array  # of each row

    @classmethod
    def of(
        cls, kind: type[Stage], case: Case, weight: float, previous: Answers | None = None
    ) -> "StageCase | None":
        previous = previous or Answers.blank(case.rows.height, SHORTLIST)
        stage = kind.prepare(case.context, previous)
        share = case.rows["share"].to_numpy() if "share" in case.rows.columns else np.ones(case.rows.height)
        return stage and cls(case, stage, previous, weight * share)


@dataclass(frozen=True)
class TrainingSet:
    features: Features
    targets: Array
    weight: Array
    rivals: Array | None = None
    absent: tuple[str, ...] = ()
    prior_logits: Array | None = None


@dataclass(frozen=True)
class Recipe:
    ranker: Hyperparameters
    # The networks that the stage's features need, each after those that it needs itself.
    helpers: Mapping[str, tuple[Callable[[StageCase, Networks], Iterator[TrainingSet]], Hyperparameters]] = (
        field(default_factory=dict)
    )
    calibration: Hyperparameters = _CALIBRATION
    crowding: float = 0.5  # a row's weight is divided by this power of the number of its candidates


def fit_stage(recipe: Recipe, cases: Sequence[StageCase]) -> dict[str, Network]:
    """All of a stage's networks but its calibration."""
    networks: dict[str, Network] = {}
    cases = [each for each in cases if each.weight.any()]
    for name, (sets_of, settings) in recipe.helpers.items():
        sets = [each for case in cases for each in sets_of(case, networks)]
        networks[name] = fit_network(examples_of(sets), settings)
    sets = [
        _ranker_set(case, found, recipe.crowding)
        for case in cases
        for found in case.stage.candidates(0, len(case.weight), case.previous, networks)
    ]
    return networks | {f"{cases[0].stage.name}_ranker": fit_network(examples_of(sets), recipe.ranker)}


def _ranker_set(case: StageCase, found: CandidateSet, crowding: float) -> TrainingSet:
    row = found.candidates.row
    targets = within(case.case.km_off(found.rows[row], found.candidates.point), RANKED_RADII_KM)
    weight = case.weight[found.rows[row]] / np.diff(found.offsets)[row] ** crowding
    return TrainingSet(found.features, targets, weight, found.offsets, found.absent, found.prior_logits)


def within(km: Array, radii: Sequence[float] | Array, softness: float = 0.15) -> Array:
    """Graded, since just outside a radius is nearly as good as just inside."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.log(np.array(radii) / (km[:, None] + 1e-3)) / (2 * softness)))


def examples_of(sets: Sequence[TrainingSet]) -> Examples:
    names = tuple(dict.fromkeys(name for each in sets for name in each.features))
    tables = [stacked(each.features, names, each.absent) for each in sets]
    rivals = group = None
    firsts = [each.rivals for each in sets if each.rivals is not None]
    if firsts:
        rivals = np.ascontiguousarray(np.hstack(list(map(best_among, tables, firsts))).T)
        group = groups_of(offsets(np.concatenate([np.diff(first) for first in firsts])))
    return Examples(
        names,
        np.concatenate([np.ascontiguousarray(table.T) for table in tables]),
        np.concatenate([each.targets for each in sets]).astype(np.float32),
        np.concatenate([each.weight for each in sets]).astype(np.float64),
        rivals,
        group,
        None if sets[0].prior_logits is None else np.concatenate([each.prior_logits.T for each in sets]),
    )


def held_out(each: StageCase, networks: Networks) -> tuple[Answers, pl.DataFrame]:
    """The answers of networks that never saw the owners, and a line for each that is new."""
    case, scenario, lines = each.case, each.case.scenario, []
    answers = each.previous.take(np.arange(case.rows.height))
    for rows, conclusion, shown in stage_results(each.stage, 0, case.rows.height, each.previous, networks):
        new, is_new = (
            conclusion.answers,
            np.ones(len(rows), bool) if conclusion.is_new is None else conclusion.is_new,
        )
        answers.put(rows[is_new], new.take(is_new))
        line = case.rows[rows].select(
            "number",
            scenario=pl.lit(scenario.name),
            fold=case.fold,
            weight=each.weight[rows] * (1 if scenario.is_usual else _UNUSUAL),
            error_km=geodesic_km(*positions(new.point[:, 0]), *case.rows[rows]["latitude", "longitude"]),
            least_km=conclusion.least_km.astype(np.float64),
            most_km=conclusion.most_km.astype(np.float64),
            answered=new.is_answered,
            **{_SHOWN + name: values.astype(np.float32) for name, values in shown.items()},
        )
        lines.append(line.filter(is_new))
    return answers, pl.concat(lines) if lines else pl.DataFrame()


def joined(results: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([each for each in results if each.height])


def _calibration_features(results: pl.DataFrame) -> Features:
    return {
        name.removeprefix(_SHOWN): results[name].to_numpy()
        for name in results.columns
        if name.startswith(_SHOWN)
    }


def fit_calibration(results: pl.DataFrame, settings: Hyperparameters = _CALIBRATION) -> Network:
    targets = within(results["error_km"].to_numpy(), ERROR_STEPS_KM, softness=0.05)
    examples = TrainingSet(_calibration_features(results), targets, results["weight"].to_numpy())
    return fit_network(examples_of([examples]), settings)


def with_radius(results: pl.DataFrame, fold: int) -> pl.DataFrame:
    """One fold, with radii from a calibration fitted on the others."""
    calibration, results = fit_calibration(results.filter(pl.col("fold") != fold)), results.filter(fold=fold)
    bounds = results["least_km"].to_numpy(), results["most_km"].to_numpy(), np.zeros(results.height)
    radius = circles(_calibration_features(results), calibration, *bounds).radius_km
    return results.select("number", "scenario", "error_km", "answered", radius_km=radius)


def answered(each: StageCase, networks: Networks) -> Answers:
    """With their radii, as `locate` gives them."""
    answers = each.previous.take(np.arange(len(each.weight)))
    run_stage(each.stage, 0, len(each.weight), answers, networks)
    each.stage.finish(answers)
    return answers
