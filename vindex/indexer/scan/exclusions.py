"""What a scan leaves out: system folders, a camera's proxies, and the user's patterns."""

import fnmatch
import os
import re
from collections.abc import Callable, Sequence

from vindex.media.container import formats
from vindex.system import names
from vindex.system.disk import Entry

# Bins, snapshots, and the thumbnails and renders that servers and editors keep beside footage.
_SYSTEM_FOLDERS = {
    "$recycle.bin",
    "recycler",
    "system volume information",
    "lost+found",
    "__macosx",
    "@eadir",
    "@recycle",
    "@recently-snapshot",
    "#recycle",
    "#snapshot",
    "network trash folder",
    "temporary items",
    "adobe premiere pro video previews",
    "render files",
    "cacheclip",
}
_CARD_PROXY_FOLDERS = {"sub", "proxy"}  # beside CLIP, on Sony and Panasonic cards
_CARD_PROXY_FILES = {"lrv", "lrf"}  # GoPro, DJI and Insta360
_CARD_PREFIX = re.compile(r"^(g[hlxp]|lrv|vid)")


def folder_names(entries: Sequence[Entry], folders: Sequence[Entry]) -> set[str]:
    """The names of the subfolders to skip, in lower case. `folders` are among the `entries`."""
    beside = {entry.name.lower() for entry in folders}
    on_card = "clip" in beside and bool(
        beside & {"thmbnl", "general", "edit", "icon", "voice"}
        or any(entry.name == "MEDIAPRO.XML" for entry in entries)
    )
    return _SYSTEM_FOLDERS | _CARD_PROXY_FOLDERS if on_card else _SYSTEM_FOLDERS


def card_proxies(paths: Sequence[str]) -> set[str]:
    """The camera's proxies among one folder's files, if their masters are there too."""
    proxies = {path for path in paths if formats.extension(path) in _CARD_PROXY_FILES}
    masters = {_take(path) for path in paths if path not in proxies} if proxies else set()
    return {path for path in proxies if _take(path) in masters}


def _take(path: str) -> str:
    """What a camera file's name shares with its proxy's: GX010042.MP4 and GL010042.LRV."""
    return _CARD_PREFIX.sub("", os.path.splitext(os.path.basename(path))[0].lower())


def matcher(patterns: Sequence[str], root: str) -> Callable[[str], bool] | None:
    """A pattern matches a name or a run of folders anywhere under the root, however it is typed."""

    def plain(path: str) -> str:
        return names.folded(path).replace("\\", "/")

    if not patterns:
        return None
    top = plain(root).rstrip("/") + "/"
    bare = (plain(f"{text}/").removeprefix(top).removeprefix("./").strip("/") for text in patterns)
    # Brackets are common in the names of folders, so a pattern also stands for itself.
    both = {form or "*" for text in bare for form in (text, text.replace("[", "[[]"))}
    forms = [form for pattern in both for form in (f"*/{pattern}", f"*/{pattern}/*")]
    expression = re.compile("|".join(map(fnmatch.translate, forms)))
    return lambda path: bool(expression.match(plain(path[len(root.rstrip(os.sep)) :])))
