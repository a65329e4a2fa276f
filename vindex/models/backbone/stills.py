"""The six photographs that ship with vindex, as examples of what an image tower sees."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vindex.media import STILLS


def views(width: int, height: int, crops: int) -> NDArray[np.uint8]:
    """Each photograph whole, then seeded parts of it: `crops` views in all of each."""
    random, result = np.random.default_rng(0), []
    for path in sorted(STILLS.glob("*.jpg")):
        with Image.open(path) as photograph:
            for crop in range(crops):
                size = photograph.size * (random.uniform(0.25, 0.8, 2) if crop else np.ones(2))
                corner = random.uniform(0, 1, 2) * (photograph.size - size)
                box = (*corner, *(corner + size))
                result.append(
                    np.asarray(photograph.convert("RGB").resize((width, height), box=box))
                )
    return np.stack(result)


def blanks(width: int, height: int) -> NDArray[np.uint8]:
    """Pictures of nothing: black, grey, white and a deck's blue, clean and noisy."""
    random, result = np.random.default_rng(0), []
    for colour in (0, 6, 16, 40, 128, 255, (0, 0, 255)):
        for noise, grain in ((0, 1), (1, 1), (4, 1), (1, 4), (3, 4)):
            specks = random.normal(0, noise, (height // grain, width // grain, 3))
            coarse = Image.fromarray((specks + colour).clip(0, 255).astype(np.uint8))
            result.append(np.asarray(coarse.resize((width, height))))
    return np.stack(result)
