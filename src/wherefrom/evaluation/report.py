"""The report: its page, its figures and its CSV files."""

import base64
import csv
import io
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from itertools import cycle
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from wherefrom.core.sphere import FARTHEST_KM
from wherefrom.evaluation import report_tables
from wherefrom.evaluation.report_tables import Cell, Number, Table, percent, texts
from wherefrom.evaluation.results import PAGE_NAME, Measurements
from wherefrom.formats.table import without_formulas
from wherefrom.maps.page import country_rings
from wherefrom.pipeline.methods import DEFAULT_METHOD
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
                share_within,
                "Cumulative share by radius",
                "As in IRISA's Figure 1. Higher is better.",
            ),
            (
                errors_above,
                "Errors above a distance",
                "As in Tavares's Figure 1. Lower is better.",
            ),
        ):
            table, figure = draw(self._comparison)
            self._write(table)
            yield picture(title, as_svg(figure), "image/svg+xml", note, table.name)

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


# 10 m to 20,000 km, in even steps on a log axis that include every power of ten.
_STEPS_A_DECADE = 20
DISTANCES_KM = np.round(10.0 ** (np.arange(-2 * _STEPS_A_DECADE, 87) / _STEPS_A_DECADE), 4)

# Colour, dash and marker all change, so that lines can be told apart when they overlap, or in grey.
_COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #7b3294 #8c510a #e7298a #66a61e #777777"
_DASHES = ("-", (0, (5, 1.5)), (0, (1.5, 1.2)))
_MARKERS = "os^DvPX<>*hp"
_MARKER_STEP = 12

_plain_numbers = FuncFormatter(lambda value, _: f"{value:,.10g}")

_STRAY_SHARE = 0.005  # at each edge, so that a few far rows do not shrink the rest to a dot
_MARGIN = 1.16
_LEAST_DEGREES = 0.05
_WIDTH_TO_HEIGHT = 1.9

_EDGES_KM = (0.1, 1, 10, 100, 1_000)
_MAP_COLOURS = ListedColormap(["#253494", "#2c7fb8", "#7fcdbb", "#fdd049", "#f1771f", "#a50f15"])
_SCALE = BoundaryNorm(_EDGES_KM, _MAP_COLOURS.N, extend="both")
_INCHES, _DOTS_AN_INCH = 11, 150
_CELLS_AN_INCH = 16
_SPARSE_CELLS = 60


def errors_above(comparison: Measurements) -> tuple[Table, Figure]:
    rows = len(comparison.rows)
    counts = {name: rows - below for name, below in _counts_below(comparison).items()}
    table = _table("tavares-figure-1", {name: list(map(Number, line)) for name, line in counts.items()})
    figure, axes = _lines({name: np.where(line > 0, line, np.nan) for name, line in counts.items()})
    axes.set_ylim(0.8 * max(rows / 1_000, 1), rows * 1.3)  # the last few rows would flatten the rest
    axes.set(yscale="log", xlabel="Error (km)", ylabel="Rows with at least this error")
    axes.yaxis.set(major_formatter=_plain_numbers, minor_formatter=NullFormatter())
    return table, figure


def share_within(comparison: Measurements) -> tuple[Table, Figure]:
    shares = {name: below / len(comparison.rows) for name, below in _counts_below(comparison).items()}
    table = _table("irisa-figure-1", {name: list(map(percent, line)) for name, line in shares.items()})
    figure, axes = _lines({name: 100 * line for name, line in shares.items()})
    axes.set(ylim=(-1, 101), xlabel="Radius (km)", ylabel="Rows placed within the radius (%)")
    return table, figure


def as_svg(figure: Figure) -> bytes:
    from matplotlib import rc_context

    image = io.BytesIO()
    with rc_context({"svg.hashsalt": "wherefrom"}):  # or ids are random
        figure.savefig(image, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return image.getvalue()


def _counts_below(comparison: Measurements) -> dict[str, NDArray[Any]]:
    """NaN sorts last, so no answer is above every distance."""
    return {n: np.searchsorted(np.sort(r.error_km), DISTANCES_KM) for n, r in comparison.results.items()}


def _table(name: str, columns: Mapping[str, list[Number]]) -> Table:
    distances = [Number(km, 4) for km in DISTANCES_KM]
    return Table(name, name, ["km", *columns], list(zip(distances, *columns.values(), strict=True)))


def _lines(lines: Mapping[str, NDArray[Any]]) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    axes = figure.subplots()
    styles = zip(cycle(_COLOURS.split()), cycle(_DASHES), cycle(_MARKERS))
    for number, (name, line) in enumerate(lines.items()):
        if name == DEFAULT_METHOD:
            axes.plot(DISTANCES_KM, line, label=name, color="black", linewidth=2.4, zorder=3)
            continue
        colour, dash, marker = next(styles)
        every = (number % _MARKER_STEP, _MARKER_STEP)
        look: dict[str, Any] = {"color": colour, "linestyle": dash, "marker": marker, "markevery": every}
        axes.plot(DISTANCES_KM, line, label=name, linewidth=1.4, markersize=5, **look)
    axes.set(xscale="log", xlim=(DISTANCES_KM[0], DISTANCES_KM[-1]))
    axes.xaxis.set_major_formatter(_plain_numbers)
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False, handlelength=3.5, labelspacing=0.7)
    return figure, axes


@dataclass(frozen=True)
class Viewport:
    """In degrees. `east` is above `west`, and so above 180 when the map crosses the antimeridian."""

    west: float
    east: float
    south: float
    north: float

    @classmethod
    def around(cls, latitude: NDArray[Any], longitude: NDArray[Any]) -> Self:
        south, north = _bulk(latitude)
        west, east = min(
            _bulk(longitude), _bulk(longitude % 360), key=lambda ends: round(ends[1] - ends[0], 6)
        )
        if east - west > 180:
            west, east = _bulk(longitude)
        # A degree of longitude is shorter away from the equator.
        stretch = _WIDTH_TO_HEIGHT / max(math.cos(math.radians((south + north) / 2)), 0.2)
        height = _MARGIN * max(north - south, (east - west) / stretch, _LEAST_DEGREES)
        return cls(*_span(west, east, height * stretch, 360, wraps=True), *_span(south, north, height, 180))

    def unwrapped(self, longitude: NDArray[Any]) -> NDArray[Any]:
        """Longitudes as this map counts them."""
        return np.asarray((longitude - self.west) % 360 + self.west)


def _bulk(values: NDArray[Any]) -> tuple[float, float]:
    ordered, strays = np.sort(values), int(len(values) * _STRAY_SHARE)
    return float(ordered[strays]), float(ordered[-1 - strays])


def _span(low: float, high: float, size: float, whole: float, *, wraps: bool = False) -> tuple[float, float]:
    if size >= whole:
        return -whole / 2, whole / 2
    start = (low + high - size) / 2
    if not wraps:
        start = min(max(start, -whole / 2), whole / 2 - size)
    return start, start + size


def error_map(comparison: Measurements) -> tuple[bytes, int]:
    """A PNG, and how many rows lie beyond its edges."""
    latitude, longitude = (comparison.rows[axis].to_numpy() for axis in ("latitude", "longitude"))
    view = Viewport.around(latitude, longitude)
    points = pl.DataFrame({"x": view.unwrapped(longitude), "y": latitude})
    shown = (points["x"] <= view.east) & points["y"].is_between(view.south, view.north)
    across = min(len(comparison.results), 2)
    down = math.ceil(len(comparison.results) / across)
    inches = _INCHES / across
    figure = Figure(figsize=(_INCHES, down * (inches / _WIDTH_TO_HEIGHT + 0.25) + 0.8), layout="constrained")
    land = _land(view, pixels=inches * _DOTS_AN_INCH)
    for number, (name, result) in enumerate(comparison.results.items(), 1):
        axes = figure.add_subplot(down, across, number)
        _draw_base(axes, view, land)
        axes.set_title(name, loc="left", fontsize=11)
        errors = points.with_columns(error=np.nan_to_num(result.error_km, nan=FARTHEST_KM)).filter(shown)
        cells = median_by_cell(errors, view, across=inches * _CELLS_AN_INCH)
        rows = cells["rows"].to_numpy()
        size = (12 + 70 * np.sqrt(rows / rows.max())) * (3 if len(cells) < _SPARSE_CELLS else 1)
        colour = _MAP_COLOURS(_SCALE(cells["error"].to_numpy()))
        axes.scatter(cells["x"], cells["y"], size, colour, edgecolors="white", linewidths=0.4)
    key = ScalarMappable(_SCALE, _MAP_COLOURS)
    bar: dict[str, Any] = {
        "location": "top",
        "extendrect": True,
        "extendfrac": "auto",
        "shrink": 0.5,
        "aspect": 35,
        "pad": 0.04 / down,
    }
    figure.colorbar(key, ax=figure.axes, label="Median error (km)", format=_plain_numbers, **bar)
    return _as_png(figure), int((~shown).sum())


def median_by_cell(errors: pl.DataFrame, view: Viewport, *, across: float) -> pl.DataFrame:
    """A dot a cell, so that the picture's size does not grow with the rows. Small dots come last, on top."""
    width, height = (view.east - view.west) / across, (view.north - view.south) * _WIDTH_TO_HEIGHT / across
    return (
        errors.group_by(column=pl.col("x") // width, row=pl.col("y") // height)
        .agg(pl.col("x", "y").mean(), pl.col("error").median(), rows=pl.len())
        .sort("rows", "column", "row", descending=True)
    )


def _land(view: Viewport, *, pixels: float) -> list[NDArray[Any]]:
    """The rings in view, without the points that share a pixel."""
    pixel = (view.east - view.west) / pixels
    rings = []
    for ring in country_rings():
        (west, south), (east, north) = ring.min(axis=0), ring.max(axis=0)
        if north < view.south or south > view.north or max(east - west, north - south) < pixel:
            continue
        moved = np.diff(ring // pixel, axis=0, prepend=np.nan).any(axis=1)
        turns = (turn for turn in (-360, 0, 360) if west + turn < view.east and east + turn > view.west)
        rings += [ring[moved] + (turn, 0) for turn in turns]
    return rings


def _draw_base(axes: Axes, view: Viewport, land: list[NDArray[Any]]) -> None:
    axes.add_collection(PolyCollection(land, facecolors="#f7f6f2", edgecolors="#a9adb0", linewidths=0.35))
    axes.set(xlim=(view.west, view.east), ylim=(view.south, view.north), facecolor="#e3ebf0")
    axes.set_box_aspect(1 / _WIDTH_TO_HEIGHT)
    for axis, sides in ((axes.xaxis, "EW"), (axes.yaxis, "NS")):
        axis.set(major_locator=MaxNLocator(5, steps=[1, 2, 3, 5, 6, 10]), major_formatter=_degrees(sides))
    axes.tick_params(labelsize=7, colors="#666666", length=2)
    axes.spines[:].set_color("#bbbbbb")


def _degrees(sides: str) -> FuncFormatter:
    def label(value: float, _: object) -> str:
        value = round((float(value) + 180) % 360 - 180, 4)
        return f"{abs(value):g}°{sides[value < 0] if value % 180 else ''}"

    return FuncFormatter(label)


def _as_png(figure: Figure) -> bytes:
    from PIL import Image

    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png", dpi=_DOTS_AN_INCH, pil_kwargs={"compress_level": 0})
    # A palette makes it a third of the size.
    Image.open(full).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(small, "png")
    return small.getvalue()
