"""The weights with which rule-based targets are blended into the network's smooth channels.

The smooth channels are the better estimate of the movement. So the rules control only the parts
that make a consonant's constriction, and only where the network is confident of its place.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..features.framing import find_nearest_true_frames, get_context_windows
from ..features.smoothing import apply_low_pass
from ..phonetics.allophones import load_articulation_tables, select_allophone
from ..phonetics.inventory import Phone
from ..phonetics.targets import compute_phases
from .viterbi import run_length_encode

_LIP_CONFIDENCE_RANGE, _TONGUE_CONFIDENCE_RANGE = (0.2, 0.3), (0.55, 0.85)
"""The confidences between which a weight rises from 0 to 1."""
_EDGE_FRACTION, _MAX_EDGE_FRAMES = 0.25, 3
"""The part of a consonant at each end that only the easing covers."""
_EASING_FRAMES, _EASING_CUTOFF_HZ = 6, 9
_REST_DISTANCE_RANGE_FRAMES = (15, 40)
"""The distances from speech between which the weight of the rest pose rises from 0 to 1."""


def compute_rule_weights(
    path: np.ndarray,
    posteriors: np.ndarray,
    phones: Sequence[Phone],
    channel_names: tuple[str, ...],
) -> np.ndarray:
    """Return weights from 0 to 1, (frame_count, channel_count), for the classes in `path`.

    Class 0 is the pause and the others are `phones`. `posteriors` is (frame_count, class_count).
    """
    classes, starts, stops = np.array(run_length_encode(path)).T
    lengths = stops - starts
    places = np.array(["", *(phone.place for phone in phones)])
    mean_posteriors = np.add.reduceat(posteriors, starts) / lengths[:, None]
    confidences = (mean_posteriors * (places[classes, None] == places)).sum(axis=1)
    is_labial = np.isin(places, ["bilabial", "labiodental"])[classes]
    confidence_weights = np.where(
        is_labial,
        np.interp(confidences, _LIP_CONFIDENCE_RANGE, [0, 1]),
        np.interp(confidences, _TONGUE_CONFIDENCE_RANGE, [0, 1]),
    )
    phone_masks = [_get_constriction_mask(phone, channel_names) for phone in phones]
    class_masks = np.array([np.zeros(len(channel_names)), *phone_masks], np.float32)
    edge_lengths = np.minimum(lengths * _EDGE_FRACTION, _MAX_EDGE_FRAMES).astype(int) * ~is_labial
    offsets = np.arange(len(path)) - starts.repeat(lengths)
    edge_distances = np.minimum(offsets, lengths.repeat(lengths) - 1 - offsets)
    is_interior = edge_distances >= edge_lengths.repeat(lengths)
    frame_weights = (confidence_weights.repeat(lengths) * is_interior).astype(np.float32)
    weights = class_masks[path] * frame_weights[:, None]
    eased_weights = np.minimum(
        2 * apply_low_pass(weights, _EASING_CUTOFF_HZ),
        get_context_windows(weights, _EASING_FRAMES, _EASING_FRAMES).max(axis=2),
    )
    return np.maximum(np.maximum(weights, eased_weights), _compute_rest_weights(path > 0)[:, None])


@cache
def _get_constriction_mask(phone: Phone, channel_names: tuple[str, ...]) -> np.ndarray:
    """Return a mask of the channels that make `phone`'s constriction, and its airflow."""
    parts = load_articulation_tables()["parts"]
    holds = compute_phases(select_allophone(None, phone, None, 0.1))["holds"].any(axis=0)
    names = [
        name
        for part, is_held in zip(parts.values(), holds, strict=True)
        if is_held
        for name in part["channels"]
    ]
    return np.isin(channel_names, [*names, *parts["breath"]["channels"]] if names else [])


def _compute_rest_weights(is_speech: np.ndarray) -> np.ndarray:
    indices = np.arange(len(is_speech))
    previous, following = find_nearest_true_frames(is_speech)
    distances = np.minimum(indices - previous, following - indices)
    return np.interp(distances, _REST_DISTANCE_RANGE_FRAMES, [0, 1]).astype(np.float32)
