"""Recognises a query that is a file's name or path, such as `day1/interview.mp4` or `IMG_0042`."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator

from vindex.media.container import formats
from vindex.store import Snapshot
from vindex.store.assets.assets import StoredAsset
from vindex.store.text import names
from vindex.store.text.terms import name_terms

# "cat" asks for a cat, even if there is a cat.mp4. Nobody describes a picture as "cat_02".
_UNLIKE_A_SENTENCE = re.compile(r"[/_]|\.\w+$|^\S*\d\S*$")


def has_video_extension(text: str) -> bool:
    return formats.kind_of(formats.extension(_normalised(text))) is formats.Kind.VIDEO


def candidates(snapshot: Snapshot, text: str) -> Iterator[names.Named]:
    """The assets that have the words of the query's last component as a whole name."""
    if _UNLIKE_A_SENTENCE.search(query := _normalised(text)):
        name = posixpath.basename(query)
        for stem in dict.fromkeys([posixpath.splitext(name)[0], name]):
            if terms := name_terms(stem):
                for page in names.INDEX.pages(snapshot, names.whole(terms)):
                    yield from page


def label_if_named(row: names.Named, entry: StoredAsset, text: str) -> str | None:
    """What a hit shows, if the path of the asset's file or of its proxy ends with the query.

    The query may leave out the extension.
    """
    ending = "/" + re.sub(r"^(\.*/|~/)+", "", _normalised(text))
    for path in filter(None, (entry.asset.path, entry.file)):
        whole = f"/{_normalised(path)}"
        if whole.endswith(ending) or posixpath.splitext(whole)[0].endswith(ending):
            return next(filter(path.endswith, row.labels), os.path.basename(path))
    return None


def _normalised(path: str) -> str:
    """Windows' "Copy as path" adds quotes, and macOS decomposes accents."""
    return unicodedata.normalize("NFC", path.strip().strip("\"'")).casefold().replace("\\", "/")
