"""The papers' tables in their own layouts: once as measured here, and once as published."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from wherefrom.evaluation.census import Census
from wherefrom.evaluation.report.table import Cell, Number, Table, percent
from wherefrom.evaluation.results import Comparison
from wherefrom.evaluation.scores import Scores
from wherefrom.models.methods import DEFAULT_METHOD, METHODS

_MEDIAEVAL_2013 = "MediaEval 2013 (8,538,096 training and 262,000 test photos)"
_MEAN, _MEDIAN = "Average km", "Median km"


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


def data_tables(comparison: Comparison) -> tuple[Table, Table]:
    title = "Tavares, Table 1: the data"
    sides = {"Train": comparison.training, "Test": comparison.test}
    columns = {side: _counts(census) for side, census in sides.items() if census}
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


def accuracy_tables(comparison: Comparison) -> Iterator[tuple[Table, Table]]:
    """Each has the paper's methods that ran, and then `fusion` or whatever else belongs to no paper."""
    others = [name for name in comparison.results if name == DEFAULT_METHOD or name not in METHODS]
    for layout in (_TAVARES_2, _TAVARES_3, _TAVARES_4, _IRISA_1):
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


def _counts(census: Census) -> list[Number]:
    return [
        *map(Number, (census.rows, census.rows_without_tags, census.tags)),
        Number(census.mean_tags, 3),
        Number(census.deviation_of_tags, 3),
        Number(len(census.owners)),
    ]
