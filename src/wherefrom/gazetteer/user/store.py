"""Where added gazetteers are kept: a sealed folder of tables each."""

import json
import logging
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from wherefrom.errors import InputError, ModelError, OutputError
from wherefrom.storage.atomic import check_folder, replacing_folder
from wherefrom.storage.locations import DATA_VARIABLE, data_root
from wherefrom.storage.manifest import open_folder, read_manifest, seal_folder

Part = Literal["own", "geonames", "alternates"]

_PLACE = {
    "name": pl.String(),
    "alternates": pl.List(pl.String),
    "latitude": pl.Float64(),
    "longitude": pl.Float64(),
    "population": pl.Int64(),
}
SCHEMAS: dict[Part, pl.Schema] = {
    "own": pl.Schema({**_PLACE, "extent_km": pl.Float64()}),
    "geonames": pl.Schema(
        {"geonames_id": pl.Int32(), **_PLACE, "feature": pl.String(), "country_code": pl.String()}
    ),
    "alternates": pl.Schema({"geonames_id": pl.Int32(), "name": pl.String()}),
}

_KIND = "gazetteer"
_LONGEST_NAME = 50
_NAME = re.compile(rf"\w[\w.-]{{0,{_LONGEST_NAME - 1}}}(?<!\.)")


class Batch(NamedTuple):
    """Rows with the columns that `SCHEMAS` gives their part, and messages about those left out."""

    part: Part
    rows: pl.DataFrame
    problems: list[str]


@dataclass(frozen=True)
class AddedGazetteer:
    """A gazetteer that the user has added. The counts include what the packaged one has too."""

    name: str
    places: int
    alternate_names: int
    sources: tuple[str, ...]


def list_gazetteers() -> list[AddedGazetteer]:
    """The gazetteers that have been added, by name. One that cannot be read is a warning."""
    found = []
    for name in names():
        try:
            found.append(described(name))
        except ModelError as error:
            logging.getLogger("wherefrom").warning("%s", error)
    return found


def root() -> Path:
    return data_root() / "gazetteers"


def names() -> list[str]:
    return sorted(path.name for path in root().glob("*") if _NAME.fullmatch(path.name) and path.is_dir())


def name_for(file: Path) -> str:
    """`My places.csv.gz` gives `My-places`."""
    return re.sub(r"\W+", "-", file.name.partition(".")[0]).strip("-")[:_LONGEST_NAME] or "places"


def described(name: str) -> AddedGazetteer:
    with _with_advice(name):
        facts = read_manifest(_folder(name), kind=_KIND).settings
    return AddedGazetteer(name, facts["places"], facts["alternate_names"], tuple(facts["sources"]))


def identity(name: str) -> bytes:
    """Changes with the name and the contents, and reads only the manifest."""
    with _with_advice(name):
        files = read_manifest(_folder(name), kind=_KIND).files
    return json.dumps([name, {file: record["crc32"] for file, record in files.items()}]).encode()


def files_of(name: str) -> dict[Part, list[Path]]:
    """The Parquet files of each part, checked for damage."""
    folder = _folder(name)
    with _with_advice(name):
        files = sorted(open_folder(folder, kind=_KIND).files)
    return {part: [folder / file for file in files if file.startswith(part)] for part in SCHEMAS}


def check_free(name: str, *, overwrite: bool) -> None:
    folder = _folder(name)
    if folder.exists() and not overwrite:
        raise OutputError(
            f"There is already a gazetteer named {name}. Choose another with --name, or pass --overwrite "
            "(overwrite=True in Python)."
        )
    try:
        root().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(
            f"Cannot make {root()}: {error.strerror}. Set {DATA_VARIABLE} to a writable folder."
        ) from error
    check_folder(folder, overwrite=overwrite)


def save(name: str, batches: Iterable[Batch], sources: Sequence[str], *, overwrite: bool) -> AddedGazetteer:
    check_free(name, overwrite=overwrite)
    places = alternate_names = 0
    with replacing_folder(_folder(name), overwrite=overwrite) as draft:
        for number, (part, rows, _) in enumerate(batch for batch in batches if batch.rows.height):
            rows = rows.select(pl.col(column).cast(dtype) for column, dtype in SCHEMAS[part].items())
            rows.write_parquet(draft / f"{part}-{number:06}.parquet")
            if part == "alternates":
                alternate_names += rows.height
            else:
                places += rows.height
                alternate_names += int(rows["alternates"].list.len().sum())
        if not places + alternate_names:
            raise InputError(f"There are no usable places or names in {', '.join(sources)}.")
        facts = {"places": places, "alternate_names": alternate_names, "sources": list(sources)}
        seal_folder(draft, kind=_KIND, settings=facts)
    return described(name)


def delete(name: str) -> None:
    folder = _folder(name)
    if name not in names():
        raise InputError(f"There is no gazetteer named {name}. Added so far: {', '.join(names()) or 'none'}.")
    try:
        if folder.is_symlink():
            folder.unlink()
        else:
            hidden = folder.with_name(f".removed.{name}")  # so that an interruption leaves no half of one
            shutil.rmtree(hidden, ignore_errors=True)
            shutil.rmtree(folder.rename(hidden))
    except OSError as error:
        raise OutputError(f"Cannot remove {folder}: {error.strerror}.") from error


def _folder(name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"A gazetteer's name is up to {_LONGEST_NAME} letters, digits, _ and -, with dots only inside, "
            f"not {name!r}."
        )
    return root() / name


@contextmanager
def _with_advice(name: str) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        fault = str(error).rpartition(". ")[0] or str(error).rstrip(".")  # without its advice on models
        raise ModelError(f"{fault}. Run `wherefrom gazetteer remove {name}`, and add it again.") from error
