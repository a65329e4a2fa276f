"""Recognises the proxies and transcodes that editing programs make beside their masters.

| Program   | Master                     | Proxy                                              |
|-----------|----------------------------|----------------------------------------------------|
| Final Cut | Event/Original Media/A.mov | Event/Transcoded Media/Proxy Media/A.mov           |
|           | Final Cut Original Media/… | Final Cut Proxy Media/…, Final Cut Optimized Media |
| Premiere  | Shoot/A.mov                | Shoot/Proxies/A_Proxy.mov, Shoot/A_Proxy.mov       |
| Resolve   | Shoot/A.mov                | Shoot/Proxy/A.mov, ProxyMedia/…/A.mov              |
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection

from vindex.media.container import formats
from vindex.system import names
from vindex.system.disk import File

# The first of these in a path begins the part that holds no masters.
_PROXY_PART = re.compile(
    r"(?<=[/\\])(?:"
    r"(?:transcoded media|final cut (?:proxy|optimized) media|prox(?:y|ies)|proxy ?media)[/\\]"
    r"|[^/\\]+_proxy\.\w+$)",
    re.IGNORECASE,
)
_HINTS = ("prox", "transcoded media", "optimized media")  # These are much quicker to look for.


def editors_proxies(files: Collection[File], root: str) -> list[File]:
    """The files under a root that have a master: a video of the same name near their proxy folder.

    A proxy of camera raw is not among them, since it is the only form that can be searched.
    """
    places = {}  # for each proxy's path, the folder that its master must be under
    for file in files:
        lower = file.path.lower()
        if any(map(lower.__contains__, _HINTS)) and (
            part := _PROXY_PART.search(file.path, len(root))
        ):
            places[file.path] = file.path[: part.start()]
    masters = defaultdict[str, list[str]](list)
    for file in files if places else ():
        if file.path not in places and _can_be_a_master(file):
            masters[_stem(file.path)].append(file.path)
    return [
        file
        for file in files
        if file.path in places
        and any(
            master.startswith(places[file.path])
            for master in masters[_stem(file.path).removesuffix("_proxy")]
        )
    ]


def _can_be_a_master(file: File) -> bool:
    suffix = formats.extension(file.path)
    is_video = formats.kind_of(suffix) is formats.Kind.VIDEO or suffix in ("mts", "ts")
    return (
        is_video and suffix not in formats.CAMERA_RAW and file.size > 0 and not file.is_placeholder
    )


def _stem(path: str) -> str:
    return names.folded(os.path.splitext(os.path.basename(path))[0])
