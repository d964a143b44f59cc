"""A table as its own context: where its rows lie, and answers that keep to that and to their columns."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array
from wherefrom.core.sphere import FARTHEST_KM, along_ground_km, points_km, positions
from wherefrom.fusion.candidates import NO_CHANCE, RANKED_RADII_KM
from wherefrom.fusion.network import probability
from wherefrom.fusion.reasons import MOST_REASONS, Reasons, Why
from wherefrom.fusion.stage import Answers, Context, extent_km
from wherefrom.fusion.text.columns import AREA_COLUMNS, Outline, StatedAreas, stated_areas
from wherefrom.gazetteer import Gazetteer
from wherefrom.gazetteer.area import Area, km_from
from wherefrom.gazetteer.schema import Kind, WordClass
from wherefrom.items import ITEM_SCHEMA
from wherefrom.request import Circle, Collection
from wherefrom.text.words import name_words

Reader = Callable[[Context, int], Answers]  # the text stage, with a shortlist of that length

SOURCE = "collection"
LEAST_ROWS = 8
_SAMPLE_ROWS, _FIRST_ROWS = 800, 96
_BY_TEXT = ("gazetteer", "terms", "prior")
_NO_TEXT = ("id", "owner", "camera", "path")
_LISTED = 5
_RADII_KM = np.array([15.0, 30, 60, 120, 250, 400, 600, 900, 1400])
_CENTRES = 48
_LEAST_SHARE = 0.85  # of the rows that name a place
_LEAST_NAMED = 0.15  # of all rows
_LEAST_SUPPORT = 3.0  # in rows
_CONTRADICTED = 0.85  # a stated area that holds less of its rows is not what the table means by the name
_SURE_KM = 30.0
_REFERENCE_KM = 25.0
_DISTRICT_KM = 250.0  # one whose bounds are unknown
_CONFIDENCE = 0.9

# Photos with a time of day belong to a journey.
IN_CATALOGUE = ~(
    pl.col("taken").is_not_null()
    & (
        pl.col("path").is_not_null()
        | (pl.col("owner").is_not_null() & (pl.col("taken").dt.time() != pl.time()))
    )
)


def sample_of(items: pl.DataFrame) -> pl.DataFrame:
    """Distinct rows to survey: the same in any order, and if the table is first sampled in parts."""
    texts = [
        name
        for name, kind in ITEM_SCHEMA.items()
        if kind in (pl.String, ITEM_SCHEMA["tags"]) and name not in _NO_TEXT
    ]
    items = items.select(ITEM_SCHEMA.names())
    keys = items.select(key=pl.struct(texts).hash(), is_wanted=IN_CATALOGUE & pl.col("latitude").is_null())
    keys = (
        keys.with_row_index().filter("is_wanted").unique("key").bottom_k(_SAMPLE_ROWS, by="key").sort("key")
    )
    return items[keys["index"]].select(
        name if name in texts else pl.lit(None, kind).alias(name) for name, kind in ITEM_SCHEMA.items()
    )


def assumption(gazetteer: Gazetteer, collection: Collection) -> str:
    """Where the table is taken to lie, in words."""
    outline = Outline(*collection.outline)
    km = outline.radius_km(outline.middle[None])
    name = gazetteer.describe(*positions(outline.middle[None]), np.zeros(1))["estimated_place"][0]
    return f"most rows of this table lie within {float(f'{km[0]:.2g}'):,.0f} km of {name or 'one spot'}"


def survey(context: Context, read: Reader) -> Collection:
    """From a sample of a table's rows."""
    loose = _loose_areas(context, read)
    stated = stated_areas(context.items, context.gazetteer, loose, context.area)
    if context.area is not None:
        return Collection(loose=loose)
    if stated is None and context.items.height > 2 * _FIRST_ROWS:  # a few rows show a worldwide table
        first = replace(context, items=context.items.head(_FIRST_ROWS))
        if _Named(context.gazetteer, read(first, _LISTED)).is_scattered():
            return Collection()
    named = _Named(context.gazetteer, read(with_areas(context, stated), _LISTED))
    found = named.circle()
    if found is None:
        return Collection(loose=loose)
    circle, share = found
    outline = named.outline(circle)
    return Collection(loose=loose, circle=circle, share=share, outline=tuple(outline))


def with_areas(context: Context, stated: StatedAreas | None) -> Context:
    return context if stated is None else replace(context, items=stated.items, limits=stated.limits)


def _loose_areas(context: Context, read: Reader) -> dict[int, Circle]:
    """A catalogue may use former districts, which share their names with smaller ones of today."""
    items, gazetteer = context.items, context.gazetteer
    stated = stated_areas(items, gazetteer, {}, context.area)
    if stated is None:
        return {}
    place = np.array([each.place for each in stated.areas])[stated.which]
    distinct, counts = np.unique(place, return_counts=True)
    distinct = distinct[
        (distinct >= 0) & (gazetteer.tables.places.kind[distinct] <= Kind.REGION) & (counts > 4)
    ]
    if not len(distinct):
        return {}
    bare = replace(
        context, items=items.with_columns(state=pl.lit(None, pl.String), county=pl.lit(None, pl.String))
    )
    answers = read(with_areas(bare, stated_areas(bare.items, gazetteer, {}, context.area)), _LISTED)
    named, loose = _Named(gazetteer, answers), {}
    row = np.arange(items.height).repeat(_LISTED)
    held = stated.limits.hold(gazetteer, row, answers.point.reshape(-1, 3), answers.place.ravel())
    is_held = (held.reshape(-1, _LISTED) & (named.chance > 0.02)).any(axis=1)
    weight = named.chance[:, 0] ** 2 * (named.extent[:, 0] < 100) * (answers.place[:, 0] >= 0)
    contradicted = []
    for area in distinct.tolist():
        rows = place == area
        if not (rows & (weight > 0.1)).any():
            continue
        official = stated.areas[stated.which[rows.argmax()]].outline
        point = np.vstack([named.point[rows & (weight > 0.1), 0], official.middle])
        middle = points_km(*positions(np.median(point, axis=0)))
        km = np.quantile(km_from(point, middle), _CONFIDENCE) + _SURE_KM
        loose[area], total = (
            Circle(middle, float(max(km, *official.radius_km(middle[None])))),
            weight[rows].sum(),
        )
        if total >= _LEAST_SUPPORT / 2 and weight[rows & is_held].sum() < _CONTRADICTED * total:
            contradicted.append(area)
    # Where many are contradicted, the table follows another division of the land throughout.
    is_general = len(contradicted) >= max(2, len(loose) / 3)
    return loose if is_general else {area: loose[area] for area in contradicted}


class _Named:
    """The places that each row of a sample may mean."""

    def __init__(self, gazetteer: Gazetteer, answers: Answers) -> None:
        self.gazetteer, self.point, self.extent = (
            gazetteer,
            answers.point,
            extent_km(gazetteer, answers.place),
        )
        step = np.searchsorted(RANKED_RADII_KM, self.extent.clip(100, RANKED_RADII_KM[-1]))
        chance = probability(np.take_along_axis(answers.logits, step[..., None], axis=2)[..., 0])
        is_evidence = answers.place >= 0
        is_evidence[:, 0] |= answers.is_answered
        self.chance = chance * is_evidence
        self.weight = self.chance.max(axis=1) ** 2

    def is_scattered(self) -> bool:
        """Whether no circle could come near to holding enough of them."""
        away = km_from(self.point[:, 0, None, None], self.point) - self.extent
        is_held = ((away <= 1.5 * _RADII_KM[-1]) & (self.chance > 0.02)).any(axis=2)
        return bool(self.weight.sum() > 10 and (is_held @ self.weight).max() < 0.65 * self.weight.sum())

    def circle(self) -> tuple[Circle, float] | None:
        """The circle that explains the rows best, if any holds enough of them, and its share."""
        point, extent, chance, weight = self.point, self.extent, self.chance, self.weight
        if weight.sum() < _LEAST_SUPPORT or (weight > 0.1).mean() < _LEAST_NAMED:
            return None
        centres = point[weight > 0.1, 0]
        centres = centres[:: -(-len(centres) // _CENTRES)]
        # Means of neighbours reach the middle of a ring, such as a coast.
        apart = km_from(centres[:, None], centres)
        means = [(apart < km) @ centres / (apart < km).sum(axis=1)[:, None] for km in (60, 300, 1200)]
        centres = np.unique(np.concatenate([centres, *means]).round(-1), axis=0).astype(np.float32)
        centres *= np.linalg.norm(point[0, 0]) / np.linalg.norm(centres, axis=1)[:, None]
        away = km_from(centres[:, None, None], point)
        best: tuple[float, Circle, float] | None = None
        for km in _RADII_KM:
            is_inside = away + extent / 2 <= km
            is_around = ~is_inside & (away <= 1.5 * extent)  # a country says nothing against its towns
            inside, outside = (is_inside * chance).max(axis=2), (~is_inside & ~is_around) * chance
            outside = outside.max(axis=2) * ~(is_around & (chance > 0.3)).any(axis=2)
            agreeing = (weight * (inside > outside / 50)).sum(axis=1)
            against = (outside**2 * (inside <= outside / 50)).sum(axis=1)
            share = agreeing / (agreeing + against + 1e-6)
            is_likely = (inside**2).sum(axis=1) >= max(_LEAST_SUPPORT, 0.3 * weight.sum())
            for at in np.flatnonzero((share >= _LEAST_SHARE) & is_likely):
                # How much likelier the rows are if nearly all lie inside than if they are from anywhere.
                silent = (1 - inside[at] - outside[at]).clip(0)
                gain = np.log(0.03 + 0.97 * (inside[at] / _usual_share(km) + silent)).sum()
                if best is None or gain > best[0]:
                    cautious = (agreeing[at] + 1) / (agreeing[at] + against[at] + 2)
                    best = gain, Circle(centres[at], float(km)), float(cautious)
        return best and best[1:]

    def outline(self, circle: Circle) -> Outline:
        chance = self.chance * (km_from(self.point, circle.point) + self.extent / 2 <= circle.km)
        row = np.flatnonzero(chance.max(axis=1) > 0.2)
        slot = chance[row].argmax(axis=1)
        point, extent = self.point[row, slot], self.extent[row, slot]
        middle = point[km_from(point[:, None], point).sum(axis=1).argmin()]
        # The fewer the rows, the likelier that the next lies beyond them all.
        margin = 0.7 * extent + 2 + circle.km / np.sqrt(len(row))
        step = -(-len(row) // 128)
        return Outline(point[::step], margin[::step], middle)


def _usual_share(km: float) -> float:
    """Of the world's photos, in a circle around a place that somebody has named."""
    return float(0.002 * (km / 15) ** 0.9)


def reread(context: Context, answers: Answers, collection: Collection, read: Reader) -> Array:
    """Prefers the namesakes inside the collection. Returns which rows are taken to belong to it."""
    circle, limits = collection.circle, context.limits
    if circle is None:
        return np.zeros(context.items.height, bool)
    belongs = context.items.select(IN_CATALOGUE).to_series().to_numpy(writable=True)
    if limits:
        is_wider = limits.reach_km >= km_from(limits.centre, circle.point) + circle.km / 2
        belongs &= is_wider & (limits.reach_km > 1.5 * circle.km)
        belongs &= limits.hold(
            context.gazetteer,
            np.arange(len(belongs)),
            np.tile(collection.outline[2], (len(belongs), 1)),
            np.full(len(belongs), -1),
        )
    away = km_from(answers.point[:, 0], circle.point)
    rows = np.flatnonzero(
        belongs & ~(answers.is_answered & (away <= circle.km) & (answers.radius_km <= _SURE_KM))
    )
    if not len(rows):
        return belongs
    inside = replace(
        context,
        items=context.items[rows],
        area=Area(context.gazetteer, circle=circle),
        limits=limits and limits.take(rows),
    )
    first, second = answers.take(rows), read(inside, answers.point.shape[1])
    extent = extent_km(context.gazetteer, first.place[:, 0])
    is_outside = first.is_answered & (away[rows] > np.maximum(circle.km, 1.5 * extent))
    step = np.searchsorted(RANKED_RADII_KM, extent.clip(100, RANKED_RADII_KM[-1]))
    odds = np.exp(first.logits[np.arange(len(rows)), 0, step]) * (1 - collection.share) / collection.share
    # A namesake inside yields only to a name that another supports, as in "Moscow, Russia".
    is_namesake = second.is_answered & (second.reasons.words[:, 0] == first.reasons.words[:, 0])
    is_supported = (first.reasons.kind > 0).sum(axis=1) > (second.reasons.kind > 0).sum(axis=1)
    is_supported &= first.reasons.kind[:, 1] > 0
    stays = is_outside & np.where(is_supported, odds > 0.02, (odds > 0.15) & ~is_namesake)
    belongs[rows[stays]] = False
    is_known = first.is_answered & (away[rows] <= circle.km) & (extent <= circle.km)
    is_new = ~stays & ~(is_known & (~second.is_answered | (first.radius_km <= second.radius_km)))
    answers.put(rows[is_new], second.take(is_new))
    return belongs


def settle(
    context: Context, answers: Answers, stated: StatedAreas | None, collection: Collection, belongs: Array
) -> None:
    """Keeps each answer and its radius to the row's area, which is the answer where there is no other."""
    gazetteer, places = context.gazetteer, context.gazetteer.tables.places
    is_limited = np.isfinite(stated.limits.reach_km) if stated else np.zeros_like(belongs)
    if not (belongs.any() or is_limited.any()):
        return
    if collection.circle and belongs.any():
        outline = Outline(*collection.outline)
        rows = np.flatnonzero(belongs & np.isin(answers.source, _BY_TEXT) | belongs & ~answers.is_answered)
        is_vague = extent_km(gazetteer, answers.place[rows, 0]) > 2 * collection.circle.km
        is_vague |= km_from(answers.point[rows, 0], collection.circle.point) < 0.01  # the prior's guess
        blank = rows[~answers.is_answered[rows] | is_vague]
        _answer(
            answers,
            blank,
            outline.middle,
            -1,
            SOURCE,
            Why.COLLECTION,
            "",
            assumption(context.gazetteer, collection),
        )
        _narrow(answers, rows, outline.radius_km(answers.point[rows, 0]), min(collection.share, _CONFIDENCE))
    if stated is None:
        return
    everyone = np.arange(len(belongs))
    is_inside = answers.is_answered & stated.limits.hold(
        gazetteer, everyone, answers.point[:, 0], answers.place[:, 0]
    )
    # A geotag or a track outweighs a column, which may have been pasted onto a whole folder.
    is_limited &= (
        is_inside | ~answers.is_answered | np.isin(answers.source, _BY_TEXT) | (answers.radius_km > _SURE_KM)
    )
    is_area = (stated.limits.stated == answers.place[:, :1]).any(axis=1) & (answers.place[:, 0] >= 0)
    is_guess = (answers.point[:, 0] == stated.limits.centre).all(axis=1) & (answers.place[:, 0] < 0)
    is_limited &= answers.reasons.kind[:, 0] != Why.COORDINATES
    is_blank = is_limited & (~is_inside | is_area | is_guess)
    for column, place in zip(AREA_COLUMNS, stated.limits.stated.T, strict=True):
        is_blank[_named_only_in(context, answers, np.flatnonzero(is_limited & (place >= 0)), column)] = True
    has_photo = context.items["path"].is_not_null().to_numpy()
    order = np.argsort(stated.which, kind="stable")
    order = order[is_limited[order]]
    for rows in np.split(order, np.flatnonzero(np.diff(stated.which[order])) + 1) if len(order) else ():
        area = stated.areas[stated.which[rows[0]]]
        if len(blank := rows[is_blank[rows]]):
            label = gazetteer.labels["estimated_place"].strings(np.array([area.place]))[0]
            # Photos are mostly taken in an area's main town, and specimens anywhere in it.
            is_town = has_photo[blank, None] & (area.place == area.area)
            point = np.where(is_town, places.point[area.place], area.outline.middle)
            _answer(answers, blank, point, area.place, "gazetteer", Why.NAME, label.partition(",")[0], label)
        _narrow(answers, rows, area.outline.radius_km(answers.point[rows, 0]), _CONFIDENCE)

    rows = np.flatnonzero(is_limited & (stated.town >= 0))
    away = km_from(answers.point[rows, 0], places.point[stated.town[rows]])
    is_vague = (answers.place_radius_km[rows] > 3 * stated.town_km[rows]) | is_blank[rows]
    moved = rows[is_vague | ((away > stated.town_km[rows]) & (answers.radius_km[rows] > _SURE_KM))]
    town, words = stated.town[moved], context.items["city"].gather(moved).to_numpy()
    label = gazetteer.labels["estimated_place"].strings(town)
    _answer(answers, moved, places.point[town], town, "gazetteer", Why.NAME, words, label)
    away = km_from(answers.point[rows, 0], places.point[stated.town[rows]])
    _narrow(answers, rows, np.hypot(away, stated.town_km[rows]), _CONFIDENCE)


def widen_for_references(context: Context, answers: Answers, belongs: Array) -> None:
    """A stream may share a town's name and lie far from it, and a locality may name a town as the nearest."""
    rows = np.flatnonzero(belongs | np.isfinite(context.limits.reach_km) if context.limits else belongs)
    if not len(rows):
        return
    # A district that is not listed is not its namesake, though it may be around it.
    districts = _named_only_in(context, answers, rows, "state", "county")
    for radius in (answers.radius_km, answers.place_radius_km):
        radius[districts] = np.maximum(radius[districts], _DISTRICT_KM)
    place, lexicon = answers.place[rows, 0], context.gazetteer.tables.lexicon
    is_town = (place >= 0) & np.isin(context.gazetteer.tables.places.kind[place], (Kind.TOWN, Kind.LANDMARK))
    rows = rows[is_town & (answers.reasons.kind[rows, 0] == Why.NAME) & (answers.source[rows] == "gazetteer")]
    name = pl.Series("name", answers.reasons.words[rows, 0].tolist(), pl.String)
    sides = pl.col("location").str.splitn(pl.col("name"), 2).struct
    beside = pl.DataFrame([context.items["location"].gather(rows), name]).select(
        before=sides[0].str.extract(r"(\w{2,})\.? (?:\w{1,3} )?$"),
        previous=sides[0].str.extract(r"(\w+)\.? $"),
        after=sides[1].str.extract(r"^ (\w+)"),
        is_named=sides[1].is_not_null(),
    )
    classes = np.bitwise_or.reduce(
        [
            lexicon.classes[lexicon.keys.lookup(name_words(beside[side].fill_null("")).row_keys)]
            for side in ("before", "previous", "after")
        ]
    )
    has_more = (beside["previous"].is_not_null() | beside["after"].is_not_null()).to_numpy()
    least = np.where(classes & int(WordClass.NATURE), FARTHEST_KM, _REFERENCE_KM * has_more)
    if context.limits:  # a specimen is collected around the place that its label names
        is_specimen = (
            np.isfinite(context.limits.reach_km[rows])
            & context.items["path"].gather(rows).is_null().to_numpy()
        )
        least = np.maximum(
            least, is_specimen * (1.5 * extent_km(context.gazetteer, answers.place[rows, 0]) + 10)
        )
    least = np.where(beside["is_named"].to_numpy(), least, 0)
    answers.radius_km[rows] = np.maximum(answers.radius_km[rows], least)
    answers.place_radius_km[rows] = np.maximum(answers.place_radius_km[rows], least.clip(max=_REFERENCE_KM))


def _named_only_in(context: Context, answers: Answers, rows: Array, *columns: str) -> Array:
    """Those of the rows whose answer is a name that stands in these columns and no other."""
    rows = rows[answers.reasons.kind[rows, 0] == Why.NAME]
    if not len(rows):
        return np.asarray(rows)
    name = pl.lit(pl.Series(answers.reasons.words[rows, 0].tolist(), dtype=pl.String))

    def says(*columns: str) -> pl.Expr:
        return pl.any_horizontal(pl.col(columns).str.contains(name, literal=True).fill_null(False))

    elsewhere = says("location", "verbatim_location", "city", "title", "description", "folder")
    tagged = (
        pl.col("tags").list.join(" ").str.to_lowercase().str.contains(name.str.to_lowercase(), literal=True)
    )
    is_only_there = says(*columns) & ~elsewhere & ~tagged.fill_null(False)
    return np.asarray(rows[context.items[rows].select(is_only_there).to_series().to_numpy()])


def _answer(
    answers: Answers,
    rows: Array,
    point: Array,
    place: Array | int,
    source: str,
    why: Why,
    words: object,
    name: object,
) -> None:
    """With a radius that is still to be narrowed."""
    answers.logits[rows], answers.place[rows], answers.point[rows, 0] = NO_CHANCE, -1, point
    answers.place[rows, 0], answers.source[rows], answers.is_answered[rows] = place, source, True
    answers.radius_km[rows] = answers.place_radius_km[rows] = np.inf
    reasons = Reasons.none(len(rows), MOST_REASONS)
    reasons.kind[:, 0], reasons.words[:, 0], reasons.name[:, 0] = why, words, name
    for part, new in zip(answers.reasons, reasons, strict=True):
        part[rows] = new


def _narrow(answers: Answers, rows: Array, chord_km: Array, confidence: float) -> None:
    km = along_ground_km(chord_km)
    is_wider = answers.place_radius_km[rows] >= km
    is_new = np.isinf(answers.place_radius_km[rows])
    answers.confidence[rows[is_wider]] = confidence
    answers.radius_km[rows] = np.minimum(answers.radius_km[rows], km)
    answers.place_radius_km[rows] = np.minimum(answers.place_radius_km[rows], km)
    # For the alternatives: the chance within each distance, were the rows spread evenly.
    chance = confidence * (np.array(RANKED_RADII_KM) / km[is_new, None]).clip(1e-3, 1) ** 2
    answers.logits[rows[is_new], 0] = np.log(chance / (1 - chance))
