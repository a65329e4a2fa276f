"""Hands a file to FFmpeg, and says why if it does not open as a video."""

from __future__ import annotations

import io
from typing import BinaryIO

import av
from av.codec.hwaccel import HWAccel

from vindex.errors import UnreadableError
from vindex.media.container import formats
from vindex.system.disk import open_bytes

# Only containers that hold their own pictures. Playlists and reference files (hls, concat, dash,
# imf, image2) would make FFmpeg open other files or addresses.
_CONTAINERS = (
    "mov,matroska,avi,asf,flv,mpeg,mpegts,mpegvideo,mxf,gxf,lxf,dv,gif,ogg,rm,nut,ivf,wtv,h264,"
    "hevc,vvc,vc1,obu,av1,m4v,h263,mjpeg,dnxhd,dirac,yuv4mpegpipe,cine,dhav,nsv,bink,smk,flic"
)
_READ_BYTES = 1 << 16


class NotVideoError(UnreadableError):
    """The file is audio, a photograph or something else. That is not reported as a failure."""


class Reader(io.RawIOBase):
    """A file for FFmpeg to read. With a `patch`, it reads as if those bytes were at `offset`."""

    def __init__(self, name: str, file: BinaryIO, offset: int = 0, patch: bytes = b"") -> None:
        self.name, self._file, self._offset, self._patch = name, file, offset, patch
        file.seek(0)

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        # FFmpeg offers a buffer of up to seconds of video. Filling it would fetch unwanted bytes.
        start, data = self._file.tell(), bytearray(self._file.read(min(size, _READ_BYTES)))
        for index, byte in enumerate(self._patch, self._offset - start):
            if 0 <= index < len(data):
                data[index] = byte
        return bytes(data)


def open_container(
    path: str, gpu: int | None = None, file: Reader | None = None
) -> av.container.InputContainer:
    options = {
        "format_whitelist": _CONTAINERS,
        "protocol_whitelist": "file",
        "merge_pmt_versions": "1",  # keeps a broadcast in one stream when its packet id changes
    }
    # A codec that NVDEC lacks is decoded by the CPU. Other frames stay on the device.
    nvdec = (
        None
        if gpu is None
        else HWAccel("cuda", gpu, allow_software_fallback=True, is_hw_owned=True)
    )
    try:
        return av.open(
            file or path, "r", container_options=options, hwaccel=nvdec, metadata_errors="replace"
        )
    except (av.FFmpegError, OSError):
        with open_bytes(path) as raw:  # If this fails too, the disk is at fault, not the file.
            is_empty = not raw.read(1)
        suffix = formats.extension(path)
        if formats.kind_of(suffix) is not formats.Kind.VIDEO:
            raise NotVideoError("it is not a video") from None
        if suffix in formats.CAMERA_RAW:
            reason = f"camera raw (.{suffix}) cannot be decoded: index a proxy in its place"
        elif is_empty:
            reason = "the file is empty"
        else:
            reason = "it does not open as a video: it is unfinished, damaged or something else"
        raise UnreadableError(reason) from None
