"""A synthetic Flickr, shaped on Tavares's Table 1: 15% of photos untagged, and 8.1 tags on each of the rest.

Owners, towns and words are heavy-tailed. Photos come in outings that share a spot and most of their tags, and
are shuffled within each chunk. It is for timing only: nothing about accuracy follows from it.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import wordfreq

from wherefrom import gazetteer
from wherefrom.gazetteer.schema import Kind

CHUNK_ROWS = 425_000
_OUTING = 6  # photos, on average
_OWNERS_A_CHUNK = 4_000


class Corpus:
    def __init__(self) -> None:
        known = gazetteer.packaged_only()
        self.places = known.tables.places
        odds = (self.places.kind == Kind.TOWN) * 10.0 ** self.places.fame.astype(float)
        self.town_odds = np.cumsum(odds / odds.sum())
        labels = known.labels["estimated_place"].gather(np.arange(len(odds)))
        self.names = labels.str.extract("^([^,]*)").str.replace_all(r"[^\w ]", "")
        words = pl.Series(wordfreq.top_n_list("en", 200_000))
        self.words = words.filter(words.str.contains("^[a-z]+$"))

    def _words(self, random: np.random.Generator, count: int, commonest: int) -> pl.Series:
        ranks = commonest * (len(self.words) / commonest) ** random.random(count)  # Zipf's law
        return self.words.gather(ranks.astype(int) - 1)

    def _texts(self, random: np.random.Generator, lengths: np.ndarray, commonest: int) -> pl.Series:
        rows = pl.DataFrame({"row": np.repeat(np.arange(len(lengths)), lengths)})
        rows = rows.with_columns(word=self._words(random, rows.height, commonest))
        joined = rows.group_by("row", maintain_order=True).agg(pl.col("word").str.join(" "))
        return pl.Series([None] * len(lengths), dtype=pl.String).scatter(joined["row"], joined["word"])

    def chunk(self, number: int, rows: int, *, text: bool, description_words: int = 25) -> pl.DataFrame:
        random, outings = np.random.default_rng(number), rows // _OUTING + 1
        outing = random.integers(outings, size=rows)
        owner = (_OWNERS_A_CHUNK ** random.random(outings) ** 0.6).astype(int) + number * _OWNERS_A_CHUNK
        town = np.searchsorted(self.town_odds, random.random(outings))
        spot = (200 ** random.random(outings)).astype(int)
        spread = self.places.extent_km[town] / 150
        north, east = np.sin(spot * 12.9898 + town) * spread, np.cos(spot * 78.233 + town) * spread

        # Each outing has a list of tags. A photo takes the first few, and swaps some for words of its own.
        counts = (np.minimum(random.geometric(1 / 8.14, outings), 75) * (random.random(outings) > 0.149))[
            outing
        ]
        row = np.repeat(np.arange(rows), counts)
        slot, its = np.arange(len(row)) - np.repeat(np.cumsum(counts) - counts, counts), outing[row]
        draw = (np.sin(its * 3.7 + slot * 91.7) * 43758.5453) % 1
        country = np.maximum(self.places.parents[town, 2], 0)
        shared = self._words(random, outings + 75, 150).gather((its * 7 + slot * 13) % (outings + 75))
        private = (1 << 27) + owner[its] * 50 + (50**draw).astype(int) * slot % 50
        tag = pl.coalesce(
            *(
                pl.when(pl.Series(wanted)).then(texts)
                for wanted, texts in (
                    ((slot == 0) & (draw < 0.6), self.names.gather(town[its]).str.to_lowercase()),
                    ((slot == 1) & (draw < 0.5), self.names.gather(country[its]).str.to_lowercase()),
                    ((slot == 2) & (draw < 0.7), _made_up(town[its] * 200 + spot[its])),
                    (draw > 0.9, _made_up(private)),
                    (random.random(len(row)) < 0.25, self._words(random, len(row), 150)),
                )
            ),
            shared,
        )
        tags = pl.DataFrame({"row": row}).with_columns(tags=tag).group_by("row").agg("tags")
        taken = random.integers(1_100_000_000, 1_400_000_000, outings)[outing] + random.integers(
            7200, size=rows
        )
        frame = pl.DataFrame(
            {
                "row": np.arange(rows),
                "owner": pl.Series(owner[outing]).cast(pl.String) + "@N00",
                "taken": pl.Series(taken * 1_000_000).cast(pl.Datetime("us")),
                "uploaded": pl.Series((taken + 300_000) * 1_000_000).cast(pl.Datetime("us")),
                "latitude": (self.places.latitude[town] + north)[outing] + random.normal(0, 7e-4, rows),
                "longitude": (self.places.longitude[town] + east)[outing] + random.normal(0, 7e-4, rows),
            }
        ).join(tags, on="row", how="left", maintain_order="left")
        if text:
            named = pl.when(pl.Series(random.random(rows) < 0.3)).then(self.names.gather(town[outing]))
            title = pl.concat_str(
                self._texts(random, random.geometric(0.35, rows), 1), named, separator=" ", ignore_nulls=True
            )
            lengths = random.geometric(1 / description_words, outings) * (random.random(outings) < 0.35)
            frame = frame.with_columns(
                title=pl.when(pl.Series(random.random(rows) < 0.4))
                .then(pl.format("IMG_{}", pl.col("row") + 1000))
                .otherwise(title),
                description=self._texts(random, lengths, 1).gather(outing),
            )
        number_in_corpus = (pl.col("row") + number * CHUNK_ROWS).cast(pl.String).alias("id")
        return frame.select(number_in_corpus, pl.exclude("row")).with_columns(pl.col("tags").fill_null([]))

    def chunks(self, rows: int, *, text: bool = False) -> Iterator[pl.DataFrame]:
        for number, start in enumerate(range(0, rows, CHUNK_ROWS)):
            yield self.chunk(number, min(CHUNK_ROWS, rows - start), text=text)


def _made_up(numbers: np.ndarray) -> pl.Series:
    return pl.Series(numbers).cast(pl.String).str.replace_many(list("0123456789"), list("zaketimoru"))


def write_parquet(chunks: Iterator[pl.DataFrame], file: Path) -> None:
    import pyarrow.parquet

    first = next(chunks).to_arrow()
    with pyarrow.parquet.ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first, row_group_size=CHUNK_ROWS // 2)
        for chunk in chunks:
            writer.write_table(chunk.to_arrow(), row_group_size=CHUNK_ROWS // 2)


def write_yfcc(chunks: Iterator[pl.DataFrame], file: Path) -> None:
    """In the layout with 23 columns."""
    page = pl.format("http://www.flickr.com/photos/{}/{}/", "owner", "id")
    columns = [
        *(pl.col("id"), pl.col("owner"), pl.lit("nickname"), pl.col("taken").dt.strftime("%F %T.0")),
        *(pl.col("uploaded").dt.epoch("s"), pl.lit("Canon+EOS+400D"), pl.col("title"), pl.col("description")),
        *(
            pl.col("tags").list.join(","),
            pl.lit(""),
            pl.col("longitude").round(6),
            pl.col("latitude").round(6),
        ),
        *(pl.lit(16), page, page + "4140939180_07aeded917.jpg", pl.lit("Attribution+License")),
        *map(
            pl.lit,
            ("http://creativecommons.org/licenses/by/2.0/", 2565, 3, "07aeded917", "da7f4b048e", "jpg", 0),
        ),
    ]
    with file.open("wb") as stream:
        for chunk in chunks:
            chunk = chunk.with_columns(
                pl.col("title", "description").str.replace_all(" ", "+", literal=True),
                pl.col("tags").list.eval(pl.element().str.replace_all(" ", "+", literal=True)),
            )
            lines = chunk.select(column.alias(str(number)) for number, column in enumerate(columns))
            lines.write_csv(stream, separator="\t", include_header=False, quote_style="never")
