"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

Always = Annotated[bool, typer.Option("--always", help="Give a best guess where there is no evidence.")]
Carriers = Annotated[
    list[str] | None,
    typer.Option(
        "--carrier",
        metavar="DEVICE=PERSON",
        help="Who carries a device or track, as in pixel=Ana. Repeatable.",
    ),
]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
]
ClockOffsets = Annotated[
    list[str] | None,
    typer.Option(
        "--clock-offset",
        metavar="DEVICE=TIME",
        help="Add to a camera's clock, as in canon=+6:00. Repeatable.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="OURS=YOURS", help="Map a column, as in tags=subjects. Repeatable."),
]
Details = Annotated[
    bool, typer.Option("--details", help="Add the place's gazetteer id, town, region and country.")
]
Home = Annotated[
    str | None, typer.Option("--home", metavar="PLACE", help="Where the owner lives: a town, or LAT,LON.")
]
Independent = Annotated[
    bool, typer.Option("--independent", help="Do not assume that a table's rows lie in one area.")
]
Memory = Annotated[
    str | None, typer.Option("--memory", metavar="SIZE", help="Memory to stay within. Default: 4GB.")
]
ModelFolder = Annotated[
    Path | None,
    typer.Option("-m", "--model", metavar="MODEL", help="A trained model. Default: the gazetteer alone."),
]
Network = Annotated[
    str | None,
    typer.Option("--network", metavar="NAME", help="A SigLIP network for --pixels: a folder or a hub name."),
]
Pixels = Annotated[
    bool, typer.Option("--pixels", help="Look at the pictures too. Slow, and downloads a network once.")
]
Only = Annotated[
    Path | None, typer.Option("--only", metavar="IDS", help="Keep just the rows whose id is in this file.")
]
Positions = Annotated[
    list[Path] | None,
    typer.Option("--positions", metavar="FILE", help="Join positions to the rows by id. Repeatable."),
]
Private = Annotated[
    list[str] | None,
    typer.Option("--private", metavar="ZONE", help="Leave out LAT,LON,KM, or a file of those. Repeatable."),
]
Within = Annotated[
    str | None,
    typer.Option(
        "--within", metavar="AREA", help="Limit answers to a country, a region or WEST,SOUTH,EAST,NORTH."
    ),
]
Without = Annotated[
    Path | None, typer.Option("--without", metavar="IDS", help="Drop the rows whose id is in this file.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing output.")]
Scanners = Annotated[
    list[str] | None,
    typer.Option(
        "--scanner", metavar="DEVICE", help="A device whose times are those of scanning. Repeatable."
    ),
]
Scratch = Annotated[
    Path | None,
    typer.Option("--scratch", metavar="DIR", help="A folder for what does not fit. Default: in the cache."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of the method. Repeatable."),
]
TagSeparator = Annotated[
    str | None,
    typer.Option("--tag-separator", metavar="TEXT", help="What separates tags in a cell. Default: detected."),
]


def column_mapping(pairs: list[str] | None) -> dict[str, str]:
    return _mapping(pairs, "--column", "OURS=YOURS, as in tags=subjects", "mapped")


def devices(
    offsets: list[str] | None, carriers: list[str] | None, scanners: list[str] | None
) -> dict[str, Any]:
    """The options that name devices, as `locate` takes them."""
    return {
        "clock_offsets": _mapping(offsets, "--clock-offset", "DEVICE=TIME, as in canon=+6:00", "set"),
        "carriers": _mapping(carriers, "--carrier", "DEVICE=PERSON, as in pixel=Ana", "given"),
        "scanners": scanners,
    }


def setting_texts(pairs: list[str] | None) -> dict[str, str]:
    """For `parse_settings`."""
    return _mapping(pairs, "--set", "NAME=VALUE, as in top_photos=100", "set")


def _mapping(pairs: list[str] | None, flag: str, form: str, verb: str) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs or []:
        name, _, value = pair.partition("=")
        if not name or not value:
            raise typer.BadParameter(f"use {form}, not {pair!r}", param_hint=flag)
        if mapping.setdefault(name, value) != value:
            raise typer.BadParameter(f"{name} is {verb} twice", param_hint=flag)
    return mapping
