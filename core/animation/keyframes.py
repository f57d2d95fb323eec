"""Sampling of a track at an animation's frame rate, and decimation of the resulting keyframes.

At 12 frames/s, a whole /p/ fits between two frames. The frame nearest to such a contact therefore
samples the time of the contact instead of its own time. A "sample" is a frame of the track, and a
"frame" is a frame of the animation.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..anatomy.tongue_gaps import measure_tongue_gaps
from ..base.channels import CHANNELS, DRD_CHANNELS, LIP_CLOSURE_THRESHOLD
from ..base.options import KeyOptions
from ..base.timing import FRAME_RATE, count_frames, frames_to_seconds
from ..features.framing import find_true_runs

ChannelArrays = Mapping[str, np.ndarray]
"""Channel name -> values (length,), as in `Track.channels`."""

_MEAN_WINDOW_SAMPLES = 9
_TONGUE_THRESHOLDS_MM = (3.0, 0.5, 0.0)
"""The gaps of a fricative, of an apparent contact, and of a true contact."""
_LABIODENTAL_THRESHOLDS = (0.5, 0.9)
_TONGUE_CHANNELS = {
    "TT": ("TT_y", "TT_z", "curl", "groove", "lateral"),
    "TB": ("TB_y", "TB_z"),
    "TD": ("TD_y", "TD_z"),
}
"""Key point -> the channels that shape its contact."""
_MAX_KEYFRAME_INTERVAL_FRAMES = 512
_BLOCK_SAMPLES = 4096


@dataclass(frozen=True, eq=False)
class Keyframes:
    """The keyframes of one channel. Both arrays have the shape (keyframe_count,)."""

    frames: np.ndarray
    """Frame numbers, where 0 is the frame at which the audio starts."""
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class _Constriction:
    """The distance between two articulators over time."""

    channel_names: tuple[str, ...]
    gap: np.ndarray
    thresholds: tuple[float, ...]
    """In descending order. Each run of `gap` at or below one of these must appear in a frame."""


def compute_keyframes(
    channels: ChannelArrays, fps: float, options: KeyOptions, rate: float = FRAME_RATE
) -> dict[str, Keyframes]:
    """Return keyframes at `fps` for `channels`, which have `rate` samples per second."""
    sample = _sample_moving_means if options.paper_mean else sample_channels
    sampled = sample(interpolate_gaps(channels), fps, rate)
    if not options.thin:
        frames = np.arange(_get_length(sampled))
        return {name: Keyframes(frames, values) for name, values in sampled.items()}
    boundaries = find_contact_boundaries(sampled)
    fraction = options.thin / 100
    return {
        name: decimate_keyframes(values, fraction * _get_channel_span(name), boundaries.get(name))
        for name, values in sampled.items()
    }


def sample_channels(
    channels: ChannelArrays, fps: float, rate: float = FRAME_RATE
) -> dict[str, np.ndarray]:
    """Resample `channels` from `rate` to `fps`, so that every contact appears in a frame."""
    positions = _compute_channel_positions(channels, fps, rate)
    return {
        name: _interpolate_samples(values, positions.pop(name)) for name, values in channels.items()
    }


def compute_sample_positions(channels: ChannelArrays, fps: float) -> np.ndarray:
    """Return the fractional sample index that each frame at `fps` shows, as (frame_count,)."""
    return _compute_snapped_positions(channels, _measure_constrictions(channels), fps, FRAME_RATE)


def find_contact_boundaries(channels: ChannelArrays) -> dict[str, np.ndarray]:
    """Return a mask of the first and last frame of each contact, for each channel involved."""
    boundaries: dict[str, np.ndarray] = {}
    tongue_names = [name for names in _TONGUE_CHANNELS.values() for name in names]
    for constriction in _measure_constrictions(channels):
        mask = np.zeros(len(constriction.gap), bool)
        for threshold in constriction.thresholds:
            starts, stops = find_true_runs(constriction.gap <= threshold).T
            mask[starts] = mask[stops - 1] = True
        # Every key point of the tongue affects the outline at every contact.
        is_tongue = constriction.channel_names[0] in tongue_names
        for name in tongue_names if is_tongue else constriction.channel_names:
            boundaries[name] = boundaries.get(name, False) | mask
    return boundaries


def decimate_keyframes(
    values: np.ndarray, tolerance: float, required: np.ndarray | None = None
) -> Keyframes:
    """Decimate `values` (frame_count,) to keyframes with a linear error within `tolerance`.

    The frames in the mask `required` are always kept. This is the Ramer-Douglas-Peucker algorithm,
    splitting all segments at once. A maximum keyframe interval keeps the running time linear.
    """
    is_keyframe = np.zeros(len(values), bool) if required is None else required.copy()
    is_keyframe[::_MAX_KEYFRAME_INTERVAL_FRAMES] = is_keyframe[-1] = True
    frames = np.arange(len(values))
    while True:
        keyframes = np.flatnonzero(is_keyframe)
        errors = abs(values - np.interp(frames, keyframes, values[keyframes]))
        segment_indices = np.cumsum(is_keyframe) - 1
        is_segment_maximum = errors == np.maximum.reduceat(errors, keyframes)[segment_indices]
        candidates = np.flatnonzero(is_segment_maximum & (errors > tolerance))
        if not len(candidates):
            return Keyframes(keyframes, values[keyframes])
        _, first_in_segment = np.unique(segment_indices[candidates], return_index=True)
        is_keyframe[candidates[first_in_segment]] = True


def find_peak_displacement_frame(channels: ChannelArrays) -> int:
    """Return the index of the frame in which the DRD features are farthest from rest."""
    displacements = (
        abs(channels[channel.name] - channel.rest) / _get_channel_span(channel.name)
        for channel in DRD_CHANNELS
        if channel.name in channels
    )
    return int(np.argmax(sum(displacements)))


def interpolate_gaps(channels: ChannelArrays) -> dict[str, np.ndarray]:
    """Replace non-finite values by linear interpolation, or by rest in a channel with no values."""
    filled = dict(channels)
    for name, values in channels.items():
        is_finite = np.isfinite(values)
        if is_finite.all():
            continue
        filled[name] = values.copy()
        filled[name][~is_finite] = (
            np.interp(np.flatnonzero(~is_finite), np.flatnonzero(is_finite), values[is_finite])
            if is_finite.any()
            else CHANNELS[name].rest
        )
    return filled


def _sample_moving_means(channels: ChannelArrays, fps: float, rate: float) -> dict[str, np.ndarray]:
    """Sample the moving mean of 9 samples at regular times (Li et al. 2013, section 6.2)."""
    window = np.full(_MEAN_WINDOW_SAMPLES, 1 / _MEAN_WINDOW_SAMPLES)
    positions = _compute_regular_positions(channels, fps, rate)
    return {
        name: _interpolate_samples(
            np.convolve(np.pad(values, len(window) // 2, "edge"), window, "valid"), positions
        )
        for name, values in channels.items()
    }


def _measure_constrictions(channels: ChannelArrays) -> list[_Constriction]:
    """Return the constrictions in ascending priority. The lips are last, as the most visible."""
    constrictions = []
    if channels.keys() & {"TT_y", "TB_y", "TD_y"}:
        gaps = {key_point: np.empty(_get_length(channels)) for key_point in _TONGUE_CHANNELS}
        for start in range(0, _get_length(channels), _BLOCK_SAMPLES):
            block = slice(start, start + _BLOCK_SAMPLES)
            poses = {name: values[block] for name, values in channels.items()}
            for key_point, gap in measure_tongue_gaps(poses).items():
                gaps[key_point][block] = gap
        constrictions += [
            _Constriction(names, gaps[key_point], _TONGUE_THRESHOLDS_MM)
            for key_point, names in _TONGUE_CHANNELS.items()
        ]
    if "lip_teeth" in channels:  # This channel rises towards contact, so it is negated.
        thresholds = tuple(-threshold for threshold in _LABIODENTAL_THRESHOLDS)
        constrictions.append(_Constriction(("lip_teeth",), -channels["lip_teeth"], thresholds))
    if "La" in channels:
        constrictions.append(_Constriction(("La",), channels["La"], (LIP_CLOSURE_THRESHOLD, 0.0)))
    return constrictions


def _compute_regular_positions(channels: ChannelArrays, fps: float, rate: float) -> np.ndarray:
    frame_count = count_frames(frames_to_seconds(_get_length(channels), rate), fps)
    return np.arange(frame_count) * (rate / fps)


def _compute_snapped_positions(
    channels: ChannelArrays, constrictions: Sequence[_Constriction], fps: float, rate: float
) -> np.ndarray:
    positions = _compute_regular_positions(channels, fps, rate)
    for constriction in constrictions:
        positions = _snap_to_contacts(positions, constriction, rate / fps)
    return positions


def _compute_channel_positions(
    channels: ChannelArrays, fps: float, rate: float
) -> dict[str, np.ndarray]:
    """Return the sample positions of each channel. They differ where contacts share a frame."""
    constrictions = _measure_constrictions(channels)
    shared_positions = _compute_snapped_positions(channels, constrictions, fps, rate)
    positions = dict.fromkeys(channels, shared_positions)
    for constriction in constrictions:
        snapped = _snap_to_contacts(shared_positions, constriction, rate / fps)
        positions |= dict.fromkeys(constriction.channel_names, snapped)
    return positions


def _snap_to_contacts(
    positions: np.ndarray, constriction: _Constriction, samples_per_frame: float
) -> np.ndarray:
    """Move the nearest of `positions` to the minimum of each contact that contains none."""
    positions = positions.copy()
    for threshold in constriction.thresholds:
        starts, stops = find_true_runs(constriction.gap <= threshold).T
        ordered = np.sort(positions)
        is_missed = ordered.searchsorted(starts) == ordered.searchsorted(stops - 1, "right")
        for start, stop in zip(starts[is_missed].tolist(), stops[is_missed].tolist(), strict=True):
            minimum_index = start + constriction.gap[start:stop].argmin()
            frame = min(round(minimum_index / samples_per_frame), len(positions) - 1)
            positions[frame] = minimum_index
    return positions


def _interpolate_samples(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return np.interp(positions, np.arange(len(values), dtype=float), values)


def _get_length(channels: ChannelArrays) -> int:
    return len(next(iter(channels.values())))


def _get_channel_span(name: str) -> float:
    return CHANNELS[name].high - CHANNELS[name].low
