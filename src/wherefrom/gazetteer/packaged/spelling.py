"""Other ways to write a name: abbreviations, umlauts, and forms without a generic word."""

import polars as pl

from wherefrom.gazetteer.kinds import Role

_ABBREVIATIONS = {"Saint": "St", "Sainte": "Ste", "Sankt": "St", "Mount": "Mt", "Fort": "Ft"}
_UMLAUTS = {"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}

_GENERIC_WORDS = (
    "administrative|arrondissement|aut[oóò]nom[aeo]|autonomous|bezirk|borough|canton|census area|city|città"
    "|comt[eé]|comunidade?|comunitat|community|condado|contea|council|county|d[eé]parte?ment|departamento"
    "|diqu|district|distrito|division|emirate|estado|fylke|gemeente|governorate|il[cç]esi|kabupaten|kanton"
    "|kommune?|kota|kraj|kra[iy]|kreis|län|landkreis|metropolitana?|municipality|munic[ií]pio|nom[oó]s"
    "|oblast[’']?|okres|okrug|parish|powiat|prefecture|principality|prov[ií]nc(?:e|ia|ie)|provinsi|provinz"
    "|raion|rayon|regency|regierungsbezirk|regi[oó]ne?|regional unit|republic|royal borough|sheng|shi|state"
    "|voivodeship|wahlkreis|wilaya|województwo|zizhiqu|zizhizhou|край|область|провинция|республика"
    "|amphoe|comuna|daïra|grad|huyện|municipiul|obshtina|op[cćš]t?ina|oraş|tỉnh"
)
_GENERIC_RUN = rf"(?:{_GENERIC_WORDS})(?: (?:and )?(?:{_GENERIC_WORDS}))*"
_GENERIC_PREFIX = rf"(?i)^{_GENERIC_RUN} (?:(?:of the|of|de la|del|des|de|di|du|da|do) |d['’])?"
_GENERIC_SUFFIX = rf"(?i)(?:,? {_GENERIC_RUN}(?: of| de)?|-(?:gun|shi|ken|do|si|ku))$"
_CJK_GENERIC_WORDS = "特别行政区|特別行政區|自治区|특별시|광역시|[市県县縣省區区府都町村州郡시군]"
_CJK_SUFFIX = rf"^([\p{{Han}}\p{{Hangul}}\p{{Katakana}}ー]{{2,}}?)(?:{_CJK_GENERIC_WORDS})$"
_QUALIFIER = (
    r"^(.{4,}?)(?:[ -](?:am|an der|im|in der|ob der|bei|upon|on|under|sur|en|aan den|aan de|nad)[ -]| \().+$"
)


def name_table(rows: pl.DataFrame, name: str | pl.Expr, role: Role | pl.Expr) -> pl.DataFrame:
    """The columns that every table of names has. Rows with no name are left out."""
    roles = pl.lit(role.value) if isinstance(role, Role) else role
    return rows.select("key", name=name, role=roles.cast(pl.UInt8)).filter(pl.col("name") != "")


def match_key(name: pl.Expr) -> pl.Expr:
    """What two sources' spellings of one name have in common."""
    plain = name.str.normalize("NFKD").str.to_lowercase().str.replace(r"\bsaint(e?)\b", "st$1")
    return plain.str.replace_all(r"^the |[\P{L}\p{Lm}&&\P{N}]", "")


def without_generic_words(name: pl.Expr) -> pl.Expr:
    """`Hale County` as `Hale`, `Provincia di Siena` as `Siena`, `京都府` as `京都`."""
    bare = name.str.replace(_GENERIC_SUFFIX, "").str.replace(_GENERIC_PREFIX, "")
    return bare.str.replace(_CJK_SUFFIX, "$1")


def without_qualifier(name: pl.Expr) -> pl.Expr:
    """`Frankfurt am Main` as `Frankfurt`; null if there is no qualifier."""
    return name.str.extract(_QUALIFIER)


def without_cjk_suffix(name: pl.Expr) -> pl.Expr:
    """`台北市` as `台北`; null if there is no such suffix."""
    return name.str.extract(_CJK_SUFFIX)


def with_variants(names: pl.DataFrame) -> pl.DataFrame:
    """Add the spellings that folding case and accents would not find."""
    name, role = pl.col("name"), pl.col("role").clip(lower_bound=Role.ALTERNATE.value)
    with_umlaut = names.filter(name.str.contains_any(list(_UMLAUTS)))
    variants = [name_table(with_umlaut, name.str.replace_many(_UMLAUTS), role)]
    words = "|".join({**_ABBREVIATIONS, **dict.fromkeys(_ABBREVIATIONS.values())})
    candidates = names.filter(name.str.contains(rf"\b(?:{words})[. -]"))
    swaps = [*_ABBREVIATIONS.items(), *((b, a) for a, b in _ABBREVIATIONS.items() if a != "Sankt")]
    for old, new in swaps:
        pattern = rf"\b{old}(?:\. ?|[ -])"
        rows = candidates.filter(name.str.contains(pattern))
        variants.append(name_table(rows, name.str.replace_all(pattern, f"{new} "), role))
    return pl.concat([names, *variants])
