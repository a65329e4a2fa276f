"""The two inputs of a plan: what the index knows, and what was seen on the disk."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from vindex.store.assets.locations import AssetLocation
from vindex.system.disk import File


@dataclass(frozen=True)
class Known:
    # The assets whose files are missing or changed, every asset with the same bytes as one of
    # those or as a new file, and all the assets of a volume that may have been swapped.
    assets: Sequence[AssetLocation]
    missing: Set[AssetLocation]  # those under the build's roots that the scan did not find


@dataclass(frozen=True)
class Sighting:
    """A file that is new, has changed, or has come back."""

    file: File
    video: int | None  # the indexed content that has its bytes, if there is one
    # If it holds other bytes than the asset at its path: whether they show the same footage, as
    # after tagging or re-encoding. None if the file is no video just now.
    is_same_footage: bool | None = None


@dataclass(frozen=True)
class VolumeState:
    path: str
    has_witness: bool  # One of its files is in place, with the size and date that it had.
    is_same_folder: bool = True  # The folder at `path` is the one that was there before.
    is_mount_point: bool = False


@dataclass(frozen=True)
class Seen:
    sightings: Mapping[str, Sighting]  # by path
    found: Mapping[str, File | OSError | None]  # what lies at the path of each known asset
    volumes: Mapping[int, VolumeState]
    unread_sizes: Set[int] = frozenset()  # of the files that are left for a later build
    archived: Sequence[File] = ()  # the objects in an archive tier that have no asset yet
