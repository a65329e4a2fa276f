"""Downloading from huggingface.co, which only the children that compile models do."""

import huggingface_hub

_PATIENCE_SECONDS = 15


def stay_offline_if_unreachable() -> None:
    """The hub's client would otherwise try each file for half a minute, and then use its cache."""
    try:
        huggingface_hub.get_session().head(
            huggingface_hub.constants.ENDPOINT, timeout=_PATIENCE_SECONDS
        )
    except Exception:  # Its HTTP library, and so the kind of error, differs between versions.
        huggingface_hub.constants.HF_HUB_OFFLINE = True
