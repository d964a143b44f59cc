"""Made-up rows, for what the corpora hold too little of: quiet places, other names, people, and captions."""

import random
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import polars as pl

from fitting import templates
from wherefrom import gazetteer
from wherefrom.core.sphere import unit_vectors
from wherefrom.gazetteer.build.index import places_and_names
from wherefrom.gazetteer.build.lexicon import lexicon
from wherefrom.gazetteer.schema import Kind, Role, WordClass
from wherefrom.items import ITEM_SCHEMA
from wherefrom.text.words import name_words

# Which of the place itself (0), its district, region and country (1 to 3) are named, and how often.
_ADDRESSES = {
    (0,): 36, (0, 2): 20, (0, 3): 18, (0, 2, 3): 7, (0, 1, 2): 2, (3, 0): 2,
    (1, 2): 3, (2,): 5, (2, 3): 2, (3,): 5,
}  # fmt: skip
_EVERYDAY = 3.5  # Zipf frequency: whether so common a word alone means a place is left to real rows


def placeless_words(rows: pl.DataFrame) -> list[str]:
    """Tags that many owners use, all over the world. Each is listed once for every few owners."""
    x, y, z = unit_vectors(rows["latitude"], rows["longitude"]).T
    uses = rows.select("owner", "tags", x=x, y=y, z=z).explode("tags").drop_nulls()
    spread = (pl.col("x").mean() ** 2 + pl.col("y").mean() ** 2 + pl.col("z").mean() ** 2).sqrt()
    tags = uses.unique(["owner", "tags"], keep="first", maintain_order=True).group_by("tags")
    tags = tags.agg(pl.len(), spread=spread).filter(pl.col("len") >= 4, pl.col("spread") < 0.88).sort("tags")
    return [tag for tag, owners, _ in tags.iter_rows() for _ in range(round(owners**0.5))]


class Writer:
    def __init__(self, words: list[str]) -> None:
        self.random, self.words = random.Random(0), words
        tables = gazetteer.packaged_only().tables
        self.places = tables.places
        # Flatter than Flickr, as catalogues and newspapers are.
        # Landmarks are drawn less often than their fame says, or they would crowd out the towns.
        drawn = (self.places.kind == Kind.TOWN) + 0.5 * (self.places.kind >= Kind.LANDMARK)
        self.odds = np.cumsum(drawn * 10.0 ** (0.9 * self.places.fame.astype(float)))
        listed, names = places_and_names()
        self.towns = listed["town"].to_list()
        names = names.sort("place", "role", "name")
        word = tables.lexicon.keys.lookup(name_words(names["name"]).row_keys)
        abroad = np.maximum(tables.lexicon.english[word], tables.lexicon.typical[word])
        use = (tables.lexicon.highest[word] + abroad) / 2
        self.names = defaultdict(list)
        for (place, name, role), zipf in zip(
            names.select("place", "name", "role").iter_rows(), use, strict=True
        ):
            self.names[place].append((name, role, zipf))
        classed = lexicon().filter(pl.col("english") > 2.8)
        self.first_names, self.surnames = (
            classed.filter(pl.col("classes") & int(kind) > 0)["word"].str.to_titlecase().to_list()
            for kind in (WordClass.FIRST_NAME, WordClass.SURNAME)
        )

    def rows(self, count: int, row: Callable[[], dict[str, object]] | None = None) -> pl.DataFrame:
        blank = {"tags": [], "machine_tags": []}
        rows = (blank | {"id": f"synthetic {number}"} | (row or self._row)() for number in range(count))
        return pl.DataFrame(rows, schema=ITEM_SCHEMA).with_columns(corpus=pl.lit(None, pl.Int32))

    def _town(self) -> int:
        return int(np.searchsorted(self.odds, self.random.random() * self.odds[-1]))

    def _name(self, place: int, *, follows: bool) -> tuple[str, float]:
        names = self.names[place]
        # Of a place's other names, those in use are the ones that word lists have met.
        odds = [
            {
                Role.PRIMARY: 1,
                Role.FAMILIAR: 0.5,
                Role.DEMONYM: 1e-9,
                Role.CODE: 0.3 * follows + 1e-9,
                Role.SHORTENED: 0.1,
            }.get(role, 0.01 + 0.2 * (0 < zipf < _EVERYDAY + 1))
            for _, role, zipf in names
        ]
        name, _, zipf = self.random.choices(names, odds)[0]
        return name, zipf

    def _address(self, town: int) -> list[str]:
        chain = [town, *self.places.parents[town]]
        tiers = self.random.choices(list(_ADDRESSES), list(_ADDRESSES.values()))[0]
        named = [int(chain[tier]) for tier in tiers if chain[tier] >= 0] or [town]
        names = [self._name(place, follows=at > 0) for at, place in enumerate(named)]
        if len(names) == 1 and names[0][1] > _EVERYDAY + max(self.places.fame[named[0]] - 1.5, 0):
            names.append(self._name(int(chain[2] if chain[2] >= 0 else chain[3]), follows=True))
        address = [name for name, _ in names]
        if named[0] == town and self.towns[town] and self.random.random() < 0.4:
            address.insert(1, self.towns[town])
        return address

    def _row(self) -> dict[str, object]:
        pick, town = self.random.choice, self._town()
        address, spread = self._address(town), 0.35 * self.places.extent_km[town] / 111
        north, east = (spread * (self.random.expovariate(1) - self.random.expovariate(1)) for _ in range(2))
        row = {
            "owner": f"town {town}",
            "latitude": self.places.latitude[town] + north,
            "longitude": self.places.longitude[town] + east,
        }
        kind = self.random.random()
        if kind < 0.25:
            tags = [name.lower() for name in address] + self.random.sample(self.words, pick((0, 0, 1, 3, 6)))
            return row | {"tags": sorted(tags) if kind < 0.1 else tags}
        place, word = pick((", ", ", ", ", ", ", ", " ")).join(address), pick(self.words)
        first, other_first, surname = pick(self.first_names), pick(self.first_names), pick(self.surnames)
        shapes = (
            templates.TITLES if kind < 0.72 else templates.CAPTIONS if kind < 0.87 else templates.PLACELESS
        )
        text = pick(shapes).format(
            place=place,
            PLACE=place.upper(),
            elsewhere=self.names[int(pick([other := self._town(), self.places.parents[other, 2]]))][0][0],
            word=word,
            Word=pick(self.words).capitalize(),
            other_word=pick(self.words),
            first=first,
            other_first=other_first,
            surname=surname,
            person=f"{first} {surname}",
            other_person=f"{other_first} {pick(self.surnames)}",
            building=pick(templates.BUILDINGS),
            year=self.random.randrange(1900, 2025),
            number=f"{self.random.randrange(100):02}",
            day=pick(templates.DAYS),
            month=pick(templates.MONTHS),
        )
        return row | {pick(("title", "description")) if shapes is templates.CAPTIONS else "title": text}
