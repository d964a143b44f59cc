"""A made-up photo library in which answers depend on owners' other rows and on given positions."""

import numpy as np
import polars as pl

_TAGS = ["lisboa, tram", "kyoto, temple", "zorblat", "quenvik", "cat", "IMG_0042", "springfield", "vrumple"]


def library(rows=1500):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "id": np.arange(rows).astype(str),
            "owner": random.integers(0, rows // 8, rows),
            "tags": random.choice(_TAGS, rows),
            "taken": random.integers(1_300_000_000, 1_300_500_000, rows),
            "jitter": random.random(rows),
        }
    )
    is_given = (pl.col("tags") == "vrumple") & (pl.col("jitter") < 0.4)
    is_tagged = pl.col("jitter") > 0.99
    return frame.with_columns(
        owner=pl.when(pl.col("owner") % 7 > 0).then(pl.format("user{}", "owner")),
        tags=pl.when(is_tagged).then(pl.lit("geo:lat=1.5, geo:lon=2.5")).otherwise("tags"),
        taken=pl.from_epoch("taken"),
        latitude=pl.when(is_given).then(48.2 + pl.col("jitter") / 100),
        longitude=pl.when(is_given).then(16.37),
    )
