"""GeoNames' dump folder. This is the only code that calls it."""

import os
import re
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from wherefrom.errors import InputError, WherefromError
from wherefrom.progress import progress

URL_VARIABLE = "WHEREFROM_GEONAMES_URL"
_DUMP_FOLDER = "https://download.geonames.org/export/dump"
_ARCHIVES = {"all": "allCountries.zip", "alternate-names": "alternateNamesV2.zip"}
_PATIENCE_SECONDS = 60
_CHUNK_BYTES = 1 << 18


def archive_name(what: str) -> str:
    if re.fullmatch("[A-Za-z]{2}", what):
        return f"{what.upper()}.zip"
    if what.lower() not in _ARCHIVES:
        raise InputError(
            f"Fetch a two-letter country code such as PT, all, or alternate-names, not {what!r}."
        )
    return _ARCHIVES[what.lower()]


def download(target: Path, base_url: str | None) -> None:
    """Fetch the archive that has `target`'s name."""
    base_url = base_url or os.environ.get(URL_VARIABLE) or _DUMP_FOLDER
    if not base_url.lower().startswith(("http://", "https://")):
        raise InputError(
            f"The base URL ({URL_VARIABLE}) must start with http:// or https://, not {base_url!r}."
        )
    url = f"{base_url.rstrip('/')}/{target.name}"
    try:
        _copy(url, target)
    except HTTPError as error:
        error.close()
        advice = "Check the country code and the base URL." if error.code == 404 else "Try again later."
        raise WherefromError(f"Cannot download {url}: {error.code} {error.reason}. {advice}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise WherefromError(
            f"Cannot download {url}: {error.reason if isinstance(error, URLError) else error}. "
            "Try again, or download it yourself and run `wherefrom gazetteer add` on it."
        ) from error


def _copy(url: str, target: Path) -> None:
    request = Request(url, headers={"User-Agent": "wherefrom"})
    with urlopen(request, timeout=_PATIENCE_SECONDS) as response, target.open("wb") as file:
        size = response.length
        with progress(f"Downloading {url}", size, announce=True) as advance:
            while chunk := response.read(_CHUNK_BYTES):
                advance(file.write(chunk))
        if size is not None and file.tell() < size:
            raise ConnectionError(f"the connection closed after {file.tell():,} of {size:,} bytes")
