"""`wherefrom write` and `undo`."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

import wherefrom
from wherefrom.cli import options
from wherefrom.cli.output import printable, tell

Yes = Annotated[bool, typer.Option("-y", "--yes", help="Do not ask first.")]
_PREVIEWED = 20


def show(line: str) -> None:
    print(printable(line).encode(errors="backslashreplace").decode(), flush=True)


def preview(lines: Sequence[str]) -> None:
    """A terminal gets the first few, and a pipe all."""
    shown = lines[:_PREVIEWED] if sys.stdout.isatty() else lines
    for line in shown:
        show(line)
    if len(shown) < len(lines):
        show(f"... and {len(lines) - len(shown):,} more. Send the output to a file to see them all.")


def name_each(verb: str, reasons: Mapping[Path, str]) -> None:
    for path, reason in reasons.items():
        tell(f"{verb} {path}: {reason}.")


def counted(number: int, noun: str = "file") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def confirm(question: str, *, yes: bool) -> None:
    """Return only with the user's leave."""
    if yes:
        return
    if sys.stdin is None or not sys.stdin.isatty():
        tell("Nothing was changed: there is no terminal to ask on. Add --yes to go ahead.")
        raise typer.Exit(1)
    if not typer.confirm(question, err=True):
        tell("Nothing was changed.")
        raise typer.Exit(1)


def write(
    estimates: Annotated[Path, typer.Argument(metavar="ESTIMATES", help="A table from locate.")],
    embed: Annotated[bool, typer.Option("--embed", help="Write into the photo where that is safe.")] = False,
    max_radius: Annotated[
        float, typer.Option("--max-radius", metavar="KM", help="Leave out wider estimates, unless reviewed.")
    ] = 25,
    private: options.Private = None,
    fill_names: Annotated[
        bool, typer.Option("--fill-names", help="Fill empty city and country fields too.")
    ] = False,
    sidecar_names: Annotated[
        str,
        typer.Option(
            "--sidecar-names", metavar="STYLE", help="For new ones: full (A.CR2.xmp) or adobe (A.xmp)."
        ),
    ] = "full",
    yes: Yes = False,
) -> None:
    """Write estimates into XMP sidecars, or into the photos, and remove ours that no longer hold."""
    plan = wherefrom.plan_write(
        estimates,
        embed=embed,
        max_radius_km=max_radius,
        private=private or [],
        fill_names=fill_names,
        sidecar_names=sidecar_names,
    )
    planned = plan.outcome
    # A terminal shows only the first few, so what loses or changes a value leads.
    edits = sorted(plan.edits, key=lambda edit: (bool(edit.values), not edit.held_ours))
    preview([_line(edit) for edit in edits])
    for reason, number in Counter(planned.left_out.values()).most_common():
        tell(f"Left out, as {reason}: {counted(number)}.")
    for reason, number in Counter(planned.not_embedded.values()).most_common():
        first = next(path for path, its_reason in planned.not_embedded.items() if its_reason == reason)
        others = f" and {number - 1:,} more" if number > 1 else ""
        tell(f"Using a sidecar for {first}{others}: {reason}.")
    name_each("Skipped", planned.skipped)
    if not plan.jobs:
        tell("There is nothing to write.")
        return
    added, updated, removed = map(len, (planned.added, planned.updated, planned.removed))
    tell(f"To add: {added:,}. To change: {updated:,}. To remove: {removed:,}.")
    confirm(f"Write {counted(len(planned.changed))}?", yes=yes)
    done = wherefrom.carry_out(plan)
    failed = {path: reason for path, reason in done.skipped.items() if planned.skipped.get(path) != reason}
    name_each("Skipped", failed)
    way_back = f" To take it back: wherefrom undo {done.id}" if done.id else ""
    tell(f"Wrote {counted(len(done.changed))}.{way_back}")
    if failed:
        raise typer.Exit(1)


def _line(edit: "wherefrom.Edit") -> str:
    if not (values := edit.values):
        return f"{'remove':38} {edit.path}  ({edit.why_removed})"
    addition = "embed" if edit.is_embedded else "merge" if edit.before else "create"
    action = "change" if edit.held_ours else addition
    names = ", ".join(filter(None, (values.city, values.country)))
    circle = f"{values.latitude:9.5f} {values.longitude:10.5f} {values.radius_km:6.2f} km"
    return f"{action:6} {circle}  {edit.path}{f'  ({names})' if names else ''}"


def undo(
    write_id: Annotated[
        int | None, typer.Argument(metavar="[ID]", help="A write's number. Default: the last that stands.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the writes, and change nothing.")] = False,
    yes: Yes = False,
) -> None:
    """Restore the files of a write, byte for byte."""
    if listing:
        writes = wherefrom.list_writes()
        for past in writes:
            when = f"{past.started:%Y-%m-%d %H:%M}"
            show(f"{past.id:3}  {when}  {counted(past.files):>12}  {past.state:13}  {past.source}")
        if not writes:
            tell("Nothing has been written.")
        return
    planned = wherefrom.undo(write_id, dry_run=True)
    if planned.id is None:
        tell("There is no write to undo.")
        raise typer.Exit(1)
    preview([f"undo   {path}" for path in planned.changed])
    name_each("Leaving alone", planned.skipped)
    if planned.changed:
        confirm(f"Undo write {planned.id} in {counted(len(planned.changed))}?", yes=yes)
    done = wherefrom.undo(planned.id)
    name_each(
        "Leaving alone", {path: why for path, why in done.skipped.items() if path not in planned.skipped}
    )
    if done.changed:
        tell(f"Undid write {done.id} in {counted(len(done.changed))}.")
    elif not done.skipped:
        tell(f"Nothing was restored: the files are as they were before write {done.id}.")
    if done.skipped:
        tell(
            f"Write {done.id} still stands in {counted(len(done.skipped))}. Put them back as they were, "
            "and undo again. For another write, give its number from: wherefrom undo --list"
        )
    if done.skipped or not done.changed:
        raise typer.Exit(1)
