"""`wherefrom gazetteer`."""

from pathlib import Path
from typing import Annotated

import typer

import wherefrom
from wherefrom.cli import options
from wherefrom.cli.output import printable, tell

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Add places from GeoNames, or your own.")

_Name = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="What to list it as. Default: the file's name.")
]
_Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a gazetteer of that name.")]
_Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="OURS=YOURS", help="Map a column, as in name=site. Repeatable."),
]


@app.command()
def add(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="GeoNames dumps or alternate names (.txt or .zip), or tables of name, latitude, longitude.",
        ),
    ],
    name: _Name = None,
    column: _Columns = None,
    overwrite: _Overwrite = False,
) -> None:
    """Keep the places in some files, for every later locate to use."""
    columns = options.column_mapping(column)
    added = wherefrom.add_gazetteer(files, name=name, columns=columns, overwrite=overwrite)
    tell(f"Added {_summary(added)}.")


@app.command("list")
def list_added() -> None:
    """Show what has been added."""
    added = wherefrom.list_gazetteers()
    for each in added:
        print(printable(_summary(each)))
    if not added:
        tell("Nothing has been added. See wherefrom gazetteer add --help.")


@app.command()
def remove(name: Annotated[str, typer.Argument(metavar="NAME", help="As list shows it.")]) -> None:
    """Delete an added gazetteer."""
    wherefrom.remove_gazetteer(name)
    tell(f"Removed {name}.")


@app.command()
def fetch(
    what: Annotated[
        str, typer.Argument(metavar="WHAT", help="A country code such as PT, all, or alternate-names.")
    ],
    name: _Name = None,
    base_url: Annotated[
        str | None, typer.Option("--base-url", metavar="URL", help="A mirror of GeoNames' dump folder.")
    ] = None,
    overwrite: _Overwrite = False,
) -> None:
    """Download a dump from GeoNames, and add it."""
    added = wherefrom.fetch_gazetteer(what, name=name, overwrite=overwrite, base_url=base_url)
    tell(f"Added {_summary(added)}. The data is from GeoNames, under CC BY 4.0.")


def _summary(added: "wherefrom.AddedGazetteer") -> str:
    counts = f"{_count(added.places, 'place')} and {_count(added.alternate_names, 'alternate name')}"
    return f"{added.name}: {counts}, from {', '.join(added.sources)}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
