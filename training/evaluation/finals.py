"""Nearest-neighbour classification of the first paper's Mandarin finals by their movement."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.base.channels import DRD_CHANNELS
from ...core.base.track import Track
from ...core.estimation.registry import Estimator
from ...core.features.voice_activity import find_speech_span
from ..corpora.alignments import get_label_frames
from ..corpora.speech import SpeechRecording
from .ema_metrics import run_estimator

_FINAL_GROUPS = (("ai", "ia", "ao", "ua"), ("ei", "ie", "ou", "uo"))
_SYLLABLE = re.compile(rf"(?:[zcs]h|[^aeiouv])?({'|'.join(sum(_FINAL_GROUPS, ()))})\d?")
_CHANNEL_NAMES = [channel.name for channel in DRD_CHANNELS if channel.name != "Jw"]
_SAMPLE_FRACTIONS = np.linspace(0.25, 0.85, 8)


@dataclass(frozen=True)
class FinalToken:
    """One spoken final. `movement` holds ten channels at eight times, shape (80,)."""

    speaker: str
    final: str
    movement: np.ndarray


def extract_syllable_tokens(
    syllables: Iterable[SpeechRecording], estimator: Estimator
) -> Iterator[FinalToken]:
    """Yield a token for each isolated syllable that has one of the paper's finals."""
    for syllable in syllables:
        if final := _parse_final(syllable.text):
            samples = syllable.read_audio().samples
            track = run_estimator(estimator, samples)
            yield _create_token(syllable, final, track, find_speech_span(samples))


def extract_word_tokens(
    word: SpeechRecording, track: Track, alignment: Track
) -> Iterator[FinalToken]:
    """Yield the tokens of `track`, using `alignment` only for the times of the syllables."""
    for pinyin, syllable in zip(word.columns["pinyin"].split(), alignment.words, strict=True):
        if final := _parse_final(pinyin):
            yield _create_token(word, final, track, get_label_frames(syllable))


def compute_final_accuracy(
    queries: Sequence[FinalToken], references: Sequence[FinalToken]
) -> float:
    """Return the fraction of `queries` whose nearest reference has the same final.

    Only references by other speakers and in the same group of four finals compete.
    """

    def classify_token(query: FinalToken) -> str:
        group = next(group for group in _FINAL_GROUPS if query.final in group)
        candidates = [r for r in references if r.speaker != query.speaker and r.final in group]
        distances = np.linalg.norm(
            [candidate.movement for candidate in candidates] - query.movement, axis=1
        )
        return candidates[distances.argmin()].final

    return float(np.mean([classify_token(query) == query.final for query in queries]))


def _parse_final(pinyin: str) -> str | None:
    match = _SYLLABLE.fullmatch(pinyin.replace("y", "i").replace("w", "u"))
    return match[1] if match else None


def _create_token(recording: SpeechRecording, final: str, track: Track, span: slice) -> FinalToken:
    values = track.to_array(_CHANNEL_NAMES)[span]
    frames = (_SAMPLE_FRACTIONS * len(values)).astype(int)
    return FinalToken(recording.speaker, final, values[frames].ravel())
