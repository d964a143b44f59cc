"""The report's contents in order, as HTML, and its folder."""

import base64
import csv
import os
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from pathlib import Path

import polars as pl
from matplotlib import style

from wherefrom.evaluation import report_figures, report_tables
from wherefrom.evaluation.report_figures import error_map
from wherefrom.evaluation.report_tables import Cell, Table, texts
from wherefrom.evaluation.results import PAGE_NAME, Measurements
from wherefrom.formats.table import without_formulas
from wherefrom.storage.atomic import replacing_folder
from wherefrom.storage.manifest import seal_folder

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _html_page(title: str, body: Iterable[str]) -> str:
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<link rel="icon" href="data:,">',
            element("title", title),
            f"<style>\n{style}</style>\n<main>",
            element("h1", title),
            *body,
            "</main>\n</html>\n",
        ]
    )


def element(tag: str, text: str, kind: str = "") -> str:
    return f"<{tag}{f' class={kind!r}' if kind else ''}>{escape(text)}</{tag}>"


def _side_by_side(*parts: str) -> str:
    return f'<div class="pair">{"".join(parts)}</div>'


def _html_table(content: Table) -> str:
    kinds = ["" if isinstance(cell, str) else "number" for cell in content.rows[0]]
    header = "".join(element("th", name, kind) for name, kind in zip(content.header, kinds, strict=True))
    rows = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in content.rows)
    mark = element("span", "As published, not measured here", "mark") if content.published else ""
    return (
        f'<section id="{content.name}" class="{"published" if content.published else "measured"}">'
        f"<h3>{escape(content.title)} {mark}</h3>"
        f'<div class="scroll"><table><thead><tr>{header}</tr></thead><tbody>\n{rows}</tbody></table></div>'
        f"{_note(content.note, content.name)}</section>"
    )


def picture(title: str, image: bytes, media_type: str, note: str, csv_name: str) -> str:
    source = f"data:{media_type};base64,{base64.b64encode(image).decode()}"
    return (
        f'<section>{element("h3", title)}<img alt="{escape(title)}" src="{source}">'
        f"{_note(note, csv_name)}</section>"
    )


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return element("td", cell)
    value, *ends = texts(cell, grouped=True)
    return f'<td class="number">{value or "–"}{element("small", " to ".join(ends)) if ends else ""}</td>'


def _note(text: str, csv_name: str) -> str:
    return f'<p class="note">{escape(text)} <a href="{csv_name}.csv">{csv_name}.csv</a></p>'


def write_report(comparison: Measurements, path: str | os.PathLike[str], *, overwrite: bool) -> None:
    with replacing_folder(Path(path), overwrite=overwrite) as draft:
        with style.context(["default", {"text.parse_math": False}]):  # whatever the user's own style is
            page = _html_page("wherefrom report", _Report(comparison, draft).body())
        (draft / PAGE_NAME).write_text(page, encoding="utf-8")
        seal_folder(draft, kind="report")


class _Report:
    """Writes each CSV file as it makes the part of the page that shows it."""

    def __init__(self, comparison: Measurements, folder: Path) -> None:
        self._comparison, self._folder = comparison, folder

    def body(self) -> Iterator[str]:
        comparison = self._comparison
        yield from _opening(comparison)
        yield element("h2", "Accuracy")
        yield from self._tables(report_tables.accuracy(comparison))
        yield from self._curves()
        yield from self._tables(report_tables.differences(comparison))
        yield element("h2", "Where the errors are")
        yield self._map()
        yield element("h2", "The papers' tables")
        for pair in (report_tables.data_tables(comparison), *report_tables.accuracy_tables(comparison)):
            yield _side_by_side(*self._tables(*pair))
        for heading, table in (
            ("Radii", report_tables.radii(comparison)),
            ("Cost", report_tables.costs(comparison)),
        ):
            if table:
                yield element("h2", heading)
                yield from self._tables(table)
        yield element("h2", "This run")
        yield from self._tables(report_tables.run(comparison), report_tables.inputs(comparison))

    def _tables(self, *tables: Table | None) -> Iterator[str]:
        for table in filter(None, tables):
            self._write(table)
            yield _html_table(table)

    def _curves(self) -> Iterator[str]:
        for draw, title, note in (
            (
                report_figures.share_within,
                "Cumulative share by radius",
                "As in IRISA's Figure 1. Higher is better.",
            ),
            (
                report_figures.errors_above,
                "Errors above a distance",
                "As in Tavares's Figure 1. Lower is better.",
            ),
        ):
            table, figure = draw(self._comparison)
            self._write(table)
            yield picture(title, report_figures.as_svg(figure), "image/svg+xml", note, table.name)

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
        return picture("Median error by true position", image, "image/png", note, "errors")

    def _write(self, table: Table) -> None:
        with (self._folder / f"{table.name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(map(_defused, table.csv_rows()))


def _defused(cells: list[str]) -> list[str]:
    return without_formulas(pl.DataFrame({"cell": cells}))["cell"].to_list()


def _opening(comparison: Measurements) -> Iterator[str]:
    training = comparison.training
    scored = f"Scored on {len(comparison.rows):,} test rows"
    if training is None:
        yield element("p", f"{scored}. Whether their owners were also in the training is not known.")
    elif not (training.owners and comparison.test.owners):
        unknown = (
            "Owners are not given, so the same people may be on both sides, which flatters every method."
        )
        yield element("p", f"{scored}, after training on {training.rows:,}. {unknown}")
    else:
        apart = "" if comparison.shared_owners else " No owner is on both sides."
        yield element("p", f"{scored}, after training on {training.rows:,}.{apart}")
    if comparison.sharing_warning:
        yield element("p", comparison.sharing_warning.replace("`", '"'), "warning")
    for method, reason in comparison.failures.items():
        yield element("p", f"{method} failed, and is left out: {reason}", "warning")
