"""A copy, in XMP, of what `write` put into a file: it tells our values from the user's later corrections."""

from typing import Any, NamedTuple

from wherefrom.formats.media import values
from wherefrom.formats.media.record import Metadata, Position, is_copy

MARKS_NAMESPACE = "urn:wherefrom:estimate:1/"


class Marks(NamedTuple):
    position: Position | None = None
    city: str | None = None
    country: str | None = None
    copies: tuple[Position, ...] = ()
    """Earlier estimates that another program has copied to where we cannot change them."""


_NO_MARKS = Marks()


def position_mark(latitude: float, longitude: float) -> str:
    return f"{latitude:.7f} {longitude:.7f}"


def read_marks(xmp: Any) -> Marks:
    def text(name: str) -> str | None:
        return values.text(found.get(f"Xmp.wherefrom.{name}"))

    found = {datum.key(): datum.toString() for datum in xmp if datum.groupName() == "wherefrom"}
    if not found:
        return _NO_MARKS
    copies = tuple(filter(None, map(_position, (text("Copies") or "").split(";"))))
    return Marks(_position(text("Position") or ""), text("City"), text("Country"), copies)


def _position(mark: str) -> Position | None:
    latitude, _, longitude = mark.partition(" ")
    return values.position(latitude, longitude)


def heeding(marks: Marks, account: Metadata) -> Metadata:
    """Names that we filled in are no evidence, and an estimate that was moved is the user's position."""
    if marks.city and account.city == marks.city:
        account = account._replace(city=None)
    if marks.country and account.country == marks.country:
        account = account._replace(country=None)
    if ours := [*filter(None, [marks.position]), *marks.copies]:
        account = account._replace(marks=tuple(position_mark(*position) for position in ours))
        if found := account.position or account.estimate:
            is_ours = is_copy(found, ours)
            account = account._replace(
                position=None if is_ours else found, estimate=found if is_ours else None
            )
    return account
