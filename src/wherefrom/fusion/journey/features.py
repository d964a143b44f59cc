"""The candidates for photos on a journey, and what time, text and habit say of each."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from wherefrom.core.kernels import Array, kernel
from wherefrom.core.sphere import EARTH_RADIUS_KM, FARTHEST_KM, squared_km
from wherefrom.fusion.candidates import NO_CHANCE, SHORTLIST, Candidates, CandidateSet, log1p, row_offsets
from wherefrom.fusion.journey import beliefs
from wherefrom.fusion.journey.beliefs import ORIGIN, POINTS, WEIGHTS, Clues, Views, chances_within
from wherefrom.fusion.journey.habits import KINDS, REACHES_KM, Habits, central, weight_near
from wherefrom.fusion.journey.photos import (
    DAY,
    HOUR,
    IN_TURN,
    TRACKED,
    UNPLACED,
    Photos,
    clues_of,
    identities,
)
from wherefrom.fusion.journey.timelines import Layout, laid_out
from wherefrom.fusion.network import Features, probability
from wherefrom.fusion.stage import Answers, Context
from wherefrom.fusion.store.history import NO_TIME

_DENSE_SECONDS, _TRACK_SECONDS = 60, 600  # between positions that a straight line joins well
_LEAN_SECONDS, _LEAN_KM = 600, 0.05
_SAME_SPOT_KM = 0.3
_TRUSTED = 0.5
_ROAD_KM_A_SECOND = 100 / HOUR
_NEVER = 1e10  # seconds


class Proposer(IntEnum):
    """In the order of precedence, where two propose one spot."""

    TIME = 0  # the nearest position in time
    TEXT = 1
    WORDS = 2  # the owner's geotagged photos with the same words
    NEIGHBOUR = 3
    HOME = 4
    HABIT = 5


@dataclass(frozen=True)
class Journeys:
    """Everything about the owners that does not depend on the row asked about."""

    photos: Photos
    clues: Clues
    place: Array  # by photo and slot
    radius_km: Array  # by photo: of its own clue, or 0
    layout: Layout
    habits: Habits

    @classmethod
    def of(cls, context: Context, previous: Answers) -> Self:
        photos, count = Photos.of(context, previous), context.items.height
        clues, place, has_clue = clues_of(photos, previous, context)
        identity = identities(photos, clues)
        radius_km = np.append(
            np.where(previous.is_answered, previous.radius_km, FARTHEST_KM), photos.circle_km[count:]
        )
        layout = laid_out(photos, clues, has_clue, radius_km, identity)
        return cls(
            photos,
            clues,
            place,
            radius_km,
            layout,
            Habits.of(context, photos, clues, layout.has_clue, identity),
        )


class Bracket(NamedTuple):
    """The positions before and after each row, on the timeline that has the nearest."""

    nearer: Array  # a photo, or -1
    farther: Array
    gap: Array  # seconds from the row to the nearer
    apart: Array  # the same with no sign, and with what the clocks leave open
    far_apart: Array
    point: Array
    is_joined: Array  # whether the point is on the line between them
    certainty: Array  # that the device and its clock can be relied on
    beyond: Array  # the position on the nearer's other side, or -1
    beyond_gap: Array
    rival_km: Array  # to another device that the row's may just as well have been with

    @classmethod
    def of(cls, journeys: Journeys, views: Views) -> Self:
        photos, layout, lines = journeys.photos, journeys.layout, journeys.layout.lines
        rows = np.arange(len(views.at))
        sides = np.stack([layout.position_on(side, views.timeline, views.at) for side in (0, 1)], axis=-1)
        seconds, slack, photo = (np.append(each, -1) for each in (lines.seconds, lines.slack, lines.photo))
        gaps = seconds[sides] - views.seconds[..., None]
        open_ = views.slack + 8 * HOUR * np.maximum(views.doubt - 0.1, 0)
        apart = np.sqrt(gaps**2.0 + slack[sides] ** 2.0 + open_[..., None] ** 2)
        apart[(sides < 0) | (views.trust < _TRUSTED)[..., None]] = _NEVER
        view, side = np.divmod(
            (apart / views.trust[..., None].clip(0.01)).reshape(len(rows), -1).argmin(axis=1), 2
        )
        near, far = (rows, view, side), (rows, view, 1 - side)
        nearer, farther = (np.where(apart[each] < _NEVER, photo[sides[each]], -1) for each in (near, far))

        # People linger and then move quickly, so the nearer is a better guess than a point between.
        start, way = photos.point[nearer].astype(np.float64), photos.point[farther] - photos.point[nearer]
        span, km = np.abs(gaps[near] - gaps[far]), np.linalg.norm(way, axis=1)
        is_pair = (
            (farther >= 0)
            & (slack[sides[near]] == 0)
            & (photos.circle_km[nearer] + photos.circle_km[farther] == 0)
        )
        is_joined = is_pair & (
            span <= np.where(photos.kind[nearer] == TRACKED, _TRACK_SECONDS, _DENSE_SECONDS)
        )
        most = np.select(
            [is_joined, is_pair & (span <= _LEAN_SECONDS)], [1, _LEAN_KM / np.maximum(km, 1e-6)], 0
        )
        share = np.minimum(np.abs(gaps[near]) / np.maximum(span, 1), most)
        moved = start + way * share[:, None]
        moved *= EARTH_RADIUS_KM / np.linalg.norm(moved, axis=1, keepdims=True).clip(1)
        timeline, next_ = views.timeline[rows, view], sides[near]
        beyond = np.where(
            side == 0, layout.position_on(0, timeline, next_), layout.position_on(1, timeline, next_ + 1)
        )
        apart_km = np.linalg.norm(photos.point[photo[sides]] - start[:, None, None], axis=-1)
        is_rival = (
            (np.abs(gaps) < 3 * HOUR)
            & (sides >= 0)
            & (views.trust > 0.9)[..., None]
            & (apart[:, :1].min(axis=2, keepdims=True) > DAY)
        )
        is_rival &= apart_km > 30 + (np.abs(gaps) + apart[near][:, None, None]) * _ROAD_KM_A_SECOND
        is_rival[rows, view] = False
        rival_km = (apart_km * is_rival).max(axis=(1, 2))
        return cls(
            nearer, farther, gaps[near], apart[near], apart[far],
            np.where(share[:, None] > 0, moved, start).astype(np.float32), is_joined & (share > 0),
            (views.trust * (1 - views.doubt))[rows, view] * (nearer >= 0),
            np.where(nearer >= 0, photo[beyond], -1), np.abs(seconds[beyond] - seconds[next_]), rival_km,
        )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class JourneyCandidates(CandidateSet):
    proposer: Array
    own: Array  # each row's candidate from the first slot of its text
    leader: Array  # the photo that each is the place of, or -1
    to_a_stay: Array  # seconds from each row to the nearest photo with another clue
    bracket: Bracket
    views: Views
    by_text: Array  # the chance within each disc of each candidate, by the row's own text alone
    by_others: Array
    by_all: Array


def journey_candidates(
    journeys: Journeys, views: Views, row: Array, own: Answers, movement: Array
) -> JourneyCandidates:
    """`views` and `own` are of the rows."""
    photos, clues, habits, layout = journeys.photos, journeys.clues, journeys.habits, journeys.layout
    home, is_upload = habits.home[row], layout.is_upload[row]
    bracket, visits = Bracket.of(journeys, views), habits.visits(row)
    to_a_stay = habits.seconds_to_a_stay(row, visits[0])
    # Most trips are over in a week or two.
    is_over = 1 - 1 / (1 + (np.maximum(to_a_stay - 4 * DAY, 0) / (7 * DAY)) ** 2)
    others, whole = beliefs.smoothed(
        row, is_upload, views, np.column_stack([home, is_over]), layout.lines, clues, movement
    )
    recent, _, worded = (central(each, photos.point) for each in visits)
    usual = np.where(visits[1].weight[:, :2] > 0, visits[1].photo[:, :2], -1)

    origin = whole[..., ORIGIN].astype(np.int64)
    origin[(whole[..., WEIGHTS:-1].sum(axis=-1) < 0.02) | (origin // SHORTLIST == row[:, None])] = -1
    is_listed = np.where(
        (clues.key[row] & IN_TURN > 0)[:, None],
        journeys.place[row] >= 0,
        own.logits[:, :SHORTLIST, -1] > NO_CHANCE,
    )
    slots = np.where(is_listed, row[:, None] * SHORTLIST + np.arange(SHORTLIST), -1)
    proposals = {
        Proposer.TIME: bracket.nearer[:, None] * SHORTLIST,
        Proposer.TEXT: slots,
        Proposer.WORDS: worded[:, None] * SHORTLIST,
        Proposer.NEIGHBOUR: np.column_stack([origin[:, : POINTS - 1], bracket.farther * SHORTLIST]),
        Proposer.HOME: np.where(home[:, 3:] > 0, 0, -1),
        Proposer.HABIT: np.column_stack([recent, usual]) * SHORTLIST,
    }
    origin = np.hstack(list(proposals.values()))
    kinds = np.repeat(list(proposals), [each.shape[1] for each in proposals.values()])
    points = clues.point.reshape(-1, 3)[origin.clip(0)]
    points[:, 0], points[:, kinds == Proposer.HOME] = bracket.point, home[:, None, :3]
    at, slot = np.nonzero(_distinct(points, origin >= 0, kinds == Proposer.TEXT))
    point, proposer = points[at, slot], kinds[slot]
    origin = np.where(proposer == Proposer.HOME, -1, origin[at, slot])
    place = np.where(origin >= 0, journeys.place.ravel()[origin], -1).astype(np.int64)
    leader = np.where(proposer == Proposer.TEXT, -1, origin // SHORTLIST)

    alone = np.concatenate(
        [clues.point[row], np.zeros((len(row), SHORTLIST, 1)), clues.weights[row]], axis=-1
    )
    by_text, by_others, by_all = (chances_within(each, at, point) for each in (alone, others, whole))
    prior = _logit(by_all[2:])
    row_features = _row_features(journeys, row, bracket)
    # Uploads, bare dates and positions picked on a map stray from the movement model, so there the ranker
    # sees the parts of the belief. A camera's times it may only correct as a whole.
    is_loose = (row_features["was_uploaded"] | row_features["is_date"] | row_features["is_undated"])[at]
    parts = {
        **{f"others_{step}": _scaled(by_others[step]) for step in (3, 6, 8)},
        **{f"text_{step}": _scaled(by_text[step]) for step in (3, 6, 8)},
        **{
            f"by_{each.name.lower()}": proposer == each
            for each in (Proposer.TEXT, Proposer.NEIGHBOUR, Proposer.HOME)
        },
        "own_winner": slot == 1,
        "has_text": (clues.key[row] != 0)[at],
        # What a model thinks likely for a row that has no clue of its own.
        "guess": probability(own.logits[at, (slot - 1).clip(0, SHORTLIST - 1), 4])
        * (proposer == Proposer.TEXT)
        * (clues.key[row] == 0)[at],
    }
    features: Features = {
        **{f"all_{step}": _scaled(by_all[step]) for step in (1, 3, 5, 6, 7, 8, 9)},
        **{f"loose_{name}": values * is_loose for name, values in parts.items()},
        **{name: values[at] for name, values in row_features.items()},
        "by_time": proposer == Proposer.TIME,
        "by_words": proposer == Proposer.WORDS,
        "is_position": (leader >= 0) & (photos.kind[leader] != UNPLACED),
    }
    for name, each, total in zip(KINDS, visits, habits.totals(row, visits), strict=True):
        # Time beats habit: what is usual counts only as far as no position is near in time.
        heed = np.minimum(bracket.apart / (3 * DAY), 1)[at] if name == "usual" else 1
        features[f"{name}_weight"] = log1p(np.minimum(total, 5))[at] * heed
        for reach, near in zip(REACHES_KM, weight_near(each, photos.point, at, point), strict=True):
            features[f"{name}_{reach:g}"] = near / (total[at] + 0.3) * heed
    return JourneyCandidates(
        rows=row,
        candidates=Candidates(at, point, place),
        offsets=row_offsets(at, len(row)),
        features=features,
        prior_logits=prior,
        proposer=proposer,
        to_a_stay=to_a_stay,
        own=np.flatnonzero(slot == 1),
        leader=leader,
        bracket=bracket,
        views=views,
        by_text=by_text,
        by_others=by_others,
        by_all=by_all,
    )


@kernel
def _distinct(points: Array, is_proposed: Array, is_kept_anyway: Array) -> Array:
    kept = is_proposed.copy()
    for row in range(len(points)):
        for slot in range(points.shape[1]):
            for earlier in range(slot if kept[row, slot] and not is_kept_anyway[slot] else 0):
                if (
                    kept[row, earlier]
                    and squared_km(points[row], slot, points[row], earlier) < _SAME_SPOT_KM**2
                ):
                    kept[row, slot] = False
    return kept


def _row_features(journeys: Journeys, row: Array, bracket: Bracket) -> Features:
    photos, words = journeys.photos, journeys.habits.words

    def km(one: Array, other: Array) -> Array:
        return log1p(3 * np.linalg.norm(photos.point[one] - photos.point[other], axis=1)) * (other >= 0)

    is_upload = journeys.layout.is_upload[row]
    has_beyond = bracket.beyond >= 0
    speed = np.expm1(km(bracket.nearer, bracket.beyond)) * HOUR / (bracket.beyond_gap + 60)
    return {
        "nearness": _nearness(bracket.apart),
        "far_nearness": _nearness(bracket.far_apart),
        "bracket_km": km(bracket.nearer, bracket.farther),
        # Whoever was travelling just before is likely to be still.
        "pace": log1p(speed) * has_beyond / (1 + bracket.beyond_gap / (2 * HOUR)),
        "same_folder": (photos.folder[row] == photos.folder[bracket.nearer]) & (bracket.nearer >= 0)
        | (photos.folder[row] == 0),
        "is_upload": is_upload,
        "is_undated": journeys.layout.timeline[row] < 0,
        "is_date": (photos.slack[row] > HOUR) & ~is_upload,
        "was_uploaded": photos.uploaded[row] != NO_TIME,
        "home_share": journeys.habits.home[row, 3] * np.minimum(bracket.apart / (3 * DAY), 1),
        "words_rarity": np.zeros(len(row)) if words is None else words.rarity[row],
        "words_commonness": np.zeros(len(row)) if words is None else words.commonness[row] / 3,
    }


def _nearness(seconds: Array) -> Array:
    return np.asarray(np.maximum(18 - log1p(seconds + 5), 0) / 2)


def _logit(chance: Array) -> Array:
    chance = chance.clip(1e-3, 1 - 1e-3)
    return np.asarray(np.log(chance / (1 - chance)))


def _scaled(chance: Array) -> Array:
    """A logit from 0 up, since a ranker sees the highest of each feature among a row's candidates."""
    return _logit(chance) / 2 + np.float32(3.5)
