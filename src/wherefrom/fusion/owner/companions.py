"""For each photo, the few of its owner's other photos that may tell where it was taken."""

from functools import cached_property
from typing import Any

import numpy as np

from wherefrom.fusion.learned.sightings import NO_TIME, SIGNATURE_WORDS
from wherefrom.fusion.network import Features, probability
from wherefrom.fusion.owner.photos import Photos
from wherefrom.fusion.wording import log1p
from wherefrom.grid import cells_of
from wherefrom.kernels import Array, first_of_each, inlined, kernel
from wherefrom.keys import mixed
from wherefrom.sphere import positions

_STEPS = np.arange(-2, 3)  # in the order of time; one of them may be the photo itself
_HAUNTS = 3
_HAUNT_LEVEL = 7  # about 40 km
_COMPARED = 400  # geotagged photos, for similar text
_TIME_BITS = 35  # seconds, five centuries either side of 1970
_DAY = 86_400


class Companions:
    def __init__(self, photos: Photos) -> None:
        self.photos = photos
        self.owner = np.unique(photos.owner, return_inverse=True)[1]
        # Ties are broken by what a photo is, never by its row, so that the order of rows does not matter.
        identity = mixed(photos.taken.view(np.uint64) + mixed(photos.uploaded.view(np.uint64)))
        for part in (*photos.signature.T, *np.ascontiguousarray(photos.point).view(np.uint32).T):
            identity = mixed(identity + part)
        leaders = np.flatnonzero(photos.can_lead)
        self.leaders = leaders[np.argsort(identity[leaders], kind="stable")]
        self.leaders_each = np.bincount(self.owner[leaders], minlength=len(self.owner))

        cells = cells_of(*positions(photos.point[self.leaders])) >> 2 * _HAUNT_LEVEL
        haunt = np.unique(self.owner[self.leaders] << 32 | cells, return_inverse=True)[1]
        weight = probability(photos.logits[self.leaders, 5]).astype(np.float64)
        self.haunt_weight = np.zeros(len(self.owner), np.float32)
        self.haunt_weight[self.leaders] = np.bincount(haunt, weight)[haunt]
        surest = np.argsort(-photos.logits[self.leaders, 2], kind="stable")
        haunts = self.leaders[surest[first_of_each(haunt[surest])]]
        self.haunts = haunts[np.lexsort((-self.haunt_weight[haunts], self.owner[haunts]))]

        self.timelines = [
            self._timeline(clock, given)
            for clock in (photos.taken, photos.uploaded)
            for given in (True, False)
        ]
        given = self.leaders[photos.is_given[self.leaders]]
        self.geotagged = given[np.argsort(self.owner[given], kind="stable")]

    def followers(self, start: int, end: int) -> Array:
        """Counting from `start`, the photos whose owner has another that is placed."""
        return np.flatnonzero(self.leaders_each[self.owner[start:end]] > self.photos.can_lead[start:end])

    def _moments(self, clock: Array, photo: Array) -> Array:
        half = 1 << _TIME_BITS - 1
        return np.asarray(self.owner[photo] << _TIME_BITS | clock[photo].clip(-half, half - 1) + half)

    def _timeline(self, clock: Array, given: bool) -> tuple[Array, Array, Array]:
        leaders = self.leaders[
            (clock[self.leaders] != NO_TIME) & (self.photos.is_given[self.leaders] == given)
        ]
        moments = self._moments(clock, leaders)
        order = np.argsort(moments, kind="stable")
        return clock, moments[order], leaders[order]

    @cached_property
    def _first(self) -> tuple[Array, Array]:
        """Where each owner starts among the haunts, and among the geotagged photos."""
        owners = np.arange(len(self.owner) + 1)
        return np.searchsorted(self.owner[self.haunts], owners), np.searchsorted(
            self.owner[self.geotagged], owners
        )

    def pairs(self, photo: Array) -> tuple[Array, Array]:
        """Indexes into `photo`, in order, and a companion for each."""
        owner, (first_haunt, first_geotagged) = self.owner[photo], self._first
        found = [self.haunts.take(first_haunt[owner, None] + np.arange(_HAUNTS), mode="clip")]
        for clock, moments, leaders in self.timelines:
            if len(leaders):
                near = leaders.take(
                    np.searchsorted(moments, self._moments(clock, photo))[:, None] + _STEPS, mode="clip"
                )
                found.append(np.where(clock[photo, None] == NO_TIME, photo[:, None], near))
        if len(self.geotagged):
            bounds = first_geotagged[owner], first_geotagged[owner + 1]
            found.append(_most_similar(self.photos.signature, photo, *bounds, self.geotagged)[:, None])
        other = np.hstack(found)
        wanted = (self.owner[other] == owner[:, None]) & (other != photo[:, None])
        row, other = np.nonzero(wanted)[0], other[wanted]
        once = first_of_each(row << 32 | other)
        return row[once], other[once]

    def features(self, photo: Array, other: Array) -> Features:
        """About pairs of photos."""
        photos = self.photos
        features: Features = {}
        for name, clock in (("taken", photos.taken), ("uploaded", photos.uploaded)):
            known = (clock[photo] != NO_TIME) & (clock[other] != NO_TIME)
            apart = np.abs(clock[photo] - clock[other]) * known
            features |= {
                f"has_{name}": known,
                f"{name}_nearness": (20 - log1p(apart)) * known,
                f"{name}_within_hours": np.exp(-apart / (_DAY / 4)) * known,
                f"{name}_within_days": np.exp(-apart / (4 * _DAY)) * known,
                f"{name}_is_a_date": known & (clock[photo] % _DAY == 0),
            }
        mine, theirs = photos.signature[photo], photos.signature[other]
        own_bits, shared_bits, all_bits = (
            np.bitwise_count(bits).sum(axis=1) for bits in (mine, mine & theirs, mine | theirs)
        )
        km = np.linalg.norm(photos.point[photo] - photos.point[other], axis=1)
        own, leaders = probability(photos.logits[photo]), self.leaders_each[self.owner[photo]]
        return {
            **features,
            **{
                f"its_chance_{step}": chance
                for step, chance in enumerate(probability(photos.logits[other]).T)
            },
            **{f"own_chance_{step}": own[:, step] for step in (1, 3, 5, 6, 7)},
            "given": photos.is_given[other],
            "likeness": shared_bits / np.maximum(all_bits, 1),
            "covers_text": shared_bits / np.maximum(own_bits, 1),
            "own_text": log1p(own_bits),
            "apart": log1p(km),
            "apart_and_placed": log1p(km) * own[:, 6],
            "haunt_share": self.haunt_weight[other] / np.maximum(leaders - photos.can_lead[photo], 1),
            "leaders": log1p(np.minimum(leaders, 100)),
        }


@inlined
def _bits_set(bits: Any) -> Any:
    bits = bits - (bits >> np.uint64(1) & np.uint64(0x5555555555555555))
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return bits * np.uint64(0x0101010101010101) >> np.uint64(56)


@kernel
def _most_similar(signature: Array, photo: Array, start: Array, end: Array, geotagged: Array) -> Array:
    """The geotagged photo whose text is most like each photo's, or the photo itself."""
    found = photo.copy()
    for at in range(len(photo)):
        best = 0.15
        for other in geotagged[start[at] : min(end[at], start[at] + _COMPARED)]:
            shared = either = 0.0
            for word in range(SIGNATURE_WORDS):
                shared += _bits_set(signature[photo[at], word] & signature[other, word])
                either += _bits_set(signature[photo[at], word] | signature[other, word])
            if shared > best * either:
                found[at], best = other, shared / either
    return found
