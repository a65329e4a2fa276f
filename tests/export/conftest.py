from tests.indexer.reconcile.conftest import library  # noqa: F401
