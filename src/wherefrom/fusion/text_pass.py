"""The first pass: each row by its own text."""

from collections.abc import Mapping, Sequence

import numpy as np

from wherefrom.fusion.answers import Answers, Verdict, shortlist
from wherefrom.fusion.calibration import doubts
from wherefrom.fusion.evidence import Candidates, Query, Source, best_of_each_row
from wherefrom.fusion.network import Network, probability
from wherefrom.fusion.ranker import RANKED_RADII_KM, Hearing, is_plausible
from wherefrom.fusion.sources.prior import PRIOR
from wherefrom.kernels import Array, first_of_each

SHORTLIST = 3
_REASONS_SHOWN = 4
_FAIR_REASON = 0.25
_WORTH_SHARPENING = 0.03  # the chance of being within 1 km
_SURE_NAME = 0.9
_GUESS = "a guess: where most photos are taken"
_DOUBTED = (
    *("names_smallness", "names_belief", "names_proposed", "names_town_elsewhere", "names_area_elsewhere"),
    *("names_is_landmark", "terms_model_owners", "terms_crowded", "terms_share_met", "terms_best_40"),
)


def by_text(
    query: Query, sources: Sequence[Source], networks: Mapping[str, Network], listed: int = SHORTLIST
) -> Verdict:
    hearing = Hearing.of(query, sources, networks)
    candidates, logits = hearing.candidates, hearing.ranked(networks["ranker"])
    best, point, place, listed_logits = shortlist(candidates, logits, listed)
    winners = candidates.take(best)
    hopeful = np.flatnonzero(probability(logits[RANKED_RADII_KM.index(1.0), best]) > _WORTH_SHARPENING)
    point[hopeful, 0] = hearing.sharpened(query, winners.take(hopeful)).point
    has_reason, source, evidence = _explained(hearing, sources, winners, best)
    is_answered = has_reason & (is_plausible(logits[:, best]) | (query.area is not None))

    # The item may be anywhere in a named place; if the name is sure, it is hardly outside.
    extent = query.gazetteer.tables.places.extent_km[winners.place] * (winners.place >= 0)
    is_sure = (winners.place >= 0) & (hearing.features["names_belief"][best] > _SURE_NAME)
    is_sure &= (
        np.maximum(*(hearing.features[f"names_{kind}_elsewhere"][best] for kind in ("town", "area"))) < 0.4
    )
    return Verdict(
        Answers(
            point, place, listed_logits, is_answered, np.sign(np.diff(query.words.first)), source, evidence
        ),
        doubts(
            candidates, hearing.first, logits, best, {name: hearing.features.get(name) for name in _DOUBTED}
        ),
        least_km=0.7 * extent,
        most_km=np.where(is_sure, 1.5 * extent + 40, np.inf),
    )


def _explained(
    hearing: Hearing, sources: Sequence[Source], winners: Candidates, best: Array
) -> tuple[Array, Array, Array]:
    """Whether each winner has a fair reason, the source that decided, and the reasons in words."""
    rows, strengths, texts = zip(*(each.reasons(winners, best) for each in hearing.testimonies), strict=True)
    row, count = np.concatenate(rows), len(winners.row)
    source = np.repeat(np.arange(len(sources)), [len(part) for part in rows])
    strongest = np.zeros((count, len(sources)), np.float32)
    np.maximum.at(strongest, (row, source), np.concatenate(strengths))
    # Whoever proposed the winner decided, if it can say why. Each source's reasons keep their order.
    standing = strongest[row, source]
    standing += (source == hearing.proposer[best[row]]) * (standing >= _FAIR_REASON)
    order = np.argsort(row, kind="stable")
    order = order[best_of_each_row(row[order], standing[order], _REASONS_SHOWN)]

    text = np.concatenate(texts)[order]
    is_new = ~_repeated(row[order], source[order], text)
    order, text = order[is_new], text[is_new]
    opening = first_of_each(row[order])
    decided, evidence = np.full(count, PRIOR, object), np.full(count, _GUESS, object)
    if len(order):
        follows = np.ones(len(order), bool)
        follows[opening] = False
        text[follows] = "; " + text[follows]
        explained = row[order[opening]]
        decided[explained] = np.array([each.name for each in sources], object)[source[order[opening]]]
        evidence[explained] = np.add.reduceat(text, opening)
    return strongest.max(axis=1) >= _FAIR_REASON, decided, evidence


def _repeated(row: Array, source: Array, text: Array) -> Array:
    """Which reasons another source gave already, as a model does when it is shown its training rows again."""
    repeated = np.zeros(len(row), bool)
    for back in range(1, _REASONS_SHOWN):
        at = np.flatnonzero((row[back:] == row[:-back]) & (source[back:] != source[:-back]))
        repeated[at + back] |= text[at + back] == text[at]
    return repeated
