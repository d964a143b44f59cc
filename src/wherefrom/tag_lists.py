"""Cells of tags, split into lists."""

import polars as pl

from wherefrom.cells import as_text, present
from wherefrom.errors import InputError

TAGS = pl.List(pl.String)
NO_TAGS = pl.lit([], TAGS)

_CELL = pl.col("cell")
_TAG = pl.element()
_ENTITY = r"&#?\w+;"
_GEO_WITH_COMMA = r"geo:(?:lat|lon|long)=-?\d+,\d+"
_LISTED = r"""^\s*\[\s*(?:["'\d].*)?\]\s*$|^\s*\[[^\[\]]*\]\s*$"""
_LIST_ITEM = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,\[\]][^,\[\]]*"""
_TREE = (
    r"(?i)^\s*(?:people|persons?|places?|locations?|events?|subjects?|who|what|where|darktable|personen|orte"
    r"|personnes|lieux|personas|lugares|persone|luoghi)\s*[|/]"
)
_FLICKR_MARKS = r'^[^,;|"]*(?:\s"[^"]+"|"[^"]+"\s)(?:[^,;|"]|"[^"]+")*$|^\s*#[^\s,;|]+(?:\s+#[^\s,;|]+)+\s*$'
_NEEDS_CARE = r'["\[|;]|geo:'
_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "bar": "|", "space": " ", "tab": "\t"}
_FEWEST_CELLS_TO_JUDGE = 5


def read_tags(cells: pl.Series, separator: str | None) -> pl.Series:
    """A list of tags for each cell, never null. Without a `separator`, the column's own is found."""
    if separator == "":
        raise InputError("The tag separator is empty. Give a character such as ',' or ';'.")
    if isinstance(cells.dtype, pl.List | pl.Array):
        return _from_lists(cells)
    frame = as_text(cells).to_frame("cell")
    if separator is not None:
        tags = _unless_listed(_split(_SEPARATOR_NAMES.get(separator, separator)))
    elif frame.to_series().str.contains(_NEEDS_CARE).any():
        tags = _unless_listed(_split_as_found(frame))
    else:
        tags = _SPLIT_AT_SPACES if _is_flickr_style(frame) else _SPLIT_AT_COMMAS
    return frame.select(tags).to_series()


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


def _split_as_found(frame: pl.DataFrame) -> pl.Expr:
    if _is_flickr_style(frame):
        return _split(" ")
    text = _CELL.str.replace_all(rf'"[^"]*"|{_ENTITY}|{_GEO_WITH_COMMA}', "")
    marks = frame.select(text).select(_CELL.str.contains(mark, literal=True).alias(mark) for mark in ",;|")
    has_other = pl.col(",") | pl.col(";")
    commas, semicolons, bars_alone = marks.select(
        pl.col(",", ";").sum(), (pl.col("|") & ~has_other).sum().alias("|")
    ).row(0)
    # Commas also occur inside tags (`Paris, Texas; bridge`), so semicolons need not outnumber them.
    tags = _split(";" if semicolons and 2 * semicolons >= commas else ",")
    if bars_alone > max(commas, semicolons):
        barred = marks.select(pl.col("|") & ~has_other).to_series()
        return pl.when(pl.lit(barred) & ~_CELL.str.contains(_TREE)).then(_split("|")).otherwise(tags)
    return tags


def _is_flickr_style(frame: pl.DataFrame) -> bool:
    """Spaces separate only on clear signs: quoted phrases, hashtags, or long runs of lower-case words."""
    cells = frame.to_series()
    filled = cells.len() - cells.null_count()
    if 10 * cells.str.contains(r'^[^"]*[,;|]').sum() > filled:
        return False
    if 50 * cells.str.contains(_FLICKR_MARKS).sum() > filled:
        return True
    if filled < _FEWEST_CELLS_TO_JUDGE:
        return False
    long_runs = cells.str.contains(r"\S+(?: \S+){4}").sum()
    return 3 * long_runs >= filled and 20 * cells.str.contains(r"\p{Lu}").sum() <= filled


_SPLIT_AT_COMMAS = _tidy(_CELL.str.split(","))
_SPLIT_AT_SPACES = _tidy(_CELL.str.split(" "))
