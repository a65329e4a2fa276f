"""Final Cut Pro 7 XML, which Premiere Pro and DaVinci Resolve import."""

from collections.abc import Sequence
from fractions import Fraction
from xml.etree.ElementTree import Element

from vindex.export.edit import Clip, Placed, commonest_rate, place, plain, record_start
from vindex.export.xml_tree import child, document
from vindex.media.timecode import Timecode

_MOST_AUDIO_TRACKS = 8
_NTSC = Fraction(1000, 1001)


def render(clips: Sequence[Clip], title: str) -> str:
    clips = [_at_a_rate_of_the_format(clip) for clip in clips]
    rate = commonest_rate(clips)
    root = Element("xmeml", version="4")
    files = dict[str, str]()
    edit = list(place(clips, rate))
    sequence = _fields(child(root, "sequence", id="sequence-1"), name=title, duration=edit[-1].stop)
    _rate(sequence, rate)
    _timecode(sequence, record_start(clips, rate))
    media = child(sequence, "media")
    video, audio = child(media, "video"), child(media, "audio")
    _picture(child(video, "format"), next(clip for clip in clips if clip.rate == rate))
    channels = [min(_MOST_AUDIO_TRACKS, clip.asset.audio_channels) for clip in clips]
    tracks = [child(video, "track"), *(child(audio, "track") for _ in range(max(channels)))]
    for number, placed in enumerate(edit):
        names = [f"clip-{number + 1}-{track}" for track in range(1 + channels[number])]
        for track, name in enumerate(names):
            item = _item(child(tracks[track], "clipitem", id=name), placed, files)
            if track:
                _fields(child(item, "sourcetrack"), mediatype="audio", trackindex=track)
            for linked in names if len(names) > 1 else ():
                _fields(child(item, "link"), linkclipref=linked)
    return document(root)


def _at_a_rate_of_the_format(clip: Clip) -> Clip:
    """It has whole rates, and those slowed for NTSC. Frames counted at another would drift."""
    whole = Fraction(clip.origin.base)
    rate = min(whole, whole * _NTSC, key=lambda one: abs(one - clip.rate))
    return clip.with_asset(frame_rate=rate)


def _item(item: Element, placed: Placed, files: dict[str, str]) -> Element:
    clip = placed.clip
    _rate(_fields(item, name=clip.name, enabled="TRUE", duration=clip.file_frames), clip.rate)
    _fields(item, start=placed.first, end=placed.stop, **{"in": clip.first, "out": clip.stop})
    if clip.said:
        _fields(child(item, "logginginfo"), description=plain(clip.said))
    if clip.url in files:  # A file is described once, and referred to after that.
        child(item, "file", id=files[clip.url])
        return item
    files[clip.url] = f"file-{len(files) + 1}"
    url = clip.url.replace("file:///", "file://localhost/", 1)
    file = _fields(child(item, "file", id=files[clip.url]), name=clip.name, pathurl=url)
    _rate(file, clip.rate)
    _timecode(_fields(file, duration=clip.file_frames), clip.origin)
    media = child(file, "media")
    _picture(child(media, "video"), clip)
    if clip.asset.audio_channels:
        _fields(child(media, "audio"), channelcount=clip.asset.audio_channels)
    return item


def _fields(parent: Element, **values: object) -> Element:
    for tag, value in values.items():
        child(parent, tag, value)
    return parent


def _rate(parent: Element, rate: Fraction) -> None:
    ntsc = "FALSE" if rate.denominator == 1 else "TRUE"
    _fields(child(parent, "rate"), timebase=round(rate), ntsc=ntsc)


def _timecode(parent: Element, timecode: Timecode) -> None:
    element = child(parent, "timecode")
    _rate(element, timecode.rate)
    _fields(
        element,
        string=timecode,
        frame=timecode.frame,
        displayformat="DF" if timecode.drop_frame else "NDF",
    )


def _picture(parent: Element, clip: Clip) -> None:
    characteristics = child(parent, "samplecharacteristics")
    _rate(characteristics, clip.rate)
    _fields(
        characteristics, width=clip.asset.width, height=clip.asset.height, pixelaspectratio="square"
    )
