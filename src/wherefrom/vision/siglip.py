"""The two halves of a SigLIP network: pictures and phrases in, unit vectors out."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from wherefrom.core.kernels import Array
from wherefrom.errors import InputError
from wherefrom.vision.networks import NetworkFiles

_PICTURES_AT_ONCE, _PHRASES_AT_ONCE = 8, 64
_GPU_FACTOR = 8


def _device_and_precision() -> tuple[str, Any]:
    if torch.cuda.is_available():
        return "cuda", torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.float16
    # Emulated, half precision is slower than full.
    abilities = torch.cpu.get_capabilities()
    is_native = any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return "cpu", torch.bfloat16 if is_native else torch.float32


class _Encoder:
    def __init__(self, kind: Any, files: NetworkFiles) -> None:
        self.device, self.precision = _device_and_precision()
        with _loading(files):
            model = kind.from_pretrained(files.folder, dtype=self.precision, use_safetensors=True)
        self.model = model.to(self.device).eval()
        self._busy = threading.Lock()  # one call uses every core, while other threads decode

    def _vectors(self, inputs: Any, at_once: int, name: str) -> Array:
        at_once *= 1 if self.device == "cpu" else _GPU_FACTOR
        with self._busy, torch.inference_mode():
            parts = [
                self.model(**{name: part.to(self.device)}).pooler_output for part in inputs.split(at_once)
            ]
            return np.asarray(torch.nn.functional.normalize(torch.cat(parts).float()).cpu().numpy())


class PictureEncoder(_Encoder):
    def __init__(self, files: NetworkFiles) -> None:
        super().__init__(transformers.SiglipVisionModel, files)
        self._side = files.side
        self._preparation = json.loads((files.folder / "preprocessor_config.json").read_bytes())

    def vectors(self, pictures: Sequence[Image.Image]) -> Array:
        """Squeezed into a square, as in the network's training."""
        resample, mean, spread = (self._preparation[key] for key in ("resample", "image_mean", "image_std"))
        squares = np.array([picture.resize((self._side, self._side), resample) for picture in pictures])
        levels = (torch.from_numpy(squares) / 255 - torch.tensor(mean)) / torch.tensor(spread)
        return self._vectors(levels.permute(0, 3, 1, 2).to(self.precision), _PICTURES_AT_ONCE, "pixel_values")


class PhraseEncoder(_Encoder):
    def __init__(self, files: NetworkFiles) -> None:
        super().__init__(transformers.SiglipTextModel, files)
        with _loading(files):
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder)

    def vectors(self, phrases: Sequence[str]) -> Array:
        """In lower case and padded to the full length, as in the network's training."""
        tokens = self._tokenizer(
            [phrase.lower() for phrase in phrases],
            padding="max_length",
            max_length=self.model.config.max_position_embeddings,
            truncation=True,
            return_tensors="pt",
        )
        return self._vectors(tokens["input_ids"], _PHRASES_AT_ONCE, "input_ids")


@contextmanager
def _loading(files: NetworkFiles) -> Iterator[None]:
    """Without the library's report that the other half's weights went unused."""
    logging = transformers.utils.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # safetensors and tokenizers raise plain exceptions
        raise InputError(f"The network {files.name} cannot be loaded: {error}") from error
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
