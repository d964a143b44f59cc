"""`wherefrom write`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.confirming import Yes, confirm, counted, name_each, preview
from wherefrom.cli.messages import tell

if TYPE_CHECKING:
    from wherefrom.geotag.edits import Edit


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
            "--sidecar-names", metavar="HABIT", help="For new ones: full (A.CR2.xmp) or adobe (A.xmp)."
        ),
    ] = "full",
    yes: Yes = False,
) -> None:
    """Write estimates into XMP sidecars, or into the photos, and remove ours that no longer hold."""
    from wherefrom.geotag.planning import plan_write
    from wherefrom.geotag.writing import carry_out

    plan = plan_write(
        estimates,
        embed=embed,
        max_radius_km=max_radius,
        private=private or [],
        fill_names=fill_names,
        sidecar_names=sidecar_names,
    )
    planned = plan.outcome
    # A terminal shows only the first few, so what loses or changes a value leads.
    edits = sorted(plan.edits, key=lambda edit: (bool(edit.stamp), not edit.held_ours))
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
    done = carry_out(plan)
    failed = {path: reason for path, reason in done.skipped.items() if planned.skipped.get(path) != reason}
    name_each("Skipped", failed)
    way_back = f" To take it back: wherefrom undo {done.id}" if done.id else ""
    tell(f"Wrote {counted(len(done.changed))}.{way_back}")
    if failed:
        raise typer.Exit(1)


def _line(edit: "Edit") -> str:
    if not (stamp := edit.stamp):
        return f"{'remove':38} {edit.path}  ({edit.why_removed})"
    addition = "embed" if edit.is_embedded else "merge" if edit.before else "create"
    action = "change" if edit.held_ours else addition
    names = ", ".join(filter(None, (stamp.city, stamp.country)))
    circle = f"{stamp.latitude:9.5f} {stamp.longitude:10.5f} {stamp.radius_km:6.2f} km"
    return f"{action:6} {circle}  {edit.path}{f'  ({names})' if names else ''}"
