"""What is known of one photo or video, how metadata spells it, and which of it is our own estimate."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from hashlib import blake2b
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from wherefrom.items.dates import MAX_OFFSET_MINUTES

Position: TypeAlias = tuple[float, float]
"""Latitude and longitude."""

ESTIMATE_MARK = "wherefrom estimate"
"""The `GPSProcessingMethod` of a position that we wrote."""

_SAME_DEGREES = 2e-5  # about 2 m: programs round a position as they copy it


_UNITS = re.compile("deg|[°º'\"\u2019\u201d\u2032\u2033]")
_ANGLE = re.compile(r"([NSEW]?) ?([-+]?) ?(\d(?:[\d.,/ ]|E-(?=\d))*?)[ ,]*([NSEW]?)")
_WHOLE_NUMBERS = re.compile(r"\d+(?:,\d+)+")
_LONGEST_ANGLE = 100
_ISO_6709 = re.compile(r"([-+])(\d{1,6})([.,]\d+)?([-+])(\d{1,7})([.,]\d+)?(?![\d.,])")

SCREENSHOT = "Screenshot"
"""What Apple's devices put in a screenshot's `UserComment`, in every language."""

_TIME = re.compile(
    r"\s*(\d{4})[-:/](\d\d)[-:/](\d\d)[T ](\d\d):(\d\d)(?::(\d\d))?(?:[.,]\d+)?\s*(Z|[-+]\d\d:?\d\d)?"
)
_UNSET_CLOCKS = (datetime(1904, 1, 1), datetime(1970, 1, 1))
_LONGEST_QUOTE = 80
_CAMERA_BOILERPLATE = re.compile(
    r"(?i)[\w ]*digital (?:still )?camera|sony dsc|samsung|default|dcim[\\/].*|<.*>|created with gimp"
)


PROVENANCE_NAMESPACE = "urn:wherefrom:estimate:1/"


COPY_NAMESPACE = "urn:wherefrom:copy:1/"
COPY_PREFIX = "wherefromCopy"
COPY_KEY = f"Xmp.{COPY_PREFIX}.Digests"

_COPIED_TEXTS = (
    "title",
    "description",
    "location",
    "city",
    "state",
    "country",
    "keywords",
    "people",
    "camera",
)
_COPIED_GROUPS = (
    *((name,) for name in _COPIED_TEXTS),
    ("is_screenshot",),
    ("taken", "utc_offset", "is_time_fallback"),
)


class Metadata(NamedTuple):
    title: str | None = None
    description: str | None = None
    location: str | None = None
    city: str | None = None
    state: str | None = None
    country: str | None = None
    keywords: tuple[str, ...] = ()
    """A keyword tree is one of them: `Places|Portugal|Lisbon`."""
    people: tuple[str, ...] = ()
    """The names given to faces."""
    taken: datetime | None = None
    """As the clock showed it, without a zone."""
    utc_offset: int | None = None
    """Minutes east of UTC."""
    camera: str | None = None
    position: Position | None = None
    """A real position, never one of our estimates."""
    estimate: Position | None = None
    """A position marked as our estimate."""
    is_time_fallback: bool = False
    """Whether `taken` is only when the file was made or uploaded, which any other time outranks."""
    is_screenshot: bool = False
    problems: tuple[str, ...] = ()
    """What could not be read, each naming its file."""
    provenance: tuple[str, ...] = ()
    """The positions that its XMP records as ours, each as `latitude longitude`."""

    @property
    def our_positions(self) -> tuple[Position, ...]:
        """Whatever else equals one of them is a copy of our estimate."""
        recorded = {(float(north), float(east)) for north, east in map(str.split, self.provenance)}
        return tuple(sorted(recorded | {self.estimate} if self.estimate else recorded))


NOTHING = Metadata()


def merged(accounts: Sequence[Metadata]) -> Metadata:
    """Lists are joined. Otherwise the first to know wins, so put edits before what the camera wrote."""
    accounts = [account for account in accounts if account != NOTHING]
    if len(accounts) < 2:
        return accounts[0] if accounts else NOTHING
    *texts, keywords, people, _, _, cameras, positions, estimates, _, screenshots, problems, provenance = zip(
        *accounts, strict=True
    )
    title, description, location, city, state, country = (next(filter(None, text), None) for text in texts)
    timed = [account for account in accounts if account.taken]
    timed = [account for account in timed if not account.is_time_fallback] or timed or [NOTHING]
    taken = timed[0].taken
    ours = [position for account in accounts for position in account.our_positions]
    real = (position for position in positions if position and not is_copy(position, ours))
    return Metadata(
        title=title,
        description=description,
        location=location,
        city=city,
        state=state,
        country=country,
        keywords=_joined_lists(keywords),
        people=_joined_lists(people),
        taken=taken,
        utc_offset=_zone([account.utc_offset for account in timed if account.taken == taken]),
        camera=max(filter(None, cameras), key=len, default=None),  # the one with a serial number
        position=next(real, None),
        estimate=next(filter(None, estimates), None),
        is_time_fallback=timed[0].is_time_fallback,
        is_screenshot=any(screenshots),
        problems=_joined_lists(problems),
        provenance=_joined_lists(provenance),
    )


def _joined_lists(lists: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(lists)))


def _zone(offsets: Sequence[int | None]) -> int | None:
    """Some editors put a Z after a local time, so UTC is believed only from the last, original account."""
    return next(filter(None, offsets), offsets[-1])


def is_copy(position: Position, estimates: Sequence[Position]) -> bool:
    """Other programs copy our position from one block to another, and leave its mark behind."""
    return any(
        abs(position[0] - latitude) < _SAME_DEGREES and abs(position[1] - longitude) < _SAME_DEGREES
        for latitude, longitude in estimates
    )


class _Angle(NamedTuple):
    numbers: str
    letter: str
    is_negative: bool


def position(
    latitude: str | None, longitude: str | None, *, references: tuple[str | None, str | None] = (None, None)
) -> Position | None:
    """None for (0, 0), which means that the receiver had no fix. `references` are hemispheres kept apart.

    >>> position("33/1 30/1 0/1 S", "70,45W"), position("47,61", "122,33", references=("N", "W"))
    ((-33.5, -70.75), (47.61, -122.33))
    """
    north, east = _angle(latitude, references[0], "NS"), _angle(longitude, references[1], "EW")
    if north is None or east is None:
        return None
    has_decimal_comma = _shows_decimal_comma(north) or _shows_decimal_comma(east)
    try:
        y, x = _degrees(north, has_decimal_comma), _degrees(east, has_decimal_comma)
    except (ValueError, ZeroDivisionError):
        return None
    if 180 < x <= 360:  # counted eastwards all the way round
        x -= 360
    return (round(y, 8), round(x, 8)) if abs(y) <= 90 and abs(x) <= 180 and (y or x) else None


def iso_6709(written: str) -> Position | None:
    """The count of whole digits says whether minutes and seconds follow the degrees.

    >>> iso_6709("+36.1125-115.1722/"), iso_6709("+3606.75-11510.5+610/")
    ((36.1125, -115.1722), (36.1125, -115.175))
    """
    if not (found := _ISO_6709.match(written)):
        return None
    pairs = {(4, 5): 1, (6, 7): 2}.get((len(found[2]), len(found[5])), 0)

    def spaced(sign: str, digits: str, fraction: str) -> str:
        start = len(digits) - 2 * pairs
        parts = [digits[:start], *re.findall("..", digits[start:])]
        return sign + " ".join(parts) + fraction.replace(",", ".")

    return position(spaced(*found.groups("")[:3]), spaced(*found.groups("")[3:]))


def _is_blank(written: str | None) -> bool:
    """Whether it is empty, all zeros or a mere word, as receivers without a fix write."""
    return not re.search("[1-9]", re.sub(r"/\d+", "", written or ""))


def _angle(written: str | None, reference: str | None, letters: str) -> _Angle | None:
    if not written or len(written) > _LONGEST_ANGLE:
        return None
    plain = _UNITS.sub(" ", written).replace("\u2212", "-").upper()
    if not (found := _ANGLE.fullmatch(" ".join(plain.split()).replace(", ", ","))):
        return None
    before, sign, numbers, after = found.groups()
    hemisphere = before + after or (reference or "")[:1].upper()
    if hemisphere not in ("", *letters):
        return None
    return _Angle(numbers, before + after, sign == "-" or hemisphere == letters[1])


def _shows_decimal_comma(angle: _Angle) -> bool:
    """XMP parts degrees, minutes and seconds by commas, but some programs print numbers by the locale."""
    if not _WHOLE_NUMBERS.fullmatch(angle.numbers):
        return False
    *first, last = angle.numbers.split(",")
    return len(last) > 2 or int(last) > 60 or len(first) == 3 or (len(first) == 1 and not angle.letter)


def _degrees(angle: _Angle, has_decimal_comma: bool) -> float:
    numbers = angle.numbers
    if " " in numbers or (has_decimal_comma and _WHOLE_NUMBERS.fullmatch(numbers)):
        numbers = ".".join(numbers.rsplit(",", 1))
    degrees = 0.0
    for place, part in enumerate(numbers.replace(",", " ").split()):
        if place and part == "0/0":  # unused minutes or seconds
            continue
        numerator, _, denominator = part.partition("/")
        # Some cameras put all of a degree's fraction into the seconds, so EXIF's may pass 60.
        if place and not denominator and (place > 2 or float(numerator) > 60):
            raise ValueError(part)
        degrees += float(numerator) / float(denominator or 1) / 60**place
    return -degrees if angle.is_negative else degrees


def text(raw: str | None) -> str | None:
    """Without padding. Bytes that are not UTF-8 arrive as surrogates, and are taken for Windows-1252."""
    if not raw:
        return None
    if not raw.isascii():
        data = raw.encode(errors="surrogateescape")
        try:
            raw = data.decode()
        except UnicodeDecodeError:
            raw = data.decode("cp1252", errors="replace")
    return raw.partition("\0")[0].strip() or None


def texts(raws: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(text, raws))))


def caption(written: str | None) -> str | None:
    """None for what cameras fill in by themselves."""
    return None if not written or _CAMERA_BOILERPLATE.fullmatch(written) else written


def camera(make: str | None, model: str | None, serial: str | None = None) -> str | None:
    """
    >>> camera("NIKON CORPORATION", "NIKON D70", "0012")
    'NIKON D70 #12'
    """
    if make and model and model.lower().startswith(make.split()[0].lower()):
        make = None
    serial = serial and serial.lstrip("0")
    return " ".join(filter(None, (make, model, serial and f"#{serial}"))) or None


def moment(*candidates: str | None) -> tuple[datetime | None, int | None]:
    """The first readable clock time, to the second, and its minutes east of UTC."""
    for written in candidates:
        if written and (found := _TIME.match(written)):
            year, month, day, hour, minute, second, zone = found.groups()
            try:
                clock = datetime(int(year), int(month), int(day), int(hour), int(minute), int(second or 0))
            except ValueError:
                continue
            if clock.year > 1800 and clock not in _UNSET_CLOCKS:
                return clock, _offset(zone) if zone else None
    return None, None


def _offset(zone: str) -> int | None:
    minutes = 0 if zone == "Z" else int(zone[1:3]) * 60 + int(zone[-2:])
    if minutes > MAX_OFFSET_MINUTES:
        return None
    return -minutes if zone[0] == "-" else minutes


def located(found: Position | None, method: str | None, written: Iterable[str | None]) -> Metadata:
    """A real position, our estimate if `GPSProcessingMethod` says so, or else a problem with `written`."""
    if found:
        return Metadata(estimate=found) if method and ESTIMATE_MARK in method else Metadata(position=found)
    parts = [part for part in written if part]
    if all(map(_is_blank, parts)):
        return NOTHING
    quoted = " ".join(parts)[:_LONGEST_QUOTE]
    return Metadata(problems=(f"holds what looks like a position, but cannot be used as one: {quoted!r}",))


class ProvenanceTags(NamedTuple):
    """What our own XMP properties say that we wrote."""

    position: Position | None = None
    city: str | None = None
    country: str | None = None
    copies: tuple[Position, ...] = ()
    """Earlier estimates that another program has copied to where we cannot change them."""


_NO_PROVENANCE = ProvenanceTags()


def position_text(latitude: float, longitude: float) -> str:
    return f"{latitude:.7f} {longitude:.7f}"


def read_provenance(xmp: Any) -> ProvenanceTags:
    def tag(name: str) -> str | None:
        return text(found.get(f"Xmp.wherefrom.{name}"))

    found = {datum.key(): datum.toString() for datum in xmp if datum.groupName() == "wherefrom"}
    if not found:
        return _NO_PROVENANCE
    copies = tuple(filter(None, map(_tagged_position, (tag("Copies") or "").split(";"))))
    return ProvenanceTags(_tagged_position(tag("Position") or ""), tag("City"), tag("Country"), copies)


def _tagged_position(tag: str) -> Position | None:
    latitude, _, longitude = tag.partition(" ")
    return position(latitude, longitude)


def with_provenance(provenance: ProvenanceTags, account: Metadata) -> Metadata:
    """Names that we filled in are no evidence, and an estimate that was moved is the user's position."""
    if provenance.city and account.city == provenance.city:
        account = account._replace(city=None)
    if provenance.country and account.country == provenance.country:
        account = account._replace(country=None)
    if ours := [*filter(None, [provenance.position]), *provenance.copies]:
        account = account._replace(provenance=tuple(position_text(*position) for position in ours))
        if found := account.position or account.estimate:
            is_ours = is_copy(found, ours)
            account = account._replace(
                position=None if is_ours else found, estimate=found if is_ours else None
            )
    return account


def copy_digests(copied: Metadata) -> str:
    return " ".join(_digest(copied, names) for names in _COPIED_GROUPS if getattr(copied, names[0]))


def without_copies(xmp: Any, account: Metadata) -> Metadata:
    """A value that is still as it was copied would hide a later edit of the photo."""
    digests = next((datum.toString().split() for datum in xmp if datum.key() == COPY_KEY), None)
    if not digests:
        return account
    unchanged = (name for names in _COPIED_GROUPS if _digest(account, names) in digests for name in names)
    return account._replace(**{name: getattr(NOTHING, name) for name in unchanged})


def _digest(account: Metadata, names: tuple[str, ...]) -> str:
    """Programs reorder a list as they save it."""
    values = (getattr(account, name) for name in names)
    text = "\n".join("\t".join(sorted(value)) if isinstance(value, tuple) else str(value) for value in values)
    return f"{names[0]}:{blake2b(text.encode(errors='replace'), digest_size=6).hexdigest()}"


@cache
def _person_pattern() -> re.Pattern[str]:
    from wherefrom.text.letters import PEOPLE_BRANCHES  # it loads Numba, which `undo` need not wait for

    return re.compile(rf"(?i)(?:{PEOPLE_BRANCHES}) *[|/](?:.*[|/])? *(.+)")


def as_tags(metadata: Metadata) -> list[str]:
    """A name that only a face gives away moves into a people branch.

    >>> as_tags(Metadata(keywords=("Paris", "Sofia", "People|Paris", "Oslo"), people=("Sofia",)))
    ['People|Sofia', 'People|Paris', 'Oslo']
    """
    in_branch = {
        found[1].casefold() for found in map(_person_pattern().fullmatch, metadata.keywords) if found
    }
    faces = {name.casefold() for name in metadata.people}
    keywords = (*metadata.keywords, SCREENSHOT) if metadata.is_screenshot else metadata.keywords
    return [
        f"People|{keyword}" if keyword.casefold() in faces else keyword
        for keyword in dict.fromkeys(keywords)
        if keyword.casefold() not in in_branch
    ]
