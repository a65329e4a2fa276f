"""Keeps the embeddings of recent queries, so that paging and filtering embed nothing."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from vindex.models.backbone.runtime import Backbone
from vindex.models.reference import Embed
from vindex.vectors.floats import Vectors

_MOST_TEXTS = 2048  # about 6 MB


class RecentTexts:
    """Safe to call from many threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._vectors = OrderedDict[tuple[str, str], Vectors]()  # by backbone and text

    def embedder(self, backbone: Backbone) -> Embed:
        """A function like `backbone.embed_texts`, which embeds only the texts that are new."""

        def embed(texts: Sequence[str]) -> Vectors:
            digest = backbone.manifest.digest
            with self._lock:
                known = {t: self._vectors[digest, t] for t in texts if (digest, t) in self._vectors}
            if new := [text for text in dict.fromkeys(texts) if text not in known]:
                known.update(zip(new, backbone.embed_texts(new), strict=True))
            with self._lock:
                for text, vector in known.items():
                    self._vectors[digest, text] = vector
                    self._vectors.move_to_end((digest, text))
                while len(self._vectors) > _MOST_TEXTS:
                    self._vectors.popitem(last=False)
            return np.stack([known[text] for text in texts])

        return embed
