"""Large indexes, from real features that are spliced, mixed and perturbed."""

import numpy as np

import vindex
from benchmarks.measure import run, show, timed
from vindex.grounder.reference import unit

VIDEOS_PER_HOUR = 6


def features(bench, hours):
    """A folder of ten-minute videos. No two of their shots are the same."""

    def make(folder):
        data, random = bench.kit / "data", np.random.default_rng(hours)
        shots = [np.load(path).astype(np.float32) for path in sorted(data.glob("*/features/*.npy"))]
        looks = np.stack([shot.mean(axis=0) for shot in shots])
        looks -= looks.mean(axis=0)
        for number in range(hours * VIDEOS_PER_HOUR):
            parts = []
            while sum(map(len, parts)) < 3600 / VIDEOS_PER_HOUR:
                shot, (near, far) = (
                    shots[random.integers(len(shots))],
                    looks[random.integers(len(shots), size=2)],
                )
                first = random.integers(len(shot) // 2)
                shift = (
                    random.uniform(0.2, 0.6) * near
                    - random.uniform(0, 0.3) * far
                    + random.normal(0, 0.006, len(near))
                )
                parts.append(
                    shot[first : first + random.integers(3, 30)] + shift.astype(np.float32)
                )
            frames = unit(np.concatenate(parts)[: 3600 // VIDEOS_PER_HOUR])
            np.save(folder / f"v{number:05}.npy", frames.astype(np.float16))

    return bench.made(f"features-{hours}h", make)


def index(bench, hours):
    def make(folder):
        with vindex.Library(folder) as library:
            seconds = timed(lambda: library.import_features(source, fps=1))
            show(
                f"import, {hours:,} h",
                f"{seconds:.0f} s, {hours / seconds:.1f} h of footage a second",
            )
            for number in range(hours * VIDEOS_PER_HOUR):
                library.update(
                    f"v{number:05}", metadata={"half": number % 2, "project": number % 100}
                )

    source = features(bench, hours)
    return bench.made(f"index-{hours}h", make)


def into_page_cache(folder):
    run("cat", folder / "index.sqlite", *folder.glob("*.faiss"))
