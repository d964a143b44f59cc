"""Refit the shipped weights, and print their accuracy cross-validated by owner."""

import argparse
import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # folds run side by side instead

from pathlib import Path

from fitting.corpora import parties, read_corpora, write_photo_density
from fitting.scenarios import scenarios
from fitting.summary import confidence_summary, library_summary, summary
from fitting.validation import Validation, cross_validated, one_split
from wherefrom.core.kernels import in_threads
from wherefrom.evaluation.split import owner_folds
from wherefrom.fusion.network import WEIGHTS_FILE, read_networks, write_networks

parser = argparse.ArgumentParser(prog="python -m fitting", description=__doc__)
parser.add_argument("data", type=Path, help="the folder of tables that fitting/corpora.py lists")
parser.add_argument("--folds", type=int, default=4)
parser.add_argument(
    "--leave-out", action="store_true", help="only measure, with each data set left out in turn"
)
parser.add_argument(
    "--text-only",
    type=Path,
    metavar="FILE",
    help="only refit the text stage's networks, with one held-out split, into this file",
)
arguments = parser.parse_args()

if not (arguments.leave_out or arguments.text_only):
    write_photo_density(arguments.data)
situations = scenarios(read_corpora(arguments.data))
if arguments.text_only:
    networks, results = one_split([each for each in situations if each.for_text], arguments.folds)
    write_networks(read_networks() | networks, arguments.text_only)
    print(summary(results))
    raise SystemExit
stages = cross_validated(
    situations,
    lambda rows: (
        rows["corpus"].fill_null(-1).to_numpy()
        if arguments.leave_out
        else owner_folds(parties(rows), arguments.folds, seed=0)
    ),
)
by_text, by_journey = (stage.results() for stage in stages)
print(f"By text alone\n\n{summary(by_text)}\n")
print(f"Confidence\n\n{confidence_summary(by_text)}\n")
print(f"With the owner column\n\n{summary(by_journey)}\n")
print(f"Real libraries, as means over owners\n\n{library_summary(by_journey)}\n")

if not arguments.leave_out:
    first, second = in_threads(Validation.networks, stages)
    write_networks(first | second, WEIGHTS_FILE)
