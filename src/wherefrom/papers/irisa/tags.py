"""Tags as both methods index and search them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from wherefrom.core.kernels import Array, frozen, kernel
from wherefrom.papers.corpus import Tagging, Vocabulary, sums
from wherefrom.papers.irisa.points import Points, mean_distances_km
from wherefrom.text.words import name_words

# The paper names a few of its stop words, and the kinds of the rest. These are in cleaned form.
_COMMON = """
    a an and at by for from in is it me my of on or the to with
    travel travels traveling travelling trip vacation vacations holiday holidays tour tourism weekend
    birthday party wedding christmas family friends people baby kids fun love music concert food
    cat cats dog dogs animal animals flower flowers tree trees nature landscape portrait art architecture
    sky clouds sun sunset sunrise water night day light spring summer autumn fall winter
    red green blue yellow black white color colour bw blackandwhite
    january february march april may june july august september october november december
    geotag geotags geotagged geolat geolon gps
    photo photos photograph photography foto fotos picture pictures pic pics image img video videos movie
    flickr instagram instagramapp square squareformat hdr raw jpg
"""
_DEVICES = """
    camera cameraphone camcorder phone mobile digital dslr slr film lens mm mmf iso
    iphone iphones iphoneography ipad ipod android nokia blackberry htc samsung gopro flip
    canon canoneos canoneosd canond canonpowershot eos eosd powershot ixus rebel
    nikon nikond nikkor coolpix sony cybershot dsc olympus pentax panasonic lumix
    fujifilm finepix leica kodak minolta casio ricoh sigma tamron
"""
STOP_WORDS = (_COMMON + _DEVICES).split()

_TIE = 1e-6  # relative: the values are single precision
_NO_VALUES = np.empty(0, np.float32)
_NO_FACTORS = np.empty((0, 0), np.float32)


@dataclass(frozen=True)
class TrainingTags:
    keys: Array
    names: pl.Series
    matrix: sparse.csr_array  # boolean, items by tags
    count: Array
    spread_km: Array
    in_gazetteer: Array  # such a tag is a place's name however rare it is

    @classmethod
    def of(cls, tagging: Tagging, points: Points, *, photos: int, spread_pairs: int) -> Self:
        """The items after the first `photos` come from the gazetteer."""
        # With each tag's items in order of position, the pairs drawn do not depend on the input's order.
        order = np.argsort(points.of_item)
        by_tag = tagging.matrix[order].tocsc()
        first, point = by_tag.indptr.astype(np.int64), points.of_item[order][by_tag.indices]
        spread_km = mean_distances_km(points.vectors, first, point, tagging.keys.copy(), spread_pairs)
        in_gazetteer = np.zeros(len(tagging.keys), bool)
        in_gazetteer[tagging.matrix[photos:].indices] = True
        return cls(tagging.keys, tagging.names, tagging.matrix, np.diff(first), spread_km, in_gazetteer)

    def vocabulary(self, kept: Array) -> Vocabulary:
        return Vocabulary.of(self.keys[kept], self.names.gather(kept))


def cleaned_tags(tags: pl.Series, *, stop_words: bool) -> pl.Series:
    """Only the letters, without case or accents. A tag that is dropped becomes empty.

    >>> cleaned_tags(pl.Series(["São Paulo", "2012", "route66", "Nikon D90"]), stop_words=True).to_list()
    ['saopaulo', '', 'route', '']
    """
    words = name_words(tags)
    lines = np.insert(words.letters, words.letter[words.first[1:]], ord("\n"))
    folded = pl.Series(lines.tobytes().decode("utf-32-le").split("\n")[:-1], dtype=pl.String)
    letters = folded.str.replace_all(r"[^\p{L}\p{M}]", "")
    return letters.set(letters.is_in(STOP_WORDS), "") if stop_words else letters


def home_town_tags(home_towns: pl.Series) -> pl.Series:
    """Each part between commas, and each word.

    >>> home_town_tags(pl.Series(["San Diego,USA"])).to_list()
    [['San Diego', 'USA', 'San', 'Diego', 'USA']]
    """
    text = home_towns.fill_null("")
    return text.str.extract_all(r"[^,;/()]+").list.concat(text.str.extract_all(r"\w+"))


def distinct_sets(matrix: sparse.csr_array, keys: Array) -> tuple[sparse.csr_array, Array]:
    """The distinct rows of a boolean matrix of items by tags, and which of them each item has.

    They are ordered by the sum of their tags' keys, so the items' own order does not matter.
    """
    set_keys = sums(keys[matrix.indices], matrix.indptr)
    _, sample, of_item = np.unique(set_keys, return_index=True, return_inverse=True)
    return matrix[sample], of_item


class Runs(NamedTuple):
    """For each query, the stretches of the index that it adds up, each with a weight."""

    first: Array  # offsets for the queries
    start: Array
    end: Array
    weight: Array


def best_rows(
    runs: Runs,
    rows: int,
    row: Array,
    value: Array = _NO_VALUES,
    query_factors: Array = _NO_FACTORS,
    row_factors: Array = _NO_FACTORS,
) -> tuple[Array, Array]:
    """Offsets for the queries, and the rows that tie for each one's top score.

    A row is in the running if a run of positive weight holds it. Its score is the sum of weight times value
    (1 if there are no values), plus the dot product of the query's and the row's factors.
    """
    first, start, end = (part.astype(np.int64) for part in runs[:3])
    fixed = (frozen(part) for part in (row, value, query_factors.astype(np.float32), row_factors))
    return _best_rows(first, start, end, runs.weight.astype(np.float64), rows, *fixed)


@kernel
def _best_rows(
    first: Array,
    start: Array,
    end: Array,
    weight: Array,
    rows: int,
    row: Array,
    value: Array,
    query_factors: Array,
    row_factors: Array,
) -> tuple[Array, Array]:
    score, running = np.zeros(rows, np.float32), np.empty(rows + 1, np.int32)
    best_first, best = np.zeros(len(first), np.int64), np.empty(1024, np.int32)
    for query in range(len(first) - 1):
        size = 0
        for run in range(first[query], first[query + 1]):
            for at in range(start[run], end[run] if weight[run] > 0 else 0):
                running[size] = row[at]
                size += score[row[at]] == 0
                # Never 0, which marks a row as not yet met.
                score[row[at]] += max(weight[run] * (value[at] if len(value) else 1), 1e-30)
        for run in range(first[query], first[query + 1]):
            for at in range(start[run], end[run] if weight[run] < 0 else 0):
                if score[row[at]] != 0:
                    lowered = score[row[at]] + weight[run] * (value[at] if len(value) else 1)
                    score[row[at]] = lowered if lowered != 0 else 1e-30

        top = -np.inf
        for slot in range(size):
            product = np.float32(0)
            for factor in range(row_factors.shape[1]):
                product += query_factors[query, factor] * row_factors[running[slot], factor]
            score[running[slot]] += product
            top = max(top, score[running[slot]])

        used = best_first[query]
        if used + size > len(best):
            grown = np.empty(2 * (used + size), np.int32)
            for slot in range(used):
                grown[slot] = best[slot]
            best = grown
        for slot in range(size):
            best[used] = running[slot]
            used += score[running[slot]] >= top - _TIE * abs(top)
            score[running[slot]] = 0
        best_first[query + 1] = used
    return best_first, best[: best_first[-1]]
