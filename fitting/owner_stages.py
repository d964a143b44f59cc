"""What the second pass learns from: first-pass answers for owners whom its networks had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from fitting.learning import Plan, fit_network
from fitting.stages import Case, Lesson, Networks, examples_of, within
from fitting.trials import trial
from wherefrom.fusion.answers import Answers
from wherefrom.fusion.method import companions_of
from wherefrom.fusion.network import Network
from wherefrom.fusion.owner.companions import Companions
from wherefrom.fusion.owner.photos import Photos
from wherefrom.fusion.owner.second_pass import Conference, by_owner
from wherefrom.fusion.ranker import RANKED_RADII_KM
from wherefrom.kernels import Array


@dataclass(frozen=True)
class OwnerCase:
    case: Case
    photo: Array  # the rows that have a companion
    own: Answers
    companions: Companions

    @classmethod
    def of(cls, case: Case, answers: Answers) -> Self:
        companions = companions_of(Photos.placed(case.query, answers), case.scenario.learned)
        photo = companions.followers(0, case.rows.height)
        return cls(case, photo, answers.take(photo), companions)

    def companion_lesson(self) -> Lesson:
        pairs = self.companions.pairs(self.photo)
        row, km = pairs.row, self.case.km_off(self.photo[pairs.row], pairs.point)
        weight = self.case.scenario.weight / np.sqrt(np.bincount(row)[row])
        return Lesson(pairs.features, within(km, RANKED_RADII_KM), weight)

    def ranker_lesson(self, companion: Network) -> Lesson:
        heard = Conference.of(self.photo, self.own, self.companions, companion)
        row = heard.candidates.row
        km = self.case.km_off(self.photo[row], heard.candidates.point)
        weight = self.case.scenario.weight / np.sqrt(np.diff(heard.first)[row])
        return Lesson(heard.features, within(km, RANKED_RADII_KM), weight, heard.first)

    def tried(self, networks: Networks) -> pl.DataFrame:
        verdict = by_owner(self.photo, self.own, self.companions, self.case.query.gazetteer, networks)
        return trial(self.case, self.case.rows[self.photo], verdict, self.case.scenario.weight)


def fit_owner_stages(cases: Sequence[OwnerCase]) -> dict[str, Network]:
    companion = fit_network(
        examples_of([case.companion_lesson() for case in cases]), Plan((48, 32), 12_000, decay=0.2)
    )
    lessons = [case.ranker_lesson(companion) for case in cases]
    return {
        "companion": companion,
        "owner_ranker": fit_network(examples_of(lessons), Plan((48, 32), 12_000, decay=0.2)),
    }
