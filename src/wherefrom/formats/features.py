"""MediaEval Placing 2013's visual features: an id, then named blocks of numbers. Only `RGB` is read."""

import re
from collections.abc import Iterable, Iterator
from typing import NoReturn

import numpy as np
import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.blocks import Block
from wherefrom.formats.histograms import BINS, PEAK, Histograms, packed
from wherefrom.formats.lines import numbered_lines
from wherefrom.formats.table import at_line

_NAME = "(?:acc|bf|cedd|col|edgehistogram|fcth|ophist|gabor|jhist|jophist|scalablecolor|RGB|tamura)"
_OPENING = re.compile(rf"""^[^\s,;"]+[ \t]+{_NAME}(?: +\S+){{50}}""", re.MULTILINE)


def recognise(head: str) -> bool:
    return bool(_OPENING.search(head[:4096]))


def refuse_as_table(data: Iterable[Block]) -> NoReturn:
    raise InputError(
        f"{next(iter(data)).name} holds visual features, not rows. Give it as a file, together with the "
        "table that has the same ids."
    )


def parse(blocks: Iterable[Block]) -> Iterator[tuple[pl.Series, Histograms, list[str]]]:
    """For each block: the ids that have a histogram, those histograms, and the problems."""
    for block, lines, numbers in numbered_lines(blocks):
        values = _colour_values(lines)
        is_sound = np.isfinite(values).all(axis=1) & (values >= 0).all(axis=1) & values.any(axis=1)
        values = values[is_sound].astype(np.float64)
        problems = [
            at_line(block.name, number, f"no RGB block of {BINS} numbers; the line is skipped")
            for number in numbers.filter(~is_sound)
        ]
        levels = np.rint(values * PEAK / values.max(axis=1, keepdims=True))
        yield lines.filter(is_sound).str.extract(r"^(\S+)"), packed(levels), problems


def _colour_values(lines: pl.Series) -> np.ndarray:
    """A row for each line, with NaN in it if the block is missing, short or not all numbers."""
    pieces = pl.first().str.replace_all("\t", " ", literal=True).str.split(" RGB ")
    block = pl.when(pieces.list.len() > 1).then(pieces.list.last()).str.replace(rf" +{_NAME}(?: .*)?$", "")
    # The block opens with its length, which must not stand in for a lost value.
    cells = block.str.replace_all("  +", " ").str.replace(f"^ ?(?:RGB )?(?:{BINS} )?", "").str.split(" ")
    tails = lines.to_frame().lazy().select(cells.list.tail(BINS)).collect().to_series()
    is_whole = (tails.list.len() == BINS).fill_null(False)
    numbers = tails.filter(is_whole).explode(empty_as_null=False).cast(pl.Float32, strict=False)
    values = np.full((len(lines), BINS), np.nan, np.float32)
    values[is_whole.to_numpy()] = numbers.to_numpy().reshape(-1, BINS)
    return values
