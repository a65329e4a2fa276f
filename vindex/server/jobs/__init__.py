"""Indexing jobs: what may be asked, the queue, and the webhook that reports them."""
