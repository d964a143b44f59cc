"""python -m benchmarks.floors DATA: exits with 1 if accuracy is under a floor, or the radius is off.

The shipped weights were fitted on some of these tables, so the figures guard against change and no more.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

import wherefrom
from benchmarks import catalogues, libraries
from wherefrom.core.sphere import geodesic_km

RADIUS_HOLDS = (86, 96)  # percent of answers
_AXES = ("latitude", "longitude")


class Floor(NamedTuple):
    name: str
    errors: Callable[[Path], pl.DataFrame]  # from the data folder
    within_km: Mapping[float, float]  # the least percent of all rows that are answered within each distance
    answered: float  # the least percent of rows with an answer


class LibraryFloor(NamedTuple):
    """In percent, as means over owners."""

    name: str  # of one of `libraries.cases`
    within_km: Mapping[float, float]
    written_right: float  # at least
    written_wrong: float  # at most
    holds: tuple[float, float] = RADIUS_HOLDS


def errors_of(
    truth: pl.DataFrame, model: wherefrom.Model | None = None, hidden: pl.Series | None = None
) -> pl.DataFrame:
    """The `error_km` and `radius_km` of the `hidden` rows, or of all. Null where there is no answer."""
    hidden = pl.repeat(True, truth.height, eager=True) if hidden is None else hidden
    placed = (model or wherefrom.Model()).locate(truth.with_columns(pl.when(~hidden).then(pl.col(_AXES))))
    error_km = geodesic_km(*truth[_AXES], *placed["estimated_latitude", "estimated_longitude"])
    return placed.select("radius_km", error_km=pl.Series(error_km).fill_nan(None)).filter(hidden)


def checks(
    errors: pl.DataFrame,
    within_km: Mapping[float, float],
    answered: float,
    holds: tuple[float, float] = RADIUS_HOLDS,
) -> Iterator[tuple[str, bool]]:
    """Each figure in words, and whether it is good enough."""
    answers = errors.drop_nulls()
    for km, least in within_km.items():
        share = 100 * (answers["error_km"] <= km).sum() / errors.height
        yield f"{share:.1f}% within {km} km (at least {least})", share >= least
    share = 100 * answers.height / errors.height
    yield f"{share:.1f}% answered (at least {answered})", share >= answered
    share = 100 * (answers["error_km"] <= answers["radius_km"]).sum() / max(answers.height, 1)
    yield _holding(share, *holds)


def library_checks(errors: pl.DataFrame, floor: LibraryFloor) -> Iterator[tuple[str, bool]]:
    shares = {name: share or 0 for name, share in libraries.figures(errors, list(floor.within_km)).items()}
    for km, least in floor.within_km.items():
        share = shares[f"{km:g} km"]
        yield f"{share:.1f}% within {km} km (at least {least})", share >= least
    right, wrong = shares[libraries.RIGHT], shares[libraries.WRONG]
    yield f"{right:.1f}% written right (at least {floor.written_right})", right >= floor.written_right
    yield f"{wrong:.2f}% written wrong (at most {floor.written_wrong})", wrong <= floor.written_wrong
    yield _holding(shares[libraries.HOLDS], *floor.holds)


def _holding(share: float, least: float, most: float) -> tuple[str, bool]:
    return f"the radius holds for {share:.1f}% ({least} to {most})", least <= share <= most


def _table(file: str, *, trained_on: str | None = None, owners: bool) -> Callable[[Path], pl.DataFrame]:
    def errors(data: Path) -> pl.DataFrame:
        truth = pl.read_parquet(data / file)
        model = _trained(data / trained_on) if trained_on else None
        return errors_of(truth if owners else truth.drop("owner"), model)

    return errors


_trained = cache(wherefrom.train)


def _trips(data: Path) -> pl.DataFrame:
    library = pl.read_csv(data / "trips/library.csv", try_parse_dates=True)
    truth = library.update(pl.read_csv(data / "trips/truth.csv"), on="id")
    return errors_of(truth, hidden=library["latitude"].is_null())


def _catalogue(name: str) -> Callable[[Path], pl.DataFrame]:
    return lambda data: catalogues.errors_of(catalogues.placed(data, name))["radius_km", "error_km"]


_PARKS = {"file": "parks/test.parquet", "trained_on": "parks/train.parquet"}
_CITIES = {"file": "cities/test.parquet", "trained_on": "cities/train.parquet"}

# Each is a point or two under what was measured. Those of the trips are a point under the nearest in time.
FLOORS = (
    Floor("World", _table("world/sample.parquet", owners=False), {1: 24, 10: 51, 100: 60}, 66),
    Floor("Archive", _table("archive/sample.parquet", owners=False), {10: 79, 100: 85}, 91),
    Floor("Parks, untrained", _table("parks/test.parquet", owners=False), {1: 11, 10: 34, 100: 53}, 63),
    Floor("Parks", _table(**_PARKS, owners=False), {1: 35, 10: 57, 100: 69}, 75),
    Floor("Parks, with owners", _table(**_PARKS, owners=True), {1: 37, 10: 63, 100: 76}, 82),
    Floor("Cities, with owners", _table(**_CITIES, owners=True), {1: 38, 10: 72, 100: 75}, 79),
    Floor("Specimens of New Zealand", _catalogue("specimens_nz"), {10: 15, 100: 59}, 98),
    Floor("Specimens of Gran Canaria", _catalogue("specimens_canaries"), {10: 90, 100: 98}, 98),
    Floor("Captions of Budapest", _catalogue("budapest"), {10: 90}, 98),
    Floor("Postcards", _catalogue("postcards"), {10: 79, 100: 90}, 98),
    Floor("Trips", _trips, {0.1: 50.4, 1: 83.4, 10: 93.6, 25: 94.7, 100: 96.2}, 98),
    LibraryFloor(libraries.BURSTS, {1: 73, 25: 92, 100: 95}, 87, 0.3),
    LibraryFloor(libraries.DAYS, {1: 12, 25: 60, 100: 79}, 37, 0.5, (86, 97)),
    LibraryFloor(libraries.NO_GPS, {25: 28, 100: 41}, 23, 0.5, (86, 99)),  # wider than it need be
)


def main(data: Path) -> int:
    missed = 0
    for floor in FLOORS:
        if isinstance(floor, LibraryFloor):
            lines = library_checks(libraries.errors_of(*libraries.cases(data)[floor.name]), floor)
        else:
            lines = checks(floor.errors(data), floor.within_km, floor.answered)
        for line, is_met in lines:
            print(f"{'ok  ' if is_met else 'MISS'} {floor.name}: {line}", flush=True)
            missed += not is_met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
