"""The grammar of delimited text, and the mending of rows that break it."""

import re
from collections.abc import Iterator

import polars as pl

from wherefrom.items import Problem

LINE_BREAK = r"\r\n|\n|\r"
_QUOTED = r'"[^"]*(?:""[^"]*)*"'


class Grammar:
    """Patterns for one separator. Python and Polars read them alike."""

    def __init__(self, separator: str) -> None:
        self.separator = separator
        mark = rf"\x{ord(separator):02x}"
        strict_cell = rf'(?:{_QUOTED}|[^"{mark}\r\n]*)'
        self._strict_text = rf"^(?:{strict_cell}(?:{mark}|\r?\n))*$"
        # A record spans lines only when its quotes pair up, so that a stray one spoils a single line.
        cell = rf'(?: *{_QUOTED} *|[^"{mark}\r\n][^{mark}\r\n]*|)'
        self._record = rf"(?:{cell}(?:{mark}{cell})*|[^\r\n]*)(?:{LINE_BREAK})"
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
        mended, problems = [], []
        for row, record in zip(rows, records.gather(rows), strict=True):
            cells, faults = self._fit(record, width)
            mended.append(self.separator.join(map(_quote, cells)) + "\n")
            problems += [Problem(row, fault) for fault in faults]
        return records.scatter(rows, pl.Series(mended, dtype=pl.String)).str.join("").item(), problems

    def _unmerged(self, records: pl.Series, width: int) -> pl.Series:
        """Two stray quotes pair up and make one record of the rows from one to the other."""
        lines = records.str.count_matches(LINE_BREAK)
        separators = records.str.count_matches(self.separator, literal=True)
        suspects = ((lines > 1) & (separators >= max(2 * (width - 1), 1))).arg_true()
        pieces, start = [], 0
        for row, record in zip(suspects, records.gather(suspects), strict=True):
            rows = re.findall(rf"[^\r\n]*(?:{LINE_BREAK})", record)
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
