"""Giving items their colour histograms from feature files, by id."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.histograms import Histograms
from wherefrom.formats.reading import is_feature_file, read_features
from wherefrom.kernels import Array
from wherefrom.keys import KeyIndex, text_keys
from wherefrom.models.sources import Source
from wherefrom.problems import ProblemLog
from wherefrom.progress import progress
from wherefrom.storage.scratch import scratch_record


class FeatureFiles:
    """They are read once, into the scratch folder, since they come in any order and can outgrow memory."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = paths
        self._matches = 0

    def joined(self, items: pl.DataFrame) -> pl.DataFrame:
        index, row, histograms = self._stored
        found = index.lookup(text_keys(items["id"]))
        found[found >= 0] = row[found[found >= 0]]
        self._matches += int((found >= 0).sum())
        return items.with_columns(histograms.rows(found).cells())

    def report(self) -> None:
        """Once the rows have passed: files that matched nothing are most likely the wrong ones."""
        if not self._matches:
            raise InputError(
                f"No row has an id that is in the feature files ({', '.join(self.paths[:3])}). Check the "
                "files, and name the rows' ids with --column id=YOURS."
            )

    @cached_property
    def _stored(self) -> tuple[KeyIndex, Array, Histograms]:
        keys, size = [], sum(Path(path).stat().st_size for path in self.paths)
        with (
            ProblemLog() as log,
            progress("Reading features", size, in_bytes=True) as advance,
            scratch_record(Histograms) as record,
        ):
            for path in self.paths:
                for ids, histograms, problems in read_features(path, advance):
                    log.add(problems)
                    keys.append(text_keys(ids))
                    record.append(histograms)
            histograms = record.finished()
        distinct, row = np.unique(np.concatenate(keys), return_index=True)
        return KeyIndex.of(distinct), row, histograms


def set_features_apart(sources: "Sequence[Source]") -> "tuple[Sequence[Source], list[str]]":
    """The other sources, and the feature files. Alone, these stay, to be refused as tables."""
    others: list[Source] = []
    files: list[str] = []
    for source in sources:
        if isinstance(source, str | os.PathLike) and is_feature_file(os.fspath(source)):
            files.append(os.fspath(source))
        else:
            others.append(source)
    return (others, files) if others else (sources, [])
