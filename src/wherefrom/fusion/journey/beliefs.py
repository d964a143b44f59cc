"""Where someone may be, as weights on discs around a few points, and smoothing that along a timeline.

A disc of radius R is taken to hold R / 20,000 km of the world's photos, so the widest means "anywhere".
Evidence that is independent multiplies, and time moves weight to wider discs by the movement model.
"""

from typing import NamedTuple

import numpy as np

from wherefrom.core.kernels import Array, inlined, kernel
from wherefrom.core.sphere import squared_km
from wherefrom.fusion.candidates import RANKED_RADII_KM, SHORTLIST
from wherefrom.fusion.network import Features, Network, probability

DISCS_KM = np.array([0.03, 0.1, *RANKED_RADII_KM, 20_000.0])
DISCS = len(DISCS_KM)
POINTS = 6  # that a belief keeps
# A belief has a row for each point: x, y and z, what proposed it, and the weight of each disc.
ORIGIN, WEIGHTS = 3, 4
WIDTH = WEIGHTS + DISCS
NO_ORIGIN, HOME_ORIGIN = -1, -2  # otherwise a photo's number times SHORTLIST, plus a slot

_SHARE = DISCS_KM / DISCS_KM[-1]
_ANYWHERE = DISCS - 1
_HOME_DISCS = np.array([0, 0, 0.1, 0.1, 0.15, 0.35, 0.2, 0.1, 0, 0, 0])
_NEAR_HOME, _TRIP_DISCS = (
    0.7,
    np.array([0, 0, 0, 0, 0, 0, 0, 0.2, 0.5, 0.3, 0]),
)  # the share of trips, and their reach
_CLUES_A_SIDE, _RUNS_A_SIDE = 3, 12
_MOST_TRUST = 0.995  # in a text, so that a geotag can always overrule it
_STEPS_A_FACTOR_OF_E, _STEPS = 4, 84
FASTEST_KM_A_SECOND = 1100 / 3600


def reach_km(seconds: Array) -> Array:
    """How far an airliner goes, and a little for the error of two fixes."""
    return 2 + seconds * FASTEST_KM_A_SECOND


def movement_features(seconds: Array, is_upload: Array) -> Features:
    gap = np.log1p(seconds)
    knots = {"minute": 4.1, "hour": 8.2, "day": 11.4, "month": 14.8}
    ramps = {"gap": gap, **{f"past_{name}": np.maximum(gap - at, 0) for name, at in knots.items()}}
    return {
        "is_upload": is_upload,
        **{name: ramp * ~is_upload for name, ramp in ramps.items()},
        **{f"upload_{name}": ramp * is_upload for name, ramp in ramps.items()},
    }


def movement_table(network: Network) -> Array:
    """By clock (taken, uploaded) and step of time, the chance of having stayed within each disc."""
    seconds = np.tile(np.expm1(np.arange(_STEPS) / _STEPS_A_FACTOR_OF_E), 2)
    is_upload = np.repeat([False, True], _STEPS)
    within = probability(network(movement_features(seconds, is_upload)).astype(np.float64)).T
    weights = _disc_weights(np.maximum.accumulate(within, axis=1))
    inner = np.append(0, DISCS_KM[:-1])
    weights[~is_upload[:, None] & (inner > reach_km(seconds)[:, None])] = 1e-12
    table = np.cumsum(weights / weights.sum(axis=1, keepdims=True), axis=1)
    return np.asarray(np.minimum.accumulate(table.reshape(2, _STEPS, DISCS), axis=1))


def _disc_weights(within: Array, whole: Array | float = 1.0) -> Array:
    """From the chance of lying within each radius but the last, of a `whole`."""
    rings = np.maximum(
        np.diff(within, prepend=0, append=np.broadcast_to(whole, within.shape[:-1])[..., None]), 0
    )
    density = rings / np.diff(_SHARE, prepend=0)
    weights = np.maximum(-np.diff(density, append=0), 0) * _SHARE
    return np.asarray(weights * (whole / np.maximum(weights.sum(axis=-1), 1e-12))[..., None])


def text_weights(point: Array, logits: Array) -> Array:
    """A shortlist as discs. The wider circles of one slot hold the later slots too."""
    within = np.maximum.accumulate(probability(logits), axis=-1)
    radii = DISCS_KM[2:-1].astype(np.float32)
    apart = np.linalg.norm(point[:, :, None] - point[:, None], axis=-1)
    for later in reversed(range(1, SHORTLIST)):
        is_its_own = radii < apart[:, later, :later].min(axis=1)[:, None]
        within[:, later] = np.maximum.accumulate(within[:, later] * is_its_own, axis=-1)
    for earlier in range(SHORTLIST - 1):
        inside = (apart[:, earlier, earlier + 1 :, None] < radii) * within[:, earlier + 1 :]
        within[:, earlier] = np.maximum.accumulate(
            np.maximum(within[:, earlier] - inside.sum(axis=1), 0), axis=-1
        )
    within = np.concatenate([within[..., :1] * [0.1, 1 / 3], within], axis=-1)
    weights = _disc_weights(within, within[..., -1])
    total = weights.sum(axis=(1, 2))
    weights *= (np.minimum(total, _MOST_TRUST) / np.maximum(total, 1e-12))[:, None, None]
    weights[:, 0, _ANYWHERE] = 1 - np.minimum(total, _MOST_TRUST)
    return weights.astype(np.float32)


class Clues(NamedTuple):
    """What each photo says by itself of where it is."""

    point: Array  # by photo and slot
    weights: Array  # by photo, slot and disc
    key: Array  # 0 for a position. Texts that say the same share one, which is odd if they are sure.


class Timelines(NamedTuple):
    """The photos that have a clue, by timeline and then by time. All arrays are in that order."""

    photo: Array
    timeline: Array
    seconds: Array
    slack: Array  # how far the time may be out
    neighbours: Array  # before and after: the nearest position, and the nearest clue that differs; or -1


class Views(NamedTuple):
    """For each row, the moments to look up: on its own timeline first, then on those of other devices."""

    timeline: Array  # or -1
    at: Array  # the first of the `Timelines` that is later
    seconds: Array
    slack: Array
    doubt: Array  # the chance that the clock is some hours out
    trust: Array  # the chance that the device was with the photo's


@inlined
def _inside(squared: float, radius: float) -> float:
    """How far a point at that distance lies in a disc, whose edge is soft."""
    ratio = squared / (radius * radius)
    return 1.0 if radius >= DISCS_KM[_ANYWHERE] else 1 / (1 + ratio * ratio)


@inlined
def _step(seconds: float) -> int:
    return min(int(np.log1p(abs(seconds)) * _STEPS_A_FACTOR_OF_E + 0.5), _STEPS - 1)


@inlined
def _reset(belief: Array) -> int:
    for column in range(WIDTH):
        belief[0, column] = 0
    belief[0, ORIGIN], belief[0, WEIGHTS + _ANYWHERE] = NO_ORIGIN, 1
    return 1


@inlined
def _load(belief: Array, point: Array, weights: Array, photo: int) -> int:
    size = 0
    for slot in range(SHORTLIST):
        total = 0.0
        for disc in range(DISCS):
            belief[size, WEIGHTS + disc] = weights[photo, slot, disc]
            total += weights[photo, slot, disc]
        for axis in range(3):
            belief[size, axis] = point[photo, slot, axis]
        belief[size, ORIGIN] = photo * SHORTLIST + slot
        size += total > 1e-3
    return size


@inlined
def _spread(belief: Array, size: int, stays: Array) -> None:
    """After a move, the disc is the wider of its own and the move's."""
    for at in range(size):
        held = before = 0.0
        for disc in range(DISCS):
            held += belief[at, WEIGHTS + disc]
            belief[at, WEIGHTS + disc] = max(held * stays[disc] - before, 0.0)
            before = held * stays[disc]


@kernel
def _multiply(belief: Array, size: int, other: Array, other_size: int, density: Array) -> int:
    """In place. Of two discs the smaller is kept, weighted by the density of the larger there."""
    whole = size + other_size
    for at in range(whole):
        for disc in range(DISCS):
            density[at, disc] = 0
    for one in range(size):
        for two in range(other_size):
            squared = squared_km(belief, one, other, two)
            wider_of_one = wider_of_two = 0.0
            for disc in range(DISCS - 1, -1, -1):
                here = _inside(squared, DISCS_KM[disc]) / _SHARE[disc]
                of_one, of_two = belief[one, WEIGHTS + disc] * here, other[two, WEIGHTS + disc] * here
                density[one, disc] += wider_of_two + of_two / 2
                density[size + two, disc] += wider_of_one + of_one / 2
                wider_of_one, wider_of_two = wider_of_one + of_one, wider_of_two + of_two
    for two in range(other_size):
        for column in range(WIDTH):
            belief[size + two, column] = other[two, column]
    for at in range(whole):
        for disc in range(DISCS):
            belief[at, WEIGHTS + disc] *= density[at, disc]
    return _prune(belief, whole)


@kernel
def _prune(belief: Array, size: int) -> int:
    """Keeps the heaviest points, heaviest first, with weights that add up to 1."""
    anywhere = 0.0
    for at in range(size):
        anywhere += belief[at, WEIGHTS + _ANYWHERE]
        belief[at, WEIGHTS + _ANYWHERE] = 0
        for earlier in range(at):
            if belief[earlier, ORIGIN] != NO_ORIGIN and squared_km(belief, at, belief, earlier) < 1e-4:
                for column in range(WEIGHTS, WIDTH):
                    belief[earlier, column] += belief[at, column]
                    belief[at, column] = 0
    kept, total = 0, anywhere
    while kept < min(size, POINTS):
        best, heaviest = -1, 1e-4 * total
        for at in range(kept, size):
            weight = 0.0
            for column in range(WEIGHTS, WIDTH):
                weight += belief[at, column]
            if weight > heaviest:
                best, heaviest = at, weight
        if best < 0:
            break
        for column in range(WIDTH):
            belief[kept, column], belief[best, column] = belief[best, column], belief[kept, column]
        kept, total = kept + 1, total + heaviest
    if not kept:
        return _reset(belief)
    belief[0, WEIGHTS + _ANYWHERE] = anywhere
    for at in range(kept):
        for column in range(WEIGHTS, WIDTH):
            belief[at, column] /= total
    return kept


@kernel
def _draw_home(belief: Array, size: int, home: Array) -> int:
    """Whoever has gone far from the last clue has often gone home, and so has whoever was away long ago."""
    share, is_over, moved = home[3], home[4], 0.0
    for column in range(WIDTH):
        belief[size, column] = home[column] if column < 3 else 0
    for at in range(size):
        squared = squared_km(belief, at, belief, size)
        for disc in range(DISCS):
            if disc == _ANYWHERE or squared > 50**2:
                at_home = share * _inside(squared, DISCS_KM[disc]) * (DISCS_KM[disc] >= 100)
                gone = at_home / (at_home + (1 - share) * _SHARE[disc])
                part = belief[at, WEIGHTS + disc] * max(gone, is_over * np.sqrt(share) * (disc < _ANYWHERE))
                belief[at, WEIGHTS + disc] -= part
                moved += part
    travelling = _NEAR_HOME * belief[0, WEIGHTS + _ANYWHERE]
    belief[0, WEIGHTS + _ANYWHERE] -= travelling
    belief[size, ORIGIN] = HOME_ORIGIN
    for disc in range(DISCS):
        belief[size, WEIGHTS + disc] = moved * _HOME_DISCS[disc] + travelling * _TRIP_DISCS[disc]
    return _prune(belief, size + 1)


@kernel
def _from_one_side(
    belief: Array, side: int, timeline: int, at: int, seconds: float, heard: Array, lines: Timelines,
    clues: Clues, movement: Array, scratch: Array, density: Array, chosen: Array,
) -> int:  # fmt: skip
    """What is believed at a moment from the nearest position on that side, and a few clues since.

    `heard` holds a count and then the keys that are not to be heard again.
    """
    at -= side == 0
    if at < 0 or at >= len(lines.photo) or lines.timeline[at] != timeline:
        return 0
    position, count = lines.neighbours[at, side, 0], 0
    for _ in range(_RUNS_A_SIDE):
        if at < 0 or at == position or count == _CLUES_A_SIDE:
            break
        key, is_new = clues.key[lines.photo[at]], True
        for earlier in range(1, heard[0] + 1):
            is_new &= heard[earlier] != key
        for earlier in range(count):
            is_new &= clues.key[lines.photo[chosen[earlier]]] != key
        if is_new:
            chosen[count], count = at, count + 1
            if not key & 1:  # a sure one may be heard on both sides, as a position is
                heard[0] += 1
                heard[heard[0]] = key
        at = lines.neighbours[at, side, 1]
    if position >= 0:
        chosen[count], count = position, count + 1
    size = 0
    for number in range(count - 1, -1, -1):
        at = chosen[number]
        if size:
            more = _load(scratch, clues.point, clues.weights, lines.photo[at])
            size = _multiply(belief, size, scratch, more, density)
        else:
            size = _load(belief, clues.point, clues.weights, lines.photo[at])
        gap = (lines.seconds[chosen[number - 1]] if number else seconds) - lines.seconds[at]
        _spread(belief, size, movement[_step(np.hypot(gap, lines.slack[at]))])
    return size


@kernel
def smoothed(
    photo: Array, is_upload: Array, views: Views, home: Array, lines: Timelines, clues: Clues, movement: Array
) -> tuple[Array, Array]:
    """Each photo's belief from its owner's other photos alone, and with its own text.

    `home` has a point, the share of the owner's visits that are there, and the chance that any trip is over.
    """
    by_others, by_all = np.zeros((len(photo), POINTS, WIDTH)), np.zeros((len(photo), POINTS, WIDTH))
    whole, earlier, later = (
        np.zeros((2 * POINTS, WIDTH)),
        np.zeros((2 * POINTS, WIDTH)),
        np.zeros((2 * POINTS, WIDTH)),
    )
    scratch, density, stays = np.zeros((SHORTLIST, WIDTH)), np.zeros((2 * POINTS, DISCS)), np.zeros(DISCS)
    heard = np.zeros(2 + 2 * _CLUES_A_SIDE * views.at.shape[1], np.int64)
    chosen = np.zeros(_CLUES_A_SIDE + 1, np.int64)
    for row in range(len(photo)):
        size, own_key, moves = _reset(whole), clues.key[photo[row]], movement[int(is_upload[row])]
        heard[0], heard[1] = 1, own_key
        for view in range(views.at.shape[1]):
            timeline, at, seconds = views.timeline[row, view], views.at[row, view], views.seconds[row, view]
            if timeline < 0:
                continue
            known = _from_one_side(
                earlier, 0, timeline, at, seconds, heard, lines, clues, moves, scratch, density, chosen
            )
            more = _from_one_side(
                later, 1, timeline, at, seconds, heard, lines, clues, moves, scratch, density, chosen
            )
            if known and more:
                known = _multiply(earlier, known, later, more, density)
            seen, known = (earlier, known) if known else (later, more)
            if not known:
                continue
            if view:
                doubt, slack = views.doubt[row, view], _step(views.slack[row, view])
                for disc in range(_ANYWHERE):
                    at_that_time = moves[slack, disc] if slack else 1.0
                    hours_off = min(moves[_step(8 * 3600), disc], at_that_time)
                    stays[disc] = views.trust[row, view] * (doubt * hours_off + (1 - doubt) * at_that_time)
                stays[_ANYWHERE] = 1
                _spread(seen, known, stays)
            size = _multiply(whole, size, seen, known, density)
        if home[row, 3] > 0:
            size = _draw_home(whole, size, home[row])
        _copy(whole, size, by_others[row])
        if own_key:
            more = _load(scratch, clues.point, clues.weights, photo[row])
            size = _multiply(whole, size, scratch, more, density)
        _copy(whole, size, by_all[row])
    return by_others, by_all


@inlined
def _copy(belief: Array, size: int, copy: Array) -> None:
    for at in range(POINTS):
        for column in range(WIDTH):
            copy[at, column] = belief[at, column] if at < size else NO_ORIGIN * (column == ORIGIN)


@kernel
def chances_within(beliefs: Array, row: Array, point: Array) -> Array:
    """By its row's belief, the chance of lying within each disc but the widest around each point."""
    chances = np.zeros((_ANYWHERE, len(row)), np.float32)
    for candidate in range(len(row)):
        belief = beliefs[row[candidate]]
        for at in range(len(belief)):
            if at and belief[at, ORIGIN] == NO_ORIGIN:
                break
            squared, smaller, density = squared_km(belief, at, point, candidate), 0.0, 0.0
            for disc in range(DISCS):
                smaller += belief[at, WEIGHTS + disc]
            for disc in range(DISCS - 1, 0, -1):
                weight = belief[at, WEIGHTS + disc]
                smaller, density = (
                    smaller - weight,
                    density + weight * _inside(squared, DISCS_KM[disc]) / _SHARE[disc],
                )
                chance = smaller * _inside(squared, DISCS_KM[disc - 1]) + density * _SHARE[disc - 1]
                chances[disc - 1, candidate] += chance
    return chances
