"""`irisa-visual`: the medoid of the training files that look most like the query. Also the cascade's step."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import polars as pl

from wherefrom.core.kernels import Array
from wherefrom.core.sphere import positions
from wherefrom.errors import require
from wherefrom.papers.base import VISUAL, Answers, MethodSettings, PaperMethod
from wherefrom.papers.irisa.points import Points
from wherefrom.papers.irisa.settings import VisualSettings
from wherefrom.storage.arrays import read_record, write_record

if TYPE_CHECKING:
    from wherefrom.papers.irisa.pictures import Matcher, Pictures

STEP = "pixels"
PRIOR = "the medoid of all training positions"

_Settings = TypeVar("_Settings", bound=VisualSettings)


class PictureMethod(PaperMethod[_Settings, Any]):
    """A method that also learns from the training pictures, if it implies pixels or is set to use them."""

    pictures: "Pictures | None" = None

    @classmethod
    def fit(cls, batches: Iterable[pl.DataFrame], **settings: Any) -> Self:
        if not cls._wants_pixels(cls.Settings(**settings)):
            return super().fit(batches, **settings)
        from wherefrom.papers.irisa.pictures import Pictures

        pictured: list[pl.DataFrame] = []

        def passing() -> Iterator[pl.DataFrame]:
            for items in batches:
                pictured.append(items["path", "latitude", "longitude"].drop_nulls("path"))
                yield items

        method = super().fit(passing(), **settings)
        method.capabilities = VISUAL
        method.pictures = Pictures.of(pl.concat(pictured), method.settings)
        return method

    def write(self, folder: Path) -> None:
        super().write(folder)
        if self.pictures is not None:
            write_record(folder / "pictures", self.pictures)

    @classmethod
    def read(cls, folder: Path) -> Self:
        method = super().read(folder)
        if cls._wants_pixels(method.settings):
            from wherefrom.papers.irisa.pictures import Pictures

            method.capabilities = VISUAL
            method.pictures = read_record(folder / "pictures", Pictures)
        return method

    @classmethod
    def _wants_pixels(cls, settings: MethodSettings) -> bool:
        """Raises `InputError` if it does, and the libraries are missing."""
        if wanted := cls.capabilities.needs_pixels or asdict(settings).get("pixels", False):
            require("visual", cls.name if cls.capabilities.needs_pixels else f"{cls.name} with --pixels")
        return wanted

    @cached_property
    def _matcher(self) -> "Matcher":
        from wherefrom.papers.irisa.pictures import Matcher

        assert self.pictures is not None
        return Matcher(self.pictures, self.settings)


class VisualModel(NamedTuple):
    prior: Array


class IrisaVisual(PictureMethod[VisualSettings]):
    name, Settings, Learned, capabilities = "irisa-visual", VisualSettings, VisualModel, VISUAL

    @classmethod
    def learn(cls, batches: Iterable[pl.DataFrame], settings: VisualSettings) -> VisualModel:
        points = Points.of(*pl.concat(items["latitude", "longitude"] for items in batches).to_numpy().T)
        return VisualModel(points.vectors[points.medoid()])

    def answer(self, queries: pl.DataFrame, given: pl.DataFrame) -> Answers:
        vectors, evidence = self._matcher.placed(queries["path"])
        unseen = evidence.is_null()
        vectors[unseen.to_numpy()] = self.learned.prior
        steps = pl.repeat(STEP, queries.height, eager=True).set(unseen, "prior")
        return Answers(*positions(vectors), steps, evidence.fill_null(f"no picture to go on: {PRIOR}"))
