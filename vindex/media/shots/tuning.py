"""Every threshold for finding where one shot ends and the next begins.

A *change* is what `FrameSignature.change` gives: 0 for the same picture, and about 1 for an
unrelated one. `python -m benchmarks cuts` measures these settings.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class CutTuning:
    # A cut changes the picture by this many times the motion beside it, plus the noise.
    ratio: float = 2.0
    noise: float = 0.05
    # Motion is measured over this long, which spans a flash or the repeated frames of a cartoon.
    motion_seconds: float = 0.12
    # A flash is told from a cut by keeping less than this share of its change for that long.
    lasting_share: float = 0.75
    # Frames this far apart say little about motion.
    long_gap_seconds: float = 0.3
    # Pictures with this much change between them are unrelated.
    unrelated: float = 0.55
    # No shot is briefer than this.
    shortest_shot_seconds: float = 0.25
    # Faint cuts closer than this are an animation, and dissolves this close are one transition.
    settling_seconds: float = 1.0
    # Layouts that correlate above this are one scene in a different light.
    same_scene: float = 0.75

    # The lengths of dissolve or fade that are tried.
    dissolve_seconds: tuple[float, ...] = (0.3, 0.6, 1.2, 2.2, 3.2)
    # Its middle is this close to a mix of its ends, as a share of the distance between them,
    dissolve_error: float = 0.2
    # and the layouts of its ends correlate by less than this.
    other_scene: float = 0.5

    # Bisection follows a half that keeps this share of the change. Motion loses more than that.
    kept_by_half: float = 0.8


TUNING = CutTuning()
