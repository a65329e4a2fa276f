"""Walks folders for files that may be videos, and the subtitle files beside them."""

import contextlib
import operator
import os
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from vindex.errors import NotFoundError, UnreadableError, VindexError
from vindex.indexer.scan import exclusions
from vindex.indexer.scan.subtitle_pairing import Pairing
from vindex.media.container import formats
from vindex.system import stamps


@dataclass(slots=True)
class File:
    path: str
    size: int
    stamp: str
    inode: str
    anchor: str  # the library root, mount point or link that it is reached through
    is_named: bool = False  # It was not found by a walk, so its anchor is merely its folder.
    subtitles: tuple[str, ...] = ()
    subtitle_stamp: str | None = None


def _file(path: str, status: os.stat_result, anchor: str, is_named: bool = False) -> File:
    stamp = stamps.stamp_of(path, status)
    return File(path, status.st_size, stamp, stamps.inode_of(status), anchor, is_named)


def look(path: str) -> File | OSError | None:
    """What is at a path now. None means surely no file, and an error that no one can tell."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return error
    is_file = stat.S_ISREG(status.st_mode)
    return _file(path, status, os.path.dirname(path), is_named=True) if is_file else None


def current_stamp(path: str) -> str | None:
    return file.stamp if isinstance(file := look(path), File) else None


def missing(path: str) -> NotFoundError:
    return NotFoundError(
        f"There is no file or folder at {path}. "
        "Check the spelling, and that its drive is plugged in."
    )


def require_file(path: str) -> None:
    if os.path.isdir(path):
        raise VindexError(f"{path} is a folder. Use build() for those.")
    if not os.path.isfile(path):
        raise missing(path)


def changed_within(file: File, seconds: float) -> bool:
    return abs(time.time() - int(file.stamp.split()[-1]) / 1e9) < seconds


@dataclass
class Scanner:
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    confine: Sequence[str] | None = None  # Links that lead out of these are not followed.
    check_cancelled: Callable[[], None] = lambda: None
    unreadable: dict[str, str] = field(default_factory=dict)  # path to reason
    _visited: set[tuple[int, int]] = field(default_factory=set)
    _beside: dict[str, Pairing] = field(default_factory=dict)  # for each single file's folder

    def __post_init__(self) -> None:
        self.pairing = Pairing(self._list)

    def single(self, path: str) -> File:
        """A file that was asked for by name, whatever that name is."""
        status, folder = os.stat(path), os.path.dirname(path)
        if folder not in self._beside:
            self._beside[folder] = Pairing(self._list)
            with contextlib.suppress(PermissionError):  # A file can be read in an unlisted folder.
                self._beside[folder].note(self._list(folder))
        return _paired(_file(path, status, folder, is_named=True), self._beside[folder])

    def named(self, path: str) -> File:
        """`single`, for a path that may be anything."""
        require_file(path)
        try:
            return self.single(path)
        except OSError as error:
            raise UnreadableError(f"Cannot index {path}: {str(error.strerror).lower()}.") from None

    def _list(self, folder: str) -> list[os.DirEntry[str]]:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if entry.name[0] != "."]
        if self.confine is not None:
            inside = tuple(os.path.join(os.path.realpath(root), "") for root in self.confine)
            entries = [
                e
                for e in entries
                if not e.is_symlink() or os.path.realpath(e.path).startswith(inside)
            ]
        return sorted(entries, key=operator.attrgetter("name"))

    def walk(self, root: str) -> Iterator[File]:
        import psutil

        include = exclusions.matcher(self.include, root)
        exclude = exclusions.matcher(self.exclude, root)
        # Links wait until the end, so that a folder is known by its real name if it has one here.
        folders = [(root, root, -1)]
        links = list[str]()
        real_root = os.path.realpath(root) + os.sep
        mount_points = {mount.mountpoint for mount in psutil.disk_partitions(all=True)}
        while folders or links:
            self.check_cancelled()
            path, anchor, parent_device = folders.pop() if folders else (links[-1], links.pop(), -1)
            try:
                status = os.stat(path)
                if (status.st_dev, status.st_ino or hash(path)) in self._visited:
                    continue
                self._visited.add((status.st_dev, status.st_ino or hash(path)))
                entries = self._list(path)
            except OSError as error:
                self.unreadable[path] = str(error.strerror).lower()
                continue
            if parent_device == -1:  # a root or a link, under which the walk follows no other
                linked, real = path, os.path.realpath(path)
            # A bind mount may be of the same device.
            if status.st_dev != parent_device or real + path[len(linked) :] in mount_points:
                anchor = path
            self.pairing.note(entries, exclude)
            files, subfolders = self._sort_out(
                [e for e in entries if not (exclude and exclude(e.path))], anchor
            )
            yield from (file for file in files if not include or include(file.path))
            for entry in reversed(subfolders):
                if not entry.is_symlink():
                    folders.append((entry.path, anchor, status.st_dev))
                elif not real_root.startswith(os.path.join(os.path.realpath(entry.path), "")):
                    links.append(entry.path)

    def _sort_out(
        self, entries: list[os.DirEntry[str]], anchor: str
    ) -> tuple[list[File], list[os.DirEntry[str]]]:
        files = list[File]()
        folders = []
        for entry in entries:
            suffix = formats.extension(entry.name)
            try:
                if entry.is_dir():
                    folders.append(entry)
                elif formats.kind_of(suffix) is not formats.Kind.OTHER and entry.is_file():
                    files.append(_file(entry.path, stamps.status_of(entry), anchor))
            except OSError as error:
                if not entry.is_symlink():
                    self.unreadable[entry.path] = str(error.strerror).lower()
        proxies = exclusions.card_proxies([file.path for file in files])
        kept = [_paired(file, self.pairing) for file in files if file.path not in proxies]
        skipped = exclusions.folder_names(entries, folders)
        return kept, [entry for entry in folders if entry.name.lower() not in skipped]


def _paired(file: File, pairing: Pairing) -> File:
    if subtitles := pairing.files_of(file.path):
        stamps = [f"{os.path.basename(path)!a} {current_stamp(path)}" for path in subtitles]
        # With the video's own stamp, since where cues belong depends on its length and timecode.
        file.subtitles, file.subtitle_stamp = subtitles, ";".join([file.stamp, *stamps])
    return file
