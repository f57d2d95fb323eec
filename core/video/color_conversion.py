"""Converts a rasterizer's pixels to BT.709 video frames."""

from functools import lru_cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from .skia_objects import skia

_INTERPOLATION = Interpolation.AREA | Interpolation.FULL_CHR_H_INP
"""Reading chroma at full resolution selects FFmpeg's vectorized code, which is a quarter faster."""


class Yuv420Buffer:
    """A YUV 4:2:0 copy of BGRA `pixels`, (height, width, 4), that is updated region by region."""

    def __init__(self, pixels: np.ndarray, thread_count: int) -> None:
        self._pixels, self._thread_count = pixels, thread_count
        height, width, _ = pixels.shape
        self._buffer = np.zeros((height * 3 // 2, width), np.uint8)
        chroma = self._buffer[height:].reshape(2, height // 2, width // 2)
        self._planes = [(self._buffer[:height], 1), (chroma[0], 2), (chroma[1], 2)]

    def update_frame(self, dirty_regions: list[skia.IRect]) -> av.VideoFrame:
        """Convert `dirty_regions`, and return a frame that is valid until the next call."""
        for left, top, right, bottom in dirty_regions:
            patch = av.VideoFrame.from_numpy_buffer(self._pixels[top:bottom, left:right], "bgra")
            converted: Any = convert_to_bt709(patch, "yuv420p", self._thread_count)
            for (plane, step), source in zip(self._planes, converted.planes, strict=True):
                rows = np.frombuffer(source, np.uint8).reshape(source.height, -1)[:, : source.width]
                plane[top // step : bottom // step, left // step : right // step] = rows
        return av.VideoFrame.from_numpy_buffer(self._buffer, "yuv420p")


def convert_to_bt709(
    frame: av.VideoFrame, pixel_format: str, thread_count: int = 1
) -> av.VideoFrame:
    """Return the RGB `frame` in `pixel_format`, with the BT.709 matrix and limited range."""
    return _get_reformatter(frame.width, frame.height, thread_count).reformat(
        frame,
        format=pixel_format,
        dst_colorspace=Colorspace.ITU709,
        dst_color_range=ColorRange.MPEG,
        interpolation=_INTERPOLATION,
        threads=thread_count,
    )


@lru_cache(maxsize=64)
def _get_reformatter(_width: int, _height: int, _thread_count: int) -> VideoReformatter:
    """Keep a reformatter for each size, since initializing one takes longer than a conversion."""
    return VideoReformatter()
