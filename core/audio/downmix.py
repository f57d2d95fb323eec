"""Downmixing of any number of channels to mono."""

import numpy as np

_INVERTED_CORRELATION = -0.5


class Downmixer:
    """A sum of channels that neither a silent nor a phase-inverted channel attenuates."""

    def __init__(self) -> None:
        self._covariance = np.zeros((1, 1))

    def mix_block(self, block: np.ndarray) -> np.ndarray:
        """Sum the next `block`, shape (sample_count, channel_count), to (sample_count,)."""
        channel_count = block.shape[1]
        if channel_count == 1:
            return block[:, 0]
        if len(self._covariance) != channel_count:
            self._covariance = np.zeros((channel_count, channel_count))
        centered = block - np.ones(len(block), np.float32) @ block / len(block)
        self._covariance += centered.T @ centered
        levels = np.sqrt(self._covariance.diagonal())
        thresholds = _INVERTED_CORRELATION * levels * levels.max()
        is_inverted = self._covariance[levels.argmax()] < thresholds
        return block @ np.where(is_inverted == is_inverted[0], 1, -1).astype(np.float32)

    @property
    def gain(self) -> float:
        """The factor that brings the sum of all blocks to the level of the loudest channel."""
        levels = np.sqrt(self._covariance.diagonal())
        return float(levels.max() / levels.sum()) if levels.any() else 1 / len(levels)
