"""Training of the shipped network from the speech corpora."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from rich.progress import track

from ...core.base.errors import InputError
from ...core.estimation.model_files import ModelArrays
from ...core.estimation.net import load_cnn_estimator
from ..augmentation.excerpts import SourceRecording
from ..corpora import gcin
from ..corpora.alignments import CACHE_DIRECTORY, load_alignment
from ..corpora.speech import TRAINING_CORPORA, SpeechRecording, list_training_recordings
from .batches import PHONE_CLASSES, BatchSampler
from .bootstrap import align_corpora
from .language_classifier import fit_language_weights
from .teacher import cache_whisper_features, reduce_whisper_features
from .trainer import CnnTrainer, get_learning_rate_factor

_STEP_COUNT = 35_000
_LOGIT_OFFSETS = {
    "en": {"ɛ": 0.8, "θ": 1.0, "v": 0.8},
    "zh": {"ts": 1.2, "ʈʂ": 0.6, "tɕ": 0.6},
}
"""Added to the logits of the phones that the network often misses."""


def fit_shipped_net(data_directory: Path) -> ModelArrays:
    """Train the network, and cache the alignments that the other methods are trained on."""
    if not gcin.DIRECTORY.is_dir():
        raise InputError("Training net needs Debian's gcin-voice package. Install it.")
    recordings = list_training_recordings(data_directory)
    recordings += gcin.list_syllables(gcin.TRAINING_SPEAKER)
    cache_whisper_features(recordings, CACHE_DIRECTORY / "whisper")
    teacher_features = reduce_whisper_features(recordings, CACHE_DIRECTORY / "whisper")
    align_corpora(recordings, teacher_features)
    sampler = _create_batch_sampler(recordings, teacher_features)
    trainer = CnnTrainer(sampler)
    for step in track(range(_STEP_COUNT), "Training"):
        trainer.run_step(get_learning_rate_factor(step / _STEP_COUNT))
    return _calibrate_model(trainer.export_model(), sampler)


def _calibrate_model(model: ModelArrays, sampler: BatchSampler) -> ModelArrays:
    offsets = [_LOGIT_OFFSETS.get(code, {}).get(symbol, 0) for code, symbol in PHONE_CLASSES]
    bias = model["phones.bias"] + np.tile(offsets, 2).astype(np.float16)
    model = {**model, "phones.bias": bias, "language_weights": np.zeros(0)}
    return model | {"language_weights": fit_language_weights(load_cnn_estimator(model), sampler)}


def _create_batch_sampler(
    recordings: Sequence[SpeechRecording], teacher_features: Mapping[str, np.ndarray]
) -> BatchSampler:
    corpora = {
        corpus: [
            SourceRecording.from_recording(recording, teacher_features[recording.cache_key])
            for recording in recordings
            if recording.corpus == corpus and load_alignment(recording)
        ]
        for corpus in (*TRAINING_CORPORA, gcin.CORPUS)
    }
    return BatchSampler(corpora)
