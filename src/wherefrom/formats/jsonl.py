"""JSON Lines, and GeoJSON, which is only written."""

import json
from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl

from wherefrom.errors import InputError, OutputError
from wherefrom.formats.lines import numbered_lines
from wherefrom.formats.streams import Block
from wherefrom.formats.table import Table, at_line, json_lines, text_column, uniform_column, without_bytes

_AXES = ("estimated_longitude", "estimated_latitude")


def parse_jsonl(blocks: Iterable[Block]) -> Iterator[Table]:
    earlier = pl.Schema()
    for block, lines, numbers in numbered_lines(blocks):
        frame, problems = _read_at_once(lines), list[str]()
        if frame is None:
            frame, problems = _read_line_by_line(zip(numbers, lines, strict=True), block.name)
        # A key that no line of this block has is still a column of the file.
        absent = (pl.Series(key, dtype=dtype).clear(len(lines)) for key, dtype in earlier.items())
        frame = pl.DataFrame({column.name: column for column in (*absent, *frame)})
        earlier = frame.schema
        if block.is_last and not frame.width:
            raise InputError(
                f'{block.name} has no JSON objects. Each line must be one, such as {{"tags": ["lisboa"]}}.'
            )
        notes = block.decoded.notes
        yield Table(frame, block.name, numbers, notes + problems, may_gain_columns=not block.is_last)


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


def _read_line_by_line(numbered: Iterable[tuple[int, str]], name: str) -> tuple[pl.DataFrame, list[str]]:
    records: list[dict[str, object]] = []
    problems = []
    for line, text in numbered:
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


def write_jsonl(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table) -> None:
    for frame in frames:
        for rows in frame.iter_slices(200_000):
            stream.write(json_lines(rows).encode())


def write_geojson(frames: Iterable[pl.DataFrame], stream: IO[bytes], template: Table) -> None:
    stream.write(b'{"type":"FeatureCollection","features":[\n')
    before = ""
    for frame in frames:
        for rows in _features(frame).iter_slices(200_000):
            stream.write((before + json_lines(rows).rstrip("\n").replace("\n", ",\n")).encode())
            before = ",\n"
    stream.write(b"\n]}\n")


def _features(frame: pl.DataFrame) -> pl.DataFrame:
    if not set(_AXES) <= set(frame.columns):
        raise OutputError(
            "GeoJSON is for estimates, and this table has none. Write .csv or .parquet instead."
        )
    axes = pl.col(_AXES).cast(pl.Float64)
    point = pl.struct(type=pl.lit("Point"), coordinates=pl.concat_list(axes))
    return pl.DataFrame([without_bytes(column) for column in frame]).select(
        type=pl.lit("Feature"),
        geometry=pl.when(pl.all_horizontal(axes.is_finite())).then(point),
        properties=pl.struct(pl.all()),
    )
