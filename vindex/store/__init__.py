"""SQLite, which is the truth, and the FAISS file derived from it. The only importer of either."""

from vindex.store.db.handles import Snapshot, Transaction

__all__ = ["Snapshot", "Transaction"]
