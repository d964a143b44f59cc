"""All that is known of some owners' photos: those being placed, those given, those in a model, and tracks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.fusion.answers import NO_CHANCE, Answers
from wherefrom.fusion.evidence import Query
from wherefrom.fusion.learned import sightings
from wherefrom.fusion.learned.history import History
from wherefrom.fusion.ranker import RANKED_RADII_KM
from wherefrom.kernels import Array, first_of_each
from wherefrom.sphere import points_km

NOBODY = -1
TRACK = 1 << 24  # as a device: beyond any camera's hash
_TRACK_STEP = 5  # seconds


def owners_of(items: pl.DataFrame) -> Array:
    owners = items["owner"]
    return np.where(owners.is_null().to_numpy(), NOBODY, sightings.owner_hashes(owners).astype(np.int64))


class Photos(NamedTuple):
    owner: Array
    taken: Array
    uploaded: Array
    zone: Array
    device: Array
    clock_is_set: Array  # by the user
    signature: Array
    point: Array
    place: Array
    logits: Array
    is_given: Array
    can_lead: Array  # whether it is placed well enough for others to follow

    @classmethod
    def placed(cls, query: Query, answers: Answers) -> "Photos":
        owner, no = owners_of(query.items), np.zeros(query.items.height, bool)
        winner = answers.point[:, 0], answers.place[:, 0], answers.logits[:, 0]
        signature, can_lead = sightings.signatures(query.terms)[0], answers.is_answered & (owner != NOBODY)
        return cls(owner, *sightings.clock_columns(query.items), no, signature, *winner, no, can_lead)

    @classmethod
    def geotagged(cls, history: History, owners: Array) -> "Photos":
        seen = history.of_owners(owners)
        return cls._given(
            (seen.voice >> sightings.HALF).astype(np.int64), seen.clock_columns, seen.signature, seen.point
        )

    @classmethod
    def tracked(cls, tracks: pl.DataFrame, owner: int) -> "Photos":
        """`tracks` has `taken` in UTC, `latitude` and `longitude`."""
        tracks = tracks.drop_nulls().sort("taken", "latitude", "longitude")
        tracks = tracks[first_of_each(tracks["taken"].dt.epoch("s").to_numpy() // _TRACK_STEP)]
        zero = np.zeros(tracks.height, np.int64)
        clocks = tracks["taken"].dt.epoch("s").to_numpy(), zero + sightings.NO_TIME, zero, zero + TRACK
        signature = np.zeros((tracks.height, sightings.SIGNATURE_WORDS), np.uint64)
        return cls._given(zero + owner, clocks, signature, points_km(tracks["latitude"], tracks["longitude"]))

    @classmethod
    def _given(
        cls, owner: Array, clocks: tuple[Array, Array, Array, Array], signature: Array, point: Array
    ) -> "Photos":
        logits, yes = (
            np.full((len(owner), len(RANKED_RADII_KM)), -NO_CHANCE, np.float32),
            np.ones(len(owner), bool),
        )
        return cls(owner, *clocks, ~yes, signature, point, np.full(len(owner), -1), logits, yes, yes)

    @classmethod
    def joined(cls, parts: Sequence["Photos"]) -> "Photos":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def with_clocks_set(self, offsets: Mapping[str, int]) -> "Photos":
        """Adds seconds to the times of each camera named."""
        taken, is_set = self.taken.copy(), self.clock_is_set.copy()
        for device, seconds in zip(
            sightings.device_hashes(pl.Series(list(offsets), dtype=pl.String)), offsets.values(), strict=True
        ):
            its = (self.device == device) & (taken != sightings.NO_TIME)
            taken[its] += seconds
            is_set |= its
        return self._replace(taken=taken, clock_is_set=is_set)
