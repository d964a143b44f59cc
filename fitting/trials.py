"""Answers given by networks that never saw the owner, and the calibration fitted on them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fitting.learning import Plan, fit_network
from fitting.scenarios import Scenario
from fitting.stages import Case, Lesson, Networks, examples_of, fit_stages, within
from wherefrom.folds import owner_folds
from wherefrom.fusion.calibration import ERROR_STEPS_KM, honest_radius_km
from wherefrom.fusion.network import Features, Network
from wherefrom.fusion.verdict import Verdict
from wherefrom.kernels import in_threads
from wherefrom.sphere import geodesic_km, positions

_DOUBT = "doubt:"
_REWRITTEN = 0.25  # the radius is promised for real rows, so they count for most


def trials(cases: Sequence[Case], networks: Networks) -> pl.DataFrame:
    """A row a query."""
    frames = []
    for case in cases:
        verdict = Verdict.of(case.query, case.sources, networks)
        truth = case.rows["latitude"].to_numpy(), case.rows["longitude"].to_numpy()
        frames.append(
            case.rows.select(
                "id",
                scenario=pl.lit(case.scenario.name),
                weight=pl.lit(
                    case.scenario.weight * (1 if case.scenario.form == "as written" else _REWRITTEN),
                    pl.Float64,
                ),
                error_km=geodesic_km(*positions(verdict.winners.point), *truth),
                least_radius_km=verdict.least_radius_km,
                answered=verdict.is_answered,
                **{_DOUBT + name: values.astype(np.float32) for name, values in verdict.doubts.items()},
            )
        )
    return pl.concat(frames, how="diagonal").fill_null(0)


def _doubts(tried: pl.DataFrame) -> Features:
    return {
        name.removeprefix(_DOUBT): tried[name].to_numpy() for name in tried.columns if name.startswith(_DOUBT)
    }


def fit_calibration(tried: pl.DataFrame) -> dict[str, Network]:
    targets = within(tried["error_km"].to_numpy(), ERROR_STEPS_KM, softness=0.05)
    lesson = Lesson(_doubts(tried), targets, tried["weight"].to_numpy())
    return {"calibration": fit_network(examples_of([lesson]), Plan((48, 32), 4000))}


def with_radius(tried: pl.DataFrame, calibration: Networks) -> pl.DataFrame:
    radius = np.maximum(honest_radius_km(_doubts(tried), calibration), tried["least_radius_km"].to_numpy())
    return tried.with_columns(radius_km=radius)


def cross_validated(scenarios: Sequence[Scenario], folds: int) -> pl.DataFrame:
    """Every query, placed and given a radius by networks fitted on the other folds of owners."""
    fold_of = [owner_folds(each.queries["owner"], folds, seed=0) for each in scenarios]

    def cases(fold: int, *, inside: bool) -> list[Case]:
        kept = [(each, (its == fold) == inside) for each, its in zip(scenarios, fold_of, strict=True)]
        return [Case(each, each.queries.filter(which)) for each, which in kept if which.any()]

    def placed(fold: int) -> pl.DataFrame:
        networks = fit_stages(cases(fold, inside=False))
        return trials(cases(fold, inside=True), networks).with_columns(fold=fold)

    def calibrated(fold: int) -> pl.DataFrame:
        return with_radius(tried.filter(fold=fold), fit_calibration(tried.filter(pl.col("fold") != fold)))

    tried = pl.concat(in_threads(placed, range(folds)))
    return pl.concat(in_threads(calibrated, range(folds)))
