"""Initial phone alignments, made before there is a network to align with.

Each phone state is one Gaussian over Whisper features and cepstra. Native English provides the
first models. Mandarin starts from the nearest English phones and is realigned four times. The same
models lower the confidence of phones that were not spoken as the transcript has them.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.fft import dct
from scipy.signal import butter, sosfiltfilt

from ...core.base.tasks import run_task
from ...core.base.timing import SPEECH_RATE, frames_to_seconds
from ...core.base.track import Label
from ...core.estimation.forced_viterbi import (
    PAUSE,
    STATES_PER_PHONE,
    AlignedPhone,
    find_forced_path,
)
from ...core.features.framing import compute_loudness_db, find_true_runs, get_context_windows
from ...core.features.log_mel import compute_log_mel, compute_mel_power
from ...core.features.pitch import estimate_pitch
from ...core.phonetics.inventory import find_phone, load_languages
from ..corpora import gcin
from ..corpora.alignments import (
    get_label_frames,
    parse_manifest_phones,
    pronounce_transcript,
    save_alignment,
)
from ..corpora.speech import LEARNER_CORPUS, SYLLABLE_CORPUS, SpeechRecording

_NEAREST_ENGLISH_PHONES = {
    **{"p": "b", "pʰ": "p", "t": "d", "tʰ": "t", "k": "ɡ", "kʰ": "k", "x": "h", "ts": "z"},
    **{"tɕ": "dʒ", "tɕʰ": "tʃ", "ɕ": "ʃ", "ʈʂ": "dʒ", "ʈʂʰ": "tʃ", "ʂ": "ʃ", "tsʰ": "s"},
    **{"ʐ": "ɹ", "ɥ": "j", "ɻ": "ɝ", "y": "i", "e": "eɪ", "a": "ɑ", "ɚ": "ɝ", "ɹ̩": "ə"},
    **{"ɻ̩": "ɝ", "ɤ": "ʌ", "o": "ɔ"},
}
_SILENT_CLOSURE_SECONDS = 0.06
"""After a pause, a stop is audible only from its burst, but the closure starts this much sooner."""

_LEARNER_MARGIN, _NATIVE_MARGIN = 2.0, 12.0
"""The lead of a competing phone, in log likelihood per frame, that halves the confidence."""


@dataclass(frozen=True)
class _TiedGaussians:
    """State models with a shared covariance, whose scores are linear in the features."""

    phone_indices: Mapping[str, int]
    weights: np.ndarray
    bias: np.ndarray

    def score_states(self, features: np.ndarray) -> np.ndarray:
        """Return log likelihoods of shape (frame_count, phone_count, STATES_PER_PHONE)."""
        return (features @ self.weights + self.bias).reshape(len(features), -1, STATES_PER_PHONE)


@dataclass(frozen=True)
class _RecordingFeatures:
    recording: SpeechRecording
    features: np.ndarray
    is_loud: np.ndarray
    is_voiced: np.ndarray


def align_corpora(
    recordings: Sequence[SpeechRecording], teacher_features: Mapping[str, np.ndarray]
) -> None:
    """Align every recording, and cache its phones for `load_alignment`."""

    def iterate_features(corpus: str, stride: int = 1) -> Iterator[_RecordingFeatures]:
        for recording in [recording for recording in recordings if recording.corpus == corpus][
            ::stride
        ]:
            yield _compute_features(recording, teacher_features[recording.cache_key])

    english_items = iterate_features("librispeech", 3)
    english = _fit_gaussians([(e, _get_manifest_path(e.recording)) for e in english_items], "en")
    borrowed_indices = {
        symbol: english.phone_indices[_NEAREST_ENGLISH_PHONES.get(symbol, symbol)]
        for symbol in _index_phones("zh")
    }
    mandarin = replace(english, phone_indices=borrowed_indices)
    items = [*iterate_features("commonvoice-zh", 3), *iterate_features(SYLLABLE_CORPUS, 6)]
    for _ in range(4):
        mandarin = _fit_gaussians([(item, _align_phones(item, mandarin)) for item in items], "zh")
    for corpus in ("commonvoice-zh", SYLLABLE_CORPUS, gcin.CORPUS, LEARNER_CORPUS, "librispeech"):
        for item in iterate_features(corpus):
            model = english if item.recording.language == "en" else mandarin
            is_aligned = corpus == "librispeech"
            path = _get_manifest_path(item.recording) if is_aligned else _align_phones(item, model)
            save_alignment(item.recording, _create_labels(item, path, model))


def _compute_features(recording: SpeechRecording, teacher: np.ndarray) -> _RecordingFeatures:
    """Add cepstra, energy and voicing, because Whisper's wide context blurs phone boundaries."""
    hum_filter = butter(4, 100, "highpass", fs=SPEECH_RATE, output="sos")
    samples = np.asarray(sosfiltfilt(hum_filter, recording.read_audio().samples), np.float32)
    cepstra = np.asarray(dct(compute_log_mel(compute_mel_power(samples)), norm="ortho"))[:, :13]
    context = get_context_windows(cepstra - cepstra.mean(axis=0), 2, 2)[..., ::2]
    teacher_rows = np.minimum((np.arange(len(cepstra))[:, None] + [0, 1]) // 2, len(teacher) - 1)
    upsampled_teacher = teacher.astype(np.float32)[teacher_rows].mean(axis=1)
    features = np.hstack([upsampled_teacher, context.reshape(len(cepstra), -1)])
    loudness_db = compute_loudness_db(samples)
    is_loud = loudness_db > max(loudness_db.max() - 38, np.percentile(loudness_db, 10) + 6)
    return _RecordingFeatures(recording, features, is_loud, is_loud & (estimate_pitch(samples) > 0))


def _index_phones(language: str) -> dict[str, int]:
    symbols = [PAUSE, *load_languages()[language].phones]
    return {symbol: index for index, symbol in enumerate(symbols)}


def _get_manifest_path(recording: SpeechRecording) -> list[AlignedPhone]:
    spans = ((phone.text, get_label_frames(phone)) for phone in parse_manifest_phones(recording))
    return [AlignedPhone(symbol, 0, span.start, span.stop) for symbol, span in spans]


def _fit_gaussians(
    alignments: Sequence[tuple[_RecordingFeatures, Sequence[AlignedPhone]]], language: str
) -> _TiedGaussians:
    phone_indices = _index_phones(language)
    features = np.concatenate([item.features for item, path in alignments if path])
    states = np.concatenate(
        [
            _assign_states(len(item.features), path, phone_indices)
            for item, path in alignments
            if path
        ]
    )
    groups = (features[states == state] for state in range(len(phone_indices) * STATES_PER_PHONE))
    means = np.array([frames.sum(axis=0) / (len(frames) + 1) for frames in groups])
    means[:STATES_PER_PHONE] = means[0]
    features -= means[states]
    weights = np.linalg.solve(features.T @ features / len(features), means.T).astype(np.float32)
    bias = -0.5 * (means.T * weights).sum(axis=0).astype(np.float32)
    return _TiedGaussians(phone_indices, weights, bias)


def _assign_states(
    frame_count: int, path: Sequence[AlignedPhone], phone_indices: Mapping[str, int]
) -> np.ndarray:
    """Return the state of each frame. A phone's states divide it evenly, and a pause is state 0."""
    states = np.zeros(frame_count, np.intp)
    for phone in path:
        if phone.symbol != PAUSE and (length := len(states[phone.first : phone.stop])):
            first_state = phone_indices[phone.symbol] * STATES_PER_PHONE
            positions = np.arange(length) * STATES_PER_PHONE // length
            states[phone.first : phone.stop] = first_state + positions
    return states


def _align_phones(item: _RecordingFeatures, model: _TiedGaussians) -> list[AlignedPhone]:
    recording, scores = item.recording, model.score_states(item.features)
    if recording.corpus == LEARNER_CORPUS:
        words = [[[phone.text]] for phone in parse_manifest_phones(recording)]
    else:
        words = [word.pronunciations for word in pronounce_transcript(recording).words]
    _apply_voicing_penalties(item, scores, model.phone_indices)
    return run_task(find_forced_path(scores, model.phone_indices, words)) or []


def _apply_voicing_penalties(
    item: _RecordingFeatures, scores: np.ndarray, phone_indices: Mapping[str, int]
) -> None:
    """Lower `scores` in place where a phone contradicts the measured voicing or loudness."""
    for symbol, index in phone_indices.items():
        phone = symbol and find_phone(symbol, item.recording.language)
        if not phone or not phone.voiced:
            scores[:, index] -= 8 * item.is_voiced[:, None]
        elif phone.manner not in ("stop", "affricate", "fricative"):
            scores[:, index] -= 8 * ~item.is_voiced[:, None] + 20 * ~item.is_loud[:, None]
    if item.recording.corpus == SYLLABLE_CORPUS:
        start, stop = max(find_true_runs(item.is_loud), key=lambda run: run[1] - run[0])
        # Clicks lie outside the longest loud run, but a weak fricative or burst may precede it.
        scores[: max(start - 15, 0), 1:] = scores[stop + 3 :, 1:] = scores[start:stop, :1] = -1000


def _create_labels(
    item: _RecordingFeatures, path: Sequence[AlignedPhone], model: _TiedGaussians
) -> list[Label]:
    recording, scores = item.recording, model.score_states(item.features).max(axis=2)
    margin = _LEARNER_MARGIN if recording.corpus == LEARNER_CORPUS else _NATIVE_MARGIN
    is_careful_speech = recording.corpus in (SYLLABLE_CORPUS, gcin.CORPUS)
    labels: list[Label] = []
    for phone in path:
        if phone.symbol == PAUSE or phone.first >= len(scores):
            continue
        means = scores[phone.first : phone.stop].mean(axis=0)
        lead = 0 if is_careful_speech else means.max() - means[model.phone_indices[phone.symbol]]
        start, end = frames_to_seconds(phone.first), frames_to_seconds(phone.stop)
        has_closure = find_phone(phone.symbol, recording.language).manner in ("stop", "affricate")
        if has_closure and recording.language == "zh":
            start = max(start - _SILENT_CLOSURE_SECONDS, labels[-1].end if labels else 0)
        labels.append(Label(phone.symbol, start, end, float(0.5 ** (lead / margin))))
    return labels
