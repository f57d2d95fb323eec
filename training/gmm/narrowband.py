"""Extra components for low sample rates, where the empty top band shifts every spectral line.

They are fitted to the wideband model's estimates for the same speech.
"""

from collections.abc import Iterable

import numpy as np

from ...core.audio.buffer import Audio
from ...core.base.timing import SPEECH_RATE
from ...core.base.track import Track
from ...core.estimation.gmm import load_gmm_estimator
from ...core.estimation.model_files import ModelArrays
from ...core.features.lsp import compute_lsp_features
from ...core.features.voice_activity import detect_speech
from .fit import GmmExample, fit_gmm

_MIXTURE_COUNTS_BY_RATE_HZ = {8000: 8, 11025: 6}
_REGULARIZATION = 0.05
_PRIOR_WEIGHT = 0.05
"""Small, so that these components dominate only where the wideband ones fit badly."""


def add_narrowband_components(model: ModelArrays, recordings: Iterable[Audio]) -> ModelArrays:
    """Return `model` with components for 8 and 11.025 kHz copies of the 16 kHz `recordings`."""
    estimator = load_gmm_estimator(model)
    examples: dict[int, list[GmmExample]] = {rate_hz: [] for rate_hz in _MIXTURE_COUNTS_BY_RATE_HZ}
    for audio in recordings:
        estimate = estimator.compute_conditional_mean(compute_lsp_features(audio.samples))
        target = Track.from_array(estimate, estimator.channels)
        is_speech = detect_speech(audio.samples)
        for rate_hz in examples:
            samples = audio.resampled(rate_hz).resampled(SPEECH_RATE).samples[: len(audio.samples)]
            examples[rate_hz].append(GmmExample(compute_lsp_features(samples), is_speech, target))
    parts = [model]
    for rate_hz, count in _MIXTURE_COUNTS_BY_RATE_HZ.items():
        part = fit_gmm(examples[rate_hz], estimator.channels, count, regularization=_REGULARIZATION)
        parts.append({**part, "weights": _PRIOR_WEIGHT * part["weights"]})
    merged = {
        name: np.concatenate([part[name] for part in parts], dtype="f4")
        for name in ("weights", "means", "covariances")
    }
    return {**model, **merged, "weights": merged["weights"] / merged["weights"].sum()}
