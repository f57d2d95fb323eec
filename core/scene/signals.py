"""Overlays of the waveform and the pitch contour, a few seconds to a page, with a cursor."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..audio.buffer import Audio
from ..base.box import Box
from ..base.timing import frames_to_seconds
from ..features.framing import find_true_runs, get_context_windows
from ..timeline.time_map import TimeMap
from .overlays import OverlayInstance, OverlayShape, create_rectangle

_MAX_PAGE_FRAME_COUNT = 600
# Lengths are fractions of the frame's shorter side.
_WAVEFORM_HEIGHT, _PITCH_HEIGHT = 0.08, 0.12
_WAVEFORM_COLUMN_WIDTH = 0.003
_HAIRLINE_WIDTH, _CURSOR_WIDTH, _PITCH_LINE_WIDTH = 0.0016, 0.004, 0.0075
_MIN_PITCH_RANGE_SEMITONES = 12
"""The contour's height spans at least this range, so that a level tone looks level."""
_MAX_PITCH_STEP_OCTAVES = 0.2
"""A larger step between two frames is an error of the pitch tracker."""
_MIN_VOICED_FRAME_COUNT = 4


def get_signal_height(audio: Audio | None, pitch: np.ndarray | None) -> float:
    """Return the height, in frame units, of the plots of the signals that are not None."""
    return _WAVEFORM_HEIGHT * (audio is not None) + _PITCH_HEIGHT * (pitch is not None)


def layout_signals(
    box: Box, time_map: TimeMap, audio: Audio | None, pitch: np.ndarray | None
) -> Iterator[OverlayInstance]:
    """Yield the pitch contour above the waveform in `box`. `pitch` is (frame_count,) in Hz."""
    pages = list(_split_pages(time_map))
    waveform_box = replace(box, top=box.bottom + get_signal_height(audio, None))
    pitch_box = replace(box, bottom=waveform_box.top)
    heights = None if pitch is None else _normalize_pitch(pitch)
    peak = max(audio.samples.max(), -audio.samples.min(), 1e-9) if audio else 1.0
    page_changes = [-math.inf, *(start for start, _ in pages[1:]), math.inf]
    cursor = Box(box.left - _CURSOR_WIDTH / 2, box.bottom, box.left + _CURSOR_WIDTH / 2, box.top)
    for index, (start, positions) in enumerate(pages):
        interval = page_changes[index : index + 2]
        if audio:
            shape = _create_waveform_shape(audio, positions, peak, waveform_box)
            yield OverlayInstance(shape, "muted", box.left, box.bottom, 1.0, 1.0, *interval)
        if heights is not None:
            shape = _create_pitch_shape(heights, positions, pitch_box)
            yield OverlayInstance(shape, "text", box.left, pitch_box.bottom, 1.0, 1.0, *interval)
        duration = frames_to_seconds(len(positions))
        yield create_rectangle(cursor, "accent", start, start + duration, box.width / duration)
    if heights is not None:
        for y in (pitch_box.bottom, pitch_box.top):
            rule = Box(box.left, y - _HAIRLINE_WIDTH / 2, box.right, y + _HAIRLINE_WIDTH / 2)
            yield create_rectangle(rule, "muted")


def _split_pages(time_map: TimeMap) -> Iterator[tuple[float, np.ndarray]]:
    """Yield each page's start in the lesson, in seconds, and its source frame positions."""
    for first_frame, positions in time_map.iterate_passes():
        page_count = int(np.ptp(positions) // _MAX_PAGE_FRAME_COUNT) + 1
        for frames in np.array_split(np.arange(len(positions)), page_count):
            yield frames_to_seconds(first_frame + int(frames[0])), positions[frames]


def _create_waveform_shape(
    audio: Audio, positions: np.ndarray, peak: float, box: Box
) -> OverlayShape:
    """Return the envelope of the samples at the source frames `positions`, the size of `box`."""
    fractions = np.linspace(0, 1, int(box.width / _WAVEFORM_COLUMN_WIDTH) + 2)
    frames = np.interp(fractions, np.linspace(0, 1, len(positions)), positions)
    edges = (frames_to_seconds(frames) * audio.rate).astype(int).clip(0, len(audio.samples) - 1)
    samples = audio.samples[edges[0] : edges[-1] + 1]
    samples = (samples - samples.mean()) / peak * 0.44 * box.height
    highs = np.maximum.reduceat(samples, edges - edges[0]) + box.height / 2 + _HAIRLINE_WIDTH
    lows = np.minimum.reduceat(samples, edges - edges[0]) + box.height / 2 - _HAIRLINE_WIDTH
    x = fractions * box.width
    return OverlayShape((np.concatenate([np.stack([x, lows], 1), np.stack([x, highs], 1)[::-1]]),))


def _normalize_pitch(pitch: np.ndarray) -> np.ndarray:
    """Convert `pitch` in Hz to fractions of the plot's height, NaN where voicing is not steady."""
    semitones = np.full(len(pitch), np.nan)
    voiced = pitch > 0
    voiced[1:] &= abs(np.diff(np.log2(np.where(voiced, pitch, 1)))) < _MAX_PITCH_STEP_OCTAVES
    for start, stop in find_true_runs(voiced):
        if stop - start >= _MIN_VOICED_FRAME_COUNT:
            windows = get_context_windows(12 * np.log2(pitch[start:stop]), 2, 2)
            semitones[start:stop] = windows.mean(axis=1)
    if np.isnan(semitones).all():
        return semitones
    low, high = np.nanpercentile(semitones, [2, 98])
    pitch_range = max(high - low, _MIN_PITCH_RANGE_SEMITONES)
    heights = 0.5 + 0.8 * (semitones - (low + high) / 2) / pitch_range
    return np.where(abs(heights - 0.5) < 0.5, heights, np.nan)


def _create_pitch_shape(heights: np.ndarray, positions: np.ndarray, box: Box) -> OverlayShape:
    """Return the stroked contour of `heights` at the source frames `positions`."""
    from .paths import stroke_polylines

    frames, page_indices = np.unique(positions.round().astype(int), return_index=True)
    y = heights.take(frames, mode="clip") * box.height
    points = np.stack([page_indices / len(positions) * box.width, y], axis=1)
    polylines = [points[start:stop] for start, stop in find_true_runs(~np.isnan(y))]
    return stroke_polylines(polylines, _PITCH_LINE_WIDTH)
