"""The papers' two curves of error, and a small map for each method."""

import io
import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Self

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from wherefrom.core.sphere import FARTHEST_KM
from wherefrom.evaluation.report_tables import Number, Table, percent
from wherefrom.evaluation.results import Measurements
from wherefrom.maps.page import country_rings
from wherefrom.pipeline.methods import DEFAULT_METHOD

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
