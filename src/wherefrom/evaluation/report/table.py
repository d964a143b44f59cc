"""A table that the page, a CSV file and the terminal all show, so that they cannot disagree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from wherefrom.evaluation.intervals import Interval


@dataclass(frozen=True)
class Number:
    value: float | None
    decimals: int = 0
    interval: Interval | None = None

    def texts(self, *, grouped: bool) -> list[str]:
        """The value, and then the ends of its interval if it has one."""
        return [self._text(value, grouped) for value in (self.value, *(self.interval or ()))]

    def _text(self, value: float | None, grouped: bool) -> str:
        if value is None:
            return ""
        return "inf" if math.isinf(value) else f"{value:z{',' if grouped else ''}.{self.decimals}f}"


Cell: TypeAlias = str | Number


@dataclass(frozen=True)
class Table:
    """`name` is that of its CSV file. A `published` table holds a paper's own figures."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    published: bool = False

    def csv_rows(self) -> list[list[str]]:
        """With the header. An interval's ends get columns of their own."""
        header = [
            name + end
            for name, cell in zip(self.header, self.rows[0], strict=True)
            for end in ("", " low", " high")[: len(texts(cell))]
        ]
        return [header, *([text for cell in row for text in texts(cell)] for row in self.rows)]

    def as_text(self) -> str:
        """In aligned columns, without intervals."""
        lines = [self.header, *([texts(cell, grouped=True)[0] or "-" for cell in row] for row in self.rows)]
        first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
        return "\n".join(
            "  ".join([line[0].ljust(first), *map(str.rjust, line[1:], others)]) for line in lines
        )


def texts(cell: Cell, *, grouped: bool = False) -> list[str]:
    return [cell] if isinstance(cell, str) else cell.texts(grouped=grouped)


def percent(share: float | None, interval: Interval | None = None) -> Number:
    return Number(
        None if share is None else 100 * share, 2, interval and (100 * interval[0], 100 * interval[1])
    )
