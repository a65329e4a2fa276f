"""A video's embedded frames, and the window of them that the grounder reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vindex.vectors.packing import Packed


@dataclass(frozen=True)
class Frames:
    """Consecutive frames. Frame i lasts from second `edges[i]` to `edges[i + 1]`."""

    features: Packed
    edges: NDArray[np.float64]
    cuts: NDArray[np.bool_]  # whether each ends at a cut

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, part: slice) -> "Frames":
        first, stop, _ = part.indices(len(self))
        return Frames(self.features[part], self.edges[first : stop + 1], self.cuts[part])

    @classmethod
    def joined(cls, parts: Sequence["Frames"]) -> "Frames":
        """Each part begins where the one before it ends."""
        return cls(
            np.concatenate([part.features for part in parts]),
            np.concatenate([parts[0].edges[:1], *(part.edges[1:] for part in parts)]),
            np.concatenate([part.cuts for part in parts]),
        )


@dataclass(frozen=True)
class Window:
    first_frame: int
    frames: Frames
    slots: NDArray[np.float32]  # flat
