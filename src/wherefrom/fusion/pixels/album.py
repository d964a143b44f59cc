"""Geotagged pictures, as a model keeps them: vectors and keypoints, never the pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wherefrom.errors import InputError
from wherefrom.gazetteer.labels import Texts
from wherefrom.kernels import Array, Runs
from wherefrom.resources import ScratchFolder
from wherefrom.storage.records import read_record, write_record
from wherefrom.vision.neighbours import Neighbours
from wherefrom.vision.networks import DEFAULT_NETWORK, NetworkFiles, network_files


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
class Album:
    _record: _Record
    _scratch: ScratchFolder | None = None  # that it is mapped from

    @classmethod
    def of(cls, pictures: Pictures, network: NetworkFiles, scratch: ScratchFolder | None) -> Self:
        from wherefrom.vision.quantising import index_of  # SciPy is slow to import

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
    def neighbours(self) -> Neighbours:
        return Neighbours(self._record.search)


def chosen_network(name: str | None, albums: Sequence[Album]) -> NetworkFiles:
    """The one that is named, or else the albums' own. Vectors from two networks cannot be compared."""
    network = network_files(name or (albums[0].network[0] if albums else DEFAULT_NETWORK))
    for its_name, identity in (album.network for album in albums):
        if identity != network.identity:
            raise InputError(
                f"The model's pictures were seen by other weights than those now in {network.name}. "
                f"Give --network a copy of the {its_name} that it was trained with, or train it again."
            )
    return network
