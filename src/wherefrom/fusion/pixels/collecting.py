"""Making an album from the pictures of geotagged items."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.fusion.owner.photos import owners_of
from wherefrom.fusion.pixels.album import Album, Pictures
from wherefrom.gazetteer.labels import Texts
from wherefrom.kernels import Runs
from wherefrom.resources import ScratchFolder
from wherefrom.sphere import points_km
from wherefrom.storage.records import RecordWriter
from wherefrom.vision.describing import short_names
from wherefrom.vision.embeddings import embedded
from wherefrom.vision.keypoints import WIDTH, keypoints_of
from wherefrom.vision.networks import NetworkFiles

_HELD = 2000  # pictures, whose keypoints take 20 MB


class Collector:
    def __init__(self) -> None:
        self._noted: list[pl.DataFrame] = []

    def noted(self, items: pl.DataFrame) -> pl.DataFrame:
        """Passes the items on."""
        self._noted.append(items.select("path", "owner", "latitude", "longitude").drop_nulls("path"))
        return items

    def albums(
        self, network: NetworkFiles, scratch: Path | None = None, base: Album | None = None
    ) -> list[Album]:
        """One with the pictures of `base` and of the items, or none if there is no picture."""
        items = pl.concat(self._noted).unique(maintain_order=True)
        earlier = [base.pictures] if base else []
        is_large = items.height + sum(len(each.point) for each in earlier) > _HELD
        folder = ScratchFolder(scratch) if scratch and is_large else None
        writer, is_empty = RecordWriter(folder.path if folder else None), True
        for pictures in chain(earlier, _pictures(items, network)):
            writer.append(**pictures._asdict())
            is_empty = False
        return [] if is_empty else [Album.of(writer.finished(Pictures), network, folder)]


def _pictures(items: pl.DataFrame, network: NetworkFiles) -> Iterator[Pictures]:
    embeddings = list(embedded(items["path"].to_list(), network))
    items = items.filter(pl.Series([each is not None for each in embeddings], dtype=pl.Boolean))
    frames, none = (each for each in embeddings if each is not None), np.empty((0, WIDTH), np.uint16)
    with closing(keypoints_of(items["path"].to_list())) as keypoints:
        for part in items.iter_slices(_HELD):
            yield Pictures(
                Runs.of(list(islice(frames, part.height))),
                Runs.of([none if each is None else each for each in islice(keypoints, part.height)]),
                points_km(part["latitude"], part["longitude"]),
                owners_of(part),
                Texts.of(short_names(part["path"])),
            )
