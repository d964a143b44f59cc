"""Finding an image-text network's files, without loading it."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wherefrom.errors import InputError, require
from wherefrom.progress import progress

DEFAULT_NETWORK = "google/siglip2-base-patch16-224"

_FILES = ["*.json", "*.safetensors", "*.model"]  # never pickled weights, nor code
_NEEDED = ("config.json", "preprocessor_config.json", "tokenizer_config.json", "*.safetensors")
_SAMPLED_BYTES = 1 << 20


@dataclass(frozen=True)
class NetworkFiles:
    name: str  # as the user gave it; a folder is made absolute
    folder: Path
    identity: str  # the same for every copy of the same weights
    side: int  # of the square pictures that it takes


@cache
def network_files(name: str) -> NetworkFiles:
    """`name` is a folder, or a name on the model hub, which is asked only if no copy is here."""
    require("pixels", "--pixels")
    is_folder = Path(name).expanduser().is_dir()
    folder = Path(name).expanduser().absolute() if is_folder else _from_hub(name)
    if lacking := _lacking(folder):
        raise InputError(f"The network {name} has no {lacking}. Give a whole SigLIP or SigLIP 2 folder.")
    try:
        config = json.loads((folder / "config.json").read_bytes())
        kind, side = config["model_type"], config.get("vision_config", {}).get("image_size", 224)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"The config.json of the network {name} cannot be understood.") from error
    if kind != "siglip":
        raise InputError(
            f"The network must be SigLIP or SigLIP 2 of a fixed resolution, and {name} is of type {kind!r}."
        )
    return NetworkFiles(str(folder) if is_folder else name, folder, _identity(folder), side)


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and not _lacking(Path(config).parent):
            return Path(config).parent
        with progress(f"Downloading the network {name} (once)", None, announce=True, shown=False):
            return Path(snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # the client's errors, and those of its HTTP library, share no base
        raise InputError(
            f"The network {name} is no folder here, and the model hub did not give it "
            f"({type(error).__name__}). Check the connection, or name a folder with --network."
        ) from error


def _lacking(folder: Path) -> str | None:
    return next((pattern for pattern in _NEEDED if not any(folder.glob(pattern))), None)


def _identity(folder: Path) -> str:
    digest = hashlib.sha256()
    for weights in sorted(folder.glob("*.safetensors")):
        with weights.open("rb") as file:
            digest.update(file.read(_SAMPLED_BYTES))
            file.seek(-min(_SAMPLED_BYTES, weights.stat().st_size), os.SEEK_END)
            digest.update(file.read())
    return digest.hexdigest()[:16]
