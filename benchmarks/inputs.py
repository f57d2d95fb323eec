"""Writes recordings of any length from speakers that no model was trained on."""

from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import soundfile

from ..core.base.timing import SPEECH_RATE, frames_to_seconds
from ..training.corpora.speech import SpeechRecording, read_manifest

DURATIONS_SECONDS = {"word": 1, "minute": 60, "ten-minutes": 600, "hour": 3600}
_WORD_COUNT = 40


@dataclass(frozen=True)
class SpeechInput:
    """A WAV file, its transcript, and its duration."""

    audio_path: Path
    transcript_path: Path
    seconds: float


def write_speech(data: Path, seconds: float, directory: Path) -> SpeechInput:
    """Concatenate English sentences to at least `seconds`. One second is a Mandarin word."""
    is_word = seconds <= 1
    recordings = _find_words(data)[:1] if is_word else read_manifest(data, "librispeech", "dev")
    audio_path, transcript_path = directory / f"{seconds}.wav", directory / f"{seconds}.txt"
    with (
        soundfile.SoundFile(audio_path, "w", SPEECH_RATE, 1, "PCM_16") as audio,
        transcript_path.open("w", encoding="utf-8") as transcript,
    ):
        for recording in cycle(recordings):
            audio.write(recording.read_audio().samples)
            print(recording.text, file=transcript)
            if is_word or frames_to_seconds(audio.frames, SPEECH_RATE) >= seconds:
                break
        return SpeechInput(
            audio_path, transcript_path, frames_to_seconds(audio.frames, SPEECH_RATE)
        )


def write_words(data: Path, directory: Path) -> Path:
    """Write forty recordings of about one second into a new subdirectory, and return it."""
    (word_directory := directory / "words").mkdir()
    for word in _find_words(data)[:_WORD_COUNT]:
        path = word_directory / f"{word.path.stem}.wav"
        soundfile.write(path, word.read_audio().samples, SPEECH_RATE)
    return word_directory


def _find_words(data: Path) -> list[SpeechRecording]:
    """Return the Mandarin words, with those nearest to one second first."""
    words = read_manifest(data, "audio-cmn-words", "dev")
    return sorted(words, key=lambda word: abs(float(word.columns["seconds"]) - 1))
