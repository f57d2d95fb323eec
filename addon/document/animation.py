"""A rig's animation: its keyframes, its sound strip, their frame range and their source file."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object, Scene, Strip

from ...core.animation.keyframes import compute_keyframes
from ...core.audio.decoding import decode_audio
from ...core.base.errors import InputError
from ...core.base.options import KeyOptions
from ...core.base.timing import count_frames
from ...core.base.track import Track
from ...core.ema.unmeasured import get_unmeasured_parts
from ...core.scene.builder import keyframe_track
from ...core.timeline.clips import Clip
from ..blender.actions import archive_action, mark_unedited, preserve_edit_state
from ..blender.fcurves import (
    create_channel_action,
    get_action,
    get_channel_fcurves,
    read_channels,
    write_channels,
)
from ..blender.frame_rates import get_frame_rate
from ..blender.sound_strips import (
    add_sound_strip,
    extend_strip,
    get_strips,
    is_strip_unedited,
    recreate_strip,
    remove_strip,
)
from ..blender.stored_keys import ANIMATION_KEY
from ..blender.transactions import update_atomically
from ..rig import Rig, bake_rig, find_rigs, is_baked, unbake_rig
from ..rig.styles import set_unmeasured_parts
from .session import get_session_value, store_session_value
from .stored_clips import StoredClip

_MAX_BLENDER_FRAME = 1_048_574


@dataclass(frozen=True)
class AnimationRange:
    """The start frame and the duration of a rig's speech."""

    start: int
    seconds: float
    fps: float
    """The frame rate that the keyframes were computed for."""
    thin: float = 0
    """The decimation tolerance, as a percentage of each channel's range."""

    @property
    def frames(self) -> range:
        """The scene frames that the speech covers."""
        return range(self.start, self.start + count_frames(self.seconds, self.fps))


def get_animation_range(rig: Rig) -> AnimationRange | None:
    """Return the range of the rig's speech, or None if it has none."""
    stored = rig.controller.get(ANIMATION_KEY)
    return stored and AnimationRange(*(stored[key] for key in ("start", "seconds", "fps", "thin")))


def require_animation_range(rig: Rig) -> AnimationRange:
    """Return the range of the rig's speech, and raise `InputError` if it has none."""
    if (animation_range := get_animation_range(rig)) is None:
        raise create_no_speech_error(rig)
    return animation_range


def create_no_speech_error(rig: Rig) -> InputError:
    """Return the error for an operation that needs speech on a rig without any."""
    return InputError("{rig} has no speech yet. Import speech first.", rig=rig.collection.name)


def get_source_path(rig: Rig) -> Path | None:
    """Return the path of the rig's source file, or None if it is unknown.

    A .blend stores no directory, so after reopening the file is found only beside the .blend.
    """
    stored = rig.controller.get(ANIMATION_KEY, {})
    if "source" in stored:  # Format version 1.
        return Path(os.fsdecode(stored["source"]))
    if path := get_session_value(rig.controller, stored.get("source_key")):
        return path
    if bpy.data.filepath and "source_name" in stored:
        sibling = Path(bpy.data.filepath).parent / os.fsdecode(stored["source_name"])
        return sibling if is_source_file(rig, sibling) else None
    return None


def is_source_file(rig: Rig, path: Path) -> bool:
    """Return True if `path` has the name and the size of the rig's source file."""
    stored = rig.controller.get(ANIMATION_KEY, {})
    return (
        os.fsdecode(stored.get("source_name", b"")).casefold() == path.name.casefold()
        and path.is_file()
        and path.stat().st_size == stored["source_size"]
    )


def upgrade_animation(scene: Scene, rig: Rig) -> None:
    """Remove the directories that format version 1 stored on the controller and in its strip."""
    if not (source := rig.controller.get(ANIMATION_KEY, {}).pop("source", None)):
        return
    _store_source_path(rig, Path(os.fsdecode(source)))
    frames, strips = require_animation_range(rig).frames, get_sound_strips(scene, rig)
    if len(strips) == 1 and is_strip_unedited(scene, strips[0], frames):
        recreate_strip(scene, strips[0])


def keyframe_clip(
    scene: Scene, rig: Rig, clip: Clip, options: KeyOptions, start: int
) -> AnimationRange:
    """Keyframe `clip` on `rig` from frame `start`, and replace the rig's sound strip.

    A new recording gets a new Action. A retimed one is rewritten in the Action that it has.
    """
    controller, fps = rig.controller, float(get_frame_rate(scene))
    animation_range = AnimationRange(start, clip.track.duration, fps, options.thin)
    _check_last_frame(animation_range, clip.name)
    keyframes = keyframe_track(clip.track, fps, options)
    is_retimed = isinstance(clip, StoredClip) and clip.controller_uid == controller.session_uid
    with update_atomically(scene):
        old_strips = [] if _shares_sound(scene, rig) else get_sound_strips(scene, rig)
        if not (is_retimed and ANIMATION_KEY in controller):
            controller[ANIMATION_KEY] = {}
            if clip.source:
                _store_source_path(rig, clip.source.absolute())
        controller[ANIMATION_KEY].pop("sound", None)
        controller[ANIMATION_KEY].update(vars(animation_range))
        for strip in old_strips:
            remove_strip(scene, strip)
        if clip.audio:
            _assign_sound(rig, add_sound_strip(scene, clip.name, clip.audio, start))
        _unbake_animation(rig)
        if is_retimed and _can_rewrite_action(controller):
            with preserve_edit_state(get_action(controller)):
                write_channels(controller, keyframes, start)
        else:
            create_channel_action(controller, clip.name, keyframes, start)
        set_unmeasured_parts(rig, get_unmeasured_parts(clip.track))
    return animation_range


def resample_keyframes(
    scene: Scene, rig: Rig, thin: float | None = None, track: Track | None = None
) -> AnimationRange:
    """Keyframe the rig's current movement, with its edits, at the scene's frame rate.

    `track` is the same movement at 100 Hz. Without it, the keyframes themselves are resampled.
    """
    old, controller = require_animation_range(rig), rig.controller
    options = KeyOptions(thin=old.thin if thin is None else thin)
    new = AnimationRange(old.start, old.seconds, float(get_frame_rate(scene)), options.thin)
    _check_last_frame(new, rig.collection.name)
    keyframes = {}
    if track:
        keyframes = compute_keyframes(track.channels, new.fps, options)
    elif channels := read_channels(controller, old.frames):
        keyframes = compute_keyframes(channels, new.fps, options, old.fps)
    with update_atomically(scene):
        if action := get_action(controller):
            with preserve_edit_state(action):
                write_channels(controller, keyframes, new.start)
        controller[ANIMATION_KEY].update(vars(new))
        for strip in get_sound_strips(scene, rig):
            extend_strip(strip, len(new.frames))
        if is_baked(rig):
            _unbake_animation(rig)
            bake_animation(scene, rig, new.frames)
    return new


def bake_animation(scene: Scene, rig: Rig, frames: range) -> None:
    """Replace the rig's drivers with keyframes on its shape keys, over `frames`."""
    with update_atomically(scene):
        old_actions = _get_shape_key_actions(rig)
        bake_rig(rig, frames)
        for action in _get_shape_key_actions(rig) - old_actions:
            mark_unedited(action)


def get_sound_strips(scene: Scene, rig: Rig) -> list[Strip]:
    """Return the strips of the rig's sound: one, unless the user has cut or deleted it."""
    sound = _get_sound(rig.controller)
    return [
        strip for strip in get_strips(scene) if sound and getattr(strip, "sound", None) == sound
    ]


def restore_sound_strip(scene: Scene, rig: Rig, start: int) -> None:
    """Add a strip for an appended rig, which brings its sound but not its scene's strips."""
    sound = _get_sound(rig.controller)
    if sound and sound.packed_file and not get_sound_strips(scene, rig):
        audio = decode_audio(io.BytesIO(sound.packed_file.data), sound.name)
        _assign_sound(rig, add_sound_strip(scene, sound.name, audio, start))


def remove_orphaned_strips(scene: Scene) -> None:
    """Delete the speech of deleted rigs, which would play over the new speech."""
    owned_sounds = {_get_sound(rig.controller) for rig in find_rigs(scene)}
    for strip in get_strips(scene):
        sound = getattr(strip, "sound", None)
        if sound and ANIMATION_KEY in sound and sound not in owned_sounds:
            remove_strip(scene, strip)


def _store_source_path(rig: Rig, path: Path) -> None:
    stored = rig.controller[ANIMATION_KEY]
    stored["source_key"] = store_session_value(rig.controller, path)
    stored["source_name"] = os.fsencode(path.name)
    # A float, since an integer property has only 32 bits.
    stored["source_size"] = float(path.stat().st_size if path.is_file() else -1)


def _assign_sound(rig: Rig, strip: Any) -> None:
    rig.controller[ANIMATION_KEY]["sound"], strip.sound[ANIMATION_KEY] = strip.sound, True


def _can_rewrite_action(controller: Object) -> bool:
    """Return False if the Action is shared, or its modifiers would apply to their own result."""
    action, fcurves = get_action(controller), get_channel_fcurves(controller).values()
    is_shared = action is None or action.users > 1 + action.use_fake_user
    return not (is_shared or any(fcurve.modifiers for fcurve in fcurves))


def _unbake_animation(rig: Rig) -> None:
    if is_baked(rig):
        baked_actions = _get_shape_key_actions(rig)
        unbake_rig(rig)
        for action in baked_actions - _get_shape_key_actions(rig):
            archive_action(action, is_disposable=True)


def _get_shape_key_actions(rig: Rig) -> set[Action]:
    shape_keys: Any = (
        getattr(o.data, "shape_keys", None) for o in rig.controller.children_recursive
    )
    return {action for keys in shape_keys if (action := get_action(keys))}


def _shares_sound(scene: Scene, rig: Rig) -> bool:
    """Return True if a duplicate of `rig` uses the same sound."""
    sound = _get_sound(rig.controller)
    return any(_get_sound(other) == sound for other in scene.objects if other != rig.controller)


def _get_sound(controller: Object) -> Any:
    return controller.get(ANIMATION_KEY, {}).get("sound")


def _check_last_frame(animation_range: AnimationRange, name: str) -> None:
    if animation_range.frames.stop > _MAX_BLENDER_FRAME:
        raise InputError(
            "{name} would end after Blender's last frame, {frame}. Use a lower frame rate or a "
            "part of the recording.",
            name=name,
            frame=_MAX_BLENDER_FRAME,
        )
