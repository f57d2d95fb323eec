"""Selection of a phone's allophone by its context and duration."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .inventory import Phone, load_languages


class Allophone(NamedTuple):
    """A phone with the manner, pose and channel values that its context selects."""

    phone: Phone
    manner: str
    pose: tuple[str, str]
    """The language to search first, and the pose's name."""
    set: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class _AllophoneRule:
    """A row of `allophones`. It names phones by symbol, place, manner, `consonant` or `pause`."""

    of: str
    after: str = ""
    before: str = ""
    longer: float = 0.0
    shorter: float = math.inf
    manner: str | None = None
    pose: str | None = None
    set: Mapping[str, float] = field(default_factory=dict)


@cache
def load_articulation_tables() -> dict[str, Any]:
    """Return the articulation tables that all languages share."""
    return tomllib.loads(Path(__file__).with_name("articulation.toml").read_text(encoding="utf-8"))


def select_allophone(
    previous: Phone | None, phone: Phone, following: Phone | None, seconds: float
) -> Allophone:
    """Return the allophone of `phone`. A neighbour of None is a pause. Earlier rules win."""
    manner, pose, channel_values = "diphthong" if phone.glide else phone.manner, phone.pose, {}
    for rule in _load_rules_by_rising_priority(phone):
        if (
            rule.longer <= seconds < rule.shorter
            and _matches_names(previous, rule.after)
            and _matches_names(following, rule.before)
        ):
            manner, pose = rule.manner or manner, rule.pose or pose
            channel_values.update(rule.set)
    pose_phone = phone
    if pose == "next":
        pose_phone = (
            following if following and following.manner in ("vowel", "approximant") else phone
        )
        pose = pose_phone.pose
    return Allophone(phone, manner, (pose_phone.language, pose), tuple(channel_values.items()))


@cache
def _load_rules_by_rising_priority(phone: Phone) -> list[_AllophoneRule]:
    rows = (*load_languages()[phone.language].allophones, *load_articulation_tables()["allophones"])
    return [_AllophoneRule(**row) for row in reversed(rows) if _matches_names(phone, row["of"])]


@cache
def _matches_names(phone: Phone | None, names: str) -> bool:
    phone_names = {"pause"}
    if phone is not None:
        phone_names = {
            phone.symbol,
            phone.place,
            phone.manner,
            "vowel" if phone.is_vowel else "consonant",
        }
    return not names or not phone_names.isdisjoint(names.split())
