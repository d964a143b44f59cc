"""Which other devices a photo may follow: whether they were with its own, and how their clocks differ."""

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array, first_of_each, kernel, runs
from wherefrom.fusion.journey.beliefs import Views
from wherefrom.fusion.journey.photos import DAY, HOUR, TRACKED, UNPLACED, Photos
from wherefrom.fusion.journey.timelines import Layout, moments
from wherefrom.fusion.store.history import NO_ZONE, device_hashes
from wherefrom.gazetteer.index import utc_offsets

_OTHERS, _RUNS_A_SIDE = 3, 16
_OFFSETS = np.arange(-14 * HOUR, 14 * HOUR + 1, 900)
_BURST = 600
_TRIP_GAP, _LONGEST_TRIP = 3 * DAY, 21 * DAY
_MEETS = 0.4  # the share of bursts that two devices in company take together
_LEAST_TRUST, _MOST_TRUST = 0.2, 0.985
_TOGETHER_KM, _ROAD_KM_AN_HOUR = 30.0, 100.0
# The odds of being in company: before any evidence, and as each sign multiplies them.
_ODDS, _SAME_FOLDER, _SEEN_TOGETHER, _SEEN_APART = 30.0, 2.0, 30.0, 1e-5
_OTHER_ZONE = (0.001, 0.1, 0.5)  # for a phone, a camera, and a camera beside a track


def views_of(photos: Photos, layout: Layout, count: int) -> Views:
    """For the first `count` photos."""
    timeline, seconds = np.full((count, 1 + _OTHERS), -1), np.zeros((count, 1 + _OTHERS), np.int64)
    slack, doubt, trust = np.zeros((3, count, 1 + _OTHERS), np.float32)
    timeline[:, 0], seconds[:, 0], trust[:, 0] = layout.timeline[:count], layout.seconds[:count], 1
    row, other, its_seconds, local_zone = _nearest_on_other_timelines(photos, layout, count)
    if len(row):
        shift, wrong_clock, odds = _offsets(photos, layout, row, other, its_seconds)
        its_seconds = its_seconds + shift
        chance = _company(photos, layout, row, other, its_seconds, local_zone, odds)
        wrong_clock *= np.where(_stays_put(photos, layout, layout.lines.timeline[other], its_seconds), 0.2, 1)
        kept = chance >= _LEAST_TRUST
        at = row[kept], 1 + np.arange(kept.sum()) - np.searchsorted(row[kept], row[kept])
        timeline[at], seconds[at] = layout.lines.timeline[other[kept]], its_seconds[kept]
        slack[at], doubt[at], trust[at] = photos.slack[row[kept]] / 2, wrong_clock[kept], chance[kept]
    return Views(timeline, layout.after(timeline, seconds), seconds, slack, doubt, trust)


def _nearest_on_other_timelines(
    photos: Photos, layout: Layout, count: int
) -> tuple[Array, Array, Array, Array]:
    """Pairs of a row and one of `lines`; the row's time on that one's clock; and the zone where that is.

    A photo with a zone is compared with others in UTC, and one without by the clock on the wall.
    """
    lines = layout.lines
    row = np.flatnonzero((layout.timeline[:count] >= 0) & ~layout.is_upload[:count])
    uploads = layout.timeline[layout.is_upload]
    clue = np.flatnonzero(~np.isin(lines.timeline, uploads))
    owner, timeline = (
        np.append(photos.owner[row], photos.owner[lines.photo[clue]]),
        np.append(layout.timeline[row], lines.timeline[clue]),
    )
    has_several = np.bincount(owner[first_of_each(timeline)], minlength=len(photos.owner)) > 1
    row, clue = row[has_several[photos.owner[row]]], clue[has_several[photos.owner[lines.photo[clue]]]]
    photo = lines.photo[clue]
    is_zoned, zone = (
        photos.zone[row] != NO_ZONE,
        np.where(photos.zone[photo] == NO_ZONE, 0, photos.zone[photo] * 60),
    )
    has_zoned, has_unzoned = (
        np.bincount(photos.owner[row], is_zoned == each, len(photos.owner)) > 0 for each in (True, False)
    )
    has_local = np.bincount(photos.owner[row], is_zoned & ~photos.is_utc[row], len(photos.owner)) > 0
    is_wanted = np.where(
        photos.zone[photo] == NO_ZONE,
        has_zoned[photos.owner[photo]],
        photos.is_utc[photo] & (has_unzoned | has_local)[photos.owner[photo]],
    )
    if is_wanted.any():
        zone[is_wanted] = utc_offsets(photos.point[photo[is_wanted]], photos.taken[photo[is_wanted]])
    utc = lines.seconds[clue] - zone * (photos.zone[photo] == NO_ZONE)

    found, apart = np.full((len(row), _OTHERS), -1), np.zeros((len(row), _OTHERS), np.int64)
    for some, times in ((is_zoned, utc), (~is_zoned, utc + zone)):
        if some.any() and len(clue):
            keys = moments(photos.owner[photo], times)
            order = np.argsort(keys, kind="stable")
            asked = moments(photos.owner[row[some]], layout.seconds[row[some]])
            first, run = runs(lines.timeline[clue[order]])
            nearest = _nearest_of_each(
                asked, layout.timeline[row[some]], np.searchsorted(keys[order], asked), keys[order],
                lines.timeline[clue[order]], first[run], first[run + 1],
            )  # fmt: skip
            found[some], apart[some] = (
                np.where(nearest >= 0, order[nearest], -1),
                asked[:, None] - keys[order][nearest],
            )
    is_found = found >= 0
    is_found[is_found] = photos.owner[photo[found[is_found]]] == photos.owner[row[np.nonzero(is_found)[0]]]
    # A device last heard of long before another would only repeat the owner's habits.
    soonest = np.where(is_found, np.abs(apart), np.inf).min(axis=1, keepdims=True, initial=np.inf)
    is_found &= np.abs(apart) <= 4 * soonest + DAY
    other = found[is_found]
    return (
        row[np.nonzero(is_found)[0]],
        clue[other],
        lines.seconds[clue[other]] + apart[is_found],
        zone[other],
    )


@kernel
def _nearest_of_each(
    asked: Array, own: Array, after: Array, keys: Array, timeline: Array, start: Array, end: Array
) -> Array:
    """The nearest member of each of a few other timelines. `start` and `end` bound each member's run."""
    found = np.full((len(asked), _OTHERS), -1)
    for row in range(len(asked)):
        earlier, later, count = after[row] - 1, after[row], 0
        for _ in range(2 * _RUNS_A_SIDE):
            if count == _OTHERS or (earlier < 0 and later >= len(keys)):
                break
            if later >= len(keys) or (
                earlier >= 0 and asked[row] - keys[earlier] <= keys[later] - asked[row]
            ):
                at, earlier = earlier, start[earlier] - 1
            else:
                at, later = later, end[later]
            is_new = timeline[at] != own[row]
            for each in range(count):
                is_new &= timeline[at] != timeline[found[row, each]]
            if is_new:
                found[row, count], count = at, count + 1
    return found


def _offsets(
    photos: Photos, layout: Layout, row: Array, other: Array, seconds: Array
) -> tuple[Array, Array, Array]:
    """For each pair: the offset at which the bursts of the row's trip meet the other device's, the chance
    that it is wrong, and the odds that such meetings give to their being in company."""
    lines, theirs = layout.lines, layout.lines.photo[other]
    is_known = (layout.device[row] == layout.device[theirs]) & (photos.zone[row] == photos.zone[theirs])
    is_known |= (photos.slack[row] > HOUR) | (photos.slack[theirs] > HOUR)
    is_known |= photos.clock_is_set[row] | ((photos.zone[row] != NO_ZONE) & ~photos.is_camera[row])
    right = np.select([is_known, photos.zone[row] != NO_ZONE], [1, 0.93], 0.75)
    shift, doubt, odds = np.zeros(len(row), np.int64), 1 - right, np.ones(len(row))
    pair = np.flatnonzero(
        (np.abs(lines.seconds[other] - seconds) < DAY)
        & (photos.slack[row] <= HOUR)
        & (photos.slack[theirs] <= HOUR)
    )
    if not len(pair):
        return shift, doubt, odds
    group = np.unique(layout.timeline[row[pair]] << 31 | lines.timeline[other[pair]], return_inverse=True)[1]
    order = np.argsort(moments(group, seconds[pair]), kind="stable")
    pair, group, time = pair[order], group[order], seconds[pair[order]]
    opens = (np.diff(group, prepend=-1) != 0) | (np.diff(time, prepend=time[0]) > _TRIP_GAP)
    since = time - time[np.maximum.accumulate(np.arange(len(time)) * opens)]
    opens |= np.diff(since // _LONGEST_TRIP, prepend=0) > 0
    trip = np.cumsum(opens) - 1
    burst = first_of_each(trip << 32 | time // (3 * _BURST) & 0xFFFFFFFF)

    timeline, moved = lines.timeline[other[pair[burst]], None], time[burst, None] + _OFFSETS
    meets = layout.after(timeline, moved + _BURST) > layout.after(timeline, moved - _BURST - 1)
    by_chance, first = np.maximum(meets.mean(axis=1, keepdims=True), 0.02), first_of_each(trip[burst])
    # A device that takes few photos cannot meet many of the other's bursts.
    bursts = np.bincount(trip[burst])
    days = np.bincount(trip[first_of_each(trip << 32 | time // DAY & 0xFFFFFFFF)])
    its_bursts = np.add.reduceat(meets.sum(axis=1), first) / bursts / 1.6 * days
    share = (_MEETS * np.minimum(its_bursts / bursts, 1).clip(0.05))[trip[burst], None]
    evidence = np.add.reduceat(np.log(1 - share + share * meets / by_chance), first)

    chance = right[pair[burst[first]], None]
    whole_hours = np.where(_OFFSETS % HOUR == 0, 6.0, 1.0) * (_OFFSETS != 0)
    prior = np.where(_OFFSETS == 0, chance, (1 - chance) * whole_hours / whole_hours.sum())
    belief = (
        prior * np.exp(np.clip(evidence - np.maximum(evidence.max(axis=1, keepdims=True) - 50, 0), -50, 50))
        + 1e-300
    )
    best = belief.argmax(axis=1)
    is_close = np.abs(_OFFSETS - _OFFSETS[best, None]) <= 900
    shift[pair], odds[pair] = _OFFSETS[best][trip], belief.sum(axis=1)[trip]
    doubt[pair] = (1 - (belief * is_close).sum(axis=1) / belief.sum(axis=1))[trip]
    return shift, doubt, odds


def _company(
    photos: Photos, layout: Layout, row: Array, other: Array, seconds: Array, zone: Array, odds: Array
) -> Array:
    """The chance that the other device was where the row's was."""
    lines, theirs = layout.lines, layout.lines.photo[other]
    is_tracked = photos.kind[theirs] == TRACKED
    # Meetings are no news of a track, which meets everything.
    odds = _ODDS * np.where(is_tracked, 1, odds.clip(np.where(photos.is_camera[row], 0.1, 0.02), 30))
    odds *= np.where(
        (photos.folder[row] == photos.folder[theirs]) & (photos.folder[row] != 0), _SAME_FOLDER, 1
    )

    # Where was the other when the row's device last knew where it was?
    mine = _nearest_position(layout, layout.timeline[row], layout.seconds[row])
    then = seconds + lines.seconds[mine] - layout.seconds[row]
    its = _nearest_position(layout, lines.timeline[other], then)
    km = np.linalg.norm(photos.point[lines.photo[mine]] - photos.point[lines.photo[its]], axis=1)
    apart = np.abs(lines.seconds[its] - then) + lines.slack[mine] + lines.slack[its] + _BURST
    recency = (mine >= 0) * (its >= 0) / (1 + np.abs(then - seconds) / (3 * DAY))
    is_apart, is_together = (
        km > _TOGETHER_KM + _ROAD_KM_AN_HOUR * apart / HOUR,
        (km < _TOGETHER_KM) & (apart < 6 * HOUR),
    )
    odds *= np.select([is_apart, is_together], [_SEEN_APART, _SEEN_TOGETHER], 1) ** recency

    # One phone changes its zone as it travels. In two zones at once, there are two.
    is_local = (photos.zone[row] != NO_ZONE) & ~photos.is_utc[row] & ~photos.clock_is_set[row]
    differs = is_local & (photos.zone[row] * 60 != zone)
    differs &= (photos.kind[theirs] != UNPLACED) | ((photos.zone[theirs] != NO_ZONE) & ~photos.is_utc[theirs])
    before, now, after = (
        layout.after(lines.timeline[other], seconds + step) for step in (-2 * DAY, 0, 2 * DAY)
    )
    has_travelled = (
        differs & (layout.device[row] == layout.device[theirs]) & ((before == now) | (now == after))
    )
    is_unnamed = photos.device[row] == device_hashes(pl.Series([None], dtype=pl.String))
    kind = np.select([is_tracked & (photos.is_camera[row] | is_unnamed), photos.is_camera[row]], [2, 1], 0)
    odds = np.where(
        differs, np.minimum(odds, np.where(kind, np.inf, _ODDS)) * np.array(_OTHER_ZONE)[kind], odds
    )

    is_itself = (layout.device[row] == layout.device[theirs]) & (photos.zone[row] == photos.zone[theirs])
    odds[is_itself] = _ODDS * _SEEN_TOGETHER
    is_said = (photos.person[row] > 0) & (photos.person[theirs] > 0)
    chance = np.minimum(odds / (1 + odds), _MOST_TRUST)
    return np.select(
        [has_travelled, is_said], [1, 0.999 * (photos.person[row] == photos.person[theirs])], chance
    )


def _stays_put(photos: Photos, layout: Layout, timeline: Array, seconds: Array) -> Array:
    """Whether a device is in one town for hours around each moment, so that a wrong clock matters little."""
    at = np.array(
        [_nearest_position(layout, timeline, seconds + hours * HOUR) for hours in (0, -12, -5, 5, 12)]
    )
    point, times = photos.point[layout.lines.photo[at]], layout.lines.seconds[at]
    return np.asarray(
        (np.linalg.norm(point - point[0], axis=-1).max(axis=0) < 10) & (np.ptp(times, axis=0) > 5 * HOUR)
    )


def _nearest_position(layout: Layout, timeline: Array, seconds: Array) -> Array:
    after = layout.after(timeline, seconds)
    both = np.array([layout.position_on(side, timeline, after) for side in (0, 1)])
    apart = np.where(both >= 0, np.abs(layout.lines.seconds[both] - seconds), np.inf)
    return np.asarray(np.where(apart[0] <= apart[1], both[0], both[1]))
