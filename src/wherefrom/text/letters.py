"""Cleaning an item's text, and folding case and accents away from each character."""

import html
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

if TYPE_CHECKING:  # so that the patterns can be had without loading Numba
    from wherefrom.core.kernels import Array

TAG_BREAK = "\x1f"
MAX_CHARACTERS = 10_000  # read from each field

# The kinds of character. Those up to UNSPACED make words; the others stand between them.
LOWER, UPPER, DIGIT, UNSPACED, MARK, SPACE, HYPHEN, DOT, COMMA, STOP, BREAK = range(1, 12)
MAX_FOLDED = 3

_PUNCTUATION = {
    **dict.fromkeys("'’‘`´ʻʼʿʾ_+", SPACE),
    **dict.fromkeys("-‐‑", HYPHEN),
    ".": DOT,
    **dict.fromkeys(',/|\\>()[]–—:@"“”«»、・·،&', COMMA),
    **dict.fromkeys("\x1f#", BREAK),
}
# Letters that Unicode does not take apart into a base and an accent.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ħ": "h", "臺": "台"}
)
_UNSPACED_SCRIPTS = (
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "HALFWIDTH KATAKANA",
    "IDEOGRAPHIC",
    "THAI",
    "LAO ",
    "KHMER",
)

# Filled in as characters are met: doing all of Unicode would slow every start.
_kinds = np.zeros(0x110000, np.uint8)
_folded = np.zeros((0x110000, MAX_FOLDED), np.uint32)

PEOPLE_BRANCHES = (
    "people|persons?|personen|personnes|personas|persone|pessoas|mensen|who|faces?|names?"
    "|family|familie|famille|familia|famiglia|friends|pets|kids|children|relatives"
    "|leute|menschen|gesichter|namen|freunde|kinder|wer|gens|visages|noms|amis|enfants|gente|caras|nombres"
    "|amigos|amici|volti|nomi|família|rostos|nomes|persones|gezichten|vrienden|personer|människor|mennesker"
    "|folk|familj|vänner|venner|fólk|henkilöt|ihmiset|perhe|inimesed|osoby|ludzie|rodzina|znajomi|lidé|ľudia"
    "|rodina|osobe|osebe|ljudi|ljudje|obitelj|emberek|személyek|család|persoane|oameni|žmonės|asmenys|cilvēki"
    "|kişiler|insanlar|İnsanlar|aile|orang|keluarga|người|люди|персоны|лица|имена|семья|друзья|особи"
    "|хора|људи|άτομα|άνθρωποι|πρόσωπα|οικογένεια|אנשים|משפחה|أشخاص|افراد|लोग|บุคคล|人物|人|家族|家人|사람|인물|가족"
)
# Who printed, sold, lent or keeps a picture. The rest of the sentence is about them.
_HOLDERS = (
    "courtesy|(?:printed|published|publ?\\.|distributed|donated|digiti[sz]ed|issued|lent) (?:by|for)"
    "|printed in|gift of|(?:reproduced )?(?:by|with) (?:kind )?permission"
    "|(?:from|in|part of) the (?:collections?|archives?) of|(?:original|negative) (?:is )?(?:held|kept)"
    "|(?:credit|credit line|source|repository|publisher|printer|collection|archives?"
    "|rights|quelle|sammlung|archiv|bestand|druck|bildnachweis|crédits?|fonds"
    "|fuente|archivo|colección|fonte|archivio|collezione|acervo|arquivo|bron"
    "|collectie|källa|kilde|lähde|źródło|zdroj|forrás|adományozó|kaynak|источник) ?:"
    "|(?:kunst|postkarten)?verlag|gedruckt (?:bei|von|in)|herausgegeben von|druck (?:von|und)"
    "|mit freundlicher genehmigung|aus (?:der sammlung|dem archiv|dem bestand)|bundesarchiv"
    "|(?:imprimé|édité|publié) (?:par|à|chez)|imprimerie|phototypie|éditeur|[ée]ditions"
    "|avec l.aimable autorisation|cortes[ií]a d[eao]l?"
    "|(?:impres+o|editado|publicado|cedid[ao]) (?:por|pel[ao])"
    "|impres+o e[nm]|imprenta|ediciones|gentile concessione|(?:stampato|edito|pubblicato) da|edizioni"
    "|tipografia|uitgave|uitgever(?:ij)?|uitgegeven door|met dank aan|förlag|forlag|kustantaja|wydawnictwo"
    "|nakładem|ze zbiorów|nakladatelství|nákladem|ze sbírek|kiadja|kiadó|издательство|издание|типография"
    "|из (?:архива|собрания|коллекции|фондов)"
)
_AUTHORS = (
    r"©|(?i:copyright(?: by)?|(?:photo(?:graph(?:ed|y)?)?|picture|image) (?:by|credit:?)|foto(?:grafie)? von"
    r"|aufnahme von|photographié par)|[.;(] ?(?i:photo(?:grapher)?|fot[oó](?:graf)?|cliché|фото) ?:"
)
_SENTENCE = r"(?:(?-u:\b)(?:[A-Z][a-z]?|Bros|Ltd|Inc|Cie|Mrs|Univ|Dept)\.|[^.;!?)\n\x1f]|\.[^ \n\x1f])*"
_PROPER_NAMES = (
    r"(?:[ ,&/]+(?:(?:of|the|and|und|et|de|von|van) )*(?:[A-ZÀ-ÞĀ-žА-Я]\.|[0-9A-ZÀ-ÞĀ-žА-Я][^\x00-,./:-@]*))+"
)
_NOISE = "|".join(
    [
        r"</?[a-zA-Z][^<>]*>",
        r"(?:https?://|www\.)[^\s\x1f]+",
        # A branch of people's names in a keyword tree.
        rf"(?:^|[\x1f,;]) *(?i:{PEOPLE_BRANCHES}) *[|/>\\][^\x1f,;]*",
        rf"(?:^|[ .,;(\[\n])(?i:{_HOLDERS})[ :,]{_SENTENCE}",
        rf"(?:{_AUTHORS}) ?[0-9]*{_PROPER_NAMES}",
        rf"(?:[A-Z][a-z]+ ){{1,3}}(?:Publishing|Printing|Lithograph(?:ic|ing)?|Post ?[Cc]ard) Co{_SENTENCE}",
        # The names that cameras give to files, and their endings.
        r"(?i-u:\b_?(?:img[ap]?|mg|dsc[fn]?|dcp|pict?|cimg|pxl|gopr|mvi|vid|dji|sam|p)[-_ ]?[0-9]{3,})",
        r"(?i-u:\b_?(?:img|dsc[fn]?)[-_ ]?[0-9]*\b)",
        r"(?i-u:\.(?:jpe?g|png|tiff?|heic|gif|webp|cr[23]|nef|dng|arw|mp4|mov)\b)",
    ]
)
_ENTITY = r"&#?[0-9A-Za-z]{2,8};"


def cleaner(texts: pl.Expr) -> Callable[[pl.DataFrame], pl.Series]:
    """A function that gives those texts, cleaned. Each Polars query takes time, so it usually makes one."""
    cut = texts.str.slice(0, MAX_CHARACTERS)
    query = cut.str.replace_all(_NOISE, TAG_BREAK).alias("text"), cut.str.contains(_ENTITY).alias("escaped")

    def cleaned(rows: pl.DataFrame) -> pl.Series:
        found = rows.select(query)
        if not found["escaped"].any():
            return found["text"]
        written = rows.select(cut).to_series()
        entities = written.filter(found["escaped"]).str.extract_all(_ENTITY).explode().unique().to_list()
        written = written.str.replace_many(entities, [html.unescape(entity) for entity in entities])
        return written.str.replace_all(_NOISE, TAG_BREAK)

    return cleaned


def tables_for(text: "Array") -> "tuple[Array, Array]":
    """Each code point's kind, and its folded letters padded with zeros. Both cover all of `text`."""
    beyond_ascii = text[text > 127]
    _learn(list(set(beyond_ascii[_kinds[beyond_ascii] == 0].tolist())))
    return _kinds, _folded


def _fold(character: str) -> str:
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(part for part in parts if not unicodedata.combining(part)).translate(_PLAIN)[:MAX_FOLDED]


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    for form in (character, unicodedata.normalize("NFKC", character)):
        if form in _PUNCTUATION:
            return _PUNCTUATION[form]
    if category == "Cf" or not _fold(character) or "VARIATION" in unicodedata.name(character, ""):
        return MARK
    if category == "Nd":
        return DIGIT
    if category[0] not in "LM":
        return SPACE if category == "Zs" else STOP
    if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return UNSPACED
    return UPPER if category in ("Lu", "Lt") else LOWER


def _learn(codes: list[int]) -> None:
    for code in codes:
        folded = [ord(letter) for letter in _fold(chr(code))]
        _folded[code, : len(folded)] = folded
        _kinds[code] = _kind(chr(code))  # last, as other threads take it to mean "learned"


_learn(list(range(128)))
