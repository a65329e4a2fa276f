"""Says which subtitle files go with which videos, by their names and folders, as players do."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator

from vindex.media.container import formats
from vindex.system.disk import Entry
from vindex.system.names import folded

_FOLDERS = {"sub", "subs", "subtitle", "subtitles", "captions", "srt", "vtt"}
_WORD = re.compile(r"[^\W_]+")
# What may stand beside a video's name, with codes such as "en" and "pt-BR". Any other word may
# be part of the name of a video that is not there.
_LABELS = set(
    "auto caption captions default forced foreign full generated hans hant orig subs subtitle "
    "subtitles transcript arabic brazilian bulgarian catalan chinese croatian czech danish deutsch "
    "dutch english español finnish français french german greek hebrew hindi hungarian indonesian "
    "italian italiano japanese korean nederlands norwegian persian polish polski portuguese "
    "português romanian russian serbian simplified slovak spanish svenska swedish thai "
    "traditional turkish ukrainian vietnamese ara ces chi chs cht cze dan deu dut ell eng esp fin "
    "fra fre ger gre heb hin hun ind ita jpn kor nld nor pol por ron rus sdh spa sub swe tha tur "
    "ukr vie zho".split()
)


class Pairing:
    """Is shown each folder of a walk in turn, parents before their subfolders."""

    def __init__(self, list_folder: Callable[[str], list[Entry]]) -> None:
        self._list = list_folder
        self._exclude: Callable[[str], bool] | None = None
        self._of_video: dict[str, list[str]] = {}
        self._is_used: dict[str, bool] = {}

    def note(self, entries: list[Entry], exclude: Callable[[str], bool] | None = None) -> None:
        """Pairs a folder's videos with the subtitles beside them and in its `Subs` folder."""
        beside = list(filter(_is_subtitles, entries))
        folders = [entry for entry in entries if entry.name.lower() in _FOLDERS and entry.is_dir()]
        if not beside and not folders:
            return
        self._exclude = exclude
        videos = [entry for entry in entries if _is_video(entry)]
        named: dict[str, list[str]] = {}
        for video in videos:
            for name in {folded(video.name), folded(os.path.splitext(video.name)[0])}:
                named.setdefault(name, []).append(video.path)
        for file in beside:
            self._pair(file, _owners(file.name, named))
        sure = [
            video.path for video in videos if formats.kind_of(_suffix(video)) is formats.Kind.VIDEO
        ]
        for entry in (entry for folder in folders for entry in self._inside(folder)):
            if _is_subtitles(entry):  # `Subs/film.en.srt`, or `Subs/2_English.srt` for a lone film
                label = folded(os.path.splitext(entry.name)[0])
                is_label = len(sure) == 1 and _is_label(re.sub(r"^\d+_(?=\D)", "", label))
                self._pair(entry, _owners(entry.name, named) or sure * is_label)
            elif entry.is_dir():  # `Subs/film/English.srt`
                for file in filter(_is_subtitles, self._inside(entry)):
                    self._pair(file, named.get(folded(entry.name), []))

    def files_of(self, video: str) -> tuple[str, ...]:
        return tuple(self._of_video.get(video, ()))

    def unused(self) -> list[str]:
        return [path for path, is_used in self._is_used.items() if not is_used]

    def _pair(self, file: Entry, videos: list[str]) -> None:
        if self._exclude and self._exclude(file.path):
            return
        self._is_used[file.path] = self._is_used.get(file.path) or bool(videos)
        for video in videos:
            if file.path not in (files := self._of_video.setdefault(video, [])):
                files.append(file.path)

    def _inside(self, folder: Entry) -> list[Entry]:
        """A folder's entries, or none if it has videos of its own for its subtitles to go with."""
        with contextlib.suppress(OSError):
            entries = self._list(folder.path)
            return [] if any(map(_is_video, entries)) else entries
        return []


def is_forced(path: str, video: str) -> bool:
    """Whether its name says that it only translates signs and foreign speech."""
    own, videos = (set(_WORD.findall(folded(os.path.basename(file)))) for file in (path, video))
    return bool({"forced", "foreign"} & (own - videos))


def _owners(name: str, named: dict[str, list[str]]) -> list[str]:
    """`film.srt`, `film.mp4.srt`, `film.any.thing.srt`, `film_en.srt` and `[en] film.srt` go with
    `film.mp4`, unless a longer name fits."""
    stem = folded(os.path.splitext(name)[0])
    return named.get(max(filter(named.__contains__, _names_in(stem)), key=len, default=""), [])


def _names_in(stem: str) -> Iterator[str]:
    gaps = [match.start() for match in re.finditer(r"[\W_]", stem)]
    starts = [0, *(at + 1 for at in gaps if _is_label(stem[:at]))]
    stops = [len(stem), *(at for at in gaps if stem[at] == "." or _is_label(stem[at:]))]
    return (stem[start:stop] for start in starts for stop in stops if start < stop)


def _is_label(text: str) -> bool:
    return all(word in _LABELS or re.fullmatch("[a-z]{2}", word) for word in _WORD.findall(text))


def _suffix(entry: Entry) -> str:
    return formats.extension(entry.name)


def _is_subtitles(entry: Entry) -> bool:
    if _suffix(entry) in formats.SUBTITLES:
        with contextlib.suppress(OSError):
            return entry.is_file()
    return False


def _is_video(entry: Entry) -> bool:
    is_other = formats.kind_of(_suffix(entry)) is formats.Kind.OTHER
    return not is_other and not entry.is_dir(follow_symlinks=False)
