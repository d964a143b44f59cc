"""Phrases that give a position by way of a named place: `40 km N of`, `near`, `between`."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

# Stems of the compass points, clockwise from north, in the main languages of Europe.
_POINTS = (
    "north|nörd|noerd|noord|nord|norr|nort|nor|północ|sever|sjever|север|північ|pohjois|észak",
    "east|oost|oest(?=lich)|[oöø]st|l?est|wsch[oó]d|v[yý]chod|vzhod|isto[kč]|восто[кч]|сх[іо]д|itä|kelet",
    "south|s[uüy]d|sued|zuid|su[rl]|sør|söder|południ|ji[hž]|ju[ghž]|ю[гж]|півд|etelä|dél",
    "west|ouest|oest|ovest|v[eä]st|zach[oó]d|z[aá]pad|запад|зах[іо]д|länt|nyugat",
)
_ENDING = r"(?:lich|l\.|elijk|wards?|erly|e[enr]|een|owy|n[yěeo]|нее|ень|r[ae]|ään|[eouоуе])?"
_WORDED = rf"(?i:(?=\w)(?:[- ]?(?:{'|'.join(_POINTS)}){_ENDING}){{1,3}})"
_LETTERS = r"(?:(?:[NSZEWO]\.?){1,3}|[nsew]{1,3}\.?(?= of\b))"
_BEARING = rf"(?:{_WORDED}|{_LETTERS})(?![\w'’])"

_UNITS_KM = {
    r"kms?(?:-re)?|kil[oó]m[eèé]t\w*|chilometr[io]|quil[oóô]metros?|км|километр\w*": 1.0,
    r"nmi?|nautical miles?|seemeilen?|milles nautiques": 1.852,
    r"mil(?= (?:no|s[öøy]|[öø]st|v[eä]st))": 10.0,  # in Scandinavia
    r"mi|mls?|miles?|meilen?|mill[ae]s?|milhas?|migli[ao]|mijl": 1.609344,
    r"m|m[eè]t(?:er|re|ro|ri)[sn]?|м": 0.001,
    r"yds?|yards?": 0.0009144,
    r"ft|feet": 0.0003048,
}
_SPELLED = {
    **{"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9},
    **{"ten": 10, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50},
    **{"sixty": 60, "a hundred": 100, "half a": 0.5, "a half": 0.5, "a quarter": 0.25, "a few": 4, "a": 1},
}
_AMOUNT = (
    r"(?:\d{1,3} )?\d/[1-9]\d?|\d{0,3} ?[¼½¾]|\d,\d{3}(?!\d)|\d{1,4}(?:[.,]\d{1,3})?|\.\d\d?"
    rf"|(?i:{'|'.join(_SPELLED)})(?= )"
)
_BY_ROAD = (
    r"(?i:\(?(?:by|via|par(?: la)?|por(?: la)?) (?:road|rd|hwy|highway|trail|river|route|carretera|estrada)\b"
    r"\.?\)?|\((?:road|rd\.?)\)|road|rd\b\.?|stra(?:ß|ss)en-?|di strada|de route)"
)
_MANNER = rf"(?: ?(?:{_BY_ROAD}|(?i:\(?(?:by )?air(?:line)?\)?|luftlinie)))?"
_DISTANCE = (
    rf"(?<![\w.,/])(?:(?P<least>\d{{1,3}}) ?(?:[-–]|to) ?)?(?P<amount>{_AMOUNT}){_MANNER}[ -]?"
    rf"(?P<unit>(?i:{'|'.join(_UNITS_KM)}))(?:\b|(?=[NSEW]+\b))\.?{_MANNER}"
)
_TOWARDS = r"(?i:to the |au |[àa] l['’]|hacia el |a[lod]? |para o |verso |ten |na |la |к |на )"
_LEG = rf"{_DISTANCE} ?(?:{_TOWARDS}|(?i:due |directly |weiter |im ))?(?P<bearing>{_BEARING}){_MANNER}"
_OF = r"(?i:(?:of|from|von|vom|van|de|del|du|des|d[aio]|dal|dalla|od|om|for|av|от|від) |d['’])"
_NEXT_LEG = rf"[,;]? ?(?i:and |und |et |y |& |then )?{_LEG}"
_NO_DISTANCE = (
    rf"(?<![\w-])(?P<lead>{_TOWARDS}|(?i:(?:the|le|el|il|nel|no|im|der|het|du|del|do) |l['’]))?"
    rf"(?P<bearing>{_BEARING}) (?P<of>{_OF}|(?<=lich ))"
)
# `Les 20 km de Paris` is a race.
_NO_BEARING = (
    rf"(?P<lead>\b(?i:[àa] (?:unos |environ |circa |cerca de )?))?{_DISTANCE} (?i:(?:away |entfernt )?"
    r"(?P<of>from|outside(?: of)?|out of|off|beyond|past|vor|hinter|außerhalb(?: von)?|buiten|od|от|från|fra"
    r"|(?<=entfernt )von|(?:von|van)(?= [^,.;]{2,40} (?:entfernt|vandaan))|(?(lead)(?:de|del|du"
    r"|d[ao])|(?!))) )"
)
_NEAR_WORDS = (
    "near|nr|close to|vicinity of|outskirts of|outside of|nahe|nähe|nähe von|unweit|unweit von|près de"
    "|environs de|cerca de|alrededores de|perto de|próximo a|vicino a|nei pressi di|dintorni di|nabij"
    "|buurt van|nära|nær|koło|w pobliżu|niedaleko|poblíž|nedaleko|около|близ|возле"
)
_NEAR = rf"(?<!\w)(?i:{_NEAR_WORDS})\.? "
_BETWEEN_WORDS = "between|betw|btwn|zwischen|entre|tra|fra|tussen|mellan|mellom|mellem|między|mezi|между"
_BETWEEN = rf"(?<!\w)(?i:{_BETWEEN_WORDS})\.? "
_AND = r" (?i:and|und|et|y|ed?|en|och|og|a|i|и|&) "

# Every phrase has this in it. Both Polars and `re` can run it.
DISTANCE_HINT = (
    r"[0-9¼½¾][ -]?(?:[kKкК][mMмМ]|[Mm][IiLl]|[mм]\.? |nm|yd|yard|ft|feet|road|rd\.? mi|air"
    r"|[Ss]tra|[Ss]eem|naut)"
    r"|(?i:l[oó]m[eèé]t|miles?[ .]|meile|mijl|metr[eoi]s? |meters? |mètre|mill[ae]s|milha|migli|километр)"
)
OFFSET_HINT = (
    rf"{DISTANCE_HINT}|(?i:lich |(?:th|st|rd|ste|rte|sur|su[dl]|wards?|[nsewo]\.|(?:^|[ ,(])[nsewo]{{1,3}})"
    r" (?:of|d[eiao'’u])|(?:en|jk) van |(?:er|rr) om |(?:rd|st|yd|ør) for | od | от "
    rf"|(?:^|[ ,(\x1f])(?:{_NEAR_WORDS}|{_BETWEEN_WORDS})\.? )"
)

_WORD = r"(?:(?i:st|ste|mt|ft|pt|sta|[a-z])\.|[^\W\d_][\w'’-]*)"
_PARTICLES = (
    "the|of|on|upon|de|del|da|do|dos|das|di|du|des|la|las|le|les|los|el|il|am|an|der|im|in|den|sur|sous|en"
    "|aan|op|nad|pod|na|a"
)
_STOPS = "on|at|in|by|along|near|with|off|via|to|from|for"
_MOST_WORDS = 6

# Nine in ten true bearings lie this near one of 4, 8 or 16 compass points, in degrees. The point-radius
# method has the utmost: 45, 22.5 and 11.25.
_SPREADS = (25.0, 18.0, 11.25)
_SLACK, _ROAD_SLACK = 0.15, 0.3  # as shares of the distance
_STRAIGHTNESS = 0.8  # of a road
_FARTHEST_KM = 2000.0


class Offset(NamedTuple):
    """A phrase. With no `km`, the distance is left open; with no `bearing`, the direction."""

    start: int
    end: int
    names: tuple[str, ...]  # one, or two for "between". It is empty if the row's town is meant.
    km: float | None = None
    bearing: float | None = None  # in degrees, clockwise from north
    error_km: float = 0.0  # what `km` and `bearing` leave uncertain
    joined: str = ""  # the bearing with the name, if that may be a name itself, as West Virginia is


def offsets_in(text: str, *, vague: bool = True, near: bool = True) -> Iterator[Offset]:
    """The most telling kinds first. The `vague` ones lack a distance or a bearing; `near` lacks both.

    >>> [(each.names, each.km, each.bearing) for each in offsets_in("Camp 12 km östlich von Bad Tölz")][0]
    (('Bad Tölz',), 12.0, 90.0)
    """
    end = 0
    is_measured = re.search(DISTANCE_HINT, text)  # spares compiling the long patterns
    for leg in re.finditer(_LEG, text) if is_measured else ():
        if leg.start() >= end and (offset := _measured(text, leg)):
            end = offset.end
            yield offset
    if end or not vague:
        return
    for match in re.finditer(_BETWEEN, text):
        first, end = _name_after(text, match.end())
        if first and (joint := re.compile(_AND).match(text, end)):
            second, end = _name_after(text, joint.end())
            if second:
                yield Offset(match.start(), end, (first, second))
    for match in re.finditer(_NO_BEARING, text) if is_measured else ():
        (name, end), (km, slack) = _name_after(text, match.end()), _km(match)
        if name and km <= _FARTHEST_KM:
            yield Offset(match.start(), end, (name,), km, None, km + slack)
    for match in re.finditer(_NO_DISTANCE, text):
        (name, end), (bearing, _) = _name_after(text, match.end()), _bearing(match["bearing"], match["of"])
        # `In the north of` a place is inside it, and so are `Norte de Santander` and `Sur de Chile`.
        is_romance = match["of"][:1].lower() == "d" and not re.fullmatch(_LETTERS, match["bearing"])
        is_outside = re.fullmatch(_TOWARDS, match["lead"]) if match["lead"] else not is_romance
        if name and bearing is not None and is_outside:
            yield Offset(match.start(), end, (name,), None, bearing)
    for match in re.finditer(_NEAR, text) if near else ():
        name, end = _name_after(text, match.end())
        if name:
            yield Offset(match.start(), end, (name,))


def _measured(text: str, leg: re.Match[str]) -> Offset | None:
    legs = [leg, *filter(None, [re.compile(_NEXT_LEG).match(text, leg.end())])]
    start, end = leg.start(), legs[-1].end()
    of = re.compile(f" ?{_OF}").match(f"{text} ", end)
    name, name_end = _name_after(text, of.end() if of else end)
    word, joined = legs[-1]["bearing"], ""
    if name and not of:
        if not name[0].isupper() or word.lower() in ("sur", "sul", "est"):  # also "on" and "is"
            name = ""
        joined = f"{word} {name}" * word.istitle() * (len(word) > 2)
    if name:
        end = name_end
    elif re.match(r"(?i) ?(?:of\b)? ?(?:$|[,;.()\x1f]|(?:on|at|along|of town)\b)", text[end:]):
        # As catalogues have it: `Tucson, 25 mi SW`.
        before = re.search(rf"((?:{_WORD} ){{0,3}}{_WORD})[,;:]? ?\(?$", text[max(start - 80, 0) : start])
        name = before[1] if before else ""
        if name and not name[0].isupper():
            return None
        start -= len(before[0]) if before else 0
    else:
        return None
    is_by_road = re.search(rf"(?<!\w){_BY_ROAD}", text[leg.start() : legs[-1].end()]) or re.match(
        rf"(?i),? ?(?=\(|by|via|p[ao]r){_BY_ROAD}| (?:on|along) (?:the )?(?:road|rd|hwy|highway)", text[end:]
    )
    north = east = error = 0.0
    for each in legs:
        (km, slack), (bearing, spread) = _km(each), _bearing(each["bearing"], of[0] if of else "")
        if bearing is None or km > _FARTHEST_KM:
            return None
        if is_by_road:
            km, slack = km * _STRAIGHTNESS, max(slack, km * _ROAD_SLACK)
        north, east = (
            north + km * math.cos(math.radians(bearing)),
            east + km * math.sin(math.radians(bearing)),
        )
        # Two legs were measured on a map, so their directions are exact.
        across = 2 * km * math.sin(math.radians(spread) / 2) * (len(legs) == 1)
        error = math.hypot(error, slack, across)
    bearing = math.degrees(math.atan2(east, north)) % 360
    return Offset(start, end, (name,), math.hypot(north, east), bearing, error, joined)


def _km(match: re.Match[str]) -> tuple[float, float]:
    """The distance, and how far off it may be."""
    unit = next(
        km
        for pattern, km in _UNITS_KM.items()
        if re.compile(rf"(?i:{pattern})(?:\b|(?=[NSEW]+\b))").match(match.string, match.start("unit"))
    )
    written = match["amount"].lower().strip()
    if written in _SPELLED:
        amount, step = float(_SPELLED[written]), 6.0 if written == "a few" else min(_SPELLED[written], 1)
    elif fraction := re.fullmatch(r"(\d*?) ?(\d)[/⁄](\d+)", unicodedata.normalize("NFKC", written)):
        step = 1 / int(fraction[3])
        amount = int(fraction[1] or 0) + int(fraction[2]) * step
    else:
        written = re.sub(r"^([1-9]),(\d{3})$|^([1-9])\.(\d00)$", r"\1\2\3\4", written).replace(",", ".")
        amount, step = float(written), 10.0 ** -len(written.partition(".")[2])
    if match["least"] and (least := int(match["least"])) < amount < 4 * least:
        amount, step = (amount + least) / 2, amount - least + step
    return amount * unit, max(step / 2, _SLACK * amount) * unit


def _bearing(written: str, of: str) -> tuple[float | None, float]:
    """The direction, and how far off it may be. `of` shows whether O is Ost or ouest."""
    if re.fullmatch(r"(?i)[nszewo.]+", written):
        language = of.strip().lower()[:1]
        quarter_of = {"N": 0, "E": 1, "S": 2, "Z": 2, "W": 3, "O": {"v": 1, "d": 3}.get(language, -1)}
        quarters = [quarter_of[letter] for letter in written.upper().replace(".", "")]
    else:
        stems = re.finditer("|".join(f"({each})" for each in _POINTS), written.lower())
        quarters = [(stem.lastindex or 0) - 1 for stem in stems]
    if not quarters or -1 in quarters or any((quarter + 2) % 4 in quarters for quarter in quarters):
        return None, 0
    bearing = 90.0 * quarters[-1]
    for quarter in reversed(quarters[:-1]):  # each halves the angle to the rest
        bearing += ((90 * quarter - bearing + 180) % 360 - 180) / 2
    return bearing % 360, _SPREADS[min(len(quarters), 3) - 1]


def _name_after(text: str, start: int) -> tuple[str, int]:
    """The words that may be a name, and where they end: those with capitals, unless the text has none."""
    first, end, at = None, start, start
    has_capitals = not text.islower()
    for _ in range(_MOST_WORDS):
        word = re.compile(rf" ?({_WORD})").match(text, at)
        if not word:
            break
        at, plain = word.end(), word[1].lower()
        is_capital = not re.sub(r"^[dl]['’]", "", word[1])[:1].islower()
        if re.fullmatch(f" (?:{_STOPS}) |{_AND}", f" {plain} ") and first is not None:
            break
        if is_capital or (not has_capitals and not re.fullmatch(_PARTICLES, plain)):
            first, end = word.start(1) if first is None else first, at
        elif not re.fullmatch(_PARTICLES, plain):
            break
    return ("", start) if first is None else (text[first:end], end)
