"""YFCC100M, with 23 or 25 columns of URL-encoded fields."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array, frozen, inlined, kernel
from wherefrom.formats.lines import from_epoch
from wherefrom.formats.streams import Block, with_plain_breaks
from wherefrom.formats.table import Table, at_line

_TEXTS = ("nickname", "camera", "title", "description")
_LISTS = ("tags", "machine_tags")
_AFTER_ID = (
    *("owner", "nickname", "taken", "uploaded", "camera", "title", "description", *_LISTS),
    *("longitude", "latitude", "accuracy", "page_url", "download_url", "licence", "licence_url"),
    *("server", "farm", "secret", "original_secret", "extension", "marker"),
)

PLAIN, ENCODED, ENCODED_LIST = 0, 1, 2

# Decoded text may hold tabs, commas and line breaks, so these control characters take their roles.
_NEXT_ITEM, _NEXT_ROW, _NEXT_FIELD = 0x1D, 0x1E, 0x1F
_TAB, _NEWLINE, _SPACE, _PERCENT, _PLUS, _COMMA = b"\t\n %+,"
_NOT_HEX = 16
_HEX = frozen(
    np.array(
        [int(c, 16) if c in "0123456789abcdefABCDEF" else _NOT_HEX for c in map(chr, range(256))], np.uint8
    )
)


def parse_yfcc(blocks: Iterable[Block], opening: tuple[str, ...]) -> Iterator[Table]:
    """`opening` names the columns before the owner, in which the two layouts differ."""

    kinds = dict.fromkeys(_TEXTS, ENCODED) | dict.fromkeys(_LISTS, ENCODED_LIST)
    fields, first = {name: kinds.get(name, PLAIN) for name in (*opening, *_AFTER_ID)}, 1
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


def decode_lines(data: bytes, fields: dict[str, int]) -> tuple[pl.DataFrame, Array]:
    """A row for each line, and its count of fields: 0 if it is blank. A wrong count leaves the row null.

    `fields` gives each field's name and kind, and `data` ends in a line break.
    """
    counts = np.empty(data.count(b"\n"), np.int64)
    # The header fixes the width, and a line that is too short grows to it.
    header = (chr(_NEXT_FIELD).join(fields) + chr(_NEXT_ROW)).encode()
    out = np.empty(len(header) + len(data) + len(counts) * len(fields), np.uint8)
    out[: len(header)] = np.frombuffer(header, np.uint8)
    kinds = np.array(list(fields.values()), np.uint8)
    end = _decode(np.frombuffer(data, np.uint8), kinds, _HEX, out, len(header), counts)
    frame = pl.read_csv(
        out[:end].tobytes(),
        separator=chr(_NEXT_FIELD),
        eol_char=chr(_NEXT_ROW),
        quote_char=None,
        infer_schema=False,
        encoding="utf8-lossy",
    )
    lists = [name for name, kind in fields.items() if kind == ENCODED_LIST]
    return frame.with_columns(pl.col(lists).str.split(chr(_NEXT_ITEM))), counts


@kernel
def _decode(data: Array, kinds: Array, hexes: Array, out: Array, end: int, counts: Array) -> int:
    at = 0
    for line in range(len(counts)):
        row_start, count, filled = end, 0, False
        while True:
            kind = kinds[count] if count < len(kinds) else PLAIN
            field_start = end
            at, end = _copy_field(data, at, kind, hexes, out, end)
            filled |= end > field_start
            out[end] = _NEXT_FIELD
            at, end, count = at + 1, end + 1, count + 1
            if data[at - 1] == _NEWLINE:
                break
        if count != len(kinds):
            end = row_start + len(kinds)
            out[row_start:end] = _NEXT_FIELD
        out[end - 1] = _NEXT_ROW
        counts[line] = count if filled else 0
    return end


@inlined
def _copy_field(data: Array, at: int, kind: int, hexes: Array, out: Array, end: int) -> tuple[int, int]:
    """Where the field ends in `data`, and in `out`."""
    start = end
    while True:
        byte = data[np.uint64(at)]
        if byte <= _COMMA:  # every byte that needs care is
            if byte == _TAB or byte == _NEWLINE:  # noqa: SIM109 (a tuple would be slower)
                break
            if kind != PLAIN and byte == _PLUS:
                byte = np.uint8(_SPACE)
            elif kind != PLAIN and byte == _PERCENT:
                if hexes[data[at + 1]] != _NOT_HEX and hexes[data[at + 2]] != _NOT_HEX:
                    byte = np.uint8(hexes[data[at + 1]] * 16 + hexes[data[at + 2]])
                    at += 2
            elif kind == ENCODED_LIST and byte == _COMMA:
                if end > start and out[end - 1] != _NEXT_ITEM:
                    out[end] = _NEXT_ITEM
                    end += 1
                at += 1
                continue
            if _NEXT_ITEM <= byte <= _NEXT_FIELD:
                byte = np.uint8(_SPACE)
        out[np.uint64(end)] = byte
        at, end = at + 1, end + 1
    return at, end - 1 if end > start and out[end - 1] == _NEXT_ITEM else end
