"""Conversion of a track to Rhubarb's nine mouth shapes, or to the fifteen Oculus visemes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..base.timing import frames_to_seconds, seconds_to_frames
from ..base.track import Label, Track
from ..estimation.viterbi import run_length_encode
from ..features.framing import find_true_runs
from ..phonetics.inventory import Phone, find_phone
from .link_sources import MOUTH_SHAPES, VISEMES
from .phone_inference import infer_phones

REST_INDEX, CLOSED_INDEX = 0, 1
"""These two indices are the same in `MOUTH_SHAPES` and in `VISEMES`."""

_SHAPE_AND_VISEME = {
    "closed": ("A", "PP"),
    "lip-teeth": ("G", "FF"),
    "tongue-teeth": ("B", "TH"),
    "tip": ("B", "DD"),
    "hiss": ("B", "SS"),
    "hush": ("B", "CH"),
    "r": ("E", "RR"),
    "back": ("B", "kk"),
    "spread": ("B", "ih"),
    "mid": ("C", "E"),
    "open": ("D", "aa"),
    "round": ("E", "oh"),
    "pursed": ("F", "ou"),
}
"""The viseme class of a phone -> its Rhubarb shape and its Oculus viseme."""
_OFFGLIDE_FRACTION = 0.35
_IN_BETWEEN_SHAPES = {"D": {"A": "C", "B": "C", "X": "C", "F": "E"}, "C": {"F": "E"}}
"""Shape -> adjacent shape -> the in-between that is inserted at their boundary."""

# In track frames. A cue of five frames is visible at 20 frames/s and up.
_MIN_CUE_FRAMES = 5
_MIN_REST_FRAMES = 12


def compute_shape_indices(track: Track) -> np.ndarray:
    """Return the index into `MOUTH_SHAPES` of each track frame, as (frame_count,)."""
    names = list(MOUTH_SHAPES)
    indices = _compute_indices(track, names, _get_shape_name, contact_names=("G", "A"))
    for index, start_frame, stop_frame in run_length_encode(indices):
        in_betweens = _IN_BETWEEN_SHAPES.get(names[index], {})
        # The ends of a long open cue become in-betweens, to avoid an abrupt change.
        if stop_frame - start_frame >= 3 * _MIN_CUE_FRAMES:
            if start_frame and (shape := in_betweens.get(names[indices[start_frame - 1]])):
                indices[start_frame : start_frame + _MIN_CUE_FRAMES] = names.index(shape)
            if stop_frame < len(indices) and (shape := in_betweens.get(names[indices[stop_frame]])):
                indices[stop_frame - _MIN_CUE_FRAMES : stop_frame] = names.index(shape)
    return indices


def compute_viseme_indices(track: Track) -> np.ndarray:
    """Return the index into `VISEMES` of each track frame, as (frame_count,)."""
    return _compute_indices(track, list(VISEMES), _get_viseme_name, contact_names=("FF", "PP"))


def compute_mouth_cues(track: Track) -> list[Label]:
    """Return Rhubarb's mouth shapes as contiguous labels that cover the whole `track`."""
    names = list(MOUTH_SHAPES)
    return [
        Label(names[index], frames_to_seconds(start_frame), frames_to_seconds(stop_frame))
        for index, start_frame, stop_frame in run_length_encode(compute_shape_indices(track))
    ]


def _get_shape_name(phone: Phone) -> str:
    return "H" if phone.manner == "lateral" else _SHAPE_AND_VISEME[phone.viseme][0]


def _get_viseme_name(phone: Phone) -> str:
    if phone.viseme == "tip" and phone.manner != "stop":
        return "nn"
    return _SHAPE_AND_VISEME[phone.viseme][1]


def _compute_indices(
    track: Track, names: list[str], get_name: Callable[[Phone], str], contact_names: Sequence[str]
) -> np.ndarray:
    """Label each frame. Short `contact_names` are extended, and other short cues are merged."""
    indices = np.full(len(track), REST_INDEX)
    for phone, start, end in _iterate_visible_phones(track):
        start_frame, stop_frame = (
            max(0, round(seconds_to_frames(seconds))) for seconds in (start, end)
        )
        indices[start_frame:stop_frame] = names.index(get_name(phone))
    contact_runs = [
        (index, find_true_runs(indices == index)) for index in map(names.index, contact_names)
    ]
    for index, runs in contact_runs:
        for start_frame, stop_frame in runs:
            indices[max(0, min(start_frame, stop_frame - _MIN_CUE_FRAMES)) : stop_frame] = index
    for index, start_frame, stop_frame in run_length_encode(indices):
        is_pause = index == REST_INDEX and stop_frame < len(indices)
        if start_frame and stop_frame - start_frame < (
            _MIN_REST_FRAMES if is_pause else _MIN_CUE_FRAMES
        ):
            indices[start_frame:stop_frame] = indices[start_frame - 1]
    return indices


def _iterate_visible_phones(track: Track) -> Iterator[tuple[Phone, float, float]]:
    """Yield phones with start and end seconds. A diphthong yields two, and /h/ the next phone."""
    labels = track.phones or infer_phones(track)
    for label, next_label in zip(labels, [*labels[1:], *labels[-1:]], strict=True):
        phone = find_phone(label.text, track.language)
        if phone.place == "glottal":
            phone = find_phone(next_label.text, track.language)
        yield phone, label.start, label.end
        if phone.is_vowel and label.text[1:] in ("ɪ", "ʊ"):
            offglide_start = label.end - _OFFGLIDE_FRACTION * (label.end - label.start)
            yield find_phone(label.text[1:]), offglide_start, label.end
