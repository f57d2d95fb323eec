"""Adaptation of the shipped network to measured movement, without torch.

The hidden layers already generalize across voices, so only the output layer is refitted, by ridge
regression toward the shipped weights. Unmeasured channels stay unchanged.
"""

from collections.abc import Iterable

import numpy as np

from ...core.base.channels import MOVEMENT_CHANNELS
from ...core.base.track import Track
from ...core.estimation.model_files import ModelArrays, read_model
from ...core.estimation.net import load_cnn_estimator
from ...core.estimation.registry import SHIPPED_MODEL_DIRECTORY
from ...core.features.log_mel import compute_log_mel, compute_mel_power

_RIDGE = 300.0
"""The weight of the shipped layer, as a number of training rows."""
_BIAS_INPUT = 10
"""A large constant input, which leaves the bias almost unregularized."""


def adapt_output_layer(examples: Iterable[tuple[np.ndarray, Track]]) -> ModelArrays:
    """Return the shipped model, refitted to pairs of 16 kHz samples and measured tracks."""
    _, model = read_model(SHIPPED_MODEL_DIRECTORY / "net.npz")
    network = load_cnn_estimator(model).network
    hidden_parts, residual_parts = [], []
    for samples, track in examples:
        power = compute_mel_power(samples)
        row_count = min(len(power), len(track)) // 2  # Each hidden row predicts two frames.
        hidden = network.compute_hidden(compute_log_mel(power))[:row_count]
        targets = track.to_array(MOVEMENT_CHANNELS)[: 2 * row_count]
        targets = targets.reshape(row_count, 2 * len(MOVEMENT_CHANNELS))
        hidden_parts.append(hidden)
        residual_parts.append(targets - network.apply_layer("channels", hidden))
    hidden, residuals = np.vstack(hidden_parts), np.vstack(residual_parts)
    inputs = np.c_[hidden, np.full(len(hidden), _BIAS_INPUT, np.float32)]
    full_gram = inputs.T @ inputs + _RIDGE * inputs[:, :-1].var() * np.eye(inputs.shape[1])
    update = np.zeros((inputs.shape[1], residuals.shape[1]), np.float32)
    for index, is_missing in enumerate(np.isnan(residuals).T):
        if not is_missing.all():
            gram = full_gram - inputs[is_missing].T @ inputs[is_missing]
            update[:, index] = np.linalg.solve(gram, np.nan_to_num(residuals[:, index]) @ inputs)
    return {
        **model,
        "channels.weight": model["channels.weight"] + update[:-1],
        "channels.bias": model["channels.bias"] + _BIAS_INPUT * update[-1],
    }
