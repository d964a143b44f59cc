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
    lines = [table.columns, ["---"] * table.width, *table.iter_rows()]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
