"""FCPXML 1.8. Written here because OpenTimelineIO's adapter fails at 23.976 and 29.97."""

from collections.abc import Sequence
from fractions import Fraction
from xml.etree.ElementTree import Element

from vindex.export.edit import Clip, commonest_rate, place, plain, record_start
from vindex.export.xml_tree import child, document
from vindex.media.timecode import Timecode


def render(clips: Sequence[Clip], title: str) -> str:
    rate, root = commonest_rate(clips), Element("fcpxml", version="1.8")
    resources = child(root, "resources")
    formats = dict[object, str]()
    assets = dict[str, str]()

    def format_of(clip: Clip) -> str:
        width, height = clip.asset.width, clip.asset.height
        if (clip.rate, width, height) not in formats:
            name = formats[clip.rate, width, height] = f"r{len(resources) + 1}"
            child(
                resources,
                "format",
                id=name,
                frameDuration=_time(1, clip.rate),
                width=width,
                height=height,
            )
        return formats[clip.rate, width, height]

    def asset_of(clip: Clip) -> str:
        if clip.url not in assets:
            form, channels = format_of(clip), clip.asset.audio_channels
            sound = (
                {"hasAudio": 1, "audioSources": 1, "audioChannels": channels} if channels else {}
            )
            times = {
                "start": _time(clip.origin.frame, clip.rate),
                "duration": _time(clip.file_frames, clip.rate),
            }
            assets[clip.url] = f"r{len(resources) + 1}"
            child(
                resources,
                "asset",
                id=assets[clip.url],
                name=clip.name,
                src=clip.url,
                format=form,
                hasVideo=1,
                **times,
                **sound,
            )
        return assets[clip.url]

    edit, record = list(place(clips, rate)), record_start(clips, rate)
    sequence = child(
        child(child(child(root, "library"), "event", name=title), "project", name=title),
        "sequence",
        format=format_of(next(clip for clip in clips if clip.rate == rate)),
        duration=_time(edit[-1].stop, rate),
        tcStart="0s",
        tcFormat=_label_style(record),
    )
    spine = child(sequence, "spine")
    for placed in edit:
        clip = placed.clip
        item = child(
            spine,
            "asset-clip",
            ref=asset_of(clip),
            name=clip.name,
            format=format_of(clip),
            offset=_time(placed.first, rate),
            start=_time(clip.origin.frame + clip.first, clip.rate),
            duration=_time(placed.stop - placed.first, rate),
            tcFormat=_label_style(clip.origin),
        )
        if clip.said:
            child(item, "note", plain(clip.said))
    return document(root)


def _time(frames: int, rate: Fraction) -> str:
    return f"{frames * rate.denominator}/{rate.numerator}s"


def _label_style(timecode: Timecode) -> str:
    return "DF" if timecode.drop_frame else "NDF"
