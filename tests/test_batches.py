import io
import sys
from datetime import datetime

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wherefrom.formats import csv, files, read_batches, read_table
from wherefrom.formats.streams import Block, whole_lines
from wherefrom.items import to_items
from wherefrom.pipeline.inputs import Reader


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 64)

    def saved(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return saved


def contents(tables):
    tables = list(tables)
    return (
        pl.concat((table.frame for table in tables), how="diagonal_relaxed").rows(),
        [line for table in tables for line in table.lines],
        [problem for table in tables for problem in table.problems],
    )


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(st.text('a ,""\n\n\r', min_size=8, max_size=24), st.integers(1, 6))
@example('a,,"\r"\na', 1)
def test_csv_is_the_same_wherever_it_is_cut(body, size):
    header, data = b"id,tags\n1,a\n", body.encode()
    chunks = [header, *(data[start : start + size] for start in range(0, len(data), size))]
    whole = csv.parse_delimited([Block(header + data, "t")])
    assert contents(csv.parse_delimited(whole_lines(chunks, "t"))) == contents(whole)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_two_line_cells_across_blocks(save, encoding):
    path = save(
        "id,title\r\n" + "".join(f'{n},"Köln\r\nam ""Rhein"""\r\n' for n in range(20)), encoding=encoding
    )
    rows, lines, _ = batched = contents(read_batches(path))
    assert batched == contents([read_table(path)])
    assert rows == [(str(n), 'Köln\r\nam "Rhein"') for n in range(20)]
    assert lines == list(range(2, 42, 2))


def test_the_first_batch_comes_before_the_rest_is_read(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 1000)
    stream = io.BytesIO(b"id,tags\n" + b"1,lisboa\n" * 100_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert next(read_batches("-")).frame.row(0) == ("1", "lisboa")
    assert stream.tell() < 200_000


def test_json_keys_that_come_and_go(save):
    plain = '{"tags": ["a"]}\n' * 9
    path = save(plain + '{"tags": ["b"], "lat": 1.5, "lon": 2.5}\n\n{"ta\n' + plain, "a.jsonl")
    assert contents(read_batches(path)) == contents([read_table(path)])
    items = pl.concat(Reader(need_positions=True).stream(path))
    assert items.drop_nulls("latitude")["tags", "latitude"].rows() == [(["b"], 1.5)]


def test_a_column_is_read_alike_in_every_batch(save):
    opening = "a; b\t31/05/2019\t35.0\t139.0\n" * 6
    path = save("tags\ttaken\tlat\tlon\n" + opening + "Paris, Texas\t01/02/2019\t\t\n" * 9 + "x\t\t139\t35\n")
    items = pl.concat(Reader().stream(path))
    assert items.equals(Reader().read(path).items)
    assert items["tags", "taken"].row(-2) == (["Paris, Texas"], datetime(2019, 2, 1))


def test_long_columns_are_cleaned_like_short_ones():
    cells = ["a", " N/A ", "", None, "padded for long ", "          ", "long enough to skip"]
    short, long = (pl.DataFrame({"owner": cells * n, "title": cells * n}) for n in (1, 1000))
    assert to_items(long).frame.tail(len(cells)).equals(to_items(short).frame)
    assert long.tail(len(cells)).equals(short)
