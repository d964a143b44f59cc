"""Added places: their kind, size and fame, the areas that they lie in, and their duplicates."""

from pathlib import Path

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array, kernel
from wherefrom.core.sphere import great_circle_km, points_km, squared_km
from wherefrom.gazetteer.build.landmarks import SITE_KM
from wherefrom.gazetteer.build.names import spots_of
from wherefrom.gazetteer.build.packages import nearest, town_extent_km
from wherefrom.gazetteer.index import Gazetteer, append_labels, nearest_towns
from wherefrom.gazetteer.schema import PARENTS, Kind, Role, Tables
from wherefrom.storage.arrays import append_arrays, write_arrays

# GeoNames' features, or whole classes of them, by fame and extent in km.
_GRADES = {
    (0.0, 0.3): "S.AMTH S.CSTL S.MNMT S.MUS S.OPRA S.PAL S.PYR S.PYRS S.STDM S.UNIV S.ZOO L.AMUS",
    (-0.5, 0.3): "S.ANS S.ARCH S.FT S.GDN S.HSTS S.LTHSE S.MKT S.MSTY S.OBPT S.PGDA S.RUIN S.SHRN S.SQR "
    "S.THTR S.TMPL S.TOWR H.FLLS H.GYSR",
    (-0.5, 2.0): "S.AIRP S.RSRT L.PRK T.BCH T.BCHS T.VLC",
    (-1.0, 0.3): "S.BDG S.CAVE S.CH S.DAM S.MALL S.MAR S.MSQE S.MTRO S.PIER S.RSTN",
    (-1.0, 1.5): "T.CAPE T.MT T.PASS T.PK T.PKS H.HBR H.LK H.LKS H.RSV",
    (-1.0, 4.0): "T.ATOL T.CNYN T.GRGE T.ISL T.VAL H.BAY H.GLCR H.LGN L.RES L.RESN L.RESW",
    (-1.0, 15.0): "T.ISLS T.MTS T.PEN T.PLAT H.FJD H.SD H.STRT",
    (-1.0, 25.0): "A.ADM2",
    (-0.5, 80.0): "A.ADM1 L.RGN L.RGNE L.RGNH T.DSRT H.GULF",
    (0.0, 500.0): "A.PCL A.PCLD A.PCLF A.PCLI A.PCLIX A.PCLS A.TERR H.SEA",
    (0.0, 3000.0): "H.OCN L.CONT",
    (-1.5, 8.0): "A",
    (-1.5, 1.5): "H L P T V S.AIRB S.AIRF",
    (-2.0, 0.3): "S",
    (-2.0, 3.0): "R",
    (-2.5, 0.3): "S.BLDG S.EST S.FRM S.FRMQ S.FRMS S.FRMT S.HMSD S.HSE S.HTL S.PO S.REST S.RNCH S.SCH S.TRIG "
    "H.SPNG H.WLL H.WLLS",
    (-2.5, 5.0): "H.CNL H.DTCH H.RVN H.STM H.STMI H.STMS H.STMX H.WAD U",
}
_UNGRADED = (-2.0, 1.5)
_FORMER_TOWNS = ["P.PPLH", "P.PPLQ", "P.PPLW", "P.PPLCH"]
_AIRPORTS = ["S.AIRB", "S.AIRF", "S.AIRP"]
_MOST_FAME = 1.4  # of anything but a town: a well-known place is in the packaged gazetteer
_TRANSLATED = 3  # alternate names that even the most obscure feature may have
_OWN_EXTENT_KM = 0.3
_OWN_FAME = 3.0
_OWN_LEAD = 0.1

_FEATURE, _POPULATION = pl.col("feature"), pl.col("population")

_COUNTRY = PARENTS.index("country")
_FARTHEST_KM = 500.0
_OUTSKIRTS_KM = 3.0
_FAME_A_HEAD = (-4.5, -3.0)  # a town that is famous in itself says little about its neighbours


def _graded(which: int) -> pl.Expr:
    values = {code: grade[which] for grade, codes in _GRADES.items() for code in codes.split()}
    by_class = _FEATURE.str.head(1).replace_strict(values, default=_UNGRADED[which], return_dtype=pl.Float64)
    return _FEATURE.replace_strict(values, default=by_class, return_dtype=pl.Float64)


def _kinds(*kinds: Kind) -> pl.Expr:
    return pl.lit(sum(1 << kind for kind in kinds), pl.Int64)


_LOCAL_KINDS = _kinds(Kind.TOWN, Kind.LANDMARK, Kind.AIRPORT)


def geonames_traits(rows: pl.DataFrame) -> pl.DataFrame:
    """`duplicate_kinds` are the kinds of packaged place that it could repeat, as bits."""
    is_town = _FEATURE.str.starts_with("P") & ~_FEATURE.is_in(_FORMER_TOWNS)
    is_airport = _FEATURE.is_in(_AIRPORTS)
    other = pl.when(is_airport).then(Kind.AIRPORT.value).otherwise(Kind.LANDMARK.value)
    is_country = _FEATURE.str.contains(r"^A\.(?:PCL|TERR)|^L\.CONT")
    is_division = _FEATURE.str.contains(r"^A\.ADM[12]$")
    return rows.with_columns(
        id=pl.format("geonames:{}", "geonames_id"),
        kind=pl.when(is_town).then(Kind.TOWN.value).otherwise(other),
        extent_km=pl.when(is_town).then(town_extent_km(_POPULATION)).otherwise(_graded(1)),
        is_area=is_country | is_division,
        duplicate_kinds=pl.when(is_country)
        .then(_kinds(Kind.COUNTRY, Kind.CONTINENT))
        .when(is_division)
        .then(_kinds(Kind.DISTRICT, Kind.REGION))
        .when(_FEATURE.str.contains(r"^L\.RGN|^T\.ISL"))
        .then(_kinds(*Kind))
        .when(is_airport)
        .then(_kinds(Kind.AIRPORT))
        .otherwise(_LOCAL_KINDS),
    )


def geonames_fame() -> pl.Expr:
    """Needs `fame_a_head`, that of one inhabitant thereabouts."""
    renown = (pl.col("alternates").list.len() / _TRANSLATED).clip(lower_bound=1).log10()
    peopled = (_POPULATION + 100).log10() + pl.col("fame_a_head")
    as_feature = pl.max_horizontal(_graded(0) + 1.2 * renown, pl.when(_POPULATION > 0).then(peopled - 0.5))
    as_town = pl.max_horizontal(peopled, (peopled + renown).clip(upper_bound=_MOST_FAME))
    return pl.when(pl.col("kind") == Kind.TOWN).then(as_town).otherwise(as_feature.clip(None, _MOST_FAME))


def own_traits(rows: pl.DataFrame) -> pl.DataFrame:
    is_town = _POPULATION > 0
    return rows.with_columns(
        _POPULATION.fill_null(0),
        pl.coalesce("extent_km", pl.when(is_town).then(town_extent_km(_POPULATION)), _OWN_EXTENT_KM),
        kind=pl.when(is_town).then(Kind.TOWN.value).otherwise(Kind.LANDMARK.value),
        is_area=False,
        duplicate_kinds=_LOCAL_KINDS,
    )


def own_fame() -> pl.Expr:
    """Needs `rival_fame`, that of the best-known of its names, which it has to outrank."""
    return pl.max_horizontal(_OWN_FAME, pl.col("rival_fame") + _OWN_LEAD)


class ParentAreas:
    """Finds the areas that added places lie in, by the nearest packaged town."""

    def __init__(self, packaged: Gazetteer) -> None:
        self._packaged, places = packaged, packaged.tables.places
        countries = np.flatnonzero(places.kind == Kind.COUNTRY)
        codes = packaged.labels["place_id"].gather(countries).str.tail(2)
        self._countries = dict(zip(codes, countries.tolist(), strict=True))
        town = np.flatnonzero(places.kind == Kind.TOWN)
        self._towns = pl.DataFrame(
            {
                "town": town,
                "latitude": places.latitude[town],
                "longitude": places.longitude[town],
                "country": places.parents[town, _COUNTRY],
            }
        )

    def added_to(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With `parents`, `languages`, `fame_a_head` and what labels need.

        Without a `country_code` column, a place is in the country of its nearest town.
        """
        places, labels = self._packaged.tables.places, self._packaged.labels
        latitude, longitude = rows["latitude"].to_numpy(), rows["longitude"].to_numpy()
        town = nearest_towns(self._packaged.tables.towns, latitude, longitude)
        country = np.where(town >= 0, places.parents[town, _COUNTRY], -1)
        if "country_code" in rows.columns:
            stated = rows["country_code"].replace_strict(self._countries, default=-1, return_dtype=pl.Int32)
            abroad, country = np.flatnonzero(stated.to_numpy() != country), stated.to_numpy()
            if len(abroad):
                across_border = rows.select("latitude", "longitude", country=stated)[abroad]
                near = nearest(across_border, self._towns, same=["country"], within_km=_FARTHEST_KM)
                town[abroad] = near["town"].fill_null(-1).to_numpy()

        source = np.where(town >= 0, town, country)
        parents = np.where(source[:, None] >= 0, places.parents[source], -1)
        parents[:, _COUNTRY] = country
        km = great_circle_km(latitude, longitude, places.latitude[town], places.longitude[town])
        is_site = rows.select((pl.col("kind") != Kind.TOWN) & (pl.col("extent_km") < SITE_KM)).to_series()
        is_in_town = is_site.to_numpy() & (km < places.extent_km[town] + _OUTSKIRTS_KM)
        fame_a_head = np.where(
            town >= 0, places.fame[town] - np.log10(places.population[town] + 300), -np.inf
        )
        return rows.with_columns(
            parents=parents,
            languages=np.where(source >= 0, places.languages[source], 0),
            fame_a_head=fame_a_head.clip(*_FAME_A_HEAD),
            town=labels["place_town"].gather(np.where(is_in_town, town, -1)),
            place_region=labels["place_region"].gather(town),
            place_country=labels["place_country"].gather(country),
        )


def duplicates_of(rows: pl.DataFrame, spelled: pl.DataFrame, packaged: Tables, slack_km: float) -> Array:
    """A packaged place or -1 for each row. `spelled` are the rows' names, with their `row`."""
    # GeoNames lists areas under formal names, such as Principality of Andorra, so any name of theirs counts.
    spelled = spelled.filter((spelled["role"] == Role.PRIMARY) | rows["is_area"].gather(spelled["row"]))
    names, places = packaged.names, packaged.places
    return _duplicates(
        spelled["row"].to_numpy(writable=True), names.keys.lookup(spelled["key"].to_numpy()),
        points_km(rows["latitude"].to_numpy(), rows["longitude"].to_numpy()),
        rows["extent_km"].to_numpy() + slack_km, rows["duplicate_kinds"].to_numpy(writable=True),
        names.first, names.place, places.kind, places.point, places.extent_km, places.members,
    )  # fmt: skip


@kernel
def _duplicates(
    row: Array, name: Array, added_point: Array, reach_km: Array, kinds: Array,
    first: Array, place: Array, kind: Array, point: Array, extent_km: Array, members: Array,
) -> Array:  # fmt: skip
    duplicate = np.full(len(kinds), -1, np.int32)
    for at in range(len(row)):
        this = row[at]
        for entry in range(first[name[at]], first[name[at] + 1] if name[at] >= 0 else 0):
            bearer = place[entry]
            # An area stands at its main town, which may be at one end of it.
            reach = reach_km[this] + extent_km[bearer] * (2 if members[bearer] else 1)
            is_near = squared_km(added_point, this, point, bearer) < reach**2
            if duplicate[this] < 0 and is_near and kinds[this] >> kind[bearer] & 1:
                duplicate[this] = bearer
    return duplicate


class MergedPlaces:
    """Lengthens a copy of the packaged places, and holds only what ranking their names will need."""

    def __init__(self, folder: Path, packaged: Gazetteer, most_added: int) -> None:
        self._folder, self.parent_areas, places = folder, ParentAreas(packaged), packaged.tables.places
        self.count = len(places.kind)
        self.fame = np.pad(places.fame, (0, most_added))
        self.spot = np.pad(spots_of(places.latitude, places.longitude), (0, most_added))
        ids = packaged.labels["place_id"].gather(np.arange(self.count)).str.extract(r"^geonames:(\d+)$")
        self._ids, self._numbers = np.zeros(1, np.int32), np.full(1, -1, np.int32)  # sorted by id
        self.remember(ids.drop_nulls().cast(pl.Int32).to_numpy(), ids.is_not_null().arg_true().to_numpy())

    def numbers_of(self, geonames_id: Array) -> Array:
        """-1 for an id not yet seen."""
        at = np.searchsorted(self._ids, geonames_id, side="right") - 1
        return np.where(self._ids[at] == geonames_id, self._numbers[at], -1)

    def remember(self, geonames_id: Array, number: Array) -> None:
        order = np.argsort(geonames_id)
        at = np.searchsorted(self._ids, geonames_id[order])
        self._ids = np.insert(self._ids, at, geonames_id[order])
        self._numbers = np.insert(self._numbers, at, number[order])

    def append(self, rows: pl.DataFrame) -> Array:
        """Write rows that have their parent areas and a fame, and return their numbers."""
        number = np.arange(self.count, self.count + rows.height)
        latitude, longitude = rows["latitude"].to_numpy(), rows["longitude"].to_numpy()
        copied = ("kind", "latitude", "longitude", "extent_km", "population", "parents", "languages")
        arrays = {name: rows[name].to_numpy() for name in copied}
        arrays |= {"point": points_km(latitude, longitude), "members": np.zeros(rows.height)}
        append_arrays(self._folder / "tables" / "places", arrays)
        append_labels(self._folder / "labels", rows)
        self.fame[number], self.spot[number] = rows["fame"].to_numpy(), spots_of(latitude, longitude)
        self.count += rows.height
        return number

    def finish(self) -> None:
        """Fame goes last, because a user's own place raises that of its packaged duplicate."""
        write_arrays(self._folder / "tables" / "places", {"fame": self.fame[: self.count]})
