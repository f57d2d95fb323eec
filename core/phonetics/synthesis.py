"""Rule-based synthesis of a track from timed phones.

Each channel is the mean of the nearby targets, weighted by their dominance. A mean undershoots,
so a second pass moves each constriction to its target.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..base.channels import CHANNELS, LIP_CLOSURE_THRESHOLD
from ..base.timing import frames_to_seconds, seconds_to_frames
from ..base.track import Label, Track
from ..features.framing import find_nearest_true_frames
from .allophones import load_articulation_tables, select_allophone
from .inventory import find_phone
from .targets import compute_phases

_CHANNEL_INDEX = {name: row for row, name in enumerate(CHANNELS)}
_REST_VALUES = np.array([[channel.rest] for channel in CHANNELS.values()], np.float32)
_MIN_LIP_OPENING = 2 * LIP_CLOSURE_THRESHOLD
_HOLD_MARGIN_FRACTION = 0.3
"""A constriction is held through its phase except for this fraction at each end."""
_MIN_PAUSE_SECONDS = 0.03
"""Phones closer than this are each other's context."""


def synthesize_track(
    phones: Sequence[Label], frame_count: int, language: str | None = None
) -> Track:
    """Return a track of `frame_count` frames with all channels for `phones`. Pitch is 0.

    >>> track = synthesize_track([Label("m", 0.1, 0.2), Label("ɑ", 0.2, 0.5)], 60, "en")
    >>> bool(track["La"][15] < 0 < track["La"][35])
    True
    """
    values = np.repeat(_REST_VALUES, frame_count, axis=1)
    if phones and frame_count:
        _fill_channels(values, *_assign_phases_to_frames(phones, frame_count, language))
    return Track(dict(zip(CHANNELS, values, strict=True)), tuple(phones), language=language)


def _fill_channels(
    values: np.ndarray,
    phases: np.ndarray,
    phase_indices: np.ndarray,
    is_speech: np.ndarray,
    is_mid_phase: np.ndarray,
) -> None:
    """Fill `values`, shape (channel_count, frame_count), with the movement of each part."""
    if not is_speech.any():
        return
    for part_index, part in enumerate(load_articulation_tables()["parts"].values()):
        rows = [_CHANNEL_INDEX[name] for name in part["channels"]]
        targets = phases["target"].T[rows].take(phase_indices, axis=1)
        weights = phases["dominance"].T[rows].take(phase_indices, axis=1) * is_speech
        blended = _blend_targets(targets, weights, part["spread"], part["lead"])
        is_held = phases["holds"][:, part_index].take(phase_indices) & is_mid_phase
        values[rows] = _blend_toward_anchors(blended, targets, is_held, part)
    _apply_lip_and_pause_constraints(
        values,
        is_speech,
        lips_apart=is_speech & (phases["target"][phase_indices, _CHANNEL_INDEX["La"]] >= 0),
    )


def _assign_phases_to_frames(
    labels: Sequence[Label], frame_count: int, language: str | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the phases, and each frame's phase index, speech flag and mid-phase flag."""
    labels = sorted(labels, key=lambda label: label.start)
    times = np.array([(label.start, label.end) for label in labels])
    phone_phases = _compute_phone_phases(labels, language)
    phases: np.ndarray = np.frombuffer(
        b"".join(rows.tobytes() for rows in phone_phases), phone_phases[0].dtype
    )
    phase_counts = [len(rows) for rows in phone_phases]

    # However short a phone is, it gets a frame, and its first phase gets that frame.
    first, stop = np.ceil(seconds_to_frames(times.T) - 1e-4).astype(int)
    order = np.arange(len(labels))
    first = np.maximum.accumulate(first - order) + order
    stop = np.maximum(stop, first + 1)
    stop[:-1] = np.minimum(stop[:-1], first[1:])
    phone_starts, phone_frame_counts = (
        np.repeat(first, phase_counts),
        np.repeat(stop - first, phase_counts),
    )
    ends = phone_starts + np.maximum(np.rint(phases["until"] * phone_frame_counts).astype(int), 1)
    starts = np.maximum(phone_starts, np.concatenate([phone_starts[:1], ends[:-1]]))

    frame_indices = np.arange(frame_count)
    phase_indices = np.minimum(np.searchsorted(ends, frame_indices, "right"), len(phases) - 1)
    edge_distance = np.minimum(
        frame_indices - starts[phase_indices], ends[phase_indices] - 1 - frame_indices
    )
    margins = np.minimum(np.rint((ends - starts) * _HOLD_MARGIN_FRACTION), (ends - starts - 1) // 2)
    return phases, phase_indices, edge_distance >= 0, edge_distance >= margins[phase_indices]


def _compute_phone_phases(labels: Sequence[Label], language: str | None) -> list[np.ndarray]:
    """Return the phases of each phone's allophone."""
    phones = [find_phone(label.text, language) for label in labels]
    phone_phases = []
    for index, (label, phone) in enumerate(zip(labels, phones, strict=True)):
        joins_previous = index > 0 and label.start - labels[index - 1].end < _MIN_PAUSE_SECONDS
        joins_next = (
            index + 1 < len(labels) and labels[index + 1].start - label.end < _MIN_PAUSE_SECONDS
        )
        previous, following = (
            phones[index - 1] if joins_previous else None,
            phones[index + 1] if joins_next else None,
        )
        phone_phases.append(
            compute_phases(
                select_allophone(previous, phone, following, round(label.end - label.start, 4))
            )
        )
    return phone_phases


def _blend_targets(
    targets: np.ndarray, weights: np.ndarray, spread: float, lead: float
) -> np.ndarray:
    """Return the weighted moving mean of `targets`, shape (channel_count, frame_count)."""
    kernel = _create_kernel(spread, lead)
    radius, frame_count = len(kernel) // 2, targets.shape[1]
    sums = np.array(
        [
            np.convolve(row, kernel)[radius : radius + frame_count]
            for row in (*(weights * targets), *weights)
        ]
    )
    return sums[: len(targets)] / np.maximum(sums[len(targets) :], 1e-12)


@cache
def _create_kernel(spread: float, lead: float) -> np.ndarray:
    """Return a bell kernel whose long tails carry a vowel across a weakly dominant consonant."""
    radius = round(seconds_to_frames(5 * spread))
    seconds = frames_to_seconds(np.arange(-radius, radius + 1))
    taper = np.cos(np.linspace(-np.pi / 2, np.pi / 2, len(seconds) + 2)[1:-1])
    return (taper / np.cosh((seconds + lead) / spread)).astype(np.float32)


def _blend_toward_anchors(
    unconstrained: np.ndarray, anchors: np.ndarray, is_held: np.ndarray, timing: Mapping[str, Any]
) -> np.ndarray:
    """Return `anchors` where `is_held`, easing into `unconstrained`. Shape (channels, frames)."""
    if not is_held.any():
        return unconstrained
    frame_indices = np.arange(len(is_held))
    previous, following = find_nearest_true_frames(is_held)
    release_weights = _compute_anchor_weights(timing["release"]).take(
        frame_indices - previous, mode="clip"
    )
    approach_weights = _compute_anchor_weights(timing["approach"]).take(
        following - frame_indices, mode="clip"
    )
    weighted_anchors = release_weights * anchors.take(
        previous, 1, mode="clip"
    ) + approach_weights * anchors.take(following, 1, mode="clip")
    return np.where(
        is_held,
        anchors,
        (unconstrained + weighted_anchors) / (1 + release_weights + approach_weights),
    )


@cache
def _compute_anchor_weights(seconds: float) -> np.ndarray:
    """Return an anchor's weight by distance in frames. One anchor gives a half-cosine ease."""
    angles = np.linspace(0, np.pi / 2, round(seconds_to_frames(seconds)) + 1)
    return (np.cos(angles) ** 2 / np.maximum(np.sin(angles) ** 2, 1e-9)).astype(np.float32)


def _apply_lip_and_pause_constraints(
    values: np.ndarray, is_speech: np.ndarray, lips_apart: np.ndarray
) -> None:
    """Keep the lips apart for all but p, b and m, and move to rest and back through pauses."""
    opening = values[_CHANNEL_INDEX["La"]]
    opening[lips_apart] = np.maximum(opening[lips_apart], _MIN_LIP_OPENING)
    values[:] = _blend_toward_anchors(
        _REST_VALUES, values, is_speech, load_articulation_tables()["pause"]
    )
    values[[_CHANNEL_INDEX["voicing"], _CHANNEL_INDEX["airflow"]]] *= is_speech
