"""CMX 3600. Written here because OpenTimelineIO's adapter gets the drop-frame flag wrong."""

from collections.abc import Sequence

from vindex.errors import VindexError
from vindex.export.edit import Clip, place, plain, record_start
from vindex.media.timecode import Timecode

_MOST_EVENTS = 999


def render(clips: Sequence[Clip], title: str) -> str:
    if len(clips) > _MOST_EVENTS:
        raise VindexError(
            f"An EDL holds {_MOST_EVENTS} events, not {len(clips):,}. Export .xml or .otio."
        )
    # At the highest, every source's frame numbers are valid.
    rate = max(clip.rate for clip in clips)
    record = record_start(clips, rate)
    mode = _mode(record)
    lines = [f"TITLE: {title}", mode, ""]
    for number, placed in enumerate(place(clips, rate), 1):
        clip, origin = placed.clip, placed.clip.origin
        if _mode(origin) != mode:
            lines.append(mode := _mode(origin))
        channels = ("V", "B", "AA/V")[min(2, clip.asset.audio_channels)]
        times = (
            origin + clip.first,
            origin + clip.stop,
            record + placed.first,
            record + placed.stop,
        )
        lines.append(f"{number:03}  AX       {channels:5} C        {' '.join(map(str, times))}")
        if clip.rate != rate:  # The format has one rate. A motion line says how fast another plays.
            lines.append(
                f"M2   AX       {float(clip.rate / rate * record.base):05.1f}                "
                f"{times[0]}"
            )
        lines += [f"* FROM CLIP NAME: {clip.name}", f"* FROM FILE: {plain(str(clip.asset.path))}"]
        lines += [f"* SAID: {plain(clip.said)}", ""] if clip.said else [""]
    return "\n".join(lines)


def _mode(timecode: Timecode) -> str:
    return f"FCM: {'DROP' if timecode.drop_frame else 'NON-DROP'} FRAME"
