"""Corrections to a track's phones, each of which changes only the frames around its phone."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..base.easing import smoothstep
from ..base.errors import InputError
from ..base.messages import Message
from ..base.timing import frames_to_seconds, seconds_to_frames
from ..base.track import Label, Track
from .inventory import Phone, find_phone, list_languages_by_priority, load_languages
from .synthesis import synthesize_track

MIN_CONFIDENCE = 0.6
"""A phone with less confidence than this is marked for a teacher to check."""
BLEND_SECONDS = 0.06
"""Seconds on either side of a changed phone, in which it blends into the old movement."""

_MIN_PHONE_SECONDS = 0.02
_CONTEXT_SECONDS = 0.5
_CORRECTION_PATTERN = re.compile(
    r"(\d{1,7})\s*(?::\s*(start|end)\s*=\s*(\d*\.?\d+)|=([^=]*))", re.I
)


def has_low_confidence(phone: Label) -> bool:
    """Return True if a teacher should check `phone`."""
    return phone.confidence < MIN_CONFIDENCE


def spell_phone(symbol: str, language: str | None) -> str:
    """Return `symbol` in brackets, or pinyin for Mandarin, whose IPA Blender's font lacks."""
    phone = language == "zh" and load_languages()["zh"].phones.get(symbol)
    return phone.spelling if phone else f"[{symbol}]"


def describe_phone(symbol: str, language: str | None) -> str:
    """Return `symbol` in brackets, preceded by its pinyin for Mandarin."""
    return " ".join(dict.fromkeys([spell_phone(symbol, language), f"[{symbol}]"]))


def get_confidence_suffix(phone: Label) -> str:
    """Return " ?" if `phone` has low confidence, else an empty string."""
    return " ?" * has_low_confidence(phone)


def list_replacement_phones(language: str | None, current_symbol: str) -> list[Phone]:
    """Return the phones of `language`, and `current_symbol` if it is of another language."""
    phones = dict(list_languages_by_priority(language)[0].phones)
    return list(
        (
            phones
            | ({current_symbol: find_phone(current_symbol, language)} if current_symbol else {})
        ).values()
    )


def revise_phone(track: Track, index: int, sounds: str | None, **boundaries: float) -> Track:
    """Move the `start` and `end` of phone `index`, in seconds, then replace it by any `sounds`."""
    old = _get_phone(track, index)
    # A later start may pass the old end, so the end moves first.
    for side in sorted(boundaries, reverse=boundaries.get("start", 0) <= old.start):
        if abs(boundaries[side] - getattr(old, side)) > 1e-3:
            track = move_boundary(track, index, side, boundaries[side])
    return track if sounds is None else change_phone(track, index, sounds)


def change_phone(track: Track, index: int, sounds: str) -> Track:
    """Replace phone `index` by the space-separated `sounds`. An empty string deletes it."""
    old = _get_phone(track, index)
    symbols = [_parse_symbol(typed, track.language) for typed in sounds.split()]
    boundaries = np.linspace(old.start, old.end, len(symbols) + 1).tolist()
    before, after = list(track.phones[:index]), list(track.phones[index + 1 :])
    new = list(map(Label, symbols, boundaries, boundaries[1:]))
    if (
        not new
        and before
        and after
        and _are_adjacent(before[-1], old)
        and _are_adjacent(old, after[0])
    ):
        middle = (old.start + old.end) / 2
        before[-1], after[0] = replace(before[-1], end=middle), replace(after[0], start=middle)
    track = replace(track, phones=(*before, *new, *after))
    if symbols == [old.text]:
        return track

    first = max(0, round(seconds_to_frames(old.start - _CONTEXT_SECONDS)))
    context = track.cut(
        first, min(len(track), round(seconds_to_frames(old.end + _CONTEXT_SECONDS)))
    )
    target = synthesize_track(context.phones, len(context), track.language)
    ramp_times = [old.start - BLEND_SECONDS, old.start, old.end, old.end + BLEND_SECONDS]
    weight = np.interp(context.times + frames_to_seconds(first), ramp_times, [0, 1, 1, 0])
    weight = smoothstep(weight)
    return _splice_channels(
        track,
        first,
        {
            name: values + weight * (target[name] - values)
            for name, values in context.channels.items()
            if name in target.channels
        },
    )


def move_boundary(track: Track, index: int, side: str, seconds: float) -> Track:
    """Move a phone's "start" or "end". Its movement and its neighbour's stretch to fit."""
    phone = _get_phone(track, index)
    old = phone.start if side == "start" else phone.end
    low, high = get_boundary_range(track, index, side)
    if not low - 1e-6 <= seconds <= high + 1e-6:
        raise InputError(
            "The {side} of sound {number} ({symbol}) cannot pass another boundary. "
            "Give a time from {low:.2f} to {high:.2f} s, not {seconds:.2f}.",
            side=Message("start") if side == "start" else Message("end"),
            number=index + 1,
            symbol=phone.text,
            low=low,
            high=high,
            seconds=seconds,
        )

    def move_label(label: Label) -> Label:
        changes = {
            end: seconds for end in ("start", "end") if abs(getattr(label, end) - old) < 1e-6
        }
        return replace(label, **changes) if changes else label

    # In a long pause, only the frames near the boundary are warped.
    low = max(low - _MIN_PHONE_SECONDS, min(old, seconds) - _CONTEXT_SECONDS)
    high = min(high + _MIN_PHONE_SECONDS, max(old, seconds) + _CONTEXT_SECONDS)
    frames = np.arange(len(track))[(track.times > low) & (track.times < high)]
    source_times = np.interp(frames_to_seconds(frames), [low, seconds, high], [low, old, high])
    warped = {name: np.interp(source_times, track.times, track[name]) for name in track.channels}
    track = replace(
        track,
        phones=tuple(map(move_label, track.phones)),
        words=tuple(map(move_label, track.words)),
    )
    return _splice_channels(track, int(frames[0]), warped)


def move_phone_starts(track: Track, starts: Mapping[int, float]) -> Track:
    """Move phones to `starts`, seconds by index, in an order in which no boundaries cross."""
    delayed = sorted(index for index in starts if starts[index] > _get_phone(track, index).start)
    for index in (*reversed(delayed), *sorted(starts.keys() - delayed)):
        track = move_boundary(track, index, "start", starts[index])
    return track


def get_boundary_range(track: Track, index: int, side: str) -> tuple[float, float]:
    """Return the range of seconds within which a phone's "start" or "end" can move."""
    time = getattr(_get_phone(track, index), side)
    neighbours = track.phones[max(0, index - 1) : index + 2]
    boundaries = [boundary for phone in neighbours for boundary in (phone.start, phone.end)]
    low = max(
        (boundary + _MIN_PHONE_SECONDS for boundary in boundaries if boundary < time - 1e-6),
        default=0.0,
    )
    high = min(
        (boundary - _MIN_PHONE_SECONDS for boundary in boundaries if boundary > time + 1e-6),
        default=track.duration,
    )
    return min(low, time), max(high, time)


def apply_corrections(track: Track, corrections: str) -> Track:
    """Apply a list such as "1=ʃ; 2:end=0.45", whose numbers count the uncorrected phones from 1."""
    changes = {}
    for entry in filter(None, map(str.strip, re.split("[;；\n]", corrections))):
        if not (match := _CORRECTION_PATTERN.fullmatch(entry)):
            raise InputError(
                "The correction '{entry}' cannot be read. Write it as 1=ʃ or 2:end=0.45, "
                "with semicolons between corrections.",
                entry=entry,
            )
        number, side, seconds, sounds = match.groups()
        if side:
            track = move_boundary(track, int(number) - 1, side.lower(), float(seconds))
        else:
            changes[int(number) - 1] = sounds
    for index in sorted(changes, reverse=True):
        track = change_phone(track, index, changes[index])
    return track


def _get_phone(track: Track, index: int) -> Label:
    if not 0 <= index < len(track.phones):
        raise InputError(
            "There is no sound {number} among the recording's {count}. "
            "Take a number from its list of sounds.",
            number=index + 1,
            count=len(track.phones),
        )
    return track.phones[index]


def _parse_symbol(typed: str, language: str | None) -> str:
    """Return the phone's symbol. Brackets mark IPA; otherwise Mandarin prefers pinyin."""
    if bracketed := re.fullmatch(r"[\[/](.+)[\]/]", typed):
        return find_phone(bracketed[1], language).symbol
    spelling = typed.lower().replace("v", "ü") if language == "zh" else typed.lower()
    for table in list_languages_by_priority(language):
        spelling_matches = [
            p.symbol for p in table.phones.values() if p.spelling.lower() == spelling
        ]
        symbol_matches = [typed] if typed in table.phones else []
        if (
            matches := spelling_matches + symbol_matches
            if language == "zh"
            else symbol_matches + spelling_matches
        ):
            return matches[0]
    return find_phone(typed, language).symbol


def _are_adjacent(first: Label, second: Label) -> bool:
    return abs(first.end - second.start) < 1e-6


def _splice_channels(track: Track, first: int, segments: dict[str, np.ndarray]) -> Track:
    channels = dict(track.channels)
    for name, values in segments.items():
        # Pitch is measured from the audio, which no correction changes.
        if name != "pitch":
            channels[name] = channels[name].copy()
            channels[name][first : first + len(values)] = values
    return replace(track, channels=channels)
