"""Accuracy as a Markdown table."""

import polars as pl

from wherefrom.evaluation.scores import score

_HEADER = (
    "| Test | Rows | 100 m | 1 km | 10 km | 100 km | Median km | Answered | Radius holds "
    "| Holds, to 25 km | Holds, by band | Radius to 25 km |"
)
_FEWEST_IN_A_BAND = 30


def summary(tried: pl.DataFrame) -> str:
    """A line for each scenario. Accuracy counts every best guess; the radius is judged on answered rows."""
    lines = [_HEADER, "| --- " * (_HEADER.count("|") - 1) + "|"]
    for (name,), rows in tried.group_by("scenario", maintain_order=True):
        every = score(rows["error_km"], rows["radius_km"])
        answered = score(rows["error_km"].set(~rows["answered"], None), rows["radius_km"])
        bands = (
            f"{100 * (band.holds or 0):.0f}" if band.rows >= _FEWEST_IN_A_BAND else "–"
            for band in answered.radius_bands
        )
        cells = (
            name,
            f"{every.rows:,}",
            *(f"{100 * every.within_km[km]:.1f}" for km in (0.1, 1, 10, 100)),
            f"{every.median_error_km:.1f}",
            f"{100 * answered.answered:.0f}",
            _percent(answered.radius_holds),
            _percent(
                score(
                    rows["error_km"].set(~rows["answered"] | (rows["radius_km"] > 25), None),
                    rows["radius_km"],
                ).radius_holds
            ),
            " / ".join(bands),
            f"{100 * answered.radius_within_25_km:.0f}",
        )
        lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(lines)


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"


def library_summary(results: pl.DataFrame) -> str:
    """Means over owners. A row with no answer is a miss."""
    error, radius = pl.when("answered").then("error_km").otherwise(float("inf")), pl.col("radius_km")
    is_written = pl.col("answered") & (radius <= 25)
    shares = {
        **{f"{km:g} km": (error <= km).mean() for km in (0.1, 1, 10, 25, 100)},
        "Written, within 25 km": (is_written & (error <= 25)).mean(),
        "Written, over 100 km off": (is_written & (error > 100)).mean(),
        "Radius holds": (error <= radius).filter("answered").mean(),
    }
    rows = results.filter(pl.col("scenario").str.contains("^(libraries|trips),"))
    each = rows.group_by("scenario", "owner", maintain_order=True).agg(**shares).drop("owner")
    table = each.group_by("scenario", maintain_order=True).agg((pl.all().mean() * 100).round(1))
    return _markdown(table)


def confidence_summary(results: pl.DataFrame) -> str:
    """For real rows with no model: how well the confidence holds, and how small the radii are."""
    error, radius, place_radius = pl.col("error_km"), pl.col("radius_km"), pl.col("place_radius_km")
    rows = results.filter(pl.col("scenario").str.ends_with(", as written, model: none"))
    answers = rows.filter("answered").with_columns(band=pl.col("confidence").cut([0.5, 0.7, 0.85]))
    gaps = answers.group_by("scenario", "band").agg(
        pl.len(), gap=((error <= place_radius).mean() - pl.col("confidence").mean()).abs()
    )
    worst = (
        gaps.filter(pl.col("len") >= 100)
        .group_by("scenario")
        .agg(pl.col("gap").max().alias("Worst band's gap"))
    )
    shares = {
        "Radius and error to 25 km": (pl.col("answered") & (radius <= 25) & (error <= 25)).mean(),
        "Place radius to 30 km, of those within 10 km": (place_radius <= 30)
        .filter("answered", error <= 10)
        .mean(),
    }
    table = (
        rows.group_by("scenario", maintain_order=True)
        .agg(**shares)
        .join(worst, on="scenario", maintain_order="left")
    )
    return _markdown(table.with_columns((pl.col(pl.Float64) * 100).round(1)))


def _markdown(table: pl.DataFrame) -> str:
    lines = [table.columns, ["---"] * table.width, *table.iter_rows()]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
