"""Scores as plain text."""

import math

from wherefrom.evaluation.scores import TIGHT_RADIUS_KM, RadiusBand, Scores


def summary(scores: Scores) -> str:
    lines = [
        ("Rows", f"{scores.rows:,}", ""),
        ("Answered", _percent(scores.answered), ""),
        *((f"Within {km:,g} km", _percent(share), "") for km, share in scores.within_km.items()),
        ("Median error", _km(scores.median_error_km), "of all rows; no answer counts as infinite"),
        ("Mean error", _km(scores.mean_error_km), "of answered rows"),
        (f"Radius up to {TIGHT_RADIUS_KM:g} km", _percent(scores.radius_within_25_km), "of all rows"),
        ("Radius holds", _percent(scores.radius_holds), "of answers with a radius; 90% is promised"),
        *(
            (f"  {band_name(band)}", _percent(band.holds), f"of {band.rows:,}")
            for band in scores.radius_bands
        ),
    ]
    return "\n".join(f"{label:<20}{value:>12}  {note}".rstrip() for label, value, note in lines)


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
