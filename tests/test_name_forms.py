"""Names that are inflected, misspelt, qualified or former are found, and ordinary words are not."""

import numpy as np
import polars as pl
import pytest

from wherefrom import gazetteer
from wherefrom.core.kernels import Array, groups_of
from wherefrom.core.sphere import great_circle_km
from wherefrom.fusion.text.source import Query
from wherefrom.gazetteer.mentions import AS_LISTED, FORMER, INFLECTED, MISSPELT, Mentions, find_mentions
from wherefrom.items import ITEM_SCHEMA

INFLECTIONS = {
    "Majówka we Wrocławiu": (51.11, 17.03),
    "Rynek w Sandomierzu": (50.68, 21.75),
    "Ferie w Szklarskiej Porębie": (50.83, 15.52),
    "Víkend v Olomouci": (49.59, 17.25),
    "Lázně v Karlových Varech": (50.23, 12.87),
    "Svadba v Košiciach": (48.72, 21.26),
    "Ljeto u Dubrovniku": (42.65, 18.09),
    "Sprehod po Ljubljani": (46.05, 14.51),
    "Закат над Казанью": (55.79, 49.12),
    "Прогулка по Ярославлю": (57.63, 39.87),
    "Выходные в Париже": (48.86, 2.35),
    "Осінь у Харкові": (49.99, 36.23),
    "Savaitgalis Klaipėdoje": (55.71, 21.14),
    "Brīvdienas Ventspilī": (57.39, 21.56),
    "Juhannus Tampereella": (61.5, 23.76),
    "Matka Jyväskylään": (62.24, 25.75),
    "Suvi Pärnus": (58.39, 24.5),
    "Karácsony Debrecenben": (47.53, 21.63),
    "Antalyada tatil": (36.9, 30.7),
    "Το λιμάνι της Καβάλας": (40.94, 24.41),
    "Nürnberger Altstadt im Schnee": (49.45, 11.08),
    "صورة بمراكش": (31.63, -8.0),
    "חופשה באילת": (29.56, 34.95),
    "경주에서 본 벚꽃": (35.84, 129.21),
}
SLIPS = {
    "Amsterdma canals": (52.37, 4.9),
    "Trip to Copenhagn": (55.68, 12.57),
    "Stokcholm 2011": (59.33, 18.07),
    "Philadelhpia skyline": (39.95, -75.16),
    "Melbuorne trams": (-37.81, 144.96),
    "Vancouvver at night": (49.25, -123.12),
    "Budapets baths": (47.5, 19.04),
    "Buenos Airse tango": (-34.61, -58.38),
    "Johanesburg": (-26.2, 28.04),
    "Los Angelse": (34.05, -118.24),
}
QUALIFIERS = {
    "Halle/Saale, Markt": (51.48, 11.97),
    "Neustadt (Weinstraße)": (49.35, 8.14),
    "Rothenburg o. d. T.": (49.38, 10.18),
    "Offenbach a. M. 1910": (50.1, 8.77),
    "Brandenburg/Havel": (52.41, 12.55),
    "Kempten (Allgäu)": (47.73, 10.31),
    "Newcastle (Tyne)": (54.97, -1.61),
    "Weiden i. d. Oberpfalz": (49.68, 12.16),
    "Boulogne/Mer": (50.73, 1.61),
    "Ste-Maxime": (43.31, 6.64),
}
FORMER_NAMES = {
    "Stanleyville, Congo Belge": (0.52, 25.19),
    "Tilsit, Ostpreußen": (55.08, 21.89),
    "Fiume 1912": (45.33, 14.44),
    "Port Arthur, Manchuria": (38.8, 121.27),
    "Queenstown, Ireland": (51.86, -8.3),
    "Reval 1905": (59.44, 24.75),
    "Bathurst, Gambia": (13.45, -16.58),
    "Frunze, USSR": (42.87, 74.59),
    "Broken Hill, Northern Rhodesia": (-14.45, 28.45),
    "Constantinople": (41.01, 28.95),
    "Ragusa, Austria-Hungary": (42.65, 18.09),
}
AS_THEY_STAND = [
    "Urodziny dziadka w ogrodzie",
    "Кошка спит на кровати",
    "Lapset leikkivät pihalla",
    "Vacsora a barátokkal",
    "Děti na zahradě",
    "ארוחת ערב בבית",
    "Hamburger and fries",
    "Redwoods and canyons in the fog",
    "Salisbury 1955",
    "Carlsbad, Carlsbad beach",
    "Batavia, Illinois, 1920",
    "Queenstown 1910",
]


def mentions_in(titles: list[str], year: int = 0) -> Mentions:
    rows = [{"id": title, "title": title, "tags": [], "machine_tags": []} for title in titles]
    query = Query.of(pl.DataFrame(rows, schema=ITEM_SCHEMA), gazetteer.packaged_only())
    years = np.full(len(titles), year)
    return find_mentions(query.words, query.known, query.parts, query.gazetteer.tables, years)


def places_meant(mentions: Mentions) -> Array:
    names = gazetteer.packaged_only().tables.names
    return np.where(mentions.meant >= 0, mentions.meant, names.place[names.first[mentions.name]])


@pytest.mark.parametrize("cases", [INFLECTIONS, SLIPS, QUALIFIERS, FORMER_NAMES])
def test_the_name_is_found(cases: dict[str, tuple[float, float]]) -> None:
    places, mentions = gazetteer.packaged_only().tables.places, mentions_in(list(cases))
    place, row = places_meant(mentions), groups_of(mentions.first)
    truth = np.array(list(cases.values()))[row].T
    is_near = great_circle_km(places.latitude[place], places.longitude[place], *truth) < 30
    found = row[is_near & ~mentions.dropped]
    assert [title for at, title in enumerate(cases) if at not in found] == []


def test_each_form_is_told_apart() -> None:
    mentions = mentions_in(["Wrocław", "Gdańsku", "Amsterdma", "Stanleyville"])
    assert mentions.form.tolist() == [AS_LISTED, INFLECTED, MISSPELT, FORMER]


@pytest.mark.parametrize("title", AS_THEY_STAND)
def test_other_words_are_left_as_they_stand(title: str) -> None:
    assert (mentions_in([title]).form == AS_LISTED).all()


@pytest.mark.parametrize(("year", "is_izmir"), [(1890, True), (2015, False), (0, False)])
def test_the_date_decides_between_a_former_name_and_a_present_one(year: int, is_izmir: bool) -> None:
    latitude = gazetteer.packaged_only().tables.places.latitude[places_meant(mentions_in(["Smyrna"], year))]
    assert (latitude > 38).tolist() == [is_izmir]
