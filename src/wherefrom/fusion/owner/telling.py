"""A companion in words."""

import functools

import numpy as np

from wherefrom.fusion.owner.pairs import Pairs
from wherefrom.fusion.owner.photos import TRACK, Photos
from wherefrom.kernels import Array

_LEADERS = (
    "follows the estimate for another photo of the same owner",
    "follows a geotagged photo of the same owner",
    "lies between two geotagged photos of the same owner, the nearer",
    "follows a track point",
)
_UNITS = ("minute", "hour", "day")
_DAYS = _UNITS.index("day")
_UNIT_SECONDS = np.array([60, 3600, 86_400])
_LONGEST_TOLD = 60 * 86_400
_COUNTS = 128
_SHAPE = (len(_LEADERS), 3, len(_UNITS), 2, _COUNTS)


def told(photos: Photos, pairs: Pairs, pair: Array) -> tuple[Array, Array]:
    """For each pair, a sentence such as `follows a track point, taken 4 minutes earlier`, and its source."""
    if not len(pairs.row):
        return np.full(len(pair), "follows the owner's other photos", object), np.full(
            len(pair), "owner", object
        )
    other, gaps = pairs.other[pair], (pairs.taken_gap[pair], pairs.uploaded_gap[pair])
    is_track = photos.device[other] == TRACK
    leader = np.where(is_track, 3, photos.is_given[other].astype(int) + pairs.features["between"][pair])
    is_told = [
        pairs.features[f"has_{name}"][pair] & (np.abs(gap) < _LONGEST_TOLD)
        for name, gap in zip(("taken", "uploaded"), gaps, strict=True)
    ]
    clock, gap = np.select(is_told, [1, 2]), np.select(is_told, gaps)
    unit = (np.abs(gap) >= 2 * 3600).astype(int) + (np.abs(gap) >= 2 * 86_400)
    in_days = (clock == 1) & pairs.features["taken_is_a_date"][pair]  # a bare date has no time of day
    unit, gap = np.where(in_days, _DAYS, unit), np.where(in_days, gap // 86_400 * 86_400, gap)
    count = np.rint(np.abs(gap) / _UNIT_SECONDS[unit]).astype(int)
    kinds, kind_of = np.unique(
        np.ravel_multi_index((leader, clock, unit, gap < 0, count), _SHAPE), return_inverse=True
    )
    sentences = np.array([_sentence(kind) for kind in kinds.tolist()], object)
    return sentences[kind_of], np.array(["owner", "track"], object)[is_track.astype(int)]


@functools.cache
def _sentence(kind: int) -> str:
    """There are only a few thousand."""
    leader, clock, unit, is_earlier, count = map(int, np.unravel_index(kind, _SHAPE))
    if not clock:
        return _LEADERS[leader].removesuffix(", the nearer")
    when = f"{count} {_UNITS[unit]}{'s' * (count > 1)} {'earlier' if is_earlier else 'later'}"
    verb = "taken" if clock == 1 else "uploaded"
    together = "on the same day" if unit == _DAYS else "at the same time"
    return f"{_LEADERS[leader]}{',' * (leader != 2)} {verb} {when if count else together}"
