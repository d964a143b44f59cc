"""Each device's photos in the order of time, without the times that are no evidence."""

from typing import NamedTuple

import numpy as np

from wherefrom.core.kernels import Array, first_of_each, kernel, runs
from wherefrom.core.sphere import squared_km
from wherefrom.fusion.journey.beliefs import FASTEST_KM_A_SECOND, Clues, Timelines, reach_km
from wherefrom.fusion.journey.photos import DAY, HOUR, TRACKED, UNPLACED, Photos
from wherefrom.fusion.store.history import NO_TIME, NO_ZONE, TIME_BITS

_EVENT_GAP, _LONGEST_EVENT = 120, 900
_FIX_ERROR_KM = 30.0  # of a phone that had only a mast to go by
_GROUND_KM_A_SECOND = 300 / HOUR
_STRANDS = 4


class Layout(NamedTuple):
    lines: Timelines
    sorted_moments: Array  # of `lines`, to search in
    timeline: Array  # that each photo is placed on, or -1
    seconds: Array  # on that timeline's clock
    is_upload: Array  # whether that is the clock of uploads
    device: Array  # a number for each of an owner's devices, whose timelines may be several
    event: Array  # or -1
    has_clue: Array  # without wild fixes

    def after(self, timeline: Array, seconds: Array) -> Array:
        """For each moment, the first of `lines` that is later."""
        return np.searchsorted(self.sorted_moments, moments(timeline, seconds), side="right")

    def position_on(self, side: int, timeline: Array, after: Array) -> Array:
        """The nearest of `lines` before or after that has a position, or -1."""
        if not len(self.lines.photo):
            return np.full(after.shape, -1)
        at = (after - (side == 0)).clip(0, len(self.lines.photo) - 1)
        is_on_it = (at == after - (side == 0)) & (self.lines.timeline[at] == timeline)
        return np.where(is_on_it, self.lines.neighbours[at, side, 0], -1)


def moments(group: Array, seconds: Array) -> Array:
    half = 1 << TIME_BITS - 1
    return np.asarray(group << TIME_BITS | seconds.clip(-half, half - 1) + half)


def laid_out(photos: Photos, clues: Clues, has_clue: Array, radius_km: Array, identity: Array) -> Layout:
    """`radius_km` is each clue's own. Photos of one device in another zone may be another's, so are apart."""
    is_timed, is_zoned = photos.taken != NO_TIME, photos.zone != NO_ZONE
    seconds = photos.taken - photos.zone * 60 * is_zoned
    device = _numbered(_numbered(photos.owner << 25 | photos.device) << 16 | photos.person)
    precision = np.searchsorted([HOUR, DAY], photos.slack)
    timeline = _numbered((device << 12 | (photos.zone - NO_ZONE) * (precision == 0)) << 2 | precision) * (
        _STRANDS + 1
    )
    order = np.argsort(identity, kind="stable")
    by_identity, order = order, order[np.argsort(moments(timeline, seconds)[order], kind="stable")]
    order = order[is_timed[order]]

    exact = order[precision[order] == 0]
    is_position = has_clue & (photos.kind != UNPLACED)
    fixes = exact[is_position[exact]]
    is_wild, error_km = (
        np.zeros(len(timeline), bool),
        radius_km + _FIX_ERROR_KM / 2 * (photos.kind != TRACKED),
    )
    is_wild[fixes] = _wild_fixes(timeline[fixes], seconds[fixes], photos.point[fixes], error_km[fixes])
    has_clue = has_clue & ~is_wild
    is_timed[exact] = ~_scanned(exact, timeline, seconds, photos, clues, has_clue, radius_km)
    fixes = fixes[has_clue[fixes] & is_timed[fixes]]
    timeline[fixes] += _strands(timeline[fixes], seconds[fixes], photos.point[fixes], radius_km[fixes])
    exact = exact[is_timed[exact]]

    # Uploads are a timeline of their own, for photos that have no other.
    taken_clues = np.bincount(photos.owner, has_clue & is_timed, len(timeline))[photos.owner]
    is_uploaded = photos.uploaded != NO_TIME
    is_upload = is_uploaded & (~is_timed | (taken_clues == has_clue))
    uploads = timeline.max(initial=0) + 1 + photos.owner
    is_needed = (
        np.bincount(photos.owner, is_upload & (photos.kind == UNPLACED), len(timeline))[photos.owner] > 0
    )
    taken, uploaded = (
        by_identity[(has_clue & each)[by_identity]] for each in (is_timed, is_uploaded & is_needed)
    )
    lines = _timelines(
        np.append(taken, uploaded),
        np.append(timeline[taken], uploads[uploaded]),
        np.append(seconds[taken], photos.uploaded[uploaded]),
        np.append(photos.slack[taken], np.zeros(len(uploaded), np.int64)),
        clues,
    )
    event = np.full(len(timeline), -1)
    event[exact] = _events(timeline[exact], seconds[exact], photos.kind[exact] != UNPLACED)
    return Layout(
        lines,
        moments(lines.timeline, lines.seconds),
        np.select([is_upload, is_timed], [uploads, timeline], -1),
        np.where(is_upload, photos.uploaded, seconds),
        is_upload,
        device,
        np.where(is_upload, -1, event),
        has_clue,
    )


def _numbered(keys: Array) -> Array:
    return np.asarray(np.unique(keys, return_inverse=True)[1])


def _timelines(photo: Array, timeline: Array, seconds: Array, slack: Array, clues: Clues) -> Timelines:
    order = np.argsort(moments(timeline, seconds), kind="stable")
    photo, timeline = photo[order], timeline[order]
    at, key = np.arange(len(photo)), clues.key[photo]
    first, run = runs(np.where(key == 0, -1 - at, key) * 4099 + timeline)
    found = np.empty((len(photo), 2, 2), np.int64)
    found[:, 0, 0] = np.maximum.accumulate(np.where(key == 0, at, -1))
    found[:, 1, 0] = np.minimum.accumulate(np.where(key == 0, at, len(at))[::-1])[::-1]
    found[:, 0, 1], found[:, 1, 1] = first[run] - 1, first[run + 1]
    # Past either end, this finds the -1 that is appended.
    found[np.append(timeline, -1)[found] != timeline[:, None, None]] = -1
    return Timelines(photo, timeline, seconds[order], slack[order] // 2, found)


def _events(timeline: Array, seconds: Array, is_given: Array) -> Array:
    """Numbers the bursts of photos that are in order. A position or a quarter of an hour ends one."""
    opens = np.ones(len(timeline), bool)
    opens[1:] = (np.diff(timeline) != 0) | (np.diff(seconds) > _EVENT_GAP) | is_given[1:] | is_given[:-1]
    since = seconds - seconds[np.maximum.accumulate(np.arange(len(opens)) * opens)]
    opens[1:] |= np.diff(since // _LONGEST_EVENT) > 0
    return np.asarray(np.cumsum(opens) - 1)


def _wild_fixes(timeline: Array, seconds: Array, point: Array, radius_km: Array) -> Array:
    """One or two positions that are a flight away and back, between others that agree."""
    is_wild = np.zeros(len(timeline), bool)
    km = np.linalg.norm(np.diff(point, axis=0), axis=1) - radius_km[1:] - radius_km[:-1]
    is_jump = (np.diff(timeline) == 0) & (km > 1 + _GROUND_KM_A_SECOND * np.diff(seconds))
    for length in (1, 2):
        out = np.flatnonzero(is_jump[:-length] & is_jump[length:])
        across = np.linalg.norm(point[out] - point[out + length + 1], axis=1)
        out = out[
            (across < np.minimum(km[out], km[out + length]) / 4) & (timeline[out] == timeline[out + length])
        ]
        # Two devices that take turns are not wild.
        calm = np.concatenate([[False], is_jump, [False]])
        out = out[~calm[out] & ~calm[out + length + 2]]
        is_wild[(out[:, None] + 1 + np.arange(length)).ravel()] = True
    return is_wild


def _scanned(
    photo: Array,
    timeline: Array,
    seconds: Array,
    photos: Photos,
    clues: Clues,
    has_clue: Array,
    radius_km: Array,
) -> Array:
    """Sittings whose photos are of places that nobody could have gone between: the times are a scan's."""
    opens = np.ones(len(photo), bool)
    opens[1:] = (np.diff(timeline[photo]) != 0) | (np.diff(seconds[photo]) > HOUR)
    sitting = np.cumsum(opens) - 1
    is_sure = has_clue[photo] & ((clues.key[photo] == 0) | (clues.key[photo] & 1 == 1))
    sure, its = photo[is_sure], sitting[is_sure]
    km = (
        np.linalg.norm(np.diff(photos.point[sure], axis=0), axis=1)
        - radius_km[sure[1:]]
        - radius_km[sure[:-1]]
    )
    jump = np.flatnonzero((np.diff(its) == 0) & (km > _FIX_ERROR_KM + reach_km(np.diff(seconds[sure]))))
    ends = np.append(jump, jump + 1)
    block = (photos.point[sure[ends]] // 200).astype(np.int64) @ [1 << 14, 1 << 7, 1]
    distinct = ends[first_of_each((its[ends] << 24) + block)]

    def count(sittings: Array) -> Array:
        return np.bincount(sittings, minlength=len(photo))

    # Against positions it takes three places, since one wrong folder name makes two.
    has_positions = count(its[clues.key[sure] == 0]) > 0
    is_scan = (count(its[distinct]) >= 2 + has_positions) & (count(its[jump]) > 0.1 * count(its))
    return np.asarray(is_scan[sitting])


def _strands(timeline: Array, seconds: Array, point: Array, radius_km: Array) -> Array:
    """0, but from 1 up in any trip in which one device's positions must be those of several."""
    opens = np.ones(len(timeline), bool)
    opens[1:] = (np.diff(timeline) != 0) | (np.diff(seconds) > DAY)
    trip = np.cumsum(opens) - 1
    strand = _nearest_strands(opens, (seconds - seconds[:1]) * FASTEST_KM_A_SECOND, point, radius_km)
    return np.asarray((strand + 1) * (np.bincount(trip, strand, len(trip)) > 0)[trip])


@kernel
def _nearest_strands(opens: Array, flown_km: Array, point: Array, radius_km: Array) -> Array:
    strand, last, count = np.zeros(len(opens), np.int64), np.zeros(_STRANDS, np.int64), 0
    for at in range(len(opens)):
        count = 0 if opens[at] else count
        best, least = -1, np.inf
        for each in range(count):
            km = np.sqrt(squared_km(point, at, point, last[each])) - radius_km[at] - radius_km[last[each]]
            if km < min(least, _FIX_ERROR_KM + flown_km[at] - flown_km[last[each]]):
                best, least = each, km
        if best < 0:
            best, count = (count, count + 1) if count < _STRANDS else (int(np.argmin(last)), count)
        strand[at], last[best] = best, at
    return strand
