"""python -m fitting DATA: refit the shipped weights, and print their accuracy cross-validated by owner."""

import argparse
import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # folds run side by side instead

from pathlib import Path

from fitting.corpora import read_corpora, write_photo_density
from fitting.scenarios import scenarios
from fitting.stages import Case, fit_stages
from fitting.summary import summary
from fitting.trials import cross_validated, fit_calibration
from wherefrom.fusion.network import WEIGHTS_FILE, write_networks

parser = argparse.ArgumentParser(prog="python -m fitting", description=__doc__)
parser.add_argument("data", type=Path, help="the folder of tables that fitting/corpora.py lists")
parser.add_argument("--folds", type=int, default=5)
arguments = parser.parse_args()

write_photo_density(arguments.data)
situations = scenarios(read_corpora(arguments.data))
tried = cross_validated(situations, arguments.folds)
print(summary(tried))
networks = fit_stages([Case(each, each.queries) for each in situations])
write_networks(networks | fit_calibration(tried), WEIGHTS_FILE)
