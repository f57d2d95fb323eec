"""Features of Whisper's encoder, which is the teacher for knowledge distillation."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from ...core.base.timing import SPEECH_RATE
from ..corpora.speech import SpeechRecording
from .precision import create_autocast

_COMPONENT_COUNT = 160
_MODEL_NAME, _LAYER_COUNT = "openai/whisper-small", 6
_WINDOW_SAMPLES, _HOP_SAMPLES = 30 * SPEECH_RATE, SPEECH_RATE // 50
_MAX_PENDING_RECORDINGS = 30


def cache_whisper_features(recordings: Sequence[SpeechRecording], directory: Path) -> None:
    """Write `<cache_key>.npy`, shape (frames at 50 Hz, 768), for each recording that lacks one."""
    directory.mkdir(parents=True, exist_ok=True)
    extractor = WhisperFeatureExtractor.from_pretrained(_MODEL_NAME)
    encoder = WhisperModel.from_pretrained(_MODEL_NAME).encoder.eval()
    encoder.layers = encoder.layers[:_LAYER_COUNT]
    encoder.add_module("layer_norm", torch.nn.Identity())
    uncached = [
        recording
        for recording in recordings
        if not (directory / f"{recording.cache_key}.npy").exists()
    ]
    for window in _pack_windows(uncached):
        samples = np.concatenate(list(window.values()))
        mel = extractor(samples, sampling_rate=SPEECH_RATE, return_tensors="pt").input_features
        with torch.inference_mode(), create_autocast():
            features = encoder(mel).last_hidden_state[0].half().numpy()
        boundaries = np.cumsum([len(part) // _HOP_SAMPLES for part in window.values()])
        for key, part in zip(window, np.split(features, boundaries), strict=False):
            np.save(directory / f"{key}.npy", part)


def reduce_whisper_features(
    recordings: Sequence[SpeechRecording], directory: Path
) -> dict[str, np.ndarray]:
    """Return cache key -> principal components of the cached features, (frames at 50 Hz, 160).

    Each speaker's mean is removed, and the mean variance of the components is 1.
    """

    def load_centred_features(group: Iterable[SpeechRecording]) -> dict[str, torch.Tensor]:
        keys = [recording.cache_key for recording in group]
        features = {
            key: torch.from_numpy(np.load(directory / f"{key}.npy")).float() for key in keys
        }
        mean = torch.cat(list(features.values())).mean(0)
        return {key: frames - mean for key, frames in features.items()}

    groups = [list(group) for _, group in groupby(recordings, lambda r: (r.corpus, r.speaker))]
    sample = [frames for group in groups for frames in load_centred_features(group[:3]).values()]
    variances, axes = torch.linalg.eigh(torch.cat(sample[::2]).T.cov())
    variances, axes = variances[-_COMPONENT_COUNT:], axes[:, -_COMPONENT_COUNT:]
    # Partial whitening keeps a few large components from dominating the loss.
    axes = axes / variances**0.25 / (variances**0.5).mean().sqrt()
    return {
        key: (frames @ axes).half().numpy()
        for group in groups
        for key, frames in load_centred_features(group).items()
    }


def _pack_windows(recordings: Sequence[SpeechRecording]) -> Iterator[dict[str, np.ndarray]]:
    """Yield cache key -> samples for groups that fill Whisper's fixed 30 s input window."""
    pending = {}
    for number, recording in enumerate(recordings, 1):
        samples = recording.read_audio().samples[:_WINDOW_SAMPLES]
        samples = samples * 0.5 / abs(samples).max()
        pending[recording.cache_key] = np.pad(samples, (0, -len(samples) % _HOP_SAMPLES))
        while len(pending) > (0 if number == len(recordings) else _MAX_PENDING_RECORDINGS):
            window, free_samples = {}, _WINDOW_SAMPLES
            for key in list(pending):
                if len(pending[key]) <= free_samples:
                    window[key] = pending.pop(key)
                    free_samples -= len(window[key])
            yield window
