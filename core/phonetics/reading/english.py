"""English words, through the CMU Pronouncing Dictionary."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache

from ..inventory import find_phone, load_languages
from ..words import Word
from .dictionary import Arpabet, look_up_word
from .homographs import select_homograph_reading
from .letters import read_letters
from .numerals import verbalize_english_number

SIGN_WORDS = {
    **{"&": "and", "+": "plus", "=": "equals", "×": "times", "÷": "over", "@": "at"},
    **{"%": "percent", "°": "degrees", "°C": "degrees celsius", "°F": "degrees fahrenheit"},
}
ABBREVIATION_PATTERN = r"(?:(?:[A-Za-z]\.){2,6}|(?:Mrs?|Ms|Dr|St|Prof|Jr|vs)\.)"
"""Matches abbreviations whose full stops are not pauses."""

_ABBREVIATIONS = {
    **{"dr": "doctor drive", "st": "saint street", "prof": "professor", "vs": "versus"},
    **{"km": "kilometers", "cm": "centimeters", "kg": "kilograms", "ml": "milliliters"},
    **{"ii": "two second", "iii": "three third", "vii": "seven seventh", "viii": "eight eighth"},
}
"""The expansions of each abbreviation, separated by spaces."""
_UNITS = {
    **{"mm": "millimeter", "cm": "centimeter", "km": "kilometer", "ft": "foot", "mi": "mile"},
    **{"mg": "milligram", "kg": "kilogram", "lb": "pound", "lbs": "pound", "oz": "ounce"},
    **{"ml": "milliliter", "ms": "millisecond", "sec": "second", "secs": "second"},
    **{"min": "minute", "mins": "minute", "hr": "hour", "hrs": "hour", "db": "decibel"},
    **{"hz": "hertz", "khz": "kilo hertz", "am": "a. m.", "pm": "p. m.", "ad": "a. d."},
}
"""The singular of each abbreviation that is expanded after a number."""
_HYPHENATED_PREFIXES = {"re": "R IY1", "de": "D IY1", "un": "AH1 N"}
_HOMOGRAPHS = {
    **{"row": "R AW1", "rows": "R AW1 Z", "house": "HH AW1 Z", "mouth": "M AW1 DH"},
    **{"leads": "L EH1 D Z", "does": "D OW1 Z", "used": "Y UW1 S T", "sewer": "S OW1 ER0"},
    **{"blessed": "B L EH1 S IH0 D", "dogged": "D AO1 G IH0 D", "number": "N AH1 M ER0"},
    **{"entrance": "IH0 N T R AE1 N S", "primer": "P R IH1 M ER0", "slough": "S L UW1"},
    **{"crooked": "K R UH1 K T", "sows": "S OW1 Z", "wounds": "W UW1 N D Z"},
}
"""Readings of homographs that the dictionary lacks."""
_PHONICS_GRAPHEME = re.compile(
    r"(?i:[tscwpz]h|ng)|ck|tch|dge|kn|wr|ss|zz|ff|ll|mm|nn|[bcfgps]l|[bcfgpt]r|s[ckmnpw]|tw"
    r"|s[cpt]r|spl|[st]hr|nk|nd|nt|mp"
)
"""Letter groups that lessons cite for their sounds, not for their letter names."""
_REPEATED_LETTER = re.compile(r"([a-z])\1\1+")
_HELD_VOWELS = {"a": "ɑ", "e": "i", "i": "i", "o": "u", "u": "u"}
_LIGATURES = str.maketrans({"’": "'", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "þ": "th"})

_SUFFIXES = {
    **{"'s": "Z", "s": "Z", "es": "Z", "ed": "D", "'d": "D", "'ll": "AH0 L", "ing": "IH0 NG"},
    **{"er": "ER0", "ers": "ER0 Z", "est": "AH0 S T", "ly": "L IY0", "y": "IY0", "ish": "IH0 SH"},
    **{"ness": "N AH0 S", "less": "L AH0 S", "ful": "F AH0 L", "able": "AH0 B AH0 L"},
}
_PREFIXES = {"un": "AH0 N", "re": "R IY0", "dis": "D IH0 S", "mis": "M IH0 S", "pre": "P R IY0"}
_VOICELESS = ("P", "T", "K", "F", "TH", "S", "SH", "CH")
_SIBILANTS = ("S", "Z", "SH", "ZH", "CH", "JH")
_MAX_WORD_LENGTH = 40


@lru_cache(maxsize=1 << 14)
def read_english(text: str) -> Word:
    """Return `text` by dictionary, else by its parts, letter names or spelling rules."""
    if text in SIGN_WORDS:
        return _create_word(text, [_concatenate_words(SIGN_WORDS[text].split())])
    word = _normalize(text)
    if "." in word[:-1]:
        return _create_word(text, _spell_letters(word))
    if _PHONICS_GRAPHEME.fullmatch(text):
        return replace(read_letters(word, "en"), text=text)
    if prolonged := _read_prolonged(text, word):
        return prolonged
    if len(word) > 2:
        word = word.removesuffix(".")
    pronunciations = [
        pronunciation
        for expansion in _ABBREVIATIONS.get(word, word).split()
        for pronunciation in _look_up_readings(expansion)
    ]
    pronunciations = pronunciations or _derive_from_parts(word)
    if not pronunciations and _are_initials(text, word):
        pronunciations = _spell_letters(word)
    if pronunciations:
        return _create_word(text, pronunciations)
    return Word(text, read_letters(word, "en").pronunciations)


def read_english_homograph(previous: str, text: str, following: str) -> Word | None:
    """Return `text` with the reading that its neighbours suggest first, or None if no rule applies.

    >>> read_english_homograph("the", "wind", "blows").pronunciations[0]
    ('w', 'ɪ', 'n', 'd')
    """
    reading = select_homograph_reading(*map(_normalize, (previous, text, following)))
    return _create_word(text, [reading, *_look_up_readings(_normalize(text))]) if reading else None


def read_english_prefix(text: str) -> Word | None:
    """Return a prefix before a hyphen, as in `re-read`, or None if it has no special reading."""
    names = _HYPHENATED_PREFIXES.get(text.lower())
    return _create_word(text, [tuple(names.split())]) if names else None


def read_english_stem(text: str, prefix: str) -> Word | None:
    """Return `text` as it ends the dictionary's word `prefix` + `text`, or None if there is none.

    >>> read_english_stem("read", "re").pronunciations[0]
    ('ɹ', 'i', 'd')
    """
    pronunciations = _look_up_readings(_normalize(text))
    for compound in _look_up_readings(_normalize(prefix + text))[:1]:
        if matches := [names for names in pronunciations if compound[-len(names) :] == names]:
            return _create_word(text, matches + pronunciations)
    return None


def read_english_unit(text: str, numeral: str) -> Word | None:
    """Return the unit `text` as it is said after `numeral`, or None if `text` is no unit."""
    if (name := _UNITS.get(text.lower())) is None or text == "ad":
        return None
    if numeral != "1" and not name.endswith(("z", ".")):
        name = "feet" if name == "foot" else name + "s"
    return _create_word(text, [_concatenate_words(name.split())])


def read_english_number(text: str, is_time: bool = False) -> Word:
    """Return the numeral `text`. With `is_time`, am or pm follows, so 9.00 is `nine`."""
    numeral = re.sub(r"^(\d\d?)\.(\d\d)$", r"\1:\2", text).removesuffix(":00") if is_time else text
    pronunciations = (english.split() for english in verbalize_english_number(numeral.lower()))
    return _create_word(
        text, [_concatenate_words(map(_normalize, words)) for words in pronunciations]
    )


def is_english(text: str) -> bool:
    """Return True if the dictionary has `text`, ignoring case and accents."""
    return bool(_look_up_readings(_normalize(text).removesuffix(".")))


def convert_arpabet(name: str) -> str | None:
    """Return the IPA of an ARPAbet `name` such as AH0 or sh, or None."""
    return _load_arpabet_symbols().get(name.upper()) or _load_arpabet_symbols().get(
        name.upper().rstrip("012")
    )


@cache
def _load_arpabet_symbols() -> dict[str, str]:
    symbols = {phone.spelling: symbol for symbol, phone in load_languages()["en"].phones.items()}
    return symbols | {"AX": "ə", "AXR": "ɝ", "IX": "ɪ", "UX": "u", "DX": "d", "EL": "l", "EN": "n"}


def _create_word(text: str, pronunciations: list[Arpabet]) -> Word:
    phones = (
        tuple(filter(None, map(convert_arpabet, pronunciation))) for pronunciation in pronunciations
    )
    stressed = tuple(index for index, name in enumerate(pronunciations[0]) if name[-1] in "12")
    return Word(text, tuple(dict.fromkeys(phones)), stressed=stressed)


def _normalize(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.casefold().translate(_LIGATURES))
    return re.sub("[\u0300-\u036f]", "", letters)


def _concatenate_words(words: Iterable[str]) -> Arpabet:
    return tuple(
        name for word in words for name in (_look_up_readings(word) or _derive_from_parts(word))[0]
    )


def _are_initials(text: str, word: str) -> bool:
    return word.isascii() and ((text.isupper() and len(word) <= 4) or not {*word} & {*"aeiouy"})


def _spell_letters(word: str) -> list[Arpabet]:
    return [_concatenate_words(f"{letter}." for letter in word if letter.isalpha())]


def _read_prolonged(text: str, word: str) -> Word | None:
    """Return a held sound such as `ssss`, `shhh` or `mmmap`, or None if `text` has none."""
    repetition = _REPEATED_LETTER.search(word)
    if (
        not repetition
        or not word.isalpha()
        or word in _ABBREVIATIONS
        or set(word) in ({"w"}, {"x"})
    ):
        return None
    letter, short = repetition[1], _REPEATED_LETTER.sub(r"\1", word)
    if text.isupper() and len(word) <= 4 and letter not in "sfvzmnlrh":
        return None
    if short in _HELD_VOWELS:
        return Word(text, ((_HELD_VOWELS[short],),), prolonged=(0,))
    if letter in _HELD_VOWELS:
        return _read_prolonged_vowel(text, word)
    candidates = (short, _REPEATED_LETTER.sub(r"\1\1", word))
    known = next(filter(is_english, candidates), None) if re.search("[aeiou]", short) else None
    result = read_english(known) if known else read_letters(short, "en")
    phones = result.pronunciations[0]
    held_phone = read_letters(letter, "en").pronunciations[0][-1]
    indices = [index for index, phone in enumerate(phones) if phone == held_phone]
    index = (indices or range(len(phones)))[-1 if repetition.end() == len(word) else 0]
    return replace(result, text=text, prolonged=(index,))


def _read_prolonged_vowel(text: str, word: str) -> Word:
    """Return a word such as `sooo` or `gooood`, with its stressed vowel prolonged."""
    double, single = (_REPEATED_LETTER.sub(pattern, word) for pattern in (r"\1\1", r"\1"))
    candidates = (single, double) if word.endswith(word[-1] * 3) else (double, single)
    known = next(filter(is_english, candidates), None)
    result = read_english(known) if known else read_letters(double, "en")
    phones = [find_phone(symbol, "en") for symbol in result.pronunciations[0]]
    vowel_indices = result.stressed or [
        index for index, phone in enumerate(phones) if phone.is_vowel
    ]
    return replace(result, text=text, prolonged=tuple(vowel_indices[:1]))


def _derive_from_parts(word: str) -> list[Arpabet]:
    if len(word) > _MAX_WORD_LENGTH:
        return []
    for suffix, names in _SUFFIXES.items():
        stem = word.removesuffix(suffix)
        if stem == word or len(stem) < 3:
            continue
        stems = [stem, re.sub(r"(.)\1$", r"\1", stem), re.sub("i$", "y", stem)]
        for base in [stem + "e"] * (suffix[0] in "aeiy") + stems:
            if pronunciations := _look_up_readings(base):
                return [
                    pronunciation + _assimilate_suffix(pronunciation[-1], names)
                    for pronunciation in pronunciations
                ]
    for prefix, names in _PREFIXES.items():
        rest = word.removeprefix(prefix)
        if len(rest) >= 4 and (pronunciations := _look_up_readings(rest)):
            return [(*names.split(), *pronunciation) for pronunciation in pronunciations]
    for split_index in range(len(word) - 4, 3, -1):
        if _look_up_readings(word[:split_index]) and _look_up_readings(word[split_index:]):
            return [_concatenate_words((word[:split_index], word[split_index:]))]
    return []


def _assimilate_suffix(last: str, names: str) -> Arpabet:
    if (names == "Z" and last in _SIBILANTS) or (names == "D" and last in ("T", "D")):
        return ("IH0", names)
    if last in _VOICELESS:
        names = {"Z": "S", "D": "T"}.get(names, names)
    return tuple(names.split())


def _look_up_readings(word: str) -> list[Arpabet]:
    pronunciations = look_up_word(word)
    if word in _HOMOGRAPHS:
        pronunciations.append(tuple(_HOMOGRAPHS[word].split()))
    return pronunciations
