"""The `gmm` method (Li, Yang and Tao 2013), and its trajectory form (Toda, Black and Tokuda 2004).

A model stores the joint mixture: `weights`, `means` and `covariances` over the acoustic features
followed by the `channels`. In the trajectory form each half is followed by its deltas.
"""

from dataclasses import dataclass

import numpy as np

from ..base.channels import CHANNELS
from ..base.track import Track
from ..features.lsp import LPC_ORDER, compute_lsp_features
from ..features.smoothing import apply_low_pass
from ..features.voice_activity import detect_speech
from .mlpg import append_deltas, generate_mlpg_trajectory
from .model_files import ModelArrays
from .rest_pose import blend_to_rest_pose

_TONGUE_HEIGHT_CHANNELS = ("TT_y", "TB_y", "TD_y")


@dataclass(frozen=True, eq=False)
class GmmEstimator:
    """The joint mixture, conditioned on x: the centred acoustic features with a 1 appended."""

    channels: tuple[str, ...]
    uses_trajectory: bool
    acoustic_mean: np.ndarray
    """(feature_count,). Subtracting it makes single precision sufficient."""
    log_density_forms: np.ndarray
    """(mixture_count, len(x), len(x)): log(w N(x)) is this quadratic form of x."""
    regressions: np.ndarray
    """(mixture_count, output_count, len(x)): equation 3 is this matrix times x."""
    precisions: np.ndarray
    """(mixture_count, output_count): the reciprocal of each output's conditional variance."""

    def estimate(self, samples: np.ndarray, language: str | None) -> Track:
        """Return the movement in 16 kHz `samples`. This method does not use `language`."""
        return self.estimate_from_features(compute_lsp_features(samples), detect_speech(samples))

    def estimate_from_features(self, acoustics: np.ndarray, speech: np.ndarray) -> Track:
        """Return the movement for `acoustics`, (frame_count, feature_count).

        Frames where the mask `speech` is False ease to the rest pose.
        """
        if self.uses_trajectory:
            values = self._generate_trajectory(acoustics)
        else:
            values = self.compute_conditional_mean(acoustics)
        values = apply_low_pass(blend_to_rest_pose(values, self.channels, speech))
        minima = [CHANNELS[name].low for name in self.channels]
        # Section 6.2: a height above 0 would put the tongue through the palate.
        maxima = [
            0 if name in _TONGUE_HEIGHT_CHANNELS else CHANNELS[name].high for name in self.channels
        ]
        return Track.from_array(values.clip(minima, maxima), self.channels)

    def compute_conditional_mean(self, acoustics: np.ndarray) -> np.ndarray:
        """Return the expected articulation, (frame_count, output_count) (equations 1 to 3)."""
        x = self._augment_features(acoustics)
        return _mix_regressions(self._compute_responsibilities(x), self.regressions, x)

    def _generate_trajectory(self, acoustics: np.ndarray) -> np.ndarray:
        """Return the most likely (frame_count, channel_count), given both values and deltas."""
        x = self._augment_features(append_deltas(acoustics))
        responsibilities = self._compute_responsibilities(x)
        precisions = responsibilities @ self.precisions
        weighted_regressions = self.regressions * self.precisions[..., None]
        means = _mix_regressions(responsibilities, weighted_regressions, x) / precisions
        return generate_mlpg_trajectory(means, precisions)

    def _augment_features(self, acoustics: np.ndarray) -> np.ndarray:
        return np.pad(acoustics - self.acoustic_mean, ((0, 0), (0, 1)), constant_values=1)

    def _compute_responsibilities(self, x: np.ndarray) -> np.ndarray:
        """Return each mixture's posterior, (frame_count, mixture_count) (equation 2)."""
        products = np.einsum("ta,tb->tab", x, x).reshape(len(x), -1)
        log_densities = products @ self.log_density_forms.reshape(len(self.regressions), -1).T
        log_densities -= log_densities.max(axis=1, keepdims=True)
        # The floor avoids subnormal numbers, which are very slow to multiply.
        densities = np.exp(np.maximum(log_densities, -30))
        return densities / densities.sum(axis=1, keepdims=True)


def _mix_regressions(weights: np.ndarray, regressions: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Evaluate equation 1. The regressions are mixed first, in one matrix product."""
    mixed = weights @ regressions.reshape(len(regressions), -1)
    return np.einsum("tca,ta->tc", mixed.reshape(len(x), *regressions.shape[1:]), x)


def load_gmm_estimator(arrays: ModelArrays) -> GmmEstimator:
    """Condition the joint mixture of a `gmm` model. Raise `ValueError` if it is invalid."""
    channels, uses_trajectory = tuple(map(str, arrays["channels"])), bool(arrays["trajectory"])
    weights, means, covariances = (
        arrays[name].astype(float) for name in ("weights", "means", "covariances")
    )
    input_count = (1 + uses_trajectory) * (LPC_ORDER + 1)
    size = input_count + (1 + uses_trajectory) * len(channels)
    shapes = (weights.shape, means.shape, covariances.shape)
    if shapes != ((len(weights),), (len(weights), size), (len(weights), size, size)):
        raise ValueError(f"`weights`, `means` and `covariances` have inconsistent shapes {shapes}")
    if not (channels and set(channels) <= CHANNELS.keys() and weights.min() > 0):
        raise ValueError("`channels` must be known names and `weights` must be positive")
    if not np.isfinite(weights.sum() + means.sum() + np.linalg.cholesky(covariances).sum()):
        raise ValueError("`weights`, `means` and `covariances` must be finite")

    x, y = slice(input_count), slice(input_count, None)
    acoustic_mean = weights @ means[:, x]
    # `to_deviation` maps the augmented features to their deviation from each mixture's mean.
    identities = np.broadcast_to(np.eye(input_count), covariances[:, x, x].shape)
    to_deviation = np.dstack([identities, acoustic_mean - means[:, x]])
    to_scaled_deviation = np.linalg.solve(covariances[:, x, x], to_deviation)
    forms = -0.5 * to_deviation.swapaxes(1, 2) @ to_scaled_deviation
    forms[:, -1, -1] += np.log(weights) - 0.5 * np.linalg.slogdet(covariances[:, x, x])[1]
    regressions = covariances[:, y, x] @ to_scaled_deviation
    regressions[..., -1] += means[:, y]
    conditional_covariances = covariances[:, y, y] - regressions[..., :-1] @ covariances[:, x, y]
    precisions = 1 / np.einsum("mcc->mc", conditional_covariances)
    parameters = (acoustic_mean, forms, regressions, precisions)
    return GmmEstimator(channels, uses_trajectory, *(x.astype(np.float32) for x in parameters))
