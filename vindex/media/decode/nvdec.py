"""Shrinks a frame where NVDEC left it, so that only a small picture crosses to the host."""

import av
import torch
from torch.nn import functional

_LEAST_SIDE = 448  # twice what an image tower usually sees, which leaves the scaler room


def shrink(frame: av.VideoFrame) -> av.VideoFrame:
    """Frames in host memory work too, which is how this is tested without a GPU."""
    layout = (frame.sw_format or frame.format).name
    factor = min(frame.width, frame.height) // _LEAST_SIDE
    if factor < 2 or layout not in ("nv12", "p010le"):
        return frame  # The scaler downloads it whole.
    luma, chroma = (torch.utils.dlpack.from_dlpack(plane.__dlpack__()) for plane in frame.planes)
    height, width = frame.height // factor // 2, frame.width // factor // 2  # of the chroma

    def pooled(planes: torch.Tensor, size: tuple[int, int]) -> torch.Tensor:
        return functional.adaptive_avg_pool2d(planes.float(), size).round().cpu().to(planes.dtype)

    planes = (
        pooled(luma[None], (2 * height, 2 * width))[0].numpy(),
        pooled(chroma.permute(2, 0, 1), (height, width)).permute(1, 2, 0).contiguous().numpy(),
    )
    small = av.VideoFrame.from_dlpack(planes, layout)
    small.colorspace, small.color_range = frame.colorspace, frame.color_range
    return small
