"""The forward pass of the default method's network in NumPy. Training defines it in PyTorch.

Two layers convolve along frequency, which reduces the effect of a speaker's formant scale.
Residual blocks then convolve along time at 50 steps per second, and each step predicts two frames.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .model_files import ModelArrays

PATCH_SHAPE = (4, 6)
"""The kernel size of the first layer, in frames and mel bands."""
JOINED_PATCH_COUNT = 4
DILATIONS = (1, 2, 4, 1, 2, 4, 6, 2)
"""The receptive field extends 0.44 s in each direction."""
_MAX_BATCH_STEPS = 128
"""The frequency layers have the largest activations, so they run on part of a chunk at a time."""


@dataclass(frozen=True)
class ConvolutionalNetwork:
    """`<layer>.weight`, (input_count, output_count), and `<layer>.bias` for each layer.

    Batch normalization is folded in. The layer names are those that model files store.
    """

    weights: ModelArrays

    def compute_hidden(self, log_mel: np.ndarray) -> np.ndarray:
        """Map (frame_count, band_count) to the last hidden layer, (step_count, unit_count)."""
        padded = np.pad(log_mel, [(1, 2), (0, 0)], "edge")
        patches = sliding_window_view(padded, PATCH_SHAPE)[::2, ::2]
        batches = np.array_split(patches, -(-len(patches) // _MAX_BATCH_STEPS))
        residual = np.concatenate([self._convolve_frequencies(batch) for batch in batches])
        for index, dilation in enumerate(DILATIONS):
            activations = self._apply_relu_layer(f"listen.{index}", _stack_taps(residual, dilation))
            residual += self.apply_layer(f"answer.{index}", activations)
        return self._apply_relu_layer("leave", residual)

    def compute_output(self, name: str, hidden: np.ndarray, frame_count: int) -> np.ndarray:
        """Apply the output layer `name` to `hidden`, and return (frame_count, output_count)."""
        return self.apply_layer(name, hidden).reshape(2 * len(hidden), -1)[:frame_count]

    def apply_layer(self, name: str, inputs: np.ndarray) -> np.ndarray:
        """Apply the linear layer `name` to `inputs`, (row_count, input_count)."""
        outputs = inputs @ self.weights[f"{name}.weight"]
        outputs += self.weights[f"{name}.bias"]
        return outputs

    def _convolve_frequencies(self, patches: np.ndarray) -> np.ndarray:
        """Map (step_count, patch_count, *PATCH_SHAPE) to the first residual block's input."""
        features = self._apply_relu_layer("patch", patches.reshape(-1, np.prod(PATCH_SHAPE)))
        width = features.shape[1]
        window_size = JOINED_PATCH_COUNT * width
        windows = sliding_window_view(features.reshape(len(patches), -1), window_size, axis=1)
        features = self._apply_relu_layer("join", windows[:, :: 2 * width].reshape(-1, window_size))
        return self.apply_layer("enter", features.reshape(len(patches), -1))

    def _apply_relu_layer(self, name: str, inputs: np.ndarray) -> np.ndarray:
        outputs = self.apply_layer(name, inputs)
        return np.maximum(outputs, 0, out=outputs)


def _stack_taps(values: np.ndarray, dilation: int) -> np.ndarray:
    """Put each row of `values` between the rows `dilation` before and after it, or zeros."""
    taps = np.zeros((len(values), 3, values.shape[1]), np.float32)
    taps[dilation:, 0], taps[:, 1] = values[:-dilation], values
    taps[:-dilation, 2] = values[dilation:]
    return taps.reshape(len(values), -1)
