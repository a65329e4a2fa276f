"""Names that look the same and are not the same bytes. Macs store "é" as "e" and an accent."""

import contextlib
import os
import unicodedata

_ANY_CASE = "~"  # No absolute path begins with it.
# Combining accents are dropped. A letter with a stroke has none, so it is replaced.
_NO_ACCENTS = str.maketrans("øłđ", "old", "".join(map(chr, range(0x300, 0x370))))


def composed(name: str) -> str:
    """Equal for names that differ only in how their letters are composed."""
    return unicodedata.normalize("NFC", name)


def folded(name: str) -> str:
    """Equal for names that differ only in composition and case. For comparing, never to open."""
    return composed(unicodedata.normalize("NFD", name).casefold())


def unaccented(name: str) -> str:
    """As `folded`, and without accents: "Café" becomes "cafe"."""
    return composed(unicodedata.normalize("NFD", name).casefold().translate(_NO_ACCENTS))


def on_disk(path: str) -> str:
    """An absolute path as its disk composes it, if it exists in no other way."""
    folder, name = os.path.split(path)
    if path.isascii() or not name or os.path.lexists(path):
        return path
    folder = on_disk(folder)
    with contextlib.suppress(OSError, ValueError):
        found = [entry for entry in os.listdir(folder) if composed(entry) == composed(name)]
        if len(found) == 1 or name in found:
            return os.path.join(folder, name if name in found else found[0])
    return path


def ignores_case(path: str) -> bool:
    """Whether the disk that holds this file finds it in any case, as Macs, Windows and cards do."""
    folder, name = os.path.split(path)
    try:
        return name != name.swapcase() and os.path.samefile(
            path, os.path.join(folder, name.swapcase())
        )
    except OSError:
        return os.name == "nt"


def key(path: str) -> str:
    """What a file is looked up by: one of `keys` of each path that its disk takes for it."""
    return _ANY_CASE + folded(path) if ignores_case(path) else composed(path)


def keys(path: str) -> tuple[str, str]:
    return composed(path), _ANY_CASE + folded(path)
