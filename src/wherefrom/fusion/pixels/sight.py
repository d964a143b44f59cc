"""All that is seen in some rows' pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wherefrom.fusion.pixels.album import Album
from wherefrom.fusion.pixels.matches import Matches
from wherefrom.kernels import Array, Runs
from wherefrom.vision.embeddings import embedded
from wherefrom.vision.networks import NetworkFiles


@dataclass(frozen=True)
class Sight:
    row: Array  # those that have a picture
    frames: Runs
    matches: Matches
    albums: Sequence[Album]

    @classmethod
    def of(cls, items: pl.DataFrame, network: NetworkFiles, albums: Sequence[Album]) -> Self | None:
        """None if no picture can be read."""
        named = items["path"].is_not_null().arg_true().to_numpy().astype(np.int64)
        vectors = list(embedded(items["path"].gather(named).to_list(), network))
        row = named[[each is not None for each in vectors]]
        if not len(row):
            return None
        frames = Runs.of([each for each in vectors if each is not None])
        return cls(row, frames, Matches.of(items[row], frames, albums), albums)

    def take(self, which: Array) -> Self:
        return type(self)(self.row[which], self.frames.take(which), self.matches.take(which), self.albums)
