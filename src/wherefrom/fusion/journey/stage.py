"""The journey stage: each photo's place among its owner's others."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, Self

import numpy as np

from wherefrom.core.kernels import Array, first_of_each
from wherefrom.core.sphere import along_ground_km
from wherefrom.fusion.candidates import RANKED_RADII_KM, Ranking, best_of_each_row, is_plausible
from wherefrom.fusion.journey.beliefs import DISCS_KM, Views, movement_table, reach_km
from wherefrom.fusion.journey.devices import views_of
from wherefrom.fusion.journey.features import JourneyCandidates, Journeys, Proposer, journey_candidates
from wherefrom.fusion.journey.habits import KINDS
from wherefrom.fusion.journey.photos import DAY, HOUR, IN_TURN, TRACKED, UNPLACED
from wherefrom.fusion.network import WEIGHTS_FILE, probability
from wherefrom.fusion.reasons import Clock, Reasons, Why, is_worth_stating
from wherefrom.fusion.stage import (
    CLEAR_KM,
    Answers,
    Conclusion,
    Context,
    Networks,
    Stage,
    extent_km,
    least_radius_km,
)
from wherefrom.fusion.store.history import NO_TIME
from wherefrom.gazetteer.area import km_from

_RULED_OUT = -100.0  # as a score
_TIME_BONUS = 0.3
_TRIP = 4 * DAY  # beyond this, another photo says only what is usual
_RIVAL, _NEARLY_CERTAIN = 0.13, 0.96
_CERTAIN_KM = np.where(DISCS_KM == 30, 25, np.maximum(DISCS_KM, 1))  # the 90th percentile lies well inside
_BESIDE = 1200  # seconds
_CERTAIN = 0.9  # of a device and its clock
_LIKELY = 0.4  # the chance of being within 500 km, for an answer with no text of its own
_USUAL = 0.7  # the same, if it has no date either
_HABIT_KM = 50.0  # the least radius on habit alone, which is wider than `write` takes
_DRIVE_KM_A_SECOND = 120 / HOUR
_SOURCES = np.array(["owner", "track", "terms", "home"], object)


class _Ground(IntEnum):
    """What supports an answer beside the row's own text, weakest first."""

    NONE = 0
    HABIT = 1
    HOME = 2
    WORDS = 3
    TIME = 4


@dataclass(frozen=True)
class JourneyStage(Stage[JourneyCandidates]):
    context: Context
    journeys: Journeys
    views: Views

    name: ClassVar = "journey"
    weights_file: ClassVar = WEIGHTS_FILE
    calibration_inputs: ClassVar = (
        "all_1",
        "nearness",
        "loose_has_text",
        "is_upload",
        "was_uploaded",
        "is_position",
    )

    @classmethod
    def prepare(cls, context: Context, previous: Answers) -> Self | None:
        items = context.items
        if items.is_empty() or (items["owner"].null_count() == items.height and context.home is None):
            return None
        journeys = Journeys.of(context, previous)
        return cls(context, journeys, views_of(journeys.photos, journeys.layout, items.height))

    def candidates(
        self, start: int, end: int, previous: Answers, networks: Networks
    ) -> Iterator[JourneyCandidates]:
        habits = self.journeys.habits
        row = np.arange(start, end)
        row = row[habits.has_others(row) | (habits.home[row, 3] > 0)]
        if len(row):
            views = Views(*(part[row] for part in self.views))
            yield journey_candidates(
                self.journeys, views, row, previous.take(row), movement_table(networks["movement"])
            )

    def bonus(self, found: JourneyCandidates, logits: Array, previous: Answers) -> Array:
        """Rules out what must not win, whatever the ranker has learned."""
        row, point, bracket = found.candidates.row, found.candidates.point, found.bracket
        by_time, by_words = found.proposer == Proposer.TIME, found.proposer == Proposer.WORDS
        is_out = km_from(point, bracket.point[row]) > self._reach_km(found)[row]
        is_clear = self._is_upheld(found, previous) & (previous.radius_km <= CLEAR_KM)
        is_out |= is_clear[row] & (km_from(point, previous.point[row, 0]) > previous.radius_km[row])
        # Habit may choose among the places that a text names, but not put another in their stead.
        is_named = self._is_named(found, previous)
        is_out |= previous.is_answered[row] & ~is_named & ~by_words & (self._gaps(found) > _TRIP)
        # Where no words say which, another position is never a better guess than the nearest in time.
        is_other = (found.features["is_position"] | (found.proposer == Proposer.HOME)) & ~by_time
        worded = found.features["worded_25"]
        is_worded = worded > 0.2 + np.maximum.reduceat(worded * by_time, found.offsets[:-1])[row]
        is_worded |= self._is_named(found, previous, widest_km=CLEAR_KM)
        is_worded &= (bracket.apart[row] > HOUR / 2) & (km_from(point, bracket.point[row]) > 10)
        is_out |= is_other & ~is_worded & (bracket.apart < _TRIP)[row]
        # A region's name adds nothing to a position inside it, although the region has a point of its own.
        extent = extent_km(self.context.gazetteer, found.candidates.place)
        is_out |= (
            (extent > CLEAR_KM)
            & (bracket.apart < _TRIP)[row]
            & (km_from(point, bracket.point[row]) < 1.5 * extent)
        )
        # Home may make another place far likelier than a trip that is long over, or than a namesake.
        chance = found.by_all[_disc(30)]
        has_home = (self.journeys.habits.home[found.rows, 3] > 0) & (bracket.apart > _TRIP)
        # The ranker sees the text's favourite in a list of places, but not whose turn it is.
        is_listed = self.journeys.clues.key[found.rows] & IN_TURN > 0
        is_out |= (
            (has_home | is_listed)[row]
            & ~by_words
            & (chance < 0.6 * np.maximum.reduceat(chance * ~is_out, found.offsets[:-1])[row])
        )
        is_out &= ~np.logical_and.reduceat(is_out, found.offsets[:-1])[row]
        return np.asarray(_RULED_OUT * is_out + _TIME_BONUS * by_time * (bracket.apart < DAY / 2)[row])

    def _reach_km(self, found: JourneyCandidates) -> Array:
        """How far from the nearest position in time each row can be, if its camera was surely there."""
        bracket, photos = found.bracket, self.journeys.photos
        by_time = found.by_others[_disc(100)] * (found.proposer == Proposer.TIME)
        is_bound = (bracket.certainty > _CERTAIN) & (
            np.maximum.reduceat(by_time, found.offsets[:-1]) > _CERTAIN
        )
        is_bound &= ~self.journeys.layout.is_upload[found.rows]
        flown_km = reach_km(bracket.apart + photos.slack[found.rows])
        return np.where(is_bound, flown_km + photos.circle_km[bracket.nearer], np.inf)

    def _is_upheld(self, found: JourneyCandidates, previous: Answers) -> Array:
        """Whether the other photos leave the text's own circle about as likely as it was."""
        own, features = found.own, found.features
        disc = np.searchsorted(DISCS_KM[:-2], previous.radius_km)
        support = found.by_all[disc, own] / np.maximum(found.by_text[disc, own], 1e-6)
        least = np.select([found.bracket.apart < DAY, found.to_a_stay < _TRIP], [0.9, 0.3], -1)
        is_upheld = previous.is_answered & (support > least)
        by_text = found.by_all[_disc(30)] * (found.proposer == Proposer.TEXT)
        by_text *= (found.candidates.place >= 0) | (found.candidates.place[own] < 0)[found.candidates.row]
        is_upheld &= by_text[own] >= 0.8 * np.maximum.reduceat(
            by_text, found.offsets[:-1]
        )  # no namesake has passed it
        # On this trip, the same words are on photos that were taken somewhere else.
        is_misnamed = (features["words_rarity"] > 0) & (features["worded_25"] < 0.3)
        is_upheld &= ~(is_misnamed[own] & (found.bracket.apart < _TRIP))
        return np.asarray(is_upheld & (self.journeys.clues.key[found.rows] & IN_TURN == 0))

    def _is_named(self, found: JourneyCandidates, previous: Answers, widest_km: float = np.inf) -> Array:
        """Whether each candidate is in a place that its row's text suggests."""
        row, point = found.candidates.row, found.candidates.point
        place = self.journeys.place[found.rows]
        is_suggested = (place >= 0) | (previous.source != "gazetteer")[:, None]
        is_suggested &= self.journeys.clues.weights[found.rows, :, :-1].any(axis=2)
        is_suggested[:, 0] = True
        extent = extent_km(self.context.gazetteer, place)
        is_suggested &= (extent <= widest_km) & (self.journeys.clues.key[found.rows, None] != 0)
        reach = is_suggested * (1.5 * extent + 15)
        return np.asarray(
            (km_from(self.journeys.clues.point[found.rows[row]], point[:, None]) < reach[row]).any(axis=1)
        )

    def _gaps(self, found: JourneyCandidates) -> Array:
        """Seconds between each candidate's row and the photo that it is the place of, or infinity."""
        photos, row = self.journeys.photos, found.rows[found.candidates.row]
        is_upload = self.journeys.layout.is_upload[row]
        mine, theirs = (
            np.where(is_upload, photos.uploaded[each], photos.taken[each]) for each in (row, found.leader)
        )
        return np.where(
            (found.leader >= 0) & (mine != NO_TIME) & (theirs != NO_TIME), np.abs(mine - theirs), np.inf
        )

    def explain(self, found: JourneyCandidates, ranking: Ranking, previous: Answers) -> Conclusion:
        own, best, place, key = (
            previous,
            ranking.best,
            ranking.place[:, 0],
            self.journeys.clues.key[found.rows],
        )
        stays, proposer = km_from(ranking.point[:, 0], own.point[:, 0]) < 0.3, found.proposer[best]
        by_text = own.is_answered & stays & (proposer != Proposer.TIME)
        place[by_text] = own.place[by_text, 0]

        # What speaks for the winner, if not the row's own words: the best of the others that is near it.
        away = found.candidates.km_from(best)
        kinds = [
            self._gaps(found) < _TRIP,
            found.proposer == Proposer.WORDS,
            found.proposer == Proposer.HOME,
            found.leader >= 0,
        ]
        grounds = np.select(kinds, list(reversed(_Ground))[:-1]) * (away < 200)
        speaker = best_of_each_row(found.candidates.row, grounds / (1 + away / 30) * (1 + (away == 0)), 1)
        ground, (reasons, source) = grounds[speaker], self._reasons(found, speaker)

        is_dated = self.journeys.layout.timeline[found.rows] >= 0
        chance = probability(ranking.logits[RANKED_RADII_KM.index(500.0), best])
        # An undated file may be a scan from any time, but a table's row is one of its owner's usual photos.
        is_usual = self.context.items["path"].gather(found.rows).is_null().to_numpy() & (chance >= _USUAL)
        is_led = (ground == _Ground.WORDS) | ((is_dated | is_usual) & (ground > _Ground.NONE))
        is_read = (proposer == Proposer.TEXT) & (key != 0)
        has_words = own.is_answered | (is_read & (ground > _Ground.NONE))
        in_turn = is_read & (key & IN_TURN > 0) & ~by_text
        is_reread = in_turn | (is_read & ~stays & (place >= 0))
        read = Reasons.of(np.where(in_turn, Why.LISTED, Why.OTHER_READING)[:, None])
        read.name[is_reread, 0] = self.context.gazetteer.labels["estimated_place"].strings(place[is_reread])
        source[in_turn] = "gazetteer"
        keeps_reasons = (by_text | (is_read & stays) | ((ground == _Ground.NONE) & stays)) & ~in_turn
        is_followed = ~keeps_reasons & ~in_turn & (~is_reread | (ground > _Ground.NONE))
        answers = own.ranked(
            ranking,
            is_answered=by_text
            | in_turn
            | (is_led & (chance >= _LIKELY))
            | (is_dated & (ground == _Ground.HOME))
            | (has_words & is_plausible(ranking.logits[:, best])),
            source=np.where(keeps_reasons, own.source, source),
            reasons=Reasons.chained((own.reasons, keeps_reasons), (read, is_reread), (reasons, is_followed)),
        )
        by_habit = (ground < _Ground.WORDS) & ~own.is_answered & ~is_read
        leader = found.leader[best]
        circle_km = self.journeys.photos.circle_km[leader] * (leader >= 0)
        extent = np.maximum(extent_km(self.context.gazetteer, place), circle_km / 0.7)
        return Conclusion(answers, *self._radius_bounds(found, ranking, own, away, by_habit), extent)

    def _radius_bounds(
        self, found: JourneyCandidates, ranking: Ranking, own: Answers, away: Array, by_habit: Array
    ) -> tuple[Array, Array]:
        point, best, bracket, features = ranking.point[:, 0], ranking.best, found.bracket, found.features
        journeys, leader, from_text = self.journeys, found.leader[best], km_from(point, own.point[:, 0])
        # Another place that stays likely: the other end of a flight, a namesake, another person's phone.
        is_usual = np.maximum.reduce([features[f"{kind}_25"][best] for kind in KINDS]) > 0.3
        is_rival = (away > 100) & (found.by_all[_disc(30)] > _RIVAL)
        is_rival &= ~is_usual[found.candidates.row] | (features["is_position"] & (self._gaps(found) < DAY))
        rival_km = np.maximum(
            np.maximum.reduceat(away * is_rival, found.offsets[:-1]), bracket.rival_km * ~own.is_answered
        )
        rival_km = 1.03 * along_ground_km(rival_km)
        circle_km = journeys.photos.circle_km[leader] * (leader >= 0)
        least_km = np.maximum.reduce(
            [
                least_radius_km(self.context.gazetteer, ranking.place[:, 0]),
                circle_km,
                rival_km,
                _HABIT_KM * by_habit,
            ]
        )

        # Minutes from a photo that is known to lie in a circle, a photo lies in about the same.
        gap = self._gaps(found)[best]
        is_beside = (gap < _BESIDE) & (
            journeys.layout.timeline[found.rows] == journeys.layout.timeline[leader]
        )
        is_beside &= (
            (journeys.radius_km[leader] > 0)
            & (km_from(point, journeys.photos.point[leader]) == 0)
            & (rival_km == 0)
        )
        is_beside &= journeys.photos.slack[found.rows] == 0
        is_beside &= ~journeys.layout.is_upload[found.rows]
        # What time alone makes nearly certain, no word or habit makes less so.
        is_certain = found.by_all[:, best] > _NEARLY_CERTAIN
        is_timed = (
            (found.proposer[best] == Proposer.TIME)
            & (bracket.apart < HOUR)
            & is_certain[-1]
            & (rival_km == 0)
        )
        most_km = np.minimum.reduce(
            [
                np.maximum(self._reach_km(found) + km_from(point, bracket.point), rival_km),
                np.where(
                    self._is_upheld(found, own) & (from_text <= own.radius_km),
                    own.radius_km + from_text,
                    np.inf,
                ),
                np.where(
                    is_beside, np.hypot(journeys.radius_km[leader], _DRIVE_KM_A_SECOND / 2 * gap), np.inf
                ),
                np.where(is_timed, np.maximum(_CERTAIN_KM[is_certain.argmax(axis=0)], circle_km), np.inf),
            ]
        )
        return np.minimum(least_km, most_km), most_km

    def _reasons(self, found: JourneyCandidates, candidate: Array) -> tuple[Reasons, Array]:
        photos, layout, row, bracket = self.journeys.photos, self.journeys.layout, found.rows, found.bracket
        proposer, leader, is_upload = (
            found.proposer[candidate],
            found.leader[candidate],
            layout.is_upload[row],
        )
        by_time, by_words = proposer == Proposer.TIME, proposer == Proposer.WORDS
        mine, theirs = (
            np.where(is_upload, photos.uploaded[each], photos.taken[each]) for each in (row, leader)
        )
        is_date = ~is_upload & (np.maximum(photos.slack[row], photos.slack[leader]) > HOUR)
        gap = np.select([is_date, by_time], [(theirs // DAY - mine // DAY) * DAY, bracket.gap], theirs - mine)
        is_stated = (leader >= 0) & (mine != NO_TIME) & (theirs != NO_TIME) & is_worth_stating(gap)
        clock = np.select([is_upload, is_date], [Clock.UPLOADED, Clock.DATE], Clock.TAKEN) * is_stated
        its_kind = np.where(leader >= 0, photos.kind[leader], UNPLACED)
        kind = np.select(
            [
                proposer == Proposer.HOME,
                by_words,
                its_kind == TRACKED,
                its_kind == UNPLACED,
                by_time & bracket.is_joined,
            ],
            [Why.HOME, Why.OWN_TERM, Why.TRACK, Why.ESTIMATE, Why.BETWEEN],
            Why.GEOTAG,
        )
        words = np.zeros(len(row), object)
        if (own_words := self.journeys.habits.words) is not None:
            words[by_words] = own_words.quoted(row[by_words])
        fields = {"words": words, "number": gap * is_stated, "total": clock}
        source = _SOURCES[np.select([kind == Why.TRACK, by_words, kind == Why.HOME], [1, 2, 3])]
        return Reasons.of(kind[:, None], **{name: each[:, None] for name, each in fields.items()}), source

    def finish(self, answers: Answers) -> None:
        """The photos of an event get one radius, and those that have strayed from it get its place."""
        layout, count = self.journeys.layout, len(answers.point)
        row = np.flatnonzero(layout.event[:count] >= 0)
        row = row[np.bincount(layout.event[row])[layout.event[row]] > 1]
        radius_km = np.where(answers.is_answered, answers.radius_km, np.inf)
        row = row[np.lexsort((layout.seconds[row], radius_km[row], layout.event[row]))]
        starts = first_of_each(layout.event[row])
        if not len(starts):
            return
        sizes = np.diff(starts, append=len(row))
        answered = np.add.reduceat(answers.is_answered[row].astype(np.int64), starts)
        middle = np.repeat(row[starts + np.maximum(answered - 1, 0) // 2], sizes)
        row, middle = row[answers.is_answered[middle]], middle[answers.is_answered[middle]]
        later = layout.seconds[middle] - layout.seconds[row]
        km = km_from(answers.point[row, 0], answers.point[middle, 0])
        has_strayed = ~answers.is_answered[row] | (
            km > np.minimum(radius_km[middle], 25) + 2 * _DRIVE_KM_A_SECOND * np.abs(later)
        )
        # A row whose own words are clear, and say otherwise, keeps them.
        stands_apart = (
            has_strayed
            & (answers.source[row] != "owner")
            & (self.journeys.clues.key[row] & 1 == 1)
            & answers.is_answered[row]
        )
        for part in (answers.radius_km, answers.place_radius_km, answers.confidence):
            part[row[~stands_apart]] = part[middle[~stands_apart]]
        moved = has_strayed & ~stands_apart
        one = np.ones((moved.sum(), 1), np.int64)
        follows = Reasons.of(one * Why.ESTIMATE, number=later[moved, None], total=one * Clock.TAKEN)
        reasons = Reasons.chained((follows, np.ones(len(one), bool)))
        answers.put(
            row[moved],
            answers.take(middle[moved])._replace(
                reasons=reasons, source=_SOURCES[:1], searched=answers.searched[row[moved]]
            ),
        )


def _disc(km: float) -> int:
    return int(np.searchsorted(DISCS_KM, km))
