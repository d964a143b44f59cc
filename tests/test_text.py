import itertools
import random

import numpy as np
import polars as pl
import pytest

from wherefrom.core.hashing import text_keys
from wherefrom.items import ITEM_SCHEMA
from wherefrom.text import words as text
from wherefrom.text.letters import MAX_CHARACTERS
from wherefrom.text.terms import CLOSES_WORD, MAX_TERMS, OPENS_WORD, parts_of, terms_of

NO_TAGS = {"tags": [], "machine_tags": []}


def words_of(*rows):
    return text.item_words(pl.DataFrame([NO_TAGS | row for row in rows], schema=ITEM_SCHEMA))


def folded(words):
    return ["".join(map(chr, words.letters[start:end])) for start, end in itertools.pairwise(words.letter)]


def keys(texts):
    return text_keys(pl.Series(list(texts), dtype=pl.String)).tolist()


def made_up_words(count):
    return [
        "".join(letters) for letters in itertools.islice(itertools.product("bcdfghjklm", repeat=4), count)
    ]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Köln Ko\u0308ln KÖLN", "koln koln koln"),
        ("Straße STRAẞE", "strasse strasse"),
        ("Łódź Tromsø Þórshöfn Ærø", "lodz tromso thorshofn aero"),
        ("İstanbul Diyarbakır", "istanbul diyarbakir"),
        ("Đà Nẵng", "da nang"),
        ("ΒΌΛΟΣ Βόλος МОСКВА", "βολοσ βολοσ москва"),
        ("Ｔｏｋｙｏ 𝐏𝐚𝐫𝐢𝐬 Shefﬁeld", "tokyo paris sheffield"),
        ("Lis\u00adbo\u200da", "lisboa"),
        ("東京tower2019", "東 京 tower 2019"),
        ("rome📷milan\0turin\u00a0bari", "rome milan turin bari"),
        ("\u0301 📷\ufe0f ...", ""),
    ],
)
def test_folding(written, expected):
    assert folded(text.name_words(pl.Series([written]))) == expected.split()


@pytest.mark.parametrize(
    ("written", "gap"),
    [
        *[
            (each, text.SPACE)
            for each in ("New York", "Saint-Malo", "St. Louis", "D.C.", "L’Aquila", "new_york")
        ],
        *[
            (each, text.COMMA)
            for each in ("Ohio--Toledo", "Ohio - Toledo", "Paris, Texas", "USA/Texas", "東、京")
        ],
        *[(each, text.STOP) for each in ("Rome. Then", "Rome! Then", "Rome\nThen", "Rome,; Then")],
        ("#new #york", text.BREAK),
    ],
)
def test_what_stands_between_two_words(written, gap):
    assert words_of({"title": written}).gap.tolist() == [text.BREAK, gap, text.BREAK]


def test_words_keep_their_row_field_shape_and_spelling():
    words = words_of(
        {"description": "東", "title": "São Paulo", "city": "NYC", "tags": ["tram", "28"]},
        {},
        {"title": "end"},
    )
    assert folded(words) == ["tram", "28", "nyc", "sao", "paulo", "東", "end"]
    assert words.first.tolist() == [0, 6, 6, 7]
    assert words.field[:6].tolist() == [
        text.TAGS,
        text.TAGS,
        text.PLACE,
        text.TITLE,
        text.TITLE,
        text.DESCRIPTION,
    ]
    assert words.shape[:4].tolist() == [0, text.NUMBER, text.CAPITAL | text.ALL_CAPITALS, text.CAPITAL]
    assert words.shape[5] == text.UNSPACED
    assert words.quote(np.array([3, 0]), np.array([5, 1])).tolist() == ["São Paulo", "tram"]
    assert words.keys.tolist() == keys(folded(words))
    assert words.row_keys.tolist() == keys(["tram28nycsaopaulo東", "", "end"])


@pytest.mark.parametrize(
    ("written", "left"),
    [
        ('<a href="https://example.org/paris">Rome</a>', "rome"),
        ("see www.example.org/paris or http://example.org/?lyon today", "see or today"),
        ("K&ouml;ln &amp; Z&#252;rich &lt;b&gt;", "koln zurich"),
        ("IMG_0042.JPG DSC01234 _MG_1234.cr2 P1010001 Porto", "porto"),
        ("Pictou 2019, Samos 100", "pictou 2019 samos 100"),
        ("People|Paris, Places|Austin; Personen/Familie/Sofia", "places austin"),
        ("people of Paris", "people of paris"),
    ],
)
def test_cleaning(written, left):
    assert folded(words_of({"title": written})) == left.split()


def slow_terms(tags, phrases):
    runs = [
        phrase[start : start + size]
        for phrase in [*tags, *phrases]
        for start in range(len(phrase))
        for size in (1, 2, 3)
    ]
    joined = {"".join(run) for run in [*tags, *runs]}
    return {term for term in joined if len(term) > 1 and not term.isdigit()}


def test_terms_are_whole_tags_and_short_runs():
    choose = random.Random(0)

    def phrases():
        vocabulary = ["new", "york", "newyork", "city", "a", "28", "tram", "7"]
        return [choose.choices(vocabulary, k=choose.randint(1, 6)) for _ in range(choose.randint(0, 4))]

    rows = [(phrases(), phrases()) for _ in range(300)]
    words = words_of(
        *(
            {"tags": list(map(" ".join, tags)), "title": ", ".join(map(" ".join, title))}
            for tags, title in rows
        )
    )
    terms, spelled = terms_of(words), folded(words)
    for row, (start, end) in zip(rows, itertools.pairwise(terms.first), strict=True):
        assert sorted(terms.key[start:end].tolist()) == sorted(keys(slow_terms(*row)))
    spans = zip(terms.first_word, terms.end_word, strict=True)
    assert terms.key.tolist() == keys("".join(spelled[start:end]) for start, end in spans)


def test_one_ideograph_is_a_term():
    assert terms_of(words_of({"title": "堺, x"})).key.tolist() == keys("堺")


def test_limits_are_for_each_field_and_row():
    many = made_up_words(1000)
    words = words_of({"tags": many[:500], "title": " ".join(many[500:])}, {"title": "next"})
    assert folded(words) == [*many[: text.MAX_WORDS], *many[500 : 500 + text.MAX_WORDS], "next"]
    terms = terms_of(words)
    assert terms.first.tolist() == [0, MAX_TERMS, MAX_TERMS + 1]
    assert terms.key[: text.MAX_WORDS].tolist() == keys(many[: text.MAX_WORDS])
    assert folded(words_of({"title": "near".ljust(MAX_CHARACTERS) + "far"})) == ["near"]


def test_only_the_start_of_a_description_gives_terms():
    many = made_up_words(100)
    assert terms_of(words_of({"description": ", ".join(many)})).key.tolist() == keys(many[:60])


def slow_parts(word):
    sizes = range(len(word) - 2, 3, -1) if len(word) <= 40 else []
    return [(OPENS_WORD, word[:size], word[size:]) for size in sizes] + [
        (CLOSES_WORD, word[-size:], word[:-size]) for size in sizes
    ]


def test_compounds_are_cut_every_way():
    choose = random.Random(1)
    written = ["".join(choose.choices("abcdefgh", k=size)) for size in range(1, 45)]
    which = np.delete(np.arange(len(written)), 10)
    parts = parts_of(text.name_words(pl.Series(written)), which)
    expected = [
        (word, side, len(part), *keys([part, rest]))
        for word in which
        for side, part, rest in slow_parts(written[word])
    ]
    assert list(zip(*(column.tolist() for column in parts), strict=True)) == expected


def test_the_longest_wanted_part_at_each_end():
    parts = parts_of(text.name_words(pl.Series(["newyorkcitylights", "oldyork"])), np.arange(2))
    wanted = np.array(keys(["newyork", "newyorkcity", "lights", "york"]), np.uint64)
    longest = parts.longest(np.isin(parts.key, wanted))
    assert longest.key.tolist() == keys(["newyorkcity", "lights", "york"])
    assert longest.word.tolist() == [0, 0, 1]
