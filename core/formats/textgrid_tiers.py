"""Selection of the phone tier and the word tier of one speaker in a TextGrid."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ..base.errors import InputError, warn_user
from ..base.names import fold_name
from ..base.track import Label
from ..phonetics.labels import are_phone_labels, remove_pauses, remove_phone_pauses
from .textgrid_parser import Tier


class _TierRole(Enum):
    ANNOTATION = auto()
    CANONICAL_PHONES = auto()
    PHONES = auto()
    WORDS = auto()
    SENTENCES = auto()
    UNKNOWN = auto()


def _compile_role(latin_words: str, chinese_words: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{latin_words})s?(?![a-z])|{chinese_words}", re.IGNORECASE)


# The first match wins. WebMAUS ends every name with MAU, and only its phone tier is MAU alone.
_ROLE_PATTERNS = {
    _TierRole.ANNOTATION: _compile_role(
        "note|comment|gloss|translation|tone|break|misc|event|noise|silence|pos|stress|spk-mau",
        "声调|备注",
    ),
    _TierRole.CANONICAL_PHONES: _compile_role("ka[ns](-mau)?(?=$)|mas(-mau)?(?=$)"),
    _TierRole.WORDS: _compile_role(
        "word|wrd|ort(-mau)?|orthograph(y|ic)", "单词|汉字|漢字|[词詞字]"
    ),
    _TierRole.SENTENCES: _compile_role("utterance|sentence|phrase|trn|tr[2l](-mau)?", "句子?"),
    _TierRole.PHONES: _compile_role(
        "phon(e|eme|emic|etic|ology)?|phn|seg(ment|mental|mentation)?|mau|ipa|(x-?)?sampa|arpabet",
        "音素|音段|声韵母?",
    ),
}


@dataclass(frozen=True)
class TierSelection:
    """The labels to animate. `phones` still has its pauses; either list may be empty."""

    phones: list[Label]
    words: list[Label]


@dataclass(frozen=True)
class _ClassifiedTier:
    tier: Tier
    role: _TierRole
    speaker: str
    base_name: str
    """The name without the speaker's prefix."""
    speech: list[Label]


def select_tiers(
    tiers: Sequence[Tier],
    source: object,
    tier_name: str | None = None,
    speaker: str | None = None,
    expects_phones: bool = False,
) -> TierSelection:
    """Return one speaker's phones and words, or raise an `InputError` that names the choices.

    `tier_name` may be a tier's number. `expects_phones` says that a phone set was given.
    """
    candidates = [candidate for candidate in map(_classify_tier, tiers) if candidate.speech]
    if not candidates:
        raise InputError("No interval has a label. Label the sounds or the words.")
    if speaker is not None:
        candidates = _filter_by_speaker(candidates, speaker)
    if tier_name is None:
        main = _select_main_tier(candidates, expects_phones)
        _warn_about_other_speech(main, candidates, source)
    else:
        main = _find_tier(candidates, tier_name)
    has_words = main.role in (_TierRole.WORDS, _TierRole.SENTENCES)
    if expects_phones and has_words and tier_name is None:
        raise InputError(
            "`--phone-set` was given, but the tier '{name}' holds words. Leave the option out, or "
            "choose the tier of phones with `--tier`.",
            name=main.tier.name,
        )
    if not expects_phones and (has_words or not _has_phones(main)):
        return TierSelection([], main.speech)
    word_tiers = [
        candidate
        for candidate in candidates
        if candidate.role == _TierRole.WORDS and candidate is not main
    ]
    own_tiers = [
        candidate
        for candidate in word_tiers
        if fold_name(candidate.speaker) == fold_name(main.speaker)
    ]
    if not own_tiers and len(word_tiers) == 1 and _overlaps(main.speech, word_tiers[0].speech):
        own_tiers = [
            candidate for candidate in word_tiers if not (candidate.speaker and main.speaker)
        ]
    # A word such as "silence" marks a pause where it has no phones.
    phones = remove_phone_pauses(main.tier.labels)
    words = own_tiers[0].speech if own_tiers else []
    words = [
        candidate
        for candidate in words
        if remove_phone_pauses([candidate]) or _overlaps([candidate], phones)
    ]
    return TierSelection(main.tier.labels, words)


def _classify_tier(tier: Tier) -> _ClassifiedTier:
    # The Montreal Forced Aligner writes "Ann - phones".
    speaker, separator, base_name = tier.name.rpartition(" - ")
    for name in (base_name, tier.name):
        spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
        for role, pattern in _ROLE_PATTERNS.items():
            if pattern.search(spaced):
                if name == tier.name or not separator:
                    speaker = re.sub(r"(?i)\btier\b", "", pattern.sub("", spaced))
                    speaker = speaker.strip(" -_@:.,/()[]")
                return _ClassifiedTier(tier, role, speaker, name, remove_pauses(tier.labels))
    speaker = speaker or tier.name
    return _ClassifiedTier(tier, _TierRole.UNKNOWN, speaker, base_name, remove_pauses(tier.labels))


def _has_phones(tier: _ClassifiedTier) -> bool:
    if tier.role in (_TierRole.PHONES, _TierRole.CANONICAL_PHONES):
        return True
    return are_phone_labels(tier.tier.labels)


def _filter_by_speaker(tiers: list[_ClassifiedTier], speaker: str) -> list[_ClassifiedTier]:
    matches = [candidate for candidate in tiers if candidate.speaker == speaker] or [
        candidate
        for candidate in tiers
        if candidate.speaker and fold_name(candidate.speaker) == fold_name(speaker)
    ]
    if not matches:
        raise InputError(
            "No tier with labels belongs to the speaker '{speaker}'. Choose with `--speaker` from "
            "{speakers}, or with `--tier` from {tiers}.",
            speaker=speaker,
            speakers=_format_speakers(tiers),
            tiers=_format_tiers(tiers),
        )
    return matches


def _find_tier(tiers: list[_ClassifiedTier], name: str) -> _ClassifiedTier:
    matches = (
        [candidate for candidate in tiers if candidate.tier.name == name]
        or [candidate for candidate in tiers if str(candidate.tier.number) == name]
        or [
            candidate
            for candidate in tiers
            if fold_name(name) in map(fold_name, (candidate.tier.name, candidate.base_name))
        ]
    )
    if not matches:
        raise InputError(
            "No interval tier with labels is named '{name}'. Choose with `--tier` from {tiers}.",
            name=name,
            tiers=_format_tiers(tiers),
        )
    return _require_one_tier(matches)


def _select_main_tier(tiers: list[_ClassifiedTier], expects_phones: bool) -> _ClassifiedTier:
    """Return the tier to animate: the phones if there are any, else the words."""
    by_role = {
        role: [candidate for candidate in tiers if candidate.role == role] for role in _TierRole
    }
    phone_tiers, unknown_tiers = by_role[_TierRole.PHONES], by_role[_TierRole.UNKNOWN]
    text_tiers = by_role[_TierRole.WORDS] or by_role[_TierRole.SENTENCES]
    if (
        len(
            {
                fold_name(candidate.speaker)
                for candidate in phone_tiers + text_tiers
                if candidate.speaker
            }
        )
        > 1
    ):
        _require_one_tier(phone_tiers if len(phone_tiers) > 1 else phone_tiers + text_tiers)
    if phone_tiers:
        return _require_one_tier(phone_tiers)
    if text_tiers:
        text_tier = _require_one_tier(text_tiers)
        finer_tiers = [
            candidate
            for candidate in unknown_tiers
            if len(candidate.speech) > len(text_tier.speech)
            or (
                len(candidate.speech) == len(text_tier.speech)
                and (expects_phones or _has_phones(candidate))
            )
        ]
        other_tiers = [text_tier]
    else:
        other_tiers = unknown_tiers or by_role[_TierRole.CANONICAL_PHONES]
        if not other_tiers:
            raise InputError(
                "No tier is named as one of phones or words. Choose with `--tier` from {tiers}.",
                tiers=_format_tiers(tiers),
            )
        finer_tiers = [max(other_tiers, key=lambda candidate: len(candidate.speech))]
        other_tiers = [candidate for candidate in other_tiers if candidate is not finer_tiers[0]]
    # A tier of any name holds the phones if it subdivides the other tiers.
    if len(finer_tiers) == 1 and other_tiers:
        finest = finer_tiers[0]
        is_nested = all(
            _overlaps(finest.speech, candidate.speech)
            and (text_tiers or not _has_phones(candidate))
            for candidate in other_tiers
        )
        if is_nested and (expects_phones or _has_phones(finest)):
            return finest
    return _require_one_tier(other_tiers + finer_tiers)


def _require_one_tier(tiers: list[_ClassifiedTier]) -> _ClassifiedTier:
    if len(tiers) == 1:
        return tiers[0]
    tiers = sorted(tiers, key=lambda candidate: candidate.tier.number)
    if len({candidate.speaker for candidate in tiers if candidate.speaker}) > 1:
        raise InputError(
            "Several tiers can be animated, and they may be of different speakers. Choose with "
            "`--speaker` from {speakers}, or with `--tier` from {tiers}.",
            speakers=_format_speakers(tiers),
            tiers=_format_tiers(tiers),
        )
    raise InputError(
        "Several tiers can be animated. Choose with `--tier` from {tiers}.",
        tiers=_format_tiers(tiers),
    )


def _warn_about_other_speech(
    main: _ClassifiedTier, tiers: list[_ClassifiedTier], source: object
) -> None:
    speech_tiers = (
        candidate for candidate in tiers if candidate.role in (_TierRole.UNKNOWN, _TierRole.WORDS)
    )
    if others := [
        candidate for candidate in speech_tiers if not _overlaps(main.speech, candidate.speech)
    ]:
        warn_user(
            "{source}: only the tier '{name}' is animated, and {tiers} has labels at other times. "
            "Choose another tier with `--tier`.",
            source=source,
            name=main.tier.name,
            tiers=_format_tiers(others),
        )


def _overlaps(labels: Sequence[Label], containers: Sequence[Label]) -> bool:
    """Return True if the middles of most `labels` lie within the time-ordered `containers`."""
    count = 0
    for label in labels:
        middle = (label.start + label.end) / 2
        index = bisect_right(containers, middle, key=lambda container: container.start)
        count += index > 0 and middle <= containers[index - 1].end
    return 2 * count > len(labels)


def _format_speakers(tiers: Iterable[_ClassifiedTier]) -> str:
    return (
        ", ".join(
            dict.fromkeys(f"'{candidate.speaker}'" for candidate in tiers if candidate.speaker)
        )
        or "–"
    )


def _format_tiers(tiers: Iterable[_ClassifiedTier]) -> str:
    return ", ".join(f"'{candidate.tier.name}' ({candidate.tier.number})" for candidate in tiers)
