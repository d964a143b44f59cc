"""One batch of geotagged items, reduced to what a model keeps of it."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.fusion.learned.piles import Pile
from wherefrom.fusion.learned.sightings import HALF, LOW, Sightings
from wherefrom.kernels import Array, kernel
from wherefrom.keys import mixed
from wherefrom.text.terms import terms_of
from wherefrom.text.words import item_words

_RECENT = 1 << 14


class Learned(NamedTuple):
    """Rows out of a model that is being added to."""

    triples: Array
    sightings: Array


class Shard(NamedTuple):
    triples: Pile  # a term, and the voice that used it
    by_owner: Pile  # sightings
    by_cell: Pile


def shard_of(job: tuple[pl.DataFrame | Learned, Path | None]) -> Shard:
    """Spilled into the folder, if there is one."""
    rows, folder = job
    if isinstance(rows, Learned):
        triples, seen = rows.triples, Sightings(rows.sightings)
    else:
        terms = terms_of(item_words(rows))
        seen = Sightings.of(rows, terms)
        triples = _triples(terms.first, terms.key, seen.voice.copy())
    piles = [
        Pile.of(triples, triples[:, 0]),
        Pile.of(seen.rows, mixed(seen.voice >> HALF)),
        Pile.of(seen.rows, mixed(seen.voice & LOW)),
    ]
    # A new name each time, as a cluster may run a job twice.
    return Shard(*(pile.spilled(folder / os.urandom(8).hex()) if folder else pile for pile in piles))


@kernel
def _triples(first: Array, keys: Array, voice: Array) -> Array:
    """Most repeats are neighbours, and are dropped here to save room."""
    recent, triples = np.zeros((_RECENT, 2), np.uint64), np.empty((len(keys), 2), np.uint64)
    count = 0
    for row in range(len(first) - 1):
        for at in range(first[row], first[row + 1]):
            slot = (keys[at] ^ mixed(voice[row])) % np.uint64(_RECENT)
            if recent[slot, 0] != keys[at] or recent[slot, 1] != voice[row]:
                recent[slot, 0], recent[slot, 1] = keys[at], voice[row]
                triples[count, 0], triples[count, 1] = keys[at], voice[row]
                count += 1
    return triples[:count]
