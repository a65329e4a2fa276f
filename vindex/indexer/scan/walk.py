"""Walks folders for files that may be videos, and the subtitle files beside them."""

import logging
import operator
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from vindex.errors import NotFoundError, UnreadableError, VindexError
from vindex.indexer.scan import exclusions, sequences
from vindex.indexer.scan.proxies import editors_proxies
from vindex.indexer.scan.subtitle_pairing import Pairing
from vindex.media.container import formats
from vindex.records import Problem
from vindex.storage import session, urls
from vindex.system import disk
from vindex.system.disk import Entry, File, current_stamp

log = logging.getLogger(__name__)


def missing(path: str) -> NotFoundError:
    if urls.is_url(path):
        try:
            session.has_entries(path)  # A listing's error says more than that of an object.
            session.status(path)
        except OSError as error:
            return NotFoundError(f"Cannot read {path}: {disk.reason_of(error)}.")
        return NotFoundError(f"There is nothing at {path}. Check the spelling.")
    return NotFoundError(
        f"There is no file or folder at {path}. "
        "Check the spelling, and that its drive is plugged in."
    )


def require_file(path: str) -> File:
    if isinstance(file := disk.look(path), File):
        return file
    if disk.is_folder(path):
        raise VindexError(f"{path} is a folder. Use build() for those.")
    raise missing(path)


def changed_within(file: File, seconds: float) -> bool:
    return abs(time.time() - int(file.stamp.split()[-1]) / 1e9) < seconds


@dataclass
class Scanner:
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    confine: Sequence[str] | None = None  # Links that lead out of these are not followed.
    check_cancelled: Callable[[], None] = lambda: None
    notices: list[Problem] = field(default_factory=list)  # about what was unreadable or left out
    icloud_stubs: set[str] = field(default_factory=set)
    _visited: set[tuple[int, int]] = field(default_factory=set)
    _beside: dict[str, Pairing] = field(default_factory=dict)  # for each single file's folder

    def __post_init__(self) -> None:
        self.pairing = Pairing(self._list)

    def scan(self, roots: Sequence[str]) -> dict[str, File]:
        """The files in these folders, and those that are named themselves, by path."""
        files = dict[str, File]()
        for root in roots:
            disk.list_ahead(root, self.check_cancelled)
            is_file = isinstance(disk.look(root), File)
            found = [self.named(root)] if is_file else list(self.walk(root))
            folders = Counter[str]()
            for proxy in editors_proxies(found, root):
                proxy.is_proxy = True
                folders[os.path.dirname(proxy.path)] += 1
            for folder, count in folders.items():
                log.info("%s: %d proxies, whose masters are indexed instead", folder, count)
            files |= {
                file.path: file for file in found if not (file.is_proxy and file.path in files)
            }
        return files

    def named(self, path: str) -> File:
        """A file that was asked for by name, so no rule leaves it out."""
        file = require_file(path)
        if not (pairing := self._beside.get(folder := file.anchor)):
            pairing, namesakes = Pairing(self._list), None
            try:
                namesakes = disk.namesakes(path)
                pairing.note(self._list(folder) if namesakes is None else list(namesakes))
            except PermissionError:  # A file can be read in a folder that cannot be listed.
                pass
            except OSError as error:
                raise UnreadableError(f"Cannot index {path}: {disk.reason_of(error)}.") from None
            if namesakes is None:
                self._beside[folder] = pairing
        return _paired(file, pairing)

    def _list(self, folder: str) -> list[Entry]:
        everything = disk.entries(folder)
        entries = [entry for entry in everything if entry.name[:1] != "." or _is_dots(entry.name)]
        if len(entries) < len(everything):
            self.icloud_stubs |= {entry.path for entry in everything if _is_icloud_stub(entry.name)}
        if self.confine is not None:
            inside = tuple(os.path.join(os.path.realpath(root), "") for root in self.confine)
            entries = [
                entry
                for entry in entries
                if not entry.is_symlink() or os.path.realpath(entry.path).startswith(inside)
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
                device, number = disk.device_and_number(path)
                if (device, number) in self._visited:
                    continue
                self._visited.add((device, number))
                entries = self._list(path)
            except OSError as error:
                self.notices.append(Problem(path, disk.reason_of(error)))
                continue
            if parent_device == -1:  # a root or a link, under which the walk follows no other
                linked, real = path, disk.real_path(path)
            # A bind mount may be of the same device.
            if device != parent_device or real + path[len(linked) :] in mount_points:
                anchor = path
            self.pairing.note(entries, exclude)
            entries = [entry for entry in entries if not (exclude and exclude(entry.path))]
            files, subfolders = self._sort_out(entries, anchor)
            wanted = (entry.name for entry in entries if not include or include(entry.path))
            self.notices += [Problem(path, notice) for notice in sequences.notices(wanted)]
            yield from (file for file in files if not include or include(file.path))
            for entry in reversed(subfolders):
                if not entry.is_symlink():
                    folders.append((entry.path, anchor, device))
                elif not real_root.startswith(os.path.join(os.path.realpath(entry.path), "")):
                    links.append(entry.path)

    def _sort_out(self, entries: list[Entry], anchor: str) -> tuple[list[File], list[Entry]]:
        files = list[File]()
        folders = []
        for entry in entries:
            suffix = formats.extension(entry.name)
            try:
                if entry.is_dir():
                    folders.append(entry)
                elif formats.kind_of(suffix) is not formats.Kind.OTHER and entry.is_file():
                    files.append(disk.listed_file(entry, anchor))
            except OSError as error:
                if not entry.is_symlink():
                    self.notices.append(Problem(entry.path, disk.reason_of(error)))
        proxies = exclusions.card_proxies([file.path for file in files])
        kept = [_paired(file, self.pairing) for file in files if file.path not in proxies]
        skipped = exclusions.folder_names(entries, folders)
        return kept, [entry for entry in folders if entry.name.lower() not in skipped]


def _is_dots(name: str) -> bool:
    """In an object's key, "." and ".." are ordinary names of folders, and not hidden ones."""
    return name in (".", "..")


def _is_icloud_stub(name: str) -> bool:
    """Before macOS 14, iCloud replaced an evicted "a.mov" by a hidden ".a.mov.icloud"."""
    suffix = formats.extension(name.removesuffix(".icloud"))
    return name.endswith(".icloud") and formats.kind_of(suffix) is formats.Kind.VIDEO


def _paired(file: File, pairing: Pairing) -> File:
    file.subtitles = pairing.files_of(file.path)
    return with_subtitle_stamp(file)


def with_subtitle_stamp(file: File) -> File:
    """It includes the video's own stamp, since cues are placed by its length and timecode."""
    parts = [f"{os.path.basename(path)!a} {current_stamp(path)}" for path in file.subtitles]
    file.subtitle_stamp = ";".join([file.stamp, *parts]) if parts else None
    return file
