"""What the owner stage's networks learn from."""

from collections.abc import Iterator

import numpy as np

from fitting.learning import Hyperparameters
from fitting.stages import Recipe, StageCase, TrainingSet, within
from wherefrom.fusion.candidates import RANKED_RADII_KM
from wherefrom.fusion.stage import Networks


def _companion_sets(each: StageCase, networks: Networks) -> Iterator[TrainingSet]:
    companions = each.stage.companions
    if len(photo := companions.followers(0, len(each.weight))):
        pairs = companions.pairs(photo)
        row, km = pairs.row, each.case.km_off(photo[pairs.row], pairs.point)
        weight = each.weight[photo[row]] / np.sqrt(np.bincount(row)[row])
        yield TrainingSet(pairs.features, within(km, RANKED_RADII_KM), weight)


_SETTINGS = Hyperparameters((48, 32), 12_000, decay=0.2)
OWNER = Recipe(_SETTINGS, {"companion": (_companion_sets, _SETTINGS)})
