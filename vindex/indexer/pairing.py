"""Says which subtitle files go with which videos."""

import os

from vindex.media import formats

Subtitles = dict[str, list[str]]  # by the path, or stem, of their video, in folded case


def subtitles_among(entries: list[os.DirEntry[str]]) -> Subtitles:
    """`film.srt`, `film.en.srt` and `film.mp4.srt` go with `film.mp4`, unless another fits more."""
    suffixes = [(entry, formats.extension(entry.name)) for entry in entries]
    videos = [
        e.path.casefold()
        for e, s in suffixes
        if formats.kind_of(s) is not formats.Kind.OTHER and not e.is_dir(follow_symlinks=False)
    ]
    names = {*videos, *(os.path.splitext(path)[0] for path in videos)}
    found = Subtitles()
    for entry in (
        entry for entry, suffix in suffixes if suffix in formats.SUBTITLES and os.path.isfile(entry)
    ):
        stem, suffix = os.path.splitext(entry.path.casefold())
        while suffix and stem not in names:
            stem, suffix = os.path.splitext(stem)
        found.setdefault(stem, []).append(entry.path)
    return found


def subtitles_of(video: str, subtitles: Subtitles) -> tuple[str, ...]:
    names = dict.fromkeys([video.casefold(), os.path.splitext(video)[0].casefold()])
    return tuple(path for name in names for path in subtitles.get(name, ()))
