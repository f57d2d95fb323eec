"""Sample rates, frame rates, and the conversion between seconds and frames."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    import numpy as np

FRAME_RATE = 100
"""Frames per second of every track and feature. Frame i is centered on i / FRAME_RATE seconds."""

SPEECH_RATE = 16000
"""Sample rate of every estimator's input, in Hz."""

MAX_DURATION_HOURS = 4
"""The limit on the duration of a recording or a track."""

DEFAULT_VIDEO_FPS = 30
"""Frames per second of a new scene."""


@overload
def seconds_to_frames(seconds: np.ndarray, fps: float = FRAME_RATE) -> np.ndarray: ...
@overload
def seconds_to_frames(seconds: float, fps: float = FRAME_RATE) -> float: ...
def seconds_to_frames(seconds: Any, fps: float = FRAME_RATE) -> Any:
    """Convert `seconds` to fractional frames at `fps`. The caller chooses the rounding."""
    return seconds * fps


@overload
def frames_to_seconds(frames: np.ndarray, fps: float = FRAME_RATE) -> np.ndarray: ...
@overload
def frames_to_seconds(frames: float, fps: float = FRAME_RATE) -> float: ...
def frames_to_seconds(frames: Any, fps: float = FRAME_RATE) -> Any:
    """Convert `frames`, which may be fractional, to seconds at `fps`."""
    return frames / fps


def count_frames(seconds: float, fps: float) -> int:
    """Return the number of frames at `fps` that cover `seconds`, which is at least 1."""
    return max(1, math.ceil(round(seconds_to_frames(seconds, fps), 6)))
