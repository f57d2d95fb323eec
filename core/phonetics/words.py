"""The result of reading a text: words with their pronunciations."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..base.errors import warn_user


@dataclass(frozen=True)
class Word:
    """A word, or one syllable of Chinese."""

    text: str
    pronunciations: tuple[tuple[str, ...], ...]
    """Every pronunciation as IPA phones, the most likely first."""
    pinyin: str | None = None
    """Pinyin of the first pronunciation, with the dictionary's tone mark."""
    tone: int | None = None
    """The tone after sandhi: 1 to 4, or 5 for the neutral tone."""
    stressed: tuple[int, ...] = ()
    """Indices of the stressed vowels in the first pronunciation."""
    pause: bool = False
    """Whether punctuation follows."""
    prolonged: tuple[int, ...] = ()
    """Indices of the phones that the spelling prolongs, as in `ssss`."""
    substitutions: tuple[tuple[str, str], ...] = ()
    """Pairs of a typed sound that cannot be drawn and the phones that replace it."""


@dataclass(frozen=True)
class Utterance:
    """The words of a text, and the code of its language."""

    language: str
    words: tuple[Word, ...]


def warn_about_substitutions(words: Iterable[Word], source: object) -> None:
    """Issue one warning that names `source` and every sound in `words` that was replaced."""
    if pairs := dict.fromkeys(pair for word in words for pair in word.substitutions):
        warn_user(
            "{source} has sounds that cannot be drawn exactly. They are shown as follows: {pairs}.",
            source=source,
            pairs=", ".join(f"{typed} → {drawn or '∅'}" for typed, drawn in pairs),
        )
