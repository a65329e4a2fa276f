"""FCPXML 1.8. Written here because OpenTimelineIO's adapter fails at 23.976 and 29.97."""

from collections.abc import Sequence
from fractions import Fraction
from xml.etree.ElementTree import Element

from vindex.export.formats.xml_tree import child, document
from vindex.export.timeline import rates
from vindex.export.timeline.model import (
    Clip,
    place,
    plain,
    record_start,
    remarks,
    timeline_rate,
    timeline_size,
)
from vindex.media.metadata.timecode import Timecode


def render(clips: Sequence[Clip], title: str, for_resolve: bool = False) -> str:
    rate, root = timeline_rate(clips), Element("fcpxml", version="1.8")
    resources = _Resources(child(root, "resources"))
    edit = list(place(clips, rate))
    sequence = child(
        child(child(child(root, "library"), "event", name=title), "project", name=title),
        "sequence",
        format=resources.format(rate, timeline_size(clips)),
        duration=_time(edit[-1].record.stop, rate),
        tcStart="0s",
        tcFormat=_label_style(record_start(clips, rate)),
    )
    spine = child(sequence, "spine")
    for placed in edit:
        clip, own, origin = placed.clip, placed.clip.nominal_rate, placed.clip.timecode
        if for_resolve:  # Resolve matches a file by its timecode label, and Final Cut by seconds.
            origin = origin.at(own)
        elif clip.specs.is_timecode_private:  # Final Cut cannot see it.
            origin = Timecode(0, own)
        first = round(origin.frame / origin.rate * own)
        item = child(
            spine,
            "asset-clip",
            ref=resources.asset(clip, first),
            name=clip.name,
            format=resources.format_of(clip),
            offset=_time(placed.record.start, rate),
            start=_time(first + placed.source.start, own),
            duration=_time(len(placed.record), rate),
            tcFormat=_label_style(origin),
        )
        if note := "; ".join(filter(None, (clip.said, remarks(clip)))):
            child(item, "note", plain(note))
        if own != rate:  # Or Final Cut may change its speed, and read its start on that scale.
            named = {"srcFrameRate": f"{float(own):.4g}"} if own in rates.STANDARD else {}
            child(item, "conform-rate", scaleEnabled=0, **named)
    return document(root)


def differs_in_resolve(clips: Sequence[Clip]) -> str | None:
    if any(clip.specs.is_timecode_private and clip.timecode.frame for clip in clips):
        return "it is for Final Cut Pro, and Resolve would not find the Sony clips at its timecodes"
    return None


class _Resources:
    """Each format and asset is described once, and referred to by its id."""

    def __init__(self, parent: Element) -> None:
        self._parent = parent
        self._ids: dict[object, str] = {}

    def format(self, rate: Fraction, size: tuple[int, int], pixel: Fraction = Fraction(1)) -> str:
        shape = {"paspH": pixel.numerator, "paspV": pixel.denominator} if pixel != 1 else {}
        return self._id(
            "format", frameDuration=_time(1, rate), width=size[0], height=size[1], **shape
        )

    def format_of(self, clip: Clip) -> str:
        size, pixel = clip.specs.stored_size, clip.specs.pixel_aspect
        if clip.specs.rotation % 180:
            size, pixel = size[::-1], 1 / pixel
        return self.format(clip.nominal_rate, size, pixel)

    def asset(self, clip: Clip, first: int) -> str:
        rate, sound = clip.nominal_rate, clip.specs.sound
        audio = {"hasAudio": 1, "audioSources": len(sound), "audioChannels": sum(sound)}
        return self._id(
            "asset",
            name=clip.name,
            src=clip.url,
            format=self.format_of(clip),
            hasVideo=1,
            start=_time(first, rate),
            duration=_time(clip.file_frames(rate), rate),
            **audio if sound else {},
        )

    def _id(self, tag: str, **attributes: object) -> str:
        key = tag, *attributes.items()
        if key not in self._ids:
            self._ids[key] = f"r{len(self._ids) + 1}"
            child(self._parent, tag, id=self._ids[key], **attributes)
        return self._ids[key]


def _time(frames: int, rate: Fraction) -> str:
    return f"{frames * rate.denominator}/{rate.numerator}s"


def _label_style(timecode: Timecode) -> str:
    return "DF" if timecode.drop_frame else "NDF"
