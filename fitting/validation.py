"""Both stages, cross-validated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from fitting.owner import OWNER
from fitting.scenario import Scenario
from fitting.stages import Case, StageCase, fit_stage, held_out, joined, with_radius
from fitting.text import TEXT, text_cases
from wherefrom.core.kernels import Array, in_threads
from wherefrom.fusion.owner.stage import OwnerStage


@dataclass(frozen=True)
class Validation:
    folds: Sequence[int]
    by_text: pl.DataFrame
    by_owner: pl.DataFrame
    owner_cases: list[StageCase]

    def results(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Every query's error and radius: by its text alone, and with its owner's other rows."""
        alone, helped = (
            pl.concat(in_threads(lambda fold, lines=lines: with_radius(lines, fold), self.folds))
            for lines in (self.by_text, self.by_owner)
        )
        return alone, alone.update(helped, on="number")


def cross_validated(
    scenarios: Sequence[Scenario], folds: Sequence[int], fold_of: Callable[[pl.DataFrame], Array]
) -> Validation:
    """Places each fold's queries with networks fitted on all the other queries."""
    assigned = [(each, fold_of(each.queries)) for each in scenarios]

    def cases(fold: int, *, inside: bool) -> list[Case]:
        kept = [(each, (its == fold) == inside) for each, its in assigned]
        return [Case(each, each.queries.filter(which), fold) for each, which in kept if which.any()]

    def by_text(fold: int) -> tuple[list[pl.DataFrame], list[StageCase]]:
        networks, results, owned = fit_stage(TEXT, text_cases(cases(fold, inside=False))), [], []
        for each in text_cases(cases(fold, inside=True)):
            answers, lines = held_out(each, networks)
            results.append(lines)
            if each.case.scenario.form == "as written":
                owned.append(StageCase.of(OwnerStage, each.case, each.case.scenario.weight, answers))
        return results, list(filter(None, owned))

    def by_owner(fold: int) -> list[pl.DataFrame]:
        networks = fit_stage(OWNER, [each for each in owner_cases if each.case.fold != fold])
        return [held_out(each, networks)[1] for each in owner_cases if each.case.fold == fold]

    passed = list(in_threads(by_text, folds))
    owner_cases = [each for _, owned in passed for each in owned]
    return Validation(
        folds,
        joined([each for results, _ in passed for each in results]),
        joined([each for results in in_threads(by_owner, folds) for each in results]),
        owner_cases,
    )
