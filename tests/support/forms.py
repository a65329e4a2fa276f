"""One film of four scenes, saved in the many forms that people really have."""

import struct
from dataclasses import dataclass
from functools import partial

from tests.support.programs import ffmpeg
from vindex.media.demo import write_film

SCENES = [("cat", 0, 3.32), ("rocket", 3.32, 6.68), ("coffee", 6.68, 9.44), ("astronaut", 9.44, 12)]
QUERIES = {
    "cat": "a cat",
    "rocket": "a rocket on a launch pad",
    "coffee": "a cup of coffee",
    "astronaut": "an astronaut",
    "galaxies": "galaxies in deep space",
    "bricks": "a brick wall",
}
SOURCE = "-i film.y4m -i tone.m4a"
REMUX = "-i film.mp4 -c copy"
X264 = "-c:v libx264 -preset superfast -crf 24 -sc_threshold 0"
H264 = f"{SOURCE} -c:a copy {X264}"
VPX = "-deadline realtime -cpu-used 8 -b:v 300k -g 60"
# A still screen sends no frames: the second scene is a single non-reference frame.
SCREEN = "select='lte(n,83)+between(n,167,235)*eq(mod(n,5),2)+gte(n,236)'"


@dataclass(frozen=True)
class Form:
    make: str | tuple[str, ...]  # ffmpeg arguments; several outputs are joined end to end
    edit: object = None
    hidden: float = 0  # seconds at the start that are in the file but never shown
    timecode: str | None = None


def displayed(a, b, c, d, data):
    """With this display matrix."""
    matrix = struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)
    at = data.index(b"tkhd", data.rindex(b"moov")) + 44
    return data[:at] + matrix + data[at + len(matrix) :]


def hdr(transfer, white=203):
    return (
        f"{SOURCE} -c:a copy -vf zscale=min=170m:pin=709:tin=709:rin=tv:m=2020_ncl:p=2020"
        f":t={transfer}:r=tv:npl={white},format=yuv420p10le -color_primaries bt2020 "
        f"-color_trc {transfer} -colorspace bt2020nc -c:v libx265 -preset ultrafast -crf 22 "
        "-x265-params log-level=error:keyint=50"
    )


def ts_part(start, end, size, clock):
    return f"-ss {start} -to {end} -i film.y4m {X264} -g 25 -s {size} -output_ts_offset {clock}"


FORMS = {
    "short_gop.mp4": Form(f"{H264} -g 12"),
    "long_gop.mp4": Form(REMUX),
    "open_gop.mp4": Form(f"{H264} -g 40 -x264-params open-gop=1:b-adapt=0"),
    "one_keyframe.mp4": Form(f"{H264} -g 9999"),
    "fragmented.mp4": Form(f"{REMUX} -movflags frag_keyframe+empty_moov"),
    "trimmed.mp4": Form(f"-ss 4 {REMUX}", hidden=4),
    "cover_art.mp4": Form(
        "-i film.mp4 -i cover.jpg -map 1 -map 0 -c copy -disposition:v:0 attached_pic"
    ),
    "two_streams.mkv": Form(f"-f lavfi -i color=red:s=64x36:d=12 -i film.y4m -map 0 -map 1 {X264}"),
    "film_rate.mp4": Form(f"{H264} -g 48 -vf fps=24000/1001"),
    "anamorphic.mp4": Form(f"{H264} -g 50 -vf scale=240:180,setsar=4/3"),
    "odd_size.mp4": Form(f"{H264} -g 50 -vf scale=321:181,setsar=1,format=yuv444p"),
    "letterboxed.mp4": Form(f"{H264} -g 50 -vf pad=320:320:0:70"),
    "pillarboxed.mp4": Form(f"{H264} -g 50 -vf pad=480:180:80:0"),
    "screen_recording.mp4": Form(f'{H264} -x264-params b-adapt=0 -vf "{SCREEN}" -fps_mode vfr'),
    "sound_outlasts.mkv": Form(f"-i film.y4m -f lavfi -i sine=d=16 {X264} -c:a flac"),
    "remuxed.mkv": Form(REMUX),
    "elementary.h264": Form("-i film.mp4 -c copy -an"),
    "hdr_pq.mp4": Form(hdr("smpte2084")),
    "hdr_hlg.mov": Form(hdr("arib-std-b67")),
    "rotated_90.mov": Form(f"{H264} -g 25 -vf transpose=cclock", partial(displayed, 0, 1, -1, 0)),
    "rotated_180.mov": Form(f"{H264} -g 25 -vf hflip,vflip", partial(displayed, -1, 0, 0, -1)),
    "rotated_270.mov": Form(f"{H264} -g 25 -vf transpose=clock", partial(displayed, 0, -1, 1, 0)),
    "mirrored.mov": Form(f"{H264} -g 25 -vf hflip", partial(displayed, -1, 0, 0, 1)),
    "selfie.mov": Form(f"{H264} -g 25 -vf transpose=cclock_flip", partial(displayed, 0, 1, 1, 0)),
    "blank_matrix.mov": Form(REMUX, partial(displayed, 0, 0, 0, 0)),
    "rare_colours.mp4": Form(f"{REMUX} -bsf:v h264_metadata=matrix_coefficients=10"),
    "intra_refresh.mp4": Form(f"{H264} -g 25 -x264-params intra-refresh=1"),
    "vp9.webm": Form(f"{SOURCE} -c:v libvpx-vp9 {VPX} -c:a libopus"),
    "browser_recording.webm": Form(f"{SOURCE} -c:v libvpx {VPX} -c:a libopus -live 1"),
    "av1.mp4": Form("-i film.y4m -c:v libaom-av1 -usage realtime -cpu-used 8 -b:v 200k -g 60"),
    "flash.flv": Form(f"{SOURCE} -c:v flv -q:v 6 -c:a libmp3lame -ar 22050"),
    "animation.gif": Form("-i film.y4m -vf scale=160:90"),
    "interlaced.MTS": Form(
        f"{SOURCE} {X264} -g 12 -vf fps=50,interlace -flags +ildct+ilme -c:a ac3 "
        "-f mpegts -mpegts_m2ts_mode 1 -output_ts_offset 3600"
    ),
    "xdcam.mxf": Form(
        f"{SOURCE} -c:v mpeg2video -pix_fmt yuv422p -g 12 -bf 2 -q:v 5 -c:a pcm_s16le",
        timecode="10:00:00:00",
    ),
    "dnxhr.mxf": Form(
        f"{SOURCE} -c:v dnxhd -profile:v dnxhr_lb -pix_fmt yuv422p -c:a pcm_s16le",
        timecode="10:00:00:00",
    ),
    "prores.mov": Form(
        f"{SOURCE} -c:a copy -vf fps=30000/1001 -c:v prores -profile:v 0", timecode="01:00:55;00"
    ),
    "mjpeg.avi": Form(f"{SOURCE} -c:v mjpeg -pix_fmt yuvj422p -q:v 8 -c:a pcm_u8 -ar 8000"),
    "resolution_change.ts": Form((ts_part(0, 5, "320x180", 100), ts_part(5, 12, "480x270", 105))),
    "joined.ts": Form((ts_part(0, 5, "320x180", 100), ts_part(5, 12, "320x180", 100))),
    "new_packet_id.ts": Form(
        (ts_part(0, 8, "320x180", 0), ts_part(8, 12, "320x180", 0) + " -mpegts_start_pid 768")
    ),
    # The padding keeps the sound beyond what FFmpeg reads of either end when it opens the file.
    "brief_sound.ts": Form(
        (
            ts_part(0, 7, "320x180", 0) + " -muxrate 8M",
            "-t 1 -i tone.m4a " + ts_part(7, 8, "320x180", 0) + " -map 1 -map 0 -map 0 -map 0",
            ts_part(8, 12, "320x180", 0) + " -muxrate 8M",
        )
    ),
    "clock_wrap.ts": Form(ts_part(0, 12, "320x180", 95437)),
    "mpeg2.mpg": Form(f"{SOURCE} -c:v mpeg2video -g 15 -bf 2 -q:v 5 -c:a mp2 -f vob"),
    "xvid.avi": Form(f"{SOURCE} -c:v mpeg4 -vtag XVID -g 60 -bf 2 -q:v 5 -c:a libmp3lame"),
    "h264.avi": Form(f"{SOURCE} {X264} -g 60 -c:a libmp3lame"),
    "streamed.avi": Form("-i film.y4m -c:v mpeg4 -q:v 5 -seekable 0"),
    "windows.wmv": Form(f"{SOURCE} -c:v wmv2 -g 60 -q:v 5 -c:a wmav2"),
    "no_extension": Form(f"{REMUX} -f mov"),
}


class Studio:
    """Makes each form once, on request."""

    def __init__(self, folder):
        self.folder = folder
        write_film(folder / "stills.mp4", [(name, end - start) for name, start, end in SCENES])
        write_film(folder / "cover.mp4", [("galaxies", 0.04)])
        self.ffmpeg("-i cover.mp4 -update 1", "cover.jpg")
        self.ffmpeg("-i stills.mp4 -vf scale=320:180:out_color_matrix=bt601,setsar=1", "film.y4m")
        self.ffmpeg("-f lavfi -i sine=r=48000:d=12 -b:a 48k", "tone.m4a")
        self.ffmpeg(f"{H264} -g 125", "film.mp4")

    def ffmpeg(self, arguments, output):
        return ffmpeg(arguments, self.folder / output, cwd=self.folder)

    def __getitem__(self, name):
        path, form = self.folder / name, FORMS[name]
        if not path.exists():
            extra = f" -timecode {form.timecode}" if form.timecode else ""
            parts = [form.make] if isinstance(form.make, str) else form.make
            data = b"".join(self.ffmpeg(part + extra, path).read_bytes() for part in parts)
            path.write_bytes(form.edit(data) if form.edit else data)
        return path
