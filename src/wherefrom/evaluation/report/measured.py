"""The tables that have a row a method."""

from collections.abc import Mapping

from wherefrom.evaluation.intervals import CONFIDENCE, RESAMPLES
from wherefrom.evaluation.report.table import Cell, Number, Table, percent
from wherefrom.evaluation.results import Comparison, Cost, Result
from wherefrom.evaluation.scores import DISTANCES_KM, Scores
from wherefrom.evaluation.summary import band_name

_DISTANCES = [f"{km:g} km" for km in DISTANCES_KM]
_FEW_OWNERS = 30


def accuracy(comparison: Comparison) -> Table:
    rows = []
    for name, result in comparison.results.items():
        scores, bounds = result.scores, comparison.intervals.get(name)
        within = (
            percent(scores.within_km[km], bounds.within_km[km] if bounds else None) for km in DISTANCES_KM
        )
        median = Number(scores.median_error_km, 2, bounds.median_error_km if bounds else None)
        row: list[Cell] = [name, *within, median, Number(scores.mean_error_km, 2), percent(scores.answered)]
        rows.append(row)
    return Table(
        "accuracy",
        "Percent of test rows placed within each distance",
        ["Method", *_DISTANCES, "Median km", "Mean km", "Answered %"],
        rows,
        "Errors are geodesics on WGS84. A row with no answer is a miss at every distance, infinite in the "
        f"median, and left out of the mean. {_about_intervals(comparison)}",
    )


def _about_intervals(comparison: Comparison) -> str:
    if not comparison.intervals:
        return "There are no confidence intervals, for want of a second owner to resample."
    owners = len(comparison.test.owners) + comparison.rows["owner"].null_count()
    caution = " With so few owners they are rough, and probably too narrow." if owners < _FEW_OWNERS else ""
    return (
        f"Under each figure is its {CONFIDENCE:.0%} confidence interval, from {RESAMPLES:,} resamples of the "
        f"{owners:,} test owners (a row with no owner counts as one).{caution}"
    )


def differences(comparison: Comparison) -> Table | None:
    if len(comparison.intervals) < 2:
        return None
    first, *others = comparison.results

    def lead(name: str, km: float) -> Number:
        ours, theirs = (comparison.results[each].scores.within_km[km] for each in (name, first))
        return percent(ours - theirs, comparison.intervals[name].lead_within_km[km])

    return Table(
        "differences",
        f"Difference from {first}, in percentage points",
        ["Method", *_DISTANCES],
        [[name, *(lead(name, km) for km in DISTANCES_KM)] for name in others],
        "Both methods are scored on the same resamples. Where an interval includes 0, these owners do not "
        "tell the two apart.",
    )


def radii(comparison: Comparison) -> Table | None:
    promising = {n: r.scores for n, r in comparison.results.items() if r.scores.radius_holds is not None}
    if not promising:
        return None
    bands = next(iter(promising.values())).radius_bands
    labels = [*(band_name(band).replace(",", "") for band in bands), "any"]
    rows: list[list[Cell]] = [
        [name, label, Number(count), percent(count / scores.rows), percent(holds)]
        for name, scores in promising.items()
        for label, (count, holds) in zip(labels, _bands_and_total(scores), strict=True)
    ]
    silent = " Methods that give no radius are left out." if len(promising) < len(comparison.results) else ""
    return Table(
        "radii",
        "How often the true position is inside the radius",
        ["Method", "Radius", "Rows", "Rows %", "Holds %"],
        rows,
        f"The promise is 90%, for a radius of any size.{silent}",
    )


def _bands_and_total(scores: Scores) -> list[tuple[int, float | None]]:
    bands = [(band.rows, band.holds) for band in scores.radius_bands]
    return [*bands, (sum(rows for rows, _ in bands), scores.radius_holds)]


def costs(comparison: Comparison) -> Table | None:
    measured: Mapping[str, Cost] = {n: r.cost for n, r in comparison.results.items() if r.cost}
    if not measured:
        return None
    return Table(
        "costs",
        "Time and memory",
        ["Method", "Train s", "Place s", "Compiling s", "Peak MB", "At start MB"],
        [
            [
                name,
                *(Number(s, 2) for s in (cost.train_seconds, cost.place_seconds, cost.compile_seconds)),
                *map(_megabytes, (cost.peak_bytes, cost.starting_bytes)),
            ]
            for name, cost in measured.items()
        ],
        "Each method ran once, in a new process of its own, one after another. Times are by the clock, and "
        "leave out starting Python and parsing the inputs. Compiling is the part of them that went on "
        "compiling loops, which only the first run after installing does. Peak is the most resident memory "
        "of that process, mapped files included; at start is what it held before the work, for Python, the "
        "libraries and the test rows.",
    )


def overview(comparison: Comparison) -> Table:
    """The few columns that fit a terminal."""
    distances = DISTANCES_KM[1:4]

    def row(name: str, result: Result) -> list[Cell]:
        cells: list[Cell] = [name, *(percent(result.scores.within_km[km]) for km in distances)]
        cells.append(Number(result.scores.median_error_km, 2))
        if cost := result.cost:
            cells += [Number((cost.train_seconds or 0) + cost.place_seconds, 1), _megabytes(cost.peak_bytes)]
        return cells

    header = ["Method", *(f"{km:g} km %" for km in distances), "Median km", "Seconds", "Peak MB"]
    return Table("overview", "Overview", header, [row(*each) for each in comparison.results.items()])


def _megabytes(size: int | None) -> Number:
    return Number(size and size / 1e6)
