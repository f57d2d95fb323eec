"""Converts a scene's sound strips to audio clips, with their cuts, volume, fades and pan.

Blender's own mixdown is unsuitable: in a window it returns before it has finished.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene, Sound

from ...core.audio.mixing import AudioClip
from ...core.base.errors import InputError, warn_user
from ...core.base.timing import frames_to_seconds
from ..blender.fcurves import get_fcurves
from ..blender.frame_rates import get_frame_range, get_frame_rate
from ..blender.versions import get_strip_origin, get_strip_range


def get_audio_clips(scene: Scene) -> list[AudioClip]:
    """Return a clip for each sound strip that plays within the frame range of `scene`."""
    return [
        _create_audio_clip(scene, strip, frames)
        for strip, frames in _iterate_active_strips(scene)
        if _is_sound_strip(strip)
    ]


def warn_of_ignored_strips(scene: Scene) -> None:
    """Warn of the first strip or sound modifier that only Blender's own render would include."""
    for strip, _ in _iterate_active_strips(scene):
        if _is_sound_strip(strip) and any(not modifier.mute for modifier in strip.modifiers):
            warn_user("The sound strip {name!r} plays without its modifiers.", name=strip.name)
            return
        if strip.type != "SOUND" and scene.render.use_sequencer:
            warn_user(
                "The video shows the scene, and not the sequencer's strip {name!r}.",
                name=strip.name,
            )
            return


def _iterate_active_strips(scene: Scene) -> Iterator[tuple[Any, range]]:
    """Yield each unmuted strip, with the frames of the scene's range in which it plays."""

    def iterate_group(group: Any, group_frames: range) -> Iterator[tuple[Any, range]]:
        for strip in group.strips:
            start, stop = get_strip_range(strip)
            frames = range(max(start, group_frames.start), min(stop, group_frames.stop))
            if frames and not (strip.mute or group.channels[strip.channel].mute):
                yield from (
                    iterate_group(strip, frames) if strip.type == "META" else [(strip, frames)]
                )

    if scene.sequence_editor:
        yield from iterate_group(scene.sequence_editor, get_frame_range(scene))


def _is_sound_strip(strip: Any) -> bool:
    return strip.type == "SOUND" and strip.sound is not None


def _create_audio_clip(scene: Any, strip: Any, frames: range) -> AudioClip:
    def to_seconds(frame: float) -> float:
        return frames_to_seconds(frame - scene.frame_start, float(get_frame_rate(scene)))

    if strip.retiming_keys:
        raise InputError(
            "The sound strip {name!r} is retimed. Reset its retiming and use Speed, or use "
            "Blender's Render Animation.",
            name=strip.name,
        )
    data_path = strip.path_from_id("volume")
    fade = next((f for f in get_fcurves(scene) if f.data_path == data_path and not f.mute), None)
    volumes = map(fade.evaluate, range(frames.start, frames.stop + 1)) if fade else [strip.volume]
    master_volume = scene.audio_volume * scene.render.ffmpeg.audio_volume
    is_mono = strip.sound.use_mono or strip.sound.channels == "MONO"
    return AudioClip(
        name=strip.name,
        source=_get_audio_source(strip.sound),
        start=to_seconds(get_strip_origin(strip)) + strip.sound_offset,
        audible_range=(to_seconds(frames.start), to_seconds(frames.stop)),
        volumes=np.multiply(list(volumes), master_volume),
        pan=strip.pan if is_mono else 0,
        is_mono=is_mono,
    )


def _get_audio_source(sound: Sound) -> bytes | Path:
    if packed_file := sound.packed_file:
        return bytes(packed_file.data)
    path = Path(bpy.path.abspath(sound.filepath, library=sound.library))
    if not path.is_file():
        raise InputError(
            "The sound {path} is missing. Find it with File > External Data > Find Missing Files, "
            "or mute its strip.",
            path=path,
        )
    return path
