"""The labels that topics can have, and their embeddings.

Embedding them takes about a minute, so those of the two default models come with the package. Any
other model's are made on first use, and kept in the models folder. To renew a file of the package,
delete it, run `vindex topics`, and copy the file of that name from the models folder.
"""

import contextlib
import json
from pathlib import Path

import numpy as np
import safetensors.numpy

from vindex.models.reference import Query, Texts, vocabulary
from vindex.models.space import Space
from vindex.system import atomic
from vindex.vectors import packing
from vindex.vectors.floats import unit

GRAPHICS = "titles and logos"
# Blank pictures, and footage that clearly matches one of these, go under GRAPHICS, whatever their
# words are about.
KINDS_OF_GRAPHICS = (
    *(GRAPHICS, "a title card", "white text on black", "text on a plain background"),
    *("the credits are rolling", "a company logo"),
)
# These say nothing of what footage shows, or would be a second topic of graphics.
_VAGUE = frozenset(
    {"a video clip", "something is shown", "tutorial", "pattern", "texture", "dark", "bright"}
    | {"subtitles", "text", "title", "credits", "end credits", "logo", "a logo appears"}
    | {"blurry", "a blurry picture", "an out of focus picture", "a lens cap", "a very dark picture"}
    | {"a black screen", "a blank white screen", "a solid blue screen", "a plain grey background"}
    | {"a fade to black", "colour bars", "a countdown leader", "documentary", "trailer"}
    | {"red", "green", "blue", "yellow", "pink", "purple", "someone is holding something"}
)


def labels(space: Space) -> dict[str, Query]:
    name = f"labels-{str(space.stored.definition.backbone)[:12]}.safetensors"
    cached = space.models.folder.path / name
    file = next((path for path in (Path(__file__).with_name(name), cached) if path.exists()), None)
    arrays = safetensors.numpy.load(file.read_bytes() if file else _embedded(space, cached))
    texts = Texts(unit(arrays["vectors"].astype(np.float32)), arrays["fullness"])
    queries = zip(
        json.loads(arrays["labels"].tobytes()), space.reference.queries(texts), strict=True
    )
    return {label: query for label, query in queries if label not in _VAGUE}


def _embedded(space: Space, cache: Path) -> bytes:
    if notify := space.models.folder.notify:
        notify("Embedding the labels of topics for this model, once.")
    names = list(dict.fromkeys([*vocabulary(), *KINDS_OF_GRAPHICS]))
    texts = Texts.of(names, space.backbone.embed_texts)
    arrays = {
        "labels": np.frombuffer(json.dumps(names).encode(), np.uint8),
        "vectors": np.ascontiguousarray(packing.pack(texts.vectors)["values"]),
        "fullness": texts.fullness,
    }
    data = safetensors.numpy.save(arrays)
    # In a read-only models folder, they are embedded each time.
    with contextlib.suppress(OSError), atomic.replacing(cache) as draft:
        draft.write_bytes(data)
    return data
