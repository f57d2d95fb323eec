"""The `hmm` method: phone recognition by hidden Markov models, then synthesis by rule.

It follows Öhman and Salvi (1999).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..base.channels import MOVEMENT_CHANNELS
from ..base.timing import frames_to_seconds
from ..base.track import Label, Track
from ..features.cepstra import append_dynamics, compute_cepstra
from ..features.framing import get_context_windows
from ..features.pitch import estimate_pitch
from ..features.voice_activity import detect_speech
from ..phonetics.synthesis import synthesize_track
from .chunking import count_sample_frames
from .model_files import ModelArrays
from .viterbi import ArcTransitions, find_best_path, run_length_encode

PAUSE = ""
_CONTEXT_STRIDE_FRAMES = 3
_FORBIDDEN_STATE_PENALTY = 1000.0
_MIN_VOICED_LOG_ENERGY = -2.3
"""10 dB below the local peak."""
_BATCH_FRAMES = 64


def compute_observations(cepstra: np.ndarray) -> np.ndarray:
    """Stack `cepstra` and their dynamics at -30, 0 and 30 ms: (n, 13) -> (n, 3 x 39)."""
    stride = _CONTEXT_STRIDE_FRAMES
    windows = get_context_windows(append_dynamics(cepstra), stride, stride)
    return windows[..., ::stride].reshape(len(cepstra), -1)


def expand_quadratic(features: np.ndarray) -> np.ndarray:
    """Return x, x² and 1 for each row x of `features`. A Gaussian log density is linear in them."""
    return np.hstack([features, features**2, np.ones_like(features[:, :1])])


class DiagonalMixtures:
    """One mixture of Gaussians with diagonal covariance for each state.

    `log_weights` is (state_count, component_count); `means` and `deviations` have a third axis of
    features.
    """

    def __init__(self, log_weights: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> None:
        means, precisions = means.astype(np.float32), 1 / deviations.astype(np.float32) ** 2
        constants = log_weights + (np.log(precisions) - means**2 * precisions).sum(axis=2) / 2
        self.factors = np.dstack([means * precisions, -precisions / 2, constants]).T.copy()
        """The coefficients of `expand_quadratic`: (term_count, component_count, state_count)."""

    @classmethod
    def from_arrays(cls, arrays: ModelArrays, prefix: str) -> Self:
        """Read the mixtures from the `arrays` whose names start with `prefix`."""
        return cls(*(arrays[f"{prefix}.{name}"] for name in ("log_weights", "means", "deviations")))

    def compute_log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        """Return (frame_count, state_count). The best component approximates each mixture's sum."""
        term_count, *shape = self.factors.shape
        boundaries = range(_BATCH_FRAMES, len(features), _BATCH_FRAMES)
        batches = np.split(expand_quadratic(features), boundaries)
        factors = self.factors.reshape(term_count, -1)
        return np.vstack([(batch @ factors).reshape(-1, *shape).max(axis=1) for batch in batches])


@dataclass(frozen=True, eq=False)
class UnitLoop:
    """The decoding graph of one language, in which any unit may follow any other."""

    symbols: np.ndarray
    """(unit_count,): a phone, a viseme or `PAUSE`."""
    node_units: np.ndarray
    """(node_count,): the index of each node's unit."""
    node_states: np.ndarray
    """(node_count,): the index of each node's emission mixture."""
    transitions: ArcTransitions
    mixtures: DiagonalMixtures

    @classmethod
    def from_arrays(cls, arrays: ModelArrays, prefix: str) -> Self:
        """Read the graph from the `arrays` whose names start with `prefix`."""
        return cls(
            *(arrays[f"{prefix}.{name}"] for name in ("symbols", "node_units", "node_states")),
            transitions=ArcTransitions(arrays[f"{prefix}.arcs"], arrays[f"{prefix}.arc_weights"]),
            mixtures=DiagonalMixtures.from_arrays(arrays, prefix),
        )

    def decode_units(
        self, features: np.ndarray, is_speech: np.ndarray, is_voiced: np.ndarray
    ) -> list[Label]:
        """Return the most likely units for `features`, without the pauses.

        Frames outside the mask `is_speech` must be pauses, and those in `is_voiced` must not.
        """
        scores = self.mixtures.compute_log_likelihoods(features).take(self.node_states, axis=1)
        is_phone = self.symbols != PAUSE
        is_phone_node = is_phone[self.node_units]
        scores[~is_speech] -= _FORBIDDEN_STATE_PENALTY * is_phone_node.astype(np.float32)
        scores[np.ix_(is_voiced, ~is_phone_node)] -= _FORBIDDEN_STATE_PENALTY
        units = self.node_units[find_best_path(scores, self.transitions)]
        return [
            Label(str(self.symbols[unit]), frames_to_seconds(start), frames_to_seconds(stop))
            for unit, start, stop in run_length_encode(units)
            if is_phone[unit]
        ]


@dataclass(frozen=True, eq=False)
class HmmEstimator:
    """A phone recognizer for each language, and a language classifier."""

    transform: np.ndarray
    """(observation_count, feature_count): a projection onto the axes of the Gaussians."""
    loops: Mapping[str, UnitLoop]
    language_mixtures: Mapping[str, DiagonalMixtures]
    """A small acoustic model for each language, used only to identify the language."""

    def recognize(self, samples: np.ndarray, language: str | None) -> tuple[list[Label], str]:
        """Return the units that are recognized in 16 kHz `samples`, and their language."""
        cepstra, is_speech = compute_cepstra(samples), detect_speech(samples)
        features = compute_observations(cepstra) @ self.transform
        # The features have no absolute level, so a sustained vowel can resemble stationary noise.
        is_loud = cepstra[:, -1] > _MIN_VOICED_LOG_ENERGY
        is_voiced = is_speech & is_loud & (estimate_pitch(samples) > 0)
        if language is None or language not in self.loops:
            language = self._identify_language(features[is_speech][::_CONTEXT_STRIDE_FRAMES])
        return self.loops[language].decode_units(features, is_speech, is_voiced), language

    def estimate(self, samples: np.ndarray, language: str | None) -> Track:
        """Return the movement that the rules give for the phones in 16 kHz `samples`."""
        phones, language = self.recognize(samples, language)
        track = synthesize_track(phones, count_sample_frames(samples), language)
        channels = {name: track[name] for name in MOVEMENT_CHANNELS}
        return Track(channels, track.phones, language=language if phones else None)

    def _identify_language(self, features: np.ndarray) -> str:
        def score_language(code: str) -> float:
            return self.language_mixtures[code].compute_log_likelihoods(features).max(axis=1).sum()

        return max(self.language_mixtures, key=score_language)


def load_hmm_estimator(arrays: ModelArrays, units: str = "triphones") -> HmmEstimator:
    """Build the estimator from the arrays of an `hmm` model.

    `units` may also be "monophones" or "visemes", which the paper compares with triphones.
    """
    codes = arrays["languages"].tolist()
    return HmmEstimator(
        arrays["transform"],
        {code: UnitLoop.from_arrays(arrays, f"{code}.{units}") for code in codes},
        {code: DiagonalMixtures.from_arrays(arrays, f"{code}.sounds") for code in codes},
    )
