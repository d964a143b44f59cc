"""What is known of one photo or video, and how several accounts of it become one."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple, TypeAlias

Position: TypeAlias = tuple[float, float]
"""Latitude and longitude."""

ESTIMATE_MARK = "wherefrom estimate"
"""The `GPSProcessingMethod` of a position that we wrote."""

_SAME_DEGREES = 2e-5  # about 2 m: programs round a position as they copy it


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
    marks: tuple[str, ...] = ()
    """The positions that its XMP records as ours, each as `latitude longitude`."""

    @property
    def our_positions(self) -> tuple[Position, ...]:
        """Whatever else equals one of them is a copy of our estimate."""
        marked = {(float(north), float(east)) for north, east in map(str.split, self.marks)}
        return tuple(sorted(marked | {self.estimate} if self.estimate else marked))


NOTHING = Metadata()


def merged(accounts: Sequence[Metadata]) -> Metadata:
    """Lists are joined. Otherwise the first to know wins, so put edits before what the camera wrote."""
    accounts = [account for account in accounts if account != NOTHING]
    if len(accounts) < 2:
        return accounts[0] if accounts else NOTHING
    *texts, keywords, people, _, _, cameras, positions, estimates, _, screenshots, problems, marks = zip(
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
        keywords=_joined(keywords),
        people=_joined(people),
        taken=taken,
        utc_offset=_zone([account.utc_offset for account in timed if account.taken == taken]),
        camera=max(filter(None, cameras), key=len, default=None),  # the one with a serial number
        position=next(real, None),
        estimate=next(filter(None, estimates), None),
        is_time_fallback=timed[0].is_time_fallback,
        is_screenshot=any(screenshots),
        problems=_joined(problems),
        marks=_joined(marks),
    )


def _joined(lists: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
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
