"""Answers given by networks that never saw the owner, and the calibrations fitted on them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fitting.learning import Plan, fit_network
from fitting.stages import Case, Lesson, examples_of, within
from wherefrom.fusion.answers import Verdict
from wherefrom.fusion.calibration import ERROR_STEPS_KM, honest_radius_km
from wherefrom.fusion.network import Features, Network
from wherefrom.sphere import geodesic_km, positions

_DOUBT = "doubt:"
_UNUSUAL = 0.2  # the radius is promised for the usual cases, so they count for most


def trial(case: Case, rows: pl.DataFrame, verdict: Verdict, weight: float) -> pl.DataFrame:
    """A line for each of the rows that the verdict is on."""
    scenario, truth = case.scenario, (rows["latitude"].to_numpy(), rows["longitude"].to_numpy())
    return rows.select(
        "number",
        scenario=pl.lit(scenario.name),
        fold=case.fold,
        weight=pl.lit(weight * (1 if scenario.is_usual else _UNUSUAL), pl.Float64),
        error_km=geodesic_km(*positions(verdict.answers.point[:, 0]), *truth),
        least_km=verdict.least_km.astype(np.float64),
        most_km=verdict.most_km.astype(np.float64),
        answered=verdict.answers.is_answered,
        **{_DOUBT + name: values.astype(np.float32) for name, values in verdict.doubts.items()},
    )


def joined(trials: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(trials, how="diagonal").fill_null(0)


def _doubts(tried: pl.DataFrame) -> Features:
    return {
        name.removeprefix(_DOUBT): tried[name].to_numpy() for name in tried.columns if name.startswith(_DOUBT)
    }


def fit_calibration(tried: pl.DataFrame) -> Network:
    targets = within(tried["error_km"].to_numpy(), ERROR_STEPS_KM, softness=0.05)
    lesson = Lesson(_doubts(tried), targets, tried["weight"].to_numpy())
    return fit_network(examples_of([lesson]), Plan((48, 32), 5000, decay=0.5))


def with_radius(tried: pl.DataFrame, fold: int) -> pl.DataFrame:
    """One fold, with radii from a calibration fitted on the others."""
    calibration, tried = fit_calibration(tried.filter(pl.col("fold") != fold)), tried.filter(fold=fold)
    bounds = tried["least_km"].to_numpy(), tried["most_km"].to_numpy()
    radius = honest_radius_km(_doubts(tried), calibration, *bounds)
    return tried.select("number", "scenario", "error_km", "answered", radius_km=radius)
