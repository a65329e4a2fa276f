"""Finds an asset's stored embedding, or says why it has none."""

from vindex.errors import VindexError
from vindex.store import Snapshot
from vindex.store.assets.assets import StoredAsset
from vindex.store.vectors import embeddings
from vindex.store.vectors.embeddings import Embedding
from vindex.store.vectors.spaces import StoredSpace


def content_of(entry: StoredAsset) -> int:
    if entry.content is None:
        raise _not_indexed(entry)
    return entry.content


def embedding_of(snapshot: Snapshot, space: StoredSpace, entry: StoredAsset) -> Embedding:
    if not (found := embeddings.find(snapshot, space, content_of(entry))):
        raise _not_indexed(entry)
    return found


def _not_indexed(entry: StoredAsset) -> VindexError:
    asset = entry.asset
    return VindexError(f"{asset.path or asset.asset_id} was not indexed: {asset.reason}.")
