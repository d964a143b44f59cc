"""Refit the pixel weights, and print their accuracy cross-validated by owner."""

import argparse
import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # folds run side by side instead

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from fitting.learning import Hyperparameters
from fitting.picture_cases import (
    FOLDS,
    PictureCase,
    picture_cases,
    pictured_rows,
    text_networks_without_photos,
)
from fitting.scenery import fit_scenery
from fitting.stages import Recipe, StageCase, fit_calibration, fit_stage, held_out, joined, with_radius
from wherefrom.core.kernels import in_threads
from wherefrom.core.sphere import geodesic_km, points_km, positions
from wherefrom.fusion.network import Network, write_networks
from wherefrom.fusion.pixels.features import Ingredients, SceneScorer
from wherefrom.fusion.pixels.stage import PixelStage
from wherefrom.fusion.stage import Networks
from wherefrom.vision.features import embedded
from wherefrom.vision.networks import DEFAULT_NETWORK, NetworkFiles, network_files
from wherefrom.vision.place_prompts import SHIPPED_FILE, place_prompts_of, write_place_prompts

_RADII_KM = (0.1, 1, 10, 25, 100, 200, 750, 2500)
_PIXELS = Recipe(Hyperparameters((48, 24), 5000, decay=1.0), crowding=0)


def scenery_weights(photos: pl.DataFrame, network: NetworkFiles) -> Network:
    vectors = np.concatenate(list(embedded(photos["path"].to_list(), network)))
    truth = points_km(photos["latitude"], photos["longitude"])
    return fit_scenery(Ingredients.of(place_prompts_of(network)), vectors, truth, photos["share"].to_numpy())


def stage_cases(cases: Sequence[PictureCase], scorer: SceneScorer) -> list[StageCase]:
    return [
        StageCase(
            each.case,
            PixelStage(replace(each.case.context, picture_indexes=each.indexes), scorer, each.seen),
            each.own,
            each.case.scenario.weight * each.case.rows["share"].to_numpy(),
        )
        for each in cases
    ]


def cross_validated(cases: Sequence[PictureCase], scorers: Sequence[SceneScorer]) -> pl.DataFrame:
    """A line for each answer that a picture changed."""

    def of_fold(fold: int) -> pl.DataFrame:
        staged = stage_cases(cases, scorers[fold])
        networks = fit_stage(_PIXELS, [each for each in staged if each.case.fold != fold])
        return joined([held_out(each, networks)[1] for each in staged if each.case.fold == fold])

    # Few answers are both sure and without text, so their misses would count for too little.
    is_sure_miss = (
        (pl.col("calibration:winner_6") < 0.5)
        & (pl.col("calibration:logit_3") > 0.5)
        & (pl.col("error_km") > 5)
    )
    return joined(list(in_threads(of_fold, range(FOLDS)))).with_columns(
        pl.col("weight") * (1 + 2 * is_sure_miss)
    )


def summary(cases: Sequence[PictureCase], changed: pl.DataFrame) -> str:
    """The radius is judged on the answers that the picture changed."""
    by_text = pl.concat(
        each.case.rows.select(
            "number",
            scenario=pl.lit(each.case.scenario.name),
            text_km=geodesic_km(*positions(each.own.point[:, 0]), *each.case.rows["latitude", "longitude"]),
        )
        for each in cases
    )
    radii = pl.concat(with_radius(changed, fold) for fold in range(FOLDS)).drop("scenario")
    results = by_text.join(radii, on="number", how="left", maintain_order="left").with_columns(
        is_unchanged=pl.col("error_km").is_null(), error_km=pl.coalesce("error_km", "text_km")
    )
    holds, judged = pl.col("error_km") <= pl.col("radius_km"), pl.col("answered") & ~pl.col("is_unchanged")
    table = results.group_by("scenario", maintain_order=True).agg(
        *(
            pl.format(
                "{} → {}", *((100 * (pl.col(name) <= km).mean()).round(1) for name in ("text_km", "error_km"))
            ).alias(f"{km} km")
            for km in _RADII_KM
        ),
        answered=(100 * (pl.col("answered") | pl.col("is_unchanged")).mean()).round(),
        holds=(100 * holds.filter(judged).mean()).round(1),
        holds_to_150_km=(100 * holds.filter(judged & (pl.col("radius_km") <= 150)).mean()).round(1),
        to_25_km=(judged & (pl.col("radius_km") <= 25)).sum(),
        holds_to_25_km=(100 * holds.filter(judged & (pl.col("radius_km") <= 25)).mean()).round(1),
    )
    lines = [table.columns, ["---"] * table.width, *table.iter_rows()]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def fit_pixels(
    photos: pl.DataFrame, landmarks: pl.DataFrame, network: NetworkFiles, text: Networks
) -> Networks:
    """Also prints the cross-validated accuracy."""
    cases = list(picture_cases(photos, landmarks, network, text))
    prompts = place_prompts_of(network)
    folds = (scenery_weights(photos.filter(pl.col("fold") != fold), network) for fold in range(FOLDS))
    results = cross_validated(cases, [SceneScorer.of(prompts, weights) for weights in folds])
    print(f"Percent within each distance, by text alone → with pixels\n\n{summary(cases, results)}")
    weights = scenery_weights(photos, network)
    return {
        "scenery": weights,
        **fit_stage(_PIXELS, stage_cases(cases, SceneScorer.of(prompts, weights))),
        "pixel_calibration": fit_calibration(results),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m fitting.pixels", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds photos/ and landmarks/")
    parser.add_argument(
        "--place-prompts", action="store_true", help="first describe the places to the network again"
    )
    arguments = parser.parse_args()
    default = network_files(DEFAULT_NETWORK)
    if arguments.place_prompts:
        write_place_prompts(default, SHIPPED_FILE)
    text = text_networks_without_photos(arguments.data)
    write_networks(fit_pixels(*pictured_rows(arguments.data), default, text), PixelStage.weights_file)
