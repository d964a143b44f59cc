"""`--pixels`: accuracy on real pictures, and the speed of embedding and of search. Files go in FOLDER."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

import wherefrom
from benchmarks.visual_runs import landmark_videos
from wherefrom.core.sphere import geodesic_km
from wherefrom.vision.features import embedded, embedded_frames
from wherefrom.vision.networks import DEFAULT_NETWORK, network_files
from wherefrom.vision.place_prompts import SHIPPED_FILE
from wherefrom.vision.search import Neighbours, index_of

_TIMED_PICTURES = 256
_INDEXED, _ASKED, _CHUNK = 1_000_000, 200, 50_000


def _pictured(table: Path) -> pl.DataFrame:
    return pl.read_csv(table).with_columns(path=f"{table.parent.resolve()}/" + pl.col("path"))


def accuracy(data: Path, folder: Path, network: str) -> None:
    def show(name: str, rows: pl.DataFrame, model: wherefrom.Model, **options: str) -> None:
        placed = model.locate(rows.drop("latitude", "longitude"), always=True, **options)
        km = geodesic_km(*placed["estimated_latitude", "estimated_longitude"], *rows["latitude", "longitude"])
        shares = " | ".join(f"{100 * (km <= radius).mean():.1f}" for radius in (1, 10, 25, 200, 750))
        print(
            f"| {name} | {shares} | {100 * (km <= placed['radius_km'].to_numpy()).mean():.1f} |", flush=True
        )

    print("| Test | 1 km | 10 km | 25 km | 200 km | 750 km | Radius holds |")
    photos, untrained = _pictured(data / "photos/photos.csv").drop("owner"), wherefrom.Model()
    show("photos, pixels alone", photos.drop("title", "tags"), untrained, network=network)
    show("photos, text alone", photos, untrained)
    show("photos, text and pixels", photos, untrained, network=network)
    trained = wherefrom.train(data / "landmarks/train.csv", network=network)
    for kind, table in {
        "stills": data / "landmarks/test.csv",
        "videos": landmark_videos(data, folder),
    }.items():
        for name, model in {"untrained": untrained, "trained": trained}.items():
            show(f"landmarks, {kind}, {name}", _pictured(table).drop("landmark"), model, network=network)


def embedding(data: Path, network: str) -> None:
    """From files to vectors, with the network loaded and nothing cached."""
    import torch
    import transformers

    files, paths = network_files(network), _pictured(data / "photos/photos.csv")["path"][:_TIMED_PICTURES]
    model = transformers.SiglipModel.from_pretrained(files.folder, dtype=torch.float32).eval()
    processor = transformers.SiglipImageProcessorPil.from_pretrained(files.folder)

    def plain(paths: pl.Series, batch: int) -> np.ndarray:
        with torch.inference_mode():
            parts = []
            for start in range(0, len(paths), batch):
                pictures = [Image.open(path).convert("RGB") for path in paths[start : start + batch]]
                parts.append(model.vision_model(**processor(pictures, return_tensors="pt")).pooler_output)
            return torch.nn.functional.normalize(torch.cat(parts)).numpy()

    def ours() -> np.ndarray:
        with tempfile.TemporaryDirectory() as os.environ["WHEREFROM_CACHE"]:
            return np.concatenate(list(embedded(paths.to_list(), files)))

    plain(paths[:4], 4)
    embedded_frames([Image.open(paths[0]).convert("RGB")], files)
    vectors = []
    for name, work in {
        "float32, one at a time": lambda: plain(paths, 1),
        "float32, 16 at a time": lambda: plain(paths, 16),
        "wherefrom": ours,
    }.items():
        started = time.perf_counter()
        vectors.append(work())
        print(f"{name}: {len(paths) / (time.perf_counter() - started):.1f} pictures a second", flush=True)
    print(f"Mean cosine between the two: {(vectors[0] * vectors[-1]).sum(axis=1).mean():.4f}")


def search() -> None:
    """Synthetic vectors: blends of three shipped place prompts, with noise of the same covariance."""
    with np.load(SHIPPED_FILE) as prompts:
        real = (prompts["centre"] + prompts["step"] * prompts["steps"]).astype(np.float32)
    random = np.random.default_rng(0)
    _, strength, axes = np.linalg.svd(real - real.mean(axis=0), full_matrices=False)
    noise = axes * (strength[:, None] / np.float32(len(real) ** 0.5))

    def made_up(count: int) -> np.ndarray:
        blend = sum(share * real[random.integers(len(real), size=count)] for share in (0.7, 0.2, 0.1))
        blend += 0.4 * random.standard_normal((count, len(noise)), np.float32) @ noise
        return (blend / np.linalg.norm(blend, axis=1, keepdims=True)).astype(np.float16)

    vectors, asked = np.concatenate([made_up(_CHUNK) for _ in range(_INDEXED // _CHUNK)]), made_up(_ASKED)
    parts = np.split(vectors, _INDEXED // _CHUNK)
    exact = np.hstack([asked.astype(np.float32) @ part.astype(np.float32).T for part in parts])
    truth = np.argpartition(-exact, 10, axis=1)[:, :10]
    started = time.process_time()
    index = index_of(vectors)
    print(f"Indexed {_INDEXED:,} in {time.process_time() - started:.0f} CPU s, as {index.size / 1e9:.2f} GB")
    neighbours, seconds, recalled = Neighbours(index), [], []
    neighbours.nearest(asked[:1], 10)  # compiles
    for vector, best in zip(asked, truth, strict=True):
        started = time.perf_counter()
        found = neighbours.nearest(vector[None], 10)[1]
        seconds.append(time.perf_counter() - started)
        recalled.append(np.isin(best, found).mean())
    median, slow = 1000 * np.percentile(seconds, [50, 99])
    print(f"One search: median {median:.1f} ms, p99 {slow:.1f} ms, recall at 10 {np.mean(recalled):.1%}")
    print(f"Mean similarity of the nearest: {exact.max(axis=1).mean():.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pixels", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("part", choices=("accuracy", "embedding", "search"))
    parser.add_argument("--network", default=DEFAULT_NETWORK)
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if given.part == "accuracy":
        accuracy(given.data, given.folder, given.network)
    elif given.part == "embedding":
        embedding(given.data, given.network)
    else:
        search()
