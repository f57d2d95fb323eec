"""Selection among the readings of a Chinese character, by the rules in `polyphones.toml`."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_CONTEXT_LENGTH = 8


class _ContextRule(NamedTuple):
    reading: str
    before: re.Pattern[str]
    after: re.Pattern[str]
    overrides_dictionary: bool


def list_readings(text: str, index: int, dictionary_reading: str, is_alone: bool) -> list[str]:
    """Return the readings of `text[index]` in pinyin with tone digits, the most likely first.

    `dictionary_reading` is pypinyin's, and `is_alone` says that it is from no dictionary word.
    """
    character = text[index]
    before = text[max(index - _CONTEXT_LENGTH, 0) : index]
    after = text[index + 1 : index + 1 + _CONTEXT_LENGTH]
    readings = _load_tables()["readings"].get(character, "").split()
    best = readings[0] if readings and is_alone and (before or after) else dictionary_reading
    for rule in _compile_rules().get(character, ()):
        if (is_alone or rule.overrides_dictionary) and (
            rule.before.search(before) and rule.after.match(after)
        ):
            best = rule.reading
            break
    if before[-1:] + character in _load_neutral_tone_words():
        best = best[:-1] + "5"
    return [best, *readings]


@cache
def _compile_rules() -> dict[str, list[_ContextRule]]:
    def compile_context(pattern: str) -> re.Pattern[str]:
        return re.compile(re.sub(r"<(\w+)>", lambda name: f"(?:{classes[name[1]]})", pattern))

    classes = _load_tables()["classes"]
    rules = defaultdict(list)
    for table_name in ("overrides", "contexts"):
        for character, reading, *contexts in _load_tables()[table_name]:
            for context in contexts:
                before, after = context.split("_")
                patterns = compile_context(f"(?:{before})$"), compile_context(after)
                rules[character].append(_ContextRule(reading, *patterns, table_name == "overrides"))
    return rules


@cache
def _load_neutral_tone_words() -> frozenset[str]:
    return frozenset(_load_tables()["neutral"].split())


@cache
def _load_tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
