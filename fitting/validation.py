"""The stages, cross-validated one after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from fitting.corpora import parties
from fitting.journey import JOURNEY
from fitting.scenario import Scenario
from fitting.stages import Case, Recipe, StageCase, answered, fit_calibration, fit_stage, held_out, joined
from fitting.text import TEXT, text_cases
from wherefrom.core.kernels import Array, in_threads
from wherefrom.core.sphere import geodesic_km, positions
from wherefrom.evaluation.split import owner_folds
from wherefrom.fusion.journey.stage import JourneyStage
from wherefrom.fusion.network import Network
from wherefrom.fusion.stage import Answers


@dataclass(frozen=True)
class Validation:
    """One stage's answers, each from networks that were fitted on the other folds."""

    recipe: Recipe
    cases: Sequence[StageCase]
    answers: Sequence[Answers]
    lines: pl.DataFrame  # for the calibration

    @classmethod
    def of(cls, recipe: Recipe, cases: Sequence[StageCase]) -> "Validation":
        folds, calibration = sorted({each.case.fold for each in cases}), f"{cases[0].stage.name}_calibration"

        def fitted(fold: int) -> tuple[dict[str, Network], pl.DataFrame]:
            networks = fit_stage(recipe, [each for each in cases if each.case.fold != fold])
            return networks, joined([held_out(each, networks)[1] for each in cases if each.case.fold == fold])

        def calibrated(fold: int) -> dict[str, Network]:
            return {calibration: fit_calibration(lines.filter(pl.col("fold") != fold), recipe.calibration)}

        networks, parts = zip(*in_threads(fitted, folds), strict=True)
        lines = joined(parts)
        whole = {
            fold: one | two
            for fold, one, two in zip(folds, networks, in_threads(calibrated, folds), strict=True)
        }
        return cls(
            recipe, cases, list(in_threads(lambda each: answered(each, whole[each.case.fold]), cases)), lines
        )

    def results(self) -> pl.DataFrame:
        """Every query's error and radius."""
        return pl.concat(
            each.case.rows.select(
                "number",
                "owner",
                scenario=pl.lit(each.case.scenario.name),
                error_km=geodesic_km(
                    *positions(answers.point[:, 0]), *each.case.rows["latitude", "longitude"]
                ),
                radius_km=answers.radius_km,
                place_radius_km=answers.place_radius_km,
                confidence=answers.confidence,
                answered=answers.is_answered,
            )
            for each, answers in zip(self.cases, self.answers, strict=True)
        ).sort("number")

    def networks(self) -> dict[str, Network]:
        """Fitted on all folds."""
        calibration = fit_calibration(self.lines, self.recipe.calibration)
        return fit_stage(self.recipe, self.cases) | {f"{self.cases[0].stage.name}_calibration": calibration}


def split_cases(scenarios: Sequence[Scenario], fold_of: Callable[[pl.DataFrame], Array]) -> list[Case]:
    return [
        Case(each, rows.drop("in_fold"), int(fold))
        for each in scenarios
        for (fold,), rows in each.queries.with_columns(in_fold=fold_of(each.queries))
        .partition_by("in_fold", as_dict=True)
        .items()
    ]


def one_split(scenarios: Sequence[Scenario], folds: int) -> tuple[dict[str, Network], pl.DataFrame]:
    """The text stage's networks, and their results on the first fold, which only the calibration has seen."""
    cases = text_cases(split_cases(scenarios, lambda rows: owner_folds(parties(rows), folds, seed=0) > 0))
    networks = fit_stage(TEXT, [each for each in cases if each.case.fold])
    tested = [each for each in cases if not each.case.fold]
    lines = joined([held_out(each, networks)[1] for each in tested])
    networks["text_calibration"] = fit_calibration(lines, TEXT.calibration)
    return networks, Validation(TEXT, tested, [answered(each, networks) for each in tested], lines).results()


def journey_cases(cases: Sequence[Case], answers: Sequence[Answers]) -> list[StageCase]:
    wanted = [
        (case, its) for case, its in zip(cases, answers, strict=True) if case.scenario.form == "as written"
    ]
    prepared = in_threads(
        lambda pair: StageCase.of(JourneyStage, pair[0], pair[0].scenario.journey_weight, pair[1]), wanted
    )
    return list(filter(None, prepared))


def cross_validated(
    scenarios: Sequence[Scenario], fold_of: Callable[[pl.DataFrame], Array]
) -> tuple[Validation, Validation]:
    """By text, and then along each owner's journey."""
    cases = split_cases(scenarios, fold_of)
    by_text = Validation.of(TEXT, text_cases(cases))
    return by_text, Validation.of(JOURNEY, journey_cases(cases, by_text.answers))
