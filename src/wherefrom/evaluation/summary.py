"""Scores as plain text."""

import math
import textwrap

from wherefrom.evaluation.days import DayScores
from wherefrom.evaluation.scores import TIGHT_RADIUS_KM, RadiusBand, Scores

_FEW_DAYS = 20


def summary(scores: Scores) -> str:
    if not isinstance(scores, DayScores):
        return _figures(scores)
    paragraphs = (textwrap.fill(paragraph, 80) for paragraph in (_trial(scores), _outcome(scores)))
    return "\n\n".join([*paragraphs, _figures(scores)])


def _trial(scores: DayScores) -> str:
    photos = f"{scores.rows:,} geotagged photo{'s' * (scores.rows != 1)}"
    if scores.days == 1:
        return f"Hid the positions of {photos} at once: there is only one day, so no other could help."
    return (
        f"Hid the positions of {photos}, whole days at a time ({scores.days:,} days in {scores.rounds} "
        "rounds), and placed them from their words and your other days."
        + " That is few days, so the figures are rough."
        * (scores.days < _FEW_DAYS)
    )


def _outcome(scores: DayScores) -> str:
    if not scores.answered:
        return "None got an answer. Keywords, captions or folder names that name places would change that."
    near = scores.within_km
    radius = (
        ""
        if scores.radius_holds is None
        else (
            f"The true position was inside the stated radius for {scores.radius_holds:.0%} of the answers, "
            "where 90% is promised. "
        )
    )
    return (
        f"Of these photos, {near[1]:.0%} were placed within 1 km, {near[10]:.0%} within 10 km and "
        f"{near[100]:.0%} within 100 km, and {1 - scores.answered:.0%} got no answer. {radius}"
        "This is what to expect on a day without any GPS. Photos taken between geotagged ones usually "
        "do better."
    )


def _figures(scores: Scores) -> str:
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
