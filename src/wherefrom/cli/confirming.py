"""What `write` and `undo` share: listing files, and asking before they change any."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from wherefrom.cli.messages import printable, tell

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
