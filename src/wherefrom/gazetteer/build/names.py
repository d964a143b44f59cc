"""The ways to write a name, and the index of names."""

import numpy as np
import polars as pl
import wordfreq

from wherefrom.core.grid import cells_of
from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import Array, groups_of, kernel, offsets
from wherefrom.gazetteer.build.packages import geonames_file, word_lists
from wherefrom.gazetteer.schema import (
    SECOND_NAME_PENALTY,
    Affixes,
    Former,
    Grammar,
    Kind,
    Lexicon,
    Misspellings,
    Names,
    Places,
    Role,
    Spellings,
)
from wherefrom.gazetteer.spellings import SHORTEST_MISSPELT, key_without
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

INFLECTING = word_lists("endings")
WELL_KNOWN = 1.7  # in fame: such a place's name is found with a wrong letter

_FAMOUS, _DISTINCT_LETTERS = 2.3, 8
_NAME = pl.col("name")
_ALTERNATE = pl.lit(Role.ALTERNATE.value, pl.UInt8).alias("role")
_RIVALS = ("en", "de", "fr", "es", "it", "pt", "nl")
_LOWEST_ZIPF, _HINT_ZIPF, _HINT_LEAD = 3.0, 3.5, 1.0
_QUALIFIED = (
    r"^(?<town>[^(/]{3,}?)"
    r"(?:[ -](?<link>am|an der|im|in der|in|ob der|bei|upon|on|sur|aan den|aan de|nad)[ -]"
    r"| ?[(/] ?)(?<qualifier>\p{Lu}[^()/]+)\)?$"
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
        spelled.with_columns(penalty=SECOND_NAME_PENALTY[role] + role / 100)
        .group_by("key", "place")
        .agg(pl.col("role").get(pl.col("penalty").arg_min()), pl.exclude("role", "penalty").max())
    )


def spots_of(latitude: Array, longitude: Array) -> Array:
    """Blocks within which places of one name are no rivals, such as a park and the village at its gate."""
    return (cells_of(latitude, longitude) >> 2 * _SPOT_LEVEL).astype(np.uint16)


def ranked_names(entries: pl.DataFrame, fame: Array, spot: Array, parents: Array) -> Names:
    """The arrays describe each entry's place. Names are ranked apart, so any range of keys will do."""
    fame = fame - SECOND_NAME_PENALTY[entries["role"].to_numpy()]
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


def inflections(language: str, side: str = "rules") -> list[tuple[str, str]]:
    """Pairs of a name's last letters, or first for `prefixes`, and what is written in their place."""
    listed = INFLECTING[language].get(side, [])
    rules = [rule.split(":") for rule in listed] if side == "rules" else [(listed or "", "-")]
    return [
        (stem.partition(">")[0], stem.partition(">")[2] + ending.strip("-"))
        for stems, endings in rules
        for stem in stems.split()
        for ending in endings.split()
    ]


def former_names(places: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """A row for each former name of each place, with its last year as `until`, and the name of `today`."""
    listed, places = word_lists("former"), places.with_row_index("place").cast({"place": pl.Int32})
    shared = listed["shared"].replace("\n", "|").split("|")
    towns = pl.DataFrame(
        {
            "country_code": country,
            "today": today,
            "name": name,
            "until": -1 if name in shared else int(rest[-4:]),
        }
        for country, entries in listed["towns"].items()
        for today, rest in (entry.split("=") for entry in entries.replace("\n", "|").split("|"))
        for name in rest[:-5].split(",")
    ).with_row_index("entry")
    wanted = places.filter(pl.col("kind") == Kind.TOWN, pl.col("country_code").is_in(list(listed["towns"])))
    bearers = names.join(wanted.select("place", "country_code", "population"), on="place").select(
        "place", "country_code", "population", spelling=match_key(_NAME)
    )
    towns = towns.with_columns(spelling=match_key(pl.col("today"))).join(
        bearers, on=["country_code", "spelling"]
    )
    towns = towns.sort("population", "place").unique("entry", keep="last")
    states = pl.DataFrame(
        {"name": name, "id": f"iso3166-{1 + ('-' in code)}:{code}", "until": 0}
        for called, codes in listed["states"].items()
        for name in called.split("|")
        for code in codes.split()
    ).join(places.select("id", "place"), on="id")
    rows = pl.concat(each.select("place", "name", "until", _ALTERNATE) for each in (towns, states))
    return rows.join(places.select("place", today="name"), on="place").sort("place", "name")


def with_qualifiers(places: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """`Frankfurt am Main` as `Frankfurt/Main` and `Frankfurt a. M.`; `New York (State)`."""
    kind = places["kind"].gather(names["place"])
    states = names.filter(kind == Kind.REGION, _NAME.str.contains(" (?:State|Province)$"))
    towns = names.filter(kind == Kind.TOWN, _NAME.str.contains(_QUALIFIED))
    parts = towns.select("place", _NAME.str.extract_groups(_QUALIFIED)).unnest("name")
    link, qualifier = pl.col("link"), pl.col("qualifier")
    german = parts.filter(places["country_code"].gather(parts["place"]).is_in(["DE", "AT", "CH"]))
    initial = link.fill_null("an der").str.head(1)
    initials = link.fill_null("an der").str.replace_all(r"\B\w", "")
    forms = [
        german.select("place", name=pl.concat_str("town", short, end, separator=" "))
        for short in (initial, initials)
        for end in (qualifier, qualifier.str.head(1), qualifier.str.head(2))
    ]
    forms.append(parts.select("place", name=pl.concat_str("town", qualifier, separator=" ")))
    familiar = pl.concat(forms).with_columns(role=pl.lit(Role.FAMILIAR.value, pl.UInt8))
    return pl.concat([familiar, states.select(familiar.columns)]).unique(maintain_order=True)


def indexed_spellings(
    place_rows: pl.DataFrame, names: pl.DataFrame, former: pl.DataFrame, qualified: pl.DataFrame,
    places: Places, lexicon: Lexicon,
) -> Spellings:  # fmt: skip
    former = former.with_columns(key=_keys(former["name"]), name_key=_keys(former["today"]))
    former = former.unique(["key", "place"], maintain_order=True).sort("key", "place")
    return Spellings(
        _grammar(place_rows),
        _misspellings(names, places, lexicon),
        Former(*_grouped(former), *(former[column].to_numpy() for column in ("place", "until", "name_key"))),
        KeyIndex.of(np.unique(_keys(qualified["name"]))),
    )


def _keys(texts: pl.Series) -> Array:
    return name_words(texts).row_keys


def _grouped(rows: pl.DataFrame) -> tuple[KeyIndex, Array]:
    """Of rows sorted by `key`."""
    keys, counts = np.unique(rows["key"].to_numpy(), return_counts=True)
    return KeyIndex.of(keys), offsets(counts)


def _grammar(places: pl.DataFrame) -> Grammar:
    bits = {language: 1 << bit for bit, language in enumerate(INFLECTING)}
    spoken = np.zeros(places.height, np.uint32)
    for language, traits in INFLECTING.items():
        spoken[places["country_code"].is_in(traits["countries"].split()).to_numpy()] |= bits[language]
    by_script, capital_nouns = (
        np.array([sum(bit for language, bit in bits.items() if INFLECTING[language].get(trait))])
        for trait in ("script", "nouns_have_capitals")
    )
    listed = [language for language, traits in INFLECTING.items() if traits.get("frequencies") != ""]
    rivals = pl.concat(map(_common_words, _RIVALS))
    hints = []
    for language in listed:
        rival = rivals.filter(pl.col("language") != language).group_by("key").agg(rival=pl.col("zipf").max())
        points = pl.col("zipf") >= (pl.col("rival").fill_null(0) + _HINT_LEAD).clip(_HINT_ZIPF)
        words = _common_words(language).join(rival, on="key", how="left")
        hints.append(words.select("key", "zipf", bit=points.cast(pl.Int64) * bits[language]))
    words = pl.concat(hints).group_by("key").agg(pl.col("zipf").max(), pl.col("bit").bitwise_or()).sort("key")
    return Grammar(
        _affixes("rules", bits), _affixes("prefixes", bits), KeyIndex.of(words["key"].to_numpy()),
        words["bit"].to_numpy(), words["zipf"].to_numpy(), spoken, by_script, capital_nouns,
    )  # fmt: skip


def _common_words(language: str) -> pl.DataFrame:
    # The words come in bands, each a hundredth of a Zipf unit rarer than the last, from Zipf 9 down.
    bands = wordfreq.read_cBpack(wordfreq.available_languages("small")[language])
    bands = bands[: round((9 - _LOWEST_ZIPF) * 100)]
    zipf = 9 - groups_of(offsets(np.array([len(band) for band in bands]))) / 100
    keys = _keys(pl.Series([word for band in bands for word in band]))
    return pl.DataFrame({"key": keys, "zipf": zipf.astype(np.float32), "language": language})


def _affixes(side: str, bits: dict[str, int]) -> Affixes:
    rows = pl.DataFrame(
        [(*pair, bit) for language, bit in bits.items() for pair in inflections(language, side)],
        schema=["listed", "written", "bit"],
        orient="row",
    )
    rows = (
        rows.with_columns(key=_keys(rows["written"]), put=_keys(rows["listed"]))
        .filter(pl.col("key") != pl.col("put"))
        .group_by("key", "put")
        .agg(pl.col("listed").first(), pl.col("bit").bitwise_or())
        .sort("key", "put")
    )
    put = name_words(rows["listed"])
    return Affixes(*_grouped(rows), rows["bit"].to_numpy(), put.letter[put.first], put.letters)


def _misspellings(names: pl.DataFrame, places: Places, lexicon: Lexicon) -> Misspellings:
    names = names.with_columns(fame=places.fame[names["place"].to_numpy()])
    names = names.filter(pl.col("fame") > WELL_KNOWN, ~pl.col("role").is_in([Role.CODE, Role.DEMONYM]))
    names = names.with_columns(name_key=_keys(names["name"]))
    word = lexicon.keys.lookup(names["name_key"].to_numpy())
    is_main = names["role"].is_in([Role.PRIMARY, Role.FAMILIAR]).to_numpy()
    # Of the other names, those in use are the ones that word lists have met. A word is misspelt as a word.
    is_word = lexicon.highest[word] > names["fame"].to_numpy() + 2.7
    # The shorter a name, the more words lie one letter from it.
    is_distinct = (_NAME.str.len_chars() >= _DISTINCT_LETTERS) | (pl.col("fame") > _FAMOUS)
    is_in_use = (lexicon.highest[word] > _HINT_ZIPF) & (names["role"] == Role.ALTERNATE).to_numpy()
    names = names.filter((is_main | is_in_use) & ~is_word, is_distinct)
    names = names.sort("fame", "name_key", descending=True).unique(
        "name_key", keep="first", maintain_order=True
    )
    words = name_words(names["name"])
    key, name, position, letter = _with_letters_left_out(words.letters, words.letter[words.first])
    rows = pl.DataFrame(
        {"key": key, "position": position, "letter": letter, "name_key": names["name_key"][name]}
    )
    rows = rows.sort("key", maintain_order=True)
    return Misspellings(*_grouped(rows), *(rows[column].to_numpy() for column in rows.columns[1:]))


@kernel
def _with_letters_left_out(letters: Array, first: Array) -> tuple[Array, Array, Array, Array]:
    key, name = np.empty(len(letters), np.uint64), np.empty(len(letters), np.int64)
    position, letter = np.empty(len(letters), np.int16), np.empty(len(letters), np.uint32)
    count = 0
    for this in range(len(first) - 1):
        start, end = first[this], first[this + 1]
        for at in range(start + 1, end + 1 if end - start >= SHORTEST_MISSPELT else 0):
            key[count], name[count] = key_without(letters, start, end, at), this
            position[count], letter[count] = (at - start, letters[at]) if at < end else (-1, letters[start])
            count += 1
    return key[:count], name[:count], position[:count], letter[:count]
