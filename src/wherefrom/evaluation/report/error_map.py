"""A small map for each method: where the test rows are, coloured by how far off it was."""

import io
import math
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

from wherefrom.evaluation.report.curves import plain_numbers
from wherefrom.evaluation.report.viewport import WIDTH_TO_HEIGHT, Viewport
from wherefrom.evaluation.results import Comparison
from wherefrom.maps.outlines import country_rings
from wherefrom.sphere import FARTHEST_KM

_EDGES_KM = (0.1, 1, 10, 100, 1_000)
_COLOURS = ListedColormap(["#253494", "#2c7fb8", "#7fcdbb", "#fdd049", "#f1771f", "#a50f15"])
_SCALE = BoundaryNorm(_EDGES_KM, _COLOURS.N, extend="both")
_INCHES, _DOTS_AN_INCH = 11, 150
_CELLS_AN_INCH = 16
_SPARSE_CELLS = 60


def error_map(comparison: Comparison) -> tuple[bytes, int]:
    """A PNG, and how many rows lie beyond its edges."""
    latitude, longitude = (comparison.rows[axis].to_numpy() for axis in ("latitude", "longitude"))
    view = Viewport.around(latitude, longitude)
    points = pl.DataFrame({"x": view.unwrapped(longitude), "y": latitude})
    shown = (points["x"] <= view.east) & points["y"].is_between(view.south, view.north)
    across = min(len(comparison.results), 2)
    down = math.ceil(len(comparison.results) / across)
    inches = _INCHES / across
    figure = Figure(figsize=(_INCHES, down * (inches / WIDTH_TO_HEIGHT + 0.25) + 0.8), layout="constrained")
    land = _land(view, pixels=inches * _DOTS_AN_INCH)
    for number, (name, result) in enumerate(comparison.results.items(), 1):
        axes = figure.add_subplot(down, across, number)
        _draw_base(axes, view, land)
        axes.set_title(name, loc="left", fontsize=11)
        errors = points.with_columns(error=np.nan_to_num(result.error_km, nan=FARTHEST_KM)).filter(shown)
        cells = median_by_cell(errors, view, across=inches * _CELLS_AN_INCH)
        rows = cells["rows"].to_numpy()
        size = (12 + 70 * np.sqrt(rows / rows.max())) * (3 if len(cells) < _SPARSE_CELLS else 1)
        colour = _COLOURS(_SCALE(cells["error"].to_numpy()))
        axes.scatter(cells["x"], cells["y"], size, colour, edgecolors="white", linewidths=0.4)
    key = ScalarMappable(_SCALE, _COLOURS)
    bar: dict[str, Any] = {
        "location": "top",
        "extendrect": True,
        "extendfrac": "auto",
        "shrink": 0.5,
        "aspect": 35,
        "pad": 0.04 / down,
    }
    figure.colorbar(key, ax=figure.axes, label="Median error (km)", format=plain_numbers, **bar)
    return _as_png(figure), int((~shown).sum())


def median_by_cell(errors: pl.DataFrame, view: Viewport, *, across: float) -> pl.DataFrame:
    """A dot a cell, so that the picture's size does not grow with the rows. Small dots come last, on top."""
    width, height = (view.east - view.west) / across, (view.north - view.south) * WIDTH_TO_HEIGHT / across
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
    axes.set_box_aspect(1 / WIDTH_TO_HEIGHT)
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
