"""The sounds of each language, read from the tables in `languages/`."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ..base.errors import InputError

LANGUAGE_DIRECTORY = Path(__file__).parent / "languages"


@dataclass(frozen=True, eq=False)
class Phone:
    """One row of a language's `phones` table."""

    language: str
    symbol: str
    spelling: str
    example: str
    place: str
    manner: str
    voiced: bool
    viseme: str
    pose: str
    glide: str | None = None
    """The pose that a diphthong ends in."""
    set: Mapping[str, float] = field(default_factory=dict)
    """Channels that a pose has no column for."""

    @property
    def is_vowel(self) -> bool:
        """Whether the phone is a vowel or a diphthong."""
        return self.manner == "vowel"


@dataclass(frozen=True)
class Language:
    """The tables of one file in `languages/`."""

    name: str
    phones: Mapping[str, Phone]
    poses: Mapping[str, Sequence[float]] = field(default_factory=dict)
    dominance: Mapping[str, Sequence[float]] = field(default_factory=dict)
    allophones: Sequence[Mapping[str, Any]] = ()
    variants: Mapping[str, str] = field(default_factory=dict)
    """Other IPA spellings, and the phones that they stand for."""
    approximations: Mapping[str, str] = field(default_factory=dict)
    """IPA of sounds that cannot be drawn, and the nearest phones."""
    letters: Sequence[Sequence[str]] = ()
    """Spelling rules: a pattern of letters, and its phones."""
    tones: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Each tone's contour, from 1 (low) to 5 (high); "3 within" is tone 3 inside a phrase."""


@cache
def load_languages() -> Mapping[str, Language]:
    """Return each language by its code."""
    return {path.stem: _read_language(path) for path in sorted(LANGUAGE_DIRECTORY.glob("*.toml"))}


def find_language(code: str) -> Language:
    """Return the language that has `code`, or raise `InputError`."""
    if code not in load_languages():
        raise InputError(
            "There is no language '{code}'. Choose from {codes}.",
            code=code,
            codes=", ".join(load_languages()),
        )
    return load_languages()[code]


@cache
def find_phone(symbol: str, language: str | None = None) -> Phone:
    """Return the phone `symbol` of `language`, or else that of another language."""
    for table in list_languages_by_priority(language):
        if symbol in table.phones:
            return table.phones[symbol]
    raise InputError(
        "No language has the sound '{symbol}'. Choose a sound from the chart.", symbol=symbol
    )


def list_languages_by_priority(language: str | None) -> list[Language]:
    """Return all languages, with `language` first."""
    return [
        load_languages()[code]
        for code in sorted(load_languages(), key=lambda code: code != language)
    ]


def _read_language(path: Path) -> Language:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    table["phones"] = {
        symbol: Phone(path.stem, symbol, **{"pose": symbol, **row})
        for symbol, row in table["phones"].items()
    }
    return Language(**table)
