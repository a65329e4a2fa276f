"""The modules that workers run, named without importing them, and so without loading FFmpeg."""

from typing import TYPE_CHECKING

from vindex.system.workers import Unloaded

__all__ = [
    "exact",
    "probe",
    "query_image",
    "seek",
    "sound",
    "split",
    "survey",
    "thumbnails",
    "transcode",
]

if TYPE_CHECKING:
    from vindex.media.audio import sound
    from vindex.media.container import survey
    from vindex.media.decode import query_image, seek, transcode
    from vindex.media.metadata import probe
    from vindex.media.shots import exact, split, thumbnails
else:
    exact = Unloaded("vindex.media.shots.exact")
    probe = Unloaded("vindex.media.metadata.probe")
    query_image = Unloaded("vindex.media.decode.query_image")
    seek = Unloaded("vindex.media.decode.seek")
    sound = Unloaded("vindex.media.audio.sound")
    split = Unloaded("vindex.media.shots.split")
    survey = Unloaded("vindex.media.container.survey")
    thumbnails = Unloaded("vindex.media.shots.thumbnails")
    transcode = Unloaded("vindex.media.decode.transcode")
