"""Conversion between scene frames and the times and phones of a rig's recording."""

from bisect import bisect_right

import numpy as np
from bpy.types import Scene

from ...core.base.timing import frames_to_seconds, seconds_to_frames
from ...core.timeline.key_poses import find_key_pose_frame
from ..rig import Rig
from .animation import require_animation_range
from .storage import get_stored_phones, get_stored_time_map, load_stored_clip

_TIME_TOLERANCE_SECONDS = 1e-4


def get_source_seconds(rig: Rig, frame: float) -> float:
    """Return the time in the recording that the scene's `frame` shows."""
    animation_range = require_animation_range(rig)
    lesson_seconds = frames_to_seconds(frame - animation_range.start, animation_range.fps)
    source_frame = get_stored_time_map(rig).get_source_frame(seconds_to_frames(lesson_seconds))
    return frames_to_seconds(source_frame)


def get_current_phone_index(scene: Scene, rig: Rig) -> int:
    """Return the index of the phone at the playhead, or in a pause of the previous phone."""
    seconds = get_source_seconds(rig, scene.frame_current_final) + _TIME_TOLERANCE_SECONDS
    return max(0, bisect_right(get_stored_phones(rig), seconds, key=lambda phone: phone.start) - 1)


def seek_to_phone(scene: Scene, rig: Rig, index: int) -> None:
    """Move the playhead to the key pose of a phone: to a subframe if no frame shows the phone."""
    retimed, animation_range = load_stored_clip(rig), require_animation_range(rig)
    track = retimed.source.track
    phone = track.phones[index := min(max(index, 0), len(track.phones) - 1)]
    source_frame = max(find_key_pose_frame(track, phone), seconds_to_frames(phone.start) + 0.5)
    lesson_frame = float(np.nanargmin(abs(retimed.time_map.positions - source_frame)))
    frame = animation_range.start + seconds_to_frames(
        frames_to_seconds(lesson_frame), animation_range.fps
    )
    scene.frame_set(round(frame))
    if get_current_phone_index(scene, rig) != index:
        scene.frame_set(int(frame), subframe=frame % 1)
