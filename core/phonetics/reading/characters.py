"""Readings of simplified and traditional Chinese characters, from pypinyin."""

import re
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from ...base.errors import InputError
from ..words import Word
from .pinyin import Syllable, load_mandarin_tables, parse_pinyin
from .polyphones import list_readings

if TYPE_CHECKING:
    from opencc import OpenCC

HAN_CHARACTERS = "〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_BLOCK_LENGTH = 200


def read_characters(text: str) -> list[list[Word]]:
    """Return the syllables of each word in `text`, an unbroken run of characters."""
    from pypinyin import Style, lazy_pinyin
    from pypinyin.seg.simpleseg import seg

    # Both libraries slow down on a long run, and real text has punctuation far sooner.
    blocks = [
        _convert_to_simplified(text[start : start + _BLOCK_LENGTH])
        for start in range(0, len(text), _BLOCK_LENGTH)
    ]
    simplified = "".join(blocks)
    words: list[list[Word]] = []
    previous, index = None, 0
    for phrase in (phrase for block in blocks for phrase in seg(block)):
        words.append([])
        for spelling in lazy_pinyin(phrase, Style.TONE3, neutral_tone_with_five=True):
            if previous and _is_erhua_suffix(simplified, index):
                syllables = words[-1] or words[-2]
                syllables[-1] = _append_erhua(syllables[-1], previous, text[index])
                previous = None
            else:
                readings = list_readings(simplified, index, spelling, is_alone=len(phrase) == 1)
                previous, *others = (_parse_reading(reading, text[index]) for reading in readings)
                pronunciations = tuple(
                    dict.fromkeys(reading.phones for reading in (previous, *others))
                )
                word = replace(previous.to_word(text[index]), pronunciations=pronunciations)
                words[-1].append(word)
            index += 1
    return [syllables for syllables in words if syllables]


def _convert_to_simplified(text: str) -> str:
    """Return `text` in simplified characters, the only ones in which pypinyin knows words."""
    text = re.sub(load_mandarin_tables()["zhu"], "着", text)
    if _load_converter("t2s").convert(text) == text:
        return text
    simplified = _load_converter("tw2s").convert(text)
    return simplified if len(simplified) == len(text) else text


@cache
def _load_converter(name: str) -> "OpenCC":
    from opencc import OpenCC

    return OpenCC(name)


def _parse_reading(spelling: str, character: str) -> Syllable:
    if syllables := parse_pinyin(spelling, allow_parts=True):
        return syllables[0]
    raise InputError(
        "The reading of {character} is not known. Write it in pinyin.", character=character
    )


def _is_erhua_suffix(text: str, index: int) -> bool:
    pairs = {text[index - 1 : index + 1], text[index : index + 2]}
    return text[index] == "儿" and pairs.isdisjoint(load_mandarin_tables()["full_er"].split())


def _append_erhua(word: Word, syllable: Syllable, character: str) -> Word:
    merged = replace(syllable, erhua=True).to_word(word.text + character)
    return replace(merged, pronunciations=(*merged.pronunciations, (*syllable.phones, "ɚ")))
