"""The tables of a report, which the page, CSV files and the terminal all show."""

import json
import math
import os
import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import TypeAlias

from wherefrom.evaluation.results import Cost, DatasetStats, Measurements, Result
from wherefrom.evaluation.scores import CONFIDENCE, DISTANCES_KM, RESAMPLES, Interval, Scores, band_name

_DISTANCES = [f"{km:g} km" for km in DISTANCES_KM]
_FEW_OWNERS = 30

_GUESSES = {True: "always", False: "only with evidence", None: "as in the predictions"}

_MEDIAEVAL_2013 = "MediaEval 2013 (8,538,096 training and 262,000 test photos)"
_MEAN, _MEDIAN = "Average km", "Median km"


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


def accuracy(comparison: Measurements) -> Table:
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


def _about_intervals(comparison: Measurements) -> str:
    if not comparison.intervals:
        return "There are no confidence intervals, for want of a second owner to resample."
    owners = len(comparison.test.owners) + comparison.rows["owner"].null_count()
    caution = " With so few owners they are rough, and probably too narrow." if owners < _FEW_OWNERS else ""
    return (
        f"Under each figure is its {CONFIDENCE:.0%} confidence interval, from {RESAMPLES:,} resamples of the "
        f"{owners:,} test owners (a row with no owner counts as one).{caution}"
    )


def differences(comparison: Measurements) -> Table | None:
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


def radii(comparison: Measurements) -> Table | None:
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


def costs(comparison: Measurements) -> Table | None:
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


def overview(comparison: Measurements) -> Table:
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


def run(comparison: Measurements) -> Table:
    rows = [
        ("wherefrom", version("wherefrom")),
        ("Seed", str(comparison.seed)),
        ("Answers", _GUESSES[comparison.always]),
        *(
            (f"{method}.{name}", json.dumps(value, ensure_ascii=False, default=str))
            for method, settings in comparison.settings.items()
            for name, value in settings.items()
        ),
        *((f"{method} failed", reason) for method, reason in comparison.failures.items()),
        ("Python", platform.python_version()),
        ("Libraries", ", ".join(f"{name} {version(name)}" for name in ("numpy", "polars", "numba", "scipy"))),
        ("Machine", f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"),
    ]
    return Table("run", "Version and settings", ["Item", "Value"], rows)


def inputs(comparison: Measurements) -> Table:
    return Table(
        "inputs",
        "Inputs",
        ["Role", "Name", "Bytes", "SHA-256"],
        [[each.role, each.name, Number(each.size_bytes), each.sha256 or ""] for each in comparison.inputs],
    )


@dataclass(frozen=True)
class _Layout:
    """`published` holds each method's figures as printed. A measure is a distance in km, or an average."""

    name: str
    title: str
    data: str
    measures: Sequence[int | str]
    published: Mapping[str, str]
    note: str = ""
    row_a_method: bool = False
    needs: str | None = None  # a method without which the table says nothing


_TAVARES_2 = _Layout(
    "tavares-table-2",
    "Tavares, Table 2: ways to weight tags",
    _MEDIAEVAL_2013,
    (1, 10, 100, _MEAN, _MEDIAN),
    {
        "tavares-itf": "0.44 1.50 5.65 3183 2511",
        "tavares-iaf-bbox": "10.62 21.01 30.68 2777 1096",
        "tavares-iaf-convex": "10.02 20.65 31.64 2348 558",
        "tavares-iaf-concave": "2.22 6.16 14.10 3046 1969",
        "tavares-comb-bbox": "10.62 20.91 30.54 2762 1106",
        "tavares-comb-convex": "9.80 20.34 30.98 2318 629",
        "tavares-comb-concave": "2.28 6.30 14.30 3034 1951",
    },
)
_TAVARES_3 = _Layout(
    "tavares-table-3",
    "Tavares, Table 3: with and without the colour histogram",
    _MEDIAEVAL_2013,
    (1, 10, 100, _MEAN, _MEDIAN),
    {"tavares-top": "10.83 21.05 30.35 2453 747", "tavares-colour": "9.37 19.62 32.27 2700 880"},
    "The first is its convex-hull column, read here as the same top 100 photos without their colours.",
    needs="tavares-colour",
)
_TAVARES_4 = _Layout(
    "tavares-table-4",
    "Tavares, Table 4: against other systems",
    _MEDIAEVAL_2013,
    (1, 10, 100, _MEDIAN),
    {
        "tavares-iaf-convex": "10.02 21.65 31.64 558.340",
        "davies": "22.97 37.42 43.49 451.89",
        "popescu": "26.84 42.77 50.04 98.71",
    },
    "The paper gives 21.65 here and 20.65 in Table 2 for the same run.",
    row_a_method=True,
)
_IRISA_1 = _Layout(
    "irisa-table-1",
    "IRISA, Table 1: percent correctly located",
    "the MediaEval 2012 videos",
    (1, 10, 100, 1_000, 10_000),
    {
        "irisa-basic": "23.36 34.51 41.37 56.10 89.22",
        "irisa-weighted": "17.22 38.28 49.86 65.95 93.07",
        "irisa-visual": "0.74 1.29 2.15 18.22 85.53",
    },
    "These are its runs 1, 2 and 4.",
)
_STATISTICS = (
    ("Photos", "8538096 262000"),
    ("Photos without tags", "1271347 35052"),
    ("Tags", "59127129 1756770"),
    ("Average tags a photo", "8.137 7.741"),
    ("Standard deviation", "8.097 6.955"),
)


def data_tables(comparison: Measurements) -> tuple[Table, Table]:
    title = "Tavares, Table 1: the data"
    sides = {"Train": comparison.training, "Test": comparison.test}
    columns = {side: _counts(stats) for side, stats in sides.items() if stats}
    labels = [*(label for label, _ in _STATISTICS), "Owners"]
    ours = Table(
        "tavares-table-1",
        title,
        ["Statistic", *columns],
        list(zip(labels, *columns.values(), strict=True)),
        "Rows with a position. The average and the deviation are over photos that have tags.",
    )
    rows: list[list[Cell]] = [[label, *_as_printed(figures)] for label, figures in _STATISTICS]
    theirs = Table(
        f"{ours.name}-published",
        title,
        ["Statistic", *sides],
        rows,
        _theirs("MediaEval 2013"),
        published=True,
    )
    return ours, theirs


def accuracy_tables(comparison: Measurements) -> Iterator[tuple[Table, Table]]:
    """Each has the paper's methods that ran, and then `fusion` or whatever else belongs to no paper."""
    layouts = (_TAVARES_2, _TAVARES_3, _TAVARES_4, _IRISA_1)
    in_papers = {name for layout in layouts for name in layout.published}
    others = [name for name in comparison.results if name not in in_papers]
    for layout in layouts:
        names = [*(name for name in layout.published if name in comparison.results), *others]
        if names and layout.needs in (None, *names):
            ours = {n: [_measure(comparison.results[n].scores, m) for m in layout.measures] for n in names}
            theirs = {name: _as_printed(figures) for name, figures in layout.published.items()}
            yield _laid_out(layout, ours, published=False), _laid_out(layout, theirs, published=True)


def _laid_out(layout: _Layout, figures: Mapping[str, Sequence[Number]], *, published: bool) -> Table:
    measures = [m if isinstance(m, str) else f"{m} km %" for m in layout.measures]
    rows: Sequence[Sequence[Cell]]
    if layout.row_a_method:
        header, rows = ["Approach", *measures], [[name, *row] for name, row in figures.items()]
    else:
        header, rows = ["Accuracy", *figures], list(zip(measures, *figures.values(), strict=True))
    if not published:
        return Table(layout.name, layout.title, header, rows)
    note = f"{_theirs(layout.data)} {layout.note}".strip()
    return Table(f"{layout.name}-published", layout.title, header, rows, note, published=True)


def _theirs(data: str) -> str:
    return f"The paper's own figures, on {data}. They compare with those measured here only on that data."


def _as_printed(figures: str) -> list[Number]:
    return [Number(float(text), len(text.partition(".")[2])) for text in figures.split()]


def _measure(scores: Scores, measure: int | str) -> Number:
    if isinstance(measure, int):
        return percent(scores.within_km[measure])
    return Number(scores.mean_error_km if measure == _MEAN else scores.median_error_km, 2)


def _counts(stats: DatasetStats) -> list[Number]:
    return [
        *map(Number, (stats.rows, stats.rows_without_tags, stats.tags)),
        Number(stats.mean_tags, 3),
        Number(stats.deviation_of_tags, 3),
        Number(len(stats.owners)),
    ]
