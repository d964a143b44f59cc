"""Everyday names and abbreviations that no data package lists."""

import polars as pl

from wherefrom.gazetteer.packaged.sources import geonames_file

COUNTRY_NAMES = {
    "AE": ("UAE", "Emirates"),
    "BA": ("Bosnia", "Bosnia-Herzegovina"),
    "CD": ("DR Congo", "DRC", "Congo", "Zaire"),
    "CG": ("Congo",),
    "CI": ("Ivory Coast",),
    "CN": ("People's Republic of China", "PRC"),
    "CV": ("Cape Verde",),
    "CZ": ("Czech Republic", "Czech", "Česká republika", "Tschechische Republik", "République tchèque"),
    "FK": ("Falklands", "Malvinas"),
    "FO": ("Faroes", "Føroyar"),
    "GB": (
        "UK",
        "Britain",
        "Great Britain",
        "Großbritannien",
        "Grande-Bretagne",
        "Gran Bretaña",
        "Gran Bretagna",
        "英国",
    ),
    "GR": ("Hellas",),
    "HK": ("香港",),
    "IE": ("Éire", "Republic of Ireland"),
    "IR": ("Persia",),
    "JP": ("Nippon", "Nihon"),
    "KP": ("DPRK",),
    "KR": ("Korea", "Republic of Korea", "Corée", "Corea", "한국"),
    "LK": ("Ceylon",),
    "MK": ("Macedonia",),
    "MM": ("Burma",),
    "MO": ("Macau", "澳門", "澳门"),
    "NL": ("Holland", "The Netherlands", "Holanda", "Olanda", "Hollande"),
    "NZ": ("Aotearoa", "NZ"),
    "PS": ("Palestine",),
    "RU": ("Russian Federation",),
    "SJ": ("Svalbard",),
    "SZ": ("Swaziland",),
    "TH": ("Siam",),
    "TL": ("East Timor",),
    "TR": ("Turkey", "Türkiye"),
    "TT": ("Trinidad",),
    "TW": ("臺灣",),
    "US": ("USA", "US", "U.S.A.", "America", "United States of America", "EE. UU.", "アメリカ", "США"),
    "VA": ("Holy See", "Vaticano"),
    "VG": ("BVI",),
    "VI": ("USVI", "Virgin Islands"),
}

ENGLISH_TOWN_NAMES = {
    "BE Antwerpen": "Antwerp",
    "BE Brugge": "Bruges",
    "BE Gent": "Ghent",
    "CH Genève": "Geneva",
    "CH Luzern": "Lucerne",
    "DE Köln": "Cologne",
    "DE Nürnberg": "Nuremberg",
    "ES Sevilla": "Seville",
    "IT Padova": "Padua",
    "SE Göteborg": "Gothenburg",
}

_POSTAL_CODES = {
    "AU": "ACT NSW NT QLD SA TAS VIC WA",
    "BR": "AC AL AM AP BA CE DF ES GO MA MG MS MT PA PB PE PI PR RJ RN RO RR RS SC SE SP TO",
    "CA": "AB BC MB NB NL NS NT NU ON PE QC SK YT",
}
_ABBREVIATIONS = {
    "CA": "AB=Alta. NL=Nfld. ON=Ont. PE=P.E.I. QC=Que. SK=Sask. NT=N.W.T.",
    "DE": "NW=NRW",
    "MX": "CMX=CDMX",
    "US": (
        "AL=Ala. AZ=Ariz. AR=Ark. CA=Calif. CA=Cal. CO=Colo. CT=Conn. DE=Del. FL=Fla. IL=Ill. IN=Ind. "
        "KS=Kan. KS=Kans. MA=Mass. MI=Mich. MN=Minn. MS=Miss. MT=Mont. NE=Neb. NE=Nebr. NV=Nev. NM=N.Mex. "
        "ND=N.Dak. OK=Okla. OR=Ore. OR=Oreg. PA=Penn. PA=Penna. SD=S.Dak. TN=Tenn. TX=Tex. WA=Wash. "
        "WV=W.Va. WI=Wis. WI=Wisc. WY=Wyo."
    ),
}


def region_codes() -> pl.DataFrame:
    """The abbreviations that people write for regions, as (`iso`, `name`) pairs."""
    postal = {**_POSTAL_CODES, "US": " ".join(geonames_file("us_states"))}
    rows = [(f"{country}-{code}", code) for country, codes in postal.items() for code in codes.split()]
    for country, entries in _ABBREVIATIONS.items():
        pairs = (entry.split("=") for entry in entries.split())
        rows += [(f"{country}-{code}", abbreviation) for code, abbreviation in pairs]
    return pl.DataFrame(rows, schema=["iso", "name"], orient="row")
