"""Large indexes, from real features that are spliced, mixed and perturbed."""

import os
import shutil

import numpy as np

import vindex
from benchmarks.measure import run, show, timed
from vindex.models.vectors import unit

VIDEOS_PER_HOUR, _VIDEO_SECONDS = 6, 600
_INSTALMENT_HOURS = 1000


def features(bench, hours):
    def make(folder):
        _write_videos(bench, folder, range(hours * VIDEOS_PER_HOUR), seed=hours)

    return bench.made(f"features-{hours}h", make)


def index(bench, hours):
    def make(folder):
        with vindex.Library(folder) as library:
            seconds = timed(lambda: library.import_features(source, fps=1))
            show(f"import, {hours:,} h", f"{hours / seconds:.1f} h of footage a second")
            for number in range(hours * VIDEOS_PER_HOUR):
                metadata = {"half": number % 2, "project": number % 100}
                library.update(f"v{number:05}", metadata=metadata)

    source = features(bench, hours)
    return bench.made(f"index-{hours}h", make)


def grown_index(bench, hours):
    """Of home videos alone."""

    def make(folder):
        with vindex.Library(folder) as library:
            grow(bench, library, range(hours * VIDEOS_PER_HOUR), "charades")

    return bench.made(f"grown-{hours}h", make)


def grow(bench, library, numbers, kind):
    """In instalments, as an archive grows. Each is deleted, to spare the disk."""
    size = _INSTALMENT_HOURS * VIDEOS_PER_HOUR
    for at in range(0, len(numbers), size):
        source = bench.fresh("instalment")
        source.mkdir()
        _write_videos(bench, source, numbers[at : at + size], numbers[at], kind)
        library.import_features(source, fps=1)
        shutil.rmtree(source)


def _write_videos(bench, folder, numbers, seed, kind="*"):
    """No two of their shots are the same."""
    random = np.random.default_rng(seed)
    paths = bench.kit.glob(f"data/{kind}/features/*.npy")
    shots = [np.load(path).astype(np.float32) for path in sorted(paths)]
    looks = np.stack([shot.mean(axis=0) for shot in shots])
    looks -= looks.mean(axis=0)
    for number in numbers:
        parts = []
        while sum(map(len, parts)) < _VIDEO_SECONDS:
            shot = shots[random.integers(len(shots))]
            near, far = looks[random.integers(len(shots), size=2)]
            first = random.integers(len(shot) // 2)
            shift = random.uniform(0.2, 0.6) * near - random.uniform(0, 0.3) * far
            shift = shift + random.normal(0, 0.006, len(near))
            parts.append(shot[first : first + random.integers(3, 30)] + shift.astype(np.float32))
        frames = unit(np.concatenate(parts)[:_VIDEO_SECONDS])
        np.save(folder / f"v{number:05}.npy", frames.astype(np.float16))


def into_page_cache(folder):
    run("cat", *folder.glob("*.*"))


def out_of_page_cache(folder):
    for path in folder.glob("*.*"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
