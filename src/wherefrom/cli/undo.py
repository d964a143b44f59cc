"""`wherefrom undo`."""

from typing import Annotated

import typer

from wherefrom.cli.confirming import Yes, confirm, counted, name_each, preview, show
from wherefrom.cli.messages import tell


def undo(
    write_id: Annotated[
        int | None, typer.Argument(metavar="[ID]", help="A write's number. Default: the last not yet undone.")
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
        return
    preview([f"undo   {path}" for path in planned.changed])
    name_each("Leaving alone", planned.skipped)
    confirm(f"Undo write {planned.id} in {counted(len(planned.changed))}?", yes=yes)
    done = undoing.undo(planned.id)
    name_each(
        "Leaving alone", {path: why for path, why in done.skipped.items() if path not in planned.skipped}
    )
    left = f" Left alone: {counted(len(done.skipped))}." if done.skipped else ""
    tell(f"Undid write {done.id} in {counted(len(done.changed))}.{left}")
