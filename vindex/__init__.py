"""Search video libraries by sentence. Start with `Library`."""

import importlib
from typing import TYPE_CHECKING, Any

from vindex.errors import (
    BusyError,
    CancelledError,
    ForbiddenError,
    NotFoundError,
    TakenError,
    UnavailableError,
    UnreadableError,
    VindexError,
)

if TYPE_CHECKING:
    from vindex.library import Library
    from vindex.records import (
        Asset,
        Change,
        Collection,
        CollectionSummary,
        Event,
        Exported,
        Facets,
        Hits,
        Line,
        Moment,
        Outcome,
        Problem,
        Progress,
        QueryPart,
        Report,
        Select,
        Shot,
        Status,
        Topic,
    )

__version__ = "0.3.0"
__all__ = [
    "Asset",
    "BusyError",
    "CancelledError",
    "Change",
    "Collection",
    "CollectionSummary",
    "Event",
    "Exported",
    "Facets",
    "ForbiddenError",
    "Hits",
    "Library",
    "Line",
    "Moment",
    "NotFoundError",
    "Outcome",
    "Problem",
    "Progress",
    "QueryPart",
    "Report",
    "Select",
    "Shot",
    "Status",
    "TakenError",
    "Topic",
    "UnavailableError",
    "UnreadableError",
    "VindexError",
]


def __getattr__(name: str) -> Any:
    """Load the rest on first use, so that `import vindex` is instant."""
    if name not in __all__:
        raise AttributeError(f"module 'vindex' has no attribute {name!r}")
    return getattr(
        importlib.import_module("vindex.library" if name == "Library" else "vindex.records"), name
    )
