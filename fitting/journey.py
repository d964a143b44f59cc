"""What the journey stage's networks learn from."""

from collections.abc import Iterator

import numpy as np

from fitting.learning import Hyperparameters
from fitting.stages import Recipe, StageCase, TrainingSet, within
from wherefrom.fusion.journey.beliefs import DISCS_KM, movement_features
from wherefrom.fusion.journey.photos import HOUR
from wherefrom.fusion.stage import Networks

_LAGS = (1, 2, 4, 8, 16, 32, 64, 128)  # in photos


def _movement_sets(each: StageCase, networks: Networks) -> Iterator[TrainingSet]:
    """How far apart two photos of one timeline are, by the time between them."""
    journeys, count = each.stage.journeys, len(each.weight)
    layout = journeys.layout
    row = np.flatnonzero(layout.timeline[:count] >= 0)
    # A crawl of one city shows only the days on which people stayed there.
    is_unbiased = each.case.scenario.corpus not in ("cities", "joined owners")
    row = row[layout.is_upload[row] | ((journeys.photos.slack[row] <= HOUR) & is_unbiased)]
    row = row[np.lexsort((layout.seconds[row], layout.timeline[row]))]
    for lag in _LAGS:
        one, other = row[:-lag], row[lag:]
        is_pair = layout.timeline[one] == layout.timeline[other]
        one, other = one[is_pair], other[is_pair]
        if len(one):
            gap, km = (
                layout.seconds[other] - layout.seconds[one],
                each.case.km_off(one, each.case.truth[other]),
            )
            yield TrainingSet(
                movement_features(gap, layout.is_upload[one]), within(km, DISCS_KM[:-1]), each.weight[one]
            )


JOURNEY = Recipe(
    Hyperparameters((24, 16), 8000, decay=0.7),
    {"movement": (_movement_sets, Hyperparameters((), 3000, rate=0.02, decay=0))},
    calibration=Hyperparameters((24,), 4000, decay=0.5),
)
