"""The papers' visual runs: accuracy on real pictures, and time on synthetic features. Files go in FOLDER."""

import argparse
import gzip
import shutil
from pathlib import Path

import av
import numpy as np
import polars as pl
from PIL import Image, ImageOps

import wherefrom
from benchmarks.corpus import Corpus, write_parquet
from benchmarks.timing import wherefrom as timed
from wherefrom.evaluation.split import owner_folds

_FRAMES = 48


def filmed(still: Path, video: Path) -> None:
    """Two seconds of H.264 that zoom in by a tenth, between black bars."""
    picture = Image.open(still).convert("RGB")
    with av.open(str(video), "w") as container:
        stream = container.add_stream("libx264", rate=24, options={"preset": "veryfast", "g": "12"})
        stream.cctx.width, stream.cctx.height = 640, 360
        for margin in np.linspace(0, 0.05, _FRAMES):
            box = np.array([margin, margin, 1 - margin, 1 - margin]) * (picture.size * 2)
            frame = ImageOps.pad(picture.resize(picture.size, box=tuple(box)), (640, 360))
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())


def landmark_videos(data: Path, folder: Path) -> Path:
    """A table like the test split, with a video for each of its pictures."""
    test = pl.read_csv(data / "landmarks/test.csv")
    videos = test.with_columns(path=pl.col("id") + ".mp4")
    for still, video in zip(test["path"], videos["path"], strict=True):
        if not (folder / video).exists():
            filmed(data / "landmarks" / still, folder / video)
    videos.write_csv(folder / "videos.csv")
    return folder / "videos.csv"


def landmarks(data: Path, folder: Path) -> None:
    model = wherefrom.train(data / "landmarks/train.csv", method="irisa-visual")
    for name, rows in {
        "stills": data / "landmarks/test.csv",
        "videos": landmark_videos(data, folder),
    }.items():
        share = wherefrom.evaluate(rows, model=model).within_km[10]
        print(f"irisa-visual, landmarks, {name}: {share:.1%} within 10 km")


def photos(data: Path) -> None:
    """Five folds, with owners apart."""
    rows = pl.read_csv(data / "photos/photos.csv")
    rows = rows.with_columns(path=f"{(data / 'photos').resolve()}/" + pl.col("path"))
    fold = pl.Series(owner_folds(rows["owner"], 5, seed=0))
    for method in ("tavares-top", "tavares-colour", "irisa-visual"):
        placed = pl.concat(
            wherefrom.train(rows.filter(fold != held), method=method).locate(
                rows.filter(fold == held).drop("latitude", "longitude")
            )
            for held in range(5)
        )
        scores = wherefrom.evaluate(rows, predictions=placed)
        shares = " | ".join(f"{100 * scores.within_km[km]:.1f}" for km in (1, 10, 100, 1000))
        print(f"| `{method}` | {shares} | {scores.median_error_km:,.0f} | {scores.mean_error_km:,.0f} |")


def _write_features(ids: pl.Series, file: Path) -> None:
    """Only the RGB block, with a tenth of its bins filled. A real line has twelve more blocks."""
    random = np.random.default_rng(0)
    levels = random.integers(1, 257, (10_000, 512)) * (random.random((10_000, 512)) < 0.1)
    blocks = " RGB 512 " + pl.Series(levels).cast(pl.List(pl.String)).list.join(" ") + "\n"
    with gzip.open(file, "wb", compresslevel=1) as stream:
        for part in ids.cast(pl.String).to_frame().iter_slices(len(blocks)):
            stream.write((part.to_series() + blocks.head(part.height)).str.join("").item().encode())


def timings(data: Path, folder: Path, rows: int) -> None:
    train, test, model = folder / f"train-{rows}.parquet", folder / f"test-{rows}.parquet", folder / "model"
    if not test.with_suffix(".gz").exists():
        write_parquet(Corpus().chunks(rows), train)
        Corpus().chunk(1000, rows // 32, text=False).drop("latitude", "longitude").write_parquet(test)
        for table in (train, test):
            _write_features(pl.read_parquet(table, columns=["id"])["id"], table.with_suffix(".gz"))
    real = [data / "landmarks/train.csv"], ["evaluate", data / "landmarks/test.csv"]
    placing = ["locate", test, test.with_suffix(".gz"), "-o", folder / "placed.parquet", "--overwrite"]
    for method, (training, then) in {
        "irisa-visual": real,
        "tavares-colour": ([train, train.with_suffix(".gz")], placing),
    }.items():
        shutil.rmtree(model, ignore_errors=True)
        learning = timed("train", *training, "-o", model, "--method", method)
        print(f"| `{method}` | train: {learning} | {then[0]}: {timed(*then, '-m', model)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.visual_runs", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("part", choices=("landmarks", "photos", "timings"))
    parser.add_argument("--rows", type=int, default=8_538_096, help="to train tavares-colour on, in timings")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if given.part == "landmarks":
        landmarks(given.data, given.folder)
    elif given.part == "photos":
        photos(given.data)
    else:
        timings(given.data, given.folder, given.rows)
