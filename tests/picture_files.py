"""Made-up scenes, as pictures, videos and feature files."""

import gzip

import av
import numpy as np
from PIL import Image, ImageDraw


def scene(seed, size=(160, 120)):
    """Coloured shapes, the same for the same seed."""
    random = np.random.default_rng(seed)
    picture = Image.new("RGB", size, tuple(random.integers(60, 256, 3)))
    for _ in range(25):
        corners = random.random(2) * size + random.normal(0, size[0] / 8, (3, 2))
        ImageDraw.Draw(picture).polygon(corners.ravel().tolist(), tuple(random.integers(30, 256, 3)))
    return picture


def another_view(picture):
    return picture.rotate(3).crop((12, 8, picture.width - 6, picture.height - 6)).resize((200, 150))


def saved(picture, path, **options):
    picture.save(path, **options)
    return path


def filmed(frames, path, *, keyframe_every=5, rotation=0):
    """At 10 frames a second."""
    index_first = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", options=index_first) as container:
        options = {"g": str(keyframe_every), "sc_threshold": "0"}
        stream = container.add_stream("libx264", rate=10, options=options)
        stream.cctx.width, stream.cctx.height = frames[0].size
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    return path


def difference(picture, other):
    """The mean over pixels and channels, out of 255."""
    assert picture.size == other.size
    return np.abs(np.asarray(picture, float) - np.asarray(other, float)).mean()


def feature_line(id_, levels):
    colours = " ".join(map(str, levels))
    return f"{id_} acc 4 {'0.5 ' * 60}col 1 2z3 4 RGB 512 {colours} tamura 18 {'1.5E-4 ' * 18}\n"


def feature_file(path, histograms):
    """`histograms` are by id."""
    path.write_bytes(gzip.compress("".join(feature_line(*each) for each in histograms.items()).encode()))
    return path
