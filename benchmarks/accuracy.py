"""python -m benchmarks.accuracy DATA: what each source adds, on the test splits, with the shipped weights."""

import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl

import wherefrom
from fitting.summary import summary
from wherefrom import gazetteer
from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import groups_of, offsets
from wherefrom.core.sphere import geodesic_km
from wherefrom.gazetteer.schema import Kind


def tried(model: wherefrom.Model, truth: pl.DataFrame, name: str) -> pl.DataFrame:
    hidden = truth.drop("latitude", "longitude")
    guessed = model.locate(hidden, always=True)
    estimated = guessed["estimated_latitude"], guessed["estimated_longitude"]
    return guessed.select(
        "radius_km",
        scenario=pl.lit(name),
        error_km=geodesic_km(*estimated, truth["latitude"], truth["longitude"]),
        answered=model.locate(hidden)["radius_km"].is_not_null(),
    )


def without_landmarks() -> gazetteer.Gazetteer:
    whole = gazetteer.packaged_only()
    names = whole.tables.names
    kept = whole.tables.places.kind[names.place] < Kind.LANDMARK
    bearers = np.bincount(groups_of(names.first)[kept], minlength=len(names.first) - 1)
    names = names._replace(
        keys=KeyIndex.of(names.keys.keys[bearers > 0]),
        first=offsets(bearers[bearers > 0]),
        **{part: getattr(names, part)[kept] for part in ("place", "role", "starts_alike")},
        **{part: getattr(names, part)[bearers > 0] for part in ("fame", "words", "rarest_word")},
    )
    return replace(whole, tables=whole.tables._replace(names=names))


if __name__ == "__main__":
    data, untrained, results = Path(sys.argv[1]), wherefrom.Model(), []
    for corpus in ("parks", "cities"):
        trained = wherefrom.train(data / corpus / "train.parquet")
        owned = pl.read_parquet(data / corpus / "test.parquet")
        test = owned.drop("owner")
        with mock.patch.object(gazetteer, "load", return_value=without_landmarks()):
            results.append(tried(untrained, test, f"`{corpus}`: towns and areas"))
        results.append(tried(untrained, test, f"`{corpus}`: + landmarks"))
        results.append(tried(trained, test, f"`{corpus}`: + trained terms"))
        results.append(tried(trained, owned, f"`{corpus}`: + owner"))
    print(summary(pl.concat(results)))
