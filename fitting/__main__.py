"""Refit the shipped weights, and print their accuracy cross-validated by owner."""

import argparse
import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # folds run side by side instead

from pathlib import Path

from fitting.corpora import FILES, read_corpora, write_photo_density
from fitting.owner import OWNER
from fitting.scenarios import scenarios
from fitting.stages import Case, fit_calibration, fit_stage
from fitting.summary import summary
from fitting.text import TEXT, text_cases
from fitting.validation import cross_validated
from wherefrom.core.kernels import in_threads
from wherefrom.evaluation.split import owner_folds
from wherefrom.fusion.network import WEIGHTS_FILE, write_networks

parser = argparse.ArgumentParser(prog="python -m fitting", description=__doc__)
parser.add_argument("data", type=Path, help="the folder of tables that fitting/corpora.py lists")
parser.add_argument("--folds", type=int, default=4)
parser.add_argument(
    "--leave-out", action="store_true", help="only measure, with each data set left out in turn"
)
arguments = parser.parse_args()

if not arguments.leave_out:
    write_photo_density(arguments.data)
situations = scenarios(read_corpora(arguments.data))
if arguments.leave_out:
    validation = cross_validated(
        situations, range(len(FILES)), lambda rows: rows["corpus"].fill_null(-1).to_numpy()
    )
else:
    folds = arguments.folds
    validation = cross_validated(
        situations, range(folds), lambda rows: owner_folds(rows["owner"], folds, seed=0)
    )
for heading, results in zip(("By text alone", "With the owner column"), validation.results(), strict=True):
    print(f"{heading}\n\n{summary(results.sort('number'))}\n")

if not arguments.leave_out:
    first, second = in_threads(
        lambda fit: fit(),
        [
            lambda: fit_stage(TEXT, text_cases([Case(each, each.queries) for each in situations])),
            lambda: {
                **fit_stage(OWNER, validation.owner_cases),
                "text_calibration": fit_calibration(validation.by_text),
                "owner_calibration": fit_calibration(validation.by_owner),
            },
        ],
    )
    write_networks(first | second, WEIGHTS_FILE)
