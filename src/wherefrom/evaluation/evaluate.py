"""Scoring a model, or a table of estimates, against known positions."""

import os
import textwrap
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from wherefrom.errors import InputError
from wherefrom.evaluation.compare import Comparison
from wherefrom.evaluation.report_tables import overview
from wherefrom.evaluation.results import Result, record_inputs
from wherefrom.evaluation.scores import BurstScores, DayScores, Scores, labelled, side_by_side
from wherefrom.evaluation.trials import temporary_trials
from wherefrom.evaluation.truth import (
    IS_MEDIA,
    HiddenBursts,
    HiddenDays,
    HiddenHalves,
    Truth,
    matched_predictions,
)
from wherefrom.items.capture_times import device_names
from wherefrom.model import Model, load
from wherefrom.pipeline.inputs import Ids, Input, InputSource, Reader
from wherefrom.request import Request
from wherefrom.storage.atomic import check_folder

_FEW_DAYS = 20


def evaluate(
    truth: "InputSource | Sequence[InputSource]",
    *,
    model: Model | str | os.PathLike[str] | None = None,
    predictions: "InputSource | None" = None,
    always: bool = False,
    pixels: bool = False,
    network: str | os.PathLike[str] | None = None,
    within: str | None = None,
    independent: bool = False,
    home: str | tuple[float, float] | None = None,
    carriers: Mapping[str, str] | None = None,
    scanners: Sequence[str] | None = None,
    clock_offsets: Mapping[str, str | timedelta] | None = None,
    hide: Literal["days", "half", "all"] | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    positions: "InputSource | Sequence[InputSource] | None" = None,
    only: "Ids | None" = None,
    without: "Ids | None" = None,
    report: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Scores:
    """Hide the positions in `truth`, place its rows, and score those that had one.

    Args:
        truth: A file, folder or frame with positions, or a list of them.
        model: A model or its folder. Without one, the gazetteer alone is scored.
        predictions: Estimates to score instead, matched on `id`, or by row order where there are no ids.
        always: Give a best guess where there is no evidence.
        hide: `"all"` positions at once, each `"half"` of the rows in turn, or whole `"days"` in five rounds.
            What is not hidden is given. By default, days for a folder of photos and all for a table. With
            days, the result also has `bursts`, from hiding those, and both have `nearest_in_time`: the
            scores of that rule.
        seed: Decides which rows, days and bursts are hidden together.
        columns: Our column names mapped to those of `truth`.
        tag_separator: What separates tags in a cell, if not what it seems to be.
        within, independent, home, carriers, scanners, clock_offsets: As for `Model.locate`.
        pixels, network, positions, only, without: As for `Model.locate`.
        report: A folder in which to write the report that `compare` gives.
        overwrite: Replace an earlier report.

    >>> import polars as pl
    >>> truth = pl.DataFrame({"tags": ["lisboa", "IMG_0042"], "lat": [38.71, 1.5], "lon": [-9.14, 2.5]})
    >>> evaluate(truth).within_km[10]
    0.5
    """
    pixels = pixels or network is not None
    if predictions is not None and (model is not None or always or pixels):
        raise InputError("Predictions are scored as they are. Leave out the model, --always and --pixels.")
    context: dict[str, Any] = {
        "home": home,
        "carriers": carriers,
        "scanners": scanners,
        "clock_offsets": clock_offsets,
    }
    context = {"within": within, "independent": independent, **context}
    context = {name: value for name, value in context.items() if value}
    if predictions is not None and context:
        raise InputError(f"Predictions are scored as they are. Leave out {', '.join(context)}.")
    request: dict[str, Any] = {"always": always, "pixels": pixels, "network": network, **context}
    if hide not in ("days", "half", "all", None):
        raise InputError(f"hide must be 'days', 'half' or 'all', not {hide!r}.")
    if predictions is not None and hide in ("days", "half"):
        raise InputError("Predictions are scored as they are. Leave out --hide.")
    if report is not None:
        check_folder(Path(report), overwrite=overwrite)
    locator = load(model) if isinstance(model, str | os.PathLike) else model
    by_id: dict[str, Any] = {"positions": positions, "only": only, "without": without}
    reader = Reader(columns=columns, tag_separator=tag_separator, need_positions=True, **by_id)
    rows = reader.read(truth)
    test, scores = Truth.of(rows.items), None
    if predictions is not None:
        estimates = matched_predictions(predictions, test.items["id"], (columns or {}).get("id"))
        name, result = "predictions", test.result(estimates)
    else:
        name = locator.method if locator else "gazetteer"
        locator = locator or Model()
        if hide == "days" or (hide is None and _is_library(truth, rows)):
            Request(tracks=rows.tracks, **request).check_devices(device_names(test.items))
            days = HiddenDays(test, seed, clock_offsets)
            result = test.result(days.estimates(locator, rows.tracks, **request))
            scores = DayScores(
                **vars(result.scores),
                days=days.groups,
                rounds=days.rounds,
                nearest_in_time=test.result(days.nearest_in_time()).scores,
                bursts=_burst_scores(test, HiddenBursts(test, seed, clock_offsets), locator, request),
            )
        elif hide == "half":
            Request(tracks=rows.tracks, **request).check_devices(device_names(test.items))
            halves = HiddenHalves(test, seed, clock_offsets)
            result = test.result(halves.estimates(locator, rows.tracks, **request))
        elif report is None or pixels or context or rows.tracks is not None:
            estimates = locator.place(test.hidden(), tracks=rows.tracks, **request)
            result = test.result(estimates)
        else:
            result = _measured(model, test, always=always)
    if report is not None:
        sources = {"test": truth, "model": model, "predictions": predictions, **by_id}
        Comparison(
            results={name: result},
            rows=test.scored,
            inputs=record_inputs(sources),
            always=always if predictions is None else None,
        ).save(report, overwrite=overwrite)
    return scores or result.scores


def _burst_scores(test: Truth, bursts: HiddenBursts, model: Model, request: Mapping[str, Any]) -> BurstScores:
    return BurstScores(
        **vars(test.result(bursts.estimates(model, **request)).scores),
        bursts=bursts.groups,
        rounds=bursts.rounds,
        nearest_in_time=test.result(bursts.nearest_in_time()).scores,
    )


def _is_library(truth: "InputSource | Sequence[InputSource]", rows: Input) -> bool:
    sources = truth if isinstance(truth, list | tuple) else [truth]
    has_folder = any(isinstance(source, str | os.PathLike) and Path(source).is_dir() for source in sources)
    return has_folder and bool(rows.items.select(IS_MEDIA.any()).item())


def _measured(model: Model | str | os.PathLike[str] | None, test: Truth, *, always: bool) -> Result:
    """Placed in a process of its own, so that time and memory mean what they do in `compare`."""
    with temporary_trials() as trials:
        if isinstance(model, Model):
            model.save(trials.folder / "model")
            model = trials.folder / "model"
        return trials.try_model(None if model is None else Path(model), test, always=always)


def summary(result: Scores | Comparison) -> str:
    """The text that `wherefrom evaluate` or `wherefrom compare` prints."""
    return _summary(result) if isinstance(result, Scores) else overview(result).as_text()


def _summary(scores: Scores) -> str:
    if not isinstance(scores, DayScores):
        return _figures(scores)
    table = "\n".join("{:<8}{:<16}{:>8}{:>8}{:>8}{:>15}{:>15}".format(*row) for row in side_by_side(scores))
    opening, closing = (
        textwrap.fill(text, 80) for text in (_what_was_hidden(scores), _what_to_expect(scores))
    )
    return "\n\n".join([opening, table, closing, f"With days hidden:\n{_figures(scores)}"])


def _what_was_hidden(scores: DayScores) -> str:
    photos = f"{scores.rows:,} geotagged photo{'s' * (scores.rows != 1)}"
    if scores.days == scores.bursts.bursts == 1:
        return f"Hid the positions of {photos} at once: there is only one day, so no other could help."
    days = (
        "all at once, as there is only one day"
        if scores.days == 1
        else f"whole days at a time ({scores.days:,} days in {scores.rounds} rounds)"
    )
    return (
        f"Hid the positions of {photos} and placed them from their words and your other photos: first half "
        f"of the bursts at a time ({scores.bursts.bursts:,} in all), and then {days}."
        + " That is few days, so the figures are rough."
        * (scores.days < _FEW_DAYS)
    )


def _what_to_expect(scores: DayScores) -> str:
    if not (scores.answered or scores.bursts.answered):
        return "None got an answer. Keywords, captions or folder names that name places would change that."
    holds = " and ".join(
        f"{each.radius_holds:.0%} of the answers for {name}"
        for name, each in (("bursts", scores.bursts), ("days", scores))
        if each.radius_holds is not None
    )
    return (
        "Bursts show what to expect between geotagged photos, and days what to expect of a day with no GPS. "
        "`write` takes a radius of 25 km or less: right is within 25 km, and wrong is over 100 km off. "
        "The rule copies the nearest geotag in time, and writes it if that is within an hour."
        + f" The true position was inside the stated radius for {holds}, where 90% is promised."
        * bool(holds)
    )


def _figures(scores: Scores) -> str:
    return "\n".join(f"{label:<20}{value:>12}  {note}".rstrip() for label, value, note in labelled(scores))
