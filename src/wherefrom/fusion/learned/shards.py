"""One batch of geotagged items, reduced to what a model keeps of it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.grid import cells_of
from wherefrom.kernels import Array, inlined, kernel, offsets
from wherefrom.keys import mixed, text_keys
from wherefrom.text.terms import Terms, terms_of
from wherefrom.text.words import item_words

PARTITION_BITS = 6
PARTITIONS = 1 << PARTITION_BITS
SIGNATURE_WORDS = 4
NO_TIME = np.iinfo(np.int64).min


class Triples(NamedTuple):
    """Which owner used which term in which cell."""

    term: Array
    voice: Array  # the owner's hash in the high 32 bits, the cell in the low


class Sightings(NamedTuple):
    """The items themselves, with their text reduced to a signature."""

    voice: Array
    latitude: Array
    longitude: Array
    signature: Array  # a Bloom filter of the item's terms
    taken: Array  # seconds since 1970, or NO_TIME
    uploaded: Array


class Shard(NamedTuple):
    triples: Triples
    first: Array  # offsets: the triples of each partition
    sightings: Sightings

    def partition(self, number: int) -> Triples:
        return Triples(*(part[self.first[number] : self.first[number + 1]] for part in self.triples))


def owner_keys(owners: pl.Series) -> Array:
    return text_keys(owners) >> np.uint64(32)


def seconds(times: pl.Series) -> Array:
    return times.dt.epoch("s").fill_null(NO_TIME).to_numpy()


def shard_of(items: pl.DataFrame) -> Shard:
    terms = terms_of(item_words(items))
    latitude, longitude = items["latitude"].to_numpy(), items["longitude"].to_numpy()
    cell = cells_of(latitude, longitude).astype(np.uint64)
    signature, text_key = signatures(terms)
    # Rows with no owner are one voice when they have the same terms in the same cell.
    nobody = mixed(text_key + cell) >> np.uint64(32)
    owner = np.where(items["owner"].is_null().to_numpy(), nobody, owner_keys(items["owner"]))
    voice = owner << np.uint64(32) | cell
    term, term_voice, counts = _partitioned(terms.first, terms.key, voice)
    sightings = Sightings(
        voice,
        latitude.astype(np.float32),
        longitude.astype(np.float32),
        signature,
        seconds(items["taken"]),
        seconds(items["uploaded"]),
    )
    return Shard(Triples(term, term_voice), offsets(counts), sightings)


@inlined
def signature_bits(key: int) -> tuple[int, int]:
    """The word of a signature that a term marks, and its two bits there."""
    one, low = np.uint64(1), np.uint64(63)
    word = np.int64(key >> np.uint64(12) & np.uint64(SIGNATURE_WORDS - 1))
    return word, one << (key & low) | one << (key >> np.uint64(6) & low)  # type: ignore[return-value]


def signatures(terms: Terms) -> tuple[Array, Array]:
    """Each row's signature, and a key for its set of terms."""
    return _signatures(terms.first, terms.key)


@kernel
def _signatures(first: Array, keys: Array) -> tuple[Array, Array]:
    signature = np.zeros((len(first) - 1, SIGNATURE_WORDS), np.uint64)
    text_key = np.zeros(len(first) - 1, np.uint64)
    for row in range(len(first) - 1):
        for at in range(first[row], first[row + 1]):
            text_key[row] += keys[at]
            if at < first[row] + 64:  # a fuller filter would match everything
                word, bits = signature_bits(keys[at])
                signature[row, word] |= bits
    return signature, text_key


_SHIFT = np.uint64(64 - PARTITION_BITS)
_RECENT = 1 << 14


@kernel
def _partitioned(first: Array, keys: Array, voice: Array) -> tuple[Array, Array, Array]:
    """Grouped by partition. Most repeats are neighbours, and are dropped here to save room."""
    recent_term, recent_voice = np.zeros(_RECENT, np.uint64), np.zeros(_RECENT, np.uint64)
    fresh, counts = np.zeros(len(keys), np.bool_), np.zeros(PARTITIONS, np.int64)
    for row in range(len(first) - 1):
        for at in range(first[row], first[row + 1]):
            slot = (keys[at] ^ mixed(voice[row])) % np.uint64(_RECENT)
            if recent_term[slot] != keys[at] or recent_voice[slot] != voice[row]:
                recent_term[slot], recent_voice[slot], fresh[at] = keys[at], voice[row], True
                counts[keys[at] >> _SHIFT] += 1
    free, total = np.empty(PARTITIONS, np.int64), 0
    for partition in range(PARTITIONS):
        free[partition] = total
        total += counts[partition]
    terms, voices = np.empty(total, np.uint64), np.empty(total, np.uint64)
    for row in range(len(first) - 1):
        for at in range(first[row], first[row + 1]):
            if fresh[at]:
                slot = free[keys[at] >> _SHIFT]
                terms[slot], voices[slot] = keys[at], voice[row]
                free[keys[at] >> _SHIFT] += 1
    return terms, voices, counts
