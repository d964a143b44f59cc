"""Adding, fetching and removing the user's gazetteers."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from wherefrom import gazetteer
from wherefrom.errors import InputError
from wherefrom.gazetteer.added import shelf
from wherefrom.gazetteer.added.reading import batches_in
from wherefrom.gazetteer.added.rows import Batch
from wherefrom.gazetteer.added.shelf import AddedGazetteer
from wherefrom.problems import ProblemLog
from wherefrom.progress import progress


def add_gazetteer(
    files: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    name: str | None = None,
    columns: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> AddedGazetteer:
    """Keep the places in some files as one gazetteer, which every later `locate` uses.

    Args:
        files: GeoNames dumps, GeoNames alternate names, or tables of your own places.
        name: What to list it as. By default, the first file's name.
        columns: For your own tables: our column names mapped to theirs, as in `{"name": "site"}`.
        overwrite: Whether to replace a gazetteer of that name.
    """
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    if not paths:
        raise InputError("Give at least one file to add.")
    name = shelf.name_for(paths[0]) if name is None else name
    added = _store(paths, name, columns or {}, overwrite=overwrite)
    _reindex()
    return added


def fetch_gazetteer(
    what: str, *, name: str | None = None, overwrite: bool = False, base_url: str | None = None
) -> AddedGazetteer:
    """Download one of GeoNames' dumps and add it.

    Args:
        what: A two-letter country code, `all`, or `alternate-names`.
        name: What to list it as. By default, the archive's name.
        overwrite: Whether to replace a gazetteer of that name.
        base_url: A mirror of the dump folder. By default `WHEREFROM_GEONAMES_URL`, or else GeoNames' own.
    """
    from wherefrom.gazetteer.added.download import archive_name, download

    archive = Path(archive_name(what))
    name = shelf.name_for(archive) if name is None else name
    shelf.check_free(name, overwrite=overwrite)
    # Not the system's temporary folder, which may be held in memory.
    with tempfile.TemporaryDirectory(prefix=".download.", dir=shelf.root()) as folder:
        download(folder / archive, base_url)
        added = _store([folder / archive], name, {}, overwrite=overwrite)
    _reindex()
    return added


def remove_gazetteer(name: str) -> None:
    """Delete an added gazetteer. The files that it was made from are not touched."""
    shelf.delete(name)
    gazetteer.forget()


def _store(
    paths: Sequence[Path], name: str, columns: Mapping[str, str], *, overwrite: bool
) -> AddedGazetteer:
    def batches(log: ProblemLog) -> Iterator[Batch]:
        for path in paths:
            with progress(f"Reading {path.name}", None) as advance:
                for batch in batches_in(path, columns):
                    log.add(batch.problems)
                    advance(batch.rows.height)
                    yield batch

    with ProblemLog() as log:
        return shelf.store(name, batches(log), [path.name for path in paths], overwrite=overwrite)


def _reindex() -> None:
    """Now, so that the next `locate` starts quickly."""
    gazetteer.forget()
    gazetteer.load()
