"""Large indexes, from real features that are spliced, mixed and perturbed."""

import os
import shutil

import numpy as np

import vindex
from benchmarks.measure import run, show, timed
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL
from vindex.vectors.floats import unit

VIDEOS_PER_HOUR, _VIDEO_SECONDS = 6, 600
_INSTALMENT_HOURS = 1000


def features(bench, hours, model=DEFAULT_MODEL):
    def make(folder):
        _write_videos(shots, folder, range(hours * VIDEOS_PER_HOUR), seed=hours)

    shots = _clip_shots(bench, "*") if model == CLIP_MODEL else _indexed_shots(bench)
    return bench.made(f"features-{model}-{hours}h", make)


def index(bench, hours):
    """On the default model."""

    def make(folder):
        source = features(bench, hours)
        with vindex.Library(folder) as library:
            seconds = timed(lambda: library.import_features(source, fps=1, model=DEFAULT_MODEL))
            show(f"import, {hours:,} h", f"{hours / seconds:.1f} h of footage a second")
            for number in range(hours * VIDEOS_PER_HOUR):
                metadata = {"half": number % 2, "project": number % 100}
                library.update(f"v{number:05}", metadata=metadata)
        shutil.rmtree(source)

    return bench.made(f"index-{hours}h", make)


def grown_index(bench, hours):
    """Of home videos alone, on CLIP."""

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
        _write_videos(_clip_shots(bench, kind), source, numbers[at : at + size], numbers[at])
        library.import_features(source, fps=1)
        shutil.rmtree(source)


def _clip_shots(bench, kind):
    return sorted(bench.kit.glob(f"data/{kind}/features/*.npy"))


def _indexed_shots(bench):
    def make(folder):
        with vindex.Library(bench.fresh("index")) as library:
            library.build(bench.kit / "data/clips/videos")
            for asset in library.assets():
                np.save(folder / f"{asset.asset_id}.npy", library.features(asset.asset_id))

    return sorted(bench.made("shots", make).iterdir())


def _write_videos(paths, folder, numbers, seed):
    """No two of their shots are the same."""
    random = np.random.default_rng(seed)
    shots = [np.load(path).astype(np.float32) for path in paths]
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
