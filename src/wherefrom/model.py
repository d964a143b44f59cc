"""A method ready for use, its folder on disk, and its answer for one text."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypedDict, Unpack, overload

import polars as pl

from wherefrom.errors import ModelError, logger
from wherefrom.formats import check_target
from wherefrom.formats.registry import MAP
from wherefrom.items import ESTIMATE_COLUMNS
from wherefrom.items.columns import names_to_free
from wherefrom.items.tags import might_have_position_tags
from wherefrom.pipeline.inputs import Ids, Input, InputSource, Reader
from wherefrom.pipeline.locate import (
    LocateResult,
    joined_if_small,
    place_items,
    place_through_scratch,
    sparing_workbooks,
    with_free_names,
    with_tracks,
)
from wherefrom.pipeline.methods import DEFAULT_METHOD, METHODS, Method, method_class
from wherefrom.pipeline.queries import image_item, is_image, is_pandas_series, text_items, texts_in
from wherefrom.pipeline.resources import resources_for
from wherefrom.pipeline.sources import is_pandas, with_pandas_columns
from wherefrom.request import OPTIONS, Capabilities, Request
from wherefrom.storage.atomic import replacing_folder, undo_broken_swap
from wherefrom.storage.manifest import Manifest, open_folder, read_manifest, read_one_version, seal_folder

if TYPE_CHECKING:
    import pandas as pd
    from PIL.Image import Image


_KIND = "model"
_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".gz")

_Tables: TypeAlias = "pl.DataFrame | pl.Series | os.PathLike[str] | list[Any] | tuple[Any, ...]"


@dataclass(frozen=True)
class Alternative:
    """A circle, and the probability that the item was taken inside it.

    `place_radius_km` and `confidence` mean what they do in an `Estimate`.
    """

    place: str | None
    latitude: float
    longitude: float
    radius_km: float
    probability: float
    place_radius_km: float
    confidence: float


@dataclass(frozen=True)
class Estimate:
    """Where something was taken. With no answer, the position, radius and place are None.

    Attributes:
        latitude: Degrees north, on WGS84.
        longitude: Degrees east.
        radius_km: The true position is this near 9 times in 10.
        place: A name as precise as `place_radius_km` allows.
        estimated_by: The source of evidence that decided, as in the column of that name.
        evidence: The words behind the answer, or the reason that there is none.
        alternatives: The likeliest places, if they were asked for.
        place_radius_km: How near the true position is if the named place is the right one.
        confidence: The chance, from 0 to 1, that it is within `place_radius_km`.
    """

    latitude: float | None
    longitude: float | None
    radius_km: float | None
    place: str | None
    estimated_by: str | None
    evidence: str | None
    alternatives: tuple[Alternative, ...] = ()
    place_radius_km: float | None = None
    confidence: float | None = None

    @property
    def source(self) -> str | None:
        """Another name for `estimated_by`."""
        return self.estimated_by

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """From a row of the columns that `locate` adds."""
        listed = tuple(Alternative(**each) for each in json.loads(row.get("alternatives", "[]")))
        values: list[Any] = [row[name] for name in ESTIMATE_COLUMNS]
        values.insert(6, listed)
        return cls(*values)


class LocateOptions(TypedDict, total=False):
    """Each is a field of `Request` or of `Reader`."""

    always: bool
    columns: Mapping[str, str] | None
    tag_separator: str | None
    positions: "InputSource | Sequence[InputSource] | None"
    only: "Ids | None"
    without: "Ids | None"
    details: bool
    within: str | None
    independent: bool
    alternatives: int
    clock_offsets: Mapping[str, str | timedelta] | None
    carriers: Mapping[str, str] | None
    scanners: Sequence[str] | None
    home: str | tuple[float, float] | None
    pixels: bool
    network: str | os.PathLike[str] | None


class Model:
    """Places texts and tables. `train` and `load` make one; `Model()` knows only the gazetteer."""

    def __init__(self, method: Method | None = None, settings: Mapping[str, Any] | None = None) -> None:
        self._method = method_class(DEFAULT_METHOD)() if method is None else method
        self._settings = dict(settings or {})
        self._origin: dict[Path, Manifest] = {}  # the folder that it was loaded from, as it was then
        self._bases: dict[Path, Manifest] = {}  # the same of the model that it adds to

    def __repr__(self) -> str:
        return f"<wherefrom.Model: {self.method}>"

    @property
    def method(self) -> str:
        """The name of the method."""
        return self._method.name

    @property
    def capabilities(self) -> Capabilities:
        """What the method supports."""
        return self._method.capabilities

    @overload
    def locate(self, source: "str | Image", **options: Unpack[LocateOptions]) -> Estimate: ...
    @overload
    def locate(self, source: _Tables, **options: Unpack[LocateOptions]) -> pl.DataFrame: ...
    @overload
    def locate(
        self, source: "pd.DataFrame | pd.Series", **options: Unpack[LocateOptions]
    ) -> "pd.DataFrame": ...
    def locate(self, source: Any, **options: Unpack[LocateOptions]) -> Any:
        """Place a text, or every row of a table.

        Args:
            source: A `str` is always a text, and gives an `Estimate`, as a PIL image does. A Polars or pandas
                frame gives the same kind, with the estimates added, and so does a Series of texts. A `Path`,
                a list of paths and frames, or a list of texts gives one Polars frame.
            always: Give a best guess where there is no evidence.
            columns: Our column names mapped to yours, such as `{"tags": "subjects"}`.
            tag_separator: What separates tags in a cell, if not what it seems to be.
            positions: Tables of id, latitude and longitude, joined to the rows by id.
            only: Keep just the rows with these ids: a file, a frame or a collection of them.
            without: Drop the rows with these ids.
            details: Add `place_id`, `place_town`, `place_region` and `place_country`.
            within: Limit answers to a country or region, by name or ISO code, or to `WEST,SOUTH,EAST,NORTH`.
            independent: Do not assume that a table's rows lie in one area. Texts are always independent.
            alternatives: List up to this many likely places, each with its probability.
            clock_offsets: Time to add to each camera's clock, by part of its name: `{"canon": "+6:00"}`.
            carriers: Who carries each device or track, by part of its name: `{"pixel": "Ana"}`.
            scanners: Parts of the names of devices whose times are those of scanning.
            home: Where the owner lives: a town, or a latitude and longitude.
            pixels: Look at the photo or video in each row's `path` too. It needs the extra `pixels`.
            network: The SigLIP network to look with: a folder, or a name on the model hub.
        """
        request, reader = _split_options(options)
        if isinstance(source, str):
            return self._locate_text(source, request)
        is_table = isinstance(source, pl.DataFrame | os.PathLike)
        if not is_table and is_image(source):
            with image_item(source) as item:
                estimates = place_items(self._method, item, replace(request, pixels=True))
            return Estimate.of(estimates.row(0, named=True))
        texts = None if is_table else texts_in(source)
        if texts is not None:
            request = replace(request, independent=True)
        rows = Input.joined(
            list(with_free_names(self._parts(source if texts is None else texts, reader), request))
        )
        estimates = place_items(self._method, rows.items, with_tracks(request, [rows.tracks], rows.times()))
        if texts is not None and is_pandas_series(source):
            source = source.to_frame(texts.name)
        if is_table or not is_pandas(source):
            return rows.frame.with_columns(estimates)
        chosen = source if rows.kept is None else source[rows.kept.to_numpy()]
        names = names_to_free([str(name) for name in source.columns], request.columns)
        return with_pandas_columns(chosen.rename(columns=names), estimates)

    def locate_file(
        self,
        source: "InputSource | Sequence[InputSource]",
        output: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        unknown_names: str | os.PathLike[str] | None = None,
        memory: int | str | None = None,
        scratch: str | os.PathLike[str] | None = None,
        cluster: str | None = None,
        **options: Unpack[LocateOptions],
    ) -> int:
        """Write what `locate` would return, in bounded memory. Returns how many rows have a position.

        Args:
            source: A path (here a `str` is one), a frame, or a list of them.
            output: A file, whose ending picks the format, or `-` for CSV on standard output.
            overwrite: Whether to replace an existing file.
            unknown_names: A file in which to list the names that it did not know.
            memory: The budget, in bytes or as in `"2GB"`. By default 4 GB.
            scratch: A folder for what does not fit. By default, one in the cache.
            cluster: The address of a Dask scheduler whose workers do the placing.
            options: As for `locate`.
        """
        limits: dict[str, Any] = {"memory": memory, "scratch": scratch, "cluster": cluster}
        located = self.locate_batches(
            source, output=output, overwrite=overwrite, unknown_names=unknown_names, **limits, **options
        )
        located.write(output, overwrite=overwrite)
        return located.answered

    def locate_batches(
        self,
        source: "InputSource | Sequence[InputSource] | pl.Series",
        *,
        output: str | os.PathLike[str] | None = None,
        overwrite: bool = False,
        unknown_names: str | os.PathLike[str] | None = None,
        memory: int | str | None = None,
        scratch: str | os.PathLike[str] | None = None,
        cluster: str | None = None,
        **options: Unpack[LocateOptions],
    ) -> LocateResult:
        """`locate_file` up to the writing. `output` is only checked, so that a bad one is refused early.

        `unknown_names` is written once the last of the result's frames has been taken.
        """
        target = None if output is None else Path(output)
        if target is not None:
            check_target(target, overwrite=overwrite)
        request, reader = _split_options(options)
        if isinstance(source, pl.Series):
            request = replace(request, independent=True)
        if unknown_names is not None:
            from wherefrom.pipeline.unknown_names import check_list_file, listing_unknown_names

            check_list_file(Path(unknown_names), source, target, overwrite=overwrite)
        if target is not None and target.suffix.lower() in MAP.endings:
            request = replace(request, reasons=True)
        with resources_for(memory=memory, scratch=scratch, cluster=cluster) as resources:
            request.check(self.method, self.capabilities)
            parts = with_free_names(sparing_workbooks(self._parts(source, reader), target), request)
            rows = joined_if_small(parts, resources)
            if not isinstance(rows, Input):
                located = place_through_scratch(self._method, rows, request, resources, target)
            else:
                check_target(target, overwrite=True, rows=rows.items.height)
                request = with_tracks(request, [rows.tracks], rows.times())
                located = LocateResult.of(rows, place_items(self._method, rows.items, request))
        if unknown_names is None:
            return located
        frames = listing_unknown_names(located.frames, Path(unknown_names), reader, overwrite=overwrite)
        return replace(located, frames=frames)

    def place(self, items: pl.DataFrame, **request: Any) -> pl.DataFrame:
        """Only the columns that `locate` adds, for a frame that already has the item schema.

        It takes the fields of a `Request`.
        """
        return place_items(self._method, items, Request(**request))

    def text_item(self, text: str) -> pl.DataFrame:
        """The text as one item for `place`: its title, and its tags too if the method reads only those."""
        return text_items(text, as_tags=not self.capabilities.reads_titles)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a folder that `load` reads. It appears whole or not at all."""
        folder = Path(path).resolve()
        with replacing_folder(Path(path), overwrite=overwrite, expected=self._bases.get(folder)) as draft:
            self._method.write(draft)
            seal_folder(draft, kind=_KIND, method=self.method, settings=self._settings)
            saved = read_manifest(draft)
        if folder in self._bases:
            self._bases[folder] = saved

    def _parts(
        self, source: "InputSource | Sequence[InputSource] | pl.Series", reader: Reader
    ) -> Iterator[Input]:
        if not isinstance(source, pl.Series):
            return reader.parts(source)
        texts = texts_in(source)
        assert texts is not None
        items = text_items(texts, as_tags=not self.capabilities.reads_titles)
        return iter([Input(texts.to_frame(), items, None)])

    def _locate_text(self, text: str, request: Request) -> Estimate:
        if text.lower().endswith(_TABLE_ENDINGS):
            logger.warning("%r is being placed as a text. To read that file, pass a pathlib.Path.", text)
        item = self.text_item(text)
        if might_have_position_tags(text) or request.home or request.names_devices:
            estimates = place_items(self._method, item, request)
        else:
            request.check(self.method, self.capabilities)
            estimates = self._method.place(item, item.clear(), request)
        return Estimate.of(estimates.row(0, named=True))


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. Raises `ModelError` if it is missing, damaged, or from a newer release."""
    folder = Path(path)
    undo_broken_swap(folder)
    return read_one_version(folder, lambda: _read(folder))


def opened(model: Model | str | os.PathLike[str] | None) -> Model:
    """The model that was given or named, or else one that knows only the gazetteer."""
    if model is None:
        return Model()
    return model if isinstance(model, Model) else load(model)


def _read(folder: Path) -> Model:
    manifest = open_folder(folder, kind=_KIND)
    if manifest.method not in METHODS:
        raise ModelError(
            f"The model {folder} uses the method {manifest.method!r}, which this release lacks. "
            "Upgrade wherefrom."
        )
    model = Model(method_class(manifest.method).read(folder), manifest.settings)
    model._origin = {folder.resolve(): manifest}
    return model


@overload
def locate(source: "str | Image", **options: Unpack[LocateOptions]) -> Estimate: ...
@overload
def locate(source: _Tables, **options: Unpack[LocateOptions]) -> pl.DataFrame: ...
@overload
def locate(source: "pd.DataFrame | pd.Series", **options: Unpack[LocateOptions]) -> "pd.DataFrame": ...
def locate(source: Any, **options: Unpack[LocateOptions]) -> Any:
    """`Model.locate` with no training: from the gazetteer alone.

    >>> placed = locate(pl.DataFrame({"tags": ["kyoto, temple", "IMG_0042"]}))
    >>> placed["estimated_latitude"].round().to_list()
    [35.0, None]
    """
    return _untrained().locate(source, **options)


def _split_options(options: Mapping[str, Any]) -> tuple[Request, Reader]:
    if unknown := options.keys() - LocateOptions.__optional_keys__:
        raise TypeError(f"locate() got an unexpected keyword argument {min(unknown)!r}")
    asked = {name: value for name, value in options.items() if name in OPTIONS}
    reading = {name: value for name, value in options.items() if name not in OPTIONS}
    return Request(**asked), Reader(**reading, heeds_reviews=True)


@cache
def _untrained() -> Model:
    return Model()
