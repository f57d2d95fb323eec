"""Temporarily animates a lesson's rigs with the key poses of a handout."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import bpy
from bpy.types import Scene

from ...core.animation.keyframes import Keyframes
from ...core.base.errors import InputError
from ...core.scene.handouts import build_key_poses
from ..blender.fcurves import write_channels
from ..document.animation import get_animation_range
from ..document.edits import merge_keyframe_edits
from ..document.lesson_setup import apply_columns, update_layout
from ..document.storage import get_first_rig, get_lesson_rigs, get_stored_options, load_stored_clips
from ..rig import Rig, find_rigs, is_baked


@contextmanager
def show_key_poses(scene: Scene) -> Iterator[dict[int, str]]:
    """Give each key pose a frame and a label within the block. Yield each frame's phone."""
    rig = next((get_first_rig(scene, rig) for rig in find_rigs(scene)), None)
    if rig is None or (animation := get_animation_range(rig)) is None or is_baked(rig):
        raise InputError("Key poses need a rig with speech that is not baked. Import speech first.")
    rigs = get_lesson_rigs(scene, rig)
    clips = list(map(merge_keyframe_edits, rigs, load_stored_clips(scene, rig, False)))
    poses = build_key_poses(clips, get_stored_options(rig), animation.fps)
    with ExitStack() as stack:
        stack.callback(_restore_layout, scene, rig)
        for head_rig, keyframes in zip(rigs, poses.keyframes, strict=True):
            stack.enter_context(_override_action(head_rig, keyframes, animation.start))
        apply_columns(scene, rig, poses.columns, poses.options, refit_camera=False)
        frames = (animation.start + frame for frame in poses.frames)
        yield dict(zip(frames, poses.symbols, strict=True))


@contextmanager
def _override_action(
    rig: Rig, keyframes: Mapping[str, Keyframes], start_frame: int
) -> Iterator[None]:
    animation_data: Any = rig.controller.animation_data_create()
    action, slot = animation_data.action, animation_data.action_slot
    temporary_action = animation_data.action = bpy.data.actions.new("Key poses")
    try:
        write_channels(rig.controller, keyframes, start_frame)
        yield
    finally:
        with suppress(ReferenceError):
            animation_data = rig.controller.animation_data  # Raises if the rig was deleted.
            animation_data.action = action
            animation_data.action_slot = slot
        bpy.data.actions.remove(temporary_action)


def _restore_layout(scene: Scene, rig: Rig) -> None:
    with suppress(ReferenceError):
        update_layout(scene, rig, refit_camera=False)
        scene.frame_set(scene.frame_current)
