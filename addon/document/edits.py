"""Applies corrections to a rig's keyframes, and manual keyframe edits to its track."""

from dataclasses import replace

import numpy as np

from ...core.animation.keyframes import sample_channels
from ...core.base.channels import CHANNELS
from ...core.base.options import KeyOptions
from ...core.base.timing import seconds_to_frames
from ...core.base.track import Track
from ...core.ema.unmeasured import add_inferred_jaw
from ...core.scene.builder import keyframe_track
from ...core.timeline.lessons import RetimedClip
from ..blender.fcurves import get_channel_fcurves, read_channels, replace_keyframes
from ..rig import Rig
from .animation import AnimationRange, get_animation_range
from .storage import has_stored_clip, load_stored_clip, store_track

_VALUE_TOLERANCE = 1e-4


def merge_keyframe_edits(
    rig: Rig, retimed: RetimedClip, corrected: Track | None = None
) -> RetimedClip:
    """Add the rig's keyframe edits to the source track, which is fine enough to slow down.

    `corrected` replaces the source track, and overrides the edits where the two differ.
    """
    original = retimed.source.track
    track = original if corrected is None else corrected
    offsets = {}
    for name, offset in _measure_edits(rig, retimed.track).items():
        offsets[name] = retimed.time_map.map_change_to_source(offset, len(track))
        if name in original.channels:
            offsets[name][abs(track[name] - original[name]) > _VALUE_TOLERANCE] = 0
    return replace(retimed, source=replace(retimed.source, track=_add_offsets(track, offsets)))


def get_edited_track(rig: Rig) -> Track | None:
    """Return the lesson's track at 100 Hz with the keyframe edits, or None without a clip."""
    if not has_stored_clip(rig):
        return None
    track = load_stored_clip(rig).track
    return _add_offsets(add_inferred_jaw(track), _measure_edits(rig, track))


def keyframe_correction(rig: Rig, track: Track, animation_range: AnimationRange) -> None:
    """Store the corrected source `track`, and change the keyframes only where it differs."""
    retimed = load_stored_clip(rig)
    old = sample_channels(retimed.track.channels, animation_range.fps)
    new = sample_channels(retimed.time_map.retime_track(track).channels, animation_range.fps)
    for name, fcurve in get_channel_fcurves(rig.controller).items():
        if name in new:
            changed = np.flatnonzero(abs(new[name] - old[name]) > _VALUE_TOLERANCE)
            replace_keyframes(fcurve, animation_range.start + changed, new[name][changed])
    store_track(rig, track)


def _measure_edits(rig: Rig, track: Track) -> dict[str, np.ndarray]:
    """Return each edited channel's offset from the keyframes of `track`, shape (len(track),)."""
    if (animation_range := get_animation_range(rig)) is None:
        return {}
    fps, options = animation_range.fps, KeyOptions(thin=animation_range.thin)
    generated = keyframe_track(track, fps, options)
    frames = np.arange(len(animation_range.frames))
    offsets = {}
    for name, values in read_channels(rig.controller, animation_range.frames).items():
        keys = generated.get(name)
        expected = np.interp(frames, keys.frames, keys.values) if keys else CHANNELS[name].rest
        if abs(offset := values - expected).max() > _VALUE_TOLERANCE:
            offsets[name] = np.interp(seconds_to_frames(track.times, fps), frames, offset)
    return offsets


def _add_offsets(track: Track, offsets: dict[str, np.ndarray]) -> Track:
    edited = {
        name: track.channels.get(name, CHANNELS[name].rest) + offset
        for name, offset in offsets.items()
    }
    return replace(track, channels={**track.channels, **edited})
