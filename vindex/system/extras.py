"""Checks that an optional part of vindex is installed."""

import importlib.util
import sys

from vindex.errors import VindexError


def require(extra: str, purpose: str, *modules: str) -> None:
    if not all(map(importlib.util.find_spec, modules)):
        raise VindexError(
            f"{purpose} needs the {extra} extra. Add it to this installation: "
            f'{sys.executable} -m pip install "vindex-video[{extra}]"'
        )
