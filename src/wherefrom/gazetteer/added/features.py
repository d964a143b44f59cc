"""The kind, size and fame of an added place. A packaged village has a fame of about -0.5."""

import polars as pl

from wherefrom.gazetteer.kinds import Kind
from wherefrom.gazetteer.packaged.geometry import town_extent_km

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


def _graded(which: int) -> pl.Expr:
    values = {code: grade[which] for grade, codes in _GRADES.items() for code in codes.split()}
    by_class = _FEATURE.str.head(1).replace_strict(values, default=_UNGRADED[which], return_dtype=pl.Float64)
    return _FEATURE.replace_strict(values, default=by_class, return_dtype=pl.Float64)


def _kinds(*kinds: Kind) -> pl.Expr:
    return pl.lit(sum(1 << kind for kind in kinds), pl.Int64)


_LOCAL_KINDS = _kinds(Kind.TOWN, Kind.LANDMARK, Kind.AIRPORT)


def geonames_traits(rows: pl.DataFrame) -> pl.DataFrame:
    """`twin_kinds` are the kinds of packaged place that it could be, as bits."""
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
        twin_kinds=pl.when(is_country)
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
        twin_kinds=_LOCAL_KINDS,
    )


def own_fame() -> pl.Expr:
    """Needs `rival_fame`, that of the best-known of its names, which it has to outrank."""
    return pl.max_horizontal(_OWN_FAME, pl.col("rival_fame") + _OWN_LEAD)
