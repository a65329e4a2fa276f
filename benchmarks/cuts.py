"""How well cuts are found in real footage, and how many frames that takes to decode.

No model runs. The labels hold hard cuts only, so a true dissolve counts against the precision.
"""

import json
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.measure import Bench, ffmpeg
from vindex.media.container.source import Source
from vindex.media.container.survey import survey
from vindex.media.shots import sampling, split
from vindex.media.shots.placing import cut_time

_CODINGS = {
    "HEVC, a keyframe a second": "libx265 -preset ultrafast -g 30 -x265-params log-level=error",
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
        for name, codec in _CODINGS.items():
            copies = {bench.work / f"{path.stem}.mov": cuts for path, cuts in originals.items()}
            for path, copy in zip(originals, copies, strict=True):
                ffmpeg("-i", path, "-an", "-c:v", *codec.split(), copy)
            _report(name, copies)


def _report(name: str, videos: dict[Path, list[float]]) -> None:
    right = found = dissolves = decoded = 0
    for path, labelled in videos.items():
        boundaries, hard_cuts, frames = _boundaries(str(path))
        right += sum(np.abs(np.subtract(boundaries, cut)).min() < 0.01 for cut in labelled)
        found, decoded = found + len(boundaries), decoded + frames
        dissolves += len(set(boundaries) - set(hard_cuts))
    total = sum(map(len, videos.values()))
    print(
        f"{name}: {right} of {total} on their frame, {found} found "
        f"({dissolves} as dissolves), {decoded} frames decoded"
    )


def _boundaries(path: str) -> tuple[list[float], list[float], int]:
    """Where shots end, where hard cuts were placed, and how many frames were decoded."""
    boundaries, hard_cuts, counts, decode = [], [], [], Source.decode

    def counted(source, packet):
        counts.append(len(frames := decode(source, packet)))
        return frames

    def noted(*arguments):
        hard_cuts.append(cut_time(*arguments))
        return hard_cuts[-1]

    segments = next(filter(None, survey(path))).segments
    with mock.patch.object(Source, "decode", counted), mock.patch.object(split, "cut_time", noted):
        for segment in segments:
            with Source(path) as source:
                spans = filter(None, split.shot_spans(source, segment, may_skip=True))
                boundaries += [span.end for span in spans if span.ends_at_cut]
    return boundaries, hard_cuts, sum(counts)
