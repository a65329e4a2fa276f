"""How a file stores its video, which only a timeline needs to know."""

import json
from dataclasses import asdict, dataclass
from fractions import Fraction

from vindex.media.timecode import Timecode


@dataclass(frozen=True)
class Specs:
    stored_size: tuple[int, int]  # in pixels, before they are stretched and turned
    pixel_aspect: Fraction = Fraction(1)
    rotation: int = 0  # degrees clockwise that bring it upright
    is_mirrored: bool = False  # top to bottom, before it is turned
    sound: tuple[int, ...] = ()  # channels in each audio stream
    timecode: Timecode | None = None  # of the first frame, at the rate of its own track
    is_timecode_private: bool = False  # A QuickTime or MP4 file has it, but in no timecode track.
    reel: str | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> "Specs":
        plain = json.loads(text)
        start = plain["timecode"]
        typed = {
            "stored_size": tuple(plain["stored_size"]),
            "pixel_aspect": Fraction(plain["pixel_aspect"]),
            "sound": tuple(plain["sound"]),
            "timecode": start and Timecode(**start | {"rate": Fraction(start["rate"])}),
        }
        return cls(**plain | typed)
