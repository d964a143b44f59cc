"""The contract that every method meets, and the methods by name."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from wherefrom.columns import DETAIL_COLUMNS as DETAIL_COLUMNS
from wherefrom.errors import InputError

if TYPE_CHECKING:
    import polars as pl

DEFAULT_METHOD = "fusion"

# Module and class, so that only the method in use is imported.
METHODS = {
    "fusion": ("wherefrom.fusion.method", "Fusion"),
    "tavares-itf": ("wherefrom.papers.tavares.method", "Itf"),
    "tavares-iaf-bbox": ("wherefrom.papers.tavares.method", "IafBox"),
    "tavares-iaf-convex": ("wherefrom.papers.tavares.method", "IafConvex"),
    "tavares-iaf-concave": ("wherefrom.papers.tavares.method", "IafConcave"),
    "tavares-comb-bbox": ("wherefrom.papers.tavares.method", "CombBox"),
    "tavares-comb-convex": ("wherefrom.papers.tavares.method", "CombConvex"),
    "tavares-comb-concave": ("wherefrom.papers.tavares.method", "CombConcave"),
    "tavares-top": ("wherefrom.papers.tavares.colour", "TopPhotos"),
    "tavares-colour": ("wherefrom.papers.tavares.colour", "Colour"),
    "popescu": ("wherefrom.papers.popescu", "Popescu"),
    "davies": ("wherefrom.papers.davies", "Davies"),
    "irisa-basic": ("wherefrom.papers.irisa.basic", "IrisaBasic"),
    "irisa-weighted": ("wherefrom.papers.irisa.weighted", "IrisaWeighted"),
    "irisa-visual": ("wherefrom.papers.irisa.visual", "IrisaVisual"),
}


class Method(Protocol):
    """A way to place items. Only the default method has to work untrained.

    One with settings declares them as `Settings`, a subclass of `MethodSettings`. One that ignores titles
    sets `reads_only_tags`, and is given a lone text as tags.
    """

    name: ClassVar[str]

    @classmethod
    def fit(cls, batches: "Iterable[pl.DataFrame]", **settings: Any) -> Self:
        """Learn from one pass over item frames. Every row has a position, and no tag spells it out."""
        ...

    def place(self, items: "pl.DataFrame", *, always: bool) -> "pl.DataFrame":
        """One row for each item without a position, in order: the estimate and detail columns.

        Items with a position are evidence.
        """
        ...

    def write(self, folder: Path) -> None:
        """Write everything learned into an empty folder, without pickle."""
        ...

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read what `write` wrote. The folder has been checked for damage."""
        ...


def method_class(name: str) -> type[Method]:
    if name not in METHODS:
        raise InputError(f"The method must be one of {', '.join(METHODS)}, not {name!r}.")
    module, class_name = METHODS[name]
    found: type[Method] = getattr(import_module(module), class_name)
    return found
