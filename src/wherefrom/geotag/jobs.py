"""The edits that make the photos of one stem, and their sidecars, agree with today's answers."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from wherefrom.formats.media.metadata import read_file
from wherefrom.formats.media.record import Metadata, Position, is_copy
from wherefrom.formats.media.sidecars import own_sidecar, shared_sidecar
from wherefrom.geotag.edits import Edit, embedded_edit, sidecar_edit
from wherefrom.geotag.history import History
from wherefrom.geotag.namesakes import Folders, Namesakes
from wherefrom.geotag.outcome import Outcome, reason_for
from wherefrom.geotag.rows import HAS_POSITION, IS_PRIVATE, Row
from wherefrom.geotag.splices import UnsafeError
from wherefrom.geotag.stamp import Revision, Stamp
from wherefrom.geotag.zones import Zone, is_inside

_HAS_ESTIMATE = "it has this estimate already"
_IS_NOT_SHARED = "the files that share it no longer have one answer"


@dataclass(frozen=True)
class Job:
    """The edits for the photos of one stem. They are kept all together or not at all."""

    photos: list[Path]
    edits: list[Edit]
    namesakes: list[Path]
    state: list[str]


@dataclass
class Planner:
    """Notes in `outcome` each photo that does not get its estimate."""

    outcome: Outcome
    zones: Sequence[Zone]
    embed: bool
    prefers_shared: bool
    folders: Folders = field(default_factory=Folders)
    history: History = field(default_factory=History)
    claimed: set[Path] = field(default_factory=set)

    def jobs(self, rows: dict[Path, Row | None]) -> list[Job]:
        """One, or none. A photo with no row is in `outcome` already."""
        found = self.folders.namesakes(list(rows))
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
            elif isinstance(revision, Stamp):
                self.outcome.left_out[photo] = _HAS_ESTIMATE
                self.outcome.not_embedded.pop(photo, None)
        self.claimed.update(edits)
        return [Job(photos, list(edits.values()), list(found.photos), found.state)] if photos else []

    def _revision(self, photo: Path, row: Row | None, known: Metadata) -> Revision | None:
        """A removal asks for no fingerprint, as it takes only what is ours from the file as it is now."""
        ours = known.our_positions
        if row and self._admits(photo, row, known):
            city, country = (
                None if known.city else row.stamp.city,
                None if known.country else row.stamp.country,
            )
            return replace(row.stamp, city=city, country=country, ours=ours)
        is_withdrawn = self.outcome.left_out.get(photo, _HAS_ESTIMATE) != _HAS_ESTIMATE
        if ours and not is_withdrawn and is_inside(self.zones, *np.array(ours).T.copy()).any():
            self.outcome.left_out[photo], is_withdrawn = IS_PRIVATE, True
        return Revision(ours=ours) if ours and is_withdrawn else None

    def _admits(self, photo: Path, row: Row, known: Metadata) -> bool:
        if known.position:
            self.outcome.left_out[photo] = HAS_POSITION
        elif row.fingerprint and not self.history.is_as_located(photo, row.fingerprint):
            if _says(row.stamp, known.estimate):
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
        is_stamp, held = isinstance(revision, Stamp), _held(inside, revision)
        is_outdated = any(not _says(revision, position) for position in held)
        if not (is_outdated or inside.marks or (is_stamp and self.embed)):
            return None
        try:
            return replace(embedded_edit(photo, revision), held_ours=bool(held))
        except UnsafeError as error:
            if is_outdated and not is_stamp:
                self.outcome.skipped[photo] = f"its earlier estimate cannot be removed: {error}"
            elif is_outdated and inside.marks:
                raise
            elif is_outdated:
                self.outcome.not_embedded[photo] = f"it keeps a copy of an earlier estimate, as {error}"
            elif self.embed:
                self.outcome.not_embedded[photo] = str(error)
            return None

    def _sidecar_edits(
        self, photo: Path, revision: Revision, found: Namesakes, may_share: bool, *, is_embedded: bool
    ) -> Iterator[Edit]:
        sidecars = [*found.own_sidecars[photo], *(found.shared_sidecars if may_share else [])]
        holders = [file for file in sidecars if revision.ours and _held(read_file(str(file)), revision)]
        is_stamp = isinstance(revision, Stamp)
        is_asked_for = is_stamp and not (is_embedded and self.embed)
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
            is_its = photo in found.sharers if found.sharers else bool(shared.marks)
            if is_its and any(not _says(revision, position) for position in _held(shared, revision)):
                removal = Revision(ours=revision.ours, copies=revision.copies)
                yield _sidecar_edit(sidecar, removal, found.sharers or [photo])

    def _explained(self, edit: Edit, photo: Path) -> Edit:
        return (
            edit
            if edit.stamp
            else replace(edit, why_removed=self.outcome.left_out.get(photo, _IS_NOT_SHARED))
        )


def _sidecar_edit(sidecar: Path, revision: Revision, photos: list[Path]) -> Edit:
    try:
        return sidecar_edit(sidecar, revision, photos)
    except (UnsafeError, OSError) as error:
        raise UnsafeError(f"{sidecar.name} cannot be written: {reason_for(error)}") from None


def _held(file: Metadata, revision: Revision) -> list[Position]:
    """Our estimates in one file, whether we put them there or another program copied them."""
    positions = filter(None, (file.position, *file.our_positions))
    return [position for position in positions if is_copy(position, revision.ours)]


def _lasting_copies(
    photo: Path, revision: Revision, found: Namesakes, edited: dict[Path, Edit]
) -> tuple[Position, ...]:
    """Without a mark for them in the sidecar, they would be taken for real positions."""
    unedited = [other for other, known in found.photos.items() if known == found.photos[photo]]
    files = [read_file(str(other)) for other in unedited if revision.ours and other not in edited]
    unmarked = [file.position for file in files if file.position and not _says(revision, file.position)]
    return tuple(position for position in revision.ours if is_copy(position, unmarked))


def _says(revision: Revision, position: Position | None) -> bool:
    if position and isinstance(revision, Stamp):
        return is_copy(position, [(revision.latitude, revision.longitude)])
    return False
