"""Final Cut Pro 7 XML, which Premiere Pro and DaVinci Resolve import."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from xml.etree.ElementTree import Element

from vindex.export.formats.xml_tree import child, document, fields
from vindex.export.timeline import rates
from vindex.export.timeline.model import (
    Clip,
    Placed,
    place,
    plain,
    record_start,
    remarks,
    timeline_rate,
    timeline_size,
)
from vindex.media.metadata.timecode import Timecode
from vindex.media.types import Specs

_MOST_AUDIO_TRACKS = 8  # for one clip


@dataclass(frozen=True, order=True)
class _Lane:
    """An audio track. Premiere writes a stereo one as two, and joins them again on import."""

    is_mono: bool
    number: int  # among those of its kind
    side: int = 0


def render(clips: Sequence[Clip], title: str, for_resolve: bool = False) -> str:
    rate, size = timeline_rate(clips), timeline_size(clips)
    root, edit = Element("xmeml", version="4"), list(place(clips, rate))
    sequence = child(root, "sequence", id="sequence-1", explodedTracks="true")
    _rate(fields(sequence, name=title, duration=edit[-1].record.stop), rate)
    _timecode(sequence, record_start(clips, rate))
    media = child(sequence, "media")
    video, audio = child(media, "video"), fields(child(media, "audio"), numOutputChannels=2)
    _picture(child(video, "format"), rate, Specs(size))
    lanes = [_lanes(clip, for_resolve) for clip in clips]
    pictures, files = child(video, "track"), dict[str, str]()
    sounds = {
        lane: child(audio, "track", **{} if for_resolve else _premieres_marks(lane))
        for lane in sorted(set().union(*lanes))
    }
    for number, (placed, heard) in enumerate(zip(edit, lanes, strict=True), 1):
        picture = _item(child(pictures, "clipitem", id=f"clip-{number}-0"), placed, rate, files)
        if not for_resolve:
            add_motion(picture, placed.clip, size)
        links = [_link(picture, "video", 1, pictures)]
        items = [picture]
        for source_track, lane in enumerate(heard, 1):
            kind = {} if lane.is_mono else {"premiereChannelType": "stereo"}
            item = child(sounds[lane], "clipitem", id=f"clip-{number}-{source_track}", **kind)
            items.append(_item(item, placed, rate, files))
            fields(child(item, "sourcetrack"), mediatype="audio", trackindex=source_track)
            links.append(_link(item, "audio", 1 + list(sounds).index(lane), sounds[lane]))
            if not lane.is_mono:
                links[-1]["groupindex"] = 1 + lane.number
        for item in items if heard else ():
            for link in links:
                fields(child(item, "link"), **link)
        notes = {"description": placed.clip.said, "lognote": remarks(placed.clip)}
        if notes := {name: plain(text) for name, text in notes.items() if text}:
            fields(child(picture, "logginginfo"), **notes)
    for lane, track in sounds.items():
        if not lane.is_mono:
            fields(track, outputchannelindex=1 + lane.side)
    return document(root)


def differs_in_resolve(clips: Sequence[Clip]) -> str | None:
    size = timeline_size(clips)
    if any(motion(clip, size) for clip in clips):
        return "it turns or scales clips for Premiere Pro, which Resolve would do a second time"
    return None


def _lanes(clip: Clip, for_resolve: bool) -> list[_Lane]:
    """A lane for each channel, except that Resolve takes a whole stream from a single item."""
    lanes: list[_Lane] = []
    for channels in clip.specs.sound:
        if channels == 2 and not for_resolve:
            pairs = sum(lane.side for lane in lanes)
            lanes += [_Lane(False, pairs, 0), _Lane(False, pairs, 1)]
        else:
            monos = sum(lane.is_mono for lane in lanes)
            lanes += [_Lane(True, monos + n) for n in range(1 if for_resolve else channels)]
    return lanes[:_MOST_AUDIO_TRACKS]


def _premieres_marks(lane: _Lane) -> dict[str, object]:
    return {
        "currentExplodedTrackIndex": lane.side,
        "totalExplodedTrackCount": 1 if lane.is_mono else 2,
        "premiereTrackType": "Mono" if lane.is_mono else "Stereo",
    }


def _link(item: Element, kind: str, number: int, track: Element) -> dict[str, object]:
    """A link to the last item of a track."""
    place = {"mediatype": kind, "trackindex": number, "clipindex": len(track)}
    return {"linkclipref": item.get("id"), **place}


def _item(item: Element, placed: Placed, rate: Fraction, files: dict[str, str]) -> Element:
    """Both editors read `in` and `out` at the sequence's rate, whatever rate the item declares."""
    clip, own, record = placed.clip, placed.clip.nominal_rate, placed.record
    first, duration = (
        math.ceil(frames * rate / own) for frames in (placed.source.start, clip.file_frames(own))
    )
    _rate(fields(item, name=clip.name, enabled="TRUE", duration=duration), rate)
    points = {"in": first, "out": first + len(record)}
    fields(item, start=record.start, end=record.stop, **points)
    if clip.url in files:  # A file is described once, and referred to after that.
        child(item, "file", id=files[clip.url])
    else:
        files[clip.url] = f"file-{len(files) + 1}"
        _file(child(item, "file", id=files[clip.url]), clip)
    return item


def _file(file: Element, clip: Clip) -> None:
    rate, url = clip.nominal_rate, clip.url.replace("file:///", "file://localhost/", 1)
    _rate(fields(file, name=clip.name, pathurl=url), rate)
    start = clip.timecode if rates.is_countable(clip.timecode.rate) else clip.timecode.at(rate)
    timecode = _timecode(fields(file, duration=clip.file_frames(rate)), start)
    if clip.specs.reel:
        fields(child(timecode, "reel"), name=plain(clip.specs.reel))
    media = child(file, "media")
    _picture(child(media, "video"), rate, clip.specs)
    for channels in clip.specs.sound:
        fields(child(media, "audio"), channelcount=channels)


def _rate(parent: Element, rate: Fraction) -> None:
    ntsc = "FALSE" if rate.denominator == 1 else "TRUE"
    fields(child(parent, "rate"), timebase=round(rate), ntsc=ntsc)


def _timecode(parent: Element, timecode: Timecode) -> Element:
    element = child(parent, "timecode")
    _rate(element, timecode.rate)
    style = "DF" if timecode.drop_frame else "NDF"
    return fields(element, string=timecode, frame=timecode.frame, displayformat=style)


def _picture(parent: Element, rate: Fraction, specs: Specs) -> None:
    characteristics, (width, height) = child(parent, "samplecharacteristics"), specs.stored_size
    _rate(characteristics, rate)
    fields(characteristics, width=width, height=height, **pixel_shape(specs))


# The format has no number for a pixel's shape, only names, and a flag for wide standard definition.
_PIXELS = {
    1: ("square", "FALSE"),
    10 / 11: ("NTSC-601", "FALSE"),
    40 / 33: ("NTSC-601", "TRUE"),
    12 / 11: ("PAL-601", "FALSE"),
    16 / 11: ("PAL-601", "TRUE"),
    4 / 3: ("HD-(1440x1080)", "FALSE"),
    3 / 2: ("HD-(1280x1080)", "FALSE"),
}
_SAME_SHAPE = 0.03  # Standards disagree by this much over one format.
_LIMITS = {"scale": (0, 1000), "rotation": (-8640, 8640)}


def pixel_shape(specs: Specs) -> dict[str, str]:
    """The fields that name the pixels' shape. A shape that the format cannot name is left out."""
    aspect = float(specs.pixel_aspect)
    nearest = min(_PIXELS, key=lambda ratio: abs(aspect / ratio - 1))
    if abs(aspect / nearest - 1) > _SAME_SHAPE:
        return {}
    name, is_wide = _PIXELS[nearest]
    if (nearest, specs.stored_size) == (4 / 3, (960, 720)):
        name = "HD-(960x720)"
    return {"anamorphic": is_wide, "pixelaspectratio": name}


def motion(clip: Clip, frame: tuple[int, int]) -> dict[str, float]:
    """The scale and rotation that show all of a clip upright. Premiere must be told both."""
    scale = 100 * min(outer / inner for outer, inner in zip(frame, clip.size, strict=True))
    changes = {"scale": round(scale, 4)} if abs(scale - 100) > 0.2 else {}
    turn = clip.specs.rotation
    return changes | ({"rotation": turn - 360 * (turn > 180)} if turn else {})


def add_motion(item: Element, clip: Clip, frame: tuple[int, int]) -> None:
    """The effect must come straight after the item's file, or Premiere ignores it."""
    if not (changes := motion(clip, frame)):
        return
    effect = fields(
        child(child(item, "filter"), "effect"),
        name="Basic Motion",
        effectid="basic",
        effectcategory="motion",
        effecttype="motion",
        mediatype="video",
    )
    for name, value in changes.items():
        least, most = _LIMITS[name]
        fields(
            child(effect, "parameter"),
            parameterid=name,
            name=name.title(),
            valuemin=least,
            valuemax=max(most, value),
            value=f"{value:g}",
        )
