"""Both passes, cross-validated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from fitting.owner_stages import OwnerCase, fit_owner_stages
from fitting.scenario import Scenario
from fitting.stages import Case, fit_stages
from fitting.trials import joined, trial, with_radius
from wherefrom.fusion.text_pass import by_text
from wherefrom.kernels import Array, in_threads


@dataclass(frozen=True)
class Validation:
    folds: Sequence[int]
    by_text: pl.DataFrame
    by_owner: pl.DataFrame
    owner_cases: list[OwnerCase]

    def results(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Every query's error and radius: by its text alone, and with its owner's other rows."""
        alone, helped = (
            pl.concat(in_threads(lambda fold, tried=tried: with_radius(tried, fold), self.folds))
            for tried in (self.by_text, self.by_owner)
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

    def first_pass(fold: int) -> tuple[list[pl.DataFrame], list[OwnerCase]]:
        networks, trials, owned = fit_stages(cases(fold, inside=False)), [], []
        for case in cases(fold, inside=True):
            verdict = by_text(case.query, case.sources, networks)
            trials.append(trial(case, case.rows, verdict, case.scenario.text_weight))
            if case.scenario.form == "as written":
                owned.append(OwnerCase.of(case, verdict.answers))
        return trials, [each for each in owned if len(each.photo)]

    def second_pass(fold: int) -> list[pl.DataFrame]:
        networks = fit_owner_stages([each for each in owner_cases if each.case.fold != fold])
        return [each.tried(networks) for each in owner_cases if each.case.fold == fold]

    passed = list(in_threads(first_pass, folds))
    owner_cases = [each for _, owned in passed for each in owned]
    return Validation(
        folds,
        joined([each for trials, _ in passed for each in trials]),
        joined([each for trials in in_threads(second_pass, folds) for each in trials]),
        owner_cases,
    )
