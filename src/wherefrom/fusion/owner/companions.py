"""For each photo, the few of its owner's other photos that may tell where it was taken."""

from typing import Any

import numpy as np

from wherefrom.fusion.learned.sightings import SIGNATURE_WORDS
from wherefrom.fusion.network import probability
from wherefrom.fusion.owner.clocks import Clocks
from wherefrom.fusion.owner.pairs import Pairs, paired
from wherefrom.fusion.owner.photos import Photos
from wherefrom.fusion.owner.timeline import Timeline
from wherefrom.fusion.wording import log1p
from wherefrom.grid import cells_of
from wherefrom.kernels import Array, first_of_each, inlined, kernel
from wherefrom.keys import mixed
from wherefrom.sphere import positions

_STEPS = np.arange(-2, 3)  # in the order of time; one of them may be the photo itself
_HAUNTS = 3
_HAUNT_LEVEL = 7  # about 40 km
_COMPARED = 400  # geotagged photos, for similar text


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

        self.clocks = Clocks(photos, self.owner, self.leaders)
        self.uploads = [
            Timeline(self.owner, photos.uploaded, self.leaders[photos.is_given[self.leaders] == given])
            for given in (True, False)
        ]
        given = self.leaders[photos.is_given[self.leaders]]
        self.geotagged = given[np.argsort(self.owner[given], kind="stable")]
        owners = np.arange(len(self.owner) + 1)
        self._first_haunt = np.searchsorted(self.owner[self.haunts], owners)
        self._first_geotagged = np.searchsorted(self.owner[self.geotagged], owners)

    def followers(self, start: int, end: int) -> Array:
        """Counting from `start`, the photos whose owner has another that is placed."""
        return np.flatnonzero(self.leaders_each[self.owner[start:end]] > self.photos.can_lead[start:end])

    def pairs(self, photo: Array) -> Pairs:
        owner = self.owner[photo]
        found = [
            self.haunts.take(self._first_haunt[owner, None] + np.arange(_HAUNTS), mode="clip"),
            *self.clocks.neighbours(photo, _STEPS),
            *(each.around(owner, self.photos.uploaded[photo], _STEPS) for each in self.uploads if len(each)),
        ]
        if len(self.geotagged):
            bounds = self._first_geotagged[owner], self._first_geotagged[owner + 1]
            found.append(_most_similar(self.photos.signature, photo, *bounds, self.geotagged)[:, None])
        other = np.hstack(found)
        wanted = (other >= 0) & (self.owner[other] == owner[:, None]) & (other != photo[:, None])
        row, other = np.nonzero(wanted)[0], other[wanted]
        once = first_of_each(row << 32 | other)
        once = once[~self.clocks.are_apart(photo[row[once]], other[once])]
        row, other = row[once], other[once]
        leaders = self.leaders_each[owner[row]] - self.photos.can_lead[photo[row]]
        habits = {
            "haunt_share": self.haunt_weight[other] / np.maximum(leaders, 1),
            "leaders": log1p(np.minimum(leaders, 100)),
        }
        return paired(self.photos, self.clocks, photo, row, other, habits)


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
