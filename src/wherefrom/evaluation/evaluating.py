"""Scoring a model, or a table of estimates, against known positions."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from wherefrom.errors import InputError
from wherefrom.evaluation.days import DayScores, HiddenDays
from wherefrom.evaluation.predictions import matched_predictions
from wherefrom.evaluation.provenance import record_inputs
from wherefrom.evaluation.results import Comparison, Result
from wherefrom.evaluation.scores import Scores
from wherefrom.evaluation.trials import temporary_bench
from wherefrom.evaluation.truth import IS_MEDIA, Truth
from wherefrom.models.inputs import Ids, Input, Reader, Source
from wherefrom.models.model import Model, load
from wherefrom.models.requests import pixel_keywords
from wherefrom.storage.atomic import check_folder


def evaluate(
    truth: "Source | Sequence[Source]",
    *,
    model: Model | str | os.PathLike[str] | None = None,
    predictions: "Source | None" = None,
    always: bool = False,
    pixels: bool = False,
    network: str | os.PathLike[str] | None = None,
    hide: Literal["days", "all"] | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    positions: "Source | Sequence[Source] | None" = None,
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
        hide: `"all"` positions at once, or whole `"days"` in five rounds, with the other days' positions
            given. By default, days for a folder of photos and all for a table.
        seed: Decides which days are hidden together.
        columns: Our column names mapped to those of `truth`.
        tag_separator: What separates tags in a cell, if not what it seems to be.
        pixels, network, positions, only, without: As for `Model.locate`.
        report: A folder in which to write the report that `compare` gives.
        overwrite: Replace an earlier report.

    >>> import polars as pl
    >>> truth = pl.DataFrame({"tags": ["lisboa", "IMG_0042"], "lat": [38.71, 1.5], "lon": [-9.14, 2.5]})
    >>> evaluate(truth).within_km[10]
    0.5
    """
    looking = pixel_keywords(pixels, network)
    if predictions is not None and (model is not None or always or looking):
        raise InputError("Predictions are scored as they are. Leave out the model, --always and --pixels.")
    if hide not in ("days", "all", None):
        raise InputError(f"hide must be 'days' or 'all', not {hide!r}.")
    if predictions is not None and hide == "days":
        raise InputError("Predictions are scored as they are. Leave out --hide.")
    if report is not None:
        check_folder(Path(report), overwrite=overwrite)
    locator = load(model) if isinstance(model, str | os.PathLike) else model
    by_id: dict[str, Any] = {"positions": positions, "only": only, "without": without}
    reader = Reader(columns=columns, tag_separator=tag_separator, need_positions=True, **by_id)
    rows = reader.read(truth)
    test, days = Truth.of(rows.items), None
    if predictions is not None:
        estimates = matched_predictions(predictions, test.items["id"], (columns or {}).get("id"))
        name, result = "predictions", Result(*test.errors_and_radii(estimates))
    else:
        name = locator.method if locator else "gazetteer"
        locator = locator or Model()
        if hide == "days" or (hide is None and _is_library(truth, rows)):
            days = HiddenDays(test, seed)
            result = Result(
                *test.errors_and_radii(days.estimates(locator, rows.tracks, always=always, **looking))
            )
        elif report is None or looking or rows.tracks is not None:
            estimates = locator.place(test.hidden(), always=always, tracks=rows.tracks, **looking)
            result = Result(*test.errors_and_radii(estimates))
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
    if days:
        return DayScores(**vars(result.scores), days=days.days, rounds=days.rounds)
    return result.scores


def _is_library(truth: "Source | Sequence[Source]", rows: Input) -> bool:
    sources = truth if isinstance(truth, list | tuple) else [truth]
    has_folder = any(isinstance(source, str | os.PathLike) and Path(source).is_dir() for source in sources)
    return has_folder and bool(rows.items.select(IS_MEDIA.any()).item())


def _measured(model: Model | str | os.PathLike[str] | None, test: Truth, *, always: bool) -> Result:
    """Placed in a process of its own, so that time and memory mean what they do in `compare`."""
    with temporary_bench() as bench:
        if isinstance(model, Model):
            model.save(bench.folder / "model")
            model = bench.folder / "model"
        return bench.try_model(None if model is None else Path(model), test, always=always)
