"""OpenTimelineIO's JSON, which keeps every clip at its own rate.

Written here because the library has no wheels for the newest Pythons.
"""

import json
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from vindex.export.timeline.model import Clip, plain, record_start, remarks, timeline_rate

Item = dict[str, Any]


def render(clips: Sequence[Clip], title: str) -> str:
    rate, video = timeline_rate(clips), [_clip(clip) for clip in clips]
    tracks = [_item("Track.1", "V1", kind="Video", children=video)]
    if any(clip.specs.sound for clip in clips):
        audio = [
            item if clip.specs.sound else _gap(clip)
            for clip, item in zip(clips, video, strict=True)
        ]
        tracks.append(_item("Track.1", "A1", kind="Audio", children=audio))
    timeline = _object(
        "Timeline.1",
        name=title,
        metadata={},
        global_start_time=_time(record_start(clips, rate).frame, rate),
        tracks=_item("Stack.1", "tracks", children=tracks),
    )
    return json.dumps(timeline)  # With `indent`, Python encodes it several times as slowly.


def _clip(clip: Clip) -> Item:
    rate = clip.nominal_rate
    origin, frames = clip.timecode.at(rate).frame, clip.frames(rate)
    media = _object(
        "ExternalReference.1",
        name="",
        metadata={},
        available_range=_range(origin, clip.file_frames(rate), rate),
        target_url=clip.url,
    )
    notes = {
        "asset_id": plain(clip.asset.asset_id),
        "score": clip.score,
        "said": clip.said and plain(clip.said),
        "note": remarks(clip),
    }
    return _item(
        "Clip.2",
        clip.name,
        metadata={"vindex": notes},
        source_range=_range(origin + frames.start, len(frames), rate),
        media_references={"DEFAULT_MEDIA": media},
        active_media_reference_key="DEFAULT_MEDIA",
    )


def _gap(clip: Clip) -> Item:
    rate = clip.nominal_rate
    return _item("Gap.1", "", source_range=_range(0, len(clip.frames(rate)), rate))


def _item(schema: str, name: str, **fields: object) -> Item:
    usual: Item = {"metadata": {}, "source_range": None, "effects": [], "markers": []}
    return _object(schema, name=name, enabled=True, **usual | fields)


def _range(first: int, count: int, rate: Fraction) -> Item:
    return _object("TimeRange.1", start_time=_time(first, rate), duration=_time(count, rate))


def _time(frames: int, rate: Fraction) -> Item:
    return _object("RationalTime.1", rate=float(rate), value=float(frames))


def _object(schema: str, **fields: object) -> Item:
    return {"OTIO_SCHEMA": schema, **fields}
