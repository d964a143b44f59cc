"""Text that a spreadsheet would run on opening a CSV file. An apostrophe before it stops that."""

import polars as pl

_FORMULA = r"^(\s*[-=+@]|[\t\r])"
# A number, a time zone, or dashes for "missing".
_HARMLESS = r"^\s*(?:[-+]?[\d.,:]+(?:[eE][-+]?\d+)?|-+)\s*$"


def defused(text: pl.Expr) -> pl.Expr:
    """
    >>> pl.DataFrame({"cell": ["=A1", "-3,5"]}).select(defused(pl.all()))["cell"].to_list()
    ["'=A1", '-3,5']
    """
    return pl.when(text.str.contains(_HARMLESS)).then(text).otherwise(text.str.replace(_FORMULA, "'$1"))


def without_formulas(frame: pl.DataFrame, kept: frozenset[str] = frozenset()) -> pl.DataFrame:
    """Every text column but those `kept`."""
    texts = (column.name for column in frame if column.dtype in (pl.String, pl.Categorical, pl.Enum))
    return frame.with_columns(
        frame[name].cast(pl.String).to_frame().select(defused(pl.first())).to_series()
        for name in texts
        if name not in kept
    )
