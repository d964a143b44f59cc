"""Photos in the order of time, within groups such as owners or cameras."""

import numpy as np

from wherefrom.fusion.learned.sightings import NO_TIME, TIME_BITS
from wherefrom.kernels import Array


class Timeline:
    def __init__(self, group: Array, time: Array, members: Array) -> None:
        """`group` and `time` are by photo. Members at one moment stay in the order given."""
        members = members[time[members] != NO_TIME]
        moments = _moments(group[members], time[members])
        order = np.argsort(moments, kind="stable")
        self._moments, self._members, self._group = moments[order], members[order], group

    def __len__(self) -> int:
        return len(self._members)

    def around(self, group: Array, time: Array, steps: Array) -> Array:
        """For each moment, the members that many steps on, where 0 is the first not before it; or -1."""
        if not len(self):
            return np.full((len(time), len(steps)), -1)
        at = np.searchsorted(self._moments, _moments(group, time))[:, None] + steps
        found = self._members.take(at, mode="clip")
        is_real = (
            (at >= 0) & (at < len(self)) & (self._group[found] == group[:, None]) & (time != NO_TIME)[:, None]
        )
        return np.where(is_real, found, -1)

    def nearest(self, group: Array, time: Array, times: Array) -> Array:
        """The member nearest to each moment, or -1. `times` are those that the timeline was made from."""
        found = self.around(group, time, np.array([-1, 0]))
        apart = np.where(found >= 0, np.abs(times[found] - time[:, None]), np.inf)
        return np.where(apart[:, 0] <= apart[:, 1], found[:, 0], found[:, 1])

    def count(self, group: Array, start: Array, end: Array) -> Array:
        first, last = (np.searchsorted(self._moments, _moments(group, time)) for time in (start, end))
        return np.asarray(last - first)


def _moments(group: Array, time: Array) -> Array:
    half = 1 << TIME_BITS - 1
    return np.asarray(group << TIME_BITS | time.clip(-half, half - 1) + half)
