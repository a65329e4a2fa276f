"""How well cuts are found in real footage, and how many frames that takes to decode.

No model runs. The labels hold hard cuts only, so a true dissolve counts against the precision.
"""

import json
import subprocess
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.measure import Bench
from vindex.media.container.source import Source
from vindex.media.container.survey import survey
from vindex.media.shots import sampling
from vindex.media.shots.split import shot_spans

_MASTERS = {
    "ProRes": "prores -profile:v 0",
    "DNxHR": "dnxhd -profile:v dnxhr_lb -pix_fmt yuv422p",
}


def main(bench: Bench) -> None:
    real = bench.kit / "data/real"
    labels = json.loads((real / "cuts.json").read_text())
    originals = {real / f"videos/{name}.mp4": cuts for name, cuts in labels.items()}
    _report("as published", originals)
    with mock.patch.object(sampling, "_CHEAP_PIXEL_RATE", 0):
        _report("decoded as high definition is", originals)
    for name, codec in _MASTERS.items():
        masters = {}
        for path, cuts in originals.items():
            master = bench.work / f"{path.stem}-{name}.mov"
            encode = ["ffmpeg", "-v", "error", "-y", "-i", str(path), "-an", "-c:v", *codec.split()]
            subprocess.run([*encode, str(master)], check=True)
            masters[master] = cuts
        _report(name, masters)


def _report(name: str, videos: dict[Path, list[float]]) -> None:
    right = found = decoded = 0
    for path, labelled in videos.items():
        cuts, frames = _cuts(str(path))
        right += sum(np.abs(np.subtract(cuts, cut)).min() < 0.01 for cut in labelled)
        found, decoded = found + len(cuts), decoded + frames
    total = sum(map(len, videos.values()))
    print(f"{name}: {right} of {total} on their frame, {found} found, {decoded} frames decoded")


def _cuts(path: str) -> tuple[list[float], int]:
    cuts, counts, decode = list[float](), list[int](), Source.decode

    def counted(source: Source, packet: object) -> object:
        counts.append(len(frames := decode(source, packet)))  # type: ignore[arg-type]
        return frames

    segments = next(filter(None, survey(path))).segments
    with mock.patch.object(Source, "decode", counted):
        for segment in segments:
            with Source(path) as source:
                spans = filter(None, shot_spans(source, segment, may_skip=True))
                cuts += [span.end for span in spans if span.ends_at_cut]
    return cuts, sum(counts)
