"""Embedded frames and events in SQLite, and the FAISS file derived from them."""
