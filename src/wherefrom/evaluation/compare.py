"""Training several methods on the same rows, and scoring them on the same test."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from wherefrom.errors import InputError, ProblemLog, logger, require
from wherefrom.evaluation.report_tables import overview, texts
from wherefrom.evaluation.results import DatasetStats, Measurements, Result, record_inputs
from wherefrom.evaluation.scores import notebook_table
from wherefrom.evaluation.trials import (
    VISUAL_RUNS,
    TrialError,
    TrialFolder,
    chosen_methods,
    listed,
    settings_by_method,
    temporary_trials,
)
from wherefrom.evaluation.truth import Truth
from wherefrom.formats.files import is_feature_file
from wherefrom.pipeline.inputs import Ids, InputSource, Reader
from wherefrom.pipeline.joins import read_ids
from wherefrom.progress import progress
from wherefrom.storage.atomic import check_folder
from wherefrom.training import geotagged

_COST_COLUMNS = {"train_seconds": pl.Float64, "place_seconds": pl.Float64, "peak_bytes": pl.Int64}
_PATHS_TRIED = 50  # of a batch: a catalogue may list file names without the files


class Comparison(Measurements):
    """Methods measured on the same test rows.

    Attributes:
        results: By method: its `scores`, its `cost`, and `error_km` and `radius_km` for each row.
        failures: By method, why it has no result.
        rows: The scored test items.
        training: The counts of the training rows, or None if the training was done elsewhere.
        settings: By method, the settings that were changed.
    """

    def __repr__(self) -> str:
        return f"<wherefrom.Comparison: {', '.join(self.results)} on {len(self.rows):,} rows>"

    def _repr_html_(self) -> str:
        table = overview(self)
        rows = [[texts(cell, grouped=True)[0] or "-" for cell in row] for row in table.rows]
        notes = [f"Scored on {len(self.rows):,} test rows.", self.sharing_warning]
        notes += [f"{method} failed: {reason}" for method, reason in self.failures.items()]
        return notebook_table(table.header[: max(map(len, rows), default=None)], rows, filter(None, notes))

    def to_frame(self) -> pl.DataFrame:
        """A row for each method that ran: its name, the columns of `Scores.to_frame`, and its cost."""
        return pl.concat(
            result.scores.to_frame().select(
                pl.lit(method).alias("method"),
                pl.all(),
                *(
                    pl.lit(result.cost and getattr(result.cost, name), kind).alias(name)
                    for name, kind in _COST_COLUMNS.items()
                ),
            )
            for method, result in self.results.items()
        )

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a folder with `report.html` and its CSV files. It appears whole or not at all."""
        from wherefrom.evaluation.report import write_report

        write_report(self, path, overwrite=overwrite)


class _PossibleVisualRuns:
    """The visual runs that some rows allow."""

    def __init__(self) -> None:
        self.runs: set[str] = set()

    def watched(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for items in batches:
            self.add(items)
            yield items

    def add(self, items: pl.DataFrame) -> None:
        paths = items["path"].drop_nulls()
        if any(map(os.path.isfile, paths.gather_every(len(paths) // _PATHS_TRIED + 1))):
            self.runs.update(VISUAL_RUNS)
        if items["histogram"].count():
            self.runs.add("tavares-colour")


def left_out(methods: Collection[str], named: Collection[str], allowed: Collection[str]) -> set[str]:
    """A method that was asked for by name always stays."""
    runs = {run for run in VISUAL_RUNS if run not in allowed}
    if "irisa-visual" in methods and "irisa-visual" not in (*runs, *named):
        try:
            require("visual", "irisa-visual")
        except InputError as error:
            logger.warning("Left out: %s", error)
            runs.add("irisa-visual")
    return {each for run in runs if run not in named for each in (run, *VISUAL_RUNS[run])} - set(named)


def compare(
    train: "InputSource | Sequence[InputSource]",
    test: "InputSource | Sequence[InputSource] | None" = None,
    *,
    methods: str | Iterable[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    positions: "InputSource | Sequence[InputSource] | None" = None,
    test_ids: "Ids | None" = None,
) -> Comparison:
    """Train each method on `train`, and score its best guesses for `test`. `save` writes the report.

    Args:
        train: A file or frame with positions, or a list of them.
        test: The same. Its positions are hidden from the methods.
        methods: Their names, or `tavares` or `irisa` for a whole paper beside `fusion`. All by default.
            A visual run that is not named is left out unless both sides have pictures or features.
        settings: Values by `METHOD.NAME`, or by `PAPER.NAME` for each of a paper's methods.
        seed: For the confidence intervals, and for methods that draw at random.
        columns, tag_separator, positions: As for `Model.locate`.
        test_ids: In place of `test`, the ids of the rows of `train` to test on, and not to train on.

    A method that fails is named in a warning and in `failures`. It is an error only if all of them do.
    """
    if (test is None) == (test_ids is None):
        raise InputError("Give either a test table or the ids of the test rows (--test-ids), and not both.")
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"The seed must be a whole number of at least 0, not {seed!r}.")
    named = None if methods is None else listed(methods)
    changed = settings_by_method(chosen_methods(named), settings or {})
    reader = Reader(columns=columns, tag_separator=tag_separator, positions=positions, need_positions=True)
    reader, train_tables = reader.set_features_apart(train)
    in_training, in_test = _PossibleVisualRuns(), _PossibleVisualRuns()
    with temporary_trials() as trials:
        if test is not None:
            reader, test_tables = reader.set_features_apart(test)  # both sides' features serve both
            truth = Truth.of(pl.concat(reader.stream(test_tables)))
            training = _add_training(in_training.watched(reader.stream(train_tables)), trials)
        elif test_ids is not None:
            chosen = _ListedRows(test_ids, (columns or {}).get("id"))
            training = _add_training(
                in_training.watched(chosen.set_aside(reader.stream(train_tables))), trials
            )
            truth = Truth.of(chosen.items())
        in_test.add(truth.scored)
        without_pictures = left_out(changed, named or (), in_training.runs & in_test.runs)
        changed = {method: values for method, values in changed.items() if method not in without_pictures}
        files = {f"{m}.{n}": v for m, values in changed.items() for n, v in values.items() if _is_file(v)}
        sources = {"train" if test is not None else "train and test": train, "test": test}
        comparison = Comparison(
            results={},
            rows=truth.scored,
            inputs=record_inputs({**sources, "positions": positions, "test ids": test_ids, **files}),
            always=True,
            seed=seed,
            training=training,
            settings=changed,
        )
        if comparison.sharing_warning:  # before the wait, not after it
            logger.warning("%s", comparison.sharing_warning)
        results, failures = _try_each(changed, seed, trials, truth)
    return replace(comparison, results=results, failures=failures)


class _ListedRows:
    """The test rows, gathered as the rows that they are mixed with go by."""

    def __init__(self, ids: "Ids", id_column: str | None) -> None:
        with ProblemLog() as log:
            self._ids = read_ids(ids, id_column, log).drop_nulls().unique()
        self._found: list[pl.DataFrame] = []

    def set_aside(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for items in batches:
            listed = items["id"].is_in(self._ids.implode()).fill_null(False)
            self._found.append(items.filter(listed))
            yield items.filter(~listed)

    def items(self) -> pl.DataFrame:
        items = pl.concat(self._found, rechunk=True)
        if items.is_empty():
            raise InputError("No id of --test-ids is among the rows. Check the files, and the id column.")
        if absent := len(self._ids) - items["id"].n_unique():
            logger.warning("Ids of --test-ids that are not in the input: %s.", f"{absent:,}")
        return items


def _add_training(batches: Iterable[pl.DataFrame], trials: TrialFolder) -> DatasetStats:
    stats = DatasetStats()
    for items in geotagged(batches):
        stats.add(items)
        trials.add_training(items)
    return stats


def _try_each(
    changed: Mapping[str, Mapping[str, Any]], seed: int, trials: TrialFolder, truth: Truth
) -> tuple[dict[str, Result], dict[str, str]]:
    results, failures = {}, {}
    for number, (method, settings) in enumerate(changed.items(), 1):
        try:
            with progress(f"Running {method} ({number} of {len(changed)})", None, announce=True):
                results[method] = trials.try_method(method, settings, truth, seed=seed)
        except TrialError as error:
            failures[method] = str(error)
            logger.warning("%s failed: %s", method, error)
    if not results:
        method, reason = next(iter(failures.items()))
        raise InputError(f"No method could be run. {method} failed: {reason}")
    return results, failures


def _is_file(value: object) -> bool:
    return isinstance(value, str) and Path(value).is_file()


def compare_files(
    files: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    **options: Any,
) -> Comparison:
    """`compare`, with its report saved in `output`. Without `test_ids`, the last table is the test."""
    check_folder(Path(output), overwrite=overwrite)
    paths = [os.fspath(file) for file in files]
    paths.sort(key=is_feature_file, reverse=True)  # so that the last is a table
    train, test = (paths, None) if options.get("test_ids") is not None else (paths[:-1], paths[-1])
    comparison = compare(train, test, **options)
    comparison.save(output, overwrite=overwrite)
    return comparison
