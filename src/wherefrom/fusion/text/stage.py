"""The text stage: each row by its own words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from wherefrom.core.kernels import Array, first_of_each, offsets
from wherefrom.core.sphere import points_km, positions
from wherefrom.fusion.candidates import (
    RANKED_RADII_KM,
    Candidates,
    CandidateSet,
    Ranking,
    best_of_each_row,
    is_plausible,
    log1p,
    row_offsets,
)
from wherefrom.fusion.network import WEIGHTS_FILE, Features, probability
from wherefrom.fusion.reasons import Reasons, Why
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
from wherefrom.fusion.text.names import GazetteerSource, listed_places
from wherefrom.fusion.text.source import Proposals, Query, Source, SourceResult, Support
from wherefrom.fusion.text.terms import TermSource
from wherefrom.text.words import FOLDER, TAGS

PRIOR = "prior"
_REASONS_SHOWN = 4
_FAIR_REASON = 0.25
_WORTH_SHARPENING = 0.03  # the chance of being within 1 km
_SURE_NAME = 0.9


@dataclass(frozen=True, kw_only=True)
class TextCandidates(CandidateSet):
    query: Query
    results: Sequence[SourceResult]
    cell: Array  # of each candidate
    proposer: Array


@dataclass(frozen=True)
class TextStage(Stage[TextCandidates]):
    context: Context
    sources: Sequence[Source]

    name: ClassVar = "text"
    weights_file: ClassVar = WEIGHTS_FILE
    calibration_inputs: ClassVar = (
        *(
            "names_smallness",
            "names_belief",
            "names_proposed",
            "names_town_elsewhere",
            "names_area_elsewhere",
        ),
        *("names_is_landmark", "terms_model_owners", "terms_crowded", "terms_share_met", "terms_best_40"),
        *("has_tags", "has_folder"),
    )

    @classmethod
    def prepare(cls, context: Context, previous: Answers) -> Self | None:
        return cls(context, cls.usual_sources(context))

    @staticmethod
    def usual_sources(context: Context) -> list[Source]:
        terms: list[Source] = [TermSource(each) for each in context.term_models]
        return [GazetteerSource(), PriorSource(), *terms]

    def candidates(
        self, start: int, end: int, previous: Answers, networks: Networks
    ) -> Iterator[TextCandidates]:
        limits = self.context.limits and self.context.limits.take(slice(start, end))
        query = Query.of(self.context.items[start:end], self.context.gazetteer, self.context.area, limits)
        results = [source.evaluate(query, networks) for source in self.sources]
        each_proposes = [result.proposals() for result in results]
        proposals = Proposals(*(np.concatenate(part) for part in zip(*each_proposes, strict=True)))
        order = np.argsort(proposals.row, kind="stable")
        proposer = np.repeat(np.arange(len(results)), [len(each.row) for each in each_proposes])
        if query.area or limits:
            is_guess = np.array([each.name == PRIOR for each in self.sources])[proposer]
            order = order[(is_guess | _is_inside(query, proposals))[order]]
        proposals = proposals.take(order)
        features: Features = {}
        for result in results:
            for label, values in result.features(proposals).items():
                # Two sources of one kind, such as a model and the rows given beside the query.
                features[label] = np.maximum(features[label], values) if label in features else values
        yield TextCandidates(
            rows=np.arange(start, end),
            candidates=Candidates(proposals.row, proposals.point, proposals.place),
            offsets=row_offsets(proposals.row, end - start),
            features=features,
            absent=() if len(self.sources) > 2 else ("terms_",),
            query=query,
            results=results,
            cell=proposals.cell,
            proposer=proposer[order],
        )

    def explain(self, found: TextCandidates, ranking: Ranking, previous: Answers) -> Conclusion:
        query, best, features = found.query, ranking.best, found.features
        winners = Proposals(*found.candidates.take(best), found.cell[best])
        logits = ranking.logits[:, best]
        hopeful = np.flatnonzero(probability(logits[RANKED_RADII_KM.index(1.0)]) > _WORTH_SHARPENING)
        ranking.point[hopeful, 0] = _sharpened(found, winners.take(hopeful))
        has_reason, source, reasons = _explained(found, self.sources, winners, best)
        has_owners = query.items["owner"].null_count() < query.items.height
        answers = previous.ranked(
            ranking,
            is_answered=has_reason & (is_plausible(logits) | (query.area is not None)),
            searched=np.sign(np.diff(query.words.first)),
            listed=listed_places(found.results[0]) if has_owners else previous.listed,
            source=source,
            reasons=reasons,
        )
        # If the name is sure, the item is hardly outside the place.
        is_sure = (winners.place >= 0) & (features["names_belief"][best] > _SURE_NAME)
        is_sure &= np.maximum(*(features[f"names_{kind}_elsewhere"][best] for kind in ("town", "area"))) < 0.4
        most_km = np.where(is_sure, 1.5 * extent_km(query.gazetteer, winners.place) + 40, np.inf)
        return Conclusion(
            answers,
            least_radius_km(query.gazetteer, winners.place),
            most_km,
            extent_km(query.gazetteer, winners.place),
        )


class GivenTermsStage(TextStage):
    """The text again, with what the geotagged rows of other owners in the input teach."""

    @classmethod
    def prepare(cls, context: Context, previous: Answers) -> Self | None:
        if context.given_terms is None:
            return None
        return cls(
            context,
            [*cls.usual_sources(context), TermSource(context.given_terms, is_given=True)],
        )

    def explain(self, found: TextCandidates, ranking: Ranking, previous: Answers) -> Conclusion:
        """A clear answer may be made sharper, but is never moved or widened."""
        answers, least_km, most_km, extent, _ = super().explain(found, ranking, previous)
        away = np.linalg.norm(answers.point[:, 0] - previous.point[:, 0], axis=1)
        is_clear = previous.is_answered & (previous.radius_km <= CLEAR_KM)
        has_term = (answers.reasons.kind == Why.TERM).any(axis=1)
        is_new = ~previous.is_answered | (
            answers.is_answered & has_term & (~is_clear | (away <= previous.radius_km))
        )
        most_km = np.where(is_clear, np.minimum(most_km, previous.radius_km + away), most_km)
        return Conclusion(answers, np.minimum(least_km, most_km), most_km, extent, is_new)


class PriorSource:
    """Where people take photos at all: it breaks ties, and is the guess when nothing else is known."""

    name = PRIOR

    def evaluate(self, query: Query, networks: Networks) -> SourceResult:
        return _Prior(query)


class _Prior(SourceResult):
    def __init__(self, query: Query) -> None:
        self.query, self.tables = query, query.gazetteer.tables

    def proposals(self) -> Proposals:
        row = np.arange(self.query.items.height)
        area = self.query.area
        guess = (
            self.tables.places.point[self.tables.busiest[0]] if area is None else points_km(*area.best_guess)
        )
        guesses, limits = guess[None].repeat(len(row), axis=0), self.query.limits
        if limits:
            guesses = np.where(np.isfinite(limits.reach_km)[:, None], limits.centre, guesses)
        return Proposals.at(row, guesses)

    def features(self, candidates: Proposals) -> Features:
        shares, words = self.tables.photos.around(candidates.cell), self.query.words
        return {
            **{f"photos_{step}": log1p(share * 1e4) for step, share in enumerate(shares)},
            "words": log1p(np.diff(words.first))[candidates.row],
            "has_tags": (np.diff(offsets(words.field == TAGS)[words.first]) > 0)[candidates.row],
            "has_folder": (np.diff(offsets(words.field == FOLDER)[words.first]) > 0)[candidates.row],
        }

    def reasons(self, winners: Proposals, best: Array) -> Support:
        return Support(np.empty(0, np.int64), np.empty(0, np.float32), Reasons.none(0))


def _is_inside(query: Query, proposals: Proposals) -> Array:
    inside, unnamed = np.ones(len(proposals.row), bool), proposals.place < 0
    if query.area:
        inside[unnamed] = query.area.holds_points(proposals.point[unnamed])
    if query.limits:
        inside &= query.limits.hold(query.gazetteer, proposals.row, proposals.point, proposals.place)
    return inside


def _sharpened(found: TextCandidates, winners: Proposals) -> Array:
    moved, area = winners, found.query.area
    for result in found.results:
        moved = result.sharpened(moved)
    if area is None:
        return moved.point
    return np.where(area.holds(*positions(moved.point))[:, None], moved.point, winners.point)


def _explained(
    found: TextCandidates, sources: Sequence[Source], winners: Proposals, best: Array
) -> tuple[Array, Array, Reasons]:
    """Whether each winner has a fair reason, the source that decided, and the reasons."""
    rows, strengths, lists = zip(*(each.reasons(winners, best) for each in found.results), strict=True)
    row, count = np.concatenate(rows), len(winners.row)
    source = np.repeat(np.arange(len(sources)), [len(part) for part in rows])
    strongest = np.zeros((count, len(sources)), np.float32)
    np.maximum.at(strongest, (row, source), np.concatenate(strengths))
    # Whoever proposed the winner decided, if it can say why. Each source's reasons keep their order.
    rank = strongest[row, source]
    rank += (source == found.proposer[best[row]]) * (rank >= _FAIR_REASON)
    order = np.argsort(row, kind="stable")
    order = order[best_of_each_row(row[order], rank[order], _REASONS_SHOWN)]

    listed = Reasons(*map(np.concatenate, zip(*lists, strict=True)))
    if len(sources) > 3:  # several term models
        order = order[~_repeated(row[order], source[order], listed.take(order))]
    opening, decided = order[first_of_each(row[order])], np.full(count, PRIOR, object)
    decided[row[opening]] = np.array([each.name for each in sources], object)[source[opening]]
    reasons = listed.take(order).by_row(row[order], count)
    reasons.kind[reasons.kind[:, 0] == Why.NONE, 0] = Why.GUESS
    return strongest.max(axis=1) >= _FAIR_REASON, decided, reasons


def _repeated(row: Array, source: Array, reasons: Reasons) -> Array:
    """Which reasons another source gave already, as a model does when it is shown its training rows again."""
    repeated = np.zeros(len(row), bool)
    for back in range(1, _REASONS_SHOWN):
        at = np.flatnonzero((row[back:] == row[:-back]) & (source[back:] != source[:-back]))
        repeated[at + back] |= np.all([part[at + back] == part[at] for part in reasons], axis=0)
    return repeated
