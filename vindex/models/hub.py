"""Downloads models from huggingface.co. Only the child processes that compile models do this.

The default models are pinned. An index records its model's weights, and the shipped calibration is
for those weights, so a change on the hub must not reach a new machine.
"""

import functools
import hashlib
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import huggingface_hub

from vindex.errors import VindexError

_CONNECT_SECONDS = 15


@dataclass(frozen=True)
class Pin:
    revision: str
    sha256: dict[str, str]  # by file name


PINS = {
    "timm/ViT-B-16-SigLIP2": Pin(
        "eee10eff6dd8cabae2d7f379d4e8cfcd352030aa",
        {
            "open_clip_model.safetensors": (
                "d0a51069d2fa6c95b371b3bffd2a2c765c1815004798ee99f075290dbca73041"
            ),
            "tokenizer.json": "220c63d496e0c14e63eb656c91e0215e926202e4c74b1f089e09f1920d779b04",
            "tokenizer_config.json": (
                "513e778583a9ac0b74ae47784216f9d654d5132eee62d777597f5e842701323c"
            ),
        },
    ),
    "timm/vit_base_patch32_clip_224.openai": Pin(
        "a6f597a30f7b82c51704746581f9a4e41421e878",
        {
            "open_clip_model.safetensors": (
                "e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31"
            ),
        },
    ),
    "openai/whisper-base": Pin(
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        {
            "model.safetensors": "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
            "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
        },
    ),
}


def download(repository: str, *patterns: str, ignore: str | None = None) -> Path:
    """A folder with the files that match, from the hub's cache if they are there already."""
    stay_offline_if_unreachable()
    pin = PINS.get(repository)

    def snapshot(revision: str | None) -> Path:
        return Path(
            huggingface_hub.snapshot_download(
                repository, revision=revision, allow_patterns=list(patterns), ignore_patterns=ignore
            )
        )

    if not pin:
        return snapshot(None)
    try:
        folder = snapshot(pin.revision)
    except OSError:  # A mirror may serve only the main branch, which will do if the files match.
        folder = snapshot(None)
    for name, expected in pin.sha256.items():
        if any(fnmatch(name, pattern) for pattern in patterns):
            with (folder / name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                    raise VindexError(
                        f"{folder / name} is not the file of {repository} that vindex expects. "
                        f"Delete {folder.parents[1]} and try again, from a hub that has revision "
                        f"{pin.revision}."
                    )
    return folder


@functools.cache
def stay_offline_if_unreachable() -> None:
    """The hub's client would otherwise try each file for half a minute, and then use its cache."""
    try:
        huggingface_hub.get_session().head(
            huggingface_hub.constants.ENDPOINT, timeout=_CONNECT_SECONDS
        )
    except Exception:  # Its HTTP library, and so the kind of error, differs between versions.
        huggingface_hub.constants.HF_HUB_OFFLINE = True
