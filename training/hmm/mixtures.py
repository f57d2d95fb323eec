"""One state's Gaussian mixture, grown by splitting and fitted by expectation-maximization (EM)."""

import math
from dataclasses import dataclass

import numpy as np

_MAX_FRAMES = 6000
_MIN_FRAMES_PER_COMPONENT = 30
_EM_ITERATIONS = 4
_PRIOR_FRAMES = 10
"""The weight of the unit-variance prior, which stabilizes components with few frames."""
_MIN_VARIANCE = 0.05
_PADDING_LOG_WEIGHT = -1e4


@dataclass(frozen=True, eq=False)
class StateMixture:
    """A diagonal mixture. `means` and `variances` are (component_count, feature_count)."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def from_responsibilities(
        cls, frames: np.ndarray, responsibilities: np.ndarray
    ) -> "StateMixture":
        """Run the M step. `responsibilities` is (component_count, frame_count)."""
        counts = responsibilities.sum(axis=1, keepdims=True) + 1e-3
        means = responsibilities @ frames / counts
        scatter = responsibilities @ frames**2 - counts * means**2
        variances = (scatter + _PRIOR_FRAMES) / (counts + _PRIOR_FRAMES)
        return cls(counts[:, 0] / counts.sum(), means, np.maximum(variances, _MIN_VARIANCE))

    def score_components(self, frames: np.ndarray) -> np.ndarray:
        """Return weighted log densities up to a constant, shape (component_count, frame_count)."""
        precisions = 1 / self.variances
        constants = (np.log(precisions) - self.means**2 * precisions).sum(axis=1) / 2
        linear_terms = (self.means * precisions) @ frames.T - precisions / 2 @ (frames**2).T
        return linear_terms + (constants + np.log(self.weights))[:, None]

    def grow_components(self, frames: np.ndarray, max_count: int) -> "StateMixture":
        """Refit to `frames`, with as many components up to `max_count` as they can support."""
        frames = frames[:: math.ceil(len(frames) / _MAX_FRAMES)]
        count = min(max_count, len(frames) // _MIN_FRAMES_PER_COMPONENT)
        mixture = self._run_em(frames)
        while len(mixture.weights) < count:
            mixture = mixture._split_components(count - len(mixture.weights))._run_em(frames)
        return mixture

    def _run_em(self, frames: np.ndarray) -> "StateMixture":
        mixture = self
        for _ in range(_EM_ITERATIONS):
            scores = mixture.score_components(frames)
            weights = np.exp(np.maximum(scores - scores.max(axis=0), -30))
            mixture = StateMixture.from_responsibilities(frames, weights / weights.sum(axis=0))
        return mixture

    def _split_components(self, max_count: int) -> "StateMixture":
        heaviest = np.argsort(-self.weights)[:max_count]
        weights, offsets = self.weights.copy(), np.zeros_like(self.means)
        weights[heaviest] /= 2
        offsets[heaviest] = 0.2 * np.sqrt(self.variances[heaviest])
        return StateMixture(
            np.append(weights, weights[heaviest]),
            np.vstack([self.means + offsets, (self.means - offsets)[heaviest]]),
            np.vstack([self.variances, self.variances[heaviest]]),
        )


def stack_mixtures(mixtures: list[StateMixture]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return log weights, means and standard deviations, padded to equal component counts."""
    component_count = max(len(mixture.weights) for mixture in mixtures)
    shape = len(mixtures), component_count, mixtures[0].means.shape[1]
    log_weights = np.full(shape[:2], _PADDING_LOG_WEIGHT, np.float32)
    means, stds = np.zeros(shape, np.float32), np.ones(shape, np.float32)
    for state, mixture in enumerate(mixtures):
        components = slice(len(mixture.weights))
        log_weights[state, components] = np.log(mixture.weights)
        means[state, components] = mixture.means
        stds[state, components] = np.sqrt(mixture.variances)
    return log_weights, means, stds


def unstack_mixtures(
    log_weights: np.ndarray, means: np.ndarray, stds: np.ndarray
) -> list[StateMixture]:
    """Invert `stack_mixtures`, dropping the padding."""
    return [
        StateMixture(np.exp(log_weights[state, mask]), means[state, mask], stds[state, mask] ** 2)
        for state, mask in enumerate(log_weights > _PADDING_LOG_WEIGHT / 2)
    ]
