"""Carefully spoken syllables and held vowels, simulated from running speech.

Teachers record isolated words, which the corpora hardly contain. The syllables combine every onset
with every vowel, and include minimal pairs, so that the network cannot guess phones from words.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...core.base.timing import SPEECH_RATE, frames_to_seconds, seconds_to_frames
from ...core.base.track import Label
from ...core.estimation.chunking import HOP_SAMPLES
from ...core.phonetics.inventory import find_phone
from .excerpts import AFFRICATES_BY_FRICATIVE, Excerpt, SourceRecording

_MAX_TOKENS_PER_CONTEXT = {"en": 5, "zh": 40}
_GLIDES = ("j", "w", "ɥ")
_NOISE_RANGES_SECONDS = {
    **dict.fromkeys(AFFRICATES_BY_FRICATIVE.values(), (0.065, 0.15)),
    **dict.fromkeys((*AFFRICATES_BY_FRICATIVE, "ʃ"), (0.16, 0.26)),
    **dict.fromkeys(("tsʰ", "ʈʂʰ", "tɕʰ"), (0.14, 0.23)),
}
_MANDARIN_CODAS = ("ɪ", "ʊ", "n", "ŋ", "ɻ")
_H_ONSET_PROBABILITY = 0.35
_AFFRICATION_PROBABILITY = 0.35
_WARP_STEP_SECONDS = 0.002

_VowelToken = tuple[SourceRecording, int]
"""A recording, and the index of a vowel among its phones."""


class IsolatedWordSampler:
    """Samples words around the longest tokens of each vowel, with all vowels about as likely."""

    def __init__(self, sources: Iterable[SourceRecording], language: str) -> None:
        self._language = language
        tokens_by_vowel: dict[str, list[_VowelToken]] = defaultdict(list)
        for source in sources:
            for index, phone in enumerate(source.phones):
                is_nucleus = self._is_vowel(source, index) and not self._is_vowel(source, index - 1)
                if is_nucleus and phone.confidence > 0.8:
                    tokens_by_vowel[phone.text].append((source, index))
        self._tokens = [_select_tokens(tokens, language) for tokens in tokens_by_vowel.values()]
        weights = np.array([len(tokens) for tokens in self._tokens]) ** 0.25
        # Running speech already has enough long diphthongs.
        weights *= [0.22 if find_phone(symbol, language).glide else 1 for symbol in tokens_by_vowel]
        self._probabilities = weights / weights.sum()

    def sample_excerpt(self, rng: np.random.Generator) -> Excerpt:
        """Return a random isolated word or held vowel."""
        tokens = self._tokens[rng.choice(len(self._tokens), p=self._probabilities)]
        candidates = [
            tokens[token_index]
            for token_index in rng.integers(len(tokens), size=rng.integers(2, 4))
        ]
        source, index = max(candidates, key=lambda token: self._score_difficulty(*token))
        if rng.random() < 0.2 and not self._is_vowel(source, index + 1):
            vowel = source.phones[index]
            return Excerpt(source, _sample_held_vowel_times(vowel, self._language, rng), vowel)
        return self._sample_word(source, index, rng)

    def _score_difficulty(self, source: SourceRecording, index: int) -> int:
        """Score a token by how much its consonants differ between careful and running speech."""
        if self._language == "zh":
            onset = {phone.text for phone in source.phones[max(index - 2, 0) : index]}
            return bool(onset & _NOISE_RANGES_SECONDS.keys()) + bool(onset & {"ts", "s"})
        previous, following = source.phones[max(index - 1, 0)], source.phones[index : index + 2][-1]
        return previous.text == "θ" or following.text in ("d", "t", "θ")

    def _is_vowel(self, source: SourceRecording, index: int) -> bool:
        is_in_range = 0 <= index < len(source.phones)
        return is_in_range and find_phone(source.phones[index].text, self._language).is_vowel

    def _sample_syllable_bounds(
        self, source: SourceRecording, index: int, rng: np.random.Generator
    ) -> tuple[int, int]:
        """Return the indices of the first and the last phone of a syllable around `index`."""
        phones, first, last = source.phones, index, index

        def is_joined_to_next(left: int) -> bool:
            return 0 <= left < len(phones) - 1 and phones[left + 1].start - phones[left].end < 0.02

        while is_joined_to_next(first - 1) and not self._is_vowel(source, first - 1):
            if rng.random() > (0.85 if first == index or phones[first].text in _GLIDES else 0.1):
                break
            first -= 1
        if self._language == "zh":
            has_coda = is_joined_to_next(last) and phones[last + 1].text in _MANDARIN_CODAS
            return first, last + has_coda
        while is_joined_to_next(last) and not self._is_vowel(source, last + 1):
            if rng.random() > (0.9 if last == index else 0.3):
                break
            last += 1
        return first, last

    def _sample_word(
        self, source: SourceRecording, index: int, rng: np.random.Generator
    ) -> Excerpt:
        phones, is_mandarin = source.phones, self._language == "zh"
        first, last = self._sample_syllable_bounds(source, index, rng)
        if not is_mandarin and rng.random() < _H_ONSET_PROBABILITY:
            return _sample_word_with_h_onset(source, index, last, rng)
        vowel, onset, end = phones[index], phones[first], phones[last].end
        nucleus_span = vowel.start, end if is_mandarin else vowel.end
        affricate = AFFRICATES_BY_FRICATIVE.get(onset.text)
        if is_mandarin and affricate and rng.random() < _AFFRICATION_PROBABILITY:
            onset = replace(onset, text=affricate)
            source = replace(source, phones=[onset, *phones[first + 1 : last + 1]])
        manner = find_phone(onset.text, self._language).manner
        if manner not in ("stop", "affricate", "fricative"):
            return Excerpt(
                source, _sample_slowed_times(onset.start, *nucleus_span, end, rng), vowel
            )
        closure, noise = _sample_obstruent_times(source, onset, manner, rng)
        rhyme = _sample_slowed_times(onset.end, *nucleus_span, end, rng)
        return Excerpt(source, np.r_[closure, noise, rhyme], vowel, len(closure), len(noise))


def _select_tokens(tokens: list[_VowelToken], language: str) -> list[_VowelToken]:
    """Return the longest third of `tokens`, with a limit per context so that no word dominates."""

    def get_duration(token: _VowelToken) -> float:
        source, index = token
        return source.phones[index].end - source.phones[index].start

    tokens_by_context = defaultdict(list)
    for source, index in sorted(tokens, key=get_duration, reverse=True)[: len(tokens) // 3 + 1]:
        context = tuple(phone.text for phone in source.phones[max(index - 1, 0) : index + 2])
        tokens_by_context[context].append((source, index))
    limit = _MAX_TOKENS_PER_CONTEXT[language]
    return [token for group in tokens_by_context.values() for token in group[:limit]]


def _sample_held_vowel_times(vowel: Label, language: str, rng: np.random.Generator) -> np.ndarray:
    margin = (vowel.end - vowel.start) * (0.05 if find_phone(vowel.text, language).glide else 0.25)
    return np.linspace(vowel.start + margin, vowel.end - margin, int(rng.triangular(20, 35, 130)))


def _sample_word_with_h_onset(
    source: SourceRecording, index: int, last: int, rng: np.random.Generator
) -> Excerpt:
    """Replace the onset and the vowel's formant transition, which reveals it, with an h."""
    vowel, coda = source.phones[index], source.phones[index + 1 : last + 1]
    cut_fraction = 0.12 if find_phone(vowel.text, "en").glide else 0.25
    start = vowel.start + (vowel.end - vowel.start) * cut_fraction
    onset, vowel = Label("h", start - 0.015, start + 0.005), replace(vowel, start=start + 0.005)
    breath_frames = int(rng.integers(5, 17) * (rng.random() < 0.8))
    breath = np.linspace(start - 0.01, start - 0.001, breath_frames)
    rhyme = _sample_slowed_times(start, start, vowel.end, source.phones[last].end, rng)
    source = replace(source, phones=[onset, vowel, *coda])
    return Excerpt(source, np.r_[breath, rhyme], vowel, breath_frames=breath_frames)


def _sample_obstruent_times(
    source: SourceRecording, phone: Label, manner: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the source times of the closure and the noise, at careful-speech durations."""

    def sample_noise_times(start: float, typical_seconds: float) -> np.ndarray:
        default_range = 0.85 * typical_seconds, 1.45 * typical_seconds
        seconds = rng.uniform(*_NOISE_RANGES_SECONDS.get(phone.text, default_range))
        frame_count = max(round(seconds_to_frames(seconds)), 1)
        return np.linspace(start, phone.end, frame_count, endpoint=False)

    if manner == "fricative":
        return np.zeros(0), sample_noise_times(phone.start, 0.085)
    is_affricate = manner == "affricate"
    times = np.arange(phone.start, phone.end - 0.005, frames_to_seconds(1))
    samples = source.samples[int(phone.start * SPEECH_RATE) :][: len(times) * HOP_SAMPLES + 1]
    log_energy = np.log(np.resize(np.diff(samples), (len(times), HOP_SAMPLES)).var(axis=1) + 1e-9)
    rises = np.diff(log_energy[: max(len(times) - (3 if is_affricate else 0), 1)])
    burst = times[rises.argmax()] if len(rises) and rises.max() > 1 else phone.start
    closure = np.linspace(phone.start, burst, 5 if burst > phone.start or is_affricate else 0)
    return closure, sample_noise_times(burst, phone.end - burst)


def _sample_slowed_times(
    start: float, vowel_start: float, vowel_end: float, end: float, rng: np.random.Generator
) -> np.ndarray:
    """Return source times that are slightly slower throughout, and much slower in the vowel."""
    times = np.arange(start, end, _WARP_STEP_SECONDS)
    vowel_seconds = vowel_end - vowel_start
    progress = ((times - vowel_start) / vowel_seconds).clip(0, 1)
    progress **= rng.triangular(0.8, 1, 3.5)  # Some speakers lengthen the end of the vowel.
    weights = (4 * progress * (1 - progress)) ** rng.uniform(0.2, 2)
    slowdown = rng.triangular(1, 1.1, 2.1)
    target_seconds = min(vowel_seconds * rng.uniform(1.2, 3.2), 0.5)
    extra_seconds = max(target_seconds - slowdown * vowel_seconds, 0)
    output_times = np.cumsum(
        _WARP_STEP_SECONDS * slowdown + extra_seconds * weights / weights.sum()
    )
    return np.interp(np.arange(0, output_times[-1], frames_to_seconds(1)), output_times, times)
