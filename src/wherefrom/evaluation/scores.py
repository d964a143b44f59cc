"""Accuracy and how often radii hold: the figures, how they are shown, and their confidence intervals."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from html import escape
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from wherefrom.errors import InputError

DISTANCES_KM = (0.1, 1.0, 10.0, 100.0, 1_000.0, 10_000.0)
_RADIUS_EDGES_KM = (0.0, 1.0, 5.0, 25.0, 150.0, 1_000.0, math.inf)
WRITTEN_RADIUS_KM = 25.0  # the widest that `write` takes by default
_FAR_OFF_KM = 100.0
_CONFIDENCE_EDGES = (0.0, 0.3, 0.5, 0.7, 0.85, 1.0)
_NEAR_KM, _SHARP_KM = 10.0, 30.0

RESAMPLES = 1_000
CONFIDENCE = 0.95
_RESAMPLES_AT_ONCE = 25  # so that their weights stay in the processor's cache

Interval: TypeAlias = tuple[float, float]
_Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class RadiusBand:
    """The answers with `above_km < radius <= up_to_km`. The first band includes a radius of 0."""

    above_km: float
    up_to_km: float
    rows: int
    holds: float | None


@dataclass(frozen=True)
class ConfidenceBand:
    """The answers with `above < confidence <= up_to`: their mean, and how often it came true."""

    above: float
    up_to: float
    rows: int
    stated: float | None
    observed: float | None


@dataclass(frozen=True)
class Scores:
    """How good a set of estimates is. Shares run from 0 to 1, and are None when they are of no rows.

    Attributes:
        rows: How many rows were scored.
        answered: The share of rows with an estimate.
        within_km: For each distance, the share of all rows with a smaller error.
        median_error_km: Over all rows. An unanswered row's error is infinite.
        mean_error_km: Over answered rows only.
        radius_holds: The share of answers with a radius whose true position is inside it.
        radius_bands: The same, by the size of the radius.
        radius_within_25_km: The share of all rows answered with a radius of 25 km or less.
        written_right: The share of all rows with such a radius, and within 25 km of the truth.
        written_wrong: The share of all rows with such a radius, and over 100 km from the truth.
        median_place_radius_km: Over the answers that have one.
        place_radius_within_30_km: Of such answers within 10 km of the truth, the share with one that small.
        mean_confidence: Over the answers that have one.
        place_radius_holds: The share of those whose true position is inside their place radius.
        confidence_bands: The last two, by the confidence.
    """

    rows: int
    answered: float
    within_km: dict[float, float]
    median_error_km: float
    mean_error_km: float | None
    radius_holds: float | None
    radius_bands: tuple[RadiusBand, ...]
    radius_within_25_km: float
    written_right: float
    written_wrong: float
    median_place_radius_km: float | None
    place_radius_within_30_km: float | None
    mean_confidence: float | None
    place_radius_holds: float | None
    confidence_bands: tuple[ConfidenceBand, ...]

    def to_dict(self) -> dict[str, Any]:
        """The scores as JSON can hold them: infinity becomes None."""
        fields = asdict(self, dict_factory=lambda pairs: {k: None if v == math.inf else v for k, v in pairs})
        fields["within_km"] = {f"{km:g}": share for km, share in self.within_km.items()}
        return fields | {name: part.to_dict() for name, part in self._parts().items()}

    def to_frame(self) -> pl.DataFrame:
        """One row, with a column for each distance, such as `within_10_km`. The bands are left out."""
        figures = {
            "answered": self.answered,
            **{f"within_{km:g}_km": share for km, share in self.within_km.items()},
            "median_error_km": self.median_error_km,
            "mean_error_km": self.mean_error_km,
            "radius_holds": self.radius_holds,
            "radius_within_25_km": self.radius_within_25_km,
            "written_right": self.written_right,
            "written_wrong": self.written_wrong,
            "median_place_radius_km": self.median_place_radius_km,
            "place_radius_within_30_km": self.place_radius_within_30_km,
            "mean_confidence": self.mean_confidence,
            "place_radius_holds": self.place_radius_holds,
        }
        schema = {"rows": pl.Int64} | dict.fromkeys(figures, pl.Float64)
        parts = (
            part.to_frame().select(pl.all().name.prefix(f"{name}_")) for name, part in self._parts().items()
        )
        own = pl.DataFrame([{"rows": self.rows, **figures}], schema=schema)
        return own.hstack([column for part in parts for column in part])

    def _parts(self) -> dict[str, "Scores"]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Scores)}

    def _repr_html_(self) -> str:
        return notebook_table(("Measure", "Value", "Note"), labelled(self))


@dataclass(frozen=True)
class BurstScores(Scores):
    """Scores from hiding `bursts` bursts in `rounds` rounds, and the simple rule's on the same rows."""

    bursts: int
    rounds: int
    nearest_in_time: Scores


@dataclass(frozen=True)
class DayScores(Scores):
    """The same from hiding `days` days, with those from hiding bursts."""

    days: int
    rounds: int
    nearest_in_time: Scores
    bursts: BurstScores

    def _repr_html_(self) -> str:
        header, *rows = side_by_side(self)
        return notebook_table(header, rows) + super()._repr_html_()


def score(
    error_km: ArrayLike,
    radius_km: ArrayLike,
    place_radius_km: ArrayLike | None = None,
    confidence: ArrayLike | None = None,
) -> Scores:
    """Score errors and their radii. NaN marks an unanswered row, or an answer with no radius.

    >>> scores = score([0.5, 30.0, 4.0, float("nan")], [2.0, 20.0, 5.0, float("nan")])
    >>> scores.within_km[10], scores.median_error_km, scores.mean_error_km
    (0.5, 17.0, 11.5)
    """
    error = np.asarray(error_km, dtype=np.float64)
    radius = _beside(error, "radius_km", radius_km)
    place_radius = _beside(error, "place_radius_km", place_radius_km)
    stated = _beside(error, "confidence", confidence)
    answered = np.isfinite(error)
    has_place = answered & ~np.isnan(place_radius)
    is_stated = has_place & ~np.isnan(stated)
    stated, is_inside = stated[is_stated], (error <= place_radius)[is_stated]
    levels = (
        np.searchsorted(_CONFIDENCE_EDGES[1:-1], stated) == np.arange(len(_CONFIDENCE_EDGES) - 1)[:, None]
    )
    promised = answered & ~np.isnan(radius)
    written = answered & (radius <= WRITTEN_RADIUS_KM)
    holds = error[promised] <= radius[promised]
    bands = np.searchsorted(_RADIUS_EDGES_KM[1:-1], radius[promised])
    return Scores(
        rows=error.size,
        answered=float(answered.mean()),
        within_km={km: float((error < km).mean()) for km in DISTANCES_KM},
        median_error_km=float(np.median(np.where(answered, error, np.inf))),
        mean_error_km=_mean(error[answered]),
        radius_holds=_mean(holds),
        radius_bands=tuple(
            RadiusBand(above, up_to, int((bands == band).sum()), _mean(holds[bands == band]))
            for band, (above, up_to) in enumerate(pairwise(_RADIUS_EDGES_KM))
        ),
        radius_within_25_km=float(written.mean()),
        written_right=float((written & (error <= WRITTEN_RADIUS_KM)).mean()),
        written_wrong=float((written & (error > _FAR_OFF_KM)).mean()),
        median_place_radius_km=float(np.median(place_radius[has_place])) if has_place.any() else None,
        place_radius_within_30_km=_mean(place_radius[has_place & (error < _NEAR_KM)] <= _SHARP_KM),
        mean_confidence=_mean(stated),
        place_radius_holds=_mean(is_inside),
        confidence_bands=tuple(
            ConfidenceBand(above, up_to, int(rows.sum()), _mean(stated[rows]), _mean(is_inside[rows]))
            for rows, (above, up_to) in zip(levels, pairwise(_CONFIDENCE_EDGES), strict=True)
        ),
    )


def _beside(error: _Array, name: str, given: ArrayLike | None) -> _Array:
    values = np.full(error.shape, np.nan) if given is None else np.asarray(given, dtype=np.float64)
    if error.ndim != 1 or error.shape != values.shape or not error.size:
        raise InputError(
            f"error_km and {name} must have one length, above 0, not shapes {error.shape} and {values.shape}."
        )
    return values


def labelled(scores: Scores) -> list[tuple[str, str, str]]:
    """Each figure for people to read: a label, the value and a note."""
    return [
        ("Rows", f"{scores.rows:,}", ""),
        ("Answered", _percent(scores.answered), ""),
        *((f"Within {km:,g} km", _percent(share), "") for km, share in scores.within_km.items()),
        ("Median error", _km(scores.median_error_km), "of all rows; no answer counts as infinite"),
        ("Mean error", _km(scores.mean_error_km), "of answered rows"),
        (f"Radius up to {WRITTEN_RADIUS_KM:g} km", _percent(scores.radius_within_25_km), "of all rows"),
        ("Radius holds", _percent(scores.radius_holds), "of answers with a radius; 90% is promised"),
        *(
            (f"  {band_name(band)}", _percent(band.holds), f"of {band.rows:,}")
            for band in scores.radius_bands
        ),
        *(() if scores.mean_confidence is None else _labelled_confidence(scores)),
    ]


def _labelled_confidence(scores: Scores) -> Iterator[tuple[str, str, str]]:
    yield "Median place radius", _km(scores.median_place_radius_km), "of answers"
    sharp = _percent(scores.place_radius_within_30_km)
    yield f"  up to {_SHARP_KM:g} km", sharp, f"of answers within {_NEAR_KM:g} km of the truth"
    yield "Place radius holds", _percent(scores.place_radius_holds), f"{scores.mean_confidence:.1%} is stated"
    for band in scores.confidence_bands:
        stated = "" if band.stated is None else f"; {band.stated:.1%} is stated"
        yield (
            f"  {band.above:.0%} to {band.up_to:.0%} sure",
            _percent(band.observed),
            f"of {band.rows:,}{stated}",
        )


def side_by_side(scores: DayScores) -> list[tuple[str, ...]]:
    """A header, and a row for each way to hide and each system."""
    rows: list[tuple[str, ...]] = [
        ("Hidden", "Placed by", "1 km", "10 km", "100 km", "Written right", "Written wrong")
    ]
    for hidden, ours, rival in (
        ("Bursts", scores.bursts, scores.bursts.nearest_in_time),
        ("Days", scores, scores.nearest_in_time),
    ):
        for name, each in (("wherefrom", ours), ("nearest in time", rival)):
            shares = *(each.within_km[km] for km in (1, 10, 100)), each.written_right, each.written_wrong
            rows.append((hidden, name, *map(_percent, shares)))
    return rows


def band_name(band: RadiusBand) -> str:
    if math.isinf(band.up_to_km):
        return f"over {band.above_km:,g} km"
    return f"{band.above_km:,g} to {band.up_to_km:,g} km"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _km(km: float | None) -> str:
    if km is None:
        return "-"
    return "infinite" if math.isinf(km) else f"{km:,.2f} km"


def notebook_table(header: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str] = ()) -> str:
    """HTML without a style of its own, so that the notebook's applies."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>{paragraphs}"


def _mean(values: NDArray[Any]) -> float | None:
    return float(values.mean()) if values.size else None


@dataclass(frozen=True)
class Intervals:
    """95% intervals. `lead_within_km` is for this method's share minus the first method's."""

    within_km: dict[float, Interval]
    lead_within_km: dict[float, Interval]
    median_error_km: Interval


def owner_numbers(owners: pl.Series) -> _Array:
    """A number for each row's owner, counted from 0 in order of name. A row with no owner stands alone."""
    numbers: _Array = owners.rank("dense").cast(pl.Int64).fill_null(0).to_numpy(writable=True)
    alone = numbers == 0
    numbers[alone] = numbers.max() + 1 + np.arange(alone.sum())
    return numbers - 1


def intervals(
    errors_km: Sequence[_Array], owners: _Array, *, seed: int, resamples: int = RESAMPLES
) -> list[Intervals]:
    """One for each method's errors. All see the same draws, so that their differences are paired."""
    methods = [_ErrorsByOwner(errors, owners) for errors in errors_km]
    draws = np.concatenate(
        [
            np.stack([method.statistics(weights) for method in methods])
            for weights in _resampled(int(owners.max()) + 1, resamples, seed)
        ],
        axis=1,
    )
    shares, medians = draws[..., :-1], draws[..., -1]
    return [
        Intervals(_by_distance(share), _by_distance(share - shares[0]), _middle(median))
        for share, median in zip(shares, medians, strict=True)
    ]


def _resampled(owners: int, resamples: int, seed: int) -> Iterator[_Array]:
    """How often each owner (a row) is drawn in each resample (a column), some columns at a time."""
    generator = np.random.default_rng(seed)
    for start in range(0, resamples, _RESAMPLES_AT_ONCE):
        draws = generator.integers(owners, size=(min(_RESAMPLES_AT_ONCE, resamples - start), owners))
        yield np.stack([np.bincount(draw, minlength=owners) for draw in draws], axis=1, dtype=np.float64)


class _ErrorsByOwner:
    """Counts by owner, so that a resample is a matrix product and no row is copied or sorted again."""

    def __init__(self, errors_km: _Array, owners: _Array) -> None:
        from scipy.sparse import csr_array

        errors = np.where(np.isnan(errors_km), np.inf, errors_km)
        order = errors.argsort()
        self._errors, self._owners = errors[order], owners[order]
        self._block = math.isqrt(len(errors))
        blocks = np.arange(len(errors)) // self._block
        self._in_blocks = csr_array((np.ones(len(errors)), (blocks, self._owners)))
        self._hits = np.stack([np.bincount(owners, errors < km) for km in DISTANCES_KM])

    def statistics(self, weights: _Array) -> _Array:
        """A row a resample: the share within each distance, and then the median."""
        up_to_block = np.cumsum(self._in_blocks @ weights, axis=0)
        rows = up_to_block[-1]
        lower, upper = (self._ranked(rank // 2, up_to_block, weights) for rank in (rows - 1, rows))
        return np.vstack([self._hits @ weights / rows, (lower + upper) / 2]).T

    def _ranked(self, rank: _Array, up_to_block: _Array, weights: _Array) -> _Array:
        """The error of that rank in each resample: first find its block, then its place in the block."""
        resample = np.arange(len(rank))
        block = (up_to_block <= rank).sum(axis=0)
        before = np.where(block > 0, up_to_block[block - 1, resample], 0)
        rows = np.minimum(block * self._block + np.arange(self._block)[:, None], len(self._errors) - 1)
        up_to_row = before + np.cumsum(weights[self._owners[rows], resample], axis=0)
        return np.asarray(self._errors[rows[(up_to_row <= rank).sum(axis=0), resample]])


def _by_distance(shares: _Array) -> dict[float, Interval]:
    return {km: _middle(column) for km, column in zip(DISTANCES_KM, shares.T, strict=True)}


def _middle(draws: _Array) -> Interval:
    # No interpolation: a median can be infinite.
    low, high = np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], method="nearest")
    return float(low), float(high)
