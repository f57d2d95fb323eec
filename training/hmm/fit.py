"""Fitting of one model file with triphone, monophone and viseme HMMs for each language."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.base.track import Label
from ...core.estimation.hmm import compute_observations
from ...core.estimation.model_files import ModelArrays
from ...core.features.cepstra import compute_cepstra
from ..augmentation.degradation import perturb_speed, simulate_telephone
from ..corpora.alignments import load_alignment
from ..corpora.speech import SpeechRecording, list_training_recordings
from .decoding_graph import build_decoding_graph, export_mixtures
from .discriminative import train_discriminatively
from .models import fit_monophones, fit_triphones, fit_visemes
from .segments import AlignedSegments
from .transform import fit_feature_transform

HmmExample = tuple[np.ndarray, Sequence[Label]]
"""16 kHz samples, or their cepstra, with the aligned phones."""

# These were tuned on speakers held out of the training split.
_CLOSURE_BONUS = 4.0
_TRIPHONE_EPOCHS, _OTHER_EPOCHS = 0.6, 0.12
_SPEED_RANGES = ((1, 1), (0.88, 1.16), (0.86, 0.98), (1.03, 1.18))
_CEPSTRAL_OFFSET_FRACTION = 0.7


def fit_shipped_hmm(data_directory: Path) -> ModelArrays:
    """Fit the shipped model to the speech corpora in `data_directory`."""
    recordings = list_training_recordings(data_directory)
    return fit_hmm(
        {
            language: _augment_recordings([r for r in recordings if r.language == language])
            for language in sorted({recording.language for recording in recordings})
        }
    )


def fit_hmm(examples_by_language: Mapping[str, Iterable[HmmExample]]) -> ModelArrays:
    """Fit a shared feature transform, and the HMMs of each language."""
    cepstra_by_language = {
        language: _add_cepstral_offsets([(compute_cepstra(x), phones) for x, phones in examples])
        for language, examples in examples_by_language.items()
    }
    transform = fit_feature_transform(
        [
            AlignedSegments.from_utterances(
                (compute_observations(cepstra), phones) for cepstra, phones in examples[::5]
            )
            for examples in cepstra_by_language.values()
        ]
    )
    arrays = {"languages": np.array(list(cepstra_by_language)), "transform": transform}
    for language, examples in cepstra_by_language.items():
        segments = AlignedSegments.from_utterances(
            (compute_observations(cepstra) @ transform, phones) for cepstra, phones in examples
        )
        for units, unit_arrays in _fit_language(segments, language).items():
            arrays |= {f"{language}.{units}.{name}": array for name, array in unit_arrays.items()}
    return arrays


def _augment_recordings(recordings: Iterable[SpeechRecording]) -> Iterator[HmmExample]:
    """Yield each recording at four speeds, two of them in the telephone band."""
    rng = np.random.default_rng(0)
    for index, recording in enumerate(recordings):
        original_samples, phones = recording.read_audio().samples, load_alignment(recording)
        speeds = rng.uniform(*np.transpose(_SPEED_RANGES)).round(2).tolist()
        for variant, speed in enumerate(speeds):
            samples = perturb_speed(original_samples, speed).samples
            if variant % 2 == index % 2:
                samples = simulate_telephone(samples)
            yield samples, [replace(p, start=p.start / speed, end=p.end / speed) for p in phones]


def _add_cepstral_offsets(examples: list[HmmExample]) -> list[HmmExample]:
    """Add part of another recording's mean cepstrum to each, to simulate another microphone."""
    means = np.array(
        [cepstra[cepstra[:, -1] > cepstra[:, -1].max() - 4].mean(axis=0) for cepstra, _ in examples]
    )
    offsets = _CEPSTRAL_OFFSET_FRACTION * (means - means.mean(axis=0))
    offsets = np.random.default_rng(0).permutation(offsets)
    offsets[:, -1] = 0  # The last feature is the energy.
    pairs = zip(examples, offsets, strict=True)
    return [(cepstra + offset, phones) for (cepstra, phones), offset in pairs]


def _fit_language(segments: AlignedSegments, language: str) -> dict[str, ModelArrays]:
    monophones = fit_monophones(segments, language)
    triphones = train_discriminatively(fit_triphones(monophones, language), _TRIPHONE_EPOCHS)
    visemes = train_discriminatively(fit_visemes(monophones), _OTHER_EPOCHS)
    return {
        # Language identification needs densities, which discriminative training does not keep.
        "sounds": export_mixtures(monophones.mixtures),
        "triphones": build_decoding_graph(triphones, _CLOSURE_BONUS),
        "monophones": build_decoding_graph(train_discriminatively(monophones, _OTHER_EPOCHS)),
        "visemes": build_decoding_graph(visemes),
    }
