"""Selection of an English homograph's reading from the adjacent words."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from .dictionary import Arpabet

_DETERMINERS = "the|an?|some|any|its|his|her|my|your|our|their|this|these|those"
BEFORE_NOUN = re.compile(
    f"{_DETERMINERS}|no|much|little|of|in|into|for|from|by|with|without|mak(?:es?|ing)|made"
)
BEFORE_VERB = re.compile(
    "to|i|you|we|they|he|she|who|not|never|please|can|cannot|could|will|would|shall|should|may"
    "|might|must|[a-z]+(?:n['’]t|['’]ll|['’]d)"
)
_AFTER_VERB = re.compile(f"{_DETERMINERS}|me|it|him|us|them")


def select_homograph_reading(previous: str, word: str, following: str) -> Arpabet | None:
    """Return the likeliest reading of the lower-case `word`, or None if no rule covers it.

    `previous` and `following` are the adjacent lower-case words, or empty.
    """
    tables = _load_homographs()
    exception = tables["exceptions"].get(word, {})
    for side, neighbour in (("previous", previous), ("following", following)):
        if side in exception and re.fullmatch(exception[side], neighbour):
            return tuple(exception["reading"].split())
    readings = tables["usually_noun"].get(word) or tables["usually_verb"].get(word)
    if not readings:
        return None
    is_verb = not BEFORE_NOUN.fullmatch(previous) and bool(
        BEFORE_VERB.fullmatch(previous)
        or _AFTER_VERB.fullmatch(following)
        or word in tables["usually_verb"]
    )
    return tuple(readings[is_verb].split())


@cache
def _load_homographs() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
