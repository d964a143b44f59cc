"""The pixel pass as `fusion` runs it, with the shipped weights."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.fusion.answers import Answers
from wherefrom.fusion.network import read_networks
from wherefrom.fusion.pixels.album import Album
from wherefrom.fusion.pixels.pixel_pass import PIXEL_WEIGHTS_FILE, by_pixels
from wherefrom.fusion.pixels.scenery import Scenery
from wherefrom.fusion.pixels.sight import Sight
from wherefrom.gazetteer.area import Area
from wherefrom.kernels import Array
from wherefrom.vision.gallery import gallery_of
from wherefrom.vision.networks import NetworkFiles

_AT_ONCE = 256  # pictures, each of whose frames has a score for every spot

_shipped_networks = cache(lambda: read_networks(PIXEL_WEIGHTS_FILE))


class Looker:
    def __init__(
        self, items: pl.DataFrame, network: NetworkFiles, albums: Sequence[Album], area: Area | None
    ) -> None:
        self._scenery, self._area = _scenery(network), area  # first, so that a bad network fails early
        self._sight = Sight.of(items, network, albums)

    def revise(self, answers: Answers, radius_km: Array, start: int) -> None:
        """Changes what the text said of the rows from `start` on, where their pictures add to it."""
        if self._sight is None:
            return
        networks = _shipped_networks()
        low, high = np.searchsorted(self._sight.row, [start, start + len(radius_km)])
        for first in range(low, high, _AT_ONCE):
            sight = self._sight.take(np.arange(first, min(first + _AT_ONCE, high)))
            row = sight.row - start
            verdict, is_idle = by_pixels(
                answers.take(row), sight, self._scenery, gazetteer.load(), self._area, networks
            )
            changed = np.flatnonzero(~is_idle)
            answers.replace_rows(row[changed], verdict.answers.take(changed))
            radius_km[row[changed]] = verdict.radius_km(networks["pixel_calibration"])[changed]


@cache
def _scenery(network: NetworkFiles) -> Scenery:
    return Scenery.of(gallery_of(network), _shipped_networks()["scenery"])
