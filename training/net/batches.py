"""Sampling of freshly augmented training batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ...core.base.channels import MOVEMENT_CHANNELS
from ...core.base.timing import frames_to_seconds, seconds_to_frames
from ...core.base.track import Label
from ...core.features.log_mel import MEL_BAND_COUNT, compute_log_mel
from ...core.phonetics.inventory import load_languages
from ...core.phonetics.synthesis import synthesize_track
from ..augmentation.environment import simulate_environment
from ..augmentation.excerpts import Excerpt, SourceRecording, sample_running_speech
from ..augmentation.isolated_words import IsolatedWordSampler
from ..augmentation.speakers import simulate_speaker
from ..corpora import gcin
from ..corpora.alignments import MIN_TRAINING_CONFIDENCE, get_label_frames
from ..corpora.speech import LEARNER_CORPUS, SYLLABLE_CORPUS

EXAMPLE_FRAMES = 256
IGNORED_CLASS = -100
CORPUS_WEIGHTS = {
    "en": {"librispeech": 0.76, LEARNER_CORPUS: 0.24},
    "zh": {"commonvoice-zh": 0.7, SYLLABLE_CORPUS: 0.15, gcin.CORPUS: 0.15},
}
PHONE_CLASSES = [
    ("", ""),
    *((code, symbol) for code in CORPUS_WEIGHTS for symbol in load_languages()[code].phones),
]
"""The output classes as (language, symbol). Class 0 is the pause."""

_NOISE_ONLY_THRESHOLD, _ISOLATED_WORDS_THRESHOLD = 0.03, 0.36
"""Cumulative probabilities of the kinds of example. The remainder is running speech."""
_LOUD_NOISE_PROBABILITY, _WORD_LOUD_NOISE_PROBABILITY = 0.6, 0.25
_STRIDE_FRAMES = EXAMPLE_FRAMES + 100
"""The spacing of the examples in the single track that the rules synthesize for a batch."""


@dataclass(frozen=True)
class TrainingBatch:
    """Inputs and targets. The first axis is the example, and the second is the frame."""

    languages: np.ndarray
    log_mel: np.ndarray
    classes: np.ndarray
    channels: np.ndarray
    teacher_features: np.ndarray
    """At half the frame rate, with NaN where an excerpt lacks the teacher's context."""


class BatchSampler:
    """Samples augmented examples from `corpora`, which maps corpus names to recordings."""

    def __init__(self, corpora: Mapping[str, Sequence[SourceRecording]], seed: int = 0) -> None:
        self._corpora, self._rng = corpora, np.random.default_rng(seed)
        self._word_samplers = {
            language: IsolatedWordSampler(
                chain(*(corpora[name] for name in names if name != LEARNER_CORPUS)), language
            )
            for language, names in CORPUS_WEIGHTS.items()
        }

    def sample_batch(self, size: int) -> TrainingBatch:
        """Return `size` examples, divided equally among the languages."""
        parts = [
            self._sample_arrays(corpus, size // len(CORPUS_WEIGHTS)) for corpus in CORPUS_WEIGHTS
        ]
        return TrainingBatch(*map(np.concatenate, zip(*parts, strict=True)))

    def _sample_arrays(self, language: str, size: int) -> tuple[np.ndarray, ...]:
        power = np.zeros((size, EXAMPLE_FRAMES, MEL_BAND_COUNT), np.float32)
        teacher_width = next(iter(self._corpora.values()))[0].teacher_features.shape[1]
        teacher_features = np.full((size, EXAMPLE_FRAMES, teacher_width), np.nan, np.float16)
        phones: list[Label] = []
        noise_probabilities = np.full(size, _LOUD_NOISE_PROBABILITY)
        for row in range(size):
            for start, excerpt in self._sample_excerpts(language):
                region = row, slice(start, start + len(excerpt.times))
                power[region] = simulate_speaker(excerpt, language, self._rng)
                if excerpt.is_isolated:
                    noise_probabilities[row] = _WORD_LOUD_NOISE_PROBABILITY
                else:
                    indices = np.rint(seconds_to_frames(excerpt.times) / 2).astype(int)
                    source_features = excerpt.source.teacher_features
                    teacher_features[region] = source_features.take(indices, axis=0, mode="clip")
                phones += _retime_phones(excerpt, row * _STRIDE_FRAMES + start)
        classes, channels = _create_targets(phones, size, language)
        babble = power[: size // 2].sum(axis=0)[::-1]
        log_mel = [
            compute_log_mel(simulate_environment(example, babble, is_noisy, self._rng))
            for example, is_noisy in zip(
                power, self._rng.random(size) < noise_probabilities, strict=True
            )
        ]
        languages = np.full(size, language)
        return languages, np.stack(log_mel), classes, channels, teacher_features[:, ::2]

    def _sample_excerpts(self, language: str) -> list[tuple[int, Excerpt]]:
        """Return the excerpts that fill one example, each with its start frame."""
        rng, weights = self._rng, CORPUS_WEIGHTS[language]
        random_value = rng.random()
        if random_value < _NOISE_ONLY_THRESHOLD:
            return []
        excerpts, start = [], 0
        while start < EXAMPLE_FRAMES - 10:
            if random_value < _ISOLATED_WORDS_THRESHOLD:
                excerpt = self._word_samplers[language].sample_excerpt(rng)
            else:
                sources = self._corpora[rng.choice(list(weights), p=list(weights.values()))]
                source = sources[int(rng.integers(len(sources)))]
                excerpt = sample_running_speech(source, EXAMPLE_FRAMES, rng)
            is_isolated = excerpt.is_isolated
            is_joined = excerpts and is_isolated and language == "zh" and rng.random() < 0.45
            if not is_joined and (excerpts or rng.random() < (0.6 if is_isolated else 0.2)):
                start += int(rng.integers(8 * is_isolated, 30))
            times = excerpt.times[: max(EXAMPLE_FRAMES - start, 0)]
            excerpts.append((start, replace(excerpt, times=times)))
            start += len(excerpt.times)
        return [(start, excerpt) for start, excerpt in excerpts if len(excerpt.times) > 2]


def _create_targets(
    phones: Sequence[Label], size: int, language: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the class and the channels of each frame of `size` examples."""
    classes = np.zeros(size * _STRIDE_FRAMES, np.int64)
    for phone in phones:
        is_trusted = phone.confidence >= MIN_TRAINING_CONFIDENCE
        phone_class = PHONE_CLASSES.index((language, phone.text)) if is_trusted else IGNORED_CLASS
        classes[get_label_frames(phone)] = phone_class
    channels = synthesize_track(phones, len(classes), language).to_array(MOVEMENT_CHANNELS)
    channels[1:] = (channels[1:] + channels[:-1]) / 2  # Measured movement is 5 ms later.
    channels = channels.reshape(size, -1, len(MOVEMENT_CHANNELS)).astype(np.float32)
    return classes.reshape(size, -1)[:, :EXAMPLE_FRAMES], channels[:, :EXAMPLE_FRAMES]


def _retime_phones(excerpt: Excerpt, offset_frames: int) -> list[Label]:
    """Return the excerpt's phones in batch time.

    A phone whose start is cut off gets confidence 0, because a truncated s sounds like ts.
    """
    phones, is_isolated = excerpt.source.phones, excerpt.is_isolated
    # Frame i is centred on the start of the aligner's frame i.
    spans = np.searchsorted(excerpt.times + 0.005, [(phone.start, phone.end) for phone in phones])
    return [
        replace(
            phone,
            start=frames_to_seconds(offset_frames + start),
            end=frames_to_seconds(offset_frames + stop),
            confidence=phone.confidence * (is_isolated or phone.start > excerpt.times[0] - 0.01),
        )
        for phone, (start, stop) in zip(phones, spans.tolist(), strict=True)
        if stop > start + is_isolated * 2
    ]
