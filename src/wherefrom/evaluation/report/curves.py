"""The papers' two figures, which both count the errors on one side of a distance."""

import io
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from numpy.typing import NDArray

from wherefrom.evaluation.report.table import Number, Table, percent
from wherefrom.evaluation.results import Comparison
from wherefrom.models.methods import DEFAULT_METHOD

# 10 m to 20,000 km, in even steps on a log axis that include every power of ten.
_STEPS_A_DECADE = 20
DISTANCES_KM = np.round(10.0 ** (np.arange(-2 * _STEPS_A_DECADE, 87) / _STEPS_A_DECADE), 4)

# Colour, dash and marker all change, so that lines can be told apart when they overlap, or in grey.
_COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #7b3294 #8c510a #e7298a #66a61e #777777"
_DASHES = ("-", (0, (5, 1.5)), (0, (1.5, 1.2)))
_MARKERS = "os^DvPX<>*hp"
_MARKER_STEP = 12

plain_numbers = FuncFormatter(lambda value, _: f"{value:,.10g}")


def errors_above(comparison: Comparison) -> tuple[Table, Figure]:
    rows = len(comparison.rows)
    counts = {name: rows - below for name, below in _counts_below(comparison).items()}
    table = _table("tavares-figure-1", {name: list(map(Number, line)) for name, line in counts.items()})
    figure, axes = _lines({name: np.where(line > 0, line, np.nan) for name, line in counts.items()})
    axes.set_ylim(0.8 * max(rows / 1_000, 1), rows * 1.3)  # the last few rows would flatten the rest
    axes.set(yscale="log", xlabel="Error (km)", ylabel="Rows with at least this error")
    axes.yaxis.set(major_formatter=plain_numbers, minor_formatter=NullFormatter())
    return table, figure


def share_within(comparison: Comparison) -> tuple[Table, Figure]:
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


def _counts_below(comparison: Comparison) -> dict[str, NDArray[Any]]:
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
    axes.xaxis.set_major_formatter(plain_numbers)
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False, handlelength=3.5, labelspacing=0.7)
    return figure, axes
