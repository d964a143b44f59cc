"""Who knows whom, from a table."""

import logging

import numpy as np
import polars as pl

from wherefrom.columns import fold, match_columns
from wherefrom.errors import InputError
from wherefrom.formats import read_table
from wherefrom.items import to_items
from wherefrom.kernels import Array
from wherefrom.papers.corpus import owner_keys


def read_contacts(path: str | None) -> tuple[Array, Array]:
    """The keys of each distinct owner and contact, from pairs or from a list of contacts a row."""
    if path is None:
        return np.empty(0, np.uint64), np.empty(0, np.uint64)
    table = read_table(path)
    for problem in table.problems:
        logging.getLogger("wherefrom").warning("%s", problem)
    frame = table.frame
    owner = match_columns(frame.columns, {}).get("owner")
    contact = next((header for header in frame.columns if fold(header) in ("contact", "contacts")), None)
    if owner is None or contact is None:
        raise InputError(
            f"{table.name}: a table of contacts needs the columns owner and contact, or owner and contacts. "
            f"It has {', '.join(frame.columns)}."
        )
    pairs = frame.select(owner=pl.col(owner), contact=pl.col(contact))
    if fold(contact) == "contacts" or pairs["contact"].dtype == pl.List:
        lists = to_items(pairs.select(tags="contact"), tag_separator=",").frame["tags"]
        pairs = pairs.with_columns(contact=lists).explode("contact", empty_as_null=False)
    pairs = pl.DataFrame({column.name: _as_owners(column) for column in pairs}).drop_nulls().unique()
    return owner_keys(pairs["owner"]), owner_keys(pairs["contact"])


def _as_owners(cells: pl.Series) -> pl.Series:
    """Spelt as the items' owners are, so that the keys agree."""
    return to_items(pl.DataFrame({"owner": cells})).frame["owner"]
