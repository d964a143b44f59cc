"""All that is known of some owners' photos, and how their clocks compare."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array, first_of_each
from wherefrom.core.sphere import points_km
from wherefrom.fusion.candidates import NO_CHANCE, RANKED_RADII_KM
from wherefrom.fusion.stage import Answers
from wherefrom.fusion.store.history import (
    HALF,
    NO_TIME,
    NO_ZONE,
    SIGNATURE_WORDS,
    TIME_BITS,
    History,
    clock_columns,
    device_hashes,
    owner_hashes,
)
from wherefrom.gazetteer.index import utc_offsets

NOBODY = -1
TRACK = 1 << 24  # as a device: beyond any camera's hash
_TRACK_STEP = 5  # seconds

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
# How far another device's time may be out, with a known offset and without.
_SETTLED, _UNSETTLED = 3 * _MINUTE, 8 * _HOUR
_OFFSETS = np.arange(-14 * _HOUR, 14 * _HOUR + 1, 15 * _MINUTE)
_BURST = 10 * _MINUTE
_SURE = 0.9
_TRIP_GAP, _LONGEST_TRIP = 3 * _DAY, 21 * _DAY
_TOGETHER_KM, _ROAD_KM_AN_HOUR = 30.0, 100.0


def owners_of(items: pl.DataFrame) -> Array:
    owners = items["owner"]
    return np.where(owners.is_null().to_numpy(), NOBODY, owner_hashes(owners).astype(np.int64))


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
    def placed(cls, items: pl.DataFrame, answers: Answers) -> "Photos":
        owner, no = owners_of(items), np.zeros(items.height, bool)
        winner = answers.point[:, 0], answers.place[:, 0], answers.logits[:, 0]
        signature, can_lead = answers.signature, answers.is_answered & (owner != NOBODY)
        return cls(owner, *clock_columns(items), no, signature, *winner, no, can_lead)

    @classmethod
    def geotagged(cls, history: History, owners: Array) -> "Photos":
        seen = history.of_owners(owners)
        return cls._given(
            (seen.owner_cell >> HALF).astype(np.int64),
            seen.clock_columns,
            seen.signature,
            seen.point,
        )

    @classmethod
    def tracked(cls, tracks: pl.DataFrame, owner: int) -> "Photos":
        """`tracks` has `taken` in UTC, `latitude` and `longitude`."""
        tracks = tracks.drop_nulls().sort("taken", "latitude", "longitude")
        tracks = tracks[first_of_each(tracks["taken"].dt.epoch("s").to_numpy() // _TRACK_STEP)]
        zero = np.zeros(tracks.height, np.int64)
        clocks = tracks["taken"].dt.epoch("s").to_numpy(), zero + NO_TIME, zero, zero + TRACK
        signature = np.zeros((tracks.height, SIGNATURE_WORDS), np.uint64)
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
            device_hashes(pl.Series(list(offsets), dtype=pl.String)), offsets.values(), strict=True
        ):
            its = (self.device == device) & (taken != NO_TIME)
            taken[its] += seconds
            is_set |= its
        return self._replace(taken=taken, clock_is_set=is_set)


class Timeline:
    def __init__(self, group: Array, time: Array, members: Array) -> None:
        """`group` and `time` are by photo. Members at one moment stay in the order given."""
        members = members[time[members] != NO_TIME]
        moments = _moments(group[members], time[members])
        order = np.argsort(moments, kind="stable")
        self._moments, self._members, self._group = moments[order], members[order], group

    def __len__(self) -> int:
        return len(self._members)

    def around(self, group: Array, time: Array, steps: Array) -> Array:
        """For each moment, the members that many steps on, where 0 is the first not before it; or -1."""
        if not len(self):
            return np.full((len(time), len(steps)), -1)
        at = np.searchsorted(self._moments, _moments(group, time))[:, None] + steps
        found = self._members.take(at, mode="clip")
        is_real = (
            (at >= 0) & (at < len(self)) & (self._group[found] == group[:, None]) & (time != NO_TIME)[:, None]
        )
        return np.where(is_real, found, -1)

    def nearest(self, group: Array, time: Array, times: Array) -> Array:
        """The member nearest to each moment, or -1. `times` are those that the timeline was made from."""
        found = self.around(group, time, np.array([-1, 0]))
        apart = np.where(found >= 0, np.abs(times[found] - time[:, None]), np.inf)
        return np.where(apart[:, 0] <= apart[:, 1], found[:, 0], found[:, 1])

    def count(self, group: Array, start: Array, end: Array) -> Array:
        first, last = (np.searchsorted(self._moments, _moments(group, time)) for time in (start, end))
        return np.asarray(last - first)


def _moments(group: Array, time: Array) -> Array:
    half = 1 << TIME_BITS - 1
    return np.asarray(group << TIME_BITS | time.clip(-half, half - 1) + half)


def _offset_prior() -> Array:
    """Most clocks are right. Most others are out by whole hours."""
    odds = np.where(_OFFSETS % _HOUR == 0, 6.0, 1.0) * (_OFFSETS != 0)
    return np.where(_OFFSETS == 0, 0.6, 0.4 * odds / odds.sum())


class Clocks:
    """A clock is one owner's device, with or without time zones."""

    def __init__(self, photos: Photos, owner: Array, leaders: Array) -> None:
        self._photos, self._owner = photos, owner
        timed, self._is_zoned = photos.taken != NO_TIME, (photos.zone != NO_ZONE) & (photos.taken != NO_TIME)
        self.clock = np.unique(owner << 32 | photos.device << 1 | self._is_zoned, return_inverse=True)[1]
        self.own_time = np.where(self._is_zoned, photos.taken - photos.zone * _MINUTE, photos.taken)
        self._own = [
            Timeline(self.clock, self.own_time, leaders[photos.is_given[leaders] == given])
            for given in (True, False)
        ]

        clocks_each = np.bincount(owner[timed][first_of_each(self.clock[timed])], minlength=len(owner))
        self._is_shared = timed & (clocks_each[owner] > 1)
        leaders = leaders[self._is_shared[leaders]]
        # A photo with a zone is compared with others in UTC, and one without by the clock on the wall.
        self._utc, self._wall = self.own_time.copy(), photos.taken.copy()
        zoned_each, unzoned_each = (
            np.bincount(owner, timed & (self._is_zoned == wanted)) for wanted in (True, False)
        )
        mixed = leaders[(zoned_each * unzoned_each)[owner[leaders]] > 0]
        if len(
            unsure := mixed[~self._is_zoned[mixed] | (photos.zone[mixed] == 0)]
        ):  # 0 often means just "UTC"
            offset = utc_offsets(photos.point[unsure], photos.taken[unsure])
            self._wall[unsure] += offset * self._is_zoned[unsure]
            self._utc[unsure] -= offset * ~self._is_zoned[unsure]
        self._shared = [
            (zoned, Timeline(owner, times, leaders[photos.is_given[leaders] == given]))
            for zoned, times in ((True, self._utc), (False, self._wall))
            for given in (True, False)
        ]
        self._shift, self._slack = (
            np.zeros(len(owner), np.int64),
            np.where(self._is_zoned, _SETTLED, _UNSETTLED),
        )
        self._find_offsets(leaders[photos.is_given[leaders]])
        self._slack[photos.clock_is_set] = _SETTLED

    def neighbours(self, photo: Array, steps: Array) -> list[Array]:
        """Leaders near each photo in time, or -1: on its own clock, then on any of its owner's."""
        found = [
            each.around(self.clock[photo], self.own_time[photo], steps) for each in self._own if len(each)
        ]
        for zoned, each in self._shared:
            time = np.where(
                self._is_shared[photo] & (self._is_zoned[photo] == zoned), self._time(photo), NO_TIME
            )
            if len(each) and (time != NO_TIME).any():
                found.append(each.around(self._owner[photo], time, steps))
        return found

    def gaps(self, photo: Array, other: Array) -> tuple[Array, Array]:
        """Seconds from each photo to the other, and how far that may be out. Both must have times."""
        is_same = self.clock[photo] == self.clock[other]
        across = np.where(self._is_zoned[photo], self._utc[other], self._wall[other]) - self._time(photo)
        return np.where(is_same, self.own_time[other] - self.own_time[photo], across), self._slack[
            photo
        ] * ~is_same

    def are_apart(self, photo: Array, other: Array) -> Array:
        """Whether the two devices were in different places when the first last knew where it was."""
        apart = np.zeros(len(photo), bool)
        pair = np.flatnonzero(
            self._is_shared[photo] & self._is_shared[other] & (self.clock[photo] != self.clock[other])
        )
        if not len(pair):
            return apart
        photo, other, given, time = photo[pair], other[pair], self._own[0], self.own_time
        mine = given.nearest(self.clock[photo], time[photo], time)
        then = time[other] - self.gaps(photo, other)[0] + time[mine] - time[photo]  # on the other's clock
        theirs = given.nearest(self.clock[other], then, time)
        km = np.linalg.norm(self._photos.point[mine] - self._photos.point[theirs], axis=1)
        is_recent = (mine >= 0) & (theirs >= 0) & (np.abs(time[mine] - time[photo]) < 2 * _DAY)
        apart[pair] = is_recent & (km > _TOGETHER_KM + _ROAD_KM_AN_HOUR * np.abs(time[theirs] - then) / _HOUR)
        return apart

    def _time(self, photo: Array) -> Array:
        return np.asarray(self.own_time[photo] + self._shift[photo])

    def _find_offsets(self, given: Array) -> None:
        """For each trip of a camera without zones: the offset at which its bursts meet other devices'."""
        photos, wall = self._photos, self._wall
        photo = np.flatnonzero(self._is_shared & ~self._is_zoned & ~photos.is_given & ~photos.clock_is_set)
        if not (len(photo) and len(given)):
            return
        given = given[first_of_each(self.clock[given] << 32 | wall[given] // (2 * _MINUTE) & 0xFFFFFFFF)]
        anyones, its_own = Timeline(self._owner, wall, given), Timeline(self.clock, wall, given)

        def others_near(photo: Array, offsets: Array, reach: int) -> Array:
            time = wall[photo, None] + offsets
            span = time - reach, time + reach + 1
            return anyones.count(self._owner[photo, None], *span) > its_own.count(
                self.clock[photo, None], *span
            )

        photo = photo[others_near(photo, np.zeros(1, np.int64), _DAY)[:, 0]]
        if not len(photo):
            return
        photo = photo[np.lexsort((wall[photo], self.clock[photo]))]
        clock, time = self.clock[photo], wall[photo]
        opens_trip = (np.diff(clock, prepend=-1) != 0) | (np.diff(time, prepend=time[0]) > _TRIP_GAP)
        since = time - time[np.maximum.accumulate(np.arange(len(time)) * opens_trip)]
        opens_trip |= np.diff(since // _LONGEST_TRIP, prepend=0) > 0
        trip = np.cumsum(opens_trip) - 1
        burst = first_of_each(trip << 32 | time // (3 * _BURST) & 0xFFFFFFFF)

        # Half of the bursts are taken to be beside another device's, and half to fall anywhere.
        meets = others_near(photo[burst], _OFFSETS, _BURST)
        likelihood = np.log(0.5 + 0.5 * meets / np.maximum(meets.mean(axis=1, keepdims=True), 0.02))
        belief = np.add.reduceat(likelihood, first_of_each(trip[burst])) + np.log(_offset_prior())
        belief = np.exp(belief - belief.max(axis=1, keepdims=True))
        best = belief.argmax(axis=1)
        is_close = np.abs(_OFFSETS - _OFFSETS[best, None]) <= 15 * _MINUTE
        is_sure = ((belief * is_close).sum(axis=1) > _SURE * belief.sum(axis=1))[trip]
        self._shift[photo[is_sure]], self._slack[photo[is_sure]] = _OFFSETS[best][trip][is_sure], _SETTLED
