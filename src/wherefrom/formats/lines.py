"""Formats of one record a line: what they share, JSON Lines, and GeoJSON, which is only written."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, NoReturn

import polars as pl

from wherefrom.errors import InputError, OutputError
from wherefrom.formats.streams import Block, with_plain_breaks
from wherefrom.formats.table import (
    Table,
    at_line,
    json_lines,
    known_names,
    text_column,
    uniform_column,
    without_bytes,
)

NUMBER = r"[-+]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
LONG_NUMBER = "[0-9]{5}"

_LINES_JUDGED = 20
_SECONDS_FROM_1800_TO_2200 = (-5_364_662_400, 7_258_118_400)

_FEATURE_NAME = "(?:acc|bf|cedd|col|edgehistogram|fcth|ophist|gabor|jhist|jophist|scalablecolor|RGB|tamura)"
_FEATURE_LINE = re.compile(rf"""^[^\s,;"]+[ \t]+{_FEATURE_NAME}(?: +\S+){{50}}""", re.MULTILINE)


@dataclass(frozen=True)
class LineLayout:
    pattern: str
    """A well-formed line. Python and Polars read it alike."""
    shape: str
    """The same, as a message shows it."""
    cells: Callable[[pl.Series], pl.DataFrame]
    """From lines that are well formed or null."""
    header: str | None = None
    """A pattern for the header that the file may have."""

    def recognise(self, head: str) -> bool:
        return mostly_match(head, self.pattern, self.header)

    def parse(self, blocks: Iterable[Block]) -> Iterator[Table]:
        for block, lines, numbers in numbered_lines(blocks):
            if self.header:  # files that were joined end to end have several
                is_row = ~lines.str.contains(f"^(?:{self.header})$")
                lines, numbers = lines.filter(is_row), numbers.filter(is_row)
            malformed = ~lines.str.contains(f"^(?:{self.pattern})$")
            problems = [
                at_line(block.name, number, f"not of the form {self.shape}; the row is left empty")
                for number in numbers.filter(malformed)
            ]
            frame = self.cells(lines.set(malformed, None) if problems else lines)
            yield Table(frame, block.name, numbers, block.decoded.notes + problems)


def numbered_lines(blocks: Iterable[Block]) -> Iterator[tuple[Block, pl.Series, pl.Series]]:
    """Each block, its lines that are not blank, and their numbers in the file."""
    first = 1
    for block in blocks:
        lines = pl.Series("text", with_plain_breaks(block.text).split("\n")[:-1]).str.strip_chars(" \t\ufeff")
        filled = lines != ""
        yield block, lines.filter(filled), (filled.arg_true().cast(pl.Int64) + first).alias("line")
        first += len(lines)


def mostly_match(head: str, pattern: str, header: str | None = None) -> bool:
    """Whether a file's first lines are records of this kind, rather than a table with its own header."""
    lines = with_plain_breaks(head).lstrip().split("\n", 5 * _LINES_JUDGED)[: 5 * _LINES_JUDGED]
    lines = [line.strip() for line in lines if line.strip()][:_LINES_JUDGED]
    if header and lines and re.fullmatch(header, lines[0]):
        del lines[0]
        if not lines:
            return True
    matches = [bool(re.fullmatch(pattern, line)) for line in lines]
    if not lines or 2 * sum(matches) < len(lines):
        return False
    return all(map(_is_broken_record, lines[: matches.index(True)]))


def _is_broken_record(line: str) -> bool:
    """A header or a title has no number longer than a year. A record may hold a word such as `user`."""
    return bool(re.search(LONG_NUMBER, line)) and known_names(re.split(r"[,;\t|]", line)) < 2


def from_epoch(text: pl.Expr, per_second: int = 1) -> pl.Expr:
    """Zero, and the far past that stands for 0000-00-00, mean unset."""
    count = text.cast(pl.Int64, strict=False)
    is_set = (count != 0) & (count // per_second).is_between(*_SECONDS_FROM_1800_TO_2200)
    return (pl.when(is_set).then(count) * (1_000_000 // per_second)).cast(pl.Datetime("us"))


def split_at_spaces(tags: pl.Expr) -> pl.Expr:
    return tags.str.replace_all(r"\s\s+|\t", " ").str.strip_chars().replace("", None).str.split(" ")


def recognise_features(head: str) -> bool:
    return bool(_FEATURE_LINE.search(head[:4096]))


def refuse_features(data: Iterable[Block]) -> NoReturn:
    raise InputError(
        f"{next(iter(data)).name} holds visual features, not rows. Give it as a file, together with the "
        "table that has the same ids."
    )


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
