"""Pinyin labels: whole syllables, or initials and finals as aligners split them."""

import re
from collections.abc import Sequence

from .pinyin import Syllable, get_final_phones, load_mandarin_tables, parse_pinyin

_CODAS = ("n", "ng", "r")


def convert_pinyin_labels(texts: Sequence[str]) -> list[tuple[str, ...]]:
    """Return the phones of each lower-case label in `texts`. An invalid label has none."""
    padded = ["", *texts, "", ""]
    contexts = list(zip(padded, texts, padded[2:], padded[3:], strict=False))
    phones_by_context = {context: _convert_label(*context) for context in set(contexts)}
    return [phones_by_context[context] for context in contexts]


def forms_syllables(texts: Sequence[str]) -> bool:
    """Return True if every initial in `texts` is a coda or forms a syllable with the next label."""
    padded = ["", *texts, "", ""]
    for previous, text, following, coda in set(
        zip(padded, texts, padded[2:], padded[3:], strict=False)
    ):
        is_initial = re.fullmatch("[b-df-hj-np-tw-z]+", text)
        if is_initial and not (text in _CODAS and _is_final(previous)):
            syllable = text + following.rstrip("012345")
            endings = ("", coda) if coda in _CODAS else ("",)
            if not _is_final(following) or not any(parse_pinyin(syllable + e) for e in endings):
                return False
    return True


def _convert_label(previous: str, text: str, following: str, after_next: str) -> tuple[str, ...]:
    syllables = parse_pinyin(text, allow_parts=True)
    if not syllables and text.rstrip("012345") not in ("ue", "va"):
        return ()
    first, *others = syllables or [Syllable(text.rstrip("012345"))]
    has_coda = following == "ng" or (following == "n" and not _is_final(after_next))
    if text == "r" and not _is_final(following):
        return ("ɻ",)
    if has_coda and first.letters + following in load_mandarin_tables()["finals"]:
        return tuple(get_final_phones(first.letters + following, previous)[:-1])
    if _is_final(text) and not others and not first.erhua:
        return tuple(get_final_phones(first.letters, previous, first.tone))
    return tuple(phone for syllable in (first, *others) for phone in syllable.phones)


def _is_final(text: str) -> bool:
    return bool(re.match("[aeiouv\u00e0-\u01dc]", text))
