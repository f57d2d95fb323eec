"""Forced alignment: the text gives the phones, and the default network gives their times."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import cast

import numpy as np

from ..base.choices import MethodName
from ..base.errors import MismatchError
from ..base.tasks import Task
from ..base.timing import SPEECH_RATE, frames_to_seconds
from ..base.track import Label, Track
from ..features.pitch import estimate_pitch
from ..phonetics.synthesis import synthesize_track
from ..phonetics.text import guess_language, pronounce
from .chunking import AudioChunk, count_sample_frames, map_chunks
from .forced_viterbi import PAUSE, STATES_PER_PHONE, AlignedPhone, find_forced_path
from .net import CnnEstimator, normalize_per_language
from .registry import load_estimator
from .text_mismatch import check_text_matches_audio, recognize_phones

_LANGUAGE_DETECTION_SAMPLES = 60 * SPEECH_RATE


def align_text(samples: np.ndarray, text: str, language: str | None) -> Task[Track]:
    """Return the standard pronunciation of `text`, timed to the 16 kHz `samples`.

    Raise `MismatchError` if `text` is not what the samples say.
    """
    estimator = cast(CnnEstimator, load_estimator(MethodName.NET))
    # "she" and "fan" are both English and pinyin. For such a text the audio decides the language.
    language = (
        language
        or guess_language(text)
        or estimator.estimate(samples[:_LANGUAGE_DETECTION_SAMPLES], None).language
    )
    utterance = pronounce(text, language or "en")
    language = utterance.language
    log_posteriors, pitch_hz, recognized = yield from _score_frames(estimator, samples, language)
    # The text's language sorts last, so its classes replace others that have the same symbol.
    order = np.argsort(estimator.languages == language, kind="stable")
    columns = dict(zip(estimator.symbols[order].tolist(), order.tolist(), strict=True))
    path = yield from find_forced_path(
        np.broadcast_to(log_posteriors[..., None], (*log_posteriors.shape, STATES_PER_PHONE)),
        columns,
        [word.pronunciations for word in utterance.words],
    )
    if path is None:
        raise MismatchError(
            "The recording ends at {end:.1f} s, before the words do, so check the text.",
            end=frames_to_seconds(len(pitch_hz)),
        )
    phrase_ends = [word.pause for word in utterance.words]
    check_text_matches_audio(path, recognized, log_posteriors, columns, language, phrase_ends)

    def create_phone_label(phone: AlignedPhone) -> Label:
        posteriors = np.exp(log_posteriors[phone.first : phone.stop, columns[phone.symbol]])
        return _create_label(phone.symbol, [phone], float(posteriors.mean()))

    aligned_phones = [phone for phone in path if phone.symbol != PAUSE]
    phones = tuple(map(create_phone_label, aligned_phones))
    words = tuple(
        _create_label(utterance.words[index].text, list(word_phones))
        for index, word_phones in groupby(aligned_phones, lambda phone: phone.word)
    )
    track = synthesize_track(phones, len(pitch_hz), language)
    channels = {**track.channels, "pitch": np.where(track["voicing"] > 0.5, pitch_hz, 0)}
    return replace(track, channels=channels, phones=phones, words=words)


def _score_frames(
    estimator: CnnEstimator, samples: np.ndarray, language: str
) -> Task[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Return the log posteriors, the pitch in Hz, and the phones recognized without a text."""
    frame_count = count_sample_frames(samples)
    log_posteriors = np.empty((frame_count, len(estimator.symbols)), np.float16)
    pitch_hz = np.empty(frame_count, np.float32)
    language_columns = np.flatnonzero(np.isin(estimator.languages, ["", language]))

    def score_chunk(chunk: AudioChunk) -> np.ndarray:
        frames = slice(chunk.start_frame, chunk.stop_frame)
        unnormalized = estimator.run_network(chunk.samples)[0][frames]
        scores = np.log(normalize_per_language(unnormalized, estimator.languages, language))
        log_posteriors[chunk.recording_frames] = scores
        pitch_hz[chunk.recording_frames] = estimate_pitch(chunk.samples)[frames]
        return recognize_phones(scores, language_columns, chunk.recording_frames.start)

    recognized = yield from map_chunks(samples, score_chunk, "Analysing")
    return log_posteriors, pitch_hz, np.concatenate(recognized)


def _create_label(text: str, phones: Sequence[AlignedPhone], confidence: float = 1.0) -> Label:
    start, end = frames_to_seconds(phones[0].first), frames_to_seconds(phones[-1].stop)
    return Label(text, start, end, confidence)
