"""Pinyin, with tone marks, tone digits or neither."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..inventory import load_languages
from ..words import Word

NEUTRAL_TONE = 5
_TONE_MARKS = "\u0304\u0301\u030c\u0300"
_MAX_WORD_LENGTH = 200


@dataclass(frozen=True)
class Syllable:
    """A pinyin syllable, or an initial or a final alone."""

    letters: str
    """As pinyin spells it, with v for ü and without the r of erhua."""
    tone: int | None = None
    erhua: bool = False

    @property
    def marked(self) -> str:
        """The printed form, such as nǚ or huār."""
        mark = _TONE_MARKS[self.tone - 1] if self.tone and self.tone != NEUTRAL_TONE else ""
        letters = re.sub("(?<=[jqxy])v", "u", self.letters).replace("v", "ü")
        letters = re.sub("(?<=[nl])ue", "üe", letters)
        marked_letter = "[aeê]|o|[iuü](?![aeoiu])|^[mn](?=g?$)"
        return unicodedata.normalize(
            "NFC", re.sub(marked_letter, rf"\g<0>{mark}", letters, count=1) + "r" * self.erhua
        )

    @property
    def phones(self) -> tuple[str, ...]:
        """The IPA phones."""
        initial, final = (
            _load_syllables().get(self.letters) or _parse_initial_or_final(self.letters) or ("", "")
        )
        rhyme = " ".join(get_final_phones(final, initial, self.tone))
        if self.erhua:
            for ending, replacement in load_mandarin_tables()["erhua"]:
                rhyme = re.sub(f"{ending}$", replacement, rhyme)
            rhyme += " ɻ"
        return (*_load_initials().get(initial, "").split(), *rhyme.split())

    def to_word(self, text: str) -> Word:
        """Return the syllable as a word that is written `text`."""
        return Word(text, (self.phones,), self.marked, self.tone)


@cache
def load_mandarin_tables() -> dict[str, Any]:
    """Return the tables of pinyin and of characters."""
    return tomllib.loads(Path(__file__).with_name("mandarin.toml").read_text(encoding="utf-8"))


def parse_pinyin(text: str, allow_parts: bool = False) -> list[Syllable] | None:
    """Return the syllables of one written word, or None if it is not pinyin.

    With `allow_parts`, an initial or a final may stand alone, as they do in lessons.
    """
    if len(text) > _MAX_WORD_LENGTH:
        return None
    syllables: list[Syllable] = []
    for chunk in re.findall(r"[^'’\d]+\d?(?:r5?(?![aeiou]))?|\d", _normalize(text)):
        digit = re.search(r"\d", chunk)
        marked = re.findall(rf"([^\d{_TONE_MARKS}])([{_TONE_MARKS}]?)", chunk)
        letters = "".join(letter for letter, _ in marked)
        spellings = _split_syllables(letters) or (
            [letters] if allow_parts and _parse_initial_or_final(letters) else None
        )
        if not spellings or (digit and int(digit[0]) > NEUTRAL_TONE):
            return None
        for number, spelling in enumerate(spellings, 1):
            marks = "".join(mark for _, mark in marked[: len(spelling)])
            del marked[: len(spelling)]
            if len(marks) > 1:
                return None
            tone = _TONE_MARKS.index(marks) + 1 if marks else None
            if digit and number == len(spellings):
                tone = int(digit[0]) or NEUTRAL_TONE
            erhua = spelling.endswith("r") and spelling not in ("er", "r")
            syllables.append(Syllable(spelling[: len(spelling) - erhua], tone, erhua))
    return syllables or None


def has_tone(text: str) -> bool:
    """Return True if `text` is pinyin with a tone mark or a tone digit."""
    syllables = parse_pinyin(text, allow_parts=not text.isupper()) or ()
    return any(syllable.tone for syllable in syllables)


def get_final_phones(final: str, initial: str = "", tone: int | None = None) -> list[str]:
    """Return the phones of `final`, which depend on `initial`, as in ju, zi, zhi and bo."""
    for initials, spelling, replacement in load_mandarin_tables()["hidden"]:
        if initial in initials.split():
            final = re.sub(spelling, replacement, final)
    return (
        ["ə"]
        if (final, tone) == ("e", NEUTRAL_TONE)
        else load_mandarin_tables()["finals"].get(final, "").split()
    )


def _normalize(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.lower()).replace("\u0306", "\u030c")
    letters = re.sub(f"u([{_TONE_MARKS}]?)[\u0308:]|uu", r"v\1", letters)
    return letters.replace("e\u0302", "ê").replace("ɑ", "a").replace("ɡ", "g")


def _split_syllables(letters: str) -> list[str] | None:
    """Split `letters`. A non-initial syllable starts with a consonant: fangan is fan-gan."""
    splits: dict[int, list[str]] = {len(letters): []}
    for start in reversed(range(len(letters))):
        if start and letters[start] in "aeêiouv":
            continue
        for stop in range(min(start + 7, len(letters)), start, -1):
            spelling = letters[start:stop]
            if stop in splits and (
                spelling in _load_syllables() or spelling.removesuffix("r") in _load_syllables()
            ):
                splits[start] = [spelling, *splits[stop]]
                break
    return splits.get(0)


def _parse_initial_or_final(letters: str) -> tuple[str, str] | None:
    if letters in load_mandarin_tables()["finals"]:
        return "", letters
    return (letters, "") if letters in _load_initials() else None


@cache
def _load_initials() -> dict[str, str]:
    phones = load_languages()["zh"].phones.values()
    return {phone.spelling: phone.symbol for phone in phones if not phone.is_vowel}


@cache
def _load_syllables() -> dict[str, tuple[str, str]]:
    """Return each syllable's initial and final."""
    table = {spelling: ("", final) for spelling, final in load_mandarin_tables()["alone"].items()}
    for initials, finals in load_mandarin_tables()["syllables"].items():
        table |= {i + f: (i, f) for i in initials.split() for f in finals.split()}
    return table
