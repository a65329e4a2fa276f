"""Long videos made in feature space, from CLIP's real view of the bundled photographs."""

import numpy as np


class Footage:
    def __init__(self, looks, folder):
        self.looks, self.folder = looks, folder
        self.random = np.random.default_rng(0)
        folder.mkdir(exist_ok=True)

    def scene(self, name, seconds, still=False):
        """A slow wander among views of one photograph, or one view held."""
        views = self.looks[name]
        if still:
            return np.tile(views[0], (seconds, 1))
        stops = views[self.random.integers(len(views), size=seconds // 8 + 2)]
        at = np.arange(seconds) / 8
        share = (at % 1)[:, None]
        frames = views[0] + (1 - share) * stops[at.astype(int)] + share * stops[at.astype(int) + 1]
        return frames + self.random.normal(0, 0.004, frames.shape)

    def save(self, asset_id, *scenes):
        frames = np.concatenate([self.scene(*scene) for scene in scenes])
        np.save(self.folder / f"{asset_id}.npy", frames.astype(np.float16))


def spans(moments):
    return [(moment.start, moment.end) for moment in moments]
