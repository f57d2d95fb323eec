"""A caption's words, their transcription in IPA or pinyin, and the time of each phone.

The track is only read, so its movement is the same with any caption.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, groupby, islice

from ..base.choices import Notation
from ..base.errors import InputError
from ..base.track import Label, Track
from ..phonetics.reading.english import is_english
from ..phonetics.reading.homographs import BEFORE_NOUN, BEFORE_VERB
from ..phonetics.reading.tokens import split_at_spaces
from ..phonetics.text import guess_language, pronounce
from ..phonetics.words import Word
from .caption_alignment import ExpectedWord, align_words
from .time_map import TimeMap

MAX_CAPTION_LENGTH = 100_000

_MIN_ENGLISH_FRACTION = 0.85
"""The dictionary lacks some names, but it also has many French, German and Spanish words."""
_CONTEXT_PRIOR_COST = 0.3
"""The edit cost of a reading that the context speaks against: more than a voicing difference."""

_LETTERS = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_HAN_RANGES = "〇\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HAN = re.compile(f"[{_HAN_RANGES}]")
_NON_HAN_RUN = re.compile(f"[^{_HAN_RANGES}]*")
_KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7a3]")
_PUNCTUATION_RUN = re.compile(r"\W*")
_CLOSING_PUNCTUATION_RUN = re.compile(r"[^\w“‘（《〈「『【(\[]*")
_NUMBERED_PINYIN = re.compile("(?:[a-zü:]+[1-5])+")
_PINYIN_PARTS = re.compile(r"([zcs]h|[b-df-hj-np-tw-z])?(.+?)(ng|n)?(r)?")
_NOUN_OR_VERB_IN_USE = re.compile(r"[a-z]*uses?", re.IGNORECASE)
"""Use, excuse, house and their like have /s/ as nouns and /z/ as verbs."""


@dataclass(frozen=True)
class CaptionWord:
    """One word of a caption, or one syllable of Chinese."""

    text: str
    """As the user typed it; empty above phones for which no word was given."""
    segments: tuple[Label, ...] = ()
    """The transcription, in the pieces that are highlighted. Empty for an unreadable word."""
    spaced: bool = True
    """Whether a space precedes the word."""
    in_ipa: bool = True
    estimated_interval: tuple[float, float] | None = None
    """For a word without segments: its part of the speech, in seconds."""

    @property
    def interval(self) -> tuple[float, float] | None:
        """The start and end of the word in seconds, or None if they are unknown."""
        timed = [segment for segment in self.segments if segment.end > segment.start]
        return (timed[0].start, timed[-1].end) if timed else self.estimated_interval


@dataclass(frozen=True)
class _Token:
    """The text of one `CaptionWord`, with the words that are spoken for it."""

    text: str
    words: tuple[Word, ...] = ()
    language: str | None = None
    spaced: bool = True


def infer_caption_language(caption: str | None) -> str | None:
    """Return the language code that the writing of `caption` determines, or None.

    Chinese characters and pinyin with tones are "zh", and English words are "en". A mixture,
    a word that is both English and pinyin, and any other language or script determine nothing.

    >>> [infer_caption_language(caption) for caption in ("哇", "wā", "ship", "fan", "船 ship")]
    ['zh', 'zh', 'en', None, None]
    """
    if not caption or len(caption) > MAX_CAPTION_LENGTH:
        return None
    with suppress(InputError):
        language = guess_language(caption)
        if language == "en":
            words = set(_LETTERS.findall(caption))
            if sum(map(is_english, words)) > _MIN_ENGLISH_FRACTION * len(words):
                return language
        elif language == "zh":
            syllables = pronounce(caption, language).words
            if all(word.pinyin for word in syllables) and any(word.tone for word in syllables):
                return language
    return None


def align_caption(
    track: Track,
    caption: str | None,
    sounds: str | None,
    language: str | None = None,
    time_map: TimeMap | None = None,
) -> list[CaptionWord]:
    """Return the words of `caption`, transcribed and timed by the phones of `track`.

    `sounds` is a `Notation`, or None for pinyin under Chinese and IPA elsewhere. Without a caption,
    return the track's own words and phones, except those that `time_map` trims away.
    """
    if not caption and time_map is not None:
        phones, words = (_select_played(labels, time_map) for labels in (track.phones, track.words))
        track = replace(track, phones=phones, words=words)
    if not caption and sounds == Notation.PINYIN:
        caption = " ".join(word.text for word in track.words)
    if not caption:
        return _get_track_words(track)
    if len(caption) > MAX_CAPTION_LENGTH:
        raise InputError(
            "`caption` has {length:,} characters, and the limit is {limit:,}. Shorten it.",
            length=len(caption),
            limit=MAX_CAPTION_LENGTH,
        )
    # Where the writing is ambiguous, as "he" and "ban" are, the track's language decides.
    with suppress(InputError):
        language = language or guess_language(caption)
    tokens = _tokenize_caption(caption, language or track.language or "en")
    aligned = align_words(list(_iterate_expected_words(tokens)), track)
    return [
        _create_caption_word(token, list(islice(aligned, len(token.words) or 1)), sounds)
        for token in tokens
    ]


def _select_played(labels: Sequence[Label], time_map: TimeMap) -> tuple[Label, ...]:
    spans = time_map.retime_spans((label.start, label.end) for label in labels)
    return tuple(labels[index] for index in sorted({index for index, _, _ in spans}))


def _get_track_words(track: Track) -> list[CaptionWord]:
    """Return the track's phones, grouped under its words if it has any."""
    if not track.words:
        return [CaptionWord("", (phone,), spaced=False) for phone in track.phones]
    ends = [word.end for word in track.words[:-1]]
    groups = groupby(track.phones, lambda phone: bisect_left(ends, (phone.start + phone.end) / 2))
    return [CaptionWord(track.words[index].text, tuple(phones)) for index, phones in groups]


def _tokenize_caption(caption: str, language: str) -> list[_Token]:
    """Split `caption` into tokens. Those that cannot be pronounced have no words."""
    chunks = split_at_spaces(unicodedata.normalize("NFC", caption))
    # Chinese characters in Japanese or Korean text have no Mandarin reading.
    is_japanese_or_korean = _KANA_OR_HANGUL.search(caption)
    tokens = [
        token
        for chunk, is_ipa in chunks
        for token in (
            (_Token(chunk),)
            if is_japanese_or_korean and _HAN.search(chunk)
            else _tokenize_chunk(chunk, language, is_ipa)
        )
    ]
    is_readable = [bool(token.words) for token in tokens if _LETTERS.search(token.text)]
    if 2 * sum(is_readable) >= len(is_readable):
        return tokens
    # A number in an unreadable language is not spoken in English or Mandarin.
    return [t if _LETTERS.search(t.text) else replace(t, words=()) for t in tokens]


@lru_cache(maxsize=4096)
def _tokenize_chunk(chunk: str, language: str | None, is_ipa: bool) -> tuple[_Token, ...]:
    """Tokenize the text between two spaces: one word, or Chinese with a token for each syllable."""
    try:
        utterance = pronounce(f"/{re.sub('[][/]', '', chunk)}/" if is_ipa else chunk, language)
    except InputError:
        return _tokenize_chunk(chunk, None, is_ipa) if language else (_Token(chunk),)
    words = utterance.words
    if not any(word.pinyin for word in words):
        return (_Token(chunk, words, utterance.language),)
    if _NUMBERED_PINYIN.fullmatch(chunk) and all(word.pinyin for word in words):
        chunk = "".join(word.text for word in words)
    return tuple(
        _Token(text, part_words, utterance.language, spaced=index == 0)
        for index, (text, part_words) in enumerate(_split_syllables(chunk, words))
    )


def _split_syllables(chunk: str, words: Sequence[Word]) -> Iterator[tuple[str, tuple[Word, ...]]]:
    """Split `chunk` at each of `words` that it spells; a number's syllables stay together."""
    start, pending = 0, []
    for word in words:
        is_han = _HAN.match(word.text)
        word_start = _skip_run(_NON_HAN_RUN if is_han else _PUNCTUATION_RUN, chunk, start)
        if not chunk.startswith(word.text, word_start) or (pending and not is_han):
            pending.append(word)
            continue
        if pending:
            yield chunk[start:word_start], tuple(pending)
            start, pending = word_start, []
        stop = _skip_run(_CLOSING_PUNCTUATION_RUN, chunk, word_start + len(word.text))
        yield chunk[start:stop], (word,)
        start = stop
    if pending or start < len(chunk):
        yield chunk[start:], tuple(pending)


def _skip_run(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _iterate_expected_words(tokens: Sequence[_Token]) -> Iterator[ExpectedWord]:
    """Yield each token's words, or one without pronunciations for a token that has none."""
    previous_text = ""
    for token in tokens:
        if not token.words:
            yield ExpectedWord(letter_count=sum(map(str.isalnum, token.text)))
        for word in token.words:
            costs = _get_prior_costs(word, previous_text)
            yield ExpectedWord(word.pronunciations, token.language, costs)
            previous_text = word.text.lower()
        if not token.text[-1:].isalpha():
            previous_text = ""


def _get_prior_costs(word: Word, previous_text: str) -> tuple[float, ...]:
    """Return a cost for each pronunciation of `word` after the word `previous_text`."""
    if word.pinyin:
        # The first reading was chosen from the surrounding characters.
        return (0.0, *[_CONTEXT_PRIOR_COST] * (len(word.pronunciations) - 1))
    is_verb = bool(BEFORE_VERB.fullmatch(previous_text))
    if _NOUN_OR_VERB_IN_USE.fullmatch(word.text) and (
        is_verb or BEFORE_NOUN.fullmatch(previous_text)
    ):
        # The estimators often confuse a final /s/ with /z/, so grammar is the better evidence.
        index = -3 if word.text[-1] in "sS" else -1
        is_voiced = ("z" in symbols[index:][:1] for symbols in word.pronunciations)
        return tuple(_CONTEXT_PRIOR_COST * (voiced != is_verb) for voiced in is_voiced)
    return ()


def _create_caption_word(
    token: _Token, aligned_words: Sequence[Sequence[Label]], sounds: str | None
) -> CaptionWord:
    if not token.words:
        labels = aligned_words[0]
        interval = (labels[0].start, labels[-1].end) if labels else None
        return CaptionWord(token.text, spaced=token.spaced, estimated_interval=interval)
    in_ipa = sounds == Notation.IPA or not all(word.pinyin for word in token.words)
    segments = [
        segment
        for word, phones in zip(token.words, aligned_words, strict=True)
        for segment in (phones if in_ipa else _split_pinyin(_get_pinyin(word, phones), phones))
    ]
    return CaptionWord(token.text, tuple(segments), token.spaced, in_ipa)


def _get_pinyin(word: Word, phones: Sequence[Label]) -> str:
    """Return the pinyin of the reading of `word` that has these `phones`."""
    symbols = tuple(phone.text for phone in phones)
    readings = {} if symbols == word.pronunciations[0] else _list_readings(word.text)
    return readings.get(symbols) or word.pinyin or ""


@lru_cache(maxsize=256)
def _list_readings(character: str) -> dict[tuple[str, ...], str | None]:
    """Return phones -> pinyin for each reading of a Chinese `character`."""
    from pypinyin import Style, pinyin

    readings = {}
    if _HAN.fullmatch(character):
        for spelling in pinyin(character, Style.TONE3, True, neutral_tone_with_five=True)[0]:
            with suppress(InputError):
                syllable = pronounce(spelling, "zh").words[0]
                readings.setdefault(syllable.pronunciations[0], syllable.pinyin)
    return readings


def _split_pinyin(pinyin: str, phones: Sequence[Label]) -> list[Label]:
    """Distribute a syllable's letters over its `phones`: zh-u-ā-ng, but l-iù and yī."""
    match = _PINYIN_PARTS.fullmatch(pinyin)
    initial, vowels, *coda = match.groups("") if match else ("", pinyin)
    coda = [letters for letters in coda if letters]
    if (initial == "y" and phones[0].text != "j") or (initial == "w" and phones[0].text != "w"):
        # Here y or w is silent, or spells one glide together with u.
        glide = initial + vowels[:1]
        initial, vowels = (glide, vowels[1:]) if vowels[1:] else ("", glide)
    onset = [initial] if initial else []
    vowel_count = len(phones) - len(onset) - len(coda)
    if vowel_count < 1:
        return [Label(pinyin, phones[0].start, phones[-1].end)]
    pieces = [*onset, *(vowels if len(vowels) == vowel_count else [vowels]), *coda]
    phone_counts = [1] * len(pieces)
    phone_counts[len(onset)] += len(phones) - len(pieces)
    return [
        Label(letters, phones[stop - count].start, phones[stop - 1].end)
        for letters, count, stop in zip(pieces, phone_counts, accumulate(phone_counts), strict=True)
    ]
