"""Test items: what a method may see of them, and how far off its answers are."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wherefrom.errors import InputError
from wherefrom.models.position_tags import strip_position_tags
from wherefrom.problems import logger
from wherefrom.sphere import geodesic_km

# Flickr's accuracy describes the geotag, so a photo that needs placing would not have it.
_HIDDEN_COLUMNS = ("latitude", "longitude", "accuracy")
# Photo managers fill these in from the position.
_HIDDEN_IN_MEDIA = ("location", "city", "county", "state", "country")
IS_MEDIA = pl.col("folder").is_not_null() & pl.col("path").is_not_null()


@dataclass(frozen=True)
class Truth:
    """Every test item. Those with no position are context for the others, and are not scored."""

    items: pl.DataFrame
    scored: pl.DataFrame

    @classmethod
    def of(cls, items: pl.DataFrame) -> Self:
        scored = items.drop_nulls("latitude")
        if scored.is_empty():
            raise InputError(
                "No row has a position to compare with. Give rows with a latitude and a longitude."
            )
        if left_out := len(items) - len(scored):
            logger.warning(
                "Left out %s of %s rows for having no position.", f"{left_out:,}", f"{len(items):,}"
            )
        return cls(items, scored)

    def hidden(self, rows: pl.Series | None = None) -> pl.DataFrame:
        """The items with nothing that gives a position away: in the chosen rows, or else in all."""
        is_hidden = pl.lit(True if rows is None else rows)
        may_be_derived = is_hidden & IS_MEDIA & pl.col("latitude").is_not_null()
        return strip_position_tags(self.items).with_columns(
            *(pl.when(~is_hidden).then(name).alias(name) for name in _HIDDEN_COLUMNS),
            *(pl.when(~may_be_derived).then(name).alias(name) for name in _HIDDEN_IN_MEDIA),
        )

    def errors_and_radii(self, estimates: pl.DataFrame) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """In km for each scored item, from estimates for every item. NaN is no answer, or no radius."""
        estimates = estimates.filter(self.items["latitude"].is_not_null())
        error_km = geodesic_km(
            self.scored["latitude"].to_numpy(),
            self.scored["longitude"].to_numpy(),
            estimates["estimated_latitude"].to_numpy(),
            estimates["estimated_longitude"].to_numpy(),
        )
        return error_km, estimates["radius_km"].cast(pl.Float64).to_numpy()
