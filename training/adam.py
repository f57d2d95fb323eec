"""The Adam optimizer in NumPy, for the models that are small enough to train without torch."""

from collections.abc import Iterable

import numpy as np

_WARM_UP_STEPS = 50


class AdamOptimizer:
    """Updates `parameters` in place. The learning rate decays linearly to 0 over `step_count`."""

    def __init__(
        self, parameters: Iterable[np.ndarray], learning_rate: float, step_count: int
    ) -> None:
        self._states = [
            (parameter, np.zeros_like(parameter), np.zeros_like(parameter))
            for parameter in parameters
        ]
        self._learning_rate, self._step_count, self._step = learning_rate, step_count, 0

    def apply_gradients(self, gradients: Iterable[np.ndarray]) -> None:
        """Take one step, with `gradients` in the order and the shapes of the parameters."""
        schedule = min((self._step + 1) / _WARM_UP_STEPS, 1 - self._step / self._step_count)
        learning_rate = self._learning_rate * schedule
        self._step += 1
        for (parameter, mean, mean_square), gradient in zip(self._states, gradients, strict=True):
            # The offset keeps idle moments from decaying into subnormal numbers, which are slow.
            mean += 0.1 * (gradient - mean + 1e-12)
            mean_square += max(0.01, 1 / self._step) * (gradient**2 - mean_square + 1e-12)
            parameter -= learning_rate * mean / np.sqrt(mean_square)
