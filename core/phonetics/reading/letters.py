"""Spelling to phones by a language's letter rules, for words that no dictionary has."""

import re
from functools import cache

from ...base.errors import InputError
from ..inventory import load_languages
from ..words import Word


def read_letters(text: str, language: str) -> Word:
    """Return the phones of `text`. At each position, the first matching rule applies."""
    rules = load_languages()[language].letters
    phones: list[str] = []
    for match in _compile_letter_rules(language).finditer(text.lower()):
        if match.lastindex is None:
            raise InputError(
                "Cannot read '{text}' as {language}. Write it in IPA between slashes.",
                text=text[:40],
                language=load_languages()[language].name,
            )
        phones += rules[match.lastindex - 1][1].split()
    return Word(text, (tuple(phones),))


@cache
def _compile_letter_rules(language: str) -> re.Pattern[str]:
    return re.compile(
        "".join(f"({rule})|" for rule, _ in load_languages()[language].letters) + r"\w"
    )
