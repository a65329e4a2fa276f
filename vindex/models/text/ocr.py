"""RapidOCR's two networks: one finds lines of text, and the other reads them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vindex.errors import UnreadableError
from vindex.media.decode.convert import Pixels
from vindex.models import compiled
from vindex.models.backbone import devices

Corners = NDArray[np.float32]  # (4, xy), clockwise from the top left
_STEP = 32  # The detector's input sizes are multiples of this.
_CUDA = "CUDAExecutionProvider"


@compiled.loaded_once
def load(gpu: int | None) -> "Ocr":
    return Ocr(gpu)


def count_gpus() -> Iterator[int]:
    """Worker task. Raises, with the reason, if ONNX Runtime cannot run the networks on a GPU."""
    load(0)
    yield devices.card_count()


class Ocr:
    """On one core, or on the GPU of that number."""

    def __init__(self, gpu: int | None) -> None:
        runtime = compiled.onnxruntime()  # RapidOCR imports it, and must find its telemetry off.
        if gpu is not None:
            if _CUDA not in runtime.get_available_providers():
                raise UnreadableError("it needs onnxruntime-gpu in place of onnxruntime")
            runtime.preload_dlls()  # It does not look in the folders where pip installs CUDA.
        import cv2
        import rapidocr

        cv2.setNumThreads(1)
        # RapidOCR may download a model unless it is given the file.
        models = Path(rapidocr.__file__).with_name("models")
        self._engine: Any = rapidocr.RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
                "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
                "EngineConfig.onnxruntime.use_cuda": gpu is not None,
                "EngineConfig.onnxruntime.cuda_ep_cfg.device_id": gpu or 0,
                "EngineConfig.onnxruntime.cuda_ep_cfg.cudnn_conv_algo_search": "HEURISTIC",
                "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
                "Det.limit_side_len": _STEP,
                "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
                # A batch is padded to its longest line, which wastes time except on a GPU.
                "Rec.rec_batch_num": 1 if gpu is None else 16,
                "Rec.rec_img_shape": [3, 48, 96],
            }
        )
        if gpu is not None and not self.runs_on(_CUDA):
            raise UnreadableError(
                f"onnxruntime-gpu {runtime.__version__} could not load its CUDA and cuDNN libraries"
            )

    def runs_on(self, provider: str) -> bool:
        """ONNX Runtime falls back to the CPU without an error, so the sessions must be asked."""
        networks = self._engine._load_det_model(), self._engine._load_rec_model()
        return all(provider in network.session.session.get_providers() for network in networks)

    def find(self, picture: Pixels, top: int, bottom: int, scale: float) -> list[Corners]:
        """The lines between two rows of a BGR picture."""
        import cv2

        size = np.array([picture.shape[1], bottom - top])
        small = np.maximum(1, np.round(size * scale / _STEP)).astype(int) * _STEP
        method = cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR
        band = cv2.resize(picture[top:bottom], small.tolist(), interpolation=method)
        boxes = self._engine(band, use_det=True, use_cls=False, use_rec=False).boxes
        return [] if boxes is None else list((boxes * size / small + (0, top)).astype(np.float32))

    def read(self, picture: Pixels, boxes: list[Corners]) -> list[tuple[str, float]]:
        """The text in each box, and the network's confidence in it."""
        from rapidocr.utils.process_img import get_rotate_crop_image

        if not boxes:
            return []
        result = self._engine.recognize_txt([get_rotate_crop_image(picture, box) for box in boxes])
        return [(t.strip(), float(s)) for t, s in zip(result.txts, result.scores, strict=True)]
