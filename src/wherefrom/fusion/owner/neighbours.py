"""For each photo, the few of its owner's other photos that may tell where it was taken."""

from typing import Any, NamedTuple

import numpy as np

from wherefrom.core.grid import cells_of
from wherefrom.core.hashing import mixed
from wherefrom.core.kernels import Array, first_of_each, inlined, kernel, runs
from wherefrom.core.sphere import EARTH_RADIUS_KM, positions
from wherefrom.fusion.candidates import best_of_each_row, km_between, log1p
from wherefrom.fusion.network import Features, probability
from wherefrom.fusion.owner.photos import Clocks, Photos, Timeline
from wherefrom.fusion.store.history import NO_TIME, SIGNATURE_WORDS

_DAY = 86_400
_SLOW_KM_A_SECOND, _FAST_KM_A_SECOND = 2 / 3600, 200 / 3600
_LONGEST_JOURNEY = 2 * _DAY
_DENSE_SECONDS = 60  # as between the points of a track

_STEPS = np.arange(-2, 3)  # in the order of time; one of them may be the photo itself
_HAUNTS = 3
_HAUNT_LEVEL = 7  # about 40 km
_COMPARED = 400  # geotagged photos, for similar text


class Pairs(NamedTuple):
    row: Array  # in order
    other: Array  # for a point between two geotagged photos, the nearer in time
    point: Array
    taken_gap: Array  # seconds from the photo to the other
    uploaded_gap: Array
    within_km: Array  # how far the photo can be from a geotagged one, going by the time between them
    least_km: Array  # and how far it may well be
    features: Features


def paired(photos: Photos, clocks: Clocks, photo: Array, row: Array, other: Array, more: Features) -> Pairs:
    """The pairs given, with `more` features; and one between the geotagged photos before and after each."""
    has_taken = (photos.taken[photo[row]] != NO_TIME) & (photos.taken[other] != NO_TIME)
    gap, slack = (each * has_taken for each in clocks.gaps(photo[row], other))
    soonest = np.where(has_taken & photos.is_given[other], -np.hypot(gap, slack), -np.inf)
    before, after = np.full((2, len(photo)), -1)
    for side, is_on_it in ((before, gap <= 0), (after, gap > 0)):
        found = best_of_each_row(row, np.where(is_on_it, soonest, -np.inf), 1, least=-1e12)
        side[row[found]] = found
    bracketed = np.flatnonzero((before >= 0) & (after >= 0))
    before, after = before[bracketed], after[bracketed]
    start, end, span = photos.point[other[before]], photos.point[other[after]], gap[after] - gap[before]
    km, share = np.linalg.norm(end - start, axis=1), -gap[before] / span
    brackets = np.zeros((4, len(photo)), np.float32)
    brackets[:, bracketed] = (
        log1p(10 * km),
        20 - log1p(span),
        np.minimum(share, 1 - share),
        log1p(3600 * km / span),
    )

    lean = _lean_km(km, np.minimum(share, 1 - share), span)
    bracket = np.flatnonzero(lean > 0.005)
    lean, is_early = lean[bracket], share[bracket] < 0.5
    nearer, farther = (
        np.where(is_early[:, None], one[bracket], two[bracket]) for one, two in ((start, end), (end, start))
    )
    between = nearer + (farther - nearer) * (lean / km[bracket])[:, None]
    between *= EARTH_RADIUS_KM / np.linalg.norm(between, axis=1, keepdims=True)
    which = np.concatenate([np.arange(len(row)), np.where(is_early, before[bracket], after[bracket])])
    order = np.argsort(row[which], kind="stable")
    point, which = np.concatenate([photos.point[other], between.astype(np.float32)])[order], which[order]
    is_nearest = np.zeros(len(row), bool)
    is_nearest[best_of_each_row(row, soonest, 1, least=-1e12)] = True

    is_between = order >= len(row)
    row, other, gap, has_taken = row[which], other[which], gap[which], has_taken[which]
    mine = photo[row]
    has_uploaded = (photos.uploaded[mine] != NO_TIME) & (photos.uploaded[other] != NO_TIME)
    uploaded_gap = (photos.uploaded[other] - photos.uploaded[mine]) * has_uploaded
    is_a_date = has_taken & (photos.taken[mine] % _DAY == 0)
    apart = np.hypot(gap, np.maximum(slack[which], is_a_date * _DAY / 2))
    within_km = np.where(has_taken & photos.is_given[other], 2 + apart * _FAST_KM_A_SECOND, np.inf)
    # Anyone may have strolled off. Midway between two places, they may be anywhere along the way.
    on_the_way = np.zeros(len(photo))
    on_the_way[bracketed] = 2 * km * np.minimum(share, 1 - share) ** 2 * (span < _LONGEST_JOURNEY)
    stroll = np.minimum(0.1 + apart * _SLOW_KM_A_SECOND, 3)
    least_km = np.maximum(stroll, on_the_way[row]) * np.isfinite(within_km)
    features = {
        **{name: values[which] for name, values in more.items()},
        **_timing("taken", apart, has_taken),
        **_timing("uploaded", np.abs(uploaded_gap), has_uploaded),
        **dict(
            zip(
                ("bracket_km", "bracket_nearness", "bracket_middle", "bracket_speed"),
                brackets[:, row],
                strict=True,
            )
        ),
        **_likeness(photos, mine, other, point),
        "taken_is_a_date": is_a_date,
        "between": is_between,
        "lean": log1p(10 * np.concatenate([np.zeros(len(is_nearest)), lean])[order]),
        "nearest": is_nearest[which],
    }
    for name in ("taken", "uploaded"):
        features |= _beside_the_soonest(name, row, point, features[f"{name}_nearness"])
    # What the times alone suggest: the point between, or else the nearest photo itself.
    features["by_the_clock"] = is_between | (features["nearest"] & ~np.isin(row, row[is_between]))
    return Pairs(row, other, point, gap, uploaded_gap, within_km, least_km, features)


def _lean_km(km: Array, share: Array, span: Array) -> Array:
    """How far to move from the nearer of two geotagged photos towards the other.

    People linger and then move quickly, so a straight line is a poor guess. The move is kept small enough
    to stay right, at one scale or another, for someone who has not moved.
    """
    along, minutes = km * share, span * share / 60
    on_a_journey = (minutes > 120) & (along > 40) & (share > 0.15) & (km < 500)
    most = np.select([span > _LONGEST_JOURNEY, on_a_journey, minutes > 30], [0, 70, 0.3], 0)
    return np.where(span <= _DENSE_SECONDS, along, np.minimum(along, most))


def _timing(name: str, apart: Array, known: Array) -> Features:
    apart = apart.astype(np.float32)
    return {
        f"has_{name}": known,
        f"{name}_nearness": (20 - log1p(apart)).clip(0) * known,
        f"{name}_within_minutes": known / (1 + apart / 900),
        f"{name}_within_hours": known / (1 + apart / (_DAY / 4)),
        f"{name}_within_days": known / (1 + apart / (4 * _DAY)),
    }


def _beside_the_soonest(name: str, row: Array, point: Array, nearness: Array) -> Features:
    """How each companion compares with its row's nearest in time."""
    soonest = best_of_each_row(row, nearness, 1)[runs(row)[1]]
    behind, km = nearness[soonest] - nearness, km_between(point, point, soonest)
    away = log1p(km) * (nearness[soonest] > 0)
    return {
        f"{name}_behind": behind,
        f"{name}_away": away,
        f"{name}_overruled": away * np.minimum(behind, 5) / 5,
    }


def _likeness(photos: Photos, photo: Array, other: Array, point: Array) -> Features:
    mine, theirs = (photos.signature.take(each, axis=0) for each in (photo, other))
    own_bits, shared_bits, all_bits = (
        np.bitwise_count(bits).view(np.uint8).reshape(-1, bits.shape[1]) @ np.ones(bits.shape[1], np.float32)
        for bits in (mine, mine & theirs, mine | theirs)
    )
    apart, own = log1p(km_between(point, photos.point, photo)), probability(photos.logits.take(photo, axis=0))
    # Without a reason of its own, a photo's first place is only the prior's guess.
    own *= (own_bits > 0)[:, None]
    return {
        **{
            f"its_chance_{step}": chance
            for step, chance in enumerate(probability(photos.logits.take(other, axis=0)).T)
        },
        **{f"own_chance_{step}": own[:, step] for step in (1, 3, 5, 6, 7)},
        "given": photos.is_given[other],
        "likeness": shared_bits / np.maximum(all_bits, 1),
        "covers_text": shared_bits / np.maximum(own_bits, 1),
        "own_text": log1p(own_bits),
        "apart": apart * (own_bits > 0),
        "apart_and_placed": apart * own[:, 6],
    }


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
