"""Where people take photos, worldwide: a coarse prior that ships in the package."""

from pathlib import Path

import numpy as np

from wherefrom.density import Density

PHOTO_DENSITY_FILE = Path(__file__).parents[1] / "data" / "photo_density.npz"
BLOCK_LEVEL = 6  # about 20 km


def photo_density() -> Density:
    """In blocks of about 20, 80 and 600 km."""
    with np.load(PHOTO_DENSITY_FILE) as saved:
        cells = saved["blocks"].astype(np.int64) << 2 * BLOCK_LEVEL
        return Density.of(cells, saved["owners"].astype(np.float64), (BLOCK_LEVEL, 8, 11))
