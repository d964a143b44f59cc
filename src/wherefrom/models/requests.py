"""What a caller asks of `locate`, beyond the rows."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import polars as pl

from wherefrom.errors import InputError
from wherefrom.extras import require
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.models.clock_offsets import check_offsets, seconds_by_camera
from wherefrom.models.methods import DEFAULT_METHOD, DETAIL_COLUMNS, Method

MAX_ALTERNATIVES = 10


def pixel_keywords(pixels: bool, network: str | os.PathLike[str] | None) -> dict[str, Any]:
    """For `fusion`. Naming a network asks for pixels too."""
    if network is not None:
        return {"network": os.fspath(network), "pixels": True}
    return {"pixels": True} if pixels else {}


@dataclass(frozen=True, kw_only=True)
class Request:
    always: bool = False
    details: bool = False
    within: str | None = None
    alternatives: int = 0
    tracks: pl.DataFrame | None = None  # `taken` in UTC, `latitude` and `longitude`
    clock_offsets: Mapping[str, str | timedelta] | None = None
    reviewed: pl.DataFrame | None = None  # the circles accepted anywhere in the input
    pixels: bool = False
    network: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        check_offsets(self.clock_offsets or {})
        if isinstance(self.alternatives, bool | float) or self.alternatives not in range(
            MAX_ALTERNATIVES + 1
        ):
            raise InputError(f"alternatives must be from 0 to {MAX_ALTERNATIVES}, not {self.alternatives!r}.")
        if not isinstance(self.within, str | None):
            raise InputError(f"within must be a text, such as 'PT' or '-10,36,-6,42', not {self.within!r}.")

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that `locate` adds."""
        return ESTIMATE_COLUMNS + DETAIL_COLUMNS * self.details + ("alternatives",) * bool(self.alternatives)

    @property
    def looking(self) -> dict[str, Any]:
        return pixel_keywords(self.pixels, self.network)

    def keywords_for(self, method: Method, items: pl.DataFrame | None = None) -> dict[str, Any]:
        extras: dict[str, Any] = {"within": self.within, "alternatives": self.alternatives or None}
        if self.clock_offsets:
            cameras = pl.Series(dtype=pl.String) if items is None else items["camera"]
            extras["clock_offsets"] = seconds_by_camera(self.clock_offsets, cameras)
        if method.name == DEFAULT_METHOD:  # a track may simply lie in the folder, so others pass it over
            extras |= {"tracks": self.tracks, "details": self.details}
        if self.network or not getattr(method, "uses_pixels", False):  # a visual run needs no asking
            extras |= self.looking
        extras = {name: value for name, value in extras.items() if value is not None}
        if method.name == DEFAULT_METHOD and "pixels" in extras:
            require("pixels", "--pixels")
        elif list(extras) == ["pixels"]:
            raise InputError(f"This {method.name} model does not look at pictures. Leave out --pixels.")
        elif extras and method.name != DEFAULT_METHOD:
            raise InputError(
                f"Only {DEFAULT_METHOD} has the option {next(iter(extras))}; this model is {method.name}."
            )
        return {"always": self.always, **extras}
