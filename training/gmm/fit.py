"""Fitting of the joint acoustic and articulatory mixture (Li et al. 2013, section 5)."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from ...core.base.errors import InputError
from ...core.base.timing import frames_to_seconds
from ...core.base.track import Track
from ...core.estimation.mlpg import append_deltas
from ...core.estimation.model_files import ModelArrays
from ...core.features.lsp import compute_lsp_features
from ...core.features.voice_activity import detect_speech
from ..config import TrainingConfig
from ..corpora.ema import EmaUtterance, list_measured_channels, list_speakers
from ..corpora.normalization import create_training_examples

PAPER_MIXTURE_COUNT = 8

_MIN_SUBSAMPLE_FRAMES, _MAX_SUBSAMPLE_FRAMES = 20_000, 120_000
_MAX_EM_ITERATIONS = 25


@dataclass(frozen=True, eq=False)
class GmmExample:
    """One recording's features and target, computed once for many fits."""

    acoustics: np.ndarray
    """(frame_count, feature_count)"""
    is_speech: np.ndarray
    """(frame_count,)"""
    target: Track

    @classmethod
    def from_samples(cls, samples: np.ndarray, target: Track) -> Self:
        """Compute the features of 16 kHz `samples`."""
        return cls(compute_lsp_features(samples), detect_speech(samples), target)


def fit_gmm(
    examples: Sequence[GmmExample],
    channels: Sequence[str],
    mixture_count: int = PAPER_MIXTURE_COUNT,
    trajectory: bool = False,
    regularization: float = 0.05,
) -> ModelArrays:
    """Fit a model to the speech frames that have all `channels`.

    `regularization` is the fraction of each feature's variance that is added to every component.
    """
    frames = np.concatenate(
        [_get_joint_frames(example, channels, trajectory) for example in examples]
    )
    min_frame_count = mixture_count * frames.shape[1]
    if len(frames) < min_frame_count:
        raise InputError(
            "{count} mixtures need {required:.1f} s of speech with every coil, and there are "
            "{available:.1f} s. Add recordings or use fewer mixtures.",
            count=mixture_count,
            required=frames_to_seconds(min_frame_count),
            available=frames_to_seconds(len(frames)),
        )
    # Adjacent frames are highly correlated, so half of a large corpus fits as well as all of it.
    subsample_size = np.clip(len(frames) // 2, _MIN_SUBSAMPLE_FRAMES, _MAX_SUBSAMPLE_FRAMES)
    frames = frames[np.random.default_rng(0).permutation(len(frames))[:subsample_size]]
    mean, std = frames.mean(axis=0), frames.std(axis=0) + 1e-6
    mixture = GaussianMixture(
        mixture_count,
        reg_covar=regularization,
        max_iter=_MAX_EM_ITERATIONS,
        tol=0.01,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit((frames - mean) / std)
    return {
        "channels": np.array(channels),
        "trajectory": np.array(trajectory),
        "weights": np.asarray(mixture.weights_),
        "means": np.asarray(mixture.means_) * std + mean,
        "covariances": np.asarray(mixture.covariances_) * np.outer(std, std),
    }


def fit_gmm_to_ema(utterances: Sequence[EmaUtterance], config: TrainingConfig) -> ModelArrays:
    """Fit a model to the normalized tracks of `utterances`."""
    return fit_gmm(
        [GmmExample.from_samples(*example) for example in create_training_examples(utterances)],
        select_common_channels(utterances),
        config.mixture_count or PAPER_MIXTURE_COUNT,
        config.trajectory,
        select_covariance_regularization(utterances),
    )


def select_common_channels(utterances: Sequence[EmaUtterance]) -> list[str]:
    """Return the channels of most utterances. A joint mixture can use only complete frames."""
    counts = Counter(name for utterance in utterances for name in utterance.track.channels)
    threshold = max(counts.values()) / 2
    return [name for name in list_measured_channels(utterances) if counts[name] > threshold]


def select_covariance_regularization(utterances: Sequence[EmaUtterance]) -> float:
    """Return a large value for several speakers, which generalizes, and a small value for one."""
    return 0.3 if len(list_speakers(utterances)) > 1 else 0.05


def _get_joint_frames(example: GmmExample, channels: Sequence[str], trajectory: bool) -> np.ndarray:
    parts = [example.acoustics, example.target.to_array(channels)]
    frames = np.hstack([append_deltas(part) if trajectory else part for part in parts], dtype="f4")
    return frames[example.is_speech & np.isfinite(frames).all(axis=1)]
