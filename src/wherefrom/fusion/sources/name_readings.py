"""Every way to read the names in a query, and what the networks that judge them are shown."""

from collections.abc import Mapping

import numpy as np

from wherefrom.fusion.evidence import (
    Query,
)
from wherefrom.fusion.network import Features, Network, probability
from wherefrom.fusion.sources.name_context import CONTEXT, context_of
from wherefrom.fusion.wording import log1p, neighbour_features, spelling_features
from wherefrom.gazetteer.kinds import Kind, Role, second_name_penalty
from wherefrom.gazetteer.mentions import read_names
from wherefrom.grid import cells_of
from wherefrom.kernels import groups_of
from wherefrom.text.compounds import WHOLE


class NameReadings:
    def __init__(self, query: Query) -> None:
        self.query, self.tables = query, query.gazetteer.tables
        allowed = np.zeros(0, np.bool_) if query.area is None else query.area.places
        self.mentions, self.readings = read_names(query.words, query.known, query.parts, self.tables, allowed)
        self.row = groups_of(self.readings.first)
        self.place = self.tables.names.place[self.readings.entry].astype(np.int64)
        self.first_word = self.mentions.first_word[self.readings.mention]
        self.end_word = self.mentions.end_word[self.readings.mention]

    def alone(self) -> Features:
        names, places, mentions = self.tables.names, self.tables.places, self.mentions
        name, start, end = mentions.name, mentions.first_word, mentions.end_word
        letters, lexicon = self.query.words.letter, self.tables.lexicon
        by_mention = {
            **spelling_features(self.query, groups_of(mentions.first), start, end, names.keys.keys[name]),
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
        if self.query.area is not None:  # namesakes outside it are no rivals
            likeliest = self.place[np.searchsorted(self.readings.mention, self.readings.mention)]
            features["top_fame"] = features["all_fame"] = places.fame[likeliest]
        kind, role, fame = places.kind[self.place], names.role[self.readings.entry], places.fame[self.place]
        # A name is common in its own country's language because of the place. Elsewhere it is another word.
        word = lexicon.keys.lookup(names.keys.keys[name])[self.readings.mention]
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
            "use_abroad": abroad,
            "use_over_fame": np.maximum(abroad - all_fame.clip(0) - 1.5, 0),
            "unlisted": word < 0,
            "starts_alike": names.starts_alike[self.readings.entry],
            "fame": fame,
            "fame_behind": np.maximum(features["top_fame"] - fame, 0),
            "share_of_name": 10 ** np.minimum(fame - second_name_penalty(role) - features["all_fame"], 0),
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
