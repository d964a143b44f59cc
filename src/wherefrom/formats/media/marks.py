"""A copy, in XMP, of what `write` put into a file: it tells our values from the user's later corrections."""

from typing import Any, NamedTuple

from wherefrom.formats.media import values
from wherefrom.formats.media.record import Metadata, Position, is_copy

MARKS_NAMESPACE = "urn:wherefrom:estimate:1/"


class Marks(NamedTuple):
    position: Position | None = None
    city: str | None = None
    country: str | None = None


_NO_MARKS = Marks()


def position_mark(latitude: float, longitude: float) -> str:
    return f"{latitude:.7f} {longitude:.7f}"


def read_marks(xmp: Any) -> Marks:
    def text(name: str) -> str | None:
        return values.text(found.get(f"Xmp.wherefrom.{name}"))

    found = {datum.key(): datum.toString() for datum in xmp if datum.groupName() == "wherefrom"}
    if not found:
        return _NO_MARKS
    latitude, _, longitude = (text("Position") or "").partition(" ")
    return Marks(values.position(latitude, longitude), text("City"), text("Country"))


def heeding(marks: Marks, account: Metadata) -> Metadata:
    """Names that we filled in are no evidence, and an estimate that was moved is the user's position."""
    if marks.city and account.city == marks.city:
        account = account._replace(city=None)
    if marks.country and account.country == marks.country:
        account = account._replace(country=None)
    if marks.position and account.estimate and not is_copy(account.estimate, [marks.position]):
        account = account._replace(position=account.estimate, estimate=None)
    return account
