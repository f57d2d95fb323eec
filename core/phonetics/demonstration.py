"""Tracks that demonstrate a text or a single phone without a recording."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..base.errors import InputError
from ..base.timing import frames_to_seconds, seconds_to_frames
from ..base.track import Label, Track
from .inventory import find_phone, list_languages_by_priority
from .synthesis import synthesize_track
from .text import pronounce
from .timing import create_phone_labels, estimate_phone_durations
from .words import Word

MIN_PACE, MAX_PACE = 0.1, 2.0
MAX_DEMONSTRATION_SECONDS = 2 * 3600

_MARGIN_SECONDS, _PAUSE_SECONDS, _SINGLE_PHONE_SECONDS = 0.4, 0.35, 0.6
_MIN_PITCH_HZ, _SEMITONES_PER_LEVEL = 130.0, 2.5


def demonstrate(text: str, language: str | None = None, pace: float = 1.0) -> Track:
    """Return the track of `text`, with its words and phones. `pace` 1 is clear speech.

    >>> [phone.text for phone in demonstrate("ship").phones]
    ['ʃ', 'ɪ', 'p']
    """
    utterance = pronounce(text, language)
    words, language = utterance.words, utterance.language
    word_phones, start = [], _MARGIN_SECONDS
    for word_number, word in enumerate(words, 1):
        durations = estimate_phone_durations(
            word, language, ends_phrase=word.pause or word_number == len(words)
        )
        word_phones.append(create_phone_labels(word.pronunciations[0], durations, start))
        start = word_phones[-1][-1].end + _PAUSE_SECONDS * word.pause
    track = _synthesize_at_pace(
        [phone for labels in word_phones for phone in labels], language, pace
    )

    labels, index = [], 0
    for word_number, word in enumerate(words, 1):
        phones = track.phones[index : index + len(word.pronunciations[0])]
        labels.append(Label(word.text, phones[0].start, phones[-1].end))
        _write_tone_contour(
            track, word, phones, ends_phrase=word.pause or word_number == len(words)
        )
        index += len(phones)
    return replace(track, words=tuple(labels))


def demonstrate_phone(symbol: str, language: str | None = None, pace: float = 1.0) -> Track:
    """Return the track of one phone of the chart, held long enough to be seen."""
    phone = find_phone(symbol, language)
    seconds = _SINGLE_PHONE_SECONDS / 2 if phone.manner == "stop" else _SINGLE_PHONE_SECONDS
    return _synthesize_at_pace(
        [Label(symbol, _MARGIN_SECONDS, _MARGIN_SECONDS + seconds)], phone.language, pace
    )


def _synthesize_at_pace(phones: Sequence[Label], language: str, pace: float) -> Track:
    """Return the track. Fast speech is synthesised to keep its closures; slow is resampled."""
    if not MIN_PACE <= pace <= MAX_PACE:
        raise InputError(
            "`pace` must be between {low} and {high}, got {value}.",
            low=MIN_PACE,
            high=MAX_PACE,
            value=pace,
        )
    if phones[-1].end / pace > MAX_DEMONSTRATION_SECONDS:
        raise InputError("At `pace` {pace} the text takes over two hours. Split it.", pace=pace)
    speedup, slowdown = max(pace, 1), min(pace, 1)
    scaled_phones = _scale_times(phones, 1 / speedup, origin=_MARGIN_SECONDS)
    track = synthesize_track(
        scaled_phones, round(seconds_to_frames(scaled_phones[-1].end + _MARGIN_SECONDS)), language
    )
    times = frames_to_seconds(np.arange(round(len(track) / slowdown)) * slowdown)
    channels = {
        name: np.interp(times, track.times, values) for name, values in track.channels.items()
    }
    return Track(channels, _scale_times(scaled_phones, 1 / slowdown), language=language)


def _scale_times(labels: Sequence[Label], factor: float, origin: float = 0.0) -> tuple[Label, ...]:
    return tuple(
        Label(
            label.text,
            *(round(origin + (time - origin) * factor, 4) for time in (label.start, label.end)),
        )
        for label in labels
    )


def _write_tone_contour(
    track: Track, word: Word, phones: Sequence[Label], ends_phrase: bool
) -> None:
    # Pinyin in an English text keeps its tones.
    tones = next(table.tones for table in list_languages_by_priority(track.language) if table.tones)
    contour = tones.get(str(word.tone))
    voiced = [phone for phone in phones if find_phone(phone.text, track.language).voiced]
    if contour is None or not voiced:
        return
    if not ends_phrase:
        contour = tones.get(f"{word.tone} within", contour)
    first, stop = (round(seconds_to_frames(time)) for time in (voiced[0].start, voiced[-1].end))
    # A Bézier curve of the levels, so that the contour has no corners.
    fractions = np.linspace(0, 1, stop - first)
    levels = np.array(contour, float)[:, None] + 0 * fractions
    while len(levels) > 1:
        levels = levels[:-1] + fractions * np.diff(levels, axis=0)
    track["pitch"][first:stop] = _MIN_PITCH_HZ * 2 ** ((levels[0] - 1) * _SEMITONES_PER_LEVEL / 12)
