"""Where things are kept unless the user says otherwise."""

import os

import platformdirs


def default_index() -> str:
    return os.environ.get("VINDEX_INDEX") or os.path.join(
        platformdirs.user_data_dir("vindex"), "index"
    )


def default_models() -> str:
    return os.environ.get("VINDEX_MODELS") or platformdirs.user_cache_dir("vindex")
