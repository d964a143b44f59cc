"""The report's contents in order, and its folder."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from matplotlib import style

from wherefrom.evaluation.report import PAGE_NAME, curves, markup, measured, paper_tables, run_tables
from wherefrom.evaluation.report.error_map import error_map
from wherefrom.evaluation.report.table import Table
from wherefrom.evaluation.results import Comparison
from wherefrom.formats.formulas import without_formulas
from wherefrom.storage.atomic import replacing_folder
from wherefrom.storage.folders import seal_folder


def write_report(comparison: Comparison, path: str | os.PathLike[str], *, overwrite: bool) -> None:
    with replacing_folder(Path(path), overwrite=overwrite) as draft:
        with style.context(["default", {"text.parse_math": False}]):  # whatever the user's own style is
            page = markup.page("wherefrom report", _Report(comparison, draft).body())
        (draft / PAGE_NAME).write_text(page, encoding="utf-8")
        seal_folder(draft, kind="report")


class _Report:
    """Writes each CSV file as it makes the part of the page that shows it."""

    def __init__(self, comparison: Comparison, folder: Path) -> None:
        self._comparison, self._folder = comparison, folder

    def body(self) -> Iterator[str]:
        comparison = self._comparison
        yield from _opening(comparison)
        yield markup.element("h2", "Accuracy")
        yield from self._tables(measured.accuracy(comparison))
        yield from self._curves()
        yield from self._tables(measured.differences(comparison))
        yield markup.element("h2", "Where the errors are")
        yield self._map()
        yield markup.element("h2", "The papers' tables")
        for pair in (paper_tables.data_tables(comparison), *paper_tables.accuracy_tables(comparison)):
            yield markup.side_by_side(*self._tables(*pair))
        for heading, table in (("Radii", measured.radii(comparison)), ("Cost", measured.costs(comparison))):
            if table:
                yield markup.element("h2", heading)
                yield from self._tables(table)
        yield markup.element("h2", "This run")
        yield from self._tables(run_tables.run(comparison), run_tables.inputs(comparison))

    def _tables(self, *tables: Table | None) -> Iterator[str]:
        for table in filter(None, tables):
            self._write(table)
            yield markup.table(table)

    def _curves(self) -> Iterator[str]:
        for draw, title, note in (
            (curves.share_within, "Cumulative share by radius", "As in IRISA's Figure 1. Higher is better."),
            (curves.errors_above, "Errors above a distance", "As in Tavares's Figure 1. Lower is better."),
        ):
            table, figure = draw(self._comparison)
            self._write(table)
            yield markup.picture(title, curves.as_svg(figure), "image/svg+xml", note, table.name)

    def _map(self) -> str:
        errors = (
            pl.Series(f"{n} km", r.error_km, nan_to_null=True) for n, r in self._comparison.results.items()
        )
        rows = without_formulas(self._comparison.rows.select("id", *errors))
        headers = _defused(rows.columns)
        rows.rename(dict(zip(rows.columns, headers, strict=True))).write_csv(
            self._folder / "errors.csv", float_precision=4
        )
        image, outside = error_map(self._comparison)
        note = (
            "A dot stands for the test rows truly taken there, and is larger for more. No answer counts as "
            f"the largest error. {f'Rows beyond the edges: {outside:,}. ' if outside else ''}"
            "Outlines: Natural Earth."
        )
        return markup.picture("Median error by true position", image, "image/png", note, "errors")

    def _write(self, table: Table) -> None:
        with (self._folder / f"{table.name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(map(_defused, table.csv_rows()))


def _defused(cells: list[str]) -> list[str]:
    return without_formulas(pl.DataFrame({"cell": cells}))["cell"].to_list()


def _opening(comparison: Comparison) -> Iterator[str]:
    training = comparison.training
    scored = f"Scored on {len(comparison.rows):,} test rows"
    if training is None:
        yield markup.element("p", f"{scored}. Whether their owners were also in the training is not known.")
    elif not (training.owners and comparison.test.owners):
        unknown = (
            "Owners are not given, so the same people may be on both sides, which flatters every method."
        )
        yield markup.element("p", f"{scored}, after training on {training.rows:,}. {unknown}")
    else:
        apart = "" if comparison.shared_owners else " No owner is on both sides."
        yield markup.element("p", f"{scored}, after training on {training.rows:,}.{apart}")
    if comparison.sharing_warning:
        yield markup.element("p", comparison.sharing_warning.replace("`", '"'), "warning")
    for method, reason in comparison.failures.items():
        yield markup.element("p", f"{method} failed, and is left out: {reason}", "warning")
