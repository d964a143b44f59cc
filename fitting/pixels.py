"""Refit the pixel weights, and print their accuracy cross-validated by owner."""

import argparse
import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # folds run side by side instead

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from fitting.learning import Plan, fit_network
from fitting.picture_cases import (
    FOLDS,
    PictureCase,
    picture_cases,
    pictured_rows,
    text_networks_without_photos,
)
from fitting.scenery import fit_scenery
from fitting.stages import Lesson, Networks, examples_of, within
from fitting.trials import fit_calibration, joined, trial, with_radius
from wherefrom import gazetteer
from wherefrom.fusion.network import Network, write_networks
from wherefrom.fusion.pixels.pixel_pass import PIXEL_WEIGHTS_FILE, by_pixels
from wherefrom.fusion.pixels.scenery import Ingredients, Scenery
from wherefrom.fusion.pixels.viewing import Viewing
from wherefrom.fusion.ranker import RANKED_RADII_KM
from wherefrom.kernels import in_threads
from wherefrom.sphere import geodesic_km, points_km, positions
from wherefrom.vision.embeddings import embedded
from wherefrom.vision.gallery import SHIPPED_FILE, Gallery, gallery_of, write_gallery
from wherefrom.vision.networks import DEFAULT_NETWORK, NetworkFiles, network_files

_RADII_KM = (0.1, 1, 10, 25, 100, 200, 750, 2500)
_RANKER = Plan((48, 24), 5000, decay=1.0)


def scenery_weights(photos: pl.DataFrame, network: NetworkFiles) -> Network:
    vectors = np.concatenate(list(embedded(photos["path"].to_list(), network)))
    truth = points_km(photos["latitude"], photos["longitude"])
    return fit_scenery(Ingredients.of(gallery_of(network)), vectors, truth, photos["share"].to_numpy())


def lesson(each: PictureCase, scenery: Scenery) -> Lesson:
    viewing = Viewing.of(each.own, scenery, scenery.scenes(each.sight.frames), each.sight.matches, None)
    row = viewing.candidates.row
    weight = each.case.scenario.weight * each.case.rows["share"].to_numpy()[row]
    km = each.case.km_off(row, viewing.candidates.point)
    return Lesson(viewing.features, within(km, RANKED_RADII_KM), weight, viewing.first)


def fit_ranker(cases: Sequence[PictureCase], scenery: Scenery) -> Networks:
    return {"pixel_ranker": fit_network(examples_of([lesson(each, scenery) for each in cases]), _RANKER)}


def tried(each: PictureCase, scenery: Scenery, networks: Networks) -> pl.DataFrame:
    verdict, is_idle = by_pixels(each.own, each.sight, scenery, gazetteer.packaged_only(), None, networks)
    rows = each.case.rows.with_columns(number=0)
    text_km = geodesic_km(*positions(each.own.point[:, 0]), rows["latitude"], rows["longitude"])
    # Few answers are both sure and without text, so their misses would hardly be heard.
    is_rash = (pl.col("doubt:winner_6") < 0.5) & (pl.col("doubt:logit_3") > 0.5) & (pl.col("error_km") > 5)
    return trial(each.case, rows, verdict, 1).with_columns(
        weight=each.case.scenario.weight * rows["share"] * (1 + 2 * is_rash),
        is_idle=is_idle,
        text_km=text_km,
    )


def cross_validated(cases: Sequence[PictureCase], sceneries: Sequence[Scenery]) -> pl.DataFrame:
    def held_out(fold: int) -> pl.DataFrame:
        networks = fit_ranker([each for each in cases if each.case.fold != fold], sceneries[fold])
        return joined([tried(each, sceneries[fold], networks) for each in cases if each.case.fold == fold])

    return joined(list(in_threads(held_out, range(FOLDS)))).with_columns(number=pl.int_range(pl.len()))


def summary(trials: pl.DataFrame) -> str:
    """The radius is judged on the answers that the picture changed."""
    radii = pl.concat(with_radius(trials.filter(~pl.col("is_idle")), fold) for fold in range(FOLDS))
    trials = trials.join(radii.select("number", "radius_km"), on="number", how="left").with_columns(
        error_km=pl.when("is_idle").then("text_km").otherwise("error_km")
    )
    holds, judged = pl.col("error_km") <= pl.col("radius_km"), pl.col("answered") & ~pl.col("is_idle")
    table = trials.group_by("scenario", maintain_order=True).agg(
        *(
            pl.format(
                "{} → {}", *((100 * (pl.col(name) <= km).mean()).round(1) for name in ("text_km", "error_km"))
            ).alias(f"{km} km")
            for km in _RADII_KM
        ),
        answered=(100 * (pl.col("answered") | pl.col("is_idle")).mean()).round(),
        holds=(100 * holds.filter(judged).mean()).round(1),
        holds_to_150_km=(100 * holds.filter(judged & (pl.col("radius_km") <= 150)).mean()).round(1),
        to_25_km=(judged & (pl.col("radius_km") <= 25)).sum(),
        holds_to_25_km=(100 * holds.filter(judged & (pl.col("radius_km") <= 25)).mean()).round(1),
    )
    lines = [table.columns, ["---"] * table.width, *table.iter_rows()]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def main(data: Path, network: NetworkFiles) -> None:
    photos, landmarks = pictured_rows(data)
    cases = list(picture_cases(photos, landmarks, network, text_networks_without_photos(data)))
    gallery: Gallery = gallery_of(network)
    folds = (scenery_weights(photos.filter(pl.col("fold") != fold), network) for fold in range(FOLDS))
    trials = cross_validated(cases, [Scenery.of(gallery, weights) for weights in folds])
    print(f"Percent within each distance, by text alone → with pixels\n\n{summary(trials)}")
    weights = scenery_weights(photos, network)
    networks = {
        "scenery": weights,
        **fit_ranker(cases, Scenery.of(gallery, weights)),
        "pixel_calibration": fit_calibration(trials.filter(~pl.col("is_idle"))),
    }
    write_networks(networks, PIXEL_WEIGHTS_FILE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m fitting.pixels", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds photos/ and landmarks/")
    parser.add_argument(
        "--gallery", action="store_true", help="first describe the places to the network again"
    )
    arguments = parser.parse_args()
    default = network_files(DEFAULT_NETWORK)
    if arguments.gallery:
        write_gallery(default, SHIPPED_FILE)
    main(arguments.data, default)
