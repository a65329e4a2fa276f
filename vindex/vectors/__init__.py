"""Embeddings in memory, as the store and the models both use them."""
