"""Detection of a text that omits speech, adds words, or belongs to another recording.

A learner's wrong sounds must be accepted. A substitution leaves the number of phones unchanged,
so the local tests compare how much was said with how much the text has, and not what was said.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from ..base.errors import MismatchError
from ..base.timing import frames_to_seconds
from ..features.framing import find_true_runs
from ..phonetics.inventory import find_language, find_phone
from .forced_viterbi import PAUSE, AlignedPhone
from .viterbi import decode_phone_loop, run_length_encode

RECOGNIZED_PHONE = np.dtype([("column", "i4"), ("first", "i4"), ("stop", "i4"), ("weight", "f4")])
"""A phone that was recognized without the text. Its weight is up to 1, by its confidence."""

_MIN_PHONE_FRAMES, _PHONE_INSERTION_PENALTY, _CONFIDENCE_EXPONENT = 3, 4.0, 1.5
_SURPLUS_ALLOWANCE, _MAX_SURPLUS = 0.25, 2.3
"""The recognized phones that may be left over for each phone of the text, and in total."""
_DEFICIT_ALLOWANCE, _MAX_DEFICIT = 0.5, 2.2
"""The same limits for the phones of the text that have no speech."""
_SPEECH_FRAMES, _DEFICITS = (0, 3, 8), (1.5, 1.0, 0.0)
"""The deficit of a phone that disagrees with the audio, by the frames of speech that it has."""
_MIN_PAUSE_FRAMES, _MIN_ISOLATED_WEIGHT, _MIN_ISOLATED_VOWEL_FRAMES = 25, 1.25, 5
"""Between two pauses, phones of this total weight with a vowel are a word and not a noise."""
_MIN_PHRASE_SPEECH_FRAMES_PER_PHONE = 4
"""A phrase with less speech was not spoken. Alignment gives every phone at least 3 frames."""
_MAX_PHRASE_PHONE_COUNT = 5
"""A longer phrase has enough phones for the limit on deficits."""
_PHONE_COUNTS, _MIN_AGREEMENTS = (3, 14), (0.25, 0.48)
"""A learner may mispronounce much of a short word, but not much of a sentence."""
_PASSAGE_PHONE_COUNT, _PASSAGE_FRAMES, _MIN_PASSAGE_AGREEMENT = 18, 150, 0.2
"""A passage of this many phones or frames with less agreement is other speech."""


def recognize_phones(log_posteriors: np.ndarray, columns: np.ndarray, offset: int) -> np.ndarray:
    """Decode the `columns` of `log_posteriors`, (frame_count, class_count), with no text.

    Return an array of `RECOGNIZED_PHONE`, with `offset` added to its frames. Column 0 is the pause.
    """
    scores = log_posteriors[:, columns]
    state_scores = np.broadcast_to(scores[..., None], (*scores.shape, _MIN_PHONE_FRAMES))
    path = columns[decode_phone_loop(state_scores, _PHONE_INSERTION_PENALTY)]
    posteriors = np.exp(log_posteriors[np.arange(len(path)), path])
    rows = [
        (column, offset + first, offset + stop, posteriors[first:stop].mean())
        for column, first, stop in run_length_encode(path)
        if column
    ]
    phones = np.array(rows, RECOGNIZED_PHONE)
    phones["weight"] **= _CONFIDENCE_EXPONENT
    return phones


def check_text_matches_audio(
    path: Sequence[AlignedPhone],
    recognized: np.ndarray,
    log_posteriors: np.ndarray,
    columns: Mapping[str, int],
    language: str,
    phrase_ends: Sequence[bool],
) -> None:
    """Raise `MismatchError`, with the time, where the aligned text `path` is not what was said.

    `recognized` comes from `recognize_phones`, and `columns` maps each symbol to its column of
    `log_posteriors`, (frame_count, class_count). `phrase_ends` says for each word whether
    punctuation follows it.
    """
    phones = [phone for phone in path if phone.symbol != PAUSE]
    agreement = _compute_agreement(path, log_posteriors, columns, language)
    speech = 1 - np.exp(log_posteriors[:, 0], dtype=np.float32)
    phone_agreements = np.array([agreement[phone.first : phone.stop].mean() for phone in phones])

    is_phone = np.repeat([p.symbol != PAUSE for p in path], [p.stop - p.first for p in path])
    active_frames = np.flatnonzero(is_phone | (speech > 0.5))

    vowel = _sum_vowel_posteriors(log_posteriors, columns, language)
    omitted = _find_omitted_speech(path, recognized) or _find_omitted_word(
        recognized, is_phone, vowel
    )
    added = _find_added_words(phones, phone_agreements, speech) or _find_added_phrase(
        phones, phrase_ends, speech
    )
    if omitted and not (added and added < omitted):
        raise MismatchError(
            "The speech from {start:.1f} s to {end:.1f} s is missing from the words, so check the "
            "text there.",
            start=frames_to_seconds(omitted[0]),
            end=frames_to_seconds(omitted[1]),
        )
    if added:
        raise MismatchError(
            "At about {start:.1f} s the text has words that are not spoken, so check the text "
            "there.",
            start=frames_to_seconds(added[0]),
        )

    mean_agreement = (agreement[active_frames].mean() + phone_agreements.mean()) / 2
    if mean_agreement < np.interp(len(phones), _PHONE_COUNTS, _MIN_AGREEMENTS):
        raise MismatchError(
            "The words are not those in the recording, so check the text or leave it out."
        )
    # A short text is exempt, because its mismatch may be one wrong sound that is sustained.
    if len(phones) < _PASSAGE_PHONE_COUNT:
        return
    frame_indices = _find_low_agreement(agreement[active_frames], _PASSAGE_FRAMES)
    phone_indices = _find_low_agreement(phone_agreements, _PASSAGE_PHONE_COUNT)
    start_frames = [*active_frames[frame_indices], *(phones[i].first for i in phone_indices)]
    if start_frames:
        raise MismatchError(
            "From about {start:.1f} s the words are not those spoken, so check the text there.",
            start=frames_to_seconds(min(start_frames)),
        )


def _compute_agreement(
    path: Sequence[AlignedPhone],
    log_posteriors: np.ndarray,
    columns: Mapping[str, int],
    language: str,
) -> np.ndarray:
    """Return the posterior of each frame's viseme relative to the best viseme's, from 0 to 1.

    Comparing visemes instead of phones tolerates an accent.
    """
    symbols = {PAUSE, *find_language(language).phones, *(phone.symbol for phone in path)}
    visemes = {symbol: symbol and find_phone(symbol, language).viseme for symbol in symbols}
    names = sorted(set(visemes.values()))
    membership = np.zeros((log_posteriors.shape[1], len(names)), np.float32)
    for symbol, viseme in visemes.items():
        membership[columns[symbol], names.index(viseme)] = 1
    agreements = []
    for phone in path:
        posteriors = np.exp(log_posteriors[phone.first : phone.stop], dtype=np.float32) @ membership
        agreements.append(posteriors[:, names.index(visemes[phone.symbol])] / posteriors.max(1))
    return np.concatenate(agreements)


def _find_omitted_speech(
    path: Sequence[AlignedPhone], recognized: np.ndarray
) -> tuple[int, int] | None:
    """Return the frames of the first passage with many more recognized than aligned phones."""
    centres = (recognized["first"] + recognized["stop"]) // 2
    indices = np.searchsorted([phone.stop for phone in path], centres, "right")
    # A phone counts once within an aligned phone, since a sustained sound may be recognized often.
    weights = [dict[int, float]() for _ in path]
    for index, (column, _, _, weight) in zip(indices.tolist(), recognized.tolist(), strict=True):
        weights[index][column] = max(weights[index].get(column, 0), weight)
    surplus = np.array([sum(by_column.values()) for by_column in weights], float)
    for index, phone in enumerate(path):
        if phone.symbol != PAUSE:
            surplus[index] -= max(weights[index].values(), default=0) + _SURPLUS_ALLOWANCE
    if not (run := _find_excess_run(surplus, _MAX_SURPLUS)):
        return None
    passage = recognized[(run[0] <= indices) & (indices <= run[1])]
    return int(passage["first"][0]), int(passage["stop"][-1])


def _sum_vowel_posteriors(
    log_posteriors: np.ndarray, columns: Mapping[str, int], language: str
) -> np.ndarray:
    """Return the probability that each frame is a vowel, shape (frame_count,)."""
    total = np.zeros(len(log_posteriors), np.float32)
    for symbol, phone in find_language(language).phones.items():
        if phone.is_vowel:
            total += np.exp(log_posteriors[:, columns[symbol]], dtype=np.float32)
    return total


def _find_omitted_word(
    recognized: np.ndarray, is_phone: np.ndarray, vowel: np.ndarray
) -> tuple[int, int] | None:
    """Return the frames of the first word between pauses to which no phone was aligned.

    One word of a list has too few phones for `_find_omitted_speech`.
    """
    is_pause = recognized["first"][1:] - recognized["stop"][:-1] >= _MIN_PAUSE_FRAMES
    for group in np.split(recognized, np.flatnonzero(is_pause) + 1):
        if group["weight"].sum() >= _MIN_ISOLATED_WEIGHT:
            first, stop = int(group["first"][0]), int(group["stop"][-1])
            has_vowel = vowel[first:stop].sum() >= _MIN_ISOLATED_VOWEL_FRAMES
            if has_vowel and not is_phone[first:stop].any():
                return first, stop
    return None


def _find_added_phrase(
    phones: Sequence[AlignedPhone], phrase_ends: Sequence[bool], speech: np.ndarray
) -> tuple[int, int] | None:
    """Return the frames of the first phrase between punctuation that has almost no speech.

    A short word may vanish within a sentence, but not where it stands alone, as in a list.
    """
    phrase_indices = np.cumsum([0, *phrase_ends])
    for _, group in groupby(phones, lambda phone: phrase_indices[phone.word]):
        phrase = list(group)
        frames = np.concatenate([np.arange(phone.first, phone.stop) for phone in phrase])
        has_speech = speech[frames].sum() >= _MIN_PHRASE_SPEECH_FRAMES_PER_PHONE * len(phrase)
        # A single phone is exempt, because a stop that is said alone is only a short burst.
        if 1 < len(phrase) <= _MAX_PHRASE_PHONE_COUNT and not has_speech:
            return phrase[0].first, phrase[-1].stop
    return None


def _find_added_words(
    phones: Sequence[AlignedPhone], agreements: np.ndarray, speech: np.ndarray
) -> tuple[int, int] | None:
    """Return the frames of the first words that were aligned to silence or to too few frames.

    Deficits are summed over whole words, so a word's spoken phones offset those that are dropped.
    """
    speech_frames = [speech[phone.first : phone.stop].sum() for phone in phones]
    deficits = (1 - agreements) * np.interp(speech_frames, _SPEECH_FRAMES, _DEFICITS)
    word_deficits = np.bincount([phone.word for phone in phones], deficits - _DEFICIT_ALLOWANCE)
    if not (run := _find_excess_run(word_deficits, _MAX_DEFICIT)):
        return None
    passage = [phone for phone in phones if run[0] <= phone.word <= run[1]]
    return passage[0].first, passage[-1].stop


def _find_low_agreement(agreements: np.ndarray, length: int) -> np.ndarray:
    """Return the start index of each window of `length` whose mean agreement is too low."""
    sums = np.append(0, np.cumsum(agreements, dtype=float))
    return np.flatnonzero(sums[length:] - sums[:-length] < length * _MIN_PASSAGE_AGREEMENT)


def _find_excess_run(values: np.ndarray, limit: float) -> tuple[int, int] | None:
    """Return the first and last index of the earliest run of `values` whose sum exceeds `limit`.

    This is the CUSUM test (Page 1954). The run ends where its sum peaks.
    """
    sums = np.cumsum(values)
    excess = sums - np.minimum.accumulate(np.minimum(sums, 0))
    for start, stop in find_true_runs(excess > 0).tolist():
        if excess[start:stop].max() > limit:
            return start, start + int(excess[start:stop].argmax())
    return None
