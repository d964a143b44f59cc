"""A method ready for use, its folder on disk, and its answer for one text."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypedDict, Unpack, overload

import polars as pl

from wherefrom.errors import InputError, ModelError, logger
from wherefrom.formats import check_target
from wherefrom.items import ESTIMATE_COLUMNS, MAX_CELL_LENGTH, to_items
from wherefrom.items.columns import names_to_free
from wherefrom.items.tags import might_have_position_tags
from wherefrom.pipeline import sources as pandas_frames
from wherefrom.pipeline.inputs import Ids, Input, Reader, Source
from wherefrom.pipeline.locate import LocateResult, locate_parts, place_items, with_free_names, with_tracks
from wherefrom.pipeline.methods import DEFAULT_METHOD, METHODS, Method, method_class
from wherefrom.pipeline.options import resources_for
from wherefrom.request import Capabilities, Request
from wherefrom.storage.atomic import replacing_folder, undo_broken_swap
from wherefrom.storage.manifest import Manifest, open_folder, read_manifest, read_one_version, seal_folder

if TYPE_CHECKING:
    import pandas as pd


_KIND = "model"
_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".gz")

_Tables: TypeAlias = "pl.DataFrame | os.PathLike[str] | list[Any]"


@dataclass(frozen=True)
class Alternative:
    """A circle, and the probability that the item was taken inside it."""

    place: str | None
    latitude: float
    longitude: float
    radius_km: float
    probability: float


@dataclass(frozen=True)
class Estimate:
    """Where something was taken. With no answer, the position, radius and place are None.

    Attributes:
        latitude: Degrees north, on WGS84.
        longitude: Degrees east.
        radius_km: The true position is this near 9 times in 10.
        place: A name as precise as the radius allows.
        source: The source of evidence that decided.
        evidence: The words behind the answer, or the reason that there is none.
        alternatives: The likeliest places, if they were asked for.
    """

    latitude: float | None
    longitude: float | None
    radius_km: float | None
    place: str | None
    source: str | None
    evidence: str | None
    alternatives: tuple[Alternative, ...] = ()

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """From a row of the columns that `locate` adds."""
        listed = tuple(Alternative(**each) for each in json.loads(row.get("alternatives", "[]")))
        fields: list[Any] = [*(row[name] for name in ESTIMATE_COLUMNS), listed]
        return cls(*fields)


class LocateOptions(TypedDict, total=False):
    always: bool
    columns: Mapping[str, str] | None
    tag_separator: str | None
    positions: "Source | Sequence[Source] | None"
    only: "Ids | None"
    without: "Ids | None"
    details: bool
    within: str | None
    alternatives: int
    clock_offsets: Mapping[str, str | timedelta] | None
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
    def locate(self, source: str, **options: Unpack[LocateOptions]) -> Estimate: ...
    @overload
    def locate(self, source: _Tables, **options: Unpack[LocateOptions]) -> pl.DataFrame: ...
    @overload
    def locate(self, source: "pd.DataFrame", **options: Unpack[LocateOptions]) -> "pd.DataFrame": ...
    def locate(
        self,
        source: "Source | Sequence[Source]",
        *,
        always: bool = False,
        columns: Mapping[str, str] | None = None,
        tag_separator: str | None = None,
        positions: "Source | Sequence[Source] | None" = None,
        only: "Ids | None" = None,
        without: "Ids | None" = None,
        details: bool = False,
        within: str | None = None,
        alternatives: int = 0,
        clock_offsets: Mapping[str, str | timedelta] | None = None,
        pixels: bool = False,
        network: str | os.PathLike[str] | None = None,
    ) -> "Estimate | pl.DataFrame | pd.DataFrame":
        """Place a text, or every row of a table.

        Args:
            source: A `str` is always a text, and gives an `Estimate`. A Polars or pandas frame gives the
                same kind, with six columns added. A `Path`, or a list of paths and frames, gives one Polars
                frame.
            always: Give a best guess where there is no evidence.
            columns: Our column names mapped to yours, such as `{"tags": "subjects"}`.
            tag_separator: What separates tags in a cell, if not what it seems to be.
            positions: Tables of id, latitude and longitude, joined to the rows by id.
            only: Keep just the rows with these ids: a file, a frame or a collection of them.
            without: Drop the rows with these ids.
            details: Add `place_id`, `place_town`, `place_region` and `place_country`.
            within: Limit answers to a country or region, by name or ISO code, or to `WEST,SOUTH,EAST,NORTH`.
            alternatives: List up to this many likely places, each with its probability.
            clock_offsets: Time to add to each camera's clock, by part of its name: `{"canon": "+6:00"}`.
            pixels: Look at the photo or video in each row's `path` too. It needs the extra `pixels`.
            network: The SigLIP network to look with: a folder, or a name on the model hub.
        """
        request = Request(
            always=always,
            details=details,
            within=within,
            alternatives=alternatives,
            clock_offsets=clock_offsets,
            pixels=pixels,
            network=network,
        )
        if isinstance(source, str):
            return self._locate_text(source, request)
        reader = Reader(
            columns=columns,
            tag_separator=tag_separator,
            positions=positions,
            only=only,
            without=without,
            heeds_reviews=True,
        )
        rows = Input.joined(list(with_free_names(reader.parts(source), request)))
        estimates = place_items(self._method, rows.items, with_tracks(request, [rows.tracks]))
        if pandas_frames.is_pandas(source):
            chosen = source if rows.kept is None else source[rows.kept.to_numpy()]
            names = names_to_free([str(name) for name in source.columns], request.columns)
            return pandas_frames.with_columns(chosen.rename(columns=names), estimates)
        return rows.frame.with_columns(estimates)

    def locate_file(
        self,
        source: "Source | Sequence[Source]",
        output: str | os.PathLike[str],
        *,
        overwrite: bool = False,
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
            memory: The budget, in bytes or as in `"2GB"`. By default 4 GB.
            scratch: A folder for what does not fit. By default, one in the cache.
            cluster: The address of a Dask scheduler whose workers do the placing.
            options: As for `locate`.
        """
        asked: dict[str, Any] = dict(options)
        request = Request(
            **{each.name: asked.pop(each.name) for each in fields(Request) if each.name in asked}
        )
        output = Path(output)
        check_target(output, overwrite=overwrite)
        parts = Reader(**asked, heeds_reviews=True).parts(source)
        located = self.locate_parts(parts, request, output, memory=memory, scratch=scratch, cluster=cluster)
        located.write(output, overwrite=overwrite)
        return located.answered

    def locate_parts(
        self, parts: Iterable[Input], request: Request, output: Path | None, **limits: Any
    ) -> LocateResult:
        """`locate_file` up to the writing. It takes `memory`, `scratch` and `cluster`."""
        with resources_for(**limits) as resources:
            return locate_parts(self._method, parts, request, resources, output=output)

    def place(self, items: pl.DataFrame, **request: Any) -> pl.DataFrame:
        """Only the columns that `locate` adds, for a frame that already has the item schema.

        It takes the fields of a `Request`.
        """
        return place_items(self._method, items, Request(**request))

    def text_item(self, text: str) -> pl.DataFrame:
        """The text as one item for `place`: its title, and its tags too if the method reads only those."""
        item = _titled_item(text)
        if not self.capabilities.reads_titles:
            return item.with_columns(to_items(item.select(tags="title")).frame["tags"])
        return item

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a folder that `load` reads. It appears whole or not at all."""
        folder = Path(path).resolve()
        with replacing_folder(Path(path), overwrite=overwrite, expected=self._bases.get(folder)) as draft:
            self._method.write(draft)
            seal_folder(draft, kind=_KIND, method=self.method, settings=self._settings)
            saved = read_manifest(draft)
        if folder in self._bases:
            self._bases[folder] = saved

    def _locate_text(self, text: str, request: Request) -> Estimate:
        if text.lower().endswith(_TABLE_ENDINGS):
            logger.warning("%r is being placed as a text. To read that file, pass a pathlib.Path.", text)
        item = self.text_item(text)
        if might_have_position_tags(text):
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
def locate(source: str, **options: Unpack[LocateOptions]) -> Estimate: ...
@overload
def locate(source: _Tables, **options: Unpack[LocateOptions]) -> pl.DataFrame: ...
@overload
def locate(source: "pd.DataFrame", **options: Unpack[LocateOptions]) -> "pd.DataFrame": ...
def locate(source: Any, **options: Unpack[LocateOptions]) -> Any:
    """`Model.locate` with no training: from the gazetteer alone.

    >>> placed = locate(pl.DataFrame({"tags": ["kyoto, temple", "IMG_0042"]}))
    >>> placed["estimated_latitude"].round().to_list()
    [35.0, None]
    """
    return _untrained().locate(source, **options)


def _titled_item(text: str) -> pl.DataFrame:
    """One item whose title is the text."""
    if len(text) > MAX_CELL_LENGTH:
        raise InputError(f"A text can have {MAX_CELL_LENGTH:,} characters at most, not {len(text):,}.")
    title = text.encode(errors="replace").decode()  # a command line can hold bytes that are not text
    item = _blank_item().clone()
    return item.replace_column(item.get_column_index("title"), pl.Series("title", [title], pl.String))


@cache
def _blank_item() -> pl.DataFrame:
    return to_items(pl.DataFrame({"title": [""]})).frame


@cache
def _untrained() -> Model:
    return Model()
