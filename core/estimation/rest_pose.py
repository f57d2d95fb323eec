"""Easing of the estimated movement to the rest pose during pauses."""

from collections.abc import Sequence

import numpy as np

from ..base.channels import CHANNELS
from ..features.framing import get_context_windows
from ..features.smoothing import apply_low_pass

_EASING_CUTOFF_HZ = 5
_HOLD_FRAMES = 6


def blend_to_rest_pose(
    values: np.ndarray, channel_names: Sequence[str], is_speech: np.ndarray
) -> np.ndarray:
    """Ease `values`, (frame_count, channel_count), to the rest pose outside `is_speech`."""
    is_near_speech = get_context_windows(is_speech, _HOLD_FRAMES, _HOLD_FRAMES).any(axis=1)
    envelope = apply_low_pass(is_near_speech.astype(np.float32), _EASING_CUTOFF_HZ).clip(0, 1)
    weights = np.where(is_speech, 1, envelope)
    rest_pose = np.array([CHANNELS[name].rest for name in channel_names], np.float32)
    return rest_pose + weights[:, None] * (values - rest_pose)
