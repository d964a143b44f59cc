"""A folder that holds a service's files and no photos, such as the saved pages of a search."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.blocks import Block
from wherefrom.formats.exports import flickr_account, flickr_api, takeout
from wherefrom.formats.exports.record import Record, as_table
from wherefrom.formats.media.metadata import printable_path
from wherefrom.formats.media.walking import Listing
from wherefrom.formats.table import Table
from wherefrom.progress import progress

ENDINGS = (".json", ".jsonp", ".xml")
_READERS = (
    (takeout.recognise, takeout.records),
    (flickr_account.recognise, flickr_account.records),
    (flickr_api.recognise_json, flickr_api.json_records),
    (flickr_api.recognise_xml, flickr_api.xml_records),
)
_MANY_FILES = 1_000


def read_export_folder(folder: Path, listings: Sequence[Listing]) -> Table | None:
    """A row for each photo described, with its file in `export_file`. None if there is none."""
    paths = [each.prefix + name for each in listings for name in each.names if name.lower().endswith(ENDINGS)]
    records: list[Record] = []
    files, problems = [], []
    with progress("Reading", len(paths), shown=len(paths) > _MANY_FILES) as advance:
        for path in paths:
            try:
                found = _records(path)
            except InputError as error:
                problems.append(str(error))
            else:
                records += found
                files += [printable_path(path.removeprefix(listings[0].prefix))] * len(found)
            advance(1)
    if not records:
        if problems:
            raise InputError(problems[0])
        return None
    table = as_table(records, printable_path(str(folder)), Record._fields)
    frame = table.frame.with_columns(pl.Series("export_file", files))
    return Table(frame, table.name, problems=problems, extracted=table.extracted | {"export_file"})


def _records(path: str) -> list[Record]:
    name = printable_path(path)
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    head = Block(data, name).head()
    return next((records(data, name) for recognise, records in _READERS if recognise(head)), [])
