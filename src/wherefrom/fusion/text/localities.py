"""Localities as geometry: coordinates in a text, and offsets from named places.

Uncertainty follows the point-radius method (Wieczorek, Guo and Hijmans, 2004): that of the named place, of
the distance and of the direction. The parts are added in quadrature, since the circle is to hold nine times
in ten rather than always.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array
from wherefrom.core.sphere import EARTH_RADIUS_KM, FARTHEST_KM, along_ground_km, points_km, positions
from wherefrom.fusion.candidates import NO_CHANCE, RANKED_RADII_KM
from wherefrom.fusion.network import shipped_networks
from wherefrom.fusion.reasons import Why
from wherefrom.fusion.stage import Answers, Context, extent_km, run_stage
from wherefrom.fusion.text.stage import TextStage
from wherefrom.items.coordinates import POSITION_HINT, WrittenPosition, written_positions
from wherefrom.items.offsets import DISTANCE_HINT, OFFSET_HINT, Offset, offsets_in
from wherefrom.items.tags import TAG_GAP, WORDED_COLUMNS, texts_with
from wherefrom.text.letters import MAX_CHARACTERS

COORDINATES = "coordinates"

_HINT = f"{POSITION_HINT}|{OFFSET_HINT}"
_LOCALITIES = ("location", "verbatim_location")
_SURE = 0.95  # that written coordinates are the row's
_AGREES_KM = 100.0
_PEOPLE_A_SQUARE_KM = 2000
_NEAR_KM = 10.0  # beyond a place's edge, when no distance is given
_WIDEST_TOWN_KM = 60.0  # `north of` anything wider gives no position
_LONGEST_BETWEEN_KM = 700.0
_BATCH_ROWS = 3072
_LONGEST_QUOTE = 100


class _Phrase(NamedTuple):
    row: int
    column: str
    text: str
    offset: Offset


class _Circle(NamedTuple):
    """As in `Answers`."""

    point: Array
    radius_km: float
    place_radius_km: float
    confidence: float

    @classmethod
    def of(cls, answers: Answers, row: int) -> "_Circle":
        figures = answers.radius_km[row], answers.place_radius_km[row], answers.confidence[row]
        return cls(answers.point[row, 0].copy(), *map(float, figures))


class _Reference(NamedTuple):
    """The place that a phrase names."""

    circle: _Circle
    place: int
    extent_km: float
    words: str
    label: str


def offset_localities(context: Context, answers: Answers) -> None:
    """Moves the answers of the rows whose text gives coordinates, or an offset from a named place."""
    texts = [(row, name, text[:MAX_CHARACTERS]) for row, name, text in texts_with(context.items, _HINT)]
    placed = _place_by_coordinates(context, answers, list(compress(texts, _contain(texts, POSITION_HINT))))
    phrases: dict[int, _Phrase] = {}
    for (row, column, text), is_measured in zip(texts, _contain(texts, DISTANCE_HINT), strict=True):
        # In a caption, the networks have learned what `near` is worth, and long texts digress.
        if column == "description" and not is_measured:
            continue
        reading = offsets_in(text, vague=column != "description", near=column in _LOCALITIES)
        offset = None if row in placed else next(reading, None)
        if offset is None or (offset.joined and len(context.gazetteer.bearers(offset.joined))):
            continue
        if row not in phrases or (phrases[row].offset.km is None and offset.km is not None):
            phrases[row] = _Phrase(row, column, text, offset)
    listed = list(phrases.values())
    for start in range(0, len(listed), _BATCH_ROWS):
        batch = listed[start : start + _BATCH_ROWS]
        for phrase, references in zip(batch, _references(context, answers, batch), strict=True):
            if references and (circle := _reckoned(context, phrase.offset, references)):
                _move(context, answers, phrase, references, circle)


def _contain(texts: Sequence[tuple[int, str, str]], pattern: str) -> Iterable[bool]:
    """Polars searches long texts far faster than `re`."""
    return pl.Series([text for *_, text in texts]).str.contains(pattern) if texts else ()


def _place_by_coordinates(
    context: Context, answers: Answers, texts: Sequence[tuple[int, str, str]]
) -> set[int]:
    cells = context.items.get_column("coordinates")
    if cells.null_count() < len(cells):
        rows = cells.is_not_null().arg_true()
        texts = [*((row, "coordinates", cell) for row, cell in zip(rows, cells[rows], strict=True)), *texts]
    placed = set()
    for row, column, text in texts:
        if row in placed:
            continue
        written = written_positions(text[:MAX_CHARACTERS], is_cell=column == "coordinates")
        named = _as_named(context, answers, row)
        read = [(each, point) for each in written if (point := _reading(context, each, named)) is not None]
        if not read:
            continue
        first, point = read[0]
        # Several positions are a route or a range, and the circle holds them all.
        km = max(_km(point, other) + each.radius_km for each, other in read)
        circle = _Circle(point, km, km, _SURE)
        # A catalogue's names are a check on its figures.
        is_checked = named is not None and column in (*_LOCALITIES, "coordinates")
        if named and is_checked and (away := _km(point, named.point)) > named.radius_km + km + _AGREES_KM:
            circle = _Circle(point, min(away + named.radius_km, FARTHEST_KM), km, 0.5)
        _put(answers, row, circle, Why.COORDINATES, text[first.start : first.end], "")
        answers.source[row] = COORDINATES
        placed.add(row)
    return placed


def _as_named(context: Context, answers: Answers, row: int) -> _Circle | None:
    """Where the row is by its names, or else by its columns of areas."""
    if answers.is_answered[row]:
        return _Circle.of(answers, row)
    if context.limits and math.isfinite(reach := float(context.limits.reach_km[row])):
        return _Circle(context.limits.centre[row], reach, reach, _SURE)
    return None


def _reading(context: Context, written: WrittenPosition, named: _Circle | None) -> Array | None:
    """The point as written, unless the row's names agree only with another reading of it."""
    points = points_km(*np.array(written.readings).T)
    is_allowed = context.area.holds_points(points) if context.area else np.ones(len(points), bool)
    if named:
        reach = named.place_radius_km + written.radius_km + _AGREES_KM
        away = np.where(is_allowed, np.linalg.norm(points - named.point, axis=1), np.inf)
        if written.is_sure and away[0] <= 5 * reach:
            return np.asarray(points[0])
        # Numbers that may be anything would soon fit a large country one way or another.
        if away.min() <= reach and (written.is_sure or reach < 3 * _AGREES_KM or away[0] <= reach):
            return np.asarray(points[away.argmin()])
    return points[0] if written.is_sure and is_allowed[0] else None


def _references(context: Context, answers: Answers, phrases: Sequence[_Phrase]) -> list[list[_Reference]]:
    """For each phrase, the places that it names, or none unless all are found.

    Each name is placed by the text stage, with as much of the row as leaves it the winner: first the rest of
    its own text, then what follows it there, then the columns of areas alone.
    """
    rows = context.items[[phrase.row for phrase in phrases]].to_dicts()
    wanted = [
        (at, name or rows[at]["city"])
        for at, phrase in enumerate(phrases)
        for name in phrase.offset.names
        if name or rows[at]["city"]
    ]
    found: dict[tuple[int, str], _Reference] = {}
    for attempt in range(3):
        left = [(at, name) for at, name in wanted if (at, name) not in found]
        if not left:
            break
        items = [_about(name, phrases[at], rows[at], attempt) for at, name in left]
        placed = _placed(context, items, np.array([phrases[at].row for at, _ in left]))
        for number, (at, name) in enumerate(left):
            if reference := _named(context, placed, number, name):
                found[at, name] = reference
    listed = defaultdict(list)
    for at, name in wanted:
        # A name that only a model knows is found by the row's own answer.
        if reference := found.get((at, name)) or _named(context, answers, phrases[at].row, name):
            listed[at].append(reference)
    for at, phrase in enumerate(phrases):
        if len(listed[at]) < len(phrase.offset.names):
            listed[at] = []
        elif len(listed[at]) == 2:
            listed[at] = _neighbours(context, *listed[at])
        elif answers.is_answered[phrase.row]:
            listed[at] = [_beside(context, listed[at][0], _Circle.of(answers, phrase.row), phrase.offset.km)]
    return [listed[at] for at in range(len(phrases))]


def _about(name: str, phrase: _Phrase, row: dict[str, object], attempt: int) -> dict[str, object]:
    """The row, with the name in place of the phrase."""
    before, after = phrase.text[: phrase.offset.start], phrase.text[phrase.offset.end :]
    others = [other for other in phrase.offset.names if other not in (name, "")]
    blank: dict[str, object] = {
        column: [] if isinstance(row[column], list) else None for column in WORDED_COLUMNS
    }
    rest = ", ".join([[*others, before, after], [after], []][attempt]).replace(TAG_GAP, ", ")
    kept = {column: row[column] for column in ("tags", "folder") if column != phrase.column and not attempt}
    # A name with a capital after such a phrase is as surely a place as one in a column of places.
    if phrase.column in _LOCALITIES:
        texts = {"location": f"{name}, {rest}"}
    else:
        texts = {"title": f"{name}, {rest}"} if name.islower() else {"location": name, "title": rest}
    is_town_kept = attempt < 2 or row["city"] == name
    return row | blank | kept | texts | ({} if is_town_kept else {"city": None})


def _placed(context: Context, items: list[dict[str, object]], rows: Array) -> Answers:
    """By names alone. `rows` are those that the items were made from."""
    own = replace(
        context,
        items=pl.DataFrame(items, context.items.schema),
        limits=context.limits and context.limits.take(rows),
        term_models=(),
    )
    answers = Answers.blank(len(items), 1)
    if stage := TextStage.prepare(own, answers):
        run_stage(stage, 0, len(items), answers, shipped_networks(TextStage.weights_file))
    return answers


def _named(context: Context, placed: Answers, row: int, name: str) -> _Reference | None:
    """The row's winner, if it won by that name."""
    place, reasons = int(placed.place[row, 0]), placed.reasons.take((np.array(row), np.array(0)))
    if not placed.is_answered[row] or reasons.kind not in (Why.NAME, Why.TERM):
        return None
    words = str(reasons.words)
    if words not in name and not words.startswith(name):
        return None
    extent = float(extent_km(context.gazetteer, np.array(place)))
    circle = _Circle.of(placed, row)
    if not words.startswith(name):  # a place that is called after another may lie some way from it
        radii = (math.hypot(km, 1.5 * _NEAR_KM) for km in circle[1:3])
        circle = _Circle(circle.point, next(radii), next(radii), circle.confidence)
    return _Reference(circle, place, extent, words, str(reasons.name or words))


def _beside(context: Context, reference: _Reference, other: _Circle, km: float | None) -> _Reference:
    """A namesake beside another place that the row names, if the reference itself is far from there."""
    reach = 1.3 * (km or 0) + min(other.place_radius_km, _AGREES_KM) + 30
    if _km(reference.circle.point, other.point) <= reach + reference.extent_km:
        return reference
    bearers = context.gazetteer.bearers(reference.words)
    points = context.gazetteer.tables.places.point[bearers]
    near = np.flatnonzero(np.linalg.norm(points - other.point, axis=1) <= reach)
    if not len(near) or other.place_radius_km > _AGREES_KM:
        return reference
    place = bearers[near[:1]]
    extent = float(extent_km(context.gazetteer, place)[0])
    circle = _Circle(points[near[0]], max(other.radius_km, extent), extent, other.confidence)
    label = context.gazetteer.labels["estimated_place"].strings(place)[0]
    return _Reference(circle, int(place[0]), extent, reference.words, label)


def _neighbours(context: Context, one: _Reference, other: _Reference) -> list[_Reference]:
    """The ends of `between`. The surer helps to tell which place the other's name means."""
    if _km(one.circle.point, other.circle.point) <= _LONGEST_BETWEEN_KM:
        return [one, other]
    if one.circle.confidence >= other.circle.confidence:
        return [one, _beside(context, other, one.circle, _LONGEST_BETWEEN_KM / 2)]
    return [_beside(context, one, other.circle, _LONGEST_BETWEEN_KM / 2), other]


def _reckoned(context: Context, offset: Offset, references: Sequence[_Reference]) -> _Circle | None:
    circle, extent = references[0].circle, max(each.extent_km for each in references)
    point, km, error = circle.point, offset.km, offset.error_km
    if len(references) == 2:
        other = references[1].circle
        apart = _km(point, other.point)
        if apart > _LONGEST_BETWEEN_KM or references[0].words == references[1].words:
            return None
        point, error = _on_ground(point + other.point), 0.5 * apart
        circle = max(
            circle, other, key=lambda each: each.confidence
        )  # two that lie close bear each other out
    if km is None and extent > _WIDEST_TOWN_KM:
        return None
    if km is None and len(references) == 1:
        if not offset.names[0].startswith(references[0].words):  # something that is only called after it
            return None
        people = context.gazetteer.tables.places.population[references[0].place] * (extent > 0)
        km = min(math.sqrt(people / _PEOPLE_A_SQUARE_KM / math.pi), extent)  # to the edge of the town
        error = km + _NEAR_KM
    if km is not None and offset.bearing is not None:
        point = _destination(point, km, offset.bearing)
    place_radius = math.hypot(circle.place_radius_km, error)
    return _Circle(
        point, max(math.hypot(circle.radius_km, error), place_radius), place_radius, circle.confidence
    )


def _move(
    context: Context, answers: Answers, phrase: _Phrase, references: Sequence[_Reference], new: _Circle
) -> None:
    """Unless the row names a place that says more than the phrase."""
    row, offset, old = phrase.row, phrase.offset, _Circle.of(answers, phrase.row)
    if answers.is_answered[row]:
        words = str(answers.reasons.words[row, 0]).casefold()
        is_reference = any(
            answers.place[row, 0] == each.place or words in f"{name} {each.words}".casefold()
            for name, each in zip(offset.names, references, strict=True)
        )
        reach = new.place_radius_km + _WIDEST_TOWN_KM * (offset.km is None)
        agrees = _km(old.point, new.point) <= old.place_radius_km + reach
        is_finer = (extent_km(context.gazetteer, answers.place[row, 0]) or old.place_radius_km) < reach
        if phrase.column == "description" and _is_aside(context, phrase, references):
            stays = is_reference or is_finer or not agrees
        else:
            is_measured = phrase.column in _LOCALITIES and offset.km is not None
            is_surer = old.confidence > new.confidence + 0.1 and not is_measured
            stays = not is_reference and (is_finer if agrees else is_surer)
        if stays:
            return
    if context.area and not context.area.holds_points(new.point[None])[0]:
        away = _km(new.point, references[0].circle.point)
        new = _Circle(
            references[0].circle.point, new.radius_km + away, new.place_radius_km + away, new.confidence
        )
    label = " and ".join(each.label for each in references)
    _put(answers, row, new, Why.OFFSET, phrase.text[offset.start : offset.end], label)
    answers.source[row] = "gazetteer"
    if offset.bearing is None and len(references) == 1:
        answers.place[row, 0] = references[0].place


def _is_aside(context: Context, phrase: _Phrase, references: Sequence[_Reference]) -> bool:
    """Whether a description may be speaking of somewhere else: it is long, or the row has the name apart."""
    item = context.items.row(phrase.row, named=True)
    apart = " ".join([item["title"] or "", *(item["tags"] or ())]).casefold()
    return len(phrase.text) > 300 or references[0].words.casefold() in apart


def _put(answers: Answers, row: int, circle: _Circle, why: Why, words: str, label: str) -> None:
    """The circle becomes the row's only candidate."""
    radii = np.array(RANKED_RADII_KM)
    inner = 1 - 0.1 ** ((radii / circle.place_radius_km) ** 1.5)
    share = min(circle.confidence / 0.9, 1)
    outer = 1 - 0.1 ** (radii / circle.radius_km)
    chance = (share * inner + (1 - share) * outer * inner).clip(1e-4, 0.995)
    answers.point[row], answers.place[row], answers.logits[row] = circle.point, -1, NO_CHANCE
    answers.logits[row, 0] = np.log(chance / (1 - chance))
    answers.radius_km[row], answers.place_radius_km[row], answers.confidence[row] = circle[1:]
    answers.is_answered[row], answers.searched[row], answers.listed[row] = True, 1, -1
    quote = " ".join(words.replace(TAG_GAP, ", ").split())
    quote = quote if len(quote) <= _LONGEST_QUOTE else f"{quote[:_LONGEST_QUOTE]}..."
    reasons = answers.reasons
    reasons.kind[row] = Why.NONE
    reasons.kind[row, 0], reasons.words[row, 0], reasons.name[row, 0] = why, quote, label


def _destination(point: Array, km: float, bearing: float) -> Array:
    """Along the great circle that sets out on that bearing."""
    latitude, longitude = positions(point)
    north, east = points_km(latitude + 90, longitude), points_km(0, longitude + 90)
    heading = math.cos(math.radians(bearing)) * north + math.sin(math.radians(bearing)) * east
    return np.asarray(math.cos(km / EARTH_RADIUS_KM) * point + math.sin(km / EARTH_RADIUS_KM) * heading)


def _on_ground(vector: Array) -> Array:
    return points_km(*positions(vector))


def _km(point: Array, other: Array) -> float:
    return float(along_ground_km(np.asarray(np.linalg.norm(point - other))))
