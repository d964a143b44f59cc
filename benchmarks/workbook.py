"""python -m benchmarks.workbook: Excel to Excel at the usual size and ten times it, and with a stray cell."""

import tempfile
from pathlib import Path

from xlsxwriter import Workbook

from benchmarks import timing

USUAL_ROWS = 5_000
_PLACES = ("Lisboa", "Kyoto", "Oslo", "Cusco", "Nairobi")


def make(path: Path, rows: int, stray: str | None) -> None:
    with Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "title", "tags", "shelf", "price"])
        for row in range(1, rows + 1):
            sheet.write_row(row, 0, [row, f"Print {row}", _PLACES[row % len(_PLACES)], row % 40, row / 7])
        if stray:
            sheet.write(stray, " ")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.xlsx"), Path(folder, "out.xlsx")
        for rows, stray in (
            (2, None),
            (2, "XFD5000"),
            (2, "XFD50000"),
            (USUAL_ROWS, None),
            (10 * USUAL_ROWS, None),
            (10 * USUAL_ROWS, "XFD1048576"),
        ):
            make(source, rows, stray)
            cost = timing.wherefrom("locate", source, "-o", output, "--overwrite")
            print(f"{rows:,} rows{f', a space in {stray}' if stray else ''}: {cost}")
