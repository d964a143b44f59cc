"""Carrying out a write: checking free space, changing each file and reading it back."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wherefrom.errors import OutputError
from wherefrom.formats.media.metadata import Metadata, is_copy
from wherefrom.formats.media.photo import read_packet
from wherefrom.formats.media.scan import read_file
from wherefrom.geotag.editors import UnsafeError, growth
from wherefrom.geotag.edits import Edit
from wherefrom.geotag.files import change_file, restore_file, state_of
from wherefrom.geotag.journal import Journal, Outcome, journal_folder, journal_ids, locked, reason_for
from wherefrom.geotag.plan import Job, Plan, note_edits, plan_write
from wherefrom.geotag.rows import ZoneSource
from wherefrom.pipeline.reviews import FileDecisions
from wherefrom.pipeline.sources import InputSource
from wherefrom.progress import progress

_BLOCK_BYTES = 4096
_RECORD_BYTES = 1000
_SPARE_BYTES = 10_000_000

MAX_RADIUS_KM = 25.0
# A photo keeps its date, and yet backups and photo managers see a change. FAT counts in steps of this.
_NUDGE_NS = 2 * 10**9


def _check_free_space(edits: Sequence[Edit]) -> None:
    """Each disk needs what its files gain, and a second copy of the largest while that is replaced."""
    folders = {
        folder for folder in {journal_folder(), *(edit.path.parent for edit in edits)} if folder.is_dir()
    }
    disks = {folder: folder.stat().st_dev for folder in folders}
    gained, largest = defaultdict[int | None, int](int), defaultdict[int | None, int](int)
    for edit in edits:
        disk = disks.get(edit.path.parent)
        gained[disk] += max(growth(edit.splices), _BLOCK_BYTES)
        largest[disk] = max(largest[disk], edit.size)
        replaced = sum(splice.end - splice.start for splice in edit.splices)
        gained[disks[journal_folder()]] += _RECORD_BYTES + 2 * replaced
    for disk, folder in {disk: folder for folder, disk in disks.items()}.items():
        _check_disk(folder, gained[disk] + largest[disk] + _SPARE_BYTES)


def _check_disk(folder: Path, needed: int) -> None:
    usage = shutil.disk_usage(folder)
    if usage.total and usage.free < needed:  # some network drives report no size at all
        raise OutputError(
            f"The disk of {folder} has {usage.free / 1e6:,.0f} MB free, and the write needs "
            f"{needed / 1e6:,.0f} MB. Nothing was written. Make room, and run it again."
        )


def write(
    estimates: InputSource,
    *,
    embed: bool = False,
    max_radius_km: float = MAX_RADIUS_KM,
    private: Iterable[ZoneSource] = (),
    fill_names: bool = False,
    sidecar_names: str = "full",
    dry_run: bool = False,
) -> Outcome:
    """Write the estimates from `locate` into the photos' sidecars, without asking. `undo` takes them back.

    An earlier estimate of ours is replaced, or removed if its photo is now left out.

    Args:
        estimates: A table or a frame. A relative `path` starts from the table's folder, or the current one.
        embed: Write into the photo itself where that is safe.
        max_radius_km: Leave out estimates with a wider radius, unless they were accepted in a review.
        private: Zones to leave out: each `(latitude, longitude, km)`, or a file with one a line.
        fill_names: Fill empty city and country fields too.
        sidecar_names: For new sidecars: `full` (A.CR2.xmp) or `adobe` (A.xmp).
        dry_run: Only say what would be done.
    """
    plan = plan_write(
        estimates,
        embed=embed,
        max_radius_km=max_radius_km,
        private=private,
        fill_names=fill_names,
        sidecar_names=sidecar_names,
    )
    return plan.outcome if dry_run else carry_out(plan)


def carry_out(plan: Plan) -> Outcome:
    """Make the edits of a plan from `plan_write`. `undo` takes them back."""
    outcome = replace(plan.outcome, skipped=dict(plan.outcome.skipped))
    if not plan.jobs:
        return outcome
    with locked():
        _check_free_space(plan.edits)
        for last in journal_ids()[-1:]:
            with suppress(OutputError, OSError):
                Journal.read(last).remove_drafts()
        FileDecisions().hold(str(photo) for job in plan.jobs for photo in job.photos)
        journal, done = Journal.begin(plan.source), list[Edit]()
        with progress("Writing", len(plan.jobs)) as advance:
            for job in plan.jobs:
                try:
                    _run_job(job, journal)
                    done += job.edits
                except (UnsafeError, OSError) as error:
                    outcome.skipped |= dict.fromkeys(job.photos, reason_for(error) + _take_back(job, journal))
                advance(1)
        journal.note_finished()
    note_edits(outcome, done)
    outcome.id = journal.id if journal.changes else None
    return outcome


def _run_job(job: Job, journal: Journal) -> None:
    if state_of(job.same_stem) != job.state:
        raise UnsafeError("it or its sidecar has changed since the preview")
    for edit in job.edits:
        before = read_packet(edit.start) if edit.start else read_file(str(edit.path))
        modified_ns = edit.path.stat().st_mtime_ns + _NUDGE_NS if edit.is_embedded else None
        change_file(
            journal, edit.path, edit.before, edit.splices, modified_ns, () if edit.before else edit.photos
        )
        _read_back(edit, before)


def _read_back(edit: Edit, before: Metadata) -> None:
    """With the reader that `locate` uses, which shares no code with the editors."""
    after = read_file(str(edit.path))
    if values := edit.values:
        is_done = bool(after.estimate and is_copy(after.estimate, [(values.latitude, values.longitude)]))
    else:
        is_done = after.estimate is None
    is_ours = before.position and is_copy(before.position, edit.revision.ours)
    expected = before._replace(
        position=None if is_ours else before.position, estimate=after.estimate, provenance=after.provenance
    )
    if before.provenance:  # a copy of a name that we filled in shows once its mark is gone
        expected = expected._replace(city=before.city or after.city, country=before.country or after.country)
    if not is_done or after != expected:
        raise UnsafeError(f"{edit.path.name} did not read back as it should")


def _take_back(job: Job, journal: Journal) -> str:
    """Returns the end of the reason."""
    kept = []
    for edit in job.edits:
        try:
            if edit.path in journal.changes:
                restore_file(journal, journal.changes[edit.path])
        except (UnsafeError, OSError) as error:
            kept.append(f"; {edit.path.name} was not put back: {reason_for(error)}")
    return "".join(kept)
