"""Learning a model from geotagged rows."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import polars as pl

from wherefrom.errors import InputError, logger
from wherefrom.items.tags import strip_position_tags
from wherefrom.model import Model, load
from wherefrom.pipeline.inputs import Ids, InputSource, Reader
from wherefrom.pipeline.methods import DEFAULT_METHOD, checked_settings, method_class, setting_names
from wherefrom.pipeline.resources import resources_for
from wherefrom.request import Request
from wherefrom.storage.atomic import check_folder, taking_turns


def train(
    source: "InputSource | Sequence[InputSource]",
    *,
    method: str = DEFAULT_METHOD,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    columns: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    positions: "InputSource | Sequence[InputSource] | None" = None,
    only: "Ids | None" = None,
    without: "Ids | None" = None,
    pixels: bool = False,
    network: str | os.PathLike[str] | None = None,
    add_to: Model | str | os.PathLike[str] | None = None,
    memory: int | str | None = None,
    scratch: str | os.PathLike[str] | None = None,
    cluster: str | None = None,
    **settings: Any,
) -> Model:
    """Learn from the rows that have a position, in a file or frame or a list of them.

    Files are read in batches. `columns`, `tag_separator`, `positions`, `only` and `without` are as for
    `Model.locate`, and any keyword not listed here is a setting of the method.

    With `output`, the model is saved in that folder, which is checked first. Runs that add to one folder
    then take turns, so that none loses another's rows. For `fusion`:

    Args:
        pixels: Keep what is seen in each row's `path`, to match other pictures against. IRISA's tag
            methods take it too.
        network: The SigLIP network to look with: a folder, or a name on the model hub.
        add_to: A model or its folder. The result is as if its rows had been read again; it is left unchanged.
        memory: A budget such as `"2GB"`. What does not fit goes to disk.
        scratch: The folder for that.
        cluster: A Dask scheduler's address.
    """
    capabilities = method_class(method).capabilities
    if pixels and "pixels" not in capabilities.options:
        settings |= _pixel_settings(method)
    settings = checked_settings(method, settings)
    reader = Reader(
        columns=columns,
        tag_separator=tag_separator,
        positions=positions,
        only=only,
        without=without,
        need_positions=True,
    )
    limits: dict[str, Any] = {"memory": memory, "scratch": scratch, "cluster": cluster}
    for name, value in {"network": network, "add_to": add_to, **limits}.items():
        if value is not None and not capabilities.is_incremental:
            raise InputError(
                f"Only {DEFAULT_METHOD} has the option {name}; {method} trains afresh, in memory."
            )
    with ExitStack() as turn:
        if output is not None:
            check_folder(Path(output), overwrite=overwrite)
            turn.enter_context(taking_turns(Path(output)))
        batches = geotagged(reader.stream(source))
        if capabilities.is_incremental:
            base = add_to if isinstance(add_to, Model | None) else load(add_to)
            model = _fit_incrementally(method, batches, base, Request(pixels=pixels, network=network), limits)
        else:
            model = Model(method_class(method).fit(batches, **settings), settings)
        if output is not None:
            model.save(output, overwrite=overwrite)
    return model


def _fit_incrementally(
    method: str,
    batches: Iterable[pl.DataFrame],
    base: Model | None,
    request: Request,
    limits: Mapping[str, Any],
) -> Model:
    if base is not None and base.method != method:
        raise InputError(
            f"Rows can be added only to a {method} model, and this one is {base.method}. Train it afresh."
        )
    with resources_for(**limits) as resources:
        fitted = method_class(method).fit(
            batches,
            resources=resources,
            base=base and base._method,
            pixels=request.pixels,
            network=request.network_name,
        )
    if request.pixels and not fitted.has_pictures:
        raise InputError(
            "No row with a position has a picture that can be read. Give a folder of photos, or a table "
            "whose path column names them, or leave out --pixels."
        )
    model = Model(fitted)
    model._bases = {**base._origin, **base._bases} if base else {}
    return model


def _pixel_settings(method: str) -> dict[str, bool]:
    if "pixels" in setting_names(method):
        return {"pixels": True}
    if not method_class(method).capabilities.needs_pixels:
        raise InputError(f"The method {method} does not look at pictures. Leave out --pixels.")
    return {}


def geotagged(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The rows that a method may learn from."""
    rows = used = 0
    for items in batches:
        placed = items.drop_nulls("latitude")
        rows += items.height
        used += placed.height
        if placed.height:
            yield strip_position_tags(placed)
    if not used:
        raise InputError(
            "No row has a position, so there is nothing to learn from. Training needs rows with a "
            "latitude and a longitude."
        )
    if used < rows:
        logger.warning("Left out %s of %s rows for having no position.", f"{rows - used:,}", f"{rows:,}")
