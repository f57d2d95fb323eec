"""Inference of phones from movement, for unlabelled tracks such as GMM output or EMA data."""

from functools import cache

import numpy as np

from ..base.channels import LIP_CLOSURE_THRESHOLD, MOVEMENT_CHANNELS
from ..base.timing import frames_to_seconds
from ..base.track import Label, Track
from ..estimation.viterbi import decode_phone_loop, run_length_encode
from ..features.framing import find_true_runs
from ..phonetics.synthesis import synthesize_track

_PHONES = ("p", "m", "f", "θ", "t", "n", "l", "s", "ʃ", "ɹ", "k", "i", "ɛ", "ə", "ɑ", "ɔ", "u")
_TRANSITION_PENALTY = 1.0
_MAX_CLOSURE_FRAMES = 30
_TEMPLATE_PHONE_FRAMES = 10


def infer_phones(track: Track) -> tuple[Label, ...]:
    """Return the Viterbi path through template poses that best matches `track`, as labels."""
    templates = _synthesize_templates()
    values, scales = track.to_array(MOVEMENT_CHANNELS), templates.std(axis=0)
    costs = np.stack(
        [np.nansum(((values - template) / scales) ** 2, axis=1) for template in templates], axis=1
    )
    path = decode_phone_loop(-costs[:, :, None], _TRANSITION_PENALTY)
    silence_index = len(_PHONES)
    path[np.isnan(values).all(axis=1)] = silence_index
    # A lip closure that is long, or at either end of the track, is a pause instead of a bilabial.
    is_closed = values[:, MOVEMENT_CHANNELS.index("La")] <= LIP_CLOSURE_THRESHOLD
    for start, stop in find_true_runs(is_closed):
        if stop - start > _MAX_CLOSURE_FRAMES or start == 0 or stop == len(path):
            path[start:stop] = silence_index
    return tuple(
        Label(_PHONES[index], frames_to_seconds(start), frames_to_seconds(stop))
        for index, start, stop in run_length_encode(path)
        if index != silence_index
    )


@cache
def _synthesize_templates() -> np.ndarray:
    """Return each phone's pose between two schwas, then rest, as (phone_count + 1, channels)."""
    symbols = [symbol for phone in _PHONES for symbol in ("ə", phone, "ə")]
    times = frames_to_seconds(np.arange(len(symbols) + 1) * _TEMPLATE_PHONE_FRAMES).tolist()
    labels = [Label(symbol, *times[index : index + 2]) for index, symbol in enumerate(symbols)]
    track = synthesize_track(labels, _TEMPLATE_PHONE_FRAMES * len(labels), "en")
    triphone_frames = 3 * _TEMPLATE_PHONE_FRAMES
    centres = track.to_array(MOVEMENT_CHANNELS)[triphone_frames // 2 :: triphone_frames]
    return np.vstack([centres, Track.at_rest(1).to_array(MOVEMENT_CHANNELS)])
