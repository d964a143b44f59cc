"""Which files a write would change, and how. Nothing here changes one."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import numpy as np

from wherefrom.errors import InputError, OutputError
from wherefrom.formats.media.metadata import Metadata, Position, is_copy
from wherefrom.formats.media.scan import read_file
from wherefrom.formats.media.sidecars import fingerprint_of, own_sidecar, shared_sidecar, sidecars_of
from wherefrom.formats.media.walk import is_media
from wherefrom.geotag.editors import GeotagValues, Revision, UnsafeError, growth
from wherefrom.geotag.edits import Edit, embedded_edit, sidecar_edit
from wherefrom.geotag.files import Folders, SameStemFiles, content_of, digest
from wherefrom.geotag.journal import Change, Journal, Outcome, journal_ids, reason_for
from wherefrom.geotag.rows import (
    HAS_POSITION,
    IS_PRIVATE,
    Row,
    Zone,
    ZoneSource,
    is_inside,
    read_zones,
    wanted_rows,
    with_names,
)
from wherefrom.pipeline.sources import InputSource
from wherefrom.progress import progress

_HAS_ESTIMATE = "it has this estimate already"
_IS_NOT_SHARED = "the files that share it no longer have one answer"

_SIDECAR_NAMES = ("full", "adobe")


class WriteHistory:
    """Our earlier writes to each file. The journals are read when it is first asked."""

    def has_written(self, photo: Path) -> bool:
        return bool(self._changes) and any(file in self._changes for file in _with_sidecars(photo))

    def is_as_located(self, photo: Path, fingerprint: str) -> bool:
        """Whether the photo and its sidecars have this fingerprint, or had it before our own writes."""
        stats = {file: file.stat() for file in (photo, *sidecars_of(photo))}
        if fingerprint_of(stats.values()) == fingerprint:
            return True
        stats = {file.resolve(): status for file, status in stats.items()}
        digests = {file: digest(content_of(file)) for file in stats if file in self._changes}
        steps = [step for file in digests for step in self._changes[file]]
        for _, change in sorted(steps, key=lambda step: -step[0]):
            if digests[change.path] != change.after:
                continue
            digests[change.path] = change.before
            if change.before is None:
                del stats[change.path]
            else:
                size = stats[change.path].st_size + growth(change.reversal)
                earlier = SimpleNamespace(st_size=size, st_mtime_ns=change.modified_ns)
                stats[change.path] = cast(os.stat_result, earlier)
            if fingerprint_of(stats.values()) == fingerprint:
                return True
        return False

    @cached_property
    def _changes(self) -> dict[Path, list[tuple[int, Change]]]:
        """Each with its write's number."""
        changes = defaultdict[Path, list[tuple[int, Change]]](list)
        for write_id in journal_ids():
            with suppress(OutputError, OSError):  # a damaged journal explains no change
                for path, change in Journal.read(write_id).changes.items():
                    changes[path].append((write_id, change))
        return dict(changes)


def _with_sidecars(photo: Path) -> list[Path]:
    return [file.resolve() for file in (photo, *sidecars_of(photo))]


@dataclass(frozen=True)
class Job:
    """The edits for the photos of one stem. They are kept all together or not at all."""

    photos: list[Path]
    edits: list[Edit]
    same_stem: list[Path]
    state: list[str]


@dataclass
class _Planner:
    """Notes in `outcome` each photo that does not get its estimate."""

    outcome: Outcome
    zones: Sequence[Zone]
    embed: bool
    prefers_shared: bool
    folders: Folders = field(default_factory=Folders)
    history: WriteHistory = field(default_factory=WriteHistory)
    claimed: set[Path] = field(default_factory=set)

    def jobs(self, rows: dict[Path, Row | None]) -> list[Job]:
        """One, or none. A photo with no row is in `outcome` already."""
        found = self.folders.same_stem_files(list(rows))
        revisions = {
            photo: revision
            for photo, row in rows.items()
            if (revision := self._revision(photo, row, found.photos[photo]))
        }
        inside = dict[Path, Edit]()
        for photo, revision in list(revisions.items()):
            try:
                if edit := self._embedded(photo, revision):
                    inside[photo] = edit
            except UnsafeError as error:
                self.outcome.skipped[photo] = f"its earlier estimate cannot be changed: {error}"
                del revisions[photo]
        sharing = {revisions.get(photo) for photo in found.sharers if photo in rows}
        are_alike = len(sharing) == 1
        photos, edits = [], dict[Path, Edit]()
        for photo, revision in revisions.items():
            lasting = replace(revision, copies=_lasting_copies(photo, revision, found, inside))
            may_share = are_alike and photo in found.sharers
            try:
                every = [*self._sidecar_edits(photo, lasting, found, may_share, is_embedded=photo in inside)]
                every[:0] = [inside[photo]] if photo in inside else []
                needed = {edit.path: self._explained(edit, photo) for edit in every if edit.splices}
                if any(
                    path in self.claimed or edits.get(path, edit).splices != edit.splices
                    for path, edit in needed.items()
                ):
                    raise UnsafeError("another row writes to the same file")
            except UnsafeError as error:
                self.outcome.skipped[photo] = str(error)
                self.outcome.not_embedded.pop(photo, None)
                continue
            if needed:
                photos.append(photo)
                edits |= needed
            elif isinstance(revision, GeotagValues):
                self.outcome.left_out[photo] = _HAS_ESTIMATE
                self.outcome.not_embedded.pop(photo, None)
        self.claimed.update(edits)
        return [Job(photos, list(edits.values()), list(found.photos), found.state)] if photos else []

    def _revision(self, photo: Path, row: Row | None, known: Metadata) -> Revision | None:
        """A removal asks for no fingerprint, as it takes only what is ours from the file as it is now."""
        ours = known.our_positions
        if row and self._may_write(photo, row, known):
            city, country = (
                None if known.city else row.values.city,
                None if known.country else row.values.country,
            )
            return replace(row.values, city=city, country=country, ours=ours)
        is_withdrawn = self.outcome.left_out.get(photo, _HAS_ESTIMATE) != _HAS_ESTIMATE
        if ours and not is_withdrawn and is_inside(self.zones, *np.array(ours).T.copy()).any():
            self.outcome.left_out[photo], is_withdrawn = IS_PRIVATE, True
        return Revision(ours=ours) if ours and is_withdrawn else None

    def _may_write(self, photo: Path, row: Row, known: Metadata) -> bool:
        if known.position:
            self.outcome.left_out[photo] = HAS_POSITION
        elif row.fingerprint and not self.history.is_as_located(photo, row.fingerprint):
            if _writes_position(row.values, known.estimate):
                self.outcome.left_out[photo] = _HAS_ESTIMATE
            else:
                self.outcome.skipped[photo] = "it or its sidecar has changed since locate"
        elif known.problems:  # what cannot be read may hold a position
            self.outcome.skipped[photo] = known.problems[0].replace(f"{photo.parent}{os.sep}", "").rstrip(".")
        else:
            return True
        return False

    def _embedded(self, photo: Path, revision: Revision) -> Edit | None:
        """An estimate in the photo itself is kept up to date even without `embed`."""
        inside = read_file(str(photo)) if revision.ours else Metadata()
        is_addition, held = isinstance(revision, GeotagValues), _estimates_held(inside, revision)
        is_outdated = any(not _writes_position(revision, position) for position in held)
        if not (is_outdated or inside.provenance or (is_addition and self.embed)):
            return None
        try:
            return replace(embedded_edit(photo, revision), held_ours=bool(held))
        except UnsafeError as error:
            if is_outdated and not is_addition:
                self.outcome.skipped[photo] = f"its earlier estimate cannot be removed: {error}"
            elif is_outdated and inside.provenance:
                raise
            elif is_outdated:
                self.outcome.not_embedded[photo] = f"it keeps a copy of an earlier estimate, as {error}"
            elif self.embed:
                self.outcome.not_embedded[photo] = str(error)
            return None

    def _sidecar_edits(
        self, photo: Path, revision: Revision, found: SameStemFiles, may_share: bool, *, is_embedded: bool
    ) -> Iterator[Edit]:
        sidecars = [*found.own_sidecars[photo], *(found.shared_sidecars if may_share else [])]
        holders = [
            file for file in sidecars if revision.ours and _estimates_held(read_file(str(file)), revision)
        ]
        is_addition = isinstance(revision, GeotagValues)
        is_asked_for = is_addition and not (is_embedded and self.embed)
        if is_asked_for or (revision.copies and not holders):
            new = shared_sidecar(photo) if may_share and self.prefers_shared else own_sidecar(photo)
            targets = sidecars or [new]
        else:
            targets = holders
        for sidecar in targets:
            described = found.sharers if sidecar.stem == photo.stem else [photo]
            yield replace(_sidecar_edit(sidecar, revision, described), held_ours=sidecar in holders)
        for sidecar in [] if may_share or not revision.ours else found.shared_sidecars:
            shared = read_file(str(sidecar))
            is_its = photo in found.sharers if found.sharers else bool(shared.provenance)
            if is_its and any(
                not _writes_position(revision, position) for position in _estimates_held(shared, revision)
            ):
                removal = Revision(ours=revision.ours, copies=revision.copies)
                yield _sidecar_edit(sidecar, removal, found.sharers or [photo])

    def _explained(self, edit: Edit, photo: Path) -> Edit:
        return (
            edit
            if edit.values
            else replace(edit, why_removed=self.outcome.left_out.get(photo, _IS_NOT_SHARED))
        )


def _sidecar_edit(sidecar: Path, revision: Revision, photos: list[Path]) -> Edit:
    try:
        return sidecar_edit(sidecar, revision, photos)
    except (UnsafeError, OSError) as error:
        raise UnsafeError(f"{sidecar.name} cannot be written: {reason_for(error)}") from None


def _estimates_held(file: Metadata, revision: Revision) -> list[Position]:
    """Our estimates in one file, whether we put them there or another program copied them."""
    positions = filter(None, (file.position, *file.our_positions))
    return [position for position in positions if is_copy(position, revision.ours)]


def _lasting_copies(
    photo: Path, revision: Revision, found: SameStemFiles, edited: dict[Path, Edit]
) -> tuple[Position, ...]:
    """Without a mark for them in the sidecar, they would be taken for real positions."""
    unedited = [other for other, known in found.photos.items() if known == found.photos[photo]]
    files = [read_file(str(other)) for other in unedited if revision.ours and other not in edited]
    unmarked = [
        file.position for file in files if file.position and not _writes_position(revision, file.position)
    ]
    return tuple(position for position in revision.ours if is_copy(position, unmarked))


def _writes_position(revision: Revision, position: Position | None) -> bool:
    if position and isinstance(revision, GeotagValues):
        return is_copy(position, [(revision.latitude, revision.longitude)])
    return False


@dataclass
class Plan:
    source: str
    jobs: list[Job] = field(default_factory=list)
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def edits(self) -> list[Edit]:
        return [edit for job in self.jobs for edit in job.edits]


def plan_write(
    estimates: InputSource,
    *,
    embed: bool,
    max_radius_km: float,
    private: Iterable[ZoneSource],
    fill_names: bool,
    sidecar_names: str,
) -> Plan:
    """What `write` would do, with nothing changed yet. It takes the same options."""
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
    planner = _Planner(outcome, zones, embed, prefers_shared=sidecar_names == "adobe")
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
    outcome.added = [edit.path for edit in edits if edit.values and not edit.held_ours]
    outcome.updated = [edit.path for edit in edits if edit.values and edit.held_ours]
    outcome.removed = {edit.path: edit.why_removed for edit in edits if not edit.values}
