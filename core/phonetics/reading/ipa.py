"""Conversion of broad or narrow IPA to the nearest phones of a language."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ...base.errors import InputError
from ..inventory import find_phone, load_languages
from ..words import Word

IPA_LETTERS = "æðøŋœθβχ\u0250-\u02b8\u02c8\u02cc\u02d0\u02e5-\u02e9\u0329\u0361ᵻ"
"""Character class of the signs that ordinary English and pinyin lack."""

_STRESS_MARKS = "ˈˌ'’"
_PITCH_SIGNS = "˩˨˧˦˥¹²³⁴⁵"
_PITCH_DIGITS = str.maketrans(_PITCH_SIGNS, "1234512345")
_TONE_BY_CONTOUR = {
    **{"55": 1, "5": 1, "44": 1, "35": 2, "24": 2, "214": 3, "213": 3, "21": 3, "51": 4, "53": 4},
    **{"1": 1, "2": 2, "3": 3, "4": 4},
}
_IMPLIED_DIACRITICS = "ʰ\u0329\u030d\u031a\u0300\u0301\u0302\u0304\u030c"
"""Aspiration, syllabicity and release follow from the allophone rules. The rest mark tones."""


class _Segment(NamedTuple):
    spelling: str
    phones: tuple[str, ...]
    is_exact: bool = True


def read_ipa(text: str, language: str) -> list[Word]:
    """Return `text` as one word, or as one word for each syllable that has a tone."""
    syllables = re.findall(rf"[^\d{_PITCH_SIGNS}]+[\d{_PITCH_SIGNS}]*", text)
    words = (_read_word(syllable, language) for syllable in syllables)
    return [word for word in words if word.pronunciations[0] or word.substitutions]


def detect_ipa_language(texts: Iterable[str]) -> str:
    """Return the code of the language whose phones cover the most signs of `texts`."""
    signs = _normalize(" ".join(texts))
    if re.search(f"[{_PITCH_SIGNS}]", signs):
        return next(code for code, language in load_languages().items() if language.tones)
    return min(load_languages(), key=lambda code: len(_compile_spellings(code).sub("", signs)))


def count_segments(text: str, language: str) -> int:
    """Return the number of sounds in the IPA `text`. A diphthong or an affricate is one."""
    return sum(bool(segment.phones) for segment in _split_segments(text, language))


def _read_word(text: str, language: str) -> Word:
    phones: list[str] = []
    stressed, substitutions, stress_pending = [], [], False
    for segment in _split_segments(text, language):
        stress_pending |= segment.spelling in _STRESS_MARKS
        if not segment.is_exact:
            spelling = unicodedata.normalize("NFC", segment.spelling)
            substitutions.append((spelling, " ".join(segment.phones)))
        for symbol in segment.phones:
            if stress_pending and find_phone(symbol, language).is_vowel:
                stressed.append(len(phones))
                stress_pending = False
            phones.append(symbol)
    contour = re.sub(r"\D", "", text.translate(_PITCH_DIGITS))
    return Word(
        text,
        (tuple(phones),),
        tone=_TONE_BY_CONTOUR.get(contour, 5) if contour else None,
        stressed=tuple(stressed),
        substitutions=tuple(substitutions),
    )


def _split_segments(text: str, language: str) -> Iterator[_Segment]:
    """Yield the segments of `text`, each with the diacritics that no phone accounts for."""
    signs, index = _normalize(text), 0
    while index < len(signs):
        segment = _match_segment(signs, index, language, text)
        index += len(segment.spelling)
        while index < len(signs) and _is_unmatched_diacritic(signs, index, language):
            is_exact = segment.is_exact and signs[index] in _IMPLIED_DIACRITICS
            segment = _Segment(segment.spelling + signs[index], segment.phones, is_exact)
            index += 1
        yield segment


def _is_unmatched_diacritic(signs: str, index: int, language: str) -> bool:
    sign = signs[index]
    is_diacritic = unicodedata.category(sign) in ("Mn", "Lm") or sign == "˞"
    is_matched = _compile_spellings(language).match(signs, index)
    return is_diacritic and sign not in _STRESS_MARKS and not is_matched


def _match_segment(signs: str, index: int, language: str, text: str) -> _Segment:
    is_letter = unicodedata.category(signs[index]) in ("Ll", "Lu", "Lo")
    for code in (language, *load_languages()) if is_letter else (language,):
        if match := _compile_spellings(code).match(signs, index):
            return _load_spellings(code)[match[0]]
    if is_letter:
        raise InputError(
            "'{sign}' in '{text}' is not the IPA of a sound that can be shown. Choose the nearest "
            "sound from the chart, and put slashes around IPA that stands among words.",
            sign=signs[index],
            text=text[:40],
        )
    return _Segment(signs[index], ())


def _normalize(text: str) -> str:
    """Remove the tie bars and length marks that would split a phone's symbol."""
    return re.sub("[\u0361\u035c\u032f\u200dːˑ:]", "", unicodedata.normalize("NFD", text))


@cache
def _load_spellings(code: str) -> dict[str, _Segment]:
    language = load_languages()[code]
    exact = {symbol: symbol for symbol in language.phones} | dict(language.variants)
    segments = (
        _Segment(_normalize(spelling), tuple(phones.split()), spelling in exact)
        for spelling, phones in (exact | dict(language.approximations)).items()
    )
    return {segment.spelling: segment for segment in segments}


@cache
def _compile_spellings(code: str) -> re.Pattern[str]:
    longest_first = sorted(_load_spellings(code), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)))
