"""How much a tag counts, and how strongly it is tied to each place."""

import numpy as np
from scipy import sparse

from wherefrom.kernels import Array, groups_of
from wherefrom.papers.irisa.settings import WeightedSettings
from wherefrom.papers.irisa.training_tags import TrainingTags


def levels(tags: TrainingTags, settings: WeightedSettings) -> Array:
    """The paper's four weights. A tag that is dropped has 0."""
    count, spread = tags.count, tags.spread_km
    noise = (count > settings.noise_count_above) | (
        (spread < settings.noise_spread_below_km) & ~tags.in_gazetteer
    )
    high = (
        (count >= settings.high_min_count)
        & (spread >= settings.high_min_spread_km)
        & (spread <= settings.high_max_spread_km)
    )
    middle = (count >= settings.middle_min_count) & (spread <= settings.middle_max_spread_km)
    noise_weight = -1.0 if settings.noise_tags == "subtracted" else 0.0
    return np.select([noise, high, middle], [noise_weight, settings.high_weight, settings.middle_weight], 1.0)


def strengths(
    counts: sparse.csr_array, first: Array, collection: Array, level: Array, settings: WeightedSettings
) -> Array:
    """BM25 or TF-IDF, square root and L2 norm, for each entry of a matrix of tags by places.

    Each place belongs to a `collection`, which is weighed as if the others were not there. `first` holds
    the offsets of the runs of entries with one tag and one collection. A level's sign is left to the query.
    """
    place, holders = counts.indices, np.diff(first)
    places = np.bincount(collection)
    among = places[collection[place[first[:-1]]]]
    value = counts.data.astype(np.float32)
    if settings.weighting == "bm25":
        length = np.asarray(counts.sum(axis=0), np.float64)
        relative = length / (np.bincount(collection, length) / places)[collection]
        damping = (settings.k1 * (1 - settings.b + settings.b * relative)).astype(np.float32)
        value *= (settings.k1 + 1) / (value + damping[place])
        rarity = np.log1p((among - holders + 0.5) / (holders + 0.5))
    else:
        rarity = np.log1p(among / holders)
    tag = groups_of(np.searchsorted(first, counts.indptr))
    value *= np.repeat((rarity * np.abs(level[tag])).astype(np.float32), holders)
    # The squared length of a vector of square roots is the plain sum.
    if settings.unit_length == "tag":
        value /= np.repeat(np.add.reduceat(value, first[:-1]), holders)
    else:
        value /= np.bincount(place, value).astype(np.float32)[place]
    return np.asarray(np.sqrt(value, out=value))
