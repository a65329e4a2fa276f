"""CEA-608 captions, put into real video streams as a broadcast encoder would."""

import av
import numpy as np

LOAD, SHOW, WIPE, ROLL, NEW_LINE, ROW_14, ROW_15 = (
    f"\x14{code}" * 2 for code in "\x20\x2f\x2c\x25\x2d\x50\x70"
)
POP_ON = {
    0: f"{LOAD}{ROW_14}THE GREEN {ROW_15}LANTERN.",
    30: SHOW,
    40: f"{LOAD}{ROW_15}PURPLE LADDER.",
    90: SHOW,
    150: WIPE,
    170: LOAD,
}
ROLL_UP = {
    30: f"{ROLL}{NEW_LINE}{ROW_15}THE GREEN LANTERN.",
    90: f"{ROLL}{NEW_LINE}{ROW_15}PURPLE LADDER.",
    150: WIPE,
}


def pairs(text):
    """Each byte has odd parity."""
    data = bytes(code | 0x80 * (code.bit_count() % 2 == 0) for code in text.encode())
    return [data[at : at + 2] for at in range(0, len(data), 2)]


def write_captioned(path, codec, script):
    due = {at + n: pair for at, text in script.items() for n, pair in enumerate(pairs(text))}
    with av.open(path, "w") as output:
        stream = output.add_stream(codec, 30, {"bf": "2"}, width=64, height=48)
        frames = [av.VideoFrame.from_ndarray(np.full((48, 64, 3), n, np.uint8)) for n in range(180)]
        for packet in (packet for frame in [*frames, None] for packet in stream.encode(frame)):
            data = bytes(packet)
            user = b"GA94\x03\x41\xff\xfc" + due.get(packet.pts, b"\x80\x80") + b"\xff"
            if codec == "libx264":
                at = max(data.rfind(b"\x00\x00\x01" + bytes([kind])) for kind in (0x65, 0x41, 0x01))
                unit = b"\x00\x00\x01\x06\x04\x0e\xb5\x00\x31" + user + b"\x80"
            elif codec == "libx265":
                at = data.rfind(b"\x00\x00\x01")
                unit = b"\x00\x00\x01\x4e\x01\x04\x0e\xb5\x00\x31" + user + b"\x80"
            else:
                at, unit = data.index(b"\x00\x00\x01\x01"), b"\x00\x00\x01\xb2" + user
            captioned = av.Packet(data[:at] + unit + data[at:])
            for name in ("pts", "dts", "time_base", "is_keyframe"):
                setattr(captioned, name, getattr(packet, name))
            captioned.stream = stream
            output.mux(captioned)
