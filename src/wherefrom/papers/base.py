"""What the published methods share: settings, saving, loading and the shape of their answers."""

import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import Field, asdict, dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from types import NoneType
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.core.kernels import Array
from wherefrom.core.resources import Resources
from wherefrom.errors import InputError, logger
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.request import Capabilities, Request
from wherefrom.storage.arrays import read_record, write_record

_Default = TypeVar("_Default")

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", NoneType: "none"}
_BOUNDS = {"least": "at least", "above": "above", "most": "at most"}

TAGS_SHOWN = 4
VISUAL = Capabilities(needs_pixels=True)
_Learned = TypeVar("_Learned")


def bounded(
    default: _Default, *, least: float | None = None, above: float | None = None, most: float | None = None
) -> _Default:
    """A numeric setting with limits."""
    limits = {"least": least, "above": above, "most": most}
    return field(default=default, metadata={name: at for name, at in limits.items() if at is not None})


@dataclass(frozen=True, kw_only=True)
class MethodSettings:
    """Subclass it with fields of `bool`, `int`, `float`, `str` or `Literal` type, or one of them `| None`."""

    def __post_init__(self) -> None:
        hints = get_type_hints(type(self))
        for setting in fields(self):
            hint, value = hints[setting.name], _plain(getattr(self, setting.name))
            if not _is_allowed(value, hint, setting):
                raise InputError(f"{setting.name} must be {_allowed(hint, setting)}, not {value!r}.")
            object.__setattr__(self, setting.name, value)


def allowed_kinds(hint: Any) -> tuple[Any, ...]:
    """The types, or for a `Literal` the values, that a setting can have."""
    if get_origin(hint) is Literal:
        return get_args(hint)
    return tuple(each for part in get_args(hint) for each in allowed_kinds(part)) or (hint,)


def _plain(value: object) -> object:
    """NumPy's numbers and paths, as JSON can hold them."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    return value


def _is_allowed(value: Any, hint: Any, setting: Field[Any]) -> bool:
    kinds = allowed_kinds(hint)
    if type(value) not in (int, float):
        return type(value) in kinds or (isinstance(value, str) and value in kinds)
    limits = setting.metadata
    return (
        (type(value) in kinds or float in kinds)
        and -math.inf < value < math.inf
        and limits.get("least", -math.inf) <= value <= limits.get("most", math.inf)
        and value > limits.get("above", -math.inf)
    )


def _allowed(hint: Any, setting: Field[Any]) -> str:
    limits = " and ".join(f"{_BOUNDS[name]} {at:,}" for name, at in setting.metadata.items())
    return " or ".join(
        f"{_KINDS[kind]} ({limits})" if limits and kind in (int, float) else _KINDS.get(kind, repr(kind))
        for kind in allowed_kinds(hint)
    )


@dataclass(frozen=True)
class Answers:
    """One for every query, in order."""

    latitude: Array
    longitude: Array
    step: pl.Series  # which step of the method answered
    evidence: pl.Series

    @classmethod
    def none(cls) -> "Answers":
        return cls(np.empty(0), np.empty(0), pl.Series(dtype=pl.String), pl.Series(dtype=pl.String))

    def frame(self) -> pl.DataFrame:
        """The estimate and detail columns. The papers give no radius, so the nearest town is named."""
        names = gazetteer.load().describe(self.latitude, self.longitude, np.zeros(len(self.latitude)))
        return names.with_columns(
            pl.Series("estimated_latitude", self.latitude, pl.Float64).round(5),
            pl.Series("estimated_longitude", self.longitude, pl.Float64).round(5),
            **dict.fromkeys(("radius_km", "place_radius_km", "confidence"), pl.lit(None, pl.Float64)),
            estimated_by=self.step.cast(pl.String),
            evidence=self.evidence.cast(pl.String),
        ).select(*ESTIMATE_COLUMNS, pl.exclude(ESTIMATE_COLUMNS))


def named_tags(rows: int, row: Array, names: pl.Series, weight: Array) -> pl.Series:
    """For each row, the heaviest of the (row, name, weight) triples as one text, or null if it has none.

    >>> named_tags(2, np.array([1, 1]), pl.Series(["tram", "lisboa"]), np.array([0.5, 2.0])).to_list()
    [None, 'lisboa, tram']
    """
    named = (
        pl.DataFrame({"row": row, "name": names, "weight": weight})
        .sort("row", "weight", "name", descending=[False, True, False])
        .group_by("row", maintain_order=True)
        .agg(pl.col("name").head(TAGS_SHOWN))
    )
    texts = pl.repeat(None, rows, dtype=pl.String, eager=True)
    return texts.scatter(named["row"], named["name"].list.join(", ")) if named.height else texts


_Settings = TypeVar("_Settings", bound=MethodSettings)


class PaperMethod(ABC, Generic[_Settings, _Learned]):
    """A subclass sets `name`, `Settings` and `Learned`, and writes `learn` and `answer`."""

    name: ClassVar[str]
    Settings: ClassVar[type[MethodSettings]]
    Learned: ClassVar[type[Any]]  # a record of arrays, as `write_record` takes
    capabilities = Capabilities()

    def __init__(self, settings: _Settings, learned: _Learned) -> None:
        self.settings = settings
        self.learned = learned

    @classmethod
    def settings_class(cls) -> type[MethodSettings]:
        return cls.Settings

    @property
    def has_pictures(self) -> bool:
        return self.capabilities.needs_pixels

    @classmethod
    @abstractmethod
    def learn(cls, batches: Iterable[pl.DataFrame], settings: _Settings) -> _Learned:
        """One pass over the training items."""

    @abstractmethod
    def answer(self, queries: pl.DataFrame, given: pl.DataFrame) -> Answers:
        """Place at least one query. `given` are the rows beside them that have a position."""

    @classmethod
    def fit(cls, batches: Iterable[pl.DataFrame], **settings: Any) -> Self:
        chosen: Any = cls.Settings(**settings)
        return cls(chosen, cls.learn(batches, chosen))

    def place(self, queries: pl.DataFrame, given: pl.DataFrame, request: Request) -> pl.DataFrame:
        """These methods answer every row, whatever `always` says."""
        return (self.answer(queries, given) if queries.height else Answers.none()).frame()

    def with_context(
        self, given: Iterable[pl.DataFrame], request: Request, resources: Resources | None = None
    ) -> Self:
        raise InputError(f"{self.name} cannot add rows to what it has learned.")

    def write(self, folder: Path) -> None:
        (folder / "settings.json").write_text(json.dumps(asdict(self.settings), indent=1), encoding="utf-8")
        write_record(folder / "learned", self.learned)

    @classmethod
    def read(cls, folder: Path) -> Self:
        settings: Any = cls.Settings(**json.loads((folder / "settings.json").read_bytes()))
        return cls(settings, read_record(folder / "learned", cls.Learned))


@dataclass(frozen=True, kw_only=True)
class AccuracySettings(MethodSettings):
    min_accuracy: int = bounded(16, least=1, most=16)


def accurate_enough(batches: Iterable[pl.DataFrame], min_accuracy: int) -> Iterator[pl.DataFrame]:
    """A row whose accuracy is unknown is kept."""
    rows = used = 0
    for items in batches:
        kept = items.filter(pl.col("accuracy").fill_null(min_accuracy) >= min_accuracy)
        rows += items.height
        used += kept.height
        yield kept
    if not used:
        raise InputError(f"No row has an accuracy of {min_accuracy} or more. Set min_accuracy lower.")
    if used < rows:
        message = (
            f"Left out {rows - used:,} of {rows:,} rows for an accuracy below min_accuracy={min_accuracy}."
        )
        logger.warning(message)
