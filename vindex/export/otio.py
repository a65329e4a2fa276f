"""OpenTimelineIO, which keeps every clip at its own rate."""

from collections.abc import Sequence

import opentimelineio as otio

from vindex.export.edit import Clip, commonest_rate, plain, record_start


def render(clips: Sequence[Clip], title: str) -> str:
    rate = commonest_rate(clips)
    timeline = otio.schema.Timeline(
        title,
        global_start_time=otio.opentime.RationalTime(record_start(clips, rate).frame, float(rate)),
    )
    video = otio.schema.Track("V1", kind="Video")
    audio = otio.schema.Track("A1", kind="Audio")
    for clip in clips:
        video.append(_clip(clip))
        audio.append(
            _clip(clip)
            if clip.asset.audio_channels
            else otio.schema.Gap(duration=video[-1].duration())
        )
    timeline.tracks.extend(
        [video, audio] if any(clip.asset.audio_channels for clip in clips) else [video]
    )
    return str(otio.core.serialize_json_to_string(timeline))


def _clip(clip: Clip) -> object:
    def frames(first: int, stop: int) -> object:
        times = (
            otio.opentime.RationalTime(n, float(clip.rate))
            for n in (clip.origin.frame + first, stop - first)
        )
        return otio.opentime.TimeRange(*times)

    notes = {
        "asset_id": plain(clip.asset.asset_id),
        "score": clip.score,
        "said": clip.said and plain(clip.said),
    }
    media = otio.schema.ExternalReference(clip.url, available_range=frames(0, clip.file_frames))
    return otio.schema.Clip(
        clip.name, media, frames(clip.first, clip.stop), metadata={"vindex": notes}
    )
