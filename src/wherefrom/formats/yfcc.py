"""YFCC100M, with 23 or 25 columns."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from wherefrom.formats.blocks import Block, with_plain_breaks
from wherefrom.formats.lines import from_epoch, mostly_match
from wherefrom.formats.table import Table, at_line

_TEXTS = ("nickname", "camera", "title", "description")
_LISTS = ("tags", "machine_tags")
_AFTER_ID = (
    *("owner", "nickname", "taken", "uploaded", "camera", "title", "description", *_LISTS),
    *("longitude", "latitude", "accuracy", "page_url", "download_url", "licence", "licence_url"),
    *("server", "farm", "secret", "original_secret", "extension", "marker"),
)


class _Layout:
    def __init__(self, opening: tuple[str, ...], opening_pattern: str) -> None:
        self._names = (*opening, *_AFTER_ID)
        self._pattern = rf"{opening_pattern}\t[^\t]*(?:\t[^\t]*){{2}}\t[0-9]*(?:\t[^\t]*){{18}}"

    def recognise(self, head: str) -> bool:
        return mostly_match(head, self._pattern)

    def parse(self, blocks: Iterable[Block]) -> Iterator[Table]:
        from wherefrom.formats.url_decoding import ENCODED, ENCODED_LIST, PLAIN, decode_lines

        kinds = dict.fromkeys(_TEXTS, ENCODED) | dict.fromkeys(_LISTS, ENCODED_LIST)
        fields, first = {name: kinds.get(name, PLAIN) for name in self._names}, 1
        for block in blocks:
            data, notes = _utf8(block)
            frame, counts = decode_lines(data, fields)
            problems = [
                at_line(
                    block.name, first + row, f"{counts[row]} fields, not {len(fields)}; the row is left empty"
                )
                for row in np.flatnonzero((counts != len(fields)) & (counts > 0)).tolist()
            ]
            lines = pl.Series("line", np.flatnonzero(counts) + first)
            frame = frame if counts.all() else frame.filter(counts > 0)
            yield Table(_interpreted(frame), block.name, lines, notes + problems)
            first += len(counts)


def _utf8(block: Block) -> tuple[bytes, list[str]]:
    """The published files are ASCII with plain line breaks, and are spared two copies."""
    if block.data.isascii() and block.data.endswith(b"\n") and b"\r" not in block.data:
        return block.data, []
    return with_plain_breaks(block.text).encode(), block.decoded.notes


def _interpreted(frame: pl.DataFrame) -> pl.DataFrame:
    # Some copies write a missing position as (-1, -1), and give it an accuracy.
    is_placeholder = pl.all_horizontal(
        pl.col("longitude", "latitude").cast(pl.Float64, strict=False).eq_missing(-1)
    )
    return frame.with_columns(
        *(pl.when(~is_placeholder).then(name).alias(name) for name in ("longitude", "latitude", "accuracy")),
        uploaded=from_epoch(pl.col("uploaded")),
    )


NARROW = _Layout(("id",), "[0-9]+")
WIDE = _Layout(("line_number", "id", "hash"), r"[0-9]+\t[0-9]+\t[0-9a-fA-F]*")
