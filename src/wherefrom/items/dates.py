"""Dates and times, however they are written."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from wherefrom.items.columns import Problem, as_text, fill_unread, quoted, trimmed

MOMENT = pl.Datetime("us")
OFFSET = pl.Int16()
MAX_OFFSET_MINUTES = 15 * 60

_ISO = "%Y-%m-%d %H:%M:%S%.f"
_OTHER_USUAL_LAYOUTS = ("%Y-%m-%dT%H:%M:%S%.f", "%Y:%m:%d %H:%M:%S")
_MONTHS = (
    "jan|ene|gen",
    "feb|f[eé]v",
    "mar|mär|mrz",
    "apr|avr|abr",
    "may|mai|mag",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ao[uû]|ago",
    "sep|set",
    "oct|okt|ott",
    "nov",
    "d[eé]c|dez|dic",
)
_CLOCK = (
    r"(?:t|,?\s+(?:at\s+)?)(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d)(?<fraction>[.,]\d+)?)?"
    r"\s*(?:(?<half>[ap])\.?m\.?)?\s*(?<utc>z|utc|gmt)?\s*(?:(?<east>[-+]\d\d):?(?<east_minutes>\d\d)?)?"
)
_DATE = (
    r"^(?:[^\d\s]+,?\s+)??"  # a weekday
    r"(?<first>\d{1,4}|\p{L}{3,})(?:st|nd|rd|th)?(?<mark>[-:/.\s年])\s*(?:de\s)?"
    r"(?<middle>\d{1,2}|\p{L}{3,})(?:st|nd|rd|th)?[-:/.,\s月]+(?:de\s)?"
    rf"(?<last>\d{{1,4}})日?(?:{_CLOCK})?$"
)
# Zeros mean unset; a year or a month alone is too coarse to put photos in order.
_NO_MOMENT = r"^(?:[0\s:/.T-]+|\d{4}(?:-\d\d)?)$"
_ZONE = r"^(?<utc>z|utc|gmt)?\s*(?:(?<east>[-+]?\d\d?):?(?<east_minutes>\d\d)?)?$"
_WHOLE_MINUTES = r"^(?:[-+]?[1-9]\d{0,2}|0)$"
_SPREADSHEET_DAYS_TO_1970 = 25_569


@dataclass
class DateOrder:
    """What a column's dates have shown so far."""

    some_day_first: bool = False
    some_month_first: bool = False


@dataclass(frozen=True)
class Dates:
    """Times as the clock showed them, and their minutes east of UTC if any was written with a zone."""

    clock: pl.Series
    offsets: pl.Series | None = None

    def in_utc(self) -> pl.Series:
        if self.offsets is None:
            return self.clock
        return self.clock - (self.offsets.fill_null(0).cast(pl.Int64) * 60_000_000).cast(pl.Duration("us"))


def read_dates(cells: pl.Series, order: DateOrder) -> tuple[Dates, list[Problem]]:
    """The dates, and at most one problem for the whole column."""
    if cells.dtype == MOMENT:
        return Dates(cells), []
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        offsets = (cells.dt.base_utc_offset() + cells.dt.dst_offset()).dt.total_minutes().cast(OFFSET)
        return Dates(cells.dt.replace_time_zone(None).cast(MOMENT), offsets), []
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        return Dates(cells.cast(MOMENT)), []
    if cells.dtype.is_numeric() and (counted := _counted(cells)).null_count() == cells.null_count():
        return Dates(counted), []
    text = as_text(cells)
    moments = _parse(text, _ISO)
    for layout in _OTHER_USUAL_LAYOUTS:
        moments = fill_unread(moments, text, partial(_parse, layout=layout))
    moments = fill_unread(moments, text, _counted)
    if moments.null_count() == text.null_count():
        return Dates(moments), []
    rows = (moments.is_null() & text.is_not_null()).arg_true()
    rest = trimmed(text.gather(rows))
    read = _spelled_out(rest, order)
    failed = read["moment"].is_null() & ~rest.str.contains(_NO_MOMENT).fill_null(True)
    offsets = pl.Series(dtype=OFFSET).extend_constant(None, len(cells)).scatter(rows, read["offset"])
    dates = Dates(moments.scatter(rows, read["moment"]), offsets)
    if not failed.any():
        return dates, []
    first = failed.arg_true()[0]
    fault = "could be day/month or month/day" if read["ambiguous"][first] else "is not a readable date"
    message = (
        f"{cells.name} {quoted(rest[first])} {fault}; {failed.sum():,} of this column's dates left out. "
        "Write dates as 2019-05-31 14:30:00"
    )
    return dates, [Problem(rows[first], message)]


def read_clocks(cells: pl.Series) -> pl.DataFrame:
    """Times of day: `since_midnight`, `offset`, and whether the cell is `unreadable`."""
    if isinstance(cells.dtype, pl.Duration):
        cells = (cells.dt.total_seconds() / 86_400).alias(cells.name)
    if cells.dtype == pl.Time:
        cells = cells.dt.to_string("%H:%M:%S%.f")
    text = trimmed(cells).str.to_lowercase().str.replace(r"^(?:1899-12-3[01]|1900-01-01)[ t]", "")
    written = (
        text.str.replace(r"\s*(?:uhr|hrs?|h)$", "")
        .str.replace(r"^(\d\d?)(?:\.|\s?h\s?)(\d\d)(?:\.(\d\d))?(\s*[ap]\.?m\.?)?$", "$1:$2:$3$4")
        .str.replace(r"^(\d\d?)(\d\d)(\d\d)?$", "$1:$2:$3")
        .str.replace(r"^(\d\d?)\s*([ap]\.?m)", "$1:00 $2")
        .str.replace(r":(\s*(?:[ap].*)?)$", "$1")
    )
    read = _spelled_out("2000-01-01 " + written, DateOrder())
    # A spreadsheet counts in fractions of a day.
    fraction = pl.col("text").str.extract(r"^(0[.,]\d+)$").str.replace(",", ".").cast(pl.Float64)
    counted = ((fraction * 86_400).round() * 1e6).cast(pl.Int64).cast(pl.Duration("us"))
    since_midnight = pl.coalesce(counted, pl.col("moment") - pl.col("moment").dt.truncate("1d"))
    return read.with_columns(text=text).select(
        "offset",
        since_midnight=since_midnight,
        unreadable=since_midnight.is_null() & pl.col("text").is_not_null(),
    )


def with_clocks(dates: Dates, clocks: pl.DataFrame, cells: pl.Series) -> tuple[Dates, list[Problem]]:
    """The times of day added to the dates that have none, and at most one problem."""
    is_bare = (dates.clock == dates.clock.dt.truncate("1d")).fill_null(False)
    moments = (dates.clock + clocks["since_midnight"]).zip_with(is_bare, dates.clock).fill_null(dates.clock)
    offsets = clocks["offset"] if dates.offsets is None else dates.offsets.fill_null(clocks["offset"])
    failed = (clocks["unreadable"] & is_bare).arg_true()
    if failed.is_empty():
        return Dates(moments, offsets), []
    message = (
        f"{cells.name} {quoted(cells[failed[0]])} is not a time of day; {len(failed):,} of this column's "
        "left out. Write times as 14:30:00"
    )
    return Dates(moments, offsets), [Problem(failed[0], message)]


def read_offsets(cells: pl.Series) -> tuple[pl.Series, list[Problem]]:
    """Minutes east of UTC, from minutes (`120`) or a zone (`+02:00`), and at most one problem."""
    if cells.dtype == OFFSET:
        return cells, []
    text = trimmed(cells).str.to_lowercase().str.replace("−", "-", literal=True)
    parts = text.str.extract_groups(_ZONE).struct.unnest().with_columns(text=text)
    in_minutes = pl.col("text").str.contains(_WHOLE_MINUTES)
    minutes = pl.when(in_minutes).then(_whole("text")).otherwise(_zone_offset())
    # Every zone is a whole number of quarter hours, so 2 or -5 was meant as hours.
    usable = (minutes.abs() <= MAX_OFFSET_MINUTES) & (minutes % 15 == 0)
    offsets = parts.select(pl.when(usable).then(minutes).cast(OFFSET)).to_series()
    failed = (offsets.is_null() & text.is_not_null()).arg_true()
    if failed.is_empty():
        return offsets, []
    message = (
        f"{cells.name} {quoted(cells[failed[0]])} is not a time zone; {len(failed):,} of this column's "
        "left out. Write minutes east of UTC (120) or +02:00"
    )
    return offsets, [Problem(failed[0], message)]


def _parse(text: pl.Series, layout: str) -> pl.Series:
    moments = text.str.to_datetime(layout, time_unit="us", strict=False)
    # %Y also takes the 19 of 19-05-01, which is no year.
    return moments.set(~text.str.contains(r"^[12][0-9]{3}").fill_null(False), None)


def _spelled_out(text: pl.Series, order: DateOrder) -> pl.DataFrame:
    """Columns `moment`, `offset` and `ambiguous`."""
    parts = (
        text.str.to_lowercase()
        .str.replace(r"^((?:18|19|20)\d\d)(\d\d)(\d\d)[t_ ]?(\d\d)(\d\d)(\d\d)", "$1-$2-$3 $4:$5:$6")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")
        .str.replace("−", "-", literal=True)
        .str.extract_groups(_DATE)
        .struct.unnest()
    )
    first, middle, last = (_whole(part) for part in ("first", "middle", "last"))
    year_first = pl.col("first").str.contains(r"^\d{4}$")
    year_last = pl.col("last").str.len_bytes() == 4
    # One date such as 31/05/2019 settles the order for its column. Nobody puts the month first with dots.
    numeric = year_last & first.is_not_null() & middle.is_not_null()
    order.some_day_first |= parts.select((numeric & first.is_between(13, 31) & (middle <= 12)).any()).item()
    order.some_month_first |= parts.select((numeric & middle.is_between(13, 31) & (first <= 12)).any()).item()
    some_day_first, some_month_first = pl.lit(order.some_day_first), pl.lit(order.some_month_first)
    day_first = (
        pl.when(middle.is_null() | (first > 12) | (first == middle))
        .then(True)
        .when(first.is_null() | (middle > 12))
        .then(False)
        .when(some_day_first != some_month_first)
        .then(some_day_first)
        .when((pl.col("mark") == ".") & ~some_month_first)
        .then(True)
    )
    parts = parts.with_columns(day_first=day_first, one=_month("first"), two=_month("middle"))
    day = (
        pl.when(year_first)
        .then(pl.concat_str(first, "two", last, separator="-"))
        .when(year_last & pl.col("day_first"))
        .then(pl.concat_str(last, "two", first, separator="-"))
        .when(year_last & ~pl.col("day_first"))
        .then(pl.concat_str(last, "one", middle, separator="-"))
    )
    written = pl.concat_str(day, _clock(), separator=" ").str.to_datetime(_ISO, time_unit="us", strict=False)
    return parts.select(
        moment=written,
        offset=pl.when(written.is_not_null()).then(_zone_offset()),
        ambiguous=numeric & pl.col("day_first").is_null(),
    )


def _whole(part: str) -> pl.Expr:
    return pl.col(part).cast(pl.Int32, strict=False)


def _month(part: str) -> pl.Expr:
    named = (
        pl.when(pl.col(part).str.contains(f"^(?:{names})")).then(number)
        for number, names in enumerate(_MONTHS, 1)
    )
    return pl.coalesce(_whole(part), *named)


def _clock() -> pl.Expr:
    hour, half = _whole("hour").fill_null(0), pl.col("half")
    return pl.format(
        "{}:{}:{}{}",
        pl.when(half.is_null()).then(hour).otherwise(hour % 12 + (half == "p") * 12),
        pl.col("minute").fill_null("00"),
        pl.col("second").fill_null("00"),
        pl.col("fraction").str.replace(",", ".", literal=True).fill_null(""),
    )


def _zone_offset() -> pl.Expr:
    minutes = _whole("east").abs() * 60 + _whole("east_minutes").fill_null(0)
    signed = pl.when(pl.col("east").str.starts_with("-")).then(-minutes).otherwise(minutes)
    return pl.coalesce(signed, pl.when(pl.col("utc").is_not_null()).then(0)).cast(OFFSET)


def _counted(cells: pl.Series) -> pl.Series:
    """Spreadsheet days, or seconds or milliseconds since 1970: their plausible ranges do not overlap."""
    if cells.dtype == pl.String:
        cells = cells.str.replace(",", ".", literal=True)
    number = pl.first().cast(pl.Float64, strict=False)
    milliseconds = (
        pl.when(number.is_between(10_000, 80_000))
        .then(((number - _SPREADSHEET_DAYS_TO_1970) * 86_400).round() * 1000)
        .when(number.is_between(1e8, 5e9))
        .then(number * 1000)
        .when(number.is_between(1e11, 5e12))
        .then(number)
    )
    return cells.to_frame().select((milliseconds.round().cast(pl.Int64) * 1000).cast(MOMENT)).to_series()
