"""Prints vindex's requirements with faiss-cpu in place of faiss-gpu, for scripts/setup.

A package cannot make a requirement depend on the machine's hardware, and pip cannot leave one out.
The argument names extras, as in "speech,text".
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def of_extras(names: str) -> Iterator[str]:
    extras = PROJECT["optional-dependencies"]
    for name in re.findall(r"[\w-]+", names):
        if name not in extras:
            sys.exit(f"vindex has no extra called {name}. It has: {', '.join(extras)}.")
        for requirement in extras[name]:
            if own := re.fullmatch(rf"{PROJECT['name']}\[(.*)\]", requirement):
                yield from of_extras(own[1])
            else:
                yield requirement


if __name__ == "__main__":
    for requirement in (*PROJECT["dependencies"], *of_extras(sys.argv[1])):
        print(requirement.replace("faiss-gpu", "faiss-cpu"))
