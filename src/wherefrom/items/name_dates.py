"""The dates and times in the names of files and folders, as intervals in seconds."""

import polars as pl

DAY = 86_400

_YEAR, _MONTH, _DAY = r"(?<y>19\d\d|20[0-3]\d)", r"(?<m>0[1-9]|1[0-2])", r"(?<d>0[1-9]|[12]\d|3[01])"
_LOOSE_MONTH, _LOOSE_DAY = r"(?<m>1[0-2]|0?[1-9])", r"(?<d>[12]\d|3[01]|0?[1-9])"
_START, _END = r"(?:^|[^0-9])", r"(?:$|[^0-9])"
_MONTH_NAMES = (
    "jan january januar jänner janvier enero gennaio janeiro januari",
    "feb february februar février fevrier febrero febbraio fevereiro februari",
    "mar march märz maerz mars marzo março maart",
    "apr april avril abril aprile",
    "may mai mayo maggio maio mei maj",
    "jun june juni juin junio giugno junho",
    "jul july juli juillet julio luglio julho",
    "aug august août aout agosto augustus augusti",
    "sep sept september septembre septiembre settembre setembro",
    "oct october okt oktober octobre octubre ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember décembre decembre diciembre dicembre dezembro",
)
_MONTHS = {name: str(at + 1) for at, names in enumerate(_MONTH_NAMES) for name in names.split()}
_NAMED = f"(?<m>{'|'.join(_MONTHS)})"
_GAP = r"(?: de |[-,. ]{0,3})"
_CLOCK = (
    r"(?:[-., t]{0,3}| [\p{L}. ]{1,7} )(?<h>[01]\d|2[0-3]|\d)[-.:h ]?(?<min>[0-5]\d)[-.:m ]?(?<s>[0-5]\d)"
    r"(?:\d{2,3})?(?:\s?(?<half>[ap])\.?\s?m\b)?"
)
_NUMERIC = (
    rf"{_START}{_YEAR}[-./ ]{_MONTH}[-./ ]{_DAY}",
    rf"{_START}(?<y>199\d|20[0-3]\d){_MONTH}{_DAY}",
    rf"^{_YEAR} {_MONTH}{_DAY}",  # dashcams
    rf"(?:@){_DAY}-{_MONTH}-{_YEAR}",  # Telegram's export
    rf"{_START}{_LOOSE_DAY}\.{_LOOSE_MONTH}\.{_YEAR}",
)
# One digit is an hour only before a mark: 12345 is a counter.
_SECONDS = [date + _CLOCK.replace(r"|\d)", r"|\d\b)") + _END for date in _NUMERIC]
_DAYS = [
    *(date + _END for date in _NUMERIC),
    rf"{_START}{_YEAR}[-.年년] ?{_LOOSE_MONTH}[-.月월] ?{_LOOSE_DAY}{_END}",
    rf"\b{_YEAR}/(?:\d{{4}}-)?{_MONTH}-?{_DAY}(?:$|[ /])",
    rf"\b(?<d>1[3-9]|2\d|3[01])-{_LOOSE_MONTH}-{_YEAR}\b",
    rf"\b{_LOOSE_MONTH}[-.](?<d>1[3-9]|2\d|3[01])[-.]{_YEAR}\b",
    rf"(?:^|/|, ){_LOOSE_DAY}(?:st|nd|rd|th|er)?{_GAP}{_NAMED}{_GAP}{_YEAR}\b",
    rf"\b{_NAMED} {_LOOSE_DAY}(?:st|nd|rd|th)?,? {_YEAR}\b",
]
_NAMED_MONTH = rf"\b{_NAMED}{_GAP}{_YEAR}\b"
_FOLDER_MONTHS = [
    _NAMED_MONTH,
    rf"\b{_YEAR}[-.]{_MONTH}(?:$|[^0-9\p{{L}}])",
    rf"\b{_YEAR}[/ ]{_MONTH}(?:$|/)",
    rf"\b{_YEAR}[-./ ]+(?:\d\d[-. ]*)?{_NAMED}\b",
    rf"{_START}{_YEAR}[年년] ?{_LOOSE_MONTH}[月월]",
    rf"(?:^|[ /]){_MONTH}[-.]{_YEAR}\b",
]
_BARE_YEAR = rf"(?:^|[ /(\[]|\p{{L}}{{4}}-?|\d-){_YEAR}(?:$|[-,./)\] 年])"
# Ranges that end with less than a whole date: `2019-06-03 to 10` and `2019-06-28..07-04`.
_UNTIL = r"(?: ?(?:-|~|\.\.|to|bis|au) ?)"
_TO_DAY = rf"(\d{{4}}-\d\d)-\d\d{_UNTIL}(\d\d(?:$|[ /]))"
_TO_MONTH = rf"(\d{{4}})-\d\d-\d\d{_UNTIL}(\d\d-\d\d(?:$|[ /]))"
_COUNTED = r"\b(?:img|dsc[fn]?|pict?|roll|film|box|room|no|nr|batch|order|job|flight)[-. #]*\d{4}\b"
# A folder like these is named for the day on which it was filled.
_OF_COPYING = (
    r"[^/]*\b(?:back ?ups?|sicherung|sauvegarde|(?:ex|im)port(?:s|ed)?|takeout|downloads?|scanned|recovered"
    r"|lightroom|photoshop|scans?(?: \d{4}-|[- ]20))[^/]*"
)
# Hashes, UUIDs, and the ids of Flickr and Facebook.
_IS_ID = r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-|^[0-9a-f]{20,}|^\d+ [0-9a-f]{10}(?: \w)?$|\d{6} [no]$"
_IS_UTC = r"^pxl \d{8} \d{9}|^\d{8} \d{9} ios|\d{8}t\d{6}z"
_EPOCH = r"^(?:fb img|fb vid|mmexport|wx camera|micromsg\.) ?(1\d{9})\d{3}(?:$|\D)"


def file_dates(stems: pl.Series) -> pl.DataFrame:
    """`start`, `end` and `zone` for each name. They are the same second where it holds a time."""
    text = _plain(stems)
    text = text.set(text.str.contains(_IS_ID).fill_null(False), None)
    found = _first(text, [(_SECONDS, "0s"), (_DAYS, "1d"), ([_NAMED_MONTH], "1mo")])
    epoch = text.str.extract(_EPOCH).cast(pl.Int64, strict=False)
    is_utc = epoch.is_not_null() | text.str.contains(_IS_UTC)
    return found.select(
        pl.coalesce(epoch, "start").alias("start"), end=pl.coalesce(epoch, "end")
    ).with_columns(zone=pl.when(is_utc, pl.col("start") == pl.col("end")).then(0))


def folder_dates(folders: pl.Series) -> pl.DataFrame:
    """`start` and `end`, from the innermost folder with a year. Two dates in its name are a range."""
    distinct = folders.unique()
    text = _plain(distinct).str.replace_all(_OF_COPYING, "").str.replace_all(_COUNTED, "")
    text = text.str.extract(r"^(?:.*/)?((?:[^/]*[^/0-9])?(?:19\d\d|20[0-3]\d)(?:\d{4})?(?:\D.*)?)$")
    forms = [(_DAYS, "1d"), (_FOLDER_MONTHS, "1mo"), ([_BARE_YEAR], "1y")]
    first = _first(text, forms)
    last = _first(text.str.extract(r"\d{4}.*?[^0-9]((?:19|20)\d\d(?:\d{4})?(?:\D.*)?)$"), forms)
    short = _first(text.str.replace(_TO_DAY, "$1-$2").str.replace(_TO_MONTH, "$1-$2"), forms)
    spans = first.with_columns(folder=distinct, end=pl.max_horizontal("end", last["end"], short["end"]))
    rows = folders.to_frame("folder").join(spans.drop_nulls(), "folder", "left", maintain_order="left")
    return rows.select("start", "end")


def _plain(names: pl.Series) -> pl.Series:
    return names.str.to_lowercase().str.replace_many(["_", "\\"], [" ", "/"])


def _first(text: pl.Series, forms: list[tuple[list[str], str]]) -> pl.DataFrame:
    """By the first pattern that gives a real date. Each list comes with the length of its dates."""
    left = text.to_frame("text").with_row_index().filter(pl.col("text").str.contains(r"(?:19|20)\d\d"))
    start, end = (pl.Series(name, [None], pl.Int64).new_from_index(0, len(text)) for name in ("start", "end"))
    for patterns, length in forms:
        for pattern in patterns:
            matching = left.filter(left["text"].str.contains(pattern)) if left.height else left
            if matching.is_empty():
                continue
            moment = _moments(matching["text"].str.extract_groups(pattern).struct.unnest())
            start.scatter(matching["index"], moment.dt.epoch("s"))
            end.scatter(matching["index"], moment.dt.offset_by(length).dt.epoch("s"))
            left = left.filter(start.gather(left["index"]).is_null())
    return pl.DataFrame([start, end])


def _moments(parts: pl.DataFrame) -> pl.Series:
    def part(name: str, default: str) -> pl.Expr:
        return pl.col(name) if name in parts.columns else pl.lit(default)

    hour, half = part("h", "0").cast(pl.Int64, strict=False), part("half", "")
    hour = pl.when(half == "p").then(hour % 12 + 12).when(half == "a").then(hour % 12).otherwise(hour)
    fields = "y", part("m", "1").replace(_MONTHS), part("d", "1"), hour, part("min", "0"), part("s", "0")
    written = parts.select(pl.concat_str(fields, separator=" ")).to_series()
    return written.str.to_datetime("%Y %m %d %H %M %S", strict=False)
