"""`fusion` as a method: train it, place items with it, save and load it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.core.kernels import Array, in_threads
from wherefrom.core.resources import Resources
from wherefrom.errors import logger
from wherefrom.fusion import output
from wherefrom.fusion.candidates import SHORTLIST
from wherefrom.fusion.network import shipped_networks
from wherefrom.fusion.owner.stage import OwnerStage
from wherefrom.fusion.pixels.picture_index import Collector, PictureIndex, chosen_network
from wherefrom.fusion.pixels.stage import PixelStage
from wherefrom.fusion.stage import Answers, Context, Stage, run_stage
from wherefrom.fusion.store.build import SavedTermModel, TermModel, learn
from wherefrom.fusion.text.stage import TextStage
from wherefrom.gazetteer.area import named_area
from wherefrom.progress import progress
from wherefrom.request import OPTIONS, Capabilities, Request, seconds_by_camera
from wherefrom.storage.arrays import read_record

STAGES: list[type[Stage[Any]]] = [TextStage, PixelStage, OwnerStage]

_Result = TypeVar("_Result")

BATCH_ROWS = 3072
_WORTH_A_BAR = 8  # batches
_NO_PICTURES = "There is no picture to look at: none of the rows to place has a path."
_NOT_ASKED = "This model was trained on pictures too. Add --pixels to use them."


class Fusion:
    name: ClassVar[str] = "fusion"
    capabilities = Capabilities(
        options=OPTIONS, reads_titles=True, is_incremental=True, places_rows_apart=True
    )

    def __init__(self, *models: SavedTermModel, indexes: Sequence[PictureIndex] = ()) -> None:
        """What was trained comes first, then any rows given with the queries."""
        self._models, self._indexes, self._has_reminded = models, indexes, False

    @classmethod
    def fit(
        cls,
        batches: Iterable[pl.DataFrame],
        *,
        resources: Resources | None = None,
        base: "Fusion | None" = None,
        pixels: bool = False,
        network: str | None = None,
    ) -> Self:
        """With `base`, the result is as if its rows had been among the batches."""
        earlier, indexes = (base._models[:1], base._indexes[:1]) if base else ((), ())
        if not pixels:
            if indexes:
                logger.warning("The model keeps its pictures. The new rows' are added only with --pixels.")
            return cls(learn(batches, resources, *earlier), indexes=indexes)
        files = chosen_network(network, indexes)
        collector = Collector()
        models = learn(map(collector.noted, batches), resources, *earlier)
        return cls(
            models, indexes=collector.indexes(files, resources.scratch if resources else None, *indexes)
        )

    @classmethod
    def settings_class(cls) -> None:
        """It has no settings."""

    @property
    def has_pictures(self) -> bool:
        return bool(self._indexes)

    def knows(self, owners: pl.Series) -> Array:
        """Whether it was trained on each owner's photos."""
        known = np.zeros(len(owners), bool)
        for each in self._models:
            known |= each.model.history.knows(owners)
        return known

    def with_context(
        self, given: Iterable[pl.DataFrame], request: Request, resources: Resources | None = None
    ) -> Self:
        """A copy for which these geotagged items are evidence too."""
        batches = (batch for batch in given if batch.height)
        first = next(batches, None)
        if first is None:
            return self
        pixels = request.pixels
        network = chosen_network(request.network_name, self._indexes).name if pixels else None
        more = self.fit(chain([first], batches), resources=resources, pixels=pixels, network=network)
        return type(self)(*self._models, *more._models, indexes=[*self._indexes, *more._indexes])

    def write(self, folder: Path) -> None:
        for number, model in enumerate(self._models):
            model.write(folder / f"knowledge-{number}")
        for number, index in enumerate(self._indexes):
            index.write(folder / f"album-{number}")

    @classmethod
    def read(cls, folder: Path) -> Self:
        saved, indexes = (sorted(folder.glob(f"{kind}-[0-9]")) for kind in ("knowledge", "album"))
        models = (SavedTermModel(read_record(each, TermModel)) for each in saved)
        return cls(*models, indexes=[PictureIndex.read(each) for each in indexes])

    def place(self, queries: pl.DataFrame, given: pl.DataFrame, request: Request) -> pl.DataFrame:
        places, always, alternatives = gazetteer.load(), request.always, request.alternatives
        area = None if request.within is None else named_area(places, request.within)
        known, pixels = self, self._uses_pixels(queries, asked=request.pixels)
        if request.tracks is not None:  # whoever gives a track says that the rows were taken along it
            queries, given = (rows.with_columns(pl.col("owner").fill_null("")) for rows in (queries, given))
        if given.height and queries.height:
            known = self.with_context(
                [given], request if pixels else replace(request, pixels=False, network=None)
            )
        offsets = request.clock_offsets
        context = Context(
            items=queries,
            gazetteer=places,
            area=area,
            term_models=[each.model for each in known._models],
            picture_indexes=known._indexes,
            image_network=chosen_network(request.network_name, known._indexes) if pixels else None,
            tracks=request.tracks,
            clock_offsets=seconds_by_camera(offsets, pl.concat([queries["camera"], given["camera"]]))
            if offsets
            else {},
        )
        is_large = queries.height > BATCH_ROWS
        is_only_text = not pixels and queries["owner"].null_count() == queries.height
        answers = Answers.blank(queries.height, max(alternatives, 1 if is_only_text else SHORTLIST))
        for kind in STAGES:
            if stage := kind.prepare(context, answers):
                step = partial(
                    run_stage, stage, answers=answers, networks=shipped_networks(kind.weights_file)
                )
                if is_large:
                    _in_batches(step, queries.height)
                else:
                    step(0, queries.height)
        if area is not None:
            narrowed = np.minimum(answers.radius_km, area.width_km)
            answers.radius_km[:] = np.where(answers.is_answered, narrowed, area.width_km)

        def columns(start: int, end: int) -> pl.DataFrame:
            some = answers.take(slice(start, end))
            more = [output.alternatives(some, places, alternatives)] if alternatives else []
            more += [output.reasons(some, always=always)] if request.reasons else []
            return output.estimates(some, places, always=always, details=request.details).hstack(more)

        return pl.concat(_in_batches(columns, queries.height)) if is_large else columns(0, queries.height)

    def _uses_pixels(self, queries: pl.DataFrame, *, asked: bool) -> bool:
        if not (asked or self._indexes) or queries.is_empty():
            return False
        has_paths = queries["path"].null_count() < queries.height
        if asked != has_paths and not self._has_reminded:
            self._has_reminded = True
            logger.warning(_NO_PICTURES if asked else _NOT_ASKED)
        return asked and has_paths


def _in_batches(work: Callable[[int, int], _Result], rows: int) -> list[_Result]:
    """`work` is given the start and the end of each batch."""
    starts, results = range(0, rows, BATCH_ROWS), []
    with progress("Placing", len(starts), shown=len(starts) > _WORTH_A_BAR) as advance:
        for result in in_threads(lambda start: work(start, min(start + BATCH_ROWS, rows)), starts):
            results.append(result)
            advance(1)
    return results
