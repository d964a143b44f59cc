"""When each item was taken, as far as its time is evidence."""

from collections.abc import Sequence
from datetime import UTC, datetime

import polars as pl

from wherefrom.items import FILE_NAME
from wherefrom.items.name_dates import DAY, file_dates, folder_dates

IS_VIDEO = pl.col("path").str.contains(r"(?i)\.(?:mp4|mov|m4v|3gp|mts|m2ts|avi|mkv|webm|mpg|wmv)$")

_SCANNERS = (
    r"(?i)scan|noritsu|\bqss\b|frontier|\bsp-?(?:500|[123][05]00)\b|pakon|\bd-lab|plustek|opticfilm|reflecta"
    r"|pacific image|primefilm|microtek|mustek|umax|imacon|flextight|perfection|fastfoto|wolverine|silverfast"
    r"|photomyne|filmbox|\bnikon.* ls-?\d|\blide\b|pixma|officejet|deskjet|laserjet|\benvy\b|xerox|^brother"
    r"|\bcanon (?:m[gpxf]|t[sr])\d{3}|\bepson\b.*\b(?:gt|ff|ds|es|et|xp|wf|v)-?\d{2}|^(?:seiko )?epson$"
)
_SCAN_NAMES = (
    r"(?i)^(?:(?:photo|cam|ge)?scan(?:ned|nen|nt)?|numérisation|escaneo|scansione|fastfoto)(?:$|[^\p{L}])"
)
_MOST_IN_A_SECOND = 30  # shots, unless the seconds beside it have some too
_WIDEST_BURST = 200  # in file numbers
_WIDEST_GAP = 1000  # between the file numbers of two dated shots
_ZONES_APART = 14 * 3600


def _second(year: int, month: int = 1, day: int = 1, hour: int = 0) -> int:
    return int(datetime(year, month, day, hour, tzinfo=UTC).timestamp())


_IS_NAMED_SCAN = pl.col("stem").str.contains(_SCAN_NAMES)  # one or two may be of tickets, on the spot
_FIRST_SCANS = _second(1995)  # an earlier date on a scan was typed in
_EPOCHS = [_second(year) for year in (1904, 1970, 1980)]
_RESET, _ANDROID_DEFAULT = _second(2000), _second(2002, 12, 8, 12)

_START, _END, _ZONE = pl.col("start"), pl.col("end"), pl.col("zone")
# Some models of DJI and Insta360 stamp clips in UTC and others do not, but their names are in local time.
_IS_NAMED_BETTER = (
    pl.col("is_video")
    & _ZONE.is_null()
    & pl.col("stem").str.contains(r"^(?:DJI_20[1-3]\d{11}_|VID_20[1-3]\d{5}_\d{6}_\d\d_\d{3})")
).fill_null(False)
_DEVICE = ("owner", "camera")
_SERIES = ("owner", "directory", "prefix")


def capture_times(items: pl.DataFrame, *, scanners: Sequence[str] = ()) -> pl.DataFrame:
    """`taken`, `utc_offset` and `slack_seconds`, which is how far `taken` may be out either way.

    A time that is missing or stuck comes from the file's name, or else from its number and its folder's name.
    """
    times = items.select("taken", "utc_offset").with_columns(slack_seconds=pl.lit(0, pl.Int64))
    if all(items[name].null_count() == items.height for name in ("path", "folder", "camera")):
        return times
    files = _files(items, scanners)
    is_doubted = _START.is_null() | pl.col("is_scan") | _is_stuck(files) | _IS_NAMED_BETTER
    files = files.with_columns(is_doubted=is_doubted)
    if not files["is_doubted"].any():
        return times
    files = _redated(files)
    found = files.select(
        taken=pl.from_epoch((_START + _END) // 2).cast(times["taken"].dtype),
        utc_offset=_ZONE.cast(times["utc_offset"].dtype),
        slack_seconds=(_END - _START + 1).fill_null(0) // 2,
    )
    return pl.DataFrame(found[name].zip_with(files["is_doubted"], times[name]) for name in times.columns)


def device_names(items: pl.DataFrame) -> pl.Series:
    """What options are matched against: the camera, or else the file, as in `video GX01.MP4`."""
    file = pl.when(IS_VIDEO).then("video " + FILE_NAME).otherwise(FILE_NAME)
    return items.select(pl.coalesce("camera", file)).to_series()


def _files(items: pl.DataFrame, scanners: Sequence[str]) -> pl.DataFrame:
    path, folder = pl.col("path"), pl.col("folder")
    # A library's `folder` ends with the file's stem. A table's may be just a folder.
    has_stem = folder.str.contains("/", literal=True) & (
        path.is_null() | FILE_NAME.str.starts_with(folder.str.extract(r"([^/]*)$"))
    )
    is_stem = FILE_NAME.str.starts_with(folder + ".").fill_null(False)
    files = items.select(
        *_DEVICE,
        is_video=IS_VIDEO,
        start=pl.col("taken").dt.epoch("s"),
        zone=pl.col("utc_offset").cast(pl.Int64),
        stem=pl.coalesce(FILE_NAME.str.replace(r"\.\w{2,4}$", ""), folder.str.extract(r"([^/]+)$")),
        directory=pl.when(has_stem)
        .then(folder.str.replace(r"/[^/]*$", ""))
        .when(folder.is_not_null() & ~is_stem)
        .then(folder)
        .otherwise(path.str.extract(r"((?:[^/\\]+[/\\]){1,3})[^/\\]*$")),
    )
    cameras = items["camera"].drop_nulls().unique()
    is_scan = pl.col("camera").is_in(cameras.filter(cameras.str.contains(_SCANNERS)).implode())
    is_scan = is_scan.fill_null(_IS_NAMED_SCAN & (_IS_NAMED_SCAN.sum().over("owner") > 2))
    for part in scanners:
        is_scan |= pl.lit(device_names(items).str.to_lowercase().str.contains(part.lower(), literal=True))
    return files.with_row_index().with_columns(end=_START, is_scan=is_scan.fill_null(False))


def _numbered(files: pl.DataFrame) -> pl.DataFrame:
    """With the `prefix` and `number` of names such as `IMG_0042` and `DSC00042-edit (2)`."""
    parts = pl.col("stem").str.extract_groups(r"^(?<prefix>\D*)(?<number>[0-9]{3,7})(?:[-_ ~(.]\D*\d?\)?)?$")
    return files.with_columns(parts.struct.unnest()).with_columns(
        pl.col("prefix").str.to_lowercase(), pl.col("number").cast(pl.Int64)
    )


def _is_stuck(files: pl.DataFrame) -> pl.Series:
    has_camera, is_midnight = pl.col("camera").is_not_null(), _START % DAY == 0
    is_new_year = is_midnight & (pl.from_epoch("start").dt.ordinal_day() == 1)
    is_default = (
        pl.any_horizontal((_START - epoch).is_between(-DAY, DAY) for epoch in _EPOCHS[:2])
        | (_START == _ANDROID_DEFAULT)
        | has_camera & pl.any_horizontal((_START - day).is_between(0, DAY) for day in (_EPOCHS[2], _RESET))
        | has_camera & is_new_year & ~is_midnight.all().over("owner")
    )
    stuck = files.select(is_default.fill_null(False)).to_series()
    key = [*_DEVICE, "start"]
    is_known = has_camera | pl.col("stem").is_not_null()
    dated = files.filter(_START.is_not_null(), is_known, ~pl.col("is_scan"))
    shared = dated.filter(pl.len().over(key) > 1)
    if shared.is_empty():
        return stuck
    shared = _numbered(shared).hstack(file_dates(shared["stem"]).select(first="start", last="end"))
    stem, first = pl.col("stem"), pl.col("first")
    differs = (first > _START + DAY) | (pl.col("last") < _START - DAY)
    seconds = shared.group_by(key).agg(
        "index",
        shots=stem.drop_nulls().n_unique() + stem.null_count(),
        numbers=pl.col("number").drop_nulls().n_unique(),
        span=pl.col("number").max() - pl.col("number").min(),
        others=first.filter(differs).n_unique(),
        agreeing=first.filter(~differs).n_unique(),
    )
    # A table of bare dates or minutes has many rows at each. So has a burst, but with neighbours.
    around = (
        dated.select(key)
        .unique()
        .sort(key)
        .with_columns(
            is_coarse=((_START % 60 == 0).mean().over(_DEVICE) > 0.9) & (pl.len().over(_DEVICE) > 1),
            gap=pl.min_horizontal(_START.diff().over(_DEVICE), -_START.diff(-1).over(_DEVICE)),
        )
    )
    is_crowded = (pl.col("shots") > _MOST_IN_A_SECOND) & (pl.col("gap").fill_null(DAY) > 2)
    is_spread = (pl.col("numbers") > 2) & (pl.col("span") > _WIDEST_BURST) & has_camera
    is_belied = pl.col("others") > 2 * pl.col("agreeing") + 1
    seconds = seconds.join(around, key, nulls_equal=True).filter(
        is_belied
        | (is_crowded | is_spread) & ~pl.col("is_coarse") & (~is_midnight | has_camera & is_new_year)
    )
    return stuck | files["index"].is_in(seconds["index"].explode().implode())


def _redated(files: pl.DataFrame) -> pl.DataFrame:
    """With the best interval that is left for each doubted file."""
    doubted = files.filter("is_doubted")
    is_scan, is_typed = (
        pl.col("is_scan"),
        pl.col("is_scan") & (_START < _FIRST_SCANS) & ~_START.is_in(_EPOCHS),
    )
    named = file_dates(doubted["stem"])
    is_named = ~(is_scan | _IS_NAMED_SCAN) | (named["start"] < _FIRST_SCANS)
    doubted = doubted.with_columns(
        start=pl.when(is_typed).then(_START // DAY * DAY).when(is_named).then(named["start"]),
        end=pl.when(is_typed).then(_START // DAY * DAY + DAY).when(is_named).then(named["end"]),
        zone=pl.when(~is_scan).then(named["zone"].cast(pl.Int64)),
    )
    files = pl.concat([files.filter(~pl.col("is_doubted")), doubted]).sort("index")
    if not doubted["start"].null_count():
        return files
    files = _between_numbers(files)
    folder = folder_dates(files.select(pl.when(_START.is_null()).then("directory")).to_series())
    return files.with_columns(_START.fill_null(folder["start"]), _END.fill_null(folder["end"]))


def _between_numbers(files: pl.DataFrame) -> pl.DataFrame:
    """An undated file was taken between the dated ones on either side of its number."""
    usable = files.filter(~pl.col("is_scan"), pl.col("stem").is_not_null())
    usable = _numbered(usable.filter(_START.is_null().any().over("owner", "directory"))).drop_nulls("number")
    usable = usable.with_columns(series=pl.struct(_SERIES).hash()).sort("number")
    undated = usable.filter(_START.is_null()).select("index", "series", "number", "camera")
    # A number that two shots have, as when two cameras share a folder, tells nothing.
    dated = (
        usable.drop_nulls("start")
        .group_by("series", "number")
        .agg(
            _START.min(),
            _END.max(),
            _ZONE.min(),
            by=pl.col("camera").min(),
            spread=_START.max() - _START.min(),
        )
        .filter(pl.col("spread") < 60)
        .with_columns(at="number")
        .sort("number")
    )
    if undated.is_empty() or dated.is_empty():
        return files
    pairs = undated.join_asof(dated, on="number", by="series", check_sortedness=False).join_asof(
        dated, on="number", by="series", strategy="forward", suffix="_next", check_sortedness=False
    )
    next_zone, by = pl.col("zone_next"), pl.col("by")
    # Beside a time in UTC, one with no zone could be in any.
    is_unsure = (_ZONE.is_null() != next_zone.is_null()) & (pl.coalesce(_ZONE, next_zone) == 0)
    wider = is_unsure.fill_null(False).cast(pl.Int64) * _ZONES_APART
    pairs = pairs.filter(
        pl.col("at_next") - pl.col("at") <= _WIDEST_GAP,
        (by == pl.col("by_next")).fill_null(True),
        (by == pl.col("camera")).fill_null(True),
    ).select(
        "index",
        start=_START - wider,
        end=pl.col("end_next") + 60 * (_ZONE - next_zone).fill_null(0) + wider,
        zone=pl.when(next_zone.is_not_null()).then(_ZONE),
    )
    return files.update(pairs.filter(_START <= _END), on="index")
