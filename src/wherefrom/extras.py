"""Libraries that only some features need."""

from importlib.util import find_spec

from wherefrom.errors import InputError

_MODULES = {
    "cluster": ("distributed",),
    "visual": ("cv2",),
    "pixels": ("cv2", "torch", "transformers"),
}


def require(extra: str, feature: str) -> None:
    """Refuse `feature` unless the extra is installed. Nothing is imported."""
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(
            f'{feature} needs more libraries. In wherefrom\'s folder, run: pip install ".[{extra}]"'
        )
