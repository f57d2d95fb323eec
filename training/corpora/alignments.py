"""Time-aligned phones of speech recordings, and the target tracks that the rules make of them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from ...core.base.errors import MismatchError
from ...core.base.files import write_atomically
from ...core.base.tasks import run_task
from ...core.base.timing import frames_to_seconds, seconds_to_frames
from ...core.base.track import Label, Track
from ...core.estimation.alignment import align_text
from ...core.phonetics.inventory import load_languages
from ...core.phonetics.synthesis import synthesize_track
from ...core.phonetics.text import pronounce
from ...core.phonetics.words import Utterance
from .speech import SpeechRecording

CACHE_DIRECTORY = Path.home() / ".cache" / "articulens"

MIN_TRAINING_CONFIDENCE = 0.5
"""Phones with a lower confidence are not trained on, because the label may be wrong."""


def get_label_frames(label: Label, margin_frames: int = 0) -> slice:
    """Return the 100 Hz frames of `label`, extended by `margin_frames` on each side."""
    start, stop = round(seconds_to_frames(label.start)), round(seconds_to_frames(label.end))
    return slice(max(start - margin_frames, 0), stop + margin_frames)


def load_alignment(recording: SpeechRecording) -> tuple[Label, ...]:
    """Return the cached phones, else the manifest's, else a forced alignment, which is cached."""
    cache_path = _get_cache_path(recording)
    if not cache_path.exists():
        if "phones" in recording.columns:
            return parse_manifest_phones(recording)
        track = align_recording(recording, recording.read_audio().samples)
        save_alignment(recording, track.phones if track else [])
    return tuple(Label(*row) for row in json.loads(cache_path.read_bytes()))


def save_alignment(recording: SpeechRecording, phones: Sequence[Label]) -> None:
    """Write `phones` to the cache that `load_alignment` reads."""
    with write_atomically(_get_cache_path(recording)) as temporary_path:
        temporary_path.write_text(json.dumps([astuple(phone) for phone in phones]))


def align_recording(recording: SpeechRecording, samples: np.ndarray) -> Track | None:
    """Force-align the transcript to 16 kHz `samples`. Return None if they do not match."""
    with suppress(MismatchError):
        return run_task(align_text(samples, _get_transcript(recording), recording.language))
    return None


def pronounce_transcript(recording: SpeechRecording) -> Utterance:
    """Return the dictionary pronunciations of the recording's words."""
    return pronounce(_get_transcript(recording), recording.language)


def parse_manifest_phones(recording: SpeechRecording) -> tuple[Label, ...]:
    """Convert the manifest's ARPAbet `PHONE:end_frame` column to IPA labels."""
    english_phones = load_languages()["en"].phones
    symbols = {phone.spelling: symbol for symbol, phone in english_phones.items()} | {"AH": "ʌ"}
    phones, start = [], 0.0
    for name, end_frame in (item.split(":") for item in recording.columns["phones"].split()):
        end = frames_to_seconds(int(end_frame))
        if name in symbols:
            phones.append(Label(symbols[name], start, end))
        start = end
    # The column has no stress marks, so the dictionary decides which AH is a schwa.
    words = pronounce_transcript(recording).words
    expected = [symbol for word in words for symbol in word.pronunciations[0]]
    without_schwa = [symbol.replace("ə", "ʌ") for symbol in expected]
    matcher = SequenceMatcher(None, [phone.text for phone in phones], without_schwa, autojunk=False)
    stressed_indices = {
        phone_index + offset
        for phone_index, expected_index, size in matcher.get_matching_blocks()
        for offset in range(size)
        if expected[expected_index + offset] == "ʌ"
    }
    return tuple(
        replace(phone, text="ə") if phone.text == "ʌ" and index not in stressed_indices else phone
        for index, phone in enumerate(phones)
    )


def synthesize_target_track(recording: SpeechRecording, frame_count: int) -> Track:
    """Return the rule-made track of the aligned phones, with NaN during low-confidence phones."""
    phones = load_alignment(recording)
    track = synthesize_track(phones, frame_count, recording.language)
    nan_mask = np.zeros(frame_count, np.float32)
    for phone in phones:
        if phone.confidence < MIN_TRAINING_CONFIDENCE:
            nan_mask[get_label_frames(phone)] = np.nan
    return replace(track, channels={name: track[name] + nan_mask for name in track.channels})


def _get_cache_path(recording: SpeechRecording) -> Path:
    return CACHE_DIRECTORY / "phones" / f"{recording.cache_key}.json"


def _get_transcript(recording: SpeechRecording) -> str:
    return recording.columns.get("pinyin") or recording.text
