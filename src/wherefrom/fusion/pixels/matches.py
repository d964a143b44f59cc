"""The geotagged pictures that a picture is most like."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wherefrom.fusion.owner.photos import NOBODY, owners_of
from wherefrom.fusion.pixels.album import Album
from wherefrom.kernels import Array, Runs, groups_of, in_threads
from wherefrom.vision.keypoints import keypoints_of, shared_squares

KEPT = 24  # a picture
_FRAMES_ASKED = 48
_VERIFIED, _WORTH_VERIFYING = 4, 0.7


class Matches(NamedTuple):
    """A row a picture, and a column for each of its matches, best first."""

    similarity: Array  # -1 in an empty slot
    point: Array
    is_own: Array  # of the same owner
    voice: Array  # an owner's best match counts whole, and their further ones less
    squares: Array  # in which local features agree
    album: Array
    picture: Array

    @classmethod
    def of(cls, items: pl.DataFrame, frames: Runs, albums: Sequence[Album]) -> Self:
        found = pl.concat([_NO_MATCH, *(_nearest(frames, each, at) for at, each in enumerate(albums))])
        found = (
            found.sort("row", "similarity", "album", "picture", descending=[False, True, False, False])
            .unique(["row", "album", "picture"], keep="first", maintain_order=True)
            .with_columns(slot=pl.int_range(pl.len()).over("row"))
            .filter(pl.col("slot") < KEPT)
            .with_columns(turn=pl.int_range(pl.len()).over("row", "owner") * (pl.col("owner") != NOBODY))
        )
        row, slot, owner = (found[name].to_numpy() for name in ("row", "slot", "owner"))

        def spread(values: Array, empty: float = 0) -> Array:
            table = np.full((items.height, KEPT, *values.shape[1:]), empty, values.dtype)
            table[row, slot] = values
            return table

        matches = cls(
            spread(found["similarity"].to_numpy(), -1),
            spread(found["point"].to_numpy()),
            spread((owner != NOBODY) & (owner == owners_of(items)[row])),
            spread(1 / (1 + found["turn"].to_numpy()).astype(np.float32)),
            spread(np.zeros(len(row), np.int16)),
            *(spread(found[name].to_numpy()) for name in ("album", "picture")),
        )
        matches._verify(items["path"], albums)
        return matches

    def take(self, rows: Array) -> Self:
        return type(self)(*(part[rows] for part in self))

    def _verify(self, paths: pl.Series, albums: Sequence[Album]) -> None:
        is_worth = self.similarity[:, :_VERIFIED] >= _WORTH_VERIFYING
        rows = np.flatnonzero(is_worth[:, 0])

        def verify(job: tuple[Array | None, int]) -> None:
            keypoints, row = job
            if keypoints is None:
                return
            for slot in np.flatnonzero(is_worth[row]):
                other = albums[self.album[row, slot]].pictures.keypoints.run(self.picture[row, slot])
                self.squares[row, slot] = shared_squares(keypoints, other)

        if len(rows):
            list(
                in_threads(
                    verify, zip(keypoints_of(paths.gather(rows).to_list()), rows.tolist(), strict=True)
                )
            )


_NO_MATCH = pl.DataFrame(
    schema={
        "row": pl.Int64,
        "similarity": pl.Float32,
        "album": pl.Int8,
        "picture": pl.Int64,
        "owner": pl.Int64,
        "point": pl.Array(pl.Float32, 3),
    }
)


def _nearest(frames: Runs, album: Album, number: int) -> pl.DataFrame:
    similarity, frame = album.neighbours.nearest(frames.rows, _FRAMES_ASKED)
    asked, rank = np.nonzero(frame >= 0)
    picture = np.searchsorted(album.pictures.frames.first, frame[asked, rank], side="right") - 1
    columns = (
        groups_of(frames.first)[asked],
        similarity[asked, rank],
        np.full(len(picture), number),
        picture,
        album.pictures.owner[picture],
        album.pictures.point[picture],
    )
    return pl.DataFrame(dict(zip(_NO_MATCH.columns, columns, strict=True)), schema=_NO_MATCH.schema)
