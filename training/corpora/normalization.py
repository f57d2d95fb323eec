"""Removal of each speaker's amplitude and each recording's mean pose from EMA training targets.

Neither can be inferred from audio, so a model would otherwise spend its capacity on identifying
speakers and emotions.
"""

from collections.abc import Sequence

import numpy as np

from ...core.base.track import Track
from ...core.ema.drd import get_channel_origin
from .ema import EmaUtterance, list_measured_channels, list_speakers

_MIN_SPEAKER_FRAMES = 2000
"""With less speech, the amplitude depends more on the words than on the speaker."""
_MIN_SENTENCE_FRAMES = 150

_Displacements = dict[EmaUtterance, np.ma.MaskedArray]
"""Offsets from the origin, (frame_count, channel_count), masked where not measured."""


def create_training_examples(utterances: Sequence[EmaUtterance]) -> list[tuple[np.ndarray, Track]]:
    """Return the 16 kHz samples and the normalized track of each utterance."""
    tracks = normalize_tracks(utterances)
    return [(utterance.samples, track) for utterance, track in zip(utterances, tracks, strict=True)]


def normalize_tracks(utterances: Sequence[EmaUtterance]) -> list[Track]:
    """Return each utterance's track with the corpus's mean amplitude and mean pose."""
    names = list_measured_channels(utterances)
    origins = np.array([get_channel_origin(name) for name in names])
    displacements = {
        utterance: np.ma.masked_invalid(utterance.track.to_array(names) - origins)
        for utterance in utterances
    }
    _normalize_amplitudes(displacements)
    _normalize_mean_poses(displacements, np.array([name != "La" for name in names]))
    tracks = []
    for utterance in utterances:
        track = Track.from_array(displacements[utterance].filled(np.nan) + origins, names)
        tracks.append(Track({name: track[name] for name in utterance.track.channels}))
    return tracks


def _normalize_amplitudes(displacements: _Displacements) -> None:
    """Scale each speaker in place about the origin, which preserves closures and contacts."""
    amplitudes = {}
    for speaker in list_speakers(displacements):
        speech = np.ma.vstack(
            [
                values[utterance.speech_span]
                for utterance, values in displacements.items()
                if utterance.speaker.name == speaker.name
            ]
        )
        if len(speech) >= _MIN_SPEAKER_FRAMES:
            amplitudes[speaker.name] = np.ma.sqrt((speech**2).mean(axis=0))
    if not amplitudes:
        return
    mean_amplitude = np.ma.mean(np.ma.array(list(amplitudes.values())), axis=0)
    for utterance in displacements:
        if (amplitude := amplitudes.get(utterance.speaker.name)) is not None:
            displacements[utterance] *= (mean_amplitude / amplitude).filled(1)


def _normalize_mean_poses(displacements: _Displacements, channel_mask: np.ndarray) -> None:
    """Shift each sentence in place to the corpus's mean. A word's mean is phonetic, and is kept."""
    all_speech = np.ma.vstack(
        [values[utterance.speech_span] for utterance, values in displacements.items()]
    )
    corpus_mean, corpus_std = all_speech.mean(axis=0), all_speech.std(axis=0)
    for utterance in displacements:
        speech = displacements[utterance][utterance.speech_span]
        if len(speech) >= _MIN_SENTENCE_FRAMES and (speech.std(axis=0) / corpus_std).mean() > 0.5:
            displacements[utterance] += (corpus_mean - speech.mean(axis=0)).filled(0) * channel_mask
