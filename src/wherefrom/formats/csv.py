"""CSV and TSV, and the mending of rows that break their grammar."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.media.sidecars import FINGERPRINT_PATTERN
from wherefrom.formats.streams import Block, with_plain_breaks
from wherefrom.formats.table import (
    ROWS_SEARCHED,
    Dialect,
    Table,
    at_line,
    defused,
    find_header,
    flatten,
    known_names,
    unique_names,
    without_formulas,
)
from wherefrom.items import ESTIMATE_COLUMNS, MAX_CELL_LENGTH, Problem

_LINE_BREAK = r"\r\n|\n|\r"
_QUOTED = r'"[^"]*(?:""[^"]*)*"'

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_SAMPLE_LENGTH = 256_000
_SEPARATOR_LINE = re.compile(rf'"?sep=([\t -~])"?[,;\t]*(?:{_LINE_BREAK})', re.IGNORECASE)
_FLICKR_OWNER = re.compile(r"\d@N\d\d")
_DECIMAL_COMMA = r"^\s*[-+−]?\d+,\d+\s*$"
# Beyond this an open quote is a stray one, and is not worth holding the rest of the file for.
_LONGEST_RECORD = 16 * MAX_CELL_LENGTH
_ROWS_WRITTEN_AT_ONCE = 200_000


class _Grammar:
    """Patterns for one separator. Python and Polars read them alike."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        mark = rf"\x{ord(separator):02x}"
        strict_cell = rf'(?:{_QUOTED}|[^"{mark}\r\n]*)'
        self._strict_text = rf"^(?:{strict_cell}(?:{mark}|\r?\n))*$"
        # A record spans lines only when its quotes pair up, so that a stray one spoils a single line.
        cell = rf'(?: *{_QUOTED} *|[^"{mark}\r\n][^{mark}\r\n]*|)'
        self._record = rf"(?:{cell}(?:{mark}{cell})*|[^\r\n]*)(?:{_LINE_BREAK})"
        self._unfinished = rf'(?:{cell}{mark})* *"[^"]*(?:""[^"]*)*$'
        self._cell = re.compile(rf"(?: *({_QUOTED}) *|([^{mark}]*)){mark}")

    def records(self, text: str) -> pl.Series:
        """The text's records, each with its line break."""
        return pl.Series([text]).str.extract_all(self._record).explode(empty_as_null=False)

    def unfinished_record(self, text: str) -> str:
        """The end of the text, from the record whose open quote more text could close."""
        if '"' not in text or self.is_strict(text.encode()):
            return ""
        records = pl.Series([text]).str.extract_all(f"{self._unfinished}|{self._record}")
        last = records.list.last()
        return str(last.item()) if last.str.contains(f"^{self._unfinished}").item() else ""

    def cells(self, record: str) -> list[str]:
        return [cell for cell, _ in self._scan(record)]

    def is_strict(self, utf8: bytes) -> bool:
        """Whether Polars' reader can be trusted with the text's quotes and line breaks."""
        return bool(pl.Series([utf8]).cast(pl.String).str.contains(self._strict_text).item())

    def mend(self, text: str, width: int) -> tuple[str, list[Problem]]:
        """The same records as strict text of at most `width` cells each, and the faults found."""
        records = self._unmerged(self.records(text), width).str.replace(r"\r$", "\n")
        separators = records.str.replace_all(_QUOTED, "").str.count_matches(self.separator, literal=True)
        rows = (~records.str.contains(self._strict_text) | (separators >= width)).arg_true()
        mended, problems, blank_rows = [], [], 0
        for row, record in zip(rows, records.gather(rows), strict=True):
            cells, faults = self._fit(record, width)
            line = self.separator.join(map(_quote, cells)) + "\n"
            # Line breaks in dropped cells become blank rows, so that later lines keep their numbers.
            lost = max(_count_lines(record) - _count_lines(line), 0)
            mended.append(line + "\n" * lost)
            problems += [Problem(row + blank_rows, fault) for fault in faults]
            blank_rows += lost
        return records.scatter(rows, pl.Series(mended, dtype=pl.String)).str.join("").item(), problems

    def _unmerged(self, records: pl.Series, width: int) -> pl.Series:
        """Two stray quotes pair up and make one record of the rows from one to the other."""
        lines = records.str.count_matches(_LINE_BREAK)
        separators = records.str.count_matches(self.separator, literal=True)
        suspects = ((lines > 1) & (separators >= max(2 * (width - 1), 1))).arg_true()
        pieces, start = [], 0
        for row, record in zip(suspects, records.gather(suspects), strict=True):
            rows = re.findall(rf"[^\r\n]*(?:{_LINE_BREAK})", record)
            if self._are_rows([line for line in rows if line.strip()], width):
                pieces += [records[start:row], pl.Series(rows)]
                start = row + 1
        return pl.concat([*pieces, records[start:]], rechunk=True)

    def _are_rows(self, lines: list[str], width: int) -> bool:
        """Each has the header's cells. Prose may too, but it has a space after its commas."""
        rows = [self.cells(line) for line in lines]
        if len(rows) < 2 or any(len(row) != width for row in rows):
            return False
        if any(cell.startswith(" ") for row in rows for cell in row[1:]):
            return False
        numbered = all(re.search(r"\d", row[0]) for row in rows)
        named = all(row[0].strip('" ') for row in rows) and len(rows) * (width - 1) >= 3
        return numbered or named or len(rows) * (width - 1) >= 6

    def _scan(self, record: str) -> Iterator[tuple[str, bool]]:
        """Each cell, and whether it opens a quote that it never closes."""
        for quoted, bare in self._cell.findall(record.rstrip("\r\n") + self.separator):
            unclosed = bare.startswith('"') and bare.count('"') % 2 == 1
            yield (quoted[1:-1].replace('""', '"') if quoted else bare), unclosed

    def _fit(self, record: str, width: int) -> tuple[list[str], list[str]]:
        scanned = list(self._scan(record))
        cells, faults = [cell for cell, _ in scanned], []
        if any(unclosed for _, unclosed in scanned):
            faults.append("a quote is never closed; it is read as part of the text")
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        if len(cells) > width:
            faults.append(
                f"{len(cells)} cells under {width} headers; the extra ones are kept in the last column. "
                f"Put quotes round text that contains {self.separator!r}"
            )
            cells[width - 1 :] = [self.separator.join(cells[width - 1 :])]
        return cells, faults


def _quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if cell else ""


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str]
    body_start: int
    fit: tuple[bool, int, float]
    """How well the separator suits the file; the greatest wins."""


def parse_delimited(blocks: Iterable[Block]) -> Iterator[Table]:
    blocks = iter(blocks)
    first = next(blocks)
    layout = _find_layout(first.text, first.name)
    if any(map(_FLICKR_OWNER.search, layout.header)):
        raise InputError(
            f"{first.name} has no header row, and is not laid out as YFCC100M or MediaEval published it. "
            "Use the original file, or add a header such as: id,owner,tags"
        )
    names, originals = unique_names(layout.header)
    # With one column, `Paris, Texas` is a cell whether or not it is quoted.
    grammar = _Grammar(layout.separator if len(names) > 1 else _NO_SEPARATOR)
    preamble = first.text[: layout.body_start]
    line, unfinished, dialect = _count_lines(preamble) + 1, "", None
    for block in chain([first], blocks):
        body = block.text[layout.body_start :] if block is first else unfinished + block.text
        unfinished = "" if block.is_last else grammar.unfinished_record(body)
        if len(unfinished) > _LONGEST_RECORD:
            unfinished = ""
        body = body.removesuffix(unfinished)
        frame, faults = _read_body(body, grammar, names)
        line_count = _count_lines(body)
        lines = _line_numbers(frame, line, line_count)
        problems = [at_line(block.name, lines[fault.row], fault.message) for fault in faults]
        kept = _has_content(frame)
        dialect = dialect or Dialect(
            layout.separator,
            decimal_comma=layout.separator != "," and _uses_decimal_commas(frame),
            byte_order_mark=not block.decoded.plain_utf8,
            line_ending="\r\n" if preamble.endswith("\r\n") else "\n",
        )
        problems = block.decoded.notes + problems
        yield Table(frame, block.name, lines, problems, dialect, originals, lists_extracted=True).filter(kept)
        line += line_count


def _count_lines(text: str) -> int:
    return with_plain_breaks(text).count("\n")


def _find_layout(text: str, name: str) -> _Layout:
    declared = _SEPARATOR_LINE.match(text)
    start = declared.end() if declared else 0
    layouts = [_layout(text, start, separator) for separator in (declared[1] if declared else _SEPARATORS)]
    if not all(layouts):
        raise InputError(f"{name} is empty. It needs a header row, such as: id,tags")
    return max(filter(None, layouts), key=lambda layout: layout.fit)


def _layout(text: str, start: int, separator: str) -> _Layout | None:
    grammar = _Grammar(separator)
    records = grammar.records(text[start : start + _SAMPLE_LENGTH]).head(ROWS_SEARCHED).to_list()
    rows = [grammar.cells(record) for record in records]
    index = find_header(rows)
    if index is None:
        return None
    header, below = rows[index], rows[index:]
    known = known_names(header)
    regular = sum(len(row) == len(header) for row in below) / len(rows) if len(header) > 1 else 0
    fit = (known > 0 and regular > 0, known, regular)
    return _Layout(separator, header, start + sum(map(len, records[: index + 1])), fit)


def _read_body(body: str, grammar: _Grammar, names: list[str]) -> tuple[pl.DataFrame, list[Problem]]:
    def parse(utf8: bytes) -> pl.DataFrame:
        # A header of our own fixes the width, whatever the first row holds.
        header = grammar.separator.join(map(str, range(len(names))))
        frame = pl.read_csv(f"{header}\n".encode() + utf8, separator=grammar.separator, infer_schema=False)
        frame.columns = names
        return frame

    if grammar.is_strict(utf8 := body.encode()):
        try:
            frame = parse(utf8)
            if '"' not in body or not _may_hold_rows(frame, grammar.separator):
                return frame, []
        except pl.exceptions.PolarsError:
            pass  # a row has too many cells
    mended, faults = grammar.mend(body, len(names))
    return parse(mended.encode()), faults


def _may_hold_rows(frame: pl.DataFrame, separator: str) -> bool:
    """Whether some cell could be several rows between two stray quotes."""
    mark = rf"\x{ord(separator):02x}"
    pattern = rf"[\r\n].*{mark}(?:[^ ]|$)|{mark}(?:[^ ].*)?[\r\n]"
    return bool(frame.select(pl.any_horizontal(pl.all().str.contains(pattern).any())).item())


def _line_numbers(frame: pl.DataFrame, first: int, line_count: int) -> pl.Series:
    lines = pl.int_range(first, first + pl.len())
    if line_count != frame.height:
        breaks = pl.sum_horizontal(pl.all().str.count_matches(_LINE_BREAK))
        lines += breaks.cum_sum() - breaks
    return frame.select(line=lines).to_series()


def _has_content(frame: pl.DataFrame) -> pl.Series:
    # In a file of one column, "" is the only way to write a row whose cell is empty.
    pattern = r"\S" if frame.width > 1 else r"\S|^$"
    return frame.select(pl.any_horizontal(pl.all().str.contains(pattern).fill_null(False))).to_series()


def _uses_decimal_commas(frame: pl.DataFrame) -> bool:
    return bool(frame.select(pl.any_horizontal(pl.all().str.contains(_DECIMAL_COMMA).any())).item())


def write_csv(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table) -> None:
    keeps_separator = template.dialect.separator == ";"
    dialect = (
        template.dialect if keeps_separator else replace(template.dialect, separator=",", decimal_comma=False)
    )
    _write(frames, stream, template, dialect)


def write_tsv(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table) -> None:
    _write(frames, stream, template, replace(template.dialect, separator="\t"))


def _write(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table, dialect: Dialect) -> None:
    def emit(rows: pl.DataFrame) -> None:
        text = rows.write_csv(
            include_header=False,
            separator=dialect.separator,
            line_terminator=dialect.line_ending,
            decimal_comma=dialect.decimal_comma,
            float_scientific=False,
        )
        stream.write(text.encode())

    if dialect.byte_order_mark:
        stream.write("\ufeff".encode())
    as_typed = _as_typed(template)
    for number, frame in enumerate(frames):
        if not number:
            headers = [[header or None for header in template.header_row(frame)]]
            schema = dict.fromkeys(frame.columns, pl.String)
            emit(without_formulas(pl.DataFrame(headers, schema, orient="row"), as_typed))
        flat = _defuse_media_rows(without_formulas(flatten(frame, template.lists_with_commas), as_typed))
        for rows in flat.iter_slices(_ROWS_WRITTEN_AT_ONCE):
            emit(rows)


def _as_typed(template: Table) -> frozenset[str]:
    """The columns that came from a CSV file, where a formula was one already."""
    if template.is_for_sharing:
        return frozenset()
    return frozenset(template.frame.columns).difference(ESTIMATE_COLUMNS, template.extracted)


def _defuse_media_rows(frame: pl.DataFrame) -> pl.DataFrame:
    """What was read from a media file is our addition, in whichever column it stands."""
    if frame.schema.get("fingerprint") != pl.String:
        return frame
    from_media, text = pl.col("fingerprint").str.contains(FINGERPRINT_PATTERN), pl.col(pl.String)
    return frame.with_columns(pl.when(from_media).then(defused(text)).otherwise(text))
