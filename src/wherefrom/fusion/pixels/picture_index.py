"""Geotagged pictures as a model keeps them, and those that a picture is most like."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import polars as pl

from wherefrom.core.kernels import Array, Runs, groups_of, in_threads
from wherefrom.core.resources import ScratchFolder
from wherefrom.core.sphere import points_km
from wherefrom.errors import InputError
from wherefrom.fusion.store.history import NOBODY, owners_of
from wherefrom.gazetteer.index import Texts
from wherefrom.storage.arrays import RecordWriter, read_record, write_record
from wherefrom.vision.networks import DEFAULT_NETWORK, NetworkFiles, network_files

if TYPE_CHECKING:  # image libraries are slow to load, and a model must open without them
    from wherefrom.vision.search import Neighbours

_KEPT = 24  # a picture
_FRAMES_ASKED = 48
_VERIFIED, _WORTH_VERIFYING = 4, 0.7

_HELD = 2000  # pictures, whose keypoints take 20 MB


class Pictures(NamedTuple):
    frames: Runs
    keypoints: Runs
    point: Array
    owner: Array  # a hash, or NOBODY
    name: Texts


class _Record(NamedTuple):
    pictures: Pictures
    search: Array  # an index of the frames
    network: Texts  # its name and its identity


@dataclass(frozen=True)
class PictureIndex:
    _record: _Record
    _scratch: ScratchFolder | None = None  # that it is mapped from

    @classmethod
    def of(cls, pictures: Pictures, network: NetworkFiles, scratch: ScratchFolder | None) -> Self:
        from wherefrom.vision.search import index_of

        named = Texts.of(pl.Series([network.name, network.identity]))
        return cls(_Record(pictures, index_of(pictures.frames.rows), named), scratch)

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(read_record(folder, _Record))

    def write(self, folder: Path) -> None:
        write_record(folder, self._record)

    @property
    def pictures(self) -> Pictures:
        return self._record.pictures

    @property
    def network(self) -> tuple[str, str]:
        """The name and the identity of the one that its vectors are from."""
        name, identity = self._record.network.strings(np.arange(2))
        return name, identity

    @cached_property
    def neighbours(self) -> "Neighbours":
        from wherefrom.vision.search import Neighbours

        return Neighbours(self._record.search)


def chosen_network(name: str | None, indexes: Sequence[PictureIndex]) -> NetworkFiles:
    """The one that is named, or else the indexes' own. Vectors from two networks cannot be compared."""
    network = network_files(name or (indexes[0].network[0] if indexes else DEFAULT_NETWORK))
    for its_name, identity in (index.network for index in indexes):
        if identity != network.identity:
            raise InputError(
                f"The model's pictures were seen by other weights than those now in {network.name}. "
                f"Give --network a copy of the {its_name} that it was trained with, or train it again."
            )
    return network


class Matches(NamedTuple):
    """A row a picture, and a column for each of its matches, best first."""

    similarity: Array  # -1 in an empty slot
    point: Array
    is_own: Array  # of the same owner
    vote: Array  # an owner's best match counts whole, and their further ones less
    squares: Array  # in which local features agree
    picture_index: Array  # which of the indexes holds it
    picture: Array

    @classmethod
    def of(cls, items: pl.DataFrame, frames: Runs, indexes: Sequence[PictureIndex]) -> Self:
        found = pl.concat([_NO_MATCH, *(_nearest(frames, each, at) for at, each in enumerate(indexes))])
        found = (
            found.sort(
                "row", "similarity", "picture_index", "picture", descending=[False, True, False, False]
            )
            .unique(["row", "picture_index", "picture"], keep="first", maintain_order=True)
            .with_columns(slot=pl.int_range(pl.len()).over("row"))
            .filter(pl.col("slot") < _KEPT)
            .with_columns(turn=pl.int_range(pl.len()).over("row", "owner") * (pl.col("owner") != NOBODY))
        )
        row, slot, owner = (found[name].to_numpy() for name in ("row", "slot", "owner"))

        def spread(values: Array, empty: float = 0) -> Array:
            table = np.full((items.height, _KEPT, *values.shape[1:]), empty, values.dtype)
            table[row, slot] = values
            return table

        matches = cls(
            spread(found["similarity"].to_numpy(), -1),
            spread(found["point"].to_numpy()),
            spread((owner != NOBODY) & (owner == owners_of(items)[row])),
            spread(1 / (1 + found["turn"].to_numpy()).astype(np.float32)),
            spread(np.zeros(len(row), np.int16)),
            *(spread(found[name].to_numpy()) for name in ("picture_index", "picture")),
        )
        matches._verify(items["path"], indexes)
        return matches

    def take(self, rows: Array) -> Self:
        return type(self)(*(part[rows] for part in self))

    def _verify(self, paths: pl.Series, indexes: Sequence[PictureIndex]) -> None:
        from wherefrom.vision.sift import keypoints_of, shared_squares

        is_worth = self.similarity[:, :_VERIFIED] >= _WORTH_VERIFYING
        rows = np.flatnonzero(is_worth[:, 0])

        def verify(job: tuple[Array | None, int]) -> None:
            keypoints, row = job
            if keypoints is None:
                return
            for slot in np.flatnonzero(is_worth[row]):
                other = indexes[self.picture_index[row, slot]].pictures.keypoints.run(self.picture[row, slot])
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
        "picture_index": pl.Int8,
        "picture": pl.Int64,
        "owner": pl.Int64,
        "point": pl.Array(pl.Float32, 3),
    }
)


def _nearest(frames: Runs, index: PictureIndex, number: int) -> pl.DataFrame:
    similarity, frame = index.neighbours.nearest(frames.rows, _FRAMES_ASKED)
    asked, rank = np.nonzero(frame >= 0)
    picture = np.searchsorted(index.pictures.frames.first, frame[asked, rank], side="right") - 1
    columns = (
        groups_of(frames.first)[asked],
        similarity[asked, rank],
        np.full(len(picture), number),
        picture,
        index.pictures.owner[picture],
        index.pictures.point[picture],
    )
    return pl.DataFrame(dict(zip(_NO_MATCH.columns, columns, strict=True)), schema=_NO_MATCH.schema)


class Collector:
    def __init__(self) -> None:
        self._noted: list[pl.DataFrame] = []

    def noted(self, items: pl.DataFrame) -> pl.DataFrame:
        """Passes the items on."""
        self._noted.append(items.select("path", "owner", "latitude", "longitude").drop_nulls("path"))
        return items

    def indexes(
        self, network: NetworkFiles, scratch: Path | None = None, base: PictureIndex | None = None
    ) -> list[PictureIndex]:
        """One with the pictures of `base` and of the items, or none if there is no picture."""
        items = pl.concat(self._noted).unique(maintain_order=True)
        earlier = [base.pictures] if base else []
        is_large = items.height + sum(len(each.point) for each in earlier) > _HELD
        folder = ScratchFolder(scratch) if scratch and is_large else None
        writer, is_empty = RecordWriter(folder.path if folder else None), True
        for pictures in chain(earlier, _pictures(items, network)):
            writer.append(**pictures._asdict())
            is_empty = False
        return [] if is_empty else [PictureIndex.of(writer.finished(Pictures), network, folder)]


def _pictures(items: pl.DataFrame, network: NetworkFiles) -> Iterator[Pictures]:
    from wherefrom.vision.features import embedded, short_names
    from wherefrom.vision.sift import WIDTH, keypoints_of

    embeddings = list(embedded(items["path"].to_list(), network))
    items = items.filter(pl.Series([each is not None for each in embeddings], dtype=pl.Boolean))
    frames, none = (each for each in embeddings if each is not None), np.empty((0, WIDTH), np.uint16)
    with closing(keypoints_of(items["path"].to_list())) as keypoints:
        for part in items.iter_slices(_HELD):
            yield Pictures(
                Runs.of(list(islice(frames, part.height))),
                Runs.of([none if each is None else each for each in islice(keypoints, part.height)]),
                points_km(part["latitude"], part["longitude"]),
                owners_of(part),
                Texts.of(short_names(part["path"])),
            )
