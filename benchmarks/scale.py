"""Whole-process timings on a synthetic corpus, each beside its floor. Inputs are kept in FOLDER."""

import argparse
import shutil
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import polars as pl

from benchmarks.corpus import Corpus, write_parquet, write_yfcc
from benchmarks.timing import Cost, python, wherefrom

ROWS, QUERIES = 8_538_096, 262_000
_UNSEEN_CHUNK = 1000


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.model, self.out = folder, folder / "model", folder / "placed.parquet"
        folder.mkdir(parents=True, exist_ok=True)

    def made(self, name: str, write: Callable[[Path], object]) -> Path:
        file = self.folder / name
        if not file.exists():
            write(draft := file.with_name("draft-" + name))
            draft.rename(file)
        return file

    def photos(self, rows: int = ROWS) -> Path:
        return self.made(f"photos-{rows}.parquet", lambda file: write_parquet(Corpus().chunks(rows), file))

    def rows(self, name: str, make: Callable[[Corpus], pl.DataFrame]) -> Path:
        write = pl.DataFrame.write_csv if name.endswith(".csv") else pl.DataFrame.write_parquet
        return self.made(name, lambda file: write(make(Corpus()), file))

    def queries(self) -> Path:
        return self.rows(
            "queries.parquet", lambda corpus: _unplaced(corpus.chunk(_UNSEEN_CHUNK, QUERIES, text=False))
        )

    def train(self, *arguments: object) -> Cost:
        shutil.rmtree(self.model, ignore_errors=True)
        return wherefrom("train", *arguments, "-o", self.model)

    def locate(self, *arguments: object) -> Cost:
        return wherefrom("locate", *arguments, "--always", "-o", self.out, "--overwrite")

    def parquet(self) -> None:
        _report("Train on 8.5 million rows, from Parquet", self.train(self.photos()), self.photos())
        self.place()

    def place(self) -> None:
        _report(
            "Place 262,000 rows with that model",
            self.locate(self.queries(), "-m", self.model),
            self.queries(),
        )
        _report(
            "`locate --text` with that model",
            wherefrom("locate", "--text", "lisboa, tram 28", "-m", self.model),
        )
        from wherefrom import load

        model = load(self.model)
        texts = iter(pl.read_parquet(self.queries())["tags"].list.join(", ").to_list())
        seconds = sorted(timeit.repeat(lambda: model.locate(next(texts)), number=1, repeat=1000))
        print(f"| One query from Python, model loaded: median of 1,000 | {1000 * seconds[500]:.1f} ms | |")

    def yfcc(self) -> None:
        file = self.made("photos.tsv", lambda file: write_yfcc(Corpus().chunks(ROWS, text=True), file))
        _report("Train on 8.5 million rows of YFCC100M text", self.train(file), file)

    def papers(self) -> None:
        from wherefrom.evaluation.trials import VISUAL_RUNS
        from wherefrom.pipeline.methods import METHODS

        for method in list(METHODS)[1:]:
            if method in VISUAL_RUNS:  # timed by benchmarks.visual_runs
                continue
            cost = self.train(self.photos(), "--method", method) + self.locate(
                self.queries(), "-m", self.model
            )
            _report(f"`{method}`: train on 8.5 million, place 262,000", cost)

    def start(self) -> None:
        with tempfile.TemporaryDirectory() as empty:
            caches = {"WHEREFROM_CACHE": f"{empty}/cache", "NUMBA_CACHE_DIR": f"{empty}/numba"}
            for name in ("The very first run", "`locate --text`, after that"):
                _report(name, wherefrom("locate", "--text", "lisboa, tram 28", **caches))

    def captions(self) -> None:
        def make(corpus: Corpus) -> pl.DataFrame:
            rows = corpus.chunk(_UNSEEN_CHUNK, 650_000, text=True).drop_nulls("description").head(200_000)
            return rows.select(
                "id", photographer="owner", date="taken", caption=pl.format("{}. {}", "title", "description")
            )

        file = self.rows("captions.csv", make)
        cost = wherefrom("locate", file, "-o", self.folder / "placed.csv", "--overwrite")
        _report("200,000 captions, CSV to CSV, no model", cost, file)

    def growth(self) -> None:
        for rows in (850_000, ROWS, 48_000_000):
            file = self.photos(rows)
            _report(f"Train on {rows:,} rows, `--memory 2GB`", self.train(file, "--memory", "2GB"))

    def shapes(self) -> None:
        one = self.rows(
            "one-owner.parquet",
            lambda corpus: corpus.chunk(0, 10**6, text=False).with_columns(owner=pl.lit("ann")),
        )
        _report("Train on one owner's million rows", self.train(one), one)
        half = pl.when(pl.col("taken").dt.ordinal_day() % 2 == 0)
        hidden = self.rows(
            "one-owner-half.parquet",
            lambda _: pl.read_parquet(one).with_columns(half.then(pl.col("latitude", "longitude"))),
        )
        _report("Place them, half given, no model", self.locate(hidden), hidden)
        long = self.rows(
            "long.parquet", lambda corpus: corpus.chunk(0, 50_000, text=True, description_words=2000)
        )
        _report("Train on 50,000 rows, a third with 2,000-word descriptions", self.train(long), long)
        unplaced = self.rows("long-unplaced.parquet", lambda _: _unplaced(pl.read_parquet(long)))
        _report("Place them with that model", self.locate(unplaced, "-m", self.model), unplaced)

        def write_small(folder: Path) -> None:
            folder.mkdir()
            for number, rows in enumerate(pl.read_parquet(one).head(200_000).iter_slices(100)):
                rows.write_parquet(folder / f"{number}.parquet")

        _report("Train on 2,000 files of 100 rows", self.train(*self.made("small", write_small).iterdir()))


def _unplaced(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.drop("latitude", "longitude")


def _report(work: str, cost: Cost, file: Path | None = None) -> None:
    print(f"| {work} | {cost} | {python('-m', 'benchmarks.floor', file) if file else ''} |", flush=True)


if __name__ == "__main__":
    parts = ("parquet", "place", "yfcc", "papers", "start", "captions", "growth", "shapes")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    print("| Work | Time and memory | Floor |\n| --- | --- | --- |")
    for part in arguments.parts:
        getattr(Bench(arguments.folder), part)()
