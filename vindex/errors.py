"""Every error that a caller can cause."""


class VindexError(Exception):
    """The base of all of them. The message names the cause and, where there is one, the fix."""


class NotFoundError(VindexError):
    """No such index, asset, collection, file or folder."""


class TakenError(VindexError):
    """Another collection has that name."""


class BusyError(VindexError):
    """Another writer holds the index."""


class UnavailableError(VindexError):
    """The fault lies with the index, its disk or the models, and not with the call."""


class DamagedError(UnavailableError):
    """The index does not hold what was written to it."""

    @classmethod
    def of_vectors(cls) -> "DamagedError":
        return cls(
            "Some of the index's vectors are damaged. `vindex status --check` names the videos, "
            "and says how to mend them."
        )


class ForbiddenError(VindexError):
    """A restricted `Library` was asked to write, or for the whole of the index."""


class CancelledError(VindexError):
    """The caller stopped the work. Whatever was committed stays."""


class UnreadableError(VindexError):
    """One file cannot be read. It never stops a build."""


class UnreachableError(UnreadableError):
    """The fault lies with the disk, the network or the permissions, not with the file."""
