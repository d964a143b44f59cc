"""Tags that spell out a position, such as `geo:lat=38.71`."""

from collections.abc import Callable, Sequence

import polars as pl

_LISTS = ("machine_tags", "tags")
_PROSE = ("title", "description")
_COLUMNS = _LISTS + _PROSE
_HINTS = [f"geo{mark}{axis}" for mark in ("", ":", "_") for axis in ("lat", "lon")]
_NUMBER = r"[-+−]?[0-9]+(?:\.[0-9]+)?"
_LATITUDE = r"geo[:_]?lat(?:itude)?"
_LONGITUDE = r"geo[:_]?lon(?:g|gitude)?"
# Looser than what is read: Flickr's cleaned `geolat3871` has lost its point, yet gives the answer away.
_ANY_TAG = rf"(?i)\b(?:{_LATITUDE}|{_LONGITUDE})\s*[=:]?\s*{_NUMBER}(?:,[0-9]+\b)?[nsew]?"


def might_have_position_tags(text: str) -> bool:
    lowered = text.lower()
    return any(hint in lowered for hint in _HINTS)


def strip_position_tags(items: pl.DataFrame) -> pl.DataFrame:
    """The items without such tags."""
    return _rewrite_suspects(items, _COLUMNS, _stripped)


def apply_position_tags(items: pl.DataFrame) -> pl.DataFrame:
    """The items without such tags, and with the position that they gave where there was none."""
    return _rewrite_suspects(items, (*_COLUMNS, "latitude", "longitude"), lambda few: _stripped(_filled(few)))


def _rewrite_suspects(
    items: pl.DataFrame, names: Sequence[str], rewrite: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """Patterns are slow and these tags are rare, so a plain search picks the rows to look at."""
    hinted = (_text(name).str.contains_any(_HINTS, ascii_case_insensitive=True) for name in _COLUMNS)
    rows = items.select(pl.any_horizontal(hinted)).to_series().arg_true()
    if rows.is_empty():
        return items
    # Lists cannot be scattered into, so gather from the old rows followed by the new.
    old = items.select(names)
    order = pl.int_range(len(old), eager=True)
    order.scatter(rows, pl.int_range(len(old), len(old) + len(rows), eager=True))
    return items.with_columns(pl.concat([old, rewrite(old[rows])])[order])


def _filled(items: pl.DataFrame) -> pl.DataFrame:
    latitude, longitude = _coordinate(_LATITUDE), _coordinate(_LONGITUDE)
    usable = (latitude.abs() <= 90) & (longitude.abs() <= 180) & ((latitude != 0) | (longitude != 0))
    return items.with_columns(
        pl.col("latitude").fill_null(pl.when(usable).then(latitude)),
        pl.col("longitude").fill_null(pl.when(usable).then(longitude)),
    )


def _coordinate(axis: str) -> pl.Expr:
    # Nothing may cling to the number: `38.71S` is not 38.71, nor 38.
    pattern = rf"(?i)\b{axis}\s*[=:]\s*({_NUMBER})(?:$|[^\w.]|\.\B)"
    number = pl.coalesce(_text(name).str.extract(pattern) for name in _COLUMNS)
    return number.str.replace("−", "-", literal=True).cast(pl.Float64, strict=False)


def _stripped(items: pl.DataFrame) -> pl.DataFrame:
    rest = pl.element().str.replace_all(_ANY_TAG, "").str.strip_chars()
    return items.with_columns(
        pl.col(_LISTS).list.eval(rest.filter(rest != "")), pl.col(_PROSE).str.replace_all(_ANY_TAG, "")
    )


def _text(name: str) -> pl.Expr:
    return pl.col(name).list.join(" ") if name in _LISTS else pl.col(name)
