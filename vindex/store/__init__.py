"""SQLite, which is the truth, and the FAISS file derived from it. The only importer of either."""

from sqlalchemy import Connection

__all__ = ["Connection"]
