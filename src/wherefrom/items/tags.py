"""Cells of tags as lists, and finding and stripping what spells out a position."""

import re
from dataclasses import dataclass

import polars as pl

from wherefrom.errors import InputError
from wherefrom.items.columns import as_text, present
from wherefrom.items.coordinates import POSITION_HINT, without_positions
from wherefrom.text.letters import PEOPLE_BRANCHES

TAGS = pl.List(pl.String)
NO_TAGS = pl.lit([], TAGS)

_CELL = pl.col("cell")
_TAG = pl.element()
_ENTITY = r"&#?\w+;"
_GEO_WITH_COMMA = r"geo:(?:lat|lon|long)=-?\d+,\d+"
_BARE = _CELL.str.replace_all(rf'"[^"]*"|{_ENTITY}|{_GEO_WITH_COMMA}', "")
_BARS_ALONE = r"^[^,;]*\|[^,;]*$"
_LISTED = r"""^\s*\[\s*(?:["'\d].*)?\]\s*$|^\s*\[[^\[\]]*\]\s*$"""
_LIST_ITEM = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,\[\]][^,\[\]]*"""
_TREE = (
    rf"(?i)^\s*(?:{PEOPLE_BRANCHES}|places?|locations?|events?|subjects?|what|where|darktable|orte|lieux"
    r"|lugares|luoghi)\s*[|/]"
)
_FLICKR_STYLE = r'^[^,;|"]*(?:\s"[^"]+"|"[^"]+"\s)(?:[^,;|"]|"[^"]+")*$|^\s*#[^\s,;|]+(?:\s+#[^\s,;|]+)+\s*$'
_NEEDS_CARE = r'["\[|;]|geo:'
_HIDES_ITS_STYLE = re.compile(r'["\[|#]|geo:|&[^\s,;&]+;')
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "bar": "|", "space": " ", "tab": "\t"}
_FEWEST_CELLS_TO_JUDGE = 5

_LISTS = ("machine_tags", "tags")
_PROSE = ("title", "description")
_SEARCHED_COLUMNS = _LISTS + _PROSE
# The columns that may spell out coordinates or an offset, the most trusted first.
WORDED_COLUMNS = ("location", "verbatim_location", "title", "folder", "tags", "machine_tags", "description")
TAG_GAP = "\x1f"
_FEW_ROWS = 20  # which Python searches sooner than Polars starts
_POSITION_HINTS = [f"geo{mark}{axis}" for mark in ("", ":", "_") for axis in ("lat", "lon")]
_NUMBER = r"[-+−]?[0-9]+(?:\.[0-9]+)?"
_LATITUDE = r"geo[:_]?lat(?:itude)?"
_LONGITUDE = r"geo[:_]?lon(?:g|gitude)?"
# Looser than what is read: Flickr's cleaned `geolat3871` has lost its point, yet gives the answer away.
_ANY_POSITION_TAG = rf"(?i)\b(?:{_LATITUDE}|{_LONGITUDE})\s*[=:]?\s*{_NUMBER}(?:,[0-9]+\b)?[nsew]?"


@dataclass
class TagStyle:
    """How a column separates its tags. The first cells that show it settle it for all later ones."""

    separator: str | None = None
    bars: bool = False
    """Whether bars separate in a cell that has neither commas nor semicolons."""


def read_tags(cells: pl.Series, separator: str | None, style: TagStyle | None = None) -> pl.Series:
    """A list of tags for each cell, never null. Without a `separator`, the column's own is found."""
    if separator == "":
        raise InputError("The tag separator is empty. Give a character such as ',' or ';'.")
    if isinstance(cells.dtype, pl.List | pl.Array):
        return _from_lists(cells)
    frame = as_text(cells).to_frame("cell")
    if separator is not None:
        return frame.select(_unless_listed(_split(_SEPARATOR_NAMES.get(separator, separator)))).to_series()
    needs_care = bool(frame.to_series().str.contains(_NEEDS_CARE).any())
    style = style or TagStyle()
    if style.separator is None:
        style.separator, style.bars = _find_style(frame, needs_care=needs_care)
    if needs_care or style.separator == ";":
        return frame.select(_unless_listed(_split_in_style(style))).to_series()
    return frame.select(_SPLIT_AT_SPACES if style.separator == " " else _SPLIT_AT_COMMAS).to_series()


def read_tags_apart(cells: pl.Series) -> pl.Series:
    """What `read_tags` makes of each text as a column of its own, in few passes."""
    separators = [_plain_separator(cell or "") for cell in cells]
    runs: list[tuple[str | None, list[int]]] = [
        (mark, [row for row, separator in enumerate(separators) if separator == mark]) for mark in ",;"
    ]
    runs += [(None, [row]) for row, separator in enumerate(separators) if separator is None]
    read = [read_tags(cells.gather(rows), None, TagStyle(mark)) for mark, rows in runs if rows]
    return pl.concat(read).gather(pl.Series([row for _, rows in runs for row in rows]).arg_sort())


def _plain_separator(cell: str) -> str | None:
    """The style of a lone cell, where it shows at a glance."""
    if _HIDES_ITS_STYLE.search(cell):
        return None
    return ";" if ";" in cell else ","


def _from_lists(cells: pl.Series) -> pl.Series:
    if cells.dtype != TAGS:
        as_text(cells.head(1))  # refuses lists of records
        cells = cells.cast(TAGS)
    # Looking is several times quicker than dropping.
    if any(chunk.explode(empty_as_null=False, keep_nulls=False).has_nulls() for chunk in cells.get_chunks()):
        cells = cells.list.drop_nulls()
    return cells.fill_null(NO_TAGS) if cells.has_nulls() else cells


def _tidy(tags: pl.Expr) -> pl.Expr:
    return tags.list.eval(present(_TAG.str.strip_chars())).list.drop_nulls().fill_null(NO_TAGS)


def _split(separator: str) -> pl.Expr:
    """Split, but not inside a quoted phrase, an HTML entity or the decimal comma of a geo: tag."""
    if len(separator) > 1:
        return _CELL.str.split(separator)
    mark = r"\s" if separator == " " else rf"\x{{{ord(separator):x}}}"
    phrase = '"[^"]*"' if separator == " " else r'\s*"[^"]*"'
    tag = rf"(?:{phrase}|{_GEO_WITH_COMMA}|{_ENTITY}|[^{mark}])(?:{_GEO_WITH_COMMA}|{_ENTITY}|[^{mark}])*"
    return _CELL.str.extract_all(tag).list.eval(_TAG.str.replace(r'^\s*"([^"]*)"\s*$', "$1"))


def _unless_listed(tags: pl.Expr) -> pl.Expr:
    """Cells written as a JSON or Python list are read as one, whatever the separator."""
    python = _TAG.str.replace(r"(?s)^'(.*)'$", "$1").str.replace_all(r"\\(['\\])", "$1")
    item = pl.when(_TAG.str.starts_with('"')).then(_TAG.str.json_path_match("$")).otherwise(python)
    listed = pl.when(_CELL.str.contains(f"(?s){_LISTED}")).then(_CELL)
    return _tidy(pl.coalesce(listed.str.extract_all(_LIST_ITEM).list.eval(item), tags))


def _split_in_style(style: TagStyle) -> pl.Expr:
    tags = _split(style.separator or ",")
    if not style.bars:
        return tags
    barred = _BARE.str.contains(_BARS_ALONE)
    return pl.when(barred & ~_CELL.str.contains(_TREE)).then(_split("|")).otherwise(tags)


def _find_style(frame: pl.DataFrame, *, needs_care: bool) -> tuple[str | None, bool]:
    """No separator when no cell shows one."""
    if _is_flickr_style(frame):
        return " ", False
    bare = frame.select(_BARE if needs_care else _CELL).to_series()
    commas, semicolons, bars_alone = (bare.str.contains(mark).sum() for mark in (",", ";", _BARS_ALONE))
    if not (commas or semicolons or bars_alone):
        return None, False
    # Commas also occur inside tags (`Paris, Texas; bridge`), so semicolons need not outnumber them.
    return ";" if semicolons and 2 * semicolons >= commas else ",", bars_alone > max(commas, semicolons)


def _is_flickr_style(frame: pl.DataFrame) -> bool:
    """Spaces separate only on clear signs: quoted phrases, hashtags, or long runs of lower-case words."""
    cells = frame.to_series()
    filled = cells.len() - cells.null_count()
    if 10 * cells.str.contains(r'^[^"]*[,;|]').sum() > filled:
        return False
    if 50 * cells.str.contains(_FLICKR_STYLE).sum() > filled:
        return True
    if filled < _FEWEST_CELLS_TO_JUDGE:
        return False
    long_runs = cells.str.contains(r"\S+(?: \S+){4}").sum()
    return 3 * long_runs >= filled and 20 * cells.str.contains(r"\p{Lu}").sum() <= filled


_SPLIT_AT_COMMAS = _tidy(_CELL.str.split(","))
_SPLIT_AT_SPACES = _tidy(_CELL.str.split(" "))


def might_have_position_tags(text: str) -> bool:
    lowered = text.lower()
    return any(hint in lowered for hint in _POSITION_HINTS)


def strip_position_tags(items: pl.DataFrame) -> pl.DataFrame:
    """The items without tags such as `geo:lat=38.71`, and without coordinates in any text."""
    items = items.with_columns(coordinates=pl.lit(None, pl.String))
    for name, rows in rows_with(items, f"(?i-u:geo[:_]?l(?:at|on))|{POSITION_HINT}").items():
        few = items.get_column(name).gather(rows)
        rest = _stripped(few)
        texts = rest.to_frame().select(_text(name, TAG_GAP)).to_series()
        at = texts.str.contains(POSITION_HINT).arg_true()
        bare = pl.Series(name, [without_positions(text) for text in texts.gather(at)], pl.String)
        if name in _LISTS:
            bare = _stripped(bare.str.split(TAG_GAP))
        rest = _replaced(rest, at, bare)
        if not rest.equals(few):
            items = items.with_columns(_replaced(items.get_column(name), rows, rest))
    return items


def rows_with(items: pl.DataFrame, pattern: str) -> dict[str, pl.Series]:
    """For each of `WORDED_COLUMNS` in which the pattern is found, the rows."""
    filled = [name for name in WORDED_COLUMNS if items.get_column(name).null_count() < items.height]
    found = items.select(_text(name, TAG_GAP).str.contains(pattern) for name in filled)
    return {cells.name: cells.arg_true() for cells in found if cells.any()}


def texts_with(items: pl.DataFrame, pattern: str) -> list[tuple[int, str, str]]:
    """The row, column and text of each cell in which the pattern is found, by `WORDED_COLUMNS`."""
    if items.height > _FEW_ROWS:
        return [
            (row, name, _joined(cell))
            for name, rows in rows_with(items, pattern).items()
            for row, cell in zip(rows, items.get_column(name).gather(rows).to_list(), strict=True)
        ]
    return [
        (row, name, _joined(cell))
        for name in WORDED_COLUMNS
        for row, cell in enumerate(items.get_column(name).to_list())
        if cell and re.search(pattern, _joined(cell))
    ]


def _joined(cell: str | list[str]) -> str:
    return cell if isinstance(cell, str) else TAG_GAP.join(cell)


def apply_position_tags(items: pl.DataFrame) -> pl.DataFrame:
    """The items without position tags, and with the position that they gave where there was none."""
    # Patterns are slow and these tags are rare, so a plain search picks the rows to look at.
    hinted = (
        _text(name).str.contains_any(_POSITION_HINTS, ascii_case_insensitive=True)
        for name in _SEARCHED_COLUMNS
    )
    rows = items.select(pl.any_horizontal(hinted)).to_series().arg_true()
    if rows.is_empty():
        return items
    few = _with_tagged_positions(items.select(*_SEARCHED_COLUMNS, "latitude", "longitude")[rows])
    few = few.with_columns(_stripped(few.get_column(name)) for name in _SEARCHED_COLUMNS)
    return items.with_columns(_replaced(items.get_column(new.name), rows, new) for new in few)


def _replaced(cells: pl.Series, rows: pl.Series, new: pl.Series) -> pl.Series:
    """Lists cannot be scattered into, so this gathers from the old cells followed by the new."""
    if rows.is_empty():
        return cells
    order = pl.int_range(len(cells), eager=True)
    order.scatter(rows, pl.int_range(len(cells), len(cells) + len(rows), eager=True))
    return pl.concat([cells, new]).gather(order)


def _with_tagged_positions(items: pl.DataFrame) -> pl.DataFrame:
    latitude, longitude = _coordinate(_LATITUDE), _coordinate(_LONGITUDE)
    usable = (latitude.abs() <= 90) & (longitude.abs() <= 180) & ((latitude != 0) | (longitude != 0))
    return items.with_columns(
        pl.col("latitude").fill_null(pl.when(usable).then(latitude)),
        pl.col("longitude").fill_null(pl.when(usable).then(longitude)),
    )


def _coordinate(axis: str) -> pl.Expr:
    # Nothing may cling to the number: `38.71S` is not 38.71, nor 38.
    pattern = rf"(?i)\b{axis}\s*[=:]\s*({_NUMBER})(?:$|[^\w.]|\.\B)"
    number = pl.coalesce(_text(name).str.extract(pattern) for name in _SEARCHED_COLUMNS)
    return number.str.replace("−", "-", literal=True).cast(pl.Float64, strict=False)


def _stripped(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return cells.str.replace_all(_ANY_POSITION_TAG, "")
    rest = pl.element().str.replace_all(_ANY_POSITION_TAG, "").str.strip_chars()
    return cells.list.eval(rest.filter(rest != ""))


def _text(name: str, gap: str = " ") -> pl.Expr:
    return pl.col(name).list.join(gap) if name in _LISTS else pl.col(name)
