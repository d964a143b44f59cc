"""Every way to read the names in a query, and how well each agrees with the others."""

from collections.abc import Mapping

import numpy as np

from wherefrom.core.grid import cells_of
from wherefrom.core.kernels import Array, groups_of, kernel
from wherefrom.core.sphere import squared_km
from wherefrom.fusion.candidates import closeness, log1p
from wherefrom.fusion.network import Features, Network, probability
from wherefrom.fusion.text.source import Query, neighbour_features, spelling_features
from wherefrom.fusion.text.wording import languages_around, sign_features
from wherefrom.gazetteer.area import Limits
from wherefrom.gazetteer.mentions import FORMER, INFLECTED, MISSPELT, find_mentions, readings_of
from wherefrom.gazetteer.schema import SECOND_NAME_PENALTY, Kind, Role, holds
from wherefrom.text.terms import WHOLE
from wherefrom.text.words import PLACE, STOP

CONTEXT = (
    "in_named_district", "in_named_region", "in_named_country", "in_named_continent", "in_any_area",
    "in_named_place",
    "holds_named", "holds_any", "near_15", "near_60", "near_400", "near_sum", "same_region", "same_country",
    "other_name", "repeated", "next_holds_it", "holds_previous", "previous_holds_it", "holds_next",
    "next_is_elsewhere", "area_elsewhere", "town_elsewhere", "covering_agrees", "covering_elsewhere",
    "support", "rival_support", "rival_belief", "share_of_supported",
)  # fmt: skip
(
    _IN_DISTRICT, _, _, _, _IN_ANY,
    _IN_PLACE,
    _HOLDS, _HOLDS_ANY, _NEAR_15, _NEAR_60, _NEAR_400, _NEAR_SUM, _SAME_REGION, _SAME_COUNTRY,
    _OTHER_NAME, _REPEATED, _NEXT_HOLDS, _HOLDS_PREVIOUS, _PREVIOUS_HOLDS, _HOLDS_NEXT,
    _NEXT_ELSEWHERE, _AREA_ELSEWHERE, _TOWN_ELSEWHERE, _COVERING_AGREES, _COVERING_ELSEWHERE,
    _SUPPORT, _RIVAL_SUPPORT, _RIVAL_BELIEF, _SHARE_OF_SUPPORTED,
) = range(len(CONTEXT))  # fmt: skip
_WIDTH = len(CONTEXT)
_FAINT = 0.01


@kernel
def context_of(
    first: Array, mention: Array, first_word: Array, end_word: Array, name: Array, place: Array,
    belief: Array, point: Array, parents: Array, span: Array, gap: Array,
) -> Array:  # fmt: skip
    """A row for each reading, a column for each of CONTEXT. All arrays but `gap` are by reading.

    A place with no member towns holds the smaller ones within its `span`.
    """
    context = np.zeros((len(place), _WIDTH), np.float32)
    # Most mentions are ordinary words. They bear only on the mentions that they touch.
    is_heard = np.zeros(mention[-1] + 1 if len(mention) else 0, np.bool_)
    for reading in range(len(mention)):
        is_heard[mention[reading]] |= belief[reading] > (_FAINT if span[reading] else _FAINT / 10)
    for row in range(len(first) - 1):
        for this in range(first[row], first[row + 1]):
            seen = context[this]
            agrees, likeliest = False, first[row]
            for other in range(first[row], first[row + 1]):
                touches = first_word[other] <= end_word[this] and first_word[this] <= end_word[other]
                if not (touches or is_heard[mention[other]]):
                    continue
                if other == first[row] or mention[other] != mention[other - 1]:
                    agrees, likeliest = False, other
                if mention[other] == mention[this]:
                    continue
                if name[other] == name[this]:
                    seen[_REPEATED] = 1
                follows = first_word[other] == end_word[this] and gap[end_word[this]] < STOP
                precedes = end_word[other] == first_word[this] and gap[end_word[other]] < STOP
                overlaps = first_word[other] < end_word[this] and first_word[this] < end_word[other]
                same, squared = place[other] == place[this], squared_km(point, this, point, other)
                in_span = 0 < span[this] < span[other] and squared < span[other] ** 2
                spans = 0 < span[other] < span[this] and squared < span[this] ** 2
                inside = in_span or holds(parents, place[other], this)
                around = spans or holds(parents, place[this], other)
                agrees |= inside | around | same | (squared < 60**2)
                trust = belief[other]
                if trust > belief[likeliest]:
                    likeliest = other
                if follows:
                    seen[_NEXT_HOLDS] = max(seen[_NEXT_HOLDS], inside)
                    seen[_HOLDS_NEXT] = max(seen[_HOLDS_NEXT], around)
                if precedes:
                    seen[_PREVIOUS_HOLDS] = max(seen[_PREVIOUS_HOLDS], inside)
                    seen[_HOLDS_PREVIOUS] = max(seen[_HOLDS_PREVIOUS], around)
                if not overlaps and name[other] != name[this]:
                    if in_span:
                        seen[_IN_PLACE] = max(seen[_IN_PLACE], trust)
                    elif inside:
                        for tier in range(4):
                            if parents[this, tier] == place[other]:
                                seen[_IN_DISTRICT + tier] = max(seen[_IN_DISTRICT + tier], trust)
                                seen[_IN_ANY] = max(seen[_IN_ANY], tier < 2)
                    elif around:
                        seen[_HOLDS], seen[_HOLDS_ANY] = max(seen[_HOLDS], trust), 1
                    elif same:
                        seen[_OTHER_NAME] = max(seen[_OTHER_NAME], trust)
                    beside = in_span or spans or not (inside or around or same)
                    if beside and trust > _FAINT and parents[other, 2] >= 0:
                        seen[_NEAR_15] = max(seen[_NEAR_15], trust * closeness(squared / 25**2))
                        seen[_NEAR_60] = max(seen[_NEAR_60], trust * closeness(squared / 100**2))
                        seen[_NEAR_400] = max(seen[_NEAR_400], trust * closeness(squared / 600**2))
                        seen[_NEAR_SUM] += trust * closeness(squared / 100**2)
                        if parents[other, 1] >= 0 and parents[other, 1] == parents[this, 1]:
                            seen[_SAME_REGION] = max(seen[_SAME_REGION], trust)
                        if parents[other, 2] == parents[this, 2]:
                            seen[_SAME_COUNTRY] = max(seen[_SAME_COUNTRY], trust)
                if other + 1 < first[row + 1] and mention[other + 1] == mention[other]:
                    continue
                # That was the mention's last reading: did any of them agree?
                if overlaps:
                    slot = _COVERING_AGREES if agrees else _COVERING_ELSEWHERE
                    seen[slot] = max(seen[slot], belief[likeliest])
                elif not agrees:
                    is_area = parents[likeliest, 1] < 0
                    slot = _AREA_ELSEWHERE if is_area else _TOWN_ELSEWHERE
                    seen[slot] = max(seen[slot], belief[likeliest])
                    if follows and is_area:
                        seen[_NEXT_ELSEWHERE] = max(seen[_NEXT_ELSEWHERE], belief[likeliest])
            seen[_NEAR_SUM] = min(seen[_NEAR_SUM], 3)
            seen[_SUPPORT] = (
                seen[_IN_DISTRICT] + seen[_IN_DISTRICT + 1] + seen[_IN_DISTRICT + 2] / 2
                + seen[_NEXT_HOLDS] + seen[_HOLDS_PREVIOUS] + seen[_NEAR_60] + seen[_HOLDS] / 2
                + seen[_IN_PLACE]
            )  # fmt: skip
        for this in range(first[row], first[row + 1]):
            seen, as_supported = context[this], belief[this] + 1e-6
            for other in range(first[row], first[row + 1]):
                if mention[other] != mention[this] or squared_km(point, this, point, other) < 3**2:
                    continue
                if not (holds(parents, place[other], this) or holds(parents, place[this], other)):
                    seen[_RIVAL_SUPPORT] = max(seen[_RIVAL_SUPPORT], context[other, _SUPPORT])
                    seen[_RIVAL_BELIEF] = max(seen[_RIVAL_BELIEF], belief[other])
                    as_supported += belief[other] * (context[other, _SUPPORT] > seen[_SUPPORT] - 0.3)
            seen[_SHARE_OF_SUPPORTED] = belief[this] / as_supported
    return context


class NameReadings:
    def __init__(self, query: Query) -> None:
        self.query, self.tables = query, query.gazetteer.tables
        allowed = np.zeros(0, np.bool_) if query.area is None else query.area.places
        years = query.items["taken"].dt.year().to_numpy()
        years = np.nan_to_num(years).astype(np.int64)
        self.mentions = find_mentions(query.words, query.known, query.parts, self.tables, years)
        self.limits = query.limits or Limits.none(query.items.height)
        in_columns = query.words.field[self.mentions.first_word] == PLACE
        self.readings = readings_of(self.mentions, self.tables, allowed, self.limits, in_columns)
        self.row = groups_of(self.readings.first)
        self.place = self.tables.names.place[self.readings.entry].astype(np.int64)
        self.first_word = self.mentions.first_word[self.readings.mention]
        self.end_word = self.mentions.end_word[self.readings.mention]

    def alone(self) -> Features:
        names, places, mentions = self.tables.names, self.tables.places, self.mentions
        name, start, end = mentions.name, mentions.first_word, mentions.end_word
        letters, lexicon = self.query.words.letter, self.tables.lexicon
        row, (language, lead) = (
            groups_of(mentions.first),
            languages_around(self.query, mentions.first, start, end),
        )
        word = lexicon.keys.lookup(names.keys.keys[name])
        use = lexicon.by_language[word, language] / np.float32(10)
        by_mention = {
            **sign_features(self.query, row, start, end),
            "not_english": np.minimum(lead, 4),
            "use_in_language": use,
            "own_word_of_language": np.maximum(use - np.maximum(lexicon.typical[word], 3), 0),
            "use_in_language_over_fame": np.maximum(use - names.fame[name].clip(1) - 1.5, 0),
            "inflected_form": mentions.form == INFLECTED,
            "former": mentions.form == FORMER,
            "misspelt": mentions.form == MISSPELT,
            **spelling_features(self.query, row, start, end, names.keys.keys[name]),
            **neighbour_features(self.query, start, end, mentions.rest, mentions.part),
            "letters": log1p(np.minimum(letters[end] - letters[start], 12)),
            "several_words": names.words[name] > 1,
            "rarest_word": names.rarest_word[name],
            "bearers": log1p(names.first[name + 1] - names.first[name]),
            "top_fame": places.fame[names.place[names.first[name]]],
            "all_fame": names.fame[name],
            "covered": mentions.covered,
            "run_together": mentions.part != WHOLE,
            "whole_word_use": lexicon.highest[self.query.known[start]] * (mentions.part != WHOLE),
            "rest_is_a_word": mentions.rest >= 0,
        }
        features = {label: values[self.readings.mention] for label, values in by_mention.items()}
        all_fame = features["all_fame"]
        if self.query.area or self.query.limits:  # namesakes outside it are no rivals
            likeliest = self.place[np.searchsorted(self.readings.mention, self.readings.mention)]
            is_limited = np.isfinite(self.limits.reach_km[self.row]) | (self.query.area is not None)
            for label in ("top_fame", "all_fame"):
                features[label] = np.where(is_limited, places.fame[likeliest], features[label])
        kind, role, fame = places.kind[self.place], names.role[self.readings.entry], places.fame[self.place]
        # A name is common in its own country's language because of the place. Elsewhere it is another word.
        word, language = word[self.readings.mention], language[self.readings.mention]
        at_home = lexicon.language[word] & places.languages[self.place] > 0
        abroad = np.where(at_home, lexicon.second[word], lexicon.highest[word])
        photos = self.tables.photos.around(
            cells_of(places.latitude[self.place], places.longitude[self.place])
        )
        return {
            **features,
            **{f"kind_{each.name.lower()}": kind == int(each) for each in Kind},
            **{f"role_{each.name.lower()}": role == int(each) for each in Role},
            **{f"photos_{step}": log1p(share * 1e4) for step, share in enumerate(photos)},
            "at_home": at_home,
            "suits_form": mentions.meant[self.readings.mention] == self.place,
            "speaks_language": (places.languages[self.place] >> language & 1) * (features["not_english"] + 1),
            "use_abroad": abroad,
            "use_over_fame": np.maximum(abroad - all_fame.clip(0) - 1.5, 0),
            "unlisted": word < 0,
            "starts_alike": names.starts_alike[self.readings.entry],
            "fame": fame,
            "fame_behind": np.maximum(features["top_fame"] - fame, 0),
            "share_of_name": 10 ** np.minimum(fame - SECOND_NAME_PENALTY[role] - features["all_fame"], 0),
            "population": log1p(places.population[self.place]),
            "extent": log1p(places.extent_km[self.place]),
        }

    def in_context(self, networks: Mapping[str, Network]) -> Features:
        alone = self.alone()
        logit = networks["name_alone"](alone)[0]
        places, mention = self.tables.places, self.readings.mention
        context = context_of(
            self.readings.first, mention, self.first_word, self.end_word, self.mentions.name[mention],
            self.place, probability(logit),
            places.point.take(self.place, axis=0), places.parents.take(self.place, axis=0),
            (1.5 * places.extent_km[self.place] + 3) * (places.members[self.place] == 0).astype(np.float32),
            self.query.words.gap,
        )  # fmt: skip
        if self.query.area is not None:  # as good as naming it
            context[:, CONTEXT.index("in_named_country")] = 1
            context[:, CONTEXT.index("support")] += 0.5
        return {**alone, "belief_alone": logit, **dict(zip(CONTEXT, context.T, strict=True))}
