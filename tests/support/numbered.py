"""Videos whose frames carry their own number, in bars that outlast any scaling and encoding."""

import bisect
import itertools
import random
from fractions import Fraction

import av
import numpy as np

_BITS = 12
WIDTH, HEIGHT = 16 * _BITS, 112
_TICK = Fraction(1, 60_000)


def steady(count, rate):
    """When each frame appears, and the last one ends."""
    return [number / Fraction(rate) for number in range(count + 1)]


def uneven(count, seed=1):
    """Like a screen recording: steady at first, and then in bursts and holds."""
    rng = random.Random(seed)
    lengths = [40] * 50 + [rng.choice([11, 17, 33, 40, 47, 62, 130]) for _ in range(count - 51)]
    return [Fraction(time, 1000) for time in itertools.accumulate([*lengths, 40], initial=0)]


def write(path, times, codec="libx264", **options):
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, 1 / (times[1] - times[0]), options)
        stream.width, stream.height, stream.gop_size = WIDTH, HEIGHT, 30
        if len({after - before for before, after in itertools.pairwise(times)}) > 1:
            stream.codec_context.time_base = _TICK
        tick = stream.codec_context.time_base or times[1]
        for number, (time, following) in enumerate(itertools.pairwise(times)):
            bars = np.repeat([40 + 180 * (number >> bit & 1) for bit in range(_BITS)], 16)
            frame = av.VideoFrame.from_ndarray(np.tile(bars, (HEIGHT, 1)).astype(np.uint8), "gray")
            frame.pts, frame.time_base = round(time / tick), tick
            frame.duration = round((following - time) / tick)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def number_in(row):
    """From a row of grey pixels across the picture."""
    return sum(int(row[int((bit + 0.5) * len(row) / _BITS)] > 128) << bit for bit in range(_BITS))


def read(file):
    """The time and number of each frame."""
    with av.open(file) as video:
        frames = video.decode(video=0)
        return [(frame.time, number_in(frame.to_ndarray(format="gray")[0])) for frame in frames]


def on_screen(times, time):
    return bisect.bisect(times, time + 0.001) - 1


def in_timeline(times, otio):
    """The first and last frame that each clip of a parsed .otio file shows."""
    for clip in otio["tracks"]["children"][0]["children"]:
        [media] = clip.get("media_references", {"": clip.get("media_reference")}).values()
        origin, span = media["available_range"]["start_time"]["value"], clip["source_range"]
        first, rate = span["start_time"]["value"] - origin, span["start_time"]["rate"]
        last = first + span["duration"]["value"] - 1
        yield on_screen(times, first / rate), on_screen(times, last / rate)
