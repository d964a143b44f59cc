"""Which files a write would change, and how. Nothing here changes one."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from wherefrom.errors import InputError
from wherefrom.formats.media.endings import is_media
from wherefrom.geotag.edits import Edit
from wherefrom.geotag.jobs import Job, Planner
from wherefrom.geotag.outcome import Outcome, reason_for
from wherefrom.geotag.rows import Row, wanted_rows, with_names
from wherefrom.geotag.zones import ZoneSource, read_zones
from wherefrom.models.sources import Source
from wherefrom.progress import progress

_SIDECAR_NAMES = ("full", "adobe")


@dataclass
class Plan:
    source: str
    jobs: list[Job] = field(default_factory=list)
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def edits(self) -> list[Edit]:
        return [edit for job in self.jobs for edit in job.edits]


def plan_write(
    estimates: Source,
    *,
    embed: bool,
    max_radius_km: float,
    private: Iterable[ZoneSource],
    fill_names: bool,
    sidecar_names: str,
) -> Plan:
    if not max_radius_km > 0:
        raise InputError(f"The largest radius must be above 0 km, not {max_radius_km}.")
    if sidecar_names not in _SIDECAR_NAMES:
        raise InputError(f"Sidecar names are full (A.CR2.xmp) or adobe (A.xmp), not {sidecar_names!r}.")
    plan = Plan(str(Path(estimates).absolute()) if isinstance(estimates, str | os.PathLike) else "a frame")
    outcome, zones = plan.outcome, read_zones(private)
    rows = wanted_rows(estimates, max_radius_km, zones, outcome)
    # Those that get no estimate today may hold an earlier one.
    unwanted = dict.fromkeys([*outcome.left_out, *outcome.skipped])
    stems = defaultdict[tuple[Path, str], dict[Path, Row | None]](dict)
    for path, row in {**(with_names(rows) if fill_names else rows), **unwanted}.items():
        is_file = os.path.isfile(path)  # noqa: PTH113 (a name that is too long is no error)
        if is_file and is_media(path.name):
            stems[path.parent, path.stem][path] = row
        elif row:
            outcome.skipped[path] = "it is not a photo or a video" if is_file else "there is no such file"
    planner = Planner(outcome, zones, embed, prefers_shared=sidecar_names == "adobe")
    with progress("Checking files", len(stems)) as advance:
        for stem_rows in stems.values():
            try:
                plan.jobs += planner.jobs(stem_rows)
            except OSError as error:
                outcome.skipped |= dict.fromkeys(stem_rows, reason_for(error))
            advance(1)
    note_edits(outcome, plan.edits)
    return plan


def note_edits(outcome: Outcome, edits: list[Edit]) -> None:
    outcome.changed = [edit.path for edit in edits]
    outcome.added = [edit.path for edit in edits if edit.stamp and not edit.held_ours]
    outcome.updated = [edit.path for edit in edits if edit.stamp and edit.held_ours]
    outcome.removed = {edit.path: edit.why_removed for edit in edits if not edit.stamp}
