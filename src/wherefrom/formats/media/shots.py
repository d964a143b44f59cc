"""Files that share a stem: which are one shot, and which of them a shared sidecar describes."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from wherefrom.dates import MAX_OFFSET_MINUTES
from wherefrom.formats.media.endings import RAW_ENDINGS, VIDEO_ENDINGS
from wherefrom.formats.media.record import Metadata, merged

_SLACK_SECONDS = 5  # a live photo's video starts before the still and ends after it
_ZONE_STEP_SECONDS = 15 * 60
_DRIFT_SECONDS = 120  # a service may go by the satellites' time and not the camera's


class Namesake(NamedTuple):
    """A media file, and each account of it."""

    ending: str
    sidecars: list[Metadata]
    """Those named for this file alone."""
    embedded: Metadata
    companions: list[Metadata]


def describe(files: Sequence[Namesake], shared: Sequence[Metadata]) -> list[Metadata]:
    """The metadata of each file of one stem, alike for those of one shot. `shared` is from `A.xmp`."""
    if len(files) == 1:
        return [_of_shot(files, shared)]
    times = [merged([file.embedded, *file.sidecars, *file.companions]) for file in files]
    shots: list[list[int]] = []
    # Stills first: their times are local and their positions finer.
    for index in sorted(range(len(files)), key=lambda index: files[index].ending in VIDEO_ENDINGS):
        shot = next((shot for shot in shots if _is_one_moment(times[shot[0]], times[index])), None)
        if shot is None:
            shots.append([index])
        else:
            shot.append(index)
    sidecar = merged(shared)
    # The sidecar's time tells whose it is. Failing that, Adobe writes them for RAW files only.
    owners = (
        [shot for shot in shots if _is_one_moment(times[shot[0]], sidecar)]
        or [shot for shot in shots if any(files[index].ending in RAW_ENDINGS for index in shot)]
        or shots
    )
    described: dict[int, Metadata] = {}
    for shot in shots:
        metadata = _of_shot([files[index] for index in shot], shared if shot in owners else [])
        described |= dict.fromkeys(shot, metadata)
    return [described[index] for index in range(len(files))]


def _of_shot(files: Sequence[Namesake], shared: Sequence[Metadata]) -> Metadata:
    sidecars = [sidecar for file in files for sidecar in file.sidecars]
    companions = [companion for file in files for companion in file.companions]
    found = merged([*sidecars, *shared, *(file.embedded for file in files), *companions])
    for companion in companions:
        # A sidecar that only repeats the camera's time is no correction of its own.
        if _corrects(companion, found.taken) and any(file.embedded.taken == found.taken for file in files):
            return found._replace(taken=companion.taken, utc_offset=companion.utc_offset)
    return found


def _corrects(companion: Metadata, clock: datetime | None) -> bool:
    """Whether a service's time in UTC is one that no zone makes of the camera's, so that the user set it."""
    if not (clock and companion.taken) or companion.is_time_fallback or companion.utc_offset != 0:
        return False
    seconds = abs((companion.taken - clock).total_seconds()) + _DRIFT_SECONDS
    beyond_zones = seconds > MAX_OFFSET_MINUTES * 60 + 2 * _DRIFT_SECONDS
    return beyond_zones or seconds % _ZONE_STEP_SECONDS > 2 * _DRIFT_SECONDS


def _is_one_moment(one: Metadata, other: Metadata) -> bool:
    if one.taken is None or other.taken is None:
        return False
    apart = one.taken - other.taken
    if one.utc_offset is not None and other.utc_offset is not None:
        apart -= timedelta(minutes=one.utc_offset - other.utc_offset)
    seconds = abs(apart.total_seconds()) + _SLACK_SECONDS
    if {one.utc_offset, other.utc_offset} == {None, 0} and seconds <= MAX_OFFSET_MINUTES * 60:
        seconds %= _ZONE_STEP_SECONDS  # a local time beside one in UTC
    return seconds <= 2 * _SLACK_SECONDS
