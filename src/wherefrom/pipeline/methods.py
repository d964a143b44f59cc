"""The contract that every method meets, the methods by name, and their settings."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, fields
from importlib import import_module
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, get_type_hints

from wherefrom.errors import InputError

if TYPE_CHECKING:  # `--help` lists the methods, and must not wait for Polars
    import polars as pl

    from wherefrom.core.resources import Resources
    from wherefrom.papers.base import MethodSettings
    from wherefrom.request import Capabilities, Request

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
    "tavares-top": ("wherefrom.papers.tavares.method", "TopPhotos"),
    "tavares-colour": ("wherefrom.papers.tavares.method", "Colour"),
    "popescu": ("wherefrom.papers.popescu", "Popescu"),
    "davies": ("wherefrom.papers.davies", "Davies"),
    "irisa-basic": ("wherefrom.papers.irisa.methods", "IrisaBasic"),
    "irisa-weighted": ("wherefrom.papers.irisa.methods", "IrisaWeighted"),
    "irisa-visual": ("wherefrom.papers.irisa.cascade", "IrisaVisual"),
}

_TRUTHS = dict.fromkeys(["true", "yes", "on"], True) | dict.fromkeys(["false", "no", "off"], False)


class Method(Protocol):
    """A way to place items. Only the default method has to work untrained."""

    name: ClassVar[str]
    capabilities: "Capabilities"

    @classmethod
    def settings_class(cls) -> "type[MethodSettings] | None": ...

    @classmethod
    def fit(cls, batches: "Iterable[pl.DataFrame]", **settings: Any) -> Self:
        """Learn from one pass over item frames. Every row has a position, and no tag spells it out."""
        ...

    @property
    def has_pictures(self) -> bool:
        """Whether it learned from any."""
        ...

    def place(self, queries: "pl.DataFrame", given: "pl.DataFrame", request: "Request") -> "pl.DataFrame":
        """The request's columns, one row a query. `given` are the input's rows that have a position."""
        ...

    def with_context(
        self, given: "Iterable[pl.DataFrame]", request: "Request", resources: "Resources | None" = None
    ) -> Self:
        """A copy that has learned these rows too. Only an incremental method is asked."""
        ...

    def write(self, folder: Path) -> None:
        """Write everything learned into an empty folder, without pickle."""
        ...

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read what `write` wrote. The folder has been checked for damage."""
        ...


def list_methods() -> list[str]:
    """The names that `train` and `compare` take. The first is the default."""
    return list(METHODS)


def method_class(name: str) -> type[Method]:
    if name not in METHODS:
        raise InputError(f"The method must be one of {', '.join(METHODS)}, not {name!r}.")
    module, class_name = METHODS[name]
    found: type[Method] = getattr(import_module(module), class_name)
    return found


def setting_names(method: str) -> list[str]:
    declared = method_class(method).settings_class()
    return [setting.name for setting in fields(declared)] if declared else []


def checked_settings(method: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting of the method, with defaults for those not given. Raises `InputError`."""
    _require_known(method, settings)
    declared = method_class(method).settings_class()
    return asdict(declared(**settings)) if declared else {}


def parse_settings(method: str, texts: Mapping[str, str]) -> dict[str, Any]:
    """Typed values for the settings given as text, to pass to `train`. Raises `InputError`."""
    from wherefrom.papers.base import allowed_kinds

    _require_known(method, texts)
    hints = get_type_hints(method_class(method).settings_class()) if texts else {}
    settings = {name: _parsed(text, allowed_kinds(hints[name])) for name, text in texts.items()}
    checked_settings(method, settings)
    return settings


def _require_known(method: str, given: Iterable[str]) -> None:
    names = setting_names(method)
    for name in given:
        if name not in names:
            known = f"Its settings are {', '.join(names)}." if names else "It takes no settings."
            raise InputError(f"The method {method} has no setting {name!r}. {known}")


def _parsed(text: str, kinds: tuple[Any, ...]) -> object:
    """Text that fits none of the kinds stays text, for the settings' own check to refuse."""
    word = text.strip().lower()
    if NoneType in kinds and word == "none":
        return None
    if bool in kinds and word in _TRUTHS:
        return _TRUTHS[word]
    for number in (int, float):
        if number in kinds:
            with suppress(ValueError):
                return number(text)
    return text
