"""Mandarin tone sandhi."""

from dataclasses import replace
from itertools import pairwise

from ..words import Word
from .pinyin import NEUTRAL_TONE, Syllable, load_mandarin_tables

_DIGITS = tuple("零〇一二三四五六七八九")
_EMPTY_WORD = Word("", ())


def apply_tone_sandhi(words: list[list[Word]]) -> list[Word]:
    """Return a phrase's syllables with their spoken tones. `words` groups them by word.

    As in textbooks, the pinyin shows the changes of 一 and 不 and not those of the third tone.
    """
    syllables = [syllable for word in words for syllable in word]
    padded = [_EMPTY_WORD, *syllables, _EMPTY_WORD]
    changed = [_apply_yi_bu_sandhi(*padded[index : index + 3]) for index in range(len(syllables))]
    word_indices = [word_index for word_index, word in enumerate(words) for _ in word]
    # Words change first, so 小|老虎 is 3 2 3 where 展览|馆 is 2 2 3.
    for inside_words in (True, False):
        for index, (word_index, following) in enumerate(pairwise(word_indices)):
            both_third = changed[index].tone == changed[index + 1].tone == 3
            if both_third and (word_index == following) == inside_words:
                changed[index] = replace(changed[index], tone=2)
    return changed


def _apply_yi_bu_sandhi(before: Word, word: Word, after: Word) -> Word:
    if word.text not in ("一", "不") or word.tone == NEUTRAL_TONE:
        return word
    precedes_falling_tone = after.tone == 4 and after.text != "一"
    if word.text == "一" and _keeps_level_tone(before.text, after):
        tone = 1
    elif before.text == after.text and before.text not in ("", "一", "不"):
        tone = NEUTRAL_TONE
    else:
        tone = 2 if precedes_falling_tone or after.text in ("个", "個") else 4
    return replace(
        word, tone=tone, pinyin=Syllable("yi" if word.text == "一" else "bu", tone).marked
    )


def _keeps_level_tone(before: str, after: Word) -> bool:
    """Return True if 一 is a digit, is part of an ordinal or ends a word."""
    return (
        after.tone is None
        or before in (*_DIGITS, *load_mandarin_tables()["before_level_yi"])
        or after.text in (*_DIGITS, *load_mandarin_tables()["after_level_yi"])
    )
