"""What the published methods share: settings, saving, loading and the shape of their answers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import polars as pl

from wherefrom.papers.answers import Answers
from wherefrom.papers.settings import MethodSettings
from wherefrom.storage.records import read_record, write_record

_Settings = TypeVar("_Settings", bound=MethodSettings)
_Learned = TypeVar("_Learned")


class PaperMethod(ABC, Generic[_Settings, _Learned]):
    """A subclass sets `name`, `Settings` and `Learned`, and writes `learn` and `answer`."""

    name: ClassVar[str]
    Settings: ClassVar[type[MethodSettings]]
    Learned: ClassVar[type[Any]]  # a record of arrays, as `write_record` takes
    reads_only_tags: ClassVar[bool] = True
    implies_pixels: ClassVar[bool] = False

    def __init__(self, settings: _Settings, learned: _Learned) -> None:
        self.settings = settings
        self.learned = learned

    @property
    def uses_pixels(self) -> bool:
        """Whether this model looks at the pictures of the rows that it places."""
        return self.implies_pixels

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

    def place(self, items: pl.DataFrame, *, always: bool) -> pl.DataFrame:
        """These methods answer every row, whatever `always` says."""
        unplaced = items["latitude"].is_null()
        if not unplaced.any():
            return Answers.none().frame()
        return self.answer(items.filter(unplaced), items.filter(~unplaced)).frame()

    def write(self, folder: Path) -> None:
        (folder / "settings.json").write_text(json.dumps(asdict(self.settings), indent=1), encoding="utf-8")
        write_record(folder / "learned", self.learned)

    @classmethod
    def read(cls, folder: Path) -> Self:
        settings: Any = cls.Settings(**json.loads((folder / "settings.json").read_bytes()))
        return cls(settings, read_record(folder / "learned", cls.Learned))
