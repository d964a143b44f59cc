"""The `wherefrom` command. Each command calls the public API, which imports what it needs on first use."""

import sys
from typing import Annotated

import typer

from wherefrom import WherefromError
from wherefrom.cli import evaluate, gazetteer, locate, write
from wherefrom.cli.output import showing_warnings, stopping_cleanly, tell
from wherefrom.progress import clear_progress

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    locate.locate,
    locate.review,
    write.write,
    write.undo,
    locate.train,
    evaluate.evaluate,
    evaluate.compare,
    evaluate.split,
    locate.serve,
):
    app.command()(command)
app.add_typer(gazetteer.app, name="gazetteer")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"wherefrom {version('wherefrom')}")
        raise typer.Exit


@app.callback()
def _shared(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Says where a photo was taken, from its text, time and pixels, with a radius that can be trusted."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit: 0 on success, 1 on an error, 2 on wrong usage, 130 or 143 if stopped."""
    with showing_warnings(), stopping_cleanly():
        try:
            app(arguments, prog_name="wherefrom")
        except (WherefromError, OSError) as error:
            clear_progress()
            tell(f"Error: {error}")
            sys.exit(1)
