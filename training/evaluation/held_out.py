"""The held-out speech and EMA recordings on which the model card's figures are computed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...core.base.tasks import run_task
from ...core.base.track import Label, Track
from ..corpora.alignments import align_recording, parse_manifest_phones
from ..corpora.ema import EmaUtterance, load_ema_corpus
from ..corpora.speech import SpeechRecording, read_manifest
from .contrasts import get_hillenbrand_vowel

_EMA_SUBDIRECTORY = "ema/stem-e2va"
_HILLENBRAND_WORDS_PER_SPEAKER = 12


@dataclass(frozen=True)
class HeldOutRecording:
    """A test recording with its 16 kHz samples."""

    recording: SpeechRecording
    samples: np.ndarray

    @cached_property
    def alignment(self) -> Track | None:
        """The forced alignment of the transcript, or None if the transcript was refused."""
        return align_recording(self.recording, self.samples)

    @cached_property
    def phones(self) -> Sequence[Label]:
        """The reference phones: from the manifest if it has times, else from `alignment`."""
        if "phones" in self.recording.columns:
            return parse_manifest_phones(self.recording)
        if "vowel_start_ms" in self.recording.columns:
            return [get_hillenbrand_vowel(self.recording)]
        return self.alignment.phones if self.alignment else ()


def load_held_out_speech(
    data_directory: Path, corpus: str, limit: int | None = None
) -> list[HeldOutRecording]:
    """Read about `limit` recordings of the "dev" split, without those used for tuning."""
    recordings = read_manifest(data_directory, corpus, "dev")
    # No "train" split has isolated words, so the default method was tuned on some of these.
    if corpus == "hillenbrand":
        tuning_speakers = sorted({recording.speaker for recording in recordings})[::3]
        recordings = [
            recording for recording in recordings if recording.speaker not in tuning_speakers
        ]
    elif corpus == "audio-cmn-words":
        del recordings[::4]
    if limit:  # The vowel contrasts need all words of a speaker.
        speaker_count = math.ceil(limit / _HILLENBRAND_WORDS_PER_SPEAKER)
        recordings = recordings[: speaker_count * _HILLENBRAND_WORDS_PER_SPEAKER]
    return [HeldOutRecording(recording, recording.read_audio().samples) for recording in recordings]


def load_held_out_ema(data_directory: Path, limit: int | None = None) -> Sequence[EmaUtterance]:
    """Read at most `limit` utterances of STEM-E2VA, or none if it is absent."""
    directory = data_directory / _EMA_SUBDIRECTORY
    if not directory.is_dir():
        return ()
    return run_task(load_ema_corpus(directory, limit=limit)).utterances
