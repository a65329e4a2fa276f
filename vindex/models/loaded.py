"""The backbone and grounder that an index calls for, loaded once and only when needed."""

import threading

from vindex.models.backbone.runtime import Backbone
from vindex.models.compiled import ModelFolder
from vindex.models.grounder.reference import Reference
from vindex.models.grounder.runtime import Grounder
from vindex.store import Snapshot, settings


class Models:
    def __init__(self, folder: ModelFolder) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._backbone: Backbone | None = None
        self._grounder: tuple[str, Grounder] | None = None

    def backbone(self, name: str) -> Backbone:
        with self._lock:
            if self._backbone is None or self._backbone.name != name:
                self._backbone = Backbone(name, self.folder)
            return self._backbone

    def grounder(self, snapshot: Snapshot, generation: str) -> Grounder:
        with self._lock:
            if self._grounder is None or self._grounder[0] != generation:
                reference = Reference.from_bytes(settings.read_blob(snapshot, "reference"))
                self._grounder = (
                    generation,
                    Grounder(settings.read_blob(snapshot, "grounder"), reference, self.folder),
                )
            return self._grounder[1]
