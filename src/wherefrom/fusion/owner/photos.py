"""All that is known of some owners' photos: those being placed, those given, and those in a model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wherefrom.fusion.answers import NO_CHANCE, Answers
from wherefrom.fusion.evidence import Query
from wherefrom.fusion.learned.history import History
from wherefrom.fusion.learned.sightings import HALF, owner_hashes, seconds, signatures
from wherefrom.fusion.ranker import RANKED_RADII_KM
from wherefrom.kernels import Array

NOBODY = -1


class Photos(NamedTuple):
    owner: Array
    taken: Array
    uploaded: Array
    signature: Array
    point: Array
    place: Array
    logits: Array
    is_given: Array
    can_lead: Array  # whether it is placed well enough for others to follow

    @classmethod
    def placed(cls, query: Query, answers: Answers) -> "Photos":
        items, signature = query.items, signatures(query.terms)[0]
        owner = np.where(
            items["owner"].is_null().to_numpy(), NOBODY, owner_hashes(items["owner"]).astype(np.int64)
        )
        logits = answers.logits[:, 0]
        can_lead = answers.is_answered & (owner != NOBODY)
        times = seconds(items["taken"]), seconds(items["uploaded"])
        return cls(
            owner,
            *times,
            signature,
            answers.point[:, 0],
            answers.place[:, 0],
            logits,
            np.zeros(len(owner), bool),
            can_lead,
        )

    @classmethod
    def geotagged(cls, history: History, owners: Array) -> "Photos":
        seen = history.of_owners(owners)
        owner, yes = (seen.voice >> HALF).astype(np.int64), np.ones(len(seen.rows), bool)
        logits, (taken, uploaded) = (
            np.full((len(yes), len(RANKED_RADII_KM)), -NO_CHANCE, np.float32),
            seen.times,
        )
        return cls(
            owner, taken, uploaded, seen.signature, seen.point, np.full(len(yes), -1), logits, yes, yes
        )

    @classmethod
    def joined(cls, parts: Sequence["Photos"]) -> "Photos":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))
