"""The ways to write a name, and the index of names."""

import numpy as np
import polars as pl

from wherefrom.core.grid import cells_of
from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import Array, groups_of, offsets
from wherefrom.gazetteer.build.packages import geonames_file, word_lists
from wherefrom.gazetteer.schema import Lexicon, Names, Role, second_name_penalty
from wherefrom.text.words import name_words

NAME_LISTS = word_lists("names")

_SHORTENED_WORDS = {"Saint": "St", "Sainte": "Ste", "Sankt": "St", "Mount": "Mt", "Fort": "Ft"}
_UMLAUTS = {"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}

_GENERIC_WORDS = "|".join(NAME_LISTS["generic_words"])
_GENERIC_RUN = rf"(?:{_GENERIC_WORDS})(?: (?:and )?(?:{_GENERIC_WORDS}))*"
_GENERIC_PREFIX = rf"(?i)^{_GENERIC_RUN} (?:(?:of the|of|de la|del|des|de|di|du|da|do) |d['’])?"
_GENERIC_SUFFIX = rf"(?i)(?:,? {_GENERIC_RUN}(?: of| de)?|-(?:gun|shi|ken|do|si|ku))$"
_CJK_GENERIC_WORDS = "|".join(NAME_LISTS["cjk_generic_words"])
_CJK_SUFFIX = rf"^([\p{{Han}}\p{{Hangul}}\p{{Katakana}}ー]{{2,}}?)(?:{_CJK_GENERIC_WORDS})$"
_QUALIFIER = (
    r"^(.{4,}?)(?:[ -](?:am|an der|im|in der|ob der|bei|upon|on|under|sur|en|aan den|aan de|nad)[ -]| \().+$"
)


_SPOT_LEVEL = 8
_NAMING_GAP = 1.0  # in fame: a town much less known than its area did not give it the name
_NAMES_AT_ONCE = 100_000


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
    words = "|".join({**_SHORTENED_WORDS, **dict.fromkeys(_SHORTENED_WORDS.values())})
    candidates = names.filter(name.str.contains(rf"\b(?:{words})[. -]"))
    swaps = [*_SHORTENED_WORDS.items(), *((b, a) for a, b in _SHORTENED_WORDS.items() if a != "Sankt")]
    for old, new in swaps:
        pattern = rf"\b{old}(?:\. ?|[ -])"
        rows = candidates.filter(name.str.contains(pattern))
        variants.append(name_table(rows, name.str.replace_all(pattern, f"{new} "), role))
    return pl.concat([names, *variants])


def region_codes() -> pl.DataFrame:
    """The abbreviations that people write for regions, as (`iso`, `name`) pairs."""
    postal = {**NAME_LISTS["postal_codes"], "US": " ".join(geonames_file("us_states"))}
    rows = [(f"{country}-{code}", code) for country, codes in postal.items() for code in codes.split()]
    for country, entries in NAME_LISTS["abbreviations"].items():
        pairs = (entry.split("=") for entry in entries.split())
        rows += [(f"{country}-{code}", abbreviation) for code, abbreviation in pairs]
    return pl.DataFrame(rows, schema=["iso", "name"], orient="row")


def spellings(rows: pl.DataFrame, known: Lexicon) -> pl.DataFrame:
    """The rows with `name` replaced by its key and traits. Names of one letter are left out."""
    starts = range(0, rows.height or 1, _NAMES_AT_ONCE)
    return pl.concat(_spellings(rows.slice(start, _NAMES_AT_ONCE), known) for start in starts)


def _spellings(rows: pl.DataFrame, known: Lexicon) -> pl.DataFrame:
    words = name_words(rows["name"])
    rarest = np.full(rows.height, np.inf, np.float32)
    np.minimum.at(rarest, groups_of(words.first), known.english[known.keys.lookup(words.keys)])
    letters = words.letters if len(words.letters) else np.zeros(1, np.uint32)
    opening = letters[np.minimum(words.letter[words.first[:-1], None] + np.arange(3), len(letters) - 1)]
    spelled = rows.drop("name").with_columns(
        key=words.row_keys,
        words=np.diff(words.first).astype(np.uint8),
        rarest_word=rarest,
        opening=opening @ np.array([1, 1 << 21, 1 << 42]),
    )
    return spelled.filter(np.diff(words.letter[words.first]) > 1)


def best_spellings(spelled: pl.DataFrame) -> pl.DataFrame:
    """One entry for each name of each place, in the role that serves it best."""
    role = spelled["role"].to_numpy()
    return (
        spelled.with_columns(penalty=second_name_penalty(role) + role / 100)
        .group_by("key", "place")
        .agg(pl.col("role").get(pl.col("penalty").arg_min()), pl.exclude("role", "penalty").max())
    )


def spots_of(latitude: Array, longitude: Array) -> Array:
    """Blocks within which places of one name are no rivals, such as a park and the village at its gate."""
    return (cells_of(latitude, longitude) >> 2 * _SPOT_LEVEL).astype(np.uint16)


def ranked_names(entries: pl.DataFrame, fame: Array, spot: Array, parents: Array) -> Names:
    """The arrays describe each entry's place. Names are ranked apart, so any range of keys will do."""
    fame = fame - second_name_penalty(entries["role"].to_numpy())
    # An area named after a town in it, like Kyoto, is no rival to the town, and comes just after it.
    towns = entries.select("key", place=parents, town_fame=fame).explode("place").filter(pl.col("place") >= 0)
    towns = towns.group_by("key", "place").agg(pl.col("town_fame").max())
    rows = entries.with_columns(fame=fame, spot=spot).join(towns, on=["key", "place"], how="left")
    is_named_after_town = (pl.col("role") != Role.PRIMARY) & (
        pl.col("town_fame") > pl.col("fame") - _NAMING_GAP
    )
    rows = rows.with_columns(
        order=-pl.when(is_named_after_town).then(pl.col("town_fame") - 0.01).otherwise("fame"),
        photos=pl.when(is_named_after_town).then(1e-9).otherwise(10 ** pl.col("fame")),
    ).sort("key", "order", "place")
    rows = rows.with_columns(pl.col("photos") * pl.struct("key", "spot").is_first_distinct())
    keys, bearers = np.unique(rows["key"].to_numpy(), return_counts=True)
    first = offsets(bearers)
    return Names(
        keys=KeyIndex.of(keys),
        first=first,
        place=rows["place"].to_numpy(),
        role=rows["role"].to_numpy(),
        starts_alike=rows["starts_alike"].to_numpy(),
        fame=np.log10(np.add.reduceat(rows["photos"].to_numpy(), first[:-1])),
        words=np.maximum.reduceat(rows["words"].to_numpy(), first[:-1]),
        rarest_word=rows["rarest_word"].to_numpy()[first[:-1]],
    )
