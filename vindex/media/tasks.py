"""The modules that workers run, named without importing them, and so without loading FFmpeg."""

from typing import TYPE_CHECKING

from vindex.system.workers import Unloaded

__all__ = ["facts", "frames", "miniatures", "photograph", "shots", "sound", "survey", "transcode"]

if TYPE_CHECKING:
    from vindex.media import facts, frames, miniatures, photograph, shots, sound, survey, transcode
else:
    globals().update({name: Unloaded(f"vindex.media.{name}") for name in __all__})
