"""Paths as the editor's machine knows them, whichever system this one is."""

import re
from collections.abc import Mapping
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from urllib.parse import quote

from vindex.errors import VindexError
from vindex.storage import urls
from vindex.system import names

_WINDOWS_PATH = re.compile(r"[A-Za-z]:([\\/]|$)|\\\\")


def pure(path: str) -> PurePath:
    if _WINDOWS_PATH.match(path):
        return PureWindowsPath(path + "\\" * path.endswith(":"))
    return PurePosixPath(urls.as_path(path) if urls.is_url(path) else path)


def url(path: str) -> str:
    if urls.is_url(path):
        return path if urls.is_web(path) else quote(path, safe="/:@[]")
    parsed = pure(path)
    if not parsed.is_absolute():
        raise VindexError(f"{path} is not an absolute path, so an editor could not link to it.")
    drive, rest = parsed.drive.replace("\\", "/"), parsed.as_posix()[len(parsed.drive) :]
    start = f"///{drive}" if drive.endswith(":") else quote(drive) or "//"
    return f"file:{start}{quote(rest, errors='surrogateescape')}"


def is_under(path: str, folder: str) -> bool:
    """In any case and composition."""
    start = pure(names.folded(folder)).parts
    return bool(start) and pure(names.folded(path)).parts[: len(start)] == start


def mapped(path: str, mapping: Mapping[str, str]) -> str:
    """The longest match wins and, between equals, the one that is spelt as the path is."""
    matches = [old for old in mapping if is_under(path, old)]
    if not matches:
        return path
    old = max(matches, key=lambda old: (len(pure(old).parts), path.startswith(old)))
    new, rest = mapping[old], pure(path).parts[len(pure(old).parts) :]
    if urls.is_url(new):
        return "/".join([new.rstrip("/"), *(map(quote, rest) if urls.is_web(new) else rest)])
    return str(pure(new).joinpath(*rest))
