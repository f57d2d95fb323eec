"""Scores for the phonetic contrasts that lessons teach, as defined in docs/model-card.md."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from ...core.base.timing import seconds_to_frames
from ...core.base.track import Label, Track
from ...core.phonetics.inventory import find_phone
from ..corpora.speech import SpeechRecording
from .phone_metrics import ReferencePairs

VOWEL_CONTRASTS = {
    "La": ["hod > heed", "had > who'd", "head > hid"],
    "TB_y": ["heed > hod", "heed > had", "heed > hid", "hid > head"],
    "TD_y": ["who'd > hod", "who'd > hood"],
    "TB_z": ["had > hoed"],
    "Lw": ["heed > who'd", "hod > hawed", "hud > hood"],
    "LU_z": ["hoed > had"],
}
"""Channel -> the expected orderings of its value in the middle of Hillenbrand's vowels."""

PHONE_CONTRASTS = {
    "audio-cmn-words": {
        "z/zh/j": ("ts", "ʈʂ", "tɕ"),
        "b/p": ("p", "pʰ"),
        "n/l": ("n", "l"),
        "-n/-ng": ("n", "ŋ"),
        "i/u/ü": ("i", "u", "y"),
    },
    "hillenbrand": {"heed/hid": ("i", "ɪ"), "head/had": ("ɛ", "æ")},
    "librispeech": {"s/th": ("s", "θ"), "r/l": ("ɹ", "l"), "v/w": ("v", "w")},
}
"""Corpus -> contrast name -> its phones. A leading hyphen marks syllable-final phones."""

_HILLENBRAND_VOWELS = {"heed": "i", "hid": "ɪ", "head": "ɛ", "had": "æ"}


def get_hillenbrand_vowel(recording: SpeechRecording) -> Label:
    """Return the vowel's label from the manifest, with ə for a vowel that is in no contrast."""
    start, end = (
        float(recording.columns[key]) / 1000 for key in ("vowel_start_ms", "vowel_end_ms")
    )
    return Label(_HILLENBRAND_VOWELS.get(recording.text, "ə"), start, end)


def find_failed_vowel_contrasts(
    words: Iterable[tuple[SpeechRecording, Track]],
) -> dict[str, list[str]]:
    """Return speaker -> the `VOWEL_CONTRASTS` that do not hold in that speaker's tracks."""
    poses_by_speaker: dict[str, dict[str, Track]] = defaultdict(dict)
    for recording, track in words:
        vowel = get_hillenbrand_vowel(recording)
        frame = round(seconds_to_frames((vowel.start + vowel.end) / 2))
        poses_by_speaker[recording.speaker][recording.text] = track.cut(frame, frame + 1)
    return {
        speaker: [
            f"{channel}: {contrast}"
            for channel, contrasts in VOWEL_CONTRASTS.items()
            for contrast in contrasts
            for greater, lesser in [contrast.split(" > ")]
            if not poses[greater][channel][0] > poses[lesser][channel][0]
        ]
        for speaker, poses in poses_by_speaker.items()
    }


def compute_contrast_accuracy(name: str, symbols: Sequence[str], pairs: ReferencePairs) -> float:
    """Return the fraction of correctly labelled tokens, averaged over `symbols`.

    The label in `symbols` with the longest overlap counts. A token without one is wrong.
    """
    outcomes: dict[str, list[bool]] = {symbol: [] for symbol in symbols}
    for track, phones in pairs:
        candidates = [phone for phone in track.phones if phone.text in symbols]
        for token, next_phone in zip_longest(phones, phones[1:]):
            if token.text in symbols and _is_in_contrast_position(name, token, next_phone):
                predicted = find_most_overlapping(token, candidates)
                outcomes[token.text].append(predicted is not None and predicted.text == token.text)
    return float(np.mean([np.mean(values) for values in outcomes.values()]))


def find_most_overlapping(token: Label, phones: Iterable[Label]) -> Label | None:
    """Return the phone that overlaps `token` for the longest time, or None if none overlaps."""
    overlaps = {
        phone: min(phone.end, token.end) - max(phone.start, token.start) for phone in phones
    }
    candidates = (phone for phone, seconds in overlaps.items() if seconds > 1e-6)
    return max(candidates, key=overlaps.__getitem__, default=None)


def _is_in_contrast_position(name: str, token: Label, next_phone: Label | None) -> bool:
    """Return False for an initial n in a contrast of finals, and for the reverse."""
    is_initial = next_phone is not None and (
        find_phone(next_phone.text, "zh").is_vowel or next_phone.text in "jwɥ"
    )
    return token.text != "n" or is_initial != name.startswith("-")
