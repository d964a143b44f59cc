"""What a new sidecar starts from."""

from collections.abc import Sequence
from pathlib import Path

from wherefrom.geotag.editors.xmp import EMPTY_PACKET


def starting_packet(photos: Sequence[Path]) -> bytes:
    return EMPTY_PACKET
