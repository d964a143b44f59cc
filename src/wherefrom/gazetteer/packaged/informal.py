"""Well-known areas that no longer govern anything, or never did, put together from ones that do."""

import polars as pl

from wherefrom.gazetteer.kinds import Kind, Role
from wherefrom.gazetteer.packaged.geometry import footprints
from wherefrom.gazetteer.packaged.spelling import match_key, name_table

# By country: an area's names, and the ISO 3166-2 codes of its parts.
_PARTS = {
    "ES": {"Castile|Castilla": "CL CM"},
    "FR": {
        "Alsace|Elsass": "67 68",
        "Aquitaine": "24 33 40 47 64",
        "Auvergne": "03 15 43 63",
        "Burgundy|Bourgogne|Burgund": "21 58 71 89",
        "Champagne-Ardenne|Champagne": "08 10 51 52",
        "Franche-Comté": "25 39 70 90",
        "Languedoc-Roussillon|Languedoc": "11 30 34 48 66",
        "Limousin": "19 23 87",
        "Lorraine|Lothringen": "54 55 57 88",
        "Midi-Pyrénées": "09 12 31 32 46 65 81 82",
        "Nord-Pas-de-Calais": "59 62",
        "Picardy|Picardie": "02 60 80",
        "Poitou-Charentes": "16 17 79 86",
        "Provence|Provenza": "04 13 83 84",
        "Rhône-Alpes": "01 07 26 38 42 69 73 74",
    },
    "GB": {
        "Bedfordshire": "BDF CBF",
        "Berkshire": "BRC SLG WBK WNM WOK",
        "Cheshire": "CHE CHW HAL WRT",
        "East Anglia": "CAM NFK SFK",
        "Greater Manchester": "BOL BUR MAN OLD RCH SKP SLF TAM TRF WGN",
        "Merseyside": "KWL LIV SFT SHN WRL",
        "Northamptonshire": "NNH WNH",
        "Tyne and Wear": "GAT NET NTY SND STY",
        "West Midlands": "BIR COV DUD SAW SOL WLL WLV",
        "Sussex": "BNH ESX WSX",
        "Ayrshire": "EAY NAY SAY",
        "Lanarkshire": "NLK SLK",
        "South Yorkshire": "BNS DNC ROT SHF",
        "West Yorkshire": "BRD CLD KIR LDS WKF",
        "Yorkshire": "BNS BRD CLD DNC ERY KHL KIR LDS NYK ROT SHF WKF YOR",
    },
    "ID": {
        "Java|Jawa": "BT JB JI JK JT YO",
        "Kalimantan": "KB KI KS KT KU",
        "Sulawesi|Celebes": "GO SA SG SN SR ST",
        "Sumatra|Sumatera": "AC BE JA LA RI SB SS SU",
    },
    "JP": {
        "Kansai|関西": "25 26 27 28 29 30",
        "Kanto|関東": "08 09 10 11 12 13 14",
        "Kyushu|九州": "40 41 42 43 44 45 46",
        "Shikoku|四国": "36 37 38 39",
        "Tohoku": "02 03 04 05 06 07",
    },
    "US": {"New England": "CT MA ME NH RI VT", "Pacific Northwest": "OR WA"},
}


def informal_areas(towns: pl.DataFrame, areas: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the areas and their names. They overlap the official ones, so no town points to them."""
    parts = pl.DataFrame(
        {"country_code": country, "names": names.split("|"), "iso": f"{country}-{code}"}
        for country, listed in _PARTS.items()
        for names, codes in listed.items()
        for code in codes.split()
    ).with_columns(name=pl.col("names").list.first())
    parts = parts.with_columns(area=pl.format("informal:{}.{}", "country_code", match_key(pl.col("name"))))
    owners = parts.join(areas.select("iso", "key"), on="iso", maintain_order="left").select("area", "key")
    members = pl.concat(
        towns.join(owners, left_on=level, right_on="key", maintain_order="left_right")
        for level in ("region", "district")
    )
    region = pl.when(pl.col("region").n_unique() == 1).then(pl.col("region").first())
    places = (
        footprints(members, "area")
        .join(members.group_by(key="area").agg(region), on="key", maintain_order="left")
        .join(
            parts.select("name", "names", "country_code", key="area").unique("key"),
            on="key",
            maintain_order="left",
        )
        .with_columns(
            kind=pl.when(pl.col("region").is_null()).then(Kind.REGION.value).otherwise(Kind.DISTRICT.value)
        )
    )
    role = pl.when(pl.col("names") == pl.col("name")).then(Role.PRIMARY.value).otherwise(Role.ALTERNATE.value)
    return places.drop("names"), name_table(places.explode("names"), "names", role)
