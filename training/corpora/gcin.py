"""Debian's gcin-voice package: every Mandarin syllable, spoken by a man and by a woman."""

from dataclasses import dataclass
from pathlib import Path

from pypinyin import Style, pinyin_dict, style

from .speech import SpeechRecording

CORPUS = "gcin-voice"
DIRECTORY = Path("/usr/share/gcin-voice/ogg")
TRAINING_SPEAKER, TEST_SPEAKER = "3", "5"


@dataclass(frozen=True)
class _SyllableRecording(SpeechRecording):
    @property
    def cache_key(self) -> str:
        return f"{self.corpus}-{self.speaker}-{self.path.parent.name}"


def list_syllables(speaker: str) -> list[SpeechRecording]:
    """Return the recordings of `speaker`. Each directory name is zhuyin with a tone digit."""
    readings = {
        syllable for entry in pinyin_dict.pinyin_dict.values() for syllable in entry.split(",")
    }
    pinyin_by_zhuyin = {
        style.convert(reading, Style.BOPOMOFO, True).strip("ˊˇˋ˙"): pinyin
        for reading in sorted(readings)
        if set(pinyin := style.convert(reading, Style.NORMAL, True)) & set("aeiouv")
    }
    return [
        _SyllableRecording(CORPUS, path, speaker, "", "zh", pinyin_by_zhuyin[zhuyin], {"age": ""})
        for path in sorted(DIRECTORY.glob(f"*/{speaker}.ogg"))
        if (zhuyin := path.parent.name.rstrip("1234")) in pinyin_by_zhuyin
    ]
