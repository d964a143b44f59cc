"""Where an owner tends to be: around a photo's time, in general, at home, and when using the photo's words.

All of it counts stays, a stay being one day at one place, so that 500 photos of one afternoon are heard once.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wherefrom.core.grid import cells_of
from wherefrom.core.kernels import Array, first_of_each, groups_of, kernel
from wherefrom.core.sphere import positions, squared_km
from wherefrom.fusion.candidates import best_of_each_row
from wherefrom.fusion.journey.beliefs import DISCS_KM, Clues
from wherefrom.fusion.journey.photos import DAY, HOUR, IN_TURN, Photos, hashed
from wherefrom.fusion.journey.timelines import moments
from wherefrom.fusion.stage import Context
from wherefrom.fusion.store.history import NO_TIME
from wherefrom.gazetteer.schema import WordClass
from wherefrom.text.terms import terms_of
from wherefrom.text.words import NUMBER, Words, item_words

REACHES_KM = (2.0, 25.0, 250.0)
KINDS = ("recent", "usual", "worded")

_STAY_LEVEL, _AREA_LEVEL = 4, 7  # about 6 and 45 km
_RECENT, _USUAL, _WORDED = 6, 3, 4  # stays each way in time; areas; stays each way
_MONTHS_AT_HOME = 3
_GIVEN_HOME_SHARE = 0.75


class Visits(NamedTuple):
    """For each row, a few weighted photos. An empty slot weighs nothing."""

    photo: Array
    weight: Array


@dataclass(frozen=True)
class Habits:
    photos: Photos
    clues: Clues
    stay: Array  # a photo of each stay, by owner and time
    weight: Array
    area: Array  # by photo, or -1
    areas: Array  # a photo of each, by owner and then the most visited first
    area_weight: Array  # by area
    home: Array  # for each photo being placed: a point, and the share of the owner's visits that are there
    words: "OwnWords | None"

    @classmethod
    def of(cls, context: Context, photos: Photos, clues: Clues, has_clue: Array, identity: Array) -> Self:
        photo = np.flatnonzero(has_clue)
        photo = photo[np.argsort(identity[photo], kind="stable")]
        cell = cells_of(*positions(photos.point[photo])).astype(np.int64)
        day = (photos.moment[photo] - 4 * HOUR) // DAY
        stay_key = hashed(photos.owner[photo], day, cell >> 2 * _STAY_LEVEL, clues.key[photo])
        stay_of, area = np.full((2, len(has_clue)), -1)
        _, one, stay_of[photo] = np.unique(stay_key, return_index=True, return_inverse=True)
        area[photo] = np.unique(photos.owner[photo] << 32 | cell >> 2 * _AREA_LEVEL, return_inverse=True)[1]
        stay = photo[np.sort(one)]
        stay = stay[np.argsort(moments(photos.owner[stay], photos.moment[stay]), kind="stable")]

        key = clues.key[stay]
        weight = np.where(key == 0, 1, clues.weights[stay, 0][:, DISCS_KM <= 100].sum(axis=1))
        # An unsure text is no surer for being repeated.
        _, text, repeats = np.unique(hashed(photos.owner[stay], key), return_inverse=True, return_counts=True)
        weight /= np.where((key == 0) | (key & 1 == 1), 1, repeats[text])
        area_weight = np.bincount(area[stay], weight)
        spot = np.unique(
            hashed(area[stay], cells_of(*positions(photos.point[stay])) >> 4), return_inverse=True
        )[1]
        busiest = stay[np.argsort(-np.bincount(spot, weight)[spot], kind="stable")]
        areas = busiest[first_of_each(area[busiest])]
        areas = areas[np.lexsort((-area_weight[area[areas]], photos.owner[areas]))]
        home = _homes(context, photos, stay[key == 0], area, areas)
        words = OwnWords.of(context, photos, photo, stay_of, area)
        return cls(photos, clues, stay, weight, area, areas, area_weight, home, words)

    def has_others(self, row: Array) -> Array:
        """Whether each row's owner has a position, or a text that says something else than the row's."""
        return np.asarray(self._clues_each[self.photos.owner[row]] > (self.area[row] >= 0))

    def visits(self, row: Array) -> list[Visits]:
        """One for each of KINDS. A row's own text, and its repeats, are left out."""
        photos, key = self.photos, self.clues.key
        owner, moment = photos.owner[row], photos.moment[row]
        none = Visits(np.zeros((len(row), 1), np.int64), np.zeros((len(row), 1)))
        if not len(self.stay):
            return [none] * len(KINDS)
        at, is_real = _around(self._moments, owner, moment, _RECENT)
        recent = self.stay[at]
        is_real &= (key[recent] == 0) | (key[recent] != key[row, None])
        weight = self.weight[at] * is_real * _recency(photos.moment[recent], moment[:, None], 3 * DAY)

        at = np.searchsorted(photos.owner[self.areas], owner)[:, None] + np.arange(_USUAL)
        usual = self.areas.take(at, mode="clip")
        share = (
            self.area_weight[self.area[usual]]
            * (at < len(self.areas))
            * (photos.owner[usual] == owner[:, None])
        )
        own = self.clues.weights[row, 0][:, DISCS_KM <= 100].sum(axis=1)
        share = np.maximum(share - (self.area[usual] == self.area[row, None]) * own[:, None], 0)
        others = np.maximum(self._owner_weight[owner] - own * (self.area[row] >= 0), 0)[:, None]
        share *= np.log1p(others) / np.maximum(others, 1e-6) * (share > 1e-3)
        worded = none if self.words is None else self.words.visits(row, photos)
        return [Visits(recent, weight), Visits(usual, share), worded]

    def seconds_to_a_stay(self, row: Array, recent: Visits) -> Array:
        moment = self.photos.moment
        return np.asarray(
            np.where(recent.weight > 0, np.abs(moment[recent.photo] - moment[row, None]), 1e10).min(axis=1)
        )

    def totals(self, row: Array, visits: list[Visits]) -> list[Array]:
        """The weight that each kind's shares are of."""
        recent, _, worded = (each.weight.sum(axis=1) for each in visits)
        return [recent, np.log1p(self._owner_weight[self.photos.owner[row]]), worded]

    @cached_property
    def _clues_each(self) -> Array:
        owner, key = self.photos.owner[self.stay], self.clues.key[self.stay]
        # A list of places is news to its own rows, since their days share it out.
        distinct = first_of_each(hashed(owner, key))
        return np.bincount(owner[distinct], 1 + (key[distinct] & IN_TURN > 0), len(self.area))

    @cached_property
    def _moments(self) -> Array:
        return moments(self.photos.owner[self.stay], self.photos.moment[self.stay])

    @cached_property
    def _owner_weight(self) -> Array:
        return np.bincount(self.photos.owner[self.stay], self.weight, len(self.photos.owner))


def _around(sorted_moments: Array, group: Array, seconds: Array, each_way: int) -> tuple[Array, Array]:
    """The members nearest to each moment, and which of them are of its group."""
    start, end = (
        np.searchsorted(sorted_moments, moments(each, np.full(1, NO_TIME))) for each in (group, group + 1)
    )
    middle = np.searchsorted(sorted_moments, moments(group, seconds))
    at = np.maximum(np.minimum(middle - each_way, end - 2 * each_way), start)[:, None] + np.arange(
        2 * each_way
    )
    return at.clip(max=len(sorted_moments) - 1), at < end[:, None]


def _recency(seconds: Array, moment: Array, half: int) -> Array:
    is_known = (seconds != NO_TIME) & (moment != NO_TIME)
    return np.where(is_known, 1 / (1 + np.abs(seconds - moment) / half), 0)


def _homes(context: Context, photos: Photos, stay: Array, area: Array, areas: Array) -> Array:
    """The area with geotags in the most months, around each photo's year or else ever. People move house."""
    count = context.items.height
    home = np.zeros((count, 4))
    stay = stay[photos.moment[stay] != NO_TIME]
    month = photos.moment.clip(-(10**10)).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    visit = stay[first_of_each(area[stay] << 16 | month[stay] & 0xFFFF)]
    if len(visit) and np.bincount(area[visit]).max() >= _MONTHS_AT_HOME:
        point = np.zeros((area.max() + 1, 3))
        point[area[areas]] = photos.point[areas]
        visits = pl.DataFrame({"owner": photos.owner[visit], "area": area[visit], "year": month[visit] // 12})
        rows = pl.DataFrame({"owner": photos.owner[:count], "year": month[:count] // 12}).with_row_index()
        around = pl.concat(visits.with_columns(pl.col("year") + step) for step in (-1, 0, 1))
        for known, keys in ((visits, ["owner"]), (around, ["owner", "year"])):
            months = (
                known.group_by(*keys, "area")
                .len()
                .with_columns(share=pl.col("len") / (pl.sum("len").over(keys) + 2))
            )
            most = months.filter(pl.col("len") >= _MONTHS_AT_HOME).sort("len", "area").group_by(keys).last()
            found = rows.join(most, on=keys)
            home[found["index"].to_numpy()] = np.column_stack(
                [point[found["area"].to_numpy()], found["share"]]
            )
    if context.home is not None:
        is_same = np.linalg.norm(home[:, :3] - context.home, axis=1) < 50
        home[:, :3], home[:, 3] = context.home, np.maximum(home[:, 3] * is_same, _GIVEN_HOME_SHARE)
    return home


@dataclass(frozen=True)
class OwnWords:
    """Each row's most telling term among those on its owner's geotagged photos."""

    words: Words  # of the items
    term: Array  # by row, or -1
    span: Array  # its first word and its end
    rarity: Array  # the share of the owner's photos that lack it
    commonness: Array  # Zipf frequency
    stays: Array  # a photo of each, by term and time
    stay_moments: Array

    @classmethod
    def of(
        cls, context: Context, photos: Photos, with_clue: Array, stay_of: Array, area: Array
    ) -> Self | None:
        count, given = context.items.height, context.owners_given
        if given.is_empty():
            return None
        words = item_words(context.items_and_given)
        terms, lexicon = terms_of(words), context.gazetteer.tables.lexicon
        known = lexicon.keys.lookup(words.keys)
        # Dates and cameras' words are on photos of anywhere.
        is_idle = (words.shape & NUMBER > 0) | (
            lexicon.classes[known] & int(WordClass.PHOTO | WordClass.CALENDAR) > 0
        )
        kept = np.flatnonzero(~is_idle[terms.first_word] & ~is_idle[terms.end_word - 1])
        photo, span = groups_of(terms.first)[kept], np.column_stack([terms.first_word, terms.end_word])[kept]
        keys, term, uses = np.unique(
            hashed(photos.owner[photo], terms.key[kept]), return_inverse=True, return_counts=True
        )

        rank = np.zeros(len(area), np.int64)
        rank[with_clue] = np.arange(len(with_clue))
        seen = np.flatnonzero((photo >= count) & (area[photo] >= 0))
        seen = seen[np.argsort(rank[photo[seen]], kind="stable")]
        seen = seen[first_of_each(term[seen] << 32 | stay_of[photo[seen]])]
        stays = np.bincount(term[seen], minlength=len(keys))
        pairs, together = np.unique(term[seen] << 32 | area[photo[seen]], return_counts=True)
        most_together = np.zeros(len(keys))
        np.maximum.at(most_together, pairs >> 32, together)

        asked = np.flatnonzero((photo < count) & (stays[term] > 0))
        its = term[asked]
        rarity = 1 - uses[its] / np.bincount(photos.owner[: len(terms.first) - 1])[photos.owner[photo[asked]]]
        commonness = np.minimum(
            *(lexicon.highest[known[word]] for word in (span[asked, 0], span[asked, 1] - 1))
        )
        worth = most_together[its] / (stays[its] + 0.5) * np.sqrt(rarity) * (8 - commonness)
        best = best_of_each_row(photo[asked], worth, 1, least=1e-6)
        by_row = []
        for values, blank in ((its, -1), (span[asked], 0), (rarity, 0), (commonness, 0)):
            by_row.append(np.full((count, *values.shape[1:]), blank, values.dtype))
            by_row[-1][photo[asked[best]]] = values[best]
        stay_moments = moments(term[seen], photos.moment[photo[seen]])
        order = np.argsort(stay_moments, kind="stable")
        found, spans, rarities, frequencies = by_row
        return (
            cls(words, found, spans, rarities, frequencies, photo[seen[order]], stay_moments[order])
            if len(best)
            else None
        )

    def visits(self, row: Array, photos: Photos) -> Visits:
        at, is_real = _around(self.stay_moments, self.term[row].clip(0), photos.moment[row], _WORDED)
        recency = _recency(photos.moment[self.stays[at]], photos.moment[row, None], 3 * DAY)
        return Visits(self.stays[at], is_real * (self.term[row, None] >= 0) * (0.5 + recency))

    def quoted(self, row: Array) -> Array:
        return self.words.quote(*self.span[row].T)


def weight_near(visits: Visits, points: Array, row: Array, point: Array) -> Array:
    """For each of REACHES_KM and each point, the weight of its row's visits that are so near."""
    return _weight_near(
        visits.photo, visits.weight.astype(np.float32), points, row, point, np.array(REACHES_KM)
    )


@kernel
def _weight_near(
    photo: Array, weight: Array, points: Array, row: Array, point: Array, reaches_km: Array
) -> Array:
    near = np.zeros((len(reaches_km), len(row)), np.float32)
    for at in range(len(row)):
        for slot in range(photo.shape[1]):
            if weight[row[at], slot] > 0:
                squared = squared_km(point, at, points, photo[row[at], slot])
                for step in range(len(reaches_km)):
                    near[step, at] += weight[row[at], slot] / (1 + (squared / reaches_km[step] ** 2) ** 2)
    return near


def central(visits: Visits, points: Array) -> Array:
    """Each row's visit that has the most weight around it, or -1."""
    rows, slots = visits.photo.shape
    row, slot = np.nonzero(visits.weight > 0)
    crowding = np.zeros((rows, slots))
    near = weight_near(visits, points, row, points[visits.photo[row, slot]])
    crowding[row, slot] = np.array([0.3, 1, 0.5]) @ near + visits.weight[row, slot] / 100
    return np.where(crowding.any(axis=1), visits.photo[np.arange(rows), crowding.argmax(axis=1)], -1)
