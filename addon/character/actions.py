"""Animation of a character from a clip, as one Action and one sound strip."""

import warnings
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Action, Object, Scene

from ...core.animation.keyframes import Keyframes
from ...core.animation.links import Link
from ...core.base.errors import ArticulensWarning, InputError
from ...core.base.files import PathLike
from ...core.base.options import CharacterOptions
from ...core.base.tasks import Progress, Task
from ...core.base.timing import count_frames
from ...core.timeline.clips import Clip, load_clip
from ..blender.frame_rates import get_frame_rate
from ..blender.sound_strips import add_sound_strip, get_strips, remove_strip
from ..blender.transactions import update_atomically
from ..blender.versions import get_strip_origin
from .control_keyframes import compute_control_keyframes
from .controls import Control, group_links_by_control, match_preset_links
from .nla import hold_lowest_strip, unassign_action, write_action_slot
from .stored_links import read_stored_links

_CLIP_ID_KEY = "articulens_take"
"""The custom property of an Action or a strip that identifies its character, clip and frame."""
_AUDIO_CHECKSUM_KEY = "articulens_audio_checksum"


def animate_in_current_scene(
    character: object, source: PathLike | None, options: CharacterOptions, links: Sequence[Link]
) -> Task[Action]:
    """Check that `character` is an object, and animate it in the context's scene."""
    if not isinstance(character, Object):
        raise InputError(
            '`character` must be an object, such as bpy.data.objects["Head"], got {value}.',
            value=repr(character),
        )
    scene: Any = bpy.context.scene
    return animate_character(scene, character, source, options, links)


def animate_character(
    scene: Scene,
    character: Object,
    source: PathLike | None,
    options: CharacterOptions,
    links: Sequence[Link] = (),
) -> Task[Action]:
    """Keyframe `character` from `source` and add the audio. On failure, `scene` is unchanged.

    Without `links` or `options.preset`, the panel's links are used, or else the best preset.
    """
    if links and options.preset:
        raise InputError(
            "`preset` is {preset}, but `links` are given too. Leave one out.", preset=options.preset
        )
    links = links or (() if options.preset else read_stored_links(character))
    links = links or match_preset_links(character, options.preset)
    # Invalid links are reported before the analysis. They are resolved again after it, since the
    # user can edit the scene while a task runs.
    with warnings.catch_warnings(action="ignore", category=ArticulensWarning):
        group_links_by_control(character, links)
    start = scene.frame_start if options.start_frame is None else options.start_frame
    clip = yield from load_clip(source, options)
    yield Progress("Keyframing", 0)

    fps = float(get_frame_rate(scene))
    links_by_control = group_links_by_control(character, links)
    keyframes = compute_control_keyframes(clip.track, fps, links_by_control, options.tolerance)
    owners = list(dict.fromkeys(control.owner for control in keyframes))
    name = f"{character.name}: {clip.name}"
    clip_id = f"{name} at {start}"
    with update_atomically(scene):
        _update_sound_strip(scene, name, clip, start, clip_id)
        action = bpy.data.actions.new(name)
        for owner in owners:
            curves = {key: curve for key, curve in keyframes.items() if key.owner == owner}
            write_action_slot(action, owner, curves, start, options.nla)
    _archive_actions(clip_id, owners)
    action[_CLIP_ID_KEY] = clip_id
    _hold_stepped_controls(keyframes)
    scene.frame_end = max(scene.frame_end, start + count_frames(clip.track.duration, fps) - 1)
    return action


def _update_sound_strip(scene: Scene, name: str, clip: Clip, start: int, clip_id: str) -> None:
    """Replace the strip of `clip_id`, unless a strip already plays the audio from `start`."""
    checksum = 0
    for block in clip.audio.iterate_blocks() if clip.audio else ():
        checksum = zlib.crc32(block.tobytes(), checksum)

    def is_duplicate(strip: Any) -> bool:
        if strip.type != "SOUND" or strip.mute or get_strip_origin(strip) != start:
            return False
        return strip.get(_AUDIO_CHECKSUM_KEY) == f"{checksum:08x}" or _is_same_file(strip, clip)

    strips = get_strips(scene)
    duplicates = list(filter(is_duplicate, strips))
    for strip in strips:
        if strip.get(_CLIP_ID_KEY) == clip_id and strip not in duplicates:
            remove_strip(scene, strip)
    if clip.audio and not duplicates:
        strip = add_sound_strip(scene, name, clip.audio, start)
        strip[_CLIP_ID_KEY], strip[_AUDIO_CHECKSUM_KEY] = clip_id, f"{checksum:08x}"


def _is_same_file(strip: Any, clip: Clip) -> bool:
    if not (strip.sound and clip.source):
        return False
    path = bpy.path.abspath(strip.sound.filepath, library=strip.sound.library)
    return Path(path).is_absolute() and Path(path).resolve() == clip.source.resolve()


def _archive_actions(clip_id: str, owners: Sequence[Any]) -> None:
    """Unassign the earlier Actions of `clip_id` from `owners`, and keep them in the file."""
    for action in bpy.data.actions:
        if action.get(_CLIP_ID_KEY) == clip_id:
            action.use_fake_user = True
            for owner in owners:
                unassign_action(action, owner)


def _hold_stepped_controls(keyframes: Mapping[Control, Keyframes]) -> None:
    """Keep a switch between drawings on its rest drawing before, between and after the clips."""
    clip_actions = [action for action in bpy.data.actions if _CLIP_ID_KEY in action]
    for control in keyframes:
        if control.is_stepped:
            hold_lowest_strip(control.owner, control.data_path, clip_actions)
