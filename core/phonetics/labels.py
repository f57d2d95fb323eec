"""Identification of a tier's phone set, and conversion of its labels to timed phones."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..base.choices import PhoneSet
from ..base.errors import InputError, warn_user
from ..base.track import Label
from .reading.characters import HAN_CHARACTERS
from .reading.english import convert_arpabet, is_english
from .reading.ipa import count_segments
from .reading.phone_sets import TierReading, convert_labels, convert_to_ipa
from .reading.pinyin import has_tone, parse_pinyin
from .reading.pinyin_labels import forms_syllables
from .text import read_utterance
from .timing import create_phone_labels, estimate_phone_durations
from .words import Word, warn_about_substitutions

logger = logging.getLogger(__name__)

_PAUSE = r"|sil|sp|spn|pau|epi|h#|[#_*.-]+|\(\.+\)|<.*>|\{[^{ ]*\}"
_WORD_PAUSE = re.compile(rf"{_PAUSE}|\?+|\[[a-z_ ]{{5,}}\]", re.IGNORECASE)
_PHONE_PAUSE = re.compile(
    rf"{_PAUSE}|\?\?+|\[?(silence|silent|pause|breath|noise|laugh|laughter|br|cg|lg|ns)\]?",
    re.IGNORECASE,
)
_UNTRANSCRIBED = re.compile(r"spn|<unk>|<usb>|\?\?+", re.IGNORECASE)
_MIN_SINGLE_PHONE_FRACTION = 0.8
_ARPABET_SETS = (PhoneSet.ARPABET, PhoneSet.TIMIT)


def remove_pauses(labels: Sequence[Label]) -> list[Label]:
    """Return `labels` without the empty ones and those that mark a pause or a noise."""
    return [label for label in labels if not _WORD_PAUSE.fullmatch(label.text)]


def remove_phone_pauses(labels: Sequence[Label]) -> list[Label]:
    """Return the labels of a phone tier without its pauses, which may be words such as `noise`."""
    return [label for label in labels if not _PHONE_PAUSE.fullmatch(label.text)]


def are_phone_labels(labels: Sequence[Label]) -> bool:
    """Return True if the labels of a tier of unknown kind are phones and not words."""
    texts = [label.text for label in remove_pauses(labels)]
    for reading in _list_valid_readings(remove_phone_pauses(labels), None)[0]:
        counts = [len(word.pronunciations[0]) for word in reading.words if word]
        is_toned_pinyin = reading.phone_set == PhoneSet.PINYIN and any(map(has_tone, texts))
        is_segmented = counts.count(1) >= _MIN_SINGLE_PHONE_FRACTION * len(counts) > 0
        if is_segmented or (is_toned_pinyin and not all(map(has_tone, texts))):
            return True
    # Labels that are no spelling either are read as phones, so that the error names them.
    return 2 * sum(map(_is_spelling, texts)) <= len(texts)


def are_chinese_words(labels: Sequence[Label]) -> bool:
    """Return True if most of `labels` are Chinese characters or pinyin with tones."""
    count = sum(
        bool(re.search(f"[{HAN_CHARACTERS}]", label.text)) or has_tone(label.text)
        for label in labels
    )
    return 2 * count > len(labels)


def read_phone_labels(
    labels: Sequence[Label],
    source: object,
    language: str | None = None,
    phone_set: PhoneSet | None = None,
    words: Sequence[Label] = (),
) -> tuple[list[Label], str]:
    """Return the timed phones of a phone tier and their language. Warnings name `source`.

    Without `phone_set`, the whole tier must identify one, since `y` is a different sound in each
    of ARPAbet, pinyin and IPA. The labels of a word tier, `words`, can resolve a tie.
    """
    speech_labels = remove_phone_pauses(labels)
    if not speech_labels:
        raise InputError("No interval has a label. Label the sounds or the words.")
    if phone_set is None:
        reading = _identify_phone_set(speech_labels, language, words, source)
    elif (reading := convert_labels(speech_labels, phone_set, language)).rejected_labels:
        raise _create_label_error(reading.rejected_labels[0], phone_set)
    if language is None and reading.language != "en" and _are_english_words(words):
        # Narrow English such as pʰ ɪ n uses only symbols of the Mandarin chart.
        english = convert_labels(speech_labels, reading.phone_set, "en")
        reading = reading if english.rejected_labels else english
    logger.info("%s: phone set %s, language %s", source, reading.phone_set, reading.language)
    if untranscribed := [label for label in labels if _UNTRANSCRIBED.fullmatch(label.text)]:
        warn_user(
            "{source} marks {count} interval(s) as unknown speech, first '{label}' at "
            "{seconds:.2f} s. The mouth rests there. Label the phones to animate them.",
            source=source,
            count=len(untranscribed),
            label=untranscribed[0].text,
            seconds=untranscribed[0].start,
        )
    warn_about_substitutions(filter(None, reading.words), source)
    phones = [
        phone
        for word, label in zip(reading.words, reading.labels, strict=True)
        if word
        for phone in _distribute_phones([word], label, reading.language)
    ]
    return phones, reading.language


def read_word_labels(
    labels: Sequence[Label], source: object, language: str | None = None
) -> tuple[list[Label], str]:
    """Return the dictionary phones of a word tier, timed by rule, and their language."""
    language = language or read_utterance(" ".join(label.text for label in labels)).language
    labels = [label for label in labels if re.search(r"\w", label.text)]
    words = {
        text: read_utterance(text, language).words for text in {label.text for label in labels}
    }
    warn_about_substitutions((word for label in labels for word in words[label.text]), source)
    phones = (_distribute_phones(words[label.text], label, language) for label in labels)
    return [phone for word_phones in phones for phone in word_phones], language


def _are_english_words(labels: Sequence[Label]) -> bool:
    texts = [label.text for label in labels]
    is_toneless_pinyin = all(map(parse_pinyin, texts))
    return not is_toneless_pinyin and 2 * sum(map(is_english, texts)) > len(texts)


def _identify_phone_set(
    labels: Sequence[Label], language: str | None, words: Sequence[Label], source: object
) -> TierReading:
    readings, nearest = _list_valid_readings(labels, language)
    if not readings:
        raise _create_label_error(nearest.rejected_labels[0], nearest.phone_set)
    texts = [label.text for label in labels]
    readings = _prefer(readings, lambda reading: _is_conventional(reading, texts))
    if len({tuple(reading.phones) for reading in readings}) > 1 and words:
        readings = _select_nearest_to_words(readings, words)
    readings = [
        reading
        for index, reading in enumerate(readings)
        if all(reading.phones != earlier.phones for earlier in readings[:index])
    ]
    best, *others = readings
    if not others:
        if best.phone_set == PhoneSet.PINYIN and _is_spelled_english(texts, language):
            raise InputError(
                "The labels {labels} form no syllables of pinyin and fit no other phone set. "
                "Write them in IPA or ARPAbet, or give `--phone-set pinyin`.",
                labels=" ".join(texts[:8]),
            )
        return best
    # SAMPA comes first where only its extension X-SAMPA disagrees.
    if [reading.phone_set for reading in readings] == [PhoneSet.SAMPA, PhoneSet.X_SAMPA]:
        return best
    if best.phones != texts:
        raise InputError(
            "The labels give different sounds in these phone sets: {readings}. Choose one with "
            "`--phone-set`.",
            readings=", ".join(
                f"{reading.phone_set} ({' '.join(reading.phones[:8])})" for reading in readings
            ),
        )
    # The labels are symbols of the chart, as in the TextGrids that Articulens writes.
    if best.language == "zh" and others[-1].phone_set == PhoneSet.PINYIN:
        warn_user(
            "The labels of {source} are read as IPA, but are valid pinyin too. Give "
            "`--phone-set ipa` or `--phone-set pinyin` to say which they are.",
            source=source,
        )
    return best


def _is_spelled_english(texts: Sequence[str], language: str | None) -> bool:
    """Return True if `texts`, such as `sh i p`, are valid pinyin only one label at a time."""
    joined = " ".join(texts).lower()
    has_toneless_vowels = re.search("[aeiou]", joined) and not any(map(has_tone, texts))
    return language is None and bool(has_toneless_vowels) and not forms_syllables(joined.split())


def _create_label_error(label: Label, phone_set: PhoneSet) -> InputError:
    return InputError(
        "The label '{label}' at {seconds:.2f} s is no sound that can be shown in the phone set "
        "{phone_set}. Correct the label, or choose the tier with `--tier` and its phone set with "
        "`--phone-set` ({phone_sets}).",
        label=label.text[:40],
        seconds=label.start,
        phone_set=str(phone_set),
        phone_sets=", ".join(PhoneSet),
    )


def _list_valid_readings(
    labels: Sequence[Label], language: str | None
) -> tuple[list[TierReading], TierReading]:
    """Return the readings that accept every label, and the reading that rejects the fewest."""
    all_readings = (convert_labels(labels, phone_set, language) for phone_set in PhoneSet)
    readings = [
        _reject_spellings(reading)
        for reading in all_readings
        if language in (None, reading.language)
    ]
    nearest = min(readings, key=lambda reading: len(reading.rejected_labels))
    return [reading for reading in readings if not reading.rejected_labels], nearest


def _reject_spellings(reading: TierReading) -> TierReading:
    """Reject labels that are IPA or SAMPA only letter by letter, such as `sh`, `IY1` or `ship`."""
    if reading.phone_set in (*_ARPABET_SETS, PhoneSet.PINYIN):
        return reading
    texts = {label.text for label, word in zip(reading.labels, reading.words, strict=True) if word}
    has_phonetic_signs = any(re.search("[^A-Za-z0-9 '-]|[a-zA-Z][A-Z][a-z]", t) for t in texts)

    def is_spelling(text: str) -> bool:
        if " " in text:
            return any(map(is_spelling, text.split()))
        if not re.fullmatch("[A-Za-z][A-Za-z0-9'-]+", text):
            return False
        ipa = convert_to_ipa(text, reading.phone_set) or ""
        if count_segments(ipa, reading.language) == 1 and not text[-1].isdigit():
            return False
        return bool(convert_arpabet(text)) or not has_phonetic_signs

    spellings = set(filter(is_spelling, texts))
    pairs = zip(reading.labels, reading.words, strict=True)
    return replace(
        reading, words=[None if label.text in spellings else word for label, word in pairs]
    )


def _is_conventional(reading: TierReading, texts: Sequence[str]) -> bool:
    """Return True if `texts` follow the conventions of the reading's phone set."""
    joined = " ".join(texts)
    if reading.phone_set in _ARPABET_SETS:
        return joined.isupper() or (joined.islower() and not re.search(r"\d", joined))
    if reading.phone_set == PhoneSet.PINYIN:
        return not re.search(r"\b[A-Z]+[0-2]?\b", joined) and forms_syllables(
            joined.lower().split()
        )
    return not any("ü" in text or has_tone(text) for text in set(texts))


def _prefer(
    readings: list[TierReading], condition: Callable[[TierReading], bool]
) -> list[TierReading]:
    return list(filter(condition, readings)) or readings


def _select_nearest_to_words(
    readings: list[TierReading], words: Sequence[Label]
) -> list[TierReading]:
    """Return the readings that share the most phones with the dictionary's phones of `words`."""
    text = " ".join(label.text for label in words)

    def count_shared_phones(reading: TierReading) -> int:
        try:
            utterance = read_utterance(text, reading.language)
        except InputError:
            return 0
        expected = Counter(symbol for word in utterance.words for symbol in word.pronunciations[0])
        return (expected & Counter(reading.phones)).total()

    counts = list(map(count_shared_phones, readings))
    return [
        reading for reading, count in zip(readings, counts, strict=True) if count == max(counts)
    ]


def _is_spelling(text: str) -> bool:
    """Return True if `text` looks like one or more written words."""
    if not text.isascii() or has_tone(text) or re.fullmatch(r"\W?\d[\d.,:%]*", text):
        return True
    words = re.findall(r"[^\s.,;!?\"()-]+", text)
    count = sum(
        bool(re.fullmatch("[A-Z]?[a-z']+|[A-Z']+", word))
        and (word in ("a", "I") or len(word) > 3 or (len(word) > 1 and is_english(word)))
        for word in words
    )
    return 2 * count > len(words)


def _distribute_phones(words: Sequence[Word], label: Label, language: str) -> list[Label]:
    """Return the phones of `words`, scaled in their usual proportions to the span of `label`."""
    symbols = [symbol for word in words for symbol in word.pronunciations[0]]
    if len(symbols) < 2:
        return [replace(label, text=symbol) for symbol in symbols]
    durations = [seconds for word in words for seconds in estimate_phone_durations(word, language)]
    scale = (label.end - label.start) / sum(durations)
    return create_phone_labels(symbols, [seconds * scale for seconds in durations], label.start)
