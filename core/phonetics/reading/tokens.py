"""Tokenization of a text into Chinese characters, numbers, words, IPA, signs and pauses."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from .characters import HAN_CHARACTERS
from .english import ABBREVIATION_PATTERN, SIGN_WORDS, is_english
from .ipa import IPA_LETTERS
from .numerals import NUMBER_PATTERN

_LETTER = rf"(?:[^\W\d_{HAN_CHARACTERS}]|[\u0300-\u036f])"
_TOKEN = re.compile(
    rf"""(?P<han>[{HAN_CHARACTERS}]+)
    |(?P<number>(?:(?<![A-Za-z\d.%])|(?![-−.])){NUMBER_PATTERN})
    |(?P<word>{ABBREVIATION_PATTERN}
        |{_LETTER}(?:{_LETTER}|\d|['’](?={_LETTER})|(?<=[nlNL][uU]):|(?<=\b[uU]):)*)
    |(?P<sign>{"|".join(map(re.escape, sorted(SIGN_WORDS, reverse=True)))})
    |(?P<pause>[.,;:!?。、…—–|‖()\n]|--)""",
    re.VERBOSE,
)
_IPA_TOKEN = re.compile(
    r"(?P<pause>[,;!?|‖\n，。]|\.(?!\S))|(?P<ipa>(?!\.)[^\s,;!?|‖，。]+(?<!\.))"
)
_ENCLOSED_IPA = re.compile(
    rf"(?<![A-Za-z\d/])/([^/\s][^/\n]*)/(?![A-Za-z\d])|\[(?=[^][]*[{IPA_LETTERS}])([^][]+)\]"
)
_HYPHEN_AND_LETTER = re.compile(f"[-‐]{_LETTER}")
_IPA_LETTER = re.compile(f"[{IPA_LETTERS}]")
_TONE_MARK = re.compile("[\u0304\u0301\u030c\u0306\u0300]")
_NON_IPA_SPELLING = re.compile(
    rf"[A-Z{HAN_CHARACTERS}q]|[cstwp]h|ck|ng|ea|([a-z])\1|[aeiou][a-z]e\b"
)


class TokenKind(StrEnum):
    """The kinds of token. Each value is the name of a group in the token patterns."""

    HAN = "han"
    NUMBER = "number"
    WORD = "word"
    IPA = "ipa"
    SIGN = "sign"
    PAUSE = "pause"


@dataclass(frozen=True)
class TextToken:
    """A substring of one kind."""

    kind: TokenKind
    text: str
    is_prefix: bool = False
    """Whether the token starts a hyphenated word, as `re` does in `re-read`."""
    in_parentheses: bool = False


def tokenize(text: str) -> list[TextToken]:
    """Split `text` into tokens. Spaces, quotes and unknown signs give none."""
    text = unicodedata.normalize("NFC", re.sub("[\u00ad\u200b\ufeff]", "", text)).replace("ʼ", "’")
    pieces = _ENCLOSED_IPA.split(_replace_outer_brackets(text))
    if _TONE_MARK.search(unicodedata.normalize("NFD", "".join(pieces[::3]))):
        pieces[::3] = map(_replace_single_storey_letters, pieces[::3])
    all_ipa = _is_ipa(" ".join(pieces[::3]))
    tokens: list[TextToken] = []
    for index, piece in enumerate(pieces):
        if piece:
            tokens += (
                _find_tokens(_IPA_TOKEN, piece)
                if index % 3 or all_ipa
                else _tokenize_spelling(piece)
            )
    return list(_mark_parentheses(tokens))


def split_at_spaces(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each run of non-spaces, and whether it is part of several words of IPA."""
    normalized, is_ipa = _replace_outer_brackets(text), [False] * len(text)
    for match in _ENCLOSED_IPA.finditer(normalized):
        if " " in match[0]:
            is_ipa[match.start() : match.end()] = [True] * len(match[0])
    all_ipa = _is_ipa(_ENCLOSED_IPA.sub(" ", normalized))
    for match in re.finditer(r"\S+", text):
        yield match[0], all_ipa or any(is_ipa[match.start() : match.end()])


def _replace_outer_brackets(text: str) -> str:
    return re.sub(r"^(\s*)\[([^][]+)\](\s*)$", r"\1/\2/\3", text)


def get_token_texts(tokens: list[TextToken], kind: TokenKind) -> list[str]:
    """Return the texts of the `tokens` of one `kind`."""
    return [token.text for token in tokens if token.kind == kind]


def _mark_parentheses(tokens: list[TextToken]) -> Iterator[TextToken]:
    is_open = False
    for token in tokens:
        is_open = token.text == "(" or (is_open and token.text not in (")", "\n"))
        yield replace(token, in_parentheses=True) if is_open else token


def _replace_single_storey_letters(text: str) -> str:
    """Replace ɑ and ɡ, with which Chinese schoolbooks print pinyin, unless `text` is IPA."""
    plain = text.replace("ɑ", "a").replace("ɡ", "g")
    return text if _IPA_LETTER.search(plain) else plain


def _is_ipa(text: str) -> bool:
    """Return True if `text` has an IPA letter and no word in ordinary spelling."""
    others = (word for word in text.split() if not _IPA_LETTER.search(word))
    return bool(_IPA_LETTER.search(text)) and not any(map(_NON_IPA_SPELLING.search, others))


def _tokenize_spelling(text: str) -> Iterator[TextToken]:
    for token in _find_tokens(_TOKEN, _normalize_compatibility_forms(text)):
        is_ipa = _IPA_LETTER.search(token.text) and not re.search("[A-ZÆØŒ]", token.text)
        yield (
            TextToken(TokenKind.IPA, token.text) if is_ipa and not is_english(token.text) else token
        )


def _normalize_compatibility_forms(text: str) -> str:
    """Apply NFKC, for full-width letters, ℃ and ½, to all but IPA letters such as ʰ."""
    spaced = re.sub("(?<=[0-9])(?=[¼-¾⅐-⅞])", " ", text)
    return re.sub(f"[^{IPA_LETTERS}]+", lambda run: unicodedata.normalize("NFKC", run[0]), spaced)


def _find_tokens(pattern: re.Pattern[str], text: str) -> Iterator[TextToken]:
    for match in pattern.finditer(text):
        precedes_hyphen = _HYPHEN_AND_LETTER.match(text, match.end())
        is_prefix = bool(precedes_hyphen) and not text.endswith(("-", "‐"), 0, match.start())
        yield TextToken(TokenKind(match.lastgroup), match[0], is_prefix)
