"""From text to phones: English, Chinese characters, pinyin and IPA, alone or mixed."""

import re
from dataclasses import replace
from itertools import pairwise

from ..base.errors import InputError
from .inventory import find_language
from .reading.characters import read_characters
from .reading.english import (
    convert_arpabet,
    is_english,
    read_english,
    read_english_homograph,
    read_english_number,
    read_english_prefix,
    read_english_stem,
    read_english_unit,
)
from .reading.ipa import detect_ipa_language, read_ipa
from .reading.letters import read_letters
from .reading.numerals import verbalize_chinese_number
from .reading.pinyin import NEUTRAL_TONE, Syllable, has_tone, load_mandarin_tables, parse_pinyin
from .reading.tokens import TextToken, TokenKind, get_token_texts, tokenize
from .reading.tones import apply_tone_sandhi
from .words import Utterance, Word, warn_about_substitutions

MAX_TEXT_LENGTH = 500_000
"""In characters, about nine hours of English."""

_END_TOKEN = TextToken(TokenKind.PAUSE, "")
_TONE_DIGIT = re.compile(r"(?:[A-Za-z][a-zü:]{1,6}[1-5])+")


def pronounce(text: str, language: str | None = None) -> Utterance:
    """Return the words of `text` with their phones. Without `language`, it is detected.

    A sound that cannot be drawn is replaced by the nearest one, with a warning.

    >>> pronounce("ship").words[0].pronunciations
    (('ʃ', 'ɪ', 'p'),)
    """
    utterance = read_utterance(text, language)
    warn_about_substitutions(utterance.words, f"'{text.strip()[:40]}'")
    return utterance


def read_utterance(text: str, language: str | None = None) -> Utterance:
    """Return what `pronounce` returns, without its warning."""
    tokens = _tokenize_text(text)
    has_characters = bool(get_token_texts(tokens, TokenKind.HAN))
    if language is None or (language == "en" and has_characters):
        language = _detect_language(tokens)
    if language is None:
        raise InputError(
            "'{text}' can be English or pinyin. Choose the language, or add the tones.",
            text=text.strip()[:40],
        )
    find_language(language)
    tokens = _convert_numbers_to_characters(tokens) if language == "zh" else tokens
    has_tones = any(map(has_tone, {*get_token_texts(tokens, TokenKind.WORD)}))

    words: list[Word] = []
    phrase: list[list[Word]] = []
    padded = [_END_TOKEN, *tokens, _END_TOKEN, _END_TOKEN]
    for previous, token, following in zip(padded, padded[1:], padded[2:], strict=False):
        if language == "en" and (
            word := _read_english_in_context(previous, token, following)
            or read_english_homograph(previous.text, token.text, following.text)
        ):
            phrase.append([word])
        elif token.text == "A" and _is_letter_name(following, language, has_characters):
            phrase.append([replace(read_english("a."), text="A")])
        elif token.kind != TokenKind.PAUSE:
            phrase += _read_token(token, language, has_tones, has_characters)
        elif phrase_words := [word for word in apply_tone_sandhi(phrase) if word.pronunciations[0]]:
            words += [*phrase_words[:-1], replace(phrase_words[-1], pause=bool(token.text))]
            phrase = []
    if not words:
        raise InputError("The text '{text}' has no words. Type what is said.", text=text[:40])
    return Utterance(language, tuple(words))


def guess_language(text: str) -> str | None:
    """Return the language code of `text`, or None if it can be English or pinyin, as `she` can."""
    return _detect_language(_tokenize_text(text))


def _tokenize_text(text: str) -> list[TextToken]:
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(
            "The text is over {limit:,} characters long, so split it.", limit=MAX_TEXT_LENGTH
        )
    return tokenize(_convert_arpabet_text(text))


def _convert_arpabet_text(text: str) -> str:
    """Convert capitals such as SH IH1 P to IPA. B D G, with no vowel, stay letters."""
    names = text.split()
    vowels_and_consonants = len({name[0] in "AEIOU" for name in names}) == 2
    if text.isupper() and vowels_and_consonants and all(map(convert_arpabet, names)):
        return f"/{' '.join(str(convert_arpabet(name)) for name in names)}/"
    return text


def _detect_language(tokens: list[TextToken]) -> str | None:
    words = get_token_texts(tokens, TokenKind.WORD)
    if get_token_texts(tokens, TokenKind.HAN):
        return "zh"
    if not words:
        return detect_ipa_language(get_token_texts(tokens, TokenKind.IPA))
    if not all(parse_pinyin(word, allow_parts=not word.isupper()) for word in words):
        # A gloss in parentheses does not outvote the pinyin that it explains.
        main_words = get_token_texts(
            [token for token in tokens if not token.in_parentheses], TokenKind.WORD
        )
        groups = filter(None, (words, main_words))
        is_chinese = any(2 * sum(map(_is_toned_pinyin, group)) >= len(group) for group in groups)
        return "zh" if is_chinese else "en"
    if not all(map(_can_be_english, words)):
        return "zh"
    single = all(len(parse_pinyin(word, allow_parts=True) or ()) == 1 for word in words)
    return None if single else "en"


def _can_be_english(word: str) -> bool:
    if "ü" in word or (has_tone(word) and not _is_loanword(word)):
        return False
    return is_english(word) or word.lower() in ("ch", "sh", "ng")


def _is_toned_pinyin(word: str) -> bool:
    """Return True if `word` is pinyin with a tone, and not a loanword such as `résumé`."""
    if word.isascii():
        return bool(_TONE_DIGIT.fullmatch(word))
    return has_tone(word) and word != "à" and not _is_loanword(word)


def _is_loanword(word: str) -> bool:
    syllables = parse_pinyin(word) or ()
    if len(syllables) < 2 or word.isascii() or not is_english(word):
        return False
    return word.lower().replace("é", "e").isascii() or not syllables[0].tone


def _read_english_in_context(
    previous: TextToken, token: TextToken, following: TextToken
) -> Word | None:
    """Return the word if its neighbours decide its reading: a time, a unit or a prefix."""
    if token.kind == TokenKind.NUMBER and following.text.lower().replace(".", "") in ("am", "pm"):
        return read_english_number(token.text, is_time=True)
    if token.kind == TokenKind.WORD and previous.kind == TokenKind.NUMBER:
        return read_english_unit(token.text, previous.text)
    if token.kind == TokenKind.WORD and previous.is_prefix and len(token.text) > 2:
        return read_english_stem(token.text, previous.text)
    if token.is_prefix:
        return read_english_prefix(token.text)
    return None


def _is_letter_name(following: TextToken, language: str, has_characters: bool) -> bool:
    """Return True unless `following` is an English word, before which A is the article."""
    alone = len(following.text) < 2 or following.kind == TokenKind.HAN
    return alone and (language == "en" or has_characters)


def _convert_numbers_to_characters(tokens: list[TextToken]) -> list[TextToken]:
    """Convert numbers and join them to adjacent characters, on which tone sandhi depends."""
    runs: list[tuple[TextToken, list[str]]] = []
    previous, joins_previous = _END_TOKEN, False
    for token, following in pairwise([*tokens, _END_TOKEN]):
        kind, text = token.kind, token.text
        if kind == TokenKind.NUMBER:
            measure_word = "" if previous.text.endswith("第") else following.text
            kind, text = (
                TokenKind.HAN,
                verbalize_chinese_number(
                    text, load_mandarin_tables()["signs"].get(measure_word, measure_word)
                ),
            )
        elif text in load_mandarin_tables()["signs"] and (
            kind == TokenKind.SIGN or previous.kind == TokenKind.NUMBER
        ):
            kind, text = TokenKind.HAN, load_mandarin_tables()["signs"][text]
        elif text.lower() in ("am", "pm") and previous.kind == TokenKind.NUMBER:
            text = f"{text[0]}.{text[1]}."
        changed = kind != token.kind
        if (
            kind == TokenKind.HAN
            and runs
            and runs[-1][0].kind == TokenKind.HAN
            and (changed or joins_previous)
        ):
            runs[-1][1].append(text)
        else:
            runs.append((replace(token, kind=kind), [text]))
        previous, joins_previous = token, changed
    return [replace(token, text="".join(texts)) for token, texts in runs]


def _read_token(
    token: TextToken, language: str, has_tones: bool, has_characters: bool
) -> list[list[Word]]:
    """Return the token's words, each as a list of its syllables where it is Chinese."""
    text = token.text
    if token.kind == TokenKind.IPA:
        return [read_ipa(text, language)]
    if token.kind == TokenKind.HAN:
        return read_characters(text)
    if language not in ("en", "zh"):
        return [[read_letters(text, language)]]
    if token.kind == TokenKind.NUMBER:
        return [[read_english_number(text)]]
    is_gloss = has_characters or (has_tones and token.in_parentheses)
    if token.kind == TokenKind.WORD and (syllables := _parse_as_pinyin(text, language, is_gloss)):
        toned_syllables = (
            replace(syllable, tone=syllable.tone or (NEUTRAL_TONE if has_tones else None))
            for syllable in syllables
        )
        return [[syllable.to_word(syllable.marked) for syllable in toned_syllables]]
    parts = re.findall(r"\d+|[^\d:]+", text)
    return [[read_english_number(part) if part.isdigit() else read_english(part)] for part in parts]


def _parse_as_pinyin(text: str, language: str, prefer_english: bool) -> list[Syllable] | None:
    """Return the syllables of a word in Latin letters, or None if it is English."""
    if language == "en":
        return parse_pinyin(text) if _is_toned_pinyin(text) else None
    if prefer_english and not has_tone(text) and (text.isupper() or is_english(text)):
        return None
    syllables = parse_pinyin(text, allow_parts=True)
    is_held_sound = re.fullmatch(r"[szc]?([a-z])\1\1+", text.lower())
    if syllables is None and not (prefer_english or is_english(text) or is_held_sound):
        raise InputError("'{text}' is not pinyin. Check its spelling and its tone.", text=text[:40])
    return syllables
