"""Backpropagation through time in NumPy."""

import numpy as np

from ...core.estimation.ann import CONTEXT_FRAMES, TimeDelayRnn, stack_context
from ..adam import AdamOptimizer

_HIDDEN_UNIT_COUNT = 50
_WINDOW_FRAMES = 2 * CONTEXT_FRAMES + 1
_SEQUENCE_FRAMES, _BATCH_SIZE = 64, 48
_MIN_STEPS, _MAX_STEPS, _EPOCH_COUNT = 100, 3000, 15
_LEARNING_RATE = 0.004


def initialize_rnn(input_count: int, output_count: int, rng: np.random.Generator) -> TimeDelayRnn:
    """Return a network with random weights and zero biases."""

    def draw_weights(fan_in: int, fan_out: int) -> np.ndarray:
        return rng.normal(0, 0.5 / np.sqrt(fan_in), (fan_in, fan_out)).astype(np.float32)

    return TimeDelayRnn(
        input_hidden=draw_weights(_WINDOW_FRAMES * input_count, _HIDDEN_UNIT_COUNT),
        hidden_hidden=draw_weights(CONTEXT_FRAMES * _HIDDEN_UNIT_COUNT, _HIDDEN_UNIT_COUNT),
        hidden_output=draw_weights(_WINDOW_FRAMES * _HIDDEN_UNIT_COUNT, output_count),
        input_output=draw_weights(_WINDOW_FRAMES * input_count, output_count),
        hidden_bias=np.zeros(_HIDDEN_UNIT_COUNT, np.float32),
        output_bias=np.zeros(output_count, np.float32),
    )


def train_rnn(features: np.ndarray, targets: np.ndarray) -> TimeDelayRnn:
    """Fit a network to random sequences with Adam.

    `features`, (frame_count, 13), and `targets`, (frame_count, channel_count), are standardized.
    A target of NaN is ignored.
    """
    rng = np.random.default_rng(0)
    network = initialize_rnn(features.shape[1], targets.shape[1], rng)
    step_count = _EPOCH_COUNT * len(features) // (_SEQUENCE_FRAMES * _BATCH_SIZE)
    step_count = min(max(step_count, _MIN_STEPS), _MAX_STEPS)
    optimizer = AdamOptimizer(vars(network).values(), _LEARNING_RATE, step_count)
    for _ in range(step_count):
        starts = rng.integers(len(features), size=_BATCH_SIZE)
        frames = (starts + np.arange(_SEQUENCE_FRAMES)[:, None]) % len(features)
        gradient = compute_gradient(network, features[frames], targets[frames])
        optimizer.apply_gradients(vars(gradient).values())
    return network


def compute_gradient(
    network: TimeDelayRnn, features: np.ndarray, targets: np.ndarray
) -> TimeDelayRnn:
    """Return the gradient of half the squared error, excluding the ends of each sequence.

    `features` and `targets` are (frame_count, batch_size, unit_count).
    """
    inputs = stack_context(features)
    hidden = network.compute_hidden(inputs)
    hidden_context = stack_context(hidden)
    errors = np.nan_to_num(network.compute_outputs(inputs, hidden_context) - targets)
    errors[:CONTEXT_FRAMES] = errors[-CONTEXT_FRAMES:] = 0
    # A frame's hidden units feed the surrounding outputs, so its errors use the reversed window.
    output_weights = network.hidden_output.reshape(_WINDOW_FRAMES, _HIDDEN_UNIT_COUNT, -1)
    reversed_weights = output_weights[::-1].transpose(0, 2, 1).reshape(-1, _HIDDEN_UNIT_COUNT)
    hidden_gradient = stack_context(errors) @ reversed_weights
    recurrent_weights = network.hidden_hidden.reshape(CONTEXT_FRAMES, _HIDDEN_UNIT_COUNT, -1)
    recurrent_weights = recurrent_weights.transpose(0, 2, 1).copy()
    tanh_derivative = 1 - hidden**2
    for frame in reversed(range(len(hidden_gradient))):
        hidden_gradient[frame] *= tanh_derivative[frame]
        earlier_frames = hidden_gradient[:frame][::-1][:CONTEXT_FRAMES]
        earlier_frames += hidden_gradient[frame] @ recurrent_weights[:frame]
    lags = range(1, CONTEXT_FRAMES + 1)
    return TimeDelayRnn(
        input_hidden=_sum_outer_products(inputs, hidden_gradient),
        hidden_hidden=np.vstack(
            [_sum_outer_products(hidden[:-lag], hidden_gradient[lag:]) for lag in lags]
        ),
        hidden_output=_sum_outer_products(hidden_context, errors),
        input_output=_sum_outer_products(inputs, errors),
        hidden_bias=hidden_gradient.sum(axis=(0, 1)),
        output_bias=errors.sum(axis=(0, 1)),
    )


def _sum_outer_products(inputs: np.ndarray, errors: np.ndarray) -> np.ndarray:
    return inputs.reshape(-1, inputs.shape[-1]).T @ errors.reshape(-1, errors.shape[-1])
