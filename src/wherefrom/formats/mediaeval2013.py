"""MediaEval Placing 2013: metadata, positions and lists of ids."""

import polars as pl

from wherefrom.formats.lines import NUMBER, LineLayout, from_epoch, split_at_spaces

_BEFORE_TAGS = ("photoID", "accuracy", "userID", "photoLink")
_AFTER_TAGS = ("DateTaken", "DateUploaded", "views", "licenseID")
_HEADERS = (*_BEFORE_TAGS, "photoTags", *_AFTER_TAGS)
_WHOLE = r' *"?(?:-?[0-9]*|null|NULL)"? *'


def _metadata_cells(lines: pl.Series) -> pl.DataFrame:
    # Counting cells from both ends is immune to commas and stray quotes among the tags.
    cells, before, after = pl.first(), len(_BEFORE_TAGS), len(_AFTER_TAGS)
    places = dict(enumerate(_BEFORE_TAGS)) | dict(enumerate(_AFTER_TAGS, -after))
    tags = cells.list.slice(before, cells.list.len() - before - after).list.join(",")
    return (
        lines.str.split(",")
        .to_frame()
        .select(
            *(cells.list.get(at).str.strip_chars('" ').alias(name) for at, name in places.items()),
            photoTags=split_at_spaces(tags.str.strip_chars('" ')),
        )
        .with_columns(from_epoch(pl.col(name)).alias(name) for name in ("DateTaken", "DateUploaded"))
        .select(_HEADERS)
    )


def _position_cells(lines: pl.Series) -> pl.DataFrame:
    cells = lines.str.replace_all(r"\s\s+|\t", " ").str.split_exact(" ", 2)
    return cells.struct.rename_fields(["photoID", "latitude", "longitude"]).struct.unnest()


METADATA = LineLayout(
    rf'"?[0-9]+"?,{_WHOLE},[^,]*, *"?(?:https?://[^,]*)?"?,(?: *".*" *|[^,]*)(?:,{_WHOLE}){{4}}',
    ",".join(_HEADERS),
    _metadata_cells,
    header="(?i:" + ", *".join(f'"?{name}"?' for name in _HEADERS) + ")",
)
POSITIONS = LineLayout(
    rf"[0-9]+[ \t]+{NUMBER}[ \t]+{NUMBER}",
    "photoID latitude longitude",
    _position_cells,
    header="(?i:photoID +latitude +longitude)",
)
IDS = LineLayout("[0-9]+", "photoID", lambda lines: lines.to_frame("photoID"), header="photoID")
