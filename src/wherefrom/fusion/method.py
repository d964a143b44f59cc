"""`fusion` as a method: train it, place items with it, save and load it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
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
from wherefrom.storage.arrays import read_record

STAGES: list[type[Stage[Any]]] = [TextStage, PixelStage, OwnerStage]

_Result = TypeVar("_Result")

BATCH_ROWS = 3072
_WORTH_A_BAR = 8  # batches
_NO_PICTURES = "There is no picture to look at: none of the rows to place has a path."
_NOT_ASKED = "This model was trained on pictures too. Add --pixels to use them."


class Fusion:
    name: ClassVar[str] = "fusion"

    def __init__(self, *models: SavedTermModel, indexes: Sequence[PictureIndex] = ()) -> None:
        """What was trained comes first, then any rows given beside the query."""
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
        self,
        given: Iterable[pl.DataFrame],
        resources: Resources | None = None,
        *,
        pixels: bool = False,
        network: str | None = None,
    ) -> Self:
        """A copy for which these geotagged items are evidence too."""
        batches = (batch for batch in given if batch.height)
        first = next(batches, None)
        if first is None:
            return self
        network = chosen_network(network, self._indexes).name if pixels else None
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

    def place(
        self,
        items: pl.DataFrame,
        *,
        always: bool,
        details: bool = True,
        within: str | None = None,
        alternatives: int = 0,
        reasons: bool = False,
        tracks: pl.DataFrame | None = None,
        clock_offsets: Mapping[str, int] | None = None,
        pixels: bool = False,
        network: str | None = None,
    ) -> pl.DataFrame:
        places = gazetteer.load()
        area = None if within is None else named_area(places, within)
        known, pixels = self, self._looks_at(items, asked=pixels)
        if tracks is not None:  # whoever gives a track says that the rows were taken along it
            items = items.with_columns(pl.col("owner").fill_null(""))
        if items["latitude"].null_count() < items.height:
            given, items = (items.filter(pl.col("latitude").is_null() == wanted) for wanted in (False, True))
            known = self.with_context([given] if items.height else [], pixels=pixels, network=network)
        context = Context(
            items=items,
            gazetteer=places,
            area=area,
            term_models=[each.model for each in known._models],
            picture_indexes=known._indexes,
            image_network=chosen_network(network, known._indexes) if pixels else None,
            tracks=tracks,
            clock_offsets=clock_offsets or {},
        )
        is_only_text = not pixels and items["owner"].null_count() == items.height
        answers = Answers.blank(items.height, max(alternatives, 1 if is_only_text else SHORTLIST))
        for kind in STAGES:
            if stage := kind.prepare(context, answers):
                step = partial(
                    run_stage, stage, answers=answers, networks=shipped_networks(kind.weights_file)
                )
                _in_batches(step, items.height)
        if area is not None:
            narrowed = np.minimum(answers.radius_km, area.width_km)
            answers.radius_km[:] = np.where(answers.is_answered, narrowed, area.width_km)

        def columns(start: int, end: int) -> pl.DataFrame:
            some = answers.take(slice(start, end))
            more = [output.alternatives(some, places, alternatives)] if alternatives else []
            more += [output.reasons(some, always=always)] if reasons else []
            return output.estimates(some, places, always=always, details=details).hstack(more)

        frames = _in_batches(columns, items.height)
        return frames[0] if len(frames) == 1 else pl.concat(frames)

    def _looks_at(self, items: pl.DataFrame, *, asked: bool) -> bool:
        if not (asked or self._indexes) or items["latitude"].null_count() == 0:
            return False
        has_paths = bool((items["path"].is_not_null() & items["latitude"].is_null()).any())
        if asked != has_paths and not self._has_reminded:
            self._has_reminded = True
            logger.warning(_NO_PICTURES if asked else _NOT_ASKED)
        return asked and has_paths


def _in_batches(work: Callable[[int, int], _Result], rows: int) -> list[_Result]:
    """`work` is given the start and the end of each batch. There is at least one."""
    starts, results = range(0, max(rows, 1), BATCH_ROWS), []
    with progress("Placing", len(starts), shown=len(starts) > _WORTH_A_BAR) as advance:
        for result in in_threads(lambda start: work(start, min(start + BATCH_ROWS, rows)), starts):
            results.append(result)
            advance(1)
    return results
