"""`wherefrom train`."""

from pathlib import Path
from typing import Annotated

import typer

from wherefrom.cli import options
from wherefrom.cli.messages import tell
from wherefrom.models.methods import DEFAULT_METHOD, METHODS


def train(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help="Tables with positions, or - for standard input.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The folder to write.")],
    method: Annotated[
        str, typer.Option("--method", metavar="NAME", help=f"One of: {', '.join(METHODS)}.")
    ] = DEFAULT_METHOD,
    pixels: options.Pixels = False,
    network: options.Network = None,
    setting: options.Settings = None,
    column: options.Columns = None,
    tag_separator: options.TagSeparator = None,
    positions: options.Positions = None,
    only: options.Only = None,
    without: options.Without = None,
    add: Annotated[bool, typer.Option("--add", help="Add the rows to the model that -o names.")] = False,
    memory: options.Memory = None,
    scratch: options.Scratch = None,
    cluster: options.Cluster = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Learn a model from rows that have a position."""
    columns = options.column_mapping(column)
    texts = options.setting_texts(setting)

    from wherefrom.models import training
    from wherefrom.models.settings import parse_settings
    from wherefrom.storage.atomic import check_folder
    from wherefrom.storage.drafts import taking_turns

    settings = parse_settings(method, texts)
    check_folder(output, overwrite=overwrite or add)
    with taking_turns(output):
        model = training.train(
            inputs,
            method=method,
            columns=columns,
            tag_separator=tag_separator,
            positions=positions,
            only=only,
            without=without,
            pixels=settings.pop("pixels", False) or pixels,
            network=network,
            add_to=output if add else None,
            memory=memory,
            scratch=scratch,
            cluster=cluster,
            **settings,
        )
        model.save(output, overwrite=overwrite or add)
    tell(f"Wrote the {model.method} model {output}.")
