"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Always = Annotated[bool, typer.Option("--always", help="Give a best guess where there is no evidence.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="OURS=YOURS", help="Map a column, as in tags=subjects. Repeatable."),
]
Details = Annotated[
    bool, typer.Option("--details", help="Add the place's gazetteer id, town, region and country.")
]
ModelFolder = Annotated[
    Path | None,
    typer.Option("-m", "--model", metavar="MODEL", help="A trained model. Default: the gazetteer alone."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing output.")]
TagSeparator = Annotated[
    str | None,
    typer.Option("--tag-separator", metavar="TEXT", help="What separates tags in a cell. Default: detected."),
]


def column_mapping(pairs: list[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs or []:
        ours, _, yours = pair.partition("=")
        if not ours or not yours:
            raise typer.BadParameter(
                f"use OURS=YOURS, as in tags=subjects, not {pair!r}", param_hint="--column"
            )
        if mapping.setdefault(ours, yours) != yours:
            raise typer.BadParameter(f"{ours} is mapped twice", param_hint="--column")
    return mapping
