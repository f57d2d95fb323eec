"""Fitting of the shipped speaker-independent GMM, to rule targets and no measured movement."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...core.audio.buffer import Audio
from ...core.base.channels import MOVEMENT_CHANNELS
from ...core.base.track import Track
from ...core.estimation.gmm import load_gmm_estimator
from ...core.estimation.model_files import ModelArrays
from ..augmentation.degradation import add_white_noise, perturb_speed, simulate_telephone
from ..corpora.alignments import load_alignment, synthesize_target_track
from ..corpora.speech import LEARNER_CORPUS, SYLLABLE_CORPUS, SpeechRecording, read_manifest
from .fit import GmmExample, fit_gmm
from .narrowband import add_narrowband_components

_MIXTURE_COUNT = 32
_REGULARIZATION = 0.4
"""Broad components ignore the fine spectral detail that differs between speakers."""
_CORPUS_MINUTES = {"librispeech": 18, LEARNER_CORPUS: 6, "commonvoice-zh": 28, SYLLABLE_CORPUS: 12}
_RARE_VOWEL_REPEATS = 6
_NARROWBAND_RECORDINGS_PER_CORPUS = 60
_TARGET_STD_FRACTIONS = np.array([0.75 if name[0] == "T" else 0.9 for name in MOVEMENT_CHANNELS])
"""Lower for the tongue, which would otherwise touch the palate in a held i."""


def fit_shipped_gmm(data_directory: Path) -> ModelArrays:
    """Fit the shipped model to the speech corpora in `data_directory`."""
    examples = list(_generate_examples(data_directory))
    model = fit_gmm(examples, MOVEMENT_CHANNELS, _MIXTURE_COUNT, regularization=_REGULARIZATION)
    model = _restore_variance(model, examples[::5])
    return add_narrowband_components(model, _read_narrowband_sample(data_directory))


def _read_narrowband_sample(data_directory: Path) -> Iterator[Audio]:
    for corpus in _CORPUS_MINUTES:
        recordings = read_manifest(data_directory, corpus, "train")
        stride = len(recordings) // _NARROWBAND_RECORDINGS_PER_CORPUS
        yield from (recording.read_audio() for recording in recordings[::stride])


def _generate_examples(data_directory: Path) -> Iterator[GmmExample]:
    rng = np.random.default_rng(0)
    for corpus, minutes in _CORPUS_MINUTES.items():
        recordings = read_manifest(data_directory, corpus, "train")
        fraction = (
            minutes * 60 / sum(float(recording.columns["seconds"]) for recording in recordings)
        )
        for recording in recordings:
            count = _RARE_VOWEL_REPEATS if _has_rare_vowel(recording) else rng.random() < fraction
            for _ in range(count):
                yield _create_augmented_example(recording, rng)


def _has_rare_vowel(recording: SpeechRecording) -> bool:
    """Return True for a syllable with ü, which would otherwise share its component with i."""
    is_syllable = recording.corpus == SYLLABLE_CORPUS
    return is_syllable and any(phone.text == "y" for phone in load_alignment(recording))


def _create_augmented_example(recording: SpeechRecording, rng: np.random.Generator) -> GmmExample:
    audio = recording.read_audio()
    target = synthesize_target_track(recording, audio.frame_count)
    speed = round(rng.triangular(0.88, 1, 1.25), 2)
    audio = perturb_speed(audio.samples, speed)
    frames = np.minimum(np.arange(audio.frame_count) * speed + 0.5, len(target) - 1).astype(int)
    samples, random_value = audio.samples, rng.random()
    if random_value < 0.1:
        samples = simulate_telephone(samples)
    elif random_value < 0.25:
        samples = add_white_noise(samples, rng.uniform(15, 35))
    target = Track({name: target[name][frames] for name in MOVEMENT_CHANNELS})
    return GmmExample.from_samples(samples, target)


def _restore_variance(model: ModelArrays, examples: Sequence[GmmExample]) -> ModelArrays:
    """Scale each channel about its mean, because a conditional mean shrinks toward the mean."""
    estimator = load_gmm_estimator(model)
    estimates = [estimator.estimate_from_features(e.acoustics, e.is_speech) for e in examples]
    is_speech = np.concatenate([example.is_speech for example in examples])
    target_std, estimate_std = (
        np.nanstd(np.vstack([track.to_array(MOVEMENT_CHANNELS) for track in tracks])[is_speech], 0)
        for tracks in ([example.target for example in examples], estimates)
    )
    scale = np.ones(model["means"].shape[1])
    channel_scale = _TARGET_STD_FRACTIONS * target_std / estimate_std
    scale[-len(MOVEMENT_CHANNELS) :] = np.clip(channel_scale, 1, 1.8)
    mean = model["weights"] @ model["means"]
    return {
        **model,
        "means": (mean + scale * (model["means"] - mean)).astype(np.float32),
        "covariances": (model["covariances"] * np.outer(scale, scale)).astype(np.float32),
    }
