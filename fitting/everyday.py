"""Made-up folder names, captions and tags in twenty languages."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from fitting import templates
from fitting.synthetic import Writer
from wherefrom import gazetteer
from wherefrom.gazetteer.build.lexicon import LANGUAGES, lexicon
from wherefrom.gazetteer.schema import Kind, Role, WordClass
from wherefrom.text.words import name_words

_SMALL_SLOTS = ("in", "of", "with", "and", "from", "to", "the")
_CLASS_SLOTS = ("calendar", "kin", "occasion", "portrait", "street", "thing", "travel", "venue")
_DAY_TRIPS = 0.03  # of an album's photos
_WELL_KNOWN = 2.3  # in fame


class _Vocabulary(NamedTuple):
    words: list[str]
    namesakes: list[str]  # everyday words that are also names of places
    famous_namesakes: list[str]
    ordinary: list[str]  # listed as such, and repeated by fame
    common: list[str]
    classed: dict[str, list[str]]
    home_odds: np.ndarray


def _by_fame(words: pl.DataFrame, base: float) -> list[str]:
    """Each is repeated the more, the better known its place is."""
    return [word for word, fame in words["word", "fame"].rows() for _ in range(int(base**fame) + 1)]


class EverydayWriter(Writer):
    def __init__(self, words: list[str]) -> None:
        super().__init__(words)
        self.tables = gazetteer.packaged_only().tables
        names, places = self.tables.names, self.places
        listed = lexicon().filter(pl.col("highest") > 2.8)
        keys = name_words(listed["word"]).row_keys
        name = names.keys.lookup(keys)
        bearer = names.place[names.first[name.clip(0)]]
        self.listed = listed.with_columns(
            entry=self.tables.lexicon.keys.lookup(keys),
            is_name=name >= 0,
            fame=np.where(name >= 0, places.fame[bearer], -9),
            spoken=places.languages[bearer],
        )
        given = self.listed.filter(pl.col("classes") & int(WordClass.GIVEN_NAME) > 0, pl.col("highest") < 5.3)
        self.place_like_names = [word.title() for word in _by_fame(given.filter(pl.col("fame") > 1.5), 2)]
        self.given_names = given["word"].str.to_titlecase().to_list()
        rare = self.listed.filter(pl.col("english").is_between(2, 3), ~pl.col("is_name"))
        self.rare_names = rare["word"].str.to_titlecase().to_list()
        is_area = (places.kind == Kind.REGION) | (places.kind == Kind.COUNTRY)
        self.well_known = np.flatnonzero((places.fame > _WELL_KNOWN) & (is_area | (places.kind == Kind.TOWN)))
        self.world_odds = np.cumsum((np.diff(self.odds, prepend=0) > 0) * 10.0 ** places.fame.astype(float))
        self.city_odds = np.cumsum(((places.kind == Kind.TOWN) & (places.fame > 2.8)) * 3.0**places.fame)
        # Lesser towns that share a well-known name, as Paris, Texas does.
        top = np.repeat(names.place[names.first[:-1]], np.diff(names.first))
        is_lesser = (top != names.place) & (places.fame[top] > _WELL_KNOWN) & (names.role == Role.PRIMARY)
        self.lesser = names.place[is_lesser & (places.kind[names.place] == Kind.TOWN)]
        self.vocabulary, self.name_in = cache(self._vocabulary), cache(self._name_in)

    def _vocabulary(self, language: str) -> _Vocabulary:
        column, zipf = LANGUAGES.index(language), pl.col("zipf")
        rows = self.listed.with_columns(
            zipf=self.tables.lexicon.by_language[self.listed["entry"].to_numpy(), column] / 10
        ).filter(zipf > 2.8, zipf > pl.col("highest") - 1)
        # A word is an everyday one if it is commoner than its place's fame explains, or has a plural.
        margin = pl.when(pl.col("spoken") & (1 << column) > 0).then(2.4).otherwise(2.0)
        inflects = (pl.col("inflected") > zipf - 1.2) & pl.lit(language == "en")
        is_personal = pl.col("classes") & int(WordClass.FIRST_NAME) > 0
        plain = rows.filter(zipf > 3.8, (zipf > pl.col("fame") + margin) | inflects, ~is_personal)
        classed = {
            slot: rows.filter(pl.col("classes") & int(WordClass[slot.upper()]) > 0)["word"].to_list()
            for slot in _CLASS_SLOTS
        }
        ordinary = rows.filter(
            pl.col("classes") & int(WordClass.ORDINARY) > 0, zipf > pl.col("highest") - 0.5
        )
        at_home = self.places.languages & (1 << column) > 0
        return _Vocabulary(
            plain.filter(zipf < 5.7)["word"].to_list(),
            plain.filter("is_name", zipf < 5.7)["word"].to_list(),
            plain.filter("is_name", zipf < 5.8).top_k(40, by="fame").sort("word")["word"].to_list(),
            _by_fame(ordinary, 3) or plain["word"].to_list(),
            plain.filter(zipf > 5.3)["word"].to_list(),
            classed,
            np.cumsum(np.diff(self.odds, prepend=0) * at_home),
        )

    def _name_in(self, place: int, language: str) -> str | None:
        """What the language calls the place. None if that is more likely an ordinary word."""
        names = [each for each in self.names[place] if each[1] not in (Role.CODE, Role.DEMONYM)]
        if not names:
            return None
        best, fame = names[0], self.places.fame[place]
        if fame > _WELL_KNOWN and language != "en":
            word = self.tables.lexicon.keys.lookup(
                name_words(pl.Series([each[0] for each in names])).row_keys
            )
            use = self.tables.lexicon.by_language[word, LANGUAGES.index(language)] / 10
            # A place's many other names include ordinary words, which seldom start as it does.
            fits = [each[0][0] == best[0][0] or each[2] < 3 for each in names] & (use < fame + 1.8)
            best = names[int(np.argmax(use * fits))]
        return best[0] if best[2] < 4 + max(fame - 1.7, 0) else None

    def _drawn(self, odds: np.ndarray) -> int:
        return int(np.searchsorted(odds, self.random.random() * odds[-1]))

    def _filled(self, shape: str, language: str, place: str) -> str:
        def fill(found: re.Match[str]) -> str:
            text = place if found[1] == "place" else self._slot(found[1].lower(), language)
            return text[:1].upper() + text[1:] if found[1][0].isupper() else text

        return re.sub(r"\{(\w+)\}", fill, shape)

    def _slot(self, slot: str, language: str) -> str:
        pick, chance, known = self.random.choice, self.random.random(), self.vocabulary(language)
        if slot in _SMALL_SLOTS:
            return pick(templates.SMALL_WORDS[language][1].split()[_SMALL_SLOTS.index(slot)].split("|"))
        match slot:
            case "first" | "other_first":
                text = pick(self.place_like_names if chance < 0.35 else self.given_names)
            case "namesake":
                text = pick(
                    pick([known.famous_namesakes, known.namesakes]) if chance < 0.6 else known.ordinary
                )
            case "rare_name":
                text = pick(self.rare_names)
            case "surname":
                text = self._slot("elsewhere", language) if chance < 0.25 else pick(self.surnames)
            case "person":
                text = f"{pick(pick([self.given_names, self.first_names]))} {self._slot('surname', language)}"
            case "elsewhere":
                place = self._drawn(self.city_odds) if chance < 0.3 else int(pick(self.well_known))
                text = self.name_in(place, language) or pick(self.surnames)
            case "named_street":
                side = "before" if language in templates.STREET_COMES_FIRST else "after"
                text = self._filled(pick(templates.STREETS[side]), language, "")
            case "prose":
                text = " ".join(pick(pick([known.common, known.words])) for _ in range(pick((2, 4, 7))))
            case "year":
                text = str(self.random.randrange(1990, 2027))
            case "number" | "age":
                text = f"{pick(range(1, 13)):02}" if slot == "number" else pick(("5th", "1st", "18", "40."))
            case _:
                text = pick(known.classed.get(slot) or (known.namesakes if chance < 0.2 else known.words))
        return text

    def _scene(self) -> tuple[str, int, str]:
        """A language, a town or landmark, and what the text calls it."""
        shares = [share for share, _ in templates.SMALL_WORDS.values()]
        language = self.random.choices(list(templates.SMALL_WORDS), shares)[0]
        is_home = self.random.random() < (0.15 if language == "en" else 0.55)
        town = self._drawn(self.vocabulary(language).home_odds if is_home else self.world_odds)
        if language != "en" and self.random.random() < 0.2:  # these have names of their own abroad
            town = self._drawn(self.city_odds)
        _, region, country, _ = self.places.parents[town].tolist()
        named = self.random.choices([[town], [town, country], [region], [country]], [74, 10, 6, 10])[0]
        names = [self.name_in(place, language) if place >= 0 else None for place in named]
        if None in names:
            return self._scene()
        return language, town, self.random.choice((", ", " ")).join(map(str, names))

    def _at(self, town: int, day_trips: float = 0) -> dict[str, object]:
        km = (
            40
            if self.random.random() < day_trips
            else 0.25 * min(self.places.extent_km[town], 60 if self.places.kind[town] else 18)
        )
        north, east = (km / 111 * (self.random.expovariate(1) - self.random.expovariate(1)) for _ in range(2))
        return {
            "owner": f"town {town}",
            "latitude": self.places.latitude[town] + north,
            "longitude": self.places.longitude[town] + east,
        }

    def album(self) -> dict[str, object]:
        pick, (language, town, place) = self.random.choice, self._scene()
        name = pick(templates.ALBUMS if self.random.random() < 0.7 else templates.HOMELY)
        folder = self._filled(pick(templates.ROOTS) + name + pick(templates.STEMS), language, place)
        folder = pick([folder] * 6 + [folder.lower()] * 3 + [folder.lower().replace(" ", pick("_-"))])
        return self._at(town, _DAY_TRIPS) | {"folder": folder}

    def caption(self) -> dict[str, object]:
        pick, (language, town, place) = self.random.choice, self._scene()
        shapes = self.random.choices([templates.SENTENCES, templates.ALBUMS, templates.HOMELY], [45, 13, 42])[
            0
        ]
        text = self._filled(pick(shapes), language, place)
        field = "description" if self.random.random() < (0.6 if len(text) > 60 else 0.2) else "title"
        return self._at(town) | {field: text.lower() if self.random.random() < 0.08 else text}

    def keywords(self) -> dict[str, object]:
        """An address as tags, or tags that only look like one."""
        pick, (language, town, _), kind = self.random.choice, self._scene(), self.random.random()
        if kind < 0.4:
            slots = self.random.sample(["word", "thing", "thing", "travel", "kin"], pick((1, 2)))
            tags = [
                self._slot("namesake", language),
                *(self._slot(each, language) for each in slots),
            ]
            return self._at(town) | {"tags": self.random.sample(tags, len(tags))}
        town = int(pick(self.lesser)) if kind < 0.55 else town
        region, country = self.places.parents[town, 1:3].tolist()
        areas = [region] if kind < 0.55 else pick(([region], [country], [country], [region, country]))
        tags = [self.names[place][0][0] for place in (town, *areas) if place >= 0]
        text = pick(
            [{"tags": tags}] * 2 + [{"tags": [tag.lower() for tag in tags]}, {"title": ", ".join(tags)}]
        )
        return self._at(town) | text
