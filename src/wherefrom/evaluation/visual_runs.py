"""Leaving the visual runs out of a comparison whose rows have nothing to look at."""

import os
from collections.abc import Collection, Iterable, Iterator

import polars as pl

from wherefrom.errors import InputError
from wherefrom.evaluation.lineup import VISUAL_RUNS
from wherefrom.extras import require
from wherefrom.problems import logger

_PATHS_TRIED = 50  # of a batch: a catalogue may list file names without the files


class Sights:
    """The visual runs that some rows allow."""

    def __init__(self) -> None:
        self.runs: set[str] = set()

    def watched(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for items in batches:
            self.add(items)
            yield items

    def add(self, items: pl.DataFrame) -> None:
        paths = items["path"].drop_nulls()
        if any(map(os.path.isfile, paths.gather_every(len(paths) // _PATHS_TRIED + 1))):
            self.runs.update(VISUAL_RUNS)
        if items["histogram"].count():
            self.runs.add("tavares-colour")


def left_out(methods: Collection[str], named: Collection[str], allowed: Collection[str]) -> set[str]:
    """A method that was asked for by name always stays."""
    runs = {run for run in VISUAL_RUNS if run not in allowed}
    if "irisa-visual" in methods and "irisa-visual" not in (*runs, *named):
        try:
            require("visual", "irisa-visual")
        except InputError as error:
            logger.warning("Left out: %s", error)
            runs.add("irisa-visual")
    return {each for run in runs if run not in named for each in (run, *VISUAL_RUNS[run])} - set(named)
