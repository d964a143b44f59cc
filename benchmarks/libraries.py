"""python -m benchmarks.libraries DATA: real libraries with positions hidden, beside two simple rules."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import polars as pl

import wherefrom
from wherefrom.core.sphere import geodesic_km
from wherefrom.evaluation.scores import WRITTEN_RADIUS_KM, score
from wherefrom.evaluation.truth import nearest_in_time

BURSTS, DAYS, NO_GPS = "Half the bursts", "Half the days", "No GPS"
HOLDS, RIGHT, WRONG = "Radius holds", "Written, and within 25 km", "Written, and over 100 km off"

_AXES = ("latitude", "longitude")
_ESTIMATED = ("estimated_latitude", "estimated_longitude")
_NOT_INPUTS = ("source", "hidden_burst", "hidden_day", "has_album")
_AGREE_KM = 10

Place = Callable[[pl.DataFrame], pl.DataFrame]


def figures(errors: pl.DataFrame, distances_km: Sequence[float] = (1, 25, 100)) -> dict[str, float | None]:
    """Percentages as means over owners, from `owner`, `error_km` and `radius_km`. Null is no answer."""
    owners = []
    for rows in errors.partition_by("owner"):
        error = rows["error_km"].cast(pl.Float64).to_numpy()
        scores = score(error, rows["radius_km"].cast(pl.Float64).to_numpy())
        within = {f"{km:g} km": float((error < km).mean()) for km in distances_km}
        owners.append(
            within | {RIGHT: scores.written_right, WRONG: scores.written_wrong, HOLDS: scores.radius_holds}
        )
    return (pl.DataFrame(owners, infer_schema_length=None).cast(pl.Float64).mean() * 100).row(0, named=True)


def errors_of(truth: pl.DataFrame, hidden: pl.Series, place: Place = wherefrom.locate) -> pl.DataFrame:
    """The `owner`, `error_km` and `radius_km` of the hidden rows. Each library is placed on its own."""
    marked = truth.drop(_NOT_INPUTS, strict=False).with_columns(hidden=hidden)
    return pl.concat(_errors(rows, place) for rows in marked.partition_by("owner"))


def _errors(truth: pl.DataFrame, place: Place) -> pl.DataFrame:
    hidden = truth["hidden"]
    placed = place(truth.drop("hidden").with_columns(pl.when(~hidden).then(pl.col(_AXES))))
    error_km = pl.Series(geodesic_km(*truth[_AXES], *placed[_ESTIMATED])).fill_nan(None)
    return truth.select("owner", error_km=error_km, radius_km=placed["radius_km"]).filter(hidden)


def cases(data: Path) -> dict[str, tuple[pl.DataFrame, pl.Series]]:
    """The rows of each test, and which of them are hidden. Only times, cameras and folders are evidence."""
    rows = pl.read_parquet(data / "libraries/sample.parquet").drop("title", "description", "tags")
    with_albums = rows.filter(pl.col("has_album").any().over("owner"))
    return {
        BURSTS: (rows, rows["hidden_burst"]),
        DAYS: (rows, rows["hidden_day"]),
        NO_GPS: (with_albums, pl.repeat(True, with_albums.height, eager=True)),
    }


def five_lines(rows: pl.DataFrame) -> pl.DataFrame:
    """Nearest in time, written within two hours or when the photos around agree. Else the folder's name."""
    around = (
        rows.with_row_index("row")
        .sort("taken", maintain_order=True)
        .select(
            "row",
            pl.col(_AXES).forward_fill().over("owner").name.prefix("before_"),
            pl.col(_AXES).backward_fill().over("owner").name.prefix("after_"),
        )
        .sort("row")
    )
    agree = pl.Series(geodesic_km(*around.drop("row")) <= _AGREE_KM)
    nearest = nearest_in_time(rows)
    is_sure = (nearest["gap_seconds"] <= 2 * 3600).fill_null(False) | agree
    nearest = nearest.with_columns(radius_km=pl.when(is_sure).then(WRITTEN_RADIUS_KM))
    named = wherefrom.locate(rows.select("folder"))
    is_named = ~is_sure & ((named["radius_km"] <= WRITTEN_RADIUS_KM) | nearest["gap_seconds"].is_null())
    return nearest.select(
        pl.when(is_named).then(named[name]).otherwise(name).alias(name) for name in (*_ESTIMATED, "radius_km")
    )


def table(rows: Mapping[tuple[str, str], Mapping[str, float | None]]) -> str:
    """Markdown, from `figures` by what was hidden and the system. The rules promise no radius."""
    header = ("Hidden", "System", *next(iter(rows.values())))
    lines = [header, ("---",) * len(header)]
    for (hidden, system), shares in rows.items():
        shown = {**shares, HOLDS: None} if system in _RULES else shares
        lines.append((hidden, system, *("–" if each is None else f"{each:.1f}" for each in shown.values())))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


_RULES: dict[str, Place] = {"Nearest in time": nearest_in_time, "A rule of five lines": five_lines}


def main(data: Path) -> None:
    systems = {"wherefrom": wherefrom.locate, **_RULES}
    rows = {
        (name, system): figures(errors_of(*case, place))
        for name, case in cases(data).items()
        for system, place in systems.items()
    }
    print(table(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
