"""Which files a write would change, and how. Nothing here changes one."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from wherefrom.errors import InputError
from wherefrom.formats.media.endings import is_media
from wherefrom.formats.media.fingerprint import fingerprint
from wherefrom.formats.media.metadata import read_file
from wherefrom.formats.media.record import Metadata, is_copy
from wherefrom.formats.media.sidecars import own_sidecar, shared_sidecar
from wherefrom.geotag.edits import Edit, embedded_edit, sidecar_edit
from wherefrom.geotag.namesakes import Folders, Namesakes
from wherefrom.geotag.outcome import Outcome, reason_for
from wherefrom.geotag.rows import HAS_POSITION, Row, wanted_rows, with_names
from wherefrom.geotag.splices import UnsafeError
from wherefrom.geotag.stamp import Stamp
from wherefrom.geotag.zones import ZoneSource, read_zones
from wherefrom.models.sources import Source
from wherefrom.progress import progress

_SIDECAR_NAMES = ("full", "adobe")
_HAS_ESTIMATE = "it has this estimate already"


@dataclass(frozen=True)
class Job:
    """The edits for the photos of one stem. They are kept all together or not at all."""

    photos: list[Path]
    edits: list[Edit]
    namesakes: list[Path]
    state: list[str]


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
    rows = wanted_rows(estimates, max_radius_km, read_zones(private), plan.outcome)
    stems = defaultdict[tuple[Path, str], dict[Path, Row]](dict)
    for path, row in (with_names(rows) if fill_names else rows).items():
        if not os.path.isfile(path):  # noqa: PTH113 (a name that is too long is no error)
            plan.outcome.skipped[path] = "there is no such file"
        elif not is_media(path.name):
            plan.outcome.skipped[path] = "it is not a photo or a video"
        else:
            stems[path.parent, path.stem][path] = row
    planner = _Planner(plan.outcome, embed, prefers_shared=sidecar_names == "adobe")
    with progress("Checking files", len(stems)) as advance:
        for stem_rows in stems.values():
            try:
                plan.jobs += planner.jobs(stem_rows)
            except OSError as error:
                plan.outcome.skipped |= dict.fromkeys(stem_rows, reason_for(error))
            advance(1)
    plan.outcome.changed = [edit.path for edit in plan.edits]
    return plan


@dataclass
class _Planner:
    outcome: Outcome
    embed: bool
    prefers_shared: bool
    folders: Folders = field(default_factory=Folders)
    claimed: set[Path] = field(default_factory=set)

    def jobs(self, rows: dict[Path, Row]) -> list[Job]:
        """One, or none."""
        found = self.folders.namesakes(list(rows))
        stamps = {
            photo: _for_empty_fields(row.stamp, found.photos[photo])
            for photo, row in rows.items()
            if self._admits(photo, row, found.photos[photo])
        }
        is_any_refused = any(
            photo in self.outcome.left_out or photo in self.outcome.skipped for photo in found.sharers
        )
        are_alike = not is_any_refused and len({stamps[p] for p in found.sharers if p in stamps}) == 1
        photos, edits = [], dict[Path, Edit]()
        for photo, stamp in stamps.items():
            may_share = are_alike and photo in found.sharers
            try:
                needed = {
                    edit.path: edit for edit in self._edits(photo, stamp, found, may_share) if edit.splices
                }
                if any(
                    path in self.claimed or edits.get(path, edit) != edit for path, edit in needed.items()
                ):
                    raise UnsafeError("another row writes to the same file")
            except UnsafeError as error:
                self.outcome.skipped[photo] = str(error)
                self.outcome.not_embedded.pop(photo, None)
                continue
            if needed:
                photos.append(photo)
                edits |= needed
            else:
                self.outcome.left_out[photo] = _HAS_ESTIMATE
                self.outcome.not_embedded.pop(photo, None)
        self.claimed.update(edits)
        return [Job(photos, list(edits.values()), list(found.photos), found.state)] if photos else []

    def _admits(self, photo: Path, row: Row, known: Metadata) -> bool:
        if row.fingerprint not in (None, fingerprint(photo)):
            if known.estimate and is_copy(known.estimate, [(row.stamp.latitude, row.stamp.longitude)]):
                self.outcome.left_out[photo] = _HAS_ESTIMATE
            else:
                self.outcome.skipped[photo] = "it or its sidecar has changed since locate"
        elif known.position:
            self.outcome.left_out[photo] = HAS_POSITION
        elif known.problems:  # what cannot be read may hold a position
            self.outcome.skipped[photo] = known.problems[0].replace(f"{photo.parent}{os.sep}", "").rstrip(".")
        else:
            return True
        return False

    def _edits(self, photo: Path, stamp: Stamp, found: Namesakes, may_share: bool) -> list[Edit]:
        sidecars = [*found.own_sidecars[photo], *(found.shared_sidecars if may_share else [])]
        if self.embed:
            try:
                inside = embedded_edit(photo, stamp)
            except UnsafeError as error:
                self.outcome.not_embedded[photo] = str(error)
            else:
                # An earlier estimate in a sidecar would hide the new one.
                outdated = [sidecar for sidecar in sidecars if read_file(str(sidecar)).estimate]
                return [inside, *_sidecar_edits(outdated, stamp, [photo])]
        if may_share and self.prefers_shared:
            return _sidecar_edits(sidecars or [shared_sidecar(photo)], stamp, found.sharers)
        return _sidecar_edits(sidecars or [own_sidecar(photo)], stamp, [photo])


def _sidecar_edits(sidecars: list[Path], stamp: Stamp, photos: list[Path]) -> list[Edit]:
    edits = []
    for sidecar in sidecars:
        try:
            edits.append(sidecar_edit(sidecar, stamp, photos))
        except (UnsafeError, OSError) as error:
            raise UnsafeError(f"{sidecar.name} cannot be written: {reason_for(error)}") from None
    return edits


def _for_empty_fields(stamp: Stamp, known: Metadata) -> Stamp:
    return replace(
        stamp, city=None if known.city else stamp.city, country=None if known.country else stamp.country
    )
