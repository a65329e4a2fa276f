"""`build --text`: reads the text in the picture."""

from typing import TYPE_CHECKING

from vindex.indexer.text.recogniser import Recogniser, Stage, Stretch
from vindex.media.text.ocr_lines import TextLine
from vindex.store import Snapshot, Transaction
from vindex.store.assets.assets import StoredAsset
from vindex.store.text import ocr
from vindex.system.cores import usable_cores
from vindex.system.workers import STALL_SECONDS, Unloaded, WorkerPool

if TYPE_CHECKING:
    from vindex.models.text import ocr as networks
    from vindex.models.text import reader
else:
    networks, reader = Unloaded("vindex.models.text.ocr"), Unloaded("vindex.models.text.reader")

# Each worker holds its own copy of the networks, so memory limits their number.
_MAX_CPU_WORKERS, _WORKERS_PER_GPU = 16, 4


class TextReader(Recogniser[list[TextLine]]):
    name = "OCR"
    stage: Stage = "reading"
    failure = "its text was not read"
    stretch_seconds = 120
    stall_seconds = STALL_SECONDS

    def prepare(self) -> None:
        """The networks come in RapidOCR's package."""

    def count_gpus(self, child: WorkerPool) -> int:
        return child.call(networks.count_gpus)

    def worker_count(self, gpus: int) -> int:
        return min(usable_cores(), _WORKERS_PER_GPU * gpus or _MAX_CPU_WORKERS)

    def resume_at(self, snapshot: Snapshot, entry: StoredAsset, redo: bool) -> float:
        return 0 if redo else ocr.seconds_read(snapshot, entry.content or 0)

    def recognise(self, child: WorkerPool, gpu: int | None, stretch: Stretch) -> list[TextLine]:
        return child.call(
            reader.read_stretch, gpu, stretch.path, stretch.landmarks, stretch.start, stretch.end
        )

    def store(
        self, transaction: Transaction, content: int, stretch: Stretch, result: list[TextLine]
    ) -> float:
        ocr.extend(transaction, content, result, stretch.start, stretch.end)
        return stretch.end
