"""Source recordings for the network's training examples, and time-warped excerpts of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from ...core.base.timing import SPEECH_RATE, frames_to_seconds
from ...core.base.track import Label
from ...core.features.pitch import estimate_pitch_and_periodicity
from ..corpora.alignments import load_alignment
from ..corpora.speech import SpeechRecording

AFFRICATES_BY_FRICATIVE = {"s": "ts", "ʂ": "ʈʂ", "ɕ": "tɕ"}
"""Some speakers release z, zh and j without a burst, so only duration distinguishes these pairs."""

_SILENCE_MARGIN_SECONDS = 0.3
_PERIODICITY_RANGE = (0.35, 0.65)
"""The periodicities that map to a voicing of 0 and of 1."""
_MIN_AE_SECONDS, _MIN_INITIAL_FRICATIVE_SECONDS = 0.085, 0.125


@dataclass(frozen=True)
class SourceRecording:
    """A recording with everything that augmentation needs."""

    samples: np.ndarray
    """Standardized audio at 16 kHz."""
    phones: Sequence[Label]
    teacher_features: np.ndarray
    """(frame_count / 2, component_count)"""
    pitch_hz: np.ndarray
    """(frame_count,), interpolated through unvoiced frames."""
    voicing: np.ndarray
    """(frame_count,), from 0 to 1."""

    @classmethod
    def from_recording(cls, recording: SpeechRecording, teacher_features: np.ndarray) -> Self:
        """Read `recording` and its alignment, and estimate its pitch."""
        samples = recording.read_audio().samples
        raw_pitch_hz, periodicity = estimate_pitch_and_periodicity(samples)
        voiced_frames = np.flatnonzero(periodicity >= min(_PERIODICITY_RANGE[1], periodicity.max()))
        median_hz = np.median(raw_pitch_hz[voiced_frames])
        voiced_pitch_hz = raw_pitch_hz[voiced_frames].clip(0.65 * median_hz, 1.7 * median_hz)
        return cls(
            (samples - samples.mean()) / samples.std(),
            mask_reduced_phones(load_alignment(recording), recording.language),
            teacher_features,
            np.interp(range(len(raw_pitch_hz)), voiced_frames, voiced_pitch_hz),
            np.interp(periodicity, _PERIODICITY_RANGE, [0, 1]),
        )


@dataclass(frozen=True)
class Excerpt:
    """A time-warped part of a recording: running speech, or an isolated word."""

    source: SourceRecording
    times: np.ndarray
    """The source time in seconds of each output frame, shape (frame_count,)."""
    vowel: Label | None = None
    """The vowel of an isolated word."""
    closure_frames: int = 0
    """The length of an initial stop closure, which is muted to remove the previous phone."""
    noise_frames: int = 0
    """The length of the initial consonant's noise, which follows the closure."""
    breath_frames: int = 0
    """The length of the initial part that is whispered to make an h."""

    @property
    def is_isolated(self) -> bool:
        """Whether this is a word or a vowel spoken alone."""
        return self.vowel is not None


def mask_reduced_phones(phones: Sequence[Label], language: str) -> list[Label]:
    """Set confidence 0 for phones so short that they sound like others, as "had" like "head"."""

    def is_reduced(previous: Label, phone: Label) -> bool:
        follows_pause = phone.start - previous.end > 0.05
        if language == "zh" and phone.text in AFFRICATES_BY_FRICATIVE and follows_pause:
            return phone.end - phone.start < _MIN_INITIAL_FRICATIVE_SECONDS
        return phone.text == "æ" and phone.end - phone.start < _MIN_AE_SECONDS

    return [
        replace(phone, confidence=0) if is_reduced(previous, phone) else phone
        for previous, phone in pairwise([Label("", -1, -1), *phones])
    ]


def sample_running_speech(
    source: SourceRecording, frame_count: int, rng: np.random.Generator
) -> Excerpt:
    """Return an excerpt with a random tempo and start, of `frame_count` frames if possible."""
    step_seconds = frames_to_seconds(rng.triangular(0.65, 1, 1.2))
    min_start = max(source.phones[0].start - _SILENCE_MARGIN_SECONDS, 0)
    end = min(source.phones[-1].end + _SILENCE_MARGIN_SECONDS, len(source.samples) / SPEECH_RATE)
    max_start = max(end - frame_count * step_seconds, min_start)
    # Sampling beyond both limits makes the start and the end of speech as likely as the middle.
    start = np.clip(rng.uniform(min_start - 0.5, max_start + 0.5), min_start, max_start)
    return Excerpt(source, np.arange(start, end, step_seconds))
