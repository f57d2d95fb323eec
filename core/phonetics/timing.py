"""Durations of phones in clear speech, for text without a recording."""

from collections.abc import Sequence
from itertools import accumulate

from ..base.track import Label
from .inventory import Phone, find_phone, load_languages
from .words import Word

_SECONDS_BY_MANNER = {
    **{"vowel": 0.15, "stop": 0.09, "affricate": 0.13, "fricative": 0.11},
    **{"nasal": 0.08, "lateral": 0.08, "approximant": 0.07},
}
_WEAK_STOP_SECONDS = 0.05
_FINAL_LENGTHENING_FACTOR = 1.5
"""Applies to the last rhyme of a phrase."""
_PROLONGED_SECONDS = 0.8


def estimate_phone_durations(word: Word, language: str, ends_phrase: bool = False) -> list[float]:
    """Return the duration in seconds of each phone of the word's first pronunciation."""
    phones = [find_phone(symbol, language) for symbol in word.pronunciations[0]]
    vowel_indices = [index for index, phone in enumerate(phones) if phone.is_vowel]
    unstressed_indices = [
        index for index in vowel_indices if word.stressed and index not in word.stressed
    ]
    durations = []
    for index, phone in enumerate(phones):
        seconds = _SECONDS_BY_MANNER.get(phone.manner, 0.1) * (
            1.4 if phone.glide or "ʰ" in phone.symbol else 1
        )
        if phone.is_vowel and load_languages()[phone.language].tones:
            seconds = _estimate_tonal_vowel_duration(phones, index) * (0.6 if word.tone == 5 else 1)
        elif index in unstressed_indices or phone.symbol == "ə":
            seconds *= 0.55
        elif phone.manner == "stop" and index > 0 and index + 1 in unstressed_indices:
            seconds = _WEAK_STOP_SECONDS
        if index in word.prolonged:
            seconds = _PROLONGED_SECONDS
        durations.append(
            seconds
            * (
                _FINAL_LENGTHENING_FACTOR
                if ends_phrase and index >= _find_last_rhyme(phones)
                else 1
            )
        )
    return durations


def create_phone_labels(
    symbols: Sequence[str], durations: Sequence[float], start: float
) -> list[Label]:
    """Return adjacent labels for `symbols`. `durations` and `start` are in seconds."""
    boundaries = list(accumulate(durations, initial=start))
    return [Label(symbol, *boundaries[index : index + 2]) for index, symbol in enumerate(symbols)]


def _find_last_rhyme(phones: Sequence[Phone]) -> int:
    """Return the index at which the last run of vowels starts."""
    starts = (
        index
        for index, phone in enumerate(phones)
        if phone.is_vowel and not (index and phones[index - 1].is_vowel)
    )
    return max(starts, default=0)


def _estimate_tonal_vowel_duration(phones: Sequence[Phone], index: int) -> float:
    """Return seconds. Chinese syllables are about equally long, so a coda shortens its vowel."""
    if index > _find_last_rhyme(phones):
        return 0.09
    return 0.21 if index == len(phones) - 1 else 0.14
