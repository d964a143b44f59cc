"""How common each word is, and what kind of word it is."""

from importlib import import_module

import numpy as np
import polars as pl
import wordfreq
from babel.languages import get_official_languages

from wherefrom.core.hashing import KeyIndex
from wherefrom.core.kernels import Array
from wherefrom.gazetteer.build.packages import word_lists
from wherefrom.gazetteer.schema import WordClass
from wherefrom.text.words import name_words

_LATIN_SCRIPT = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "pl", "tr", "id")
_OTHERS = ("ru", "ja", "zh", "ko", "ar", "el", "uk", "ca", "cs", "da", "fi", "hu", "nb", "ro", "sh", "vi")
LANGUAGES = (*_LATIN_SCRIPT, *_OTHERS)
_WRITTEN_AS = {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "ms": "id"}
_NAME_LOCALES = ("en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "it_IT")
_MORE_NAME_LOCALES = (
    *("en", "bg_BG", "cs_CZ", "da_DK", "el_GR", "es_MX", "fi_FI", "hr_HR", "hu_HU", "nl_NL", "no_NO"),
    *("pl_PL", "pt_BR", "pt_PT", "ro_RO", "ru_RU", "sv_SE", "tr_TR", "uk_UA"),
)
_ENDINGS = (
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
    ("ly", ""),
)
_LOWEST_ZIPF = 1.8


def lexicon() -> pl.DataFrame:
    """Return one row a lower-case word, sorted, with its `classes` and five Zipf frequencies (0 if absent).

    `english` is the frequency in English, `highest` and `second` the two highest in any major language, and
    `typical` the median over the largest written in Latin script: names are frequent in all of them,
    ordinary words in one. `language` has the bit, in LANGUAGES, of the language where it is highest.
    `inflected` is that of its commonest English inflection or stem: `sunset` has `sunsets`; a name has none.
    """
    frequencies = pl.concat(_frequencies(language) for language in LANGUAGES)
    zipf, language = pl.col("zipf"), pl.col("language")
    middle = len(_LATIN_SCRIPT) // 2
    latin = zipf.filter(language.is_in(_LATIN_SCRIPT))
    return (
        frequencies.group_by("word")
        .agg(
            english=zipf.filter(language == "en").max(),
            highest=zipf.max(),
            second=zipf.sort(descending=True).slice(1, 1).first(),
            language=pl.col("bit").get(zipf.arg_max()),
            typical=latin.sort(descending=True).slice(middle, 1).first(),
        )
        .join(_inflections(frequencies.filter(language == "en")), on="word", how="left")
        .join(_classes(), on="word", how="full", coalesce=True)
        .fill_null(0)
        .cast({pl.Float64: pl.Float32})
        .cast({"language": pl.UInt32, "classes": pl.UInt32})
        .sort("word")
    )


def frequencies_by_language(keys: KeyIndex) -> Array:
    """In tenths of Zipf frequency: a row a word and a last one of zeros, a column for each of LANGUAGES."""
    table = np.zeros((len(keys.keys) + 1, len(LANGUAGES)), np.uint8)
    for column, language in enumerate(LANGUAGES):
        rows = _frequencies(language)
        tenths = (rows["zipf"] * 10).round().cast(pl.UInt8).to_numpy()
        np.maximum.at(table[:, column], keys.lookup(name_words(rows["word"]).row_keys), tenths)
    table[-1] = 0
    return table


def languages_of(country_code: str) -> int:
    """The bits of the languages that are official there, in law or in fact."""
    official = get_official_languages(country_code, regional=True, de_facto=True)
    spoken = {_WRITTEN_AS.get(code, code) for code in (each.partition("_")[0] for each in official)}
    return sum(1 << bit for bit, language in enumerate(LANGUAGES) if language in spoken)


def _inflections(english: pl.DataFrame) -> pl.DataFrame:
    word = pl.col("word")
    pairs = pl.concat(
        english.filter(word.str.ends_with(ending)).select(
            "word", "zipf", stem=word.str.strip_suffix(ending) + tail
        )
        for ending, tail in _ENDINGS
    ).join(english.select(stem="word", stem_zipf="zipf"), on="stem")
    either_way = pl.concat(
        [pairs.select(word="stem", inflected="zipf"), pairs.select("word", inflected="stem_zipf")]
    )
    return either_way.group_by("word").max()


def _frequencies(language: str) -> pl.DataFrame:
    path = wordfreq.available_languages("large" if language == "en" else "small")[language]
    # The words come in bands, each a hundredth of a Zipf unit rarer than the last, from Zipf 9 down.
    bands = wordfreq.read_cBpack(path)[: round((9 - _LOWEST_ZIPF) * 100) + 1]
    return (
        pl.DataFrame({"word": bands}, schema={"word": pl.List(pl.String)})
        .with_columns(
            zipf=9 - pl.int_range(pl.len()) / 100,
            language=pl.lit(language),
            bit=1 << LANGUAGES.index(language),
        )
        .explode("word")
        .filter(pl.col("word").str.contains(r"^\p{L}[\p{L}\p{M}']*$"))
    )


def _classes() -> pl.DataFrame:
    listed = word_lists("words")
    members = {WordClass[name]: set(words.split()) for name, words in listed["classes"].items()}
    # Faker's surnames include particles, and its first names months.
    grammar = members[WordClass.OF] | members[WordClass.ARTICLE] | members[WordClass.LOCATIVE]
    ordinary = grammar | members[WordClass.CALENDAR] | set(listed["not_first_names"].split())
    members[WordClass.FIRST_NAME] = _personal_names("first_names") - ordinary
    members[WordClass.GIVEN_NAME] = (
        _personal_names("first_names", _NAME_LOCALES + _MORE_NAME_LOCALES) - grammar
    )
    members[WordClass.SURNAME] = _personal_names("last_names") - grammar
    rows = [(word, word_class.value) for word_class, words in members.items() for word in words]
    return pl.DataFrame(rows, schema=["word", "classes"], orient="row").group_by("word").sum()


def _personal_names(attribute: str, locales: tuple[str, ...] = _NAME_LOCALES) -> set[str]:
    providers = (import_module(f"faker.providers.person.{locale}").Provider for locale in locales)
    return {name.lower() for provider in providers for name in getattr(provider, attribute) if name.isalpha()}
