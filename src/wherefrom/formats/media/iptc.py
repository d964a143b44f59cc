"""IPTC, from exiv2."""

from typing import Any

from wherefrom.formats.media import values
from wherefrom.formats.media.record import NOTHING, Metadata

_RECORD = "Iptc.Application2."


def read_iptc(data: Any) -> Metadata:
    fields = [(datum.key().removeprefix(_RECORD), datum.toString()) for datum in data]
    if not fields:
        return NOTHING
    single = dict(fields)

    def text(name: str) -> str | None:
        return values.text(single.get(name))

    # exiv2 adds +00:00 to a time that has no zone.
    clock = f"{single.get('DateCreated')} {single.get('TimeCreated')}".removesuffix("+00:00")
    taken, utc_offset = values.moment(clock)
    return Metadata(
        title=text("ObjectName") or text("Headline"),
        description=values.caption(text("Caption")),
        location=text("SubLocation"),
        city=text("City"),
        state=text("ProvinceState"),
        country=text("CountryName") or text("CountryCode"),
        keywords=values.texts(value for name, value in fields if name == "Keywords"),
        taken=taken,
        utc_offset=utc_offset,
    )
