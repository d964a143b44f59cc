"""Compares the times of photos from different devices, whose clocks may be in other zones, or wrong."""

import numpy as np

from wherefrom.fusion.learned.sightings import NO_TIME, NO_ZONE
from wherefrom.fusion.owner.photos import Photos
from wherefrom.fusion.owner.timeline import Timeline
from wherefrom.gazetteer.time_zones import utc_offsets
from wherefrom.kernels import Array, first_of_each

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
# How far another device's time may be out, with a known offset and without.
_SETTLED, _UNSETTLED = 3 * _MINUTE, 8 * _HOUR
_OFFSETS = np.arange(-14 * _HOUR, 14 * _HOUR + 1, 15 * _MINUTE)
_BURST = 10 * _MINUTE
_SURE = 0.9
_TRIP_GAP, _LONGEST_TRIP = 3 * _DAY, 21 * _DAY
_TOGETHER_KM, _ROAD_KM_AN_HOUR = 30.0, 100.0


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
