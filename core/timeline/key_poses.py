"""Selection of the phones and frames that a handout shows."""

from collections.abc import Sequence

import numpy as np

from ..base.timing import seconds_to_frames
from ..base.track import Label, Track
from ..phonetics.inventory import find_phone

_CONSTRICTION_CHANNELS = {
    "bilabial": ("La", -1),
    "labiodental": ("lip_teeth", 1),
    "dental": ("TT_y", 1),
    "alveolar": ("TT_y", 1),
    "postalveolar": ("TT_y", 1),
    "retroflex": ("TT_y", 1),
    "alveolopalatal": ("TB_y", 1),
    "palatal": ("TB_y", 1),
    "labiopalatal": ("Lw", -1),
    "labiovelar": ("Lw", -1),
    "velar": ("TD_y", 1),
}
"""For each place of articulation, the channel and the sign that narrow the constriction."""

_MAX_SEQUENCE_PHONE_COUNT = 24
_MAX_SCORED_SECONDS = 0.2


def select_handout_phones(phones: Sequence[Label]) -> list[Label]:
    """Return all `phones` of a short text, or the clearest instance of each in a long text."""
    if len(phones) <= _MAX_SEQUENCE_PHONE_COUNT:
        return list(phones)
    clearest = {phone.text: phone for phone in sorted(phones, key=_score_clarity)}
    return sorted(clearest.values(), key=lambda phone: phone.start)


def find_key_pose_frame(track: Track, label: Label) -> int:
    """Return the frame of `track` that best shows the phone `label`.

    This is a consonant's narrowest constriction, a diphthong's first target or a vowel's middle.
    """
    phone = find_phone(label.text, track.language)

    def get_frames(fractions: np.ndarray) -> np.ndarray:
        times = label.start + fractions * (label.end - label.start)
        return seconds_to_frames(times).astype(int).clip(0, len(track) - 1)

    channel, sign = _CONSTRICTION_CHANNELS.get(phone.place, ("", 0))
    if channel not in track.channels:
        is_diphthong = phone.is_vowel and label.text[1:] in ("ɪ", "ʊ")
        return int(get_frames(np.array(0.3 if is_diphthong else 0.5)))
    # An affricate's closure lies in its first half.
    frames = get_frames(np.linspace(0.2, 0.5 if phone.manner == "affricate" else 0.75, 12))
    return int(frames[np.nan_to_num(sign * track[channel][frames], nan=-np.inf).argmax()])


def _score_clarity(phone: Label) -> float:
    return phone.confidence * min(phone.end - phone.start, _MAX_SCORED_SECONDS)
