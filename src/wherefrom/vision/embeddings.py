"""Photos and videos as an image-text network sees them."""

import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from wherefrom.kernels import Array, offsets
from wherefrom.vision.describing import Describer, described
from wherefrom.vision.networks import NetworkFiles

if TYPE_CHECKING:
    from wherefrom.vision.towers import PictureTower

_loading = threading.Lock()


def embedded(paths: Sequence[str | None], network: NetworkFiles) -> Iterator[Array | None]:
    """A unit vector for each frame of each file. The network is loaded only if some file is new to it."""

    def embed(files: list[list[Image.Image]]) -> list[Array]:
        vectors = embedded_frames([frame for frames in files for frame in frames], network)
        return np.split(vectors, offsets(np.array([len(frames) for frames in files]))[1:-1])

    side = network.side * 3 // 2  # so that shrinking twice blurs no more than once
    return described(paths, Describer("Looking at pictures", side, embed, f"embedding {network.identity}"))


def embedded_frames(frames: Sequence[Image.Image], network: NetworkFiles) -> Array:
    with _loading:
        tower = _tower(network)
    return tower.vectors(frames).astype(np.float16)


@cache
def _tower(network: NetworkFiles) -> "PictureTower":
    from wherefrom.vision.towers import PictureTower

    return PictureTower(network)
