"""Names that are people, things, credits or streets, and the plain names of folders and captions."""

from collections.abc import Sequence

import polars as pl
import pytest

import wherefrom
from wherefrom.core.sphere import great_circle_km

MISLEADING = {
    "everyday words": [
        "Silvester mit Oma und Opa", "Essen für die Kinder", "Halle wird geputzt", "Feliz Natal para todos",
        "Tours de magie avec papa", "Sens de la visite", "Bad renovieren mit Papa", "Una granada en el plato",
        "Split the bill with friends", "Como en casa con la abuela", "Pula no sofá com a vovó",
        "Most jövünk haza", "Hel dag med familjen", "Weiden am Bach mit Kühen",
    ],
    "people": [
        "Adelaide's first steps", "Charlotte turns 3", "Taufe von Victoria", "Anniversaire de Florence",
        "Boda de Valencia y Juan", "Compleanno di Siena", "Urodziny Sofia", "Austin and Madison on the swing",
        "Portrait of Zebulon Lisbon", "Porträt von Ottokar Hamburg", "Aunt Georgia", "Orlando's graduation",
        "Grandma with Phoenix",
    ],
    "things": [
        "Brussels sprouts recipe", "Panama hat", "Yorkshire pudding", "Boston terrier", "Bermuda shorts",
        "Peking duck dinner", "Dijon mustard", "Hawaii themed party", "China plates", "Parma ham sandwich",
        "Manchester shirt", "Bologna sandwich for lunch",
    ],
    "credit lines": [
        "Two sisters. Courtesy of the Museum of London", "A mill. Published by Valentine & Sons, Dundee",
        "Bauernhof. Verlag Stengel & Co., Dresden", "Une ferme. Imprimé par Bergeret, Nancy",
        "Un molino. Cortesía del Archivo Histórico de Sevilla", "Contadini. Edizioni Alinari, Firenze",
        "Molen. Uitgave Jos Nuss, Haarlem", "Żniwa. Ze zbiorów Muzeum Narodowego, Warszawa",
        "Aratás. Forrás: Levéltár, Szeged", "Жатва. Из архива музея, Москва", "A horse. Printed in Germany",
        "Old tractor © 1998 Acme Studios, Chicago", "A boy. Photo: Studio Harcourt, Paris",
    ],
    "streets and houses": [
        "Bécsi út 12", "Kijev utca", "Rue d'Amsterdam", "Avenue de Madrid", "Calle de Toledo 8", "Via Torino",
        "Rua de Lisboa", "Brighton Road", "ulica Praga", "Hotel Genève", "Café Wien", "Pizzeria Napoli",
        "Boulevard de Strasbourg",
    ],
}  # fmt: skip
FOLDERS = {
    "Pictures/sapporo/IMG_0007": (43.06, 141.35), "2016 Edinburgh": (55.95, -3.19),
    "Venedig Pfingsten": (45.44, 12.33), "2021-09 Hochzeit Bamberg": (49.89, 10.89),
    "2018 Uppsala conference": (59.86, 17.64), "Vacances Lisbonne 2015": (38.72, -9.14),
    "Photos/2012/Salamanca/DSC00012": (40.97, -5.66), "takayama": (36.14, 137.25),
    "Wakacje Gdańsk": (54.35, 18.65), "2014_07_dubrovnik": (42.65, 18.09), "Gita a Siena": (43.32, 11.33),
    "Marrakech with the kids": (31.63, -7.99), "Kerst Brugge 2017": (51.21, 3.22),
}  # fmt: skip
PLACELESS_FOLDERS = [
    "Friends", "Pictures/Screenshots/a", "Camera Roll", "Victoria 3rd birthday", "Geburtstag Florence",
    "To sort", "Ostern 2011", "Scans/Old", "Famille/Noël", "Phone backup", "School play", "Mobile",
]  # fmt: skip
CAPTIONS = {
    "Abendessen in Lübeck mit Oma": (53.87, 10.69), "Mariage de Claire à Toulouse": (43.6, 1.44),
    "Cumpleaños de papá en Sevilla": (37.39, -5.99), "Breakfast in Copenhagen": (55.68, 12.57),
    "Rue de Rome, Bordeaux": (44.84, -0.58), "Hotel Bristol, Salzburg": (47.8, 13.04),
    "Harbour, Aberdeen, Scotland. Published by Frith & Co., Reigate": (57.15, -2.1),
    "Anna and Tom in Ljubljana": (46.05, 14.51), "Natal em Coimbra": (40.21, -8.42),
    "Photo by Ann Lee at Trafalgar Square": (51.51, -0.13), "Een dagje naar Delft": (52.01, 4.36),
    "Tourists shelter from a sudden shower near the Brandenburg Gate while a band plays on": (52.52, 13.38),
}  # fmt: skip
BRANCHES = [
    "Osoby",
    "Люди",
    "Personer",
    "Henkilöt",
    "Emberek",
    "Lidé",
    "Kişiler",
    "Άτομα",
    "人物",
    "Persoane",
]


def placed(column: str, texts: Sequence[object]) -> pl.DataFrame:
    return pl.concat(wherefrom.locate(pl.DataFrame({column: [text]})) for text in texts)


def share_without_a_small_radius(column: str, texts: Sequence[object]) -> float:
    return sum(radius is None or radius >= 100 for radius in placed(column, texts)["radius_km"]) / len(texts)


def share_found(column: str, truth: dict[str, tuple[float, float]], radius: str, km: float) -> float:
    rows = placed(column, list(truth))
    latitude, longitude = pl.DataFrame(list(truth.values()), orient="row")
    error = great_circle_km(
        *(
            each.to_numpy()
            for each in (*rows["estimated_latitude", "estimated_longitude"], latitude, longitude)
        )
    )
    return float(((error < 25) & (rows[radius].to_numpy() <= km)).mean())


@pytest.mark.parametrize("kind", MISLEADING)
def test_a_name_that_is_no_place_gets_no_small_radius(kind: str) -> None:
    assert share_without_a_small_radius("title", MISLEADING[kind]) >= 0.75


def test_a_branch_of_people_is_passed_over_in_any_language() -> None:
    assert share_without_a_small_radius("tags", [[f"{branch}|Florence"] for branch in BRANCHES]) == 1


def test_a_folder_named_after_a_town_is_sure_enough_to_write() -> None:
    assert share_found("folder", FOLDERS, "radius_km", 25) >= 0.6
    assert share_found("folder", FOLDERS, "place_radius_km", 50) >= 0.9


def test_other_folders_get_no_small_radius() -> None:
    assert share_without_a_small_radius("folder", PLACELESS_FOLDERS) >= 0.8


def test_a_place_is_still_found_among_people_streets_and_credits() -> None:
    assert share_found("title", CAPTIONS, "place_radius_km", 50) >= 0.8
