"""Conversion of a tier's labels from one given phone set to phones."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from ...base.choices import PhoneSet
from ...base.errors import InputError
from ...base.track import Label
from ..inventory import load_languages
from ..words import Word
from .english import convert_arpabet
from .ipa import detect_ipa_language, read_ipa
from .pinyin_labels import convert_pinyin_labels

_MAX_CLOSURE_GAP_SECONDS = 1e-3


@dataclass(frozen=True)
class TierReading:
    """The result of reading a tier's labels in one phone set."""

    phone_set: PhoneSet
    language: str
    labels: Sequence[Label]
    words: Sequence[Word | None]
    """The phones of each label, or None where the label is invalid or cannot be drawn."""

    @property
    def rejected_labels(self) -> list[Label]:
        """The labels that have no phones in this phone set."""
        return [label for label, word in zip(self.labels, self.words, strict=True) if not word]

    @property
    def phones(self) -> list[str]:
        """The phones of all labels, in order."""
        return [symbol for word in self.words if word for symbol in word.pronunciations[0]]


def convert_labels(
    labels: Sequence[Label], phone_set: PhoneSet, language: str | None = None
) -> TierReading:
    """Read `labels` in `phone_set`. Without `language`, the phones determine the language."""
    if phone_set == PhoneSet.PINYIN:
        sequences = convert_pinyin_labels([label.text.lower() for label in labels])
        words = [Word("", (phones,)) if phones else None for phones in sequences]
        return TierReading(phone_set, "zh", labels, words)
    if phone_set == PhoneSet.TIMIT:
        labels = _merge_closures(labels)
    if phone_set in (PhoneSet.ARPABET, PhoneSet.TIMIT):
        language = "en"
    ipa_by_text = {
        text: convert_to_ipa(text, phone_set) for text in {label.text for label in labels}
    }
    language = language or _detect_language([ipa_by_text[label.text] or "" for label in labels])
    word_by_text = {text: _read_label(ipa, language) for text, ipa in ipa_by_text.items()}
    if phone_set == PhoneSet.TIMIT:
        # TIMIT's q also marks a creaky vowel onset, so the t that replaces ʔ would be wrong.
        word_by_text |= dict.fromkeys("qQ", Word("q", ((),), substitutions=(("q", ""),)))
    return TierReading(phone_set, language, labels, [word_by_text[label.text] for label in labels])


def convert_to_ipa(text: str, phone_set: PhoneSet) -> str | None:
    """Return the IPA of the label `text`, or None if `phone_set` lacks one of its symbols."""
    text = re.sub(r"^[\[/](.+)[\]/]$", r"\1", text)
    if phone_set in (PhoneSet.ARPABET, PhoneSet.TIMIT):
        # Kaldi appends the position in the word: _B, _I, _E or _S.
        names = [re.sub("_[BIES]$", "", name) for name in text.upper().split()]
        extensions = _load_tables()["arpabet"]
        symbols = [extensions.get(name.rstrip("012")) or convert_arpabet(name) for name in names]
    elif phone_set == PhoneSet.IPA:
        trigraphs = _load_symbols("praat")
        signs = re.findall(r"\\.{0,2}|.", text, re.DOTALL)
        symbols = [sign if _is_ipa_sign(sign) else trigraphs.get(sign) for sign in signs]
    else:
        table = _load_symbols("x-sampa") | _load_symbols(phone_set)
        pattern = "|".join(map(re.escape, sorted(table, key=len, reverse=True)))
        signs = re.findall(f"{pattern}|.", text, re.DOTALL)
        symbols = [table.get(sign, sign if re.match("[a-z ]", sign) else None) for sign in signs]
    separator = " " if phone_set in (PhoneSet.ARPABET, PhoneSet.TIMIT) else ""
    return None if None in symbols else separator.join(filter(None, symbols))


def _detect_language(ipa_texts: list[str]) -> str:
    """Return the first language whose chart has every label, else the one that covers most."""
    for code, language in load_languages().items():
        if language.phones.keys() >= set(ipa_texts):
            return code
    return detect_ipa_language(ipa_texts)


def _is_ipa_sign(sign: str) -> bool:
    return len(sign) == 1 and (
        unicodedata.category(sign)[0] in "LMNZ" or sign in ".:'’-‿˞˥˦˧˨˩\u200d"
    )


def _read_label(ipa: str | None, language: str) -> Word | None:
    try:
        words = read_ipa(ipa or "", language)
    except InputError:
        return None
    phones = tuple(symbol for word in words for symbol in word.pronunciations[0])
    substitutions = tuple(pair for word in words for pair in word.substitutions)
    return Word("", (phones,), substitutions=substitutions) if words else None


def _merge_closures(labels: Sequence[Label]) -> list[Label]:
    """Join each TIMIT closure to its release. A closure without a release is the stop itself."""
    closures: Mapping[str, list[str]] = _load_tables()["timit_closures"]
    merged: list[Label] = []
    releases: list[str] = []
    for label in labels:
        name = label.text.upper()
        if name in releases and label.start - merged[-1].end < _MAX_CLOSURE_GAP_SECONDS:
            merged[-1] = replace(label, start=merged[-1].start)
        else:
            merged.append(replace(label, text=closures[name][0]) if name in closures else label)
        releases = closures.get(name, [])
    return merged


@cache
def _load_symbols(name: str) -> dict[str, str]:
    fields = _load_tables()["pairs"][name].split()
    return dict(zip(fields[::2], fields[1::2], strict=True))


@cache
def _load_tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
