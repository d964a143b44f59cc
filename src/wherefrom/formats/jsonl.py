"""JSON Lines: one object a line."""

import json
from typing import IO

import polars as pl

from wherefrom.errors import InputError
from wherefrom.formats.decoding import decode
from wherefrom.formats.flat import json_lines
from wherefrom.formats.table import Table, at_line
from wherefrom.formats.values import text_column, uniform_column


def read(data: bytes, name: str) -> Table:
    decoded = decode(data, name)
    text = decoded.text.replace("\r\n", "\n").replace("\r", "\n")
    split = pl.Series(text.split("\n")).str.strip_chars(" \t\ufeff")
    numbered = split.to_frame("text").with_row_index("line", offset=1).filter(pl.col("text") != "")
    frame, problems = _read_at_once(numbered["text"]), list[str]()
    if frame is None:
        frame, problems = _read_line_by_line(numbered, name)
    if not frame.width:
        raise InputError(
            f'{name} has no JSON objects. Each line must be one, such as {{"tags": ["lisboa"]}}.'
        )
    return Table(frame, name, numbered["line"], decoded.notes + problems)


def _read_at_once(lines: pl.Series) -> pl.DataFrame | None:
    """None when a line is broken, or a key holds lists on some lines and not on others."""
    if not lines.str.starts_with("{").all():
        return None
    try:
        frame = pl.read_ndjson(lines.str.join("\n").item().encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        return None
    for key, dtype in frame.schema.items():
        if dtype == pl.List and lines.str.contains(rf'"{pl.escape_regex(key)}"\s*:\s*[^\s\[n]').any():
            return None
    return frame if frame.height == lines.len() else None


def _read_line_by_line(numbered: pl.DataFrame, name: str) -> tuple[pl.DataFrame, list[str]]:
    records: list[dict[str, object]] = []
    problems = []
    for line, text in numbered.iter_rows():
        try:
            records.append(_parse_object(text))
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            problems.append(at_line(name, line, f"not a JSON object ({reason}); the row is left empty"))
            records.append({})
    columns = []
    for key in dict.fromkeys(key for record in records for key in record):
        values = [record.get(key) for record in records]
        column = uniform_column(key, values)
        columns.append(text_column(key, values) if column is None else column)
    return pl.DataFrame(columns), problems


def _parse_object(text: str) -> dict[str, object]:
    record = json.loads(text.removesuffix(","), strict=False)
    if not isinstance(record, dict):
        raise ValueError("it must start with {")
    if "\\ud" in text.lower():
        # Half an emoji, left where a caption was cut short, cannot be stored.
        return dict(json.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace")))
    return record


def write(frame: pl.DataFrame, stream: IO[bytes], like: Table) -> None:
    for rows in frame.iter_slices(200_000):
        stream.write(json_lines(rows).encode())
