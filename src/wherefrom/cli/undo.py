"""`wherefrom undo`."""

from typing import Annotated

import typer

from wherefrom.cli.confirming import Yes, confirm, counted, name_each, preview, show
from wherefrom.cli.messages import tell


def undo(
    write_id: Annotated[
        int | None, typer.Argument(metavar="[ID]", help="A write's number. Default: the last that stands.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the writes, and change nothing.")] = False,
    yes: Yes = False,
) -> None:
    """Restore the files of a write, byte for byte."""
    from wherefrom.geotag import undoing

    if listing:
        writes = undoing.list_writes()
        for past in writes:
            when = f"{past.started:%Y-%m-%d %H:%M}"
            show(f"{past.id:3}  {when}  {counted(past.files):>12}  {past.state:13}  {past.source}")
        if not writes:
            tell("Nothing has been written.")
        return
    planned = undoing.undo(write_id, dry_run=True)
    if planned.id is None:
        tell("There is no write to undo.")
        raise typer.Exit(1)
    preview([f"undo   {path}" for path in planned.changed])
    name_each("Leaving alone", planned.skipped)
    if planned.changed:
        confirm(f"Undo write {planned.id} in {counted(len(planned.changed))}?", yes=yes)
    done = undoing.undo(planned.id)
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
