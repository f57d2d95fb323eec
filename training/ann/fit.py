"""Fitting of an `ann` model to recordings with target tracks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from ...core.base.channels import CHANNELS, LIP_CLOSURE_THRESHOLD, MOVEMENT_CHANNELS
from ...core.base.errors import InputError
from ...core.base.track import Track
from ...core.estimation.ann import AnnEstimator, TimeDelayRnn
from ...core.estimation.model_files import ModelArrays
from ...core.features.cepstra import compute_cepstra
from ...core.features.voice_activity import detect_speech
from ..augmentation.degradation import simulate_telephone
from ..corpora.alignments import synthesize_target_track
from ..corpora.speech import SpeechRecording, list_training_recordings
from .backpropagation import train_rnn

AnnExample = tuple[np.ndarray, Track]
"""16 kHz samples and their target track, which may lack channels or have gaps of NaN."""

_CUTOFF_HZ = 12
_CLOSURE_DEPTH = 0.6
_QUANTILES = np.linspace(0, 1, 101)
_MAX_CALIBRATION_FRAMES, _CALIBRATION_BLOCK_FRAMES = 100_000, 500


@dataclass(frozen=True, eq=False)
class AnnDataset:
    """The concatenated cepstra, (frame_count, 13), and targets of all examples."""

    features: np.ndarray
    targets: Track

    @classmethod
    def from_examples(cls, examples: Iterable[AnnExample]) -> Self:
        """Compute the features of `examples`, and mask their targets outside speech."""
        features, targets = [], []
        for samples, track in examples:
            is_speech = detect_speech(samples)[: len(track), None]
            features.append(compute_cepstra(samples)[: len(is_speech)])
            # A network that is trained on pauses takes a held vowel for steady noise.
            values = track.to_array()[: len(is_speech)]
            targets.append(np.where(is_speech, values, np.nan).astype(np.float32))
        if not features:
            raise InputError("No recording is left to train on. Select more speakers.")
        return cls(np.vstack(features), Track.from_array(np.vstack(targets)))


def fit_shipped_ann(data_directory: Path, sex: str | None = None) -> ModelArrays:
    """Fit a model to the rule targets of all speakers, or of those whose `sex` is "m" or "f"."""
    recordings = list_training_recordings(data_directory)
    return fit_ann(
        generate_rule_examples(
            recording for recording in recordings if sex in (None, recording.sex)
        )
    )


def generate_rule_examples(recordings: Iterable[SpeechRecording]) -> Iterator[AnnExample]:
    """Yield each recording with its rule targets, every second one in the telephone band."""
    for index, recording in enumerate(recordings):
        audio = recording.read_audio()
        samples = simulate_telephone(audio.samples) if index % 2 else audio.samples
        yield samples, synthesize_target_track(recording, audio.frame_count)


def fit_ann(examples: Iterable[AnnExample]) -> ModelArrays:
    """Return the arrays of an improved model that is fitted to `examples`."""
    return fit_improved_model(AnnDataset.from_examples(examples)).to_arrays()


def fit_improved_model(dataset: AnnDataset) -> AnnEstimator:
    """Fit a model with the authors' three improvements: smoothing, expansion and two networks.

    The lip opening has its own network, whose closure targets are deepened because a squared error
    barely penalizes a missed closure. The amplitude expansion removes that depth again.
    """
    opening = dataset.targets["La"]
    deepened_opening = opening + _CLOSURE_DEPTH * (opening / LIP_CLOSURE_THRESHOLD).clip(-1, 0)
    targets = Track({**dataset.targets.channels, "La": deepened_opening})
    estimator = fit_baseline_model(replace(dataset, targets=targets), separate_channels=["La"])
    return add_amplitude_expansion(add_smoothing(estimator), dataset)


def fit_baseline_model(dataset: AnnDataset, separate_channels: Sequence[str] = ()) -> AnnEstimator:
    """Fit the paper's network to the channels with targets, and another to `separate_channels`."""
    features, targets = dataset.features, dataset.targets
    names = [name for name in MOVEMENT_CHANNELS if np.isfinite(targets[name]).any()]
    if not names:
        raise InputError("The recordings have no movement during speech to train on.")
    separate_group = [name for name in names if name in separate_channels]
    shared_group = [name for name in names if name not in separate_channels]
    mean, std = _compute_mean_and_std(features)
    standardized_features = (features - mean) / std
    networks = [
        _fit_network(standardized_features, targets.to_array(group))
        for group in (separate_group, shared_group)
        if group
    ]
    names = separate_group + shared_group
    identity = np.array([[(CHANNELS[name].low, CHANNELS[name].high)] * 2 for name in names])
    return AnnEstimator(names, mean, std, networks, cutoff_hz=0, expansion=identity)


def add_smoothing(estimator: AnnEstimator) -> AnnEstimator:
    """Return `estimator` with a 12 Hz low-pass filter on its outputs."""
    return replace(estimator, cutoff_hz=_CUTOFF_HZ)


def add_amplitude_expansion(estimator: AnnEstimator, dataset: AnnDataset) -> AnnEstimator:
    """Return `estimator` with a mapping from its output quantiles to the targets' quantiles."""
    frames = _select_calibration_frames(len(dataset.features))
    all_outputs = estimator.compute_outputs(dataset.features[frames])
    knots = []
    for name, outputs in zip(estimator.channels, all_outputs.T, strict=True):
        targets = dataset.targets[name]
        # The selected frames may miss all targets of a rarely measured coil.
        if (has_target := np.isfinite(targets[frames])).any():
            outputs, targets = outputs[has_target], targets[frames][has_target]
        knots.append([np.quantile(outputs, _QUANTILES), np.nanquantile(targets, _QUANTILES)])
    return replace(estimator, expansion=np.array(knots, np.float32))


def _fit_network(features: np.ndarray, targets: np.ndarray) -> TimeDelayRnn:
    """Train on standardized targets, so that channels weigh equally, then restore their units."""
    mean, std = _compute_mean_and_std(targets)
    network = train_rnn(features, (targets - mean) / std)
    return replace(
        network,
        hidden_output=network.hidden_output * std,
        input_output=network.input_output * std,
        output_bias=network.output_bias * std + mean,
    )


def _compute_mean_and_std(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, std = np.nanmean(values, 0, float), np.nanstd(values, 0, float) + 1e-6
    return mean.astype(np.float32), std.astype(np.float32)


def _select_calibration_frames(frame_count: int) -> np.ndarray:
    """Return the frame indices of evenly spaced five-second blocks."""
    stride = math.ceil(frame_count / _MAX_CALIBRATION_FRAMES)
    return np.flatnonzero(np.arange(frame_count) // _CALIBRATION_BLOCK_FRAMES % stride == 0)
