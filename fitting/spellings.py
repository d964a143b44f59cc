"""Made-up rows whose names are inflected, misspelt, qualified or former, and look-alikes with no place."""

import random
import unicodedata
from functools import cache

import polars as pl
import wordfreq
from faker import Faker

from wherefrom import gazetteer
from wherefrom.gazetteer.build.index import places_and_names
from wherefrom.gazetteer.build.names import INFLECTING, WELL_KNOWN, former_names, inflections, with_qualifiers
from wherefrom.gazetteer.schema import Kind, Role
from wherefrom.items import ITEM_SCHEMA

# By language: its script, a locale for people's names, and words that stand before a place. Model-written.
_LANGUAGES = {
    "pl": ("Latin", "pl_PL", "w w do z po pod nad koło"),
    "cs": ("Latin", "cs_CZ", "v v do z u na po"),
    "sh": ("Latin", "hr_HR", "u u na iz kod do"),
    "sl": ("Latin", "sl_SI", "v na iz pri"),
    "ru": ("Cyrillic", "ru_RU", "в в на из под по около"),
    "uk": ("Cyrillic", "uk_UA", "у в на з до під"),
    "lt": ("Latin", "lt_LT", "- - prie"),
    "lv": ("Latin", "lv_LV", "- - pie"),
    "fi": ("Latin", "fi_FI", "-"),
    "hu": ("Latin", "hu_HU", "- - a"),
    "tr": ("Latin", "tr_TR", "-"),
    "el": ("Greek", "el_GR", "στη στην στο της του"),
    "de": ("Latin", "de_DE", "- der im am"),
    "ar": ("Arabic", "ar_SA", "-"),
    "he": ("Hebrew", "he_IL", "-"),
    "ko": ("Hangul", "ko_KR", "-"),
}
_PHRASES = ("{a} {link} {x}",) * 4 + (
    "{link} {x}", "{a} {b} {link} {x}", "{a} {link} {x} {year}", "{link} {x} {a}", "{x} {a}", "{x} {a} {b}",
    "{year} {a} {link} {x}", "{a} {link} {x} {b} {c}",
)  # fmt: skip
_TITLES = ("{x}",) * 4 + (
    "{x} {year}",
    "{x}, {year}",
    "{a} in {x}",
    "{x} {a}",
    "{x}, {a}",
    "{a}, {x}, {year}",
)
_ADDRESSES = (
    "{town}, {area}", "{town}, {area}", "{town}, {area}", "{town} ({area})", "{area}--{town}",
    "Streets--{area}--{town}", "{town} ({area})--History", "{town} {area}",
)  # fmt: skip
_FROM_ABROAD = 0.15  # of inflected names


def rows(count: int) -> pl.DataFrame:
    """That many items, with positions."""
    writer = _Writer()
    kinds = {
        writer.inflected: 40, writer.placeless: 25, writer.misspelt: 7, writer.unknown_word: 4,
        writer.former: 9, writer.qualified: 4, writer.namesake: 11,
    }  # fmt: skip
    made = (kind() for kind in writer.random.choices(list(kinds), list(kinds.values()), k=count))
    items = (writer.item(number, *each) for number, each in enumerate(made))
    return pl.DataFrame(items, schema=ITEM_SCHEMA).with_columns(corpus=pl.lit(None, pl.Int32))


@cache
def _vocabulary(language: str) -> list[str]:
    return [word for word in wordfreq.top_n_list(language, 20_000, "small")[60:] if word.isalpha()]


def _bare(text: str) -> str:
    """As many letters, without accents."""
    return "".join(c if c > "\u1100" else unicodedata.normalize("NFD", c)[0] for c in text.lower())


class _Names:
    """Names to draw, more often those of the better known places."""

    def __init__(self, names: pl.DataFrame, power: float = 0.8) -> None:
        self.rows = names.to_dicts()
        odds = 10 ** (power * pl.col("fame").cast(float)) / pl.len().over("place")
        self.odds = names.select(odds.cum_sum()).to_series().to_list()

    def drawn(self, chance: random.Random) -> tuple[int, str]:
        row = chance.choices(self.rows, cum_weights=self.odds)[0]
        return row["place"], row["name"]


class _Writer:
    """Each kind of row is a place and a title."""

    def __init__(self) -> None:
        self.random, self.places = random.Random(0), gazetteer.packaged_only().tables.places
        listed, names = places_and_names()
        self.listed_as = listed["name"].to_list()
        self.once_called = former_names(listed, names)
        self.qualifiers = _Names(self._described(with_qualifiers(listed, names), listed), 0.3)
        names = self._described(names, listed)
        main = names.filter(pl.col("role").is_in([Role.PRIMARY, Role.FAMILIAR]))
        towns = main.filter(pl.col("kind") == Kind.TOWN)
        self.towns = _Names(towns)
        self.famous = _Names(
            main.filter(pl.col("fame") > WELL_KNOWN, pl.col("name").str.len_chars() > 5), 0.5
        )
        # Towns whose name is better known elsewhere, and those in a region that shares its name with a town.
        towns = towns.filter(pl.col("role") == Role.PRIMARY)
        rival = pl.col("fame").max().over("name")
        towns = towns.with_columns(rival=rival, region=listed["region"].gather(towns["place"]))
        towns = towns.filter(pl.col("region") >= 0, pl.col("rival") > pl.col("fame"))
        cities = main.filter(pl.col("kind") == Kind.TOWN, pl.col("fame") > 3)["name"].str.strip_suffix(
            " City"
        )
        in_namesake = listed["name"].gather(towns["region"]).is_in(cities.implode())
        self.namesakes = [
            _Names(some.with_columns(fame=pl.col("fame") + pl.col("rival")), 0.6)
            for some in (towns, towns.filter(in_namesake))
        ]
        self.at_home, self.abroad = {}, {}
        for language, (script, _, _) in _LANGUAGES.items():
            written = names.filter(pl.col("name").str.contains(rf"^[\p{{{script}}} -]{{3,}}$"))
            is_home = pl.col("country_code").is_in(INFLECTING[language]["countries"].split())
            in_use = pl.col("name").str.to_lowercase().is_in(_vocabulary(language))
            is_own = pl.col("role") == Role.PRIMARY if script == "Latin" else pl.col("role") != Role.CODE
            self.at_home[language] = _Names(
                written.filter(is_home, is_own | (in_use & (pl.col("fame") > 2))), 0.6
            )
            is_town = pl.col("kind") == Kind.TOWN
            self.abroad[language] = _Names(written.filter(~is_home, in_use, is_town, pl.col("fame") > 2.6))
        self.people = {language: Faker(locale) for language, (_, locale, _) in _LANGUAGES.items()}
        for faker in self.people.values():
            faker.seed_instance(0)

    def _described(self, names: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
        place = names["place"].to_numpy()
        names = names.with_columns(
            fame=self.places.fame[place],
            kind=self.places.kind[place],
            country_code=listed["country_code"][place],
        )
        is_local = pl.col("kind").is_in([Kind.TOWN, Kind.LANDMARK])
        return names.filter(is_local, pl.col("fame").is_finite()).sort("place", "role", "name")

    def item(self, number: int, place: int, title: str) -> dict[str, object]:
        spread = 0.35 * self.places.extent_km[place] / 111
        north, east = (spread * (self.random.expovariate(1) - self.random.expovariate(1)) for _ in range(2))
        title = " ".join(title.split())
        return {
            "id": f"spelling {number}",
            "owner": f"town {place}",
            "latitude": self.places.latitude[place] + north,
            "longitude": self.places.longitude[place] + east,
            "title": title[:1].upper() + title[1:],
            "tags": [],
            "machine_tags": [],
        }

    def _word(self, language: str) -> str:
        words = _vocabulary(language)
        word = words[int(len(words) * self.random.random() ** 2)]
        return word.capitalize() if language == "de" else word

    def _phrase(self, shapes: tuple[str, ...], language: str, name: str, latest: int = 2024) -> str:
        links = _LANGUAGES[language][2].split() if language in _LANGUAGES else ["-"]
        return self.random.choice(shapes).format(
            x=name,
            link=self.random.choice(links).strip("-"),
            year=self.random.randrange(latest - 40, latest),
            **{slot: self._word(language) for slot in "abc"},
        )

    def inflected(self) -> tuple[int, str]:
        language = self.random.choice(list(_LANGUAGES))
        names = self.abroad if self.random.random() < _FROM_ABROAD else self.at_home
        place, name = names[language].drawn(self.random)
        bare = _bare(name)
        forms = [
            name[: len(name) - len(listed)] + written
            for listed, written in inflections(language)
            if bare.endswith(_bare(listed))
        ]
        prefixes = inflections(language, "prefixes")
        forms += [written + name[len(listed) :] for listed, written in prefixes if bare.startswith(listed)]
        # Many names stand in such phrases unchanged.
        form = self.random.choice(forms) if forms and self.random.random() < 0.85 else name
        if language == "tr" and form != name and form.startswith(name) and self.random.random() < 0.6:
            form = f"{name}'{form[len(name) :]}"
        return place, self._phrase(_PHRASES, language, form)

    def placeless(self) -> tuple[int, str]:
        language = self.random.choice(list(_LANGUAGES))
        faker = self.people[language]
        other = self.random.choices(
            (self._word(language), f"{faker.first_name()} {faker.last_name()}", faker.first_name()), (7, 2, 1)
        )[0]
        return self.towns.drawn(self.random)[0], self._phrase(_PHRASES, language, other)

    def _with_slip(self, name: str) -> str:
        at, letter = self.random.randrange(1, max(len(name) - 1, 2)), self.random.choice("aeioulnrst")
        head, here, tail = name[:at], name[at : at + 1], name[at + 1 :]
        return head + self.random.choice((tail, here * 2 + tail, letter + tail, tail[:1] + here + tail[1:]))

    def misspelt(self) -> tuple[int, str]:
        place, name = self.famous.drawn(self.random)
        return place, self._phrase(_TITLES, "en", self._with_slip(name))

    def unknown_word(self) -> tuple[int, str]:
        surname = self.people[self.random.choice(("de", "pl", "hu", "fi"))].last_name()
        word = self._with_slip(self.random.choice((surname, self._word("en").capitalize(), self._word("it"))))
        return self.towns.drawn(self.random)[0], self._phrase(_TITLES, "en", word)

    def former(self) -> tuple[int, str]:
        towns, states = (self.once_called.filter((pl.col("until") == 0) == which) for which in (False, True))
        row = towns.row(self.random.randrange(towns.height), named=True)
        place, name, parents = row["place"], row["name"], self.places.parents[row["place"]]
        areas = states.filter(pl.col("place").is_in(parents.tolist()))["name"].to_list()
        if areas and self.random.random() < 0.2:
            name = self.listed_as[place]
        if row["until"] < 0 or name != row["name"] or self.random.random() < 0.4:
            name += f", {self.random.choice([*areas, self.listed_as[parents[2]]])}"
        return place, self._phrase(_TITLES, self.random.choice(("en", "de")), name, max(row["until"], 1900))

    def qualified(self) -> tuple[int, str]:
        place, name = self.qualifiers.drawn(self.random)
        town, _, qualifier = name.rpartition(" ")
        if " " not in town:
            name = self.random.choice((f"{town} ({qualifier})", f"{town}/{qualifier}", name))
        return place, self._phrase(_TITLES, self.random.choice(("en", "de")), name)

    def namesake(self) -> tuple[int, str]:
        place, name = self.random.choice(self.namesakes).drawn(self.random)
        area = self.listed_as[self.places.parents[place, 1]]
        return place, self._phrase(_TITLES, "en", self.random.choice(_ADDRESSES).format(town=name, area=area))
