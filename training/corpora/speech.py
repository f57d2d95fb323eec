"""Speech corpora: directories of recordings with a `manifest.tsv` (see docs/model-card.md)."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core.audio.buffer import Audio
from ...core.audio.decoding import read_audio
from ...core.base.files import read_text
from ...core.base.timing import SPEECH_RATE

LEARNER_CORPUS = "speechocean762"
SYLLABLE_CORPUS = "pinyin-syllables"
TRAINING_CORPORA = ("librispeech", LEARNER_CORPUS, "commonvoice-zh", SYLLABLE_CORPUS)
"""The corpora whose licences allow a shipped model."""


@dataclass(frozen=True)
class SpeechRecording:
    """One row of a manifest. `columns` holds all of its cells."""

    corpus: str
    path: Path
    speaker: str
    sex: str
    language: str
    text: str
    columns: Mapping[str, str]

    @property
    def cache_key(self) -> str:
        """A file stem that is unique across corpora."""
        return f"{self.corpus}-{self.speaker}-{self.path.stem}"

    def read_audio(self) -> Audio:
        """Return the recording as mono audio at 16 kHz."""
        return read_audio(self.path, SPEECH_RATE)


def has_speech_corpora(directory: Path) -> bool:
    """Return True if `directory` has at least one `speech/*/manifest.tsv`."""
    return any(directory.glob("speech/*/manifest.tsv"))


def read_manifest(data_directory: Path, corpus: str, split: str) -> list[SpeechRecording]:
    """Return the recordings of `corpus` in `split`, which is "train" or "dev"."""
    directory = data_directory / "speech" / corpus
    lines = read_text(directory / "manifest.tsv").splitlines()
    return [
        SpeechRecording(
            corpus,
            directory / row["file"],
            row["speaker"],
            row["sex"],
            row["language"],
            row["text"],
            row,
        )
        for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        if row["split"] == split
    ]


def list_training_recordings(data_directory: Path) -> list[SpeechRecording]:
    """Return the "train" split of every corpus in `TRAINING_CORPORA`."""
    return [
        recording
        for corpus in TRAINING_CORPORA
        for recording in read_manifest(data_directory, corpus, "train")
    ]
