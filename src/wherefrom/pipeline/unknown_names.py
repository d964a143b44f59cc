"""The names that the gazetteer lacks, in rows that got no answer or a wide one."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.errors import InputError, ProblemLog
from wherefrom.formats import check_target, write_table
from wherefrom.formats.registry import STANDARD_STREAM
from wherefrom.gazetteer.schema import WordClass
from wherefrom.items import to_items
from wherefrom.items.columns import trimmed
from wherefrom.pipeline.inputs import Reader
from wherefrom.pipeline.sources import InputSource, read_whole
from wherefrom.text.words import name_words

MOST_NAMES = 500
_WIDE_KM = 25.0
_EVERYDAY, _GRAMMAR = 3.5, 5.5  # Zipf frequency
_FEWEST_LETTERS, _MOST_WORDS, _EXAMPLE_LENGTH = 4, 6, 120

_TEXTS = "location verbatim_location island water_body city county state title description folder"
_CAPITALISED = r"\p{Lu}[\p{L}\p{M}]*(?:['’-][\p{L}\p{M}]+)*\b"
_LINK = r"(?:d[aeiou]|d[aeo]s|de[lr]|dell[aeo]|de l[ao]s?|of|of the|sur|upon) |d['’]"
_RUN = rf"\b(?:S(?:t|te|ta)\. |Mt\. )?{_CAPITALISED}(?: (?:{_LINK})?{_CAPITALISED})*"
_PLAIN_TAG = r"^\p{L}[\p{L}\p{M} '’.-]*$"

_GENERIC = int(WordClass.NATURE | WordClass.BUILDING | WordClass.STREET | WordClass.SAINT | WordClass.COMPASS)
_NEVER = int(WordClass.CALENDAR | WordClass.PHOTO | WordClass.LOCATIVE | WordClass.ORIGIN)
_PERSON = int(WordClass.FIRST_NAME | WordClass.HONORIFIC)


def unknown_names(
    placed: InputSource,
    *,
    columns: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    most: int = MOST_NAMES,
) -> pl.DataFrame:
    """The commonest names that `locate` did not know, as a table to fill in for `add_gazetteer`.

    Args:
        placed: What `locate` returned or wrote. Only rows with no radius, or one over 25 km, are read.
        columns, tag_separator: As they were for `locate`.
        most: How many names to list.

    >>> placed = pl.DataFrame({"title": ["Lunch at Zorblat Creek"], "radius_km": [None]})
    >>> unknown_names(placed).select("name", "rows").rows()
    [('Zorblat Creek', 1)]
    """
    with ProblemLog() as log:
        frame, _ = read_whole(placed, log)
    if "radius_km" not in frame:
        raise InputError("The table has no column radius_km. Give the rows as `locate` returns them.")
    return _commonest([_counted(frame, columns, tag_separator)], most)


def check_list_file(file: Path, source: object, output: Path | None, *, overwrite: bool) -> None:
    others = [output, *(source if isinstance(source, list | tuple) else [source])]
    taken = {Path(each).resolve() for each in others if isinstance(each, str | os.PathLike)}
    if file.resolve() in taken or str(file) == STANDARD_STREAM:
        raise InputError(f"The list of unknown names needs a file of its own, not {file}.")
    check_target(file, overwrite=overwrite)


def listing_unknown_names(
    frames: Iterable[pl.DataFrame], file: Path, reader: Reader, *, overwrite: bool
) -> Iterator[pl.DataFrame]:
    """The frames. The file is written once the last has been taken."""
    counts = []
    for frame in frames:
        counts.append(_counted(frame, reader.columns, reader.tag_separator))
        yield frame
    if counts:
        write_table(_commonest(counts, MOST_NAMES), file, overwrite=overwrite)


def _counted(
    placed: pl.DataFrame, columns: Mapping[str, str] | None, tag_separator: str | None
) -> pl.DataFrame:
    """Each name's `key`, a spelling, its number of rows, and a text that it stood in."""
    radius = trimmed(placed["radius_km"]).str.replace(",", ".").cast(pl.Float64, strict=False)
    wide = placed.filter((radius > _WIDE_KM).fill_null(True))
    evidence = wide["evidence"].cast(pl.String) if "evidence" in wide else None
    items = to_items(wide, columns=columns, tag_separator=tag_separator).frame
    found = _spans(items.with_columns(evidence=evidence).with_row_index("row"))
    names = _names(found["span"].unique())
    # What the evidence quotes was understood, perhaps as a form of a known name or as a learned term.
    is_quoted = pl.col("evidence").cast(pl.String).str.contains('"' + pl.col("name") + '"', literal=True)
    return (
        found.join(names, on="span", maintain_order="left")
        .filter(~is_quoted.fill_null(False))
        .unique(["row", "key"], keep="first", maintain_order=True)
        .group_by("key", "name", maintain_order=True)
        .agg(pl.col("example").first(), rows=pl.len().cast(pl.Int64))
    )


def _spans(items: pl.DataFrame) -> pl.DataFrame:
    """Each run of capitalised words, and each tag of plain words."""

    def exploded(spans: pl.Expr, example: pl.Expr) -> pl.DataFrame:
        listed = items.select("row", "evidence", span=spans, example=example.str.head(_EXAMPLE_LENGTH))
        return listed.explode("span", empty_as_null=False, keep_nulls=False)

    tags = exploded(pl.col("tags"), pl.col("tags").list.join(", "))
    runs = (exploded(pl.col(name).str.extract_all(_RUN), pl.col(name)) for name in _TEXTS.split())
    return pl.concat([*runs, tags.filter(pl.col("span").str.contains(_PLAIN_TAG))])


def _names(spans: pl.Series) -> pl.DataFrame:
    """The `name` and its `key`, for each `span` that holds an unknown one."""
    tables, words = gazetteer.load().tables, name_words(spans)
    known = tables.lexicon.keys.lookup(words.keys)
    classes, frequency = tables.lexicon.classes[known], tables.lexicon.highest[known]
    is_generic, is_never = classes & _GENERIC > 0, classes & _NEVER > 0
    is_rare = (frequency < _EVERYDAY) & ~is_generic & ~is_never
    each = pl.DataFrame(
        {
            "span": spans.gather(np.repeat(np.arange(len(spans)), np.diff(words.first))),
            "is_generic": is_generic,
            "is_person": classes & _PERSON > 0,
            "is_rare": is_rare,
            "is_new": is_rare & (tables.names.keys.lookup(words.keys) < 0),
            "may_end": is_generic | (~is_never & (frequency < _GRAMMAR)),
        }
    ).with_row_index("word")
    word, has_generic = pl.col("word").cast(pl.Int64), pl.col("is_generic").any()
    kept = (
        each.group_by("span", maintain_order=True)
        .agg(
            # A sentence's first word has a capital too, so an everyday one opens no name.
            first=word.filter(pl.col("is_rare") | pl.col("is_generic")).min(),
            end=word.filter("may_end").max() + 1,
            is_name=(pl.col("is_new").any() & ~pl.col("is_person").any())
            | (pl.col("is_rare").any() & has_generic),
        )
        .filter("is_name", (pl.col("end") - pl.col("first")).is_between(1, _MOST_WORDS))
    )
    names = pl.Series(
        words.quote(*(kept[at].to_numpy() for at in ("first", "end"))).tolist(), dtype=pl.String
    )
    keys = name_words(names).row_keys
    is_long = (names.str.len_chars() >= _FEWEST_LETTERS) | names.str.contains(r"^\p{Lo}{2}")
    return kept.select("span", name=names, key=pl.Series(keys)).filter(
        is_long & pl.Series(tables.names.keys.lookup(keys) < 0)
    )


def _commonest(counts: list[pl.DataFrame], most: int) -> pl.DataFrame:
    spellings = (
        pl.concat(counts)
        .group_by("key", "name", maintain_order=True)
        .agg(pl.col("example").first(), pl.col("rows").sum())
        .sort("rows", "name", descending=[True, False])
    )
    blank = dict.fromkeys(("latitude", "longitude", "radius_km"), pl.lit(None, pl.Float64))
    return (
        spellings.group_by("key")
        .agg(pl.col("name", "example").first(), pl.col("rows").sum())
        .sort("rows", "name", descending=[True, False])
        .head(most)
        .select("name", **blank, rows="rows", example="example")
    )
