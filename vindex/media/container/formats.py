"""Which files are worth opening, judged by name alone."""

import enum
import functools
import mimetypes

# Camera raw is here so that it is reported, although no open decoder reads most of it.
CAMERA_RAW = {"ari", "arx", "braw", "cine", "crm", "mlv", "nev", "r3d", "rmf", "zraw"}
_VIDEO = CAMERA_RAW | set(
    "264 265 360 3g2 3gp 3gpp asf avi divx dv f4v flv gif gxf h264 h265 hevc insv ivf lrf lrv "
    "m1v m2t m2ts m2v m4v mjpeg mkv mov mp4 mpe mpeg mpg mxf nut ogm ogv qt rm rmvb tod vob vro "
    "webm wmv wtv y4m".split()
)
# Also used for TypeScript, Go modules, music trackers and sound.
_AMBIGUOUS = {"ts", "mts", "mod", "dat", "bin", "ogg"}
SUBTITLES = set("ass dfxp itt jss mcc sami sbv scc smi srt ssa stl sub sup ttml vtt".split())
# Not video, and unknown to `mimetypes`. Some photographs use a video container, and would open.
_OTHER = SUBTITLES | set(
    "aae arw avif bdm bim bup cpi cr2 cr3 crdownload db dng download dpx exr faiss flac heic "
    "hif ifo m4a mpl nef npy npz orf part partial prproj psd raf rw2 sqlite sqlite-shm sqlite-wal "
    "thm tmp webp xmp".split()
)


class Kind(enum.Enum):
    VIDEO = enum.auto()  # If it does not open, that is a failure to report.
    MAYBE = enum.auto()  # If it does not open, it was something else.
    OTHER = enum.auto()


def extension(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    return suffix.lower() if stem and "/" not in suffix else ""


@functools.lru_cache(maxsize=4096)
def kind_of(suffix: str) -> Kind:
    if suffix in _VIDEO:
        return Kind.VIDEO
    if suffix in _AMBIGUOUS:
        return Kind.MAYBE
    # Python's own table, not the system's, so that every machine skips the same files.
    media_type = mimetypes.MimeTypes().types_map[True].get(f".{suffix}", "video/")
    return Kind.MAYBE if suffix not in _OTHER and media_type.startswith("video/") else Kind.OTHER
