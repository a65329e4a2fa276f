"""What the loop in `recognition` needs from a model: Whisper or OCR."""

from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

from vindex.media.types import Landmarks
from vindex.store import Snapshot, Transaction
from vindex.store.assets.assets import StoredAsset
from vindex.system.workers import WorkerPool

Result = TypeVar("Result")
Stage = Literal["transcribing", "reading"]


@dataclass(frozen=True)
class Stretch:
    path: str
    landmarks: Landmarks
    start: float
    end: float
    is_last: bool


class Recogniser(Protocol[Result]):
    name: str
    stage: Stage
    failure: str  # how the warning about a video begins
    stretch_seconds: float
    stall_seconds: float  # A child process that is silent for longer is killed.

    def prepare(self) -> None:
        """Fetches the model. It is called only if there is work to do."""

    def count_gpus(self, child: WorkerPool) -> int:
        """As the model's own runtime sees them. It may need another CUDA than torch does."""

    def worker_count(self, gpus: int) -> int:
        """How many child processes to use with this many GPUs, which may be none."""

    def resume_at(self, snapshot: Snapshot, entry: StoredAsset, redo: bool) -> float | None:
        """The second at which to go on with a video, or None to leave it alone."""

    def recognise(self, child: WorkerPool, gpu: int | None, stretch: Stretch) -> Result: ...

    def store(
        self, transaction: Transaction, content: int, stretch: Stretch, result: Result
    ) -> float:
        """Returns the second at which the result ends. A video's first replaces all that it had.

        A model with a single worker may end before the stretch does, and the next begins there.
        """
