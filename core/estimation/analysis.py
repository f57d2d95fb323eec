"""Analysis of a whole recording into a track."""

import numpy as np

from ..audio.buffer import Audio
from ..audio.decoding import load_audio
from ..base.files import PathLike
from ..base.options import AnalysisOptions
from ..base.tasks import Task
from ..base.timing import SPEECH_RATE, frames_to_seconds
from ..base.track import Track
from .chunking import (
    AudioChunk,
    count_sample_frames,
    find_majority_language,
    map_chunks,
    merge_cut_phones,
)
from .registry import Estimator, load_estimator


def analyze_audio(source: PathLike | Audio, options: AnalysisOptions) -> Task[Track]:
    """Estimate the movement in `source`, or align `options.text` to it where that is given."""
    estimator = load_estimator(options.method, options.model)
    if isinstance(source, Audio):
        audio = source.resampled(SPEECH_RATE)
    else:
        audio = yield from load_audio(source, SPEECH_RATE)
    if options.text is None:
        return (yield from estimate_track(estimator, audio.samples, options.language))
    from .alignment import align_text  # The text front end is slow to import.

    return (yield from align_text(audio.samples, options.text, options.language))


def estimate_track(estimator: Estimator, samples: np.ndarray, language: str | None) -> Task[Track]:
    """Run `estimator` on 16 kHz `samples` of any length, one chunk at a time."""
    frame_count, channels = count_sample_frames(samples), dict[str, np.ndarray]()

    def estimate_chunk(chunk: AudioChunk) -> Track:
        track = estimator.estimate(chunk.samples, language).cut(chunk.start_frame, chunk.stop_frame)
        # Writing in place avoids holding the channels twice, as a concatenation would.
        for name, values in track.channels.items():
            channel = channels.setdefault(name, np.empty(frame_count, values.dtype))
            channel[chunk.recording_frames] = values
        offset_seconds = frames_to_seconds(chunk.recording_frames.start)
        phones = tuple(phone.shift_by(offset_seconds) for phone in track.phones)
        return Track({}, phones, language=track.language)

    tracks = yield from map_chunks(samples, estimate_chunk, "Analysing")
    phones = merge_cut_phones(phone for track in tracks for phone in track.phones)
    return Track(channels, phones, language=language or find_majority_language(tracks))
