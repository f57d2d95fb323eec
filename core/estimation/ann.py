"""The `ann` method: a recurrent time-delay network from cepstra to movement.

It follows Öhman and Salvi (1999).
"""

from dataclasses import dataclass, fields

import numpy as np

from ..base.channels import CHANNELS
from ..base.track import Track
from ..features.cepstra import compute_cepstra
from ..features.framing import get_context_windows
from ..features.smoothing import apply_low_pass
from ..features.voice_activity import detect_speech
from .model_files import ModelArrays
from .rest_pose import blend_to_rest_pose

CONTEXT_FRAMES = 3
"""Frames of context in each direction, and of feedback in the hidden layer."""


def stack_context(values: np.ndarray) -> np.ndarray:
    """Stack the time-delay window: (frame_count, ..., n) -> (frame_count, ..., window x n)."""
    windows = get_context_windows(values, CONTEXT_FRAMES, CONTEXT_FRAMES)
    return windows.swapaxes(-1, -2).reshape(*values.shape[:-1], -1)


@dataclass(frozen=True, eq=False)
class TimeDelayRnn:
    """Three layers that are all connected to each other, with a recurrent hidden layer.

    The field names are the array names in a model file.
    """

    input_hidden: np.ndarray
    hidden_hidden: np.ndarray
    hidden_output: np.ndarray
    input_output: np.ndarray
    hidden_bias: np.ndarray
    output_bias: np.ndarray

    def compute_hidden(self, inputs: np.ndarray) -> np.ndarray:
        """Return the activations, (frame_count, ..., unit_count), for stacked `inputs`."""
        hidden = inputs @ self.input_hidden + self.hidden_bias
        history = np.zeros_like(hidden, shape=(*hidden.shape[1:-1], len(self.hidden_hidden)))
        for frame in hidden:
            np.tanh(frame + history @ self.hidden_hidden, out=frame)
            history = np.concatenate([frame, history[..., : -frame.shape[-1]]], axis=-1)
        return hidden

    def compute_outputs(self, inputs: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        """Return (frame_count, ..., channel_count) for stacked `inputs` and stacked `hidden`."""
        return hidden @ self.hidden_output + inputs @ self.input_output + self.output_bias


@dataclass(frozen=True, eq=False)
class AnnEstimator:
    """The paper's network, with the three improvements that its discussion proposes."""

    channels: list[str]
    input_mean: np.ndarray
    input_deviation: np.ndarray
    networks: list[TimeDelayRnn]
    """One network for each group of channels."""
    cutoff_hz: float
    """The cutoff of the output's low-pass filter; 0 disables the filter."""
    expansion: np.ndarray
    """(channel_count, 2, knot_count): a piecewise linear map from outputs to channel values."""

    def estimate(self, samples: np.ndarray, language: str | None) -> Track:
        """Return the movement in 16 kHz `samples`. This method does not use `language`."""
        outputs = self.compute_outputs(compute_cepstra(samples))
        curves = [np.interp(x, *knots) for x, knots in zip(outputs.T, self.expansion, strict=True)]
        values = blend_to_rest_pose(np.column_stack(curves), self.channels, detect_speech(samples))
        channels = dict(zip(self.channels, values.astype(np.float32).T, strict=True))
        return Track({name: channels[name] for name in CHANNELS if name in channels})

    def compute_outputs(self, cepstra: np.ndarray) -> np.ndarray:
        """Map `cepstra`, (frame_count, 13), to (frame_count, channel_count) before `expansion`."""
        inputs = stack_context((cepstra - self.input_mean) / self.input_deviation)
        outputs = np.hstack(
            [
                network.compute_outputs(inputs, stack_context(network.compute_hidden(inputs)))
                for network in self.networks
            ]
        )
        return apply_low_pass(outputs, self.cutoff_hz) if self.cutoff_hz else outputs

    def to_arrays(self) -> ModelArrays:
        """Return the arrays that `load_ann_estimator` reads."""
        arrays = {name: np.array(value) for name, value in vars(self).items() if name != "networks"}
        for index, network in enumerate(self.networks):
            arrays |= {f"{index}.{name}": weights for name, weights in vars(network).items()}
        return arrays


def load_ann_estimator(arrays: ModelArrays) -> AnnEstimator:
    """Build the estimator from the arrays of an `ann` model."""
    networks = [
        TimeDelayRnn(*(arrays[f"{index}.{field.name}"] for field in fields(TimeDelayRnn)))
        for index in range(sum(name.endswith(".hidden_bias") for name in arrays))
    ]
    return AnnEstimator(
        arrays["channels"].tolist(),
        arrays["input_mean"],
        arrays["input_deviation"],
        networks,
        float(arrays["cutoff_hz"]),
        arrays["expansion"],
    )
