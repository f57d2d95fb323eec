"""The `net` method, the default: one network predicts smooth channels and phone probabilities.

The smooth channels follow the actual pronunciation but never quite close the lips. So where the
network is confident of a consonant, its constriction is blended toward the rule-based target.
"""

from dataclasses import dataclass

import numpy as np

from ..base.channels import CHANNELS, LIP_CLOSURE_THRESHOLD, MOVEMENT_CHANNELS
from ..base.timing import frames_to_seconds
from ..base.track import Label, Track
from ..features.framing import get_context_windows
from ..features.log_mel import compute_log_mel, compute_mel_power, compute_reference_level_db
from ..features.pitch import estimate_pitch
from ..features.smoothing import apply_low_pass
from ..phonetics.inventory import Phone, find_phone
from ..phonetics.synthesis import synthesize_track
from .model_files import ModelArrays
from .network import ConvolutionalNetwork
from .rule_blending import compute_rule_weights
from .viterbi import decode_phone_loop, run_length_encode

_MIN_PHONE_FRAMES = 3
_PHONE_INSERTION_PENALTY = 2.0
_PRIOR_WEIGHT = 0.3
"""The fraction of the log prior that decoding subtracts, which favours rare phones."""
_SMOOTHING_CUTOFF_HZ = 9
_BACKGROUND_DB = 35
"""Audio that is this far below the surrounding speech is a pause, whatever its spectrum."""
_MIN_OPEN_LIP_APERTURE = LIP_CLOSURE_THRESHOLD + 0.02

_LIP_APERTURE_INDEX = MOVEMENT_CHANNELS.index("La")
_CHANNEL_MINIMA = np.array([CHANNELS[name].low for name in MOVEMENT_CHANNELS], np.float32)
_CHANNEL_MAXIMA = np.array([CHANNELS[name].high for name in MOVEMENT_CHANNELS], np.float32)


@dataclass(frozen=True)
class CnnEstimator:
    """The convolutional network, with the tables that describe its phone classes."""

    network: ConvolutionalNetwork
    languages: np.ndarray
    """(class_count,): the language of each class. Class 0 is the pause, whose language is ""."""
    symbols: np.ndarray
    log_priors: np.ndarray
    language_weights: np.ndarray
    """A linear map from `compute_language_features` to the languages in alphabetical order."""

    def estimate(self, samples: np.ndarray, language: str | None) -> Track:
        """Return the movement, pitch and phones in 16 kHz `samples`."""
        unnormalized, predicted = self.run_network(samples)
        language = language or self.identify_language(unnormalized)
        classes = np.flatnonzero(np.isin(self.languages, ["", language]))
        phones = [find_phone(symbol, language) for symbol in self.symbols[classes[1:]].tolist()]
        posteriors = unnormalized[:, classes] / unnormalized[:, classes].sum(axis=1, keepdims=True)
        scores = np.log(posteriors) - _PRIOR_WEIGHT * self.log_priors[classes]
        state_scores = np.broadcast_to(scores[..., None], (*scores.shape, _MIN_PHONE_FRAMES))
        path = decode_phone_loop(state_scores, _PHONE_INSERTION_PENALTY)
        labels = _create_labels(path, posteriors, phones)
        targets = synthesize_track(labels, len(path), language).to_array(MOVEMENT_CHANNELS)
        lip_aperture = predicted[:, _LIP_APERTURE_INDEX]
        np.maximum(lip_aperture, _MIN_OPEN_LIP_APERTURE, out=lip_aperture)
        rule_weights = compute_rule_weights(path, posteriors, phones, MOVEMENT_CHANNELS)
        values = predicted + rule_weights * (targets - predicted)
        values = values.clip(_CHANNEL_MINIMA, _CHANNEL_MAXIMA)
        channels = dict(zip(MOVEMENT_CHANNELS, np.ascontiguousarray(values.T), strict=True))
        channels["voicing"] *= path > 0
        channels["airflow"] *= path > 0
        channels["pitch"] = np.where(channels["voicing"] > 0.5, estimate_pitch(samples), 0)
        return Track(channels, labels, language=language if labels else None)

    def run_network(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return unnormalized class probabilities and smooth channels for 16 kHz `samples`.

        They are (frame_count, class_count) and (frame_count, len(MOVEMENT_CHANNELS)). The
        probabilities are comparable only among one language's phones and the pause.
        """
        mel_power = compute_mel_power(samples)
        frame_count = len(mel_power)
        hidden = self.network.compute_hidden(compute_log_mel(mel_power))
        logits = self.network.compute_output("phones", hidden, frame_count)
        level_db = compute_reference_level_db(mel_power)
        peak_db = get_context_windows(level_db[::10], 10, 10).max(axis=1).repeat(10)[:frame_count]
        pause_bias = (peak_db - level_db - _BACKGROUND_DB).clip(0, 15)
        logits[:, 0] += np.where(level_db < -150, 30, pause_bias)
        channels = self.network.compute_output("channels", hidden, frame_count)
        return exponentiate_logits(logits), apply_low_pass(channels, _SMOOTHING_CUTOFF_HZ)

    def identify_language(self, unnormalized: np.ndarray) -> str:
        """Return the most likely language for the probabilities that `run_network` gave."""
        features = compute_language_features(unnormalized[::2], self.languages)
        return np.unique(self.languages[1:])[(features @ self.language_weights).argmax()].item()


def exponentiate_logits(logits: np.ndarray) -> np.ndarray:
    """Convert `logits`, (frame_count, class_count), to probabilities with a maximum of 1."""
    return np.exp((logits - logits.max(axis=1, keepdims=True)).clip(-30))


def normalize_per_language(
    unnormalized: np.ndarray, languages: np.ndarray, pause_language: str
) -> np.ndarray:
    """Return each class's posterior given its own language, (frame_count, class_count).

    `languages` has the language of each class. The pause is normalized within `pause_language`.
    """
    class_languages = np.where(languages == "", pause_language, languages)
    codes, code_indices = np.unique(class_languages, return_inverse=True)
    membership = (languages[:, None] == codes) | (languages[:, None] == "")
    return unnormalized / (unnormalized @ membership.astype(np.float32))[:, code_indices]


def compute_language_features(unnormalized: np.ndarray, languages: np.ndarray) -> np.ndarray:
    """Return the mean square root and the mean square of each phone's posterior, and a 1.

    These describe how often and how clearly each phone occurs, and not the voice or the room.
    """
    posteriors = normalize_per_language(unnormalized, languages, languages[1])
    speech, phones = 1 - posteriors[:, 0], posteriors[:, 1:]
    means = speech @ np.hstack([np.sqrt(phones), phones**2]) / (speech.sum() + 1e-6)
    return np.append(means, np.float32(1))


def _create_labels(
    path: np.ndarray, posteriors: np.ndarray, phones: list[Phone]
) -> tuple[Label, ...]:
    """Return a label for each phone in `path`, with its mean posterior as the confidence."""
    sums = np.append(0, np.cumsum(posteriors[np.arange(len(path)), path], dtype=float)).tolist()
    return tuple(
        Label(
            phones[class_index - 1].symbol,
            frames_to_seconds(start),
            frames_to_seconds(stop),
            min((sums[stop] - sums[start]) / (stop - start), 1),
        )
        for class_index, start, stop in run_length_encode(path)
        if class_index
    )


def load_cnn_estimator(arrays: ModelArrays) -> CnnEstimator:
    """Build the estimator from the arrays of a `net` model."""
    weights = {
        name: np.ascontiguousarray(array, np.float32)
        for name, array in arrays.items()
        if "." in name
    }
    table_names = ("languages", "symbols", "log_priors", "language_weights")
    return CnnEstimator(ConvolutionalNetwork(weights), *(arrays[name] for name in table_names))
