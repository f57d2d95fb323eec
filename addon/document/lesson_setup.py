"""Applies a lesson's layout to its rigs: a second head, viewports, callouts and captions."""

from collections.abc import Sequence
from dataclasses import replace

from bpy.types import Scene

from ...core.base.options import ClipOptions
from ...core.scene.columns import Column, build_columns
from ...core.scene.layout import layout_frame
from ...core.timeline.lessons import Lesson, RetimedClip
from ..blender.transactions import remove_objects
from ..rig import Rig, build_rig, get_aspect_ratio
from ..rig.callouts import build_callouts
from ..rig.captions import build_overlays
from ..rig.layout import fit_viewports
from ..rig.styles import apply_style, read_style, set_overlay_tint
from ..rig.surfaces.display import copy_opacities
from .animation import get_animation_range, keyframe_clip
from .markers import set_phone_markers
from .storage import (
    get_first_rig,
    get_lesson_rigs,
    get_second_rig,
    get_stored_options,
    has_stored_clip,
    load_stored_clips,
    store_clip,
    store_options,
)


def apply_lesson(
    scene: Scene, rig: Rig, lesson: Lesson, options: ClipOptions, start_frame: int
) -> list[Rig]:
    """Store and lay out `lesson` on `rig`, which must be keyframed already. Return its rigs."""
    first_clip, *other_clips = lesson.clips
    old_second_rig, second_rig = get_second_rig(scene, rig), None
    for clip in other_clips:
        second_rig = old_second_rig or build_rig(scene, f"{rig.controller.name} second")
        silent_clip = replace(clip.source, track=clip.track, audio=None)
        keyframe_clip(scene, second_rig, silent_clip, options, start_frame)
        store_clip(second_rig, clip, clip.source.audio is not first_clip.source.audio)
    # Audio that plays unchanged is stored in its strip already.
    store_clip(rig, first_clip, lesson.audio is not first_clip.source.audio)
    store_options(rig, options, second_rig)
    _apply_clips(scene, rig, lesson.clips, bool(options.view or options.size or other_clips))
    if old_second_rig and not second_rig:
        controller, collection = old_second_rig.controller, old_second_rig.collection
        remove_objects(
            [controller, *controller.children_recursive],
            [collection, *collection.children_recursive],
        )
    return get_lesson_rigs(scene, rig)


def update_layout(scene: Scene, rig: Rig, refit_camera: bool = True) -> None:
    """Lay out the stored lesson again, after a change of view, size, frame rate or phones."""
    if has_stored_clip(rig := get_first_rig(scene, rig)):
        options = get_stored_options(rig)
        clips = load_stored_clips(scene, rig, options.waveform or options.pitch)
        _apply_clips(scene, rig, clips, refit_camera)


def apply_columns(
    scene: Scene, rig: Rig, columns: Sequence[Column], options: ClipOptions, refit_camera: bool
) -> None:
    """Lay out `columns` in the current view and style of `rig`, and build the result."""
    rigs, style = get_lesson_rigs(scene, rig), read_style(rig)
    layout = layout_frame(columns, options, get_aspect_ratio(scene), rig.view, style)
    fit_viewports(scene, rigs, layout, force=refit_camera)
    for head_rig, head in zip(rigs, layout.heads, strict=True):
        if head_rig != rig:
            apply_style(head_rig, style)
            copy_opacities(head_rig, rig)
            set_overlay_tint(head_rig, head.overlay_tint)
        build_callouts(head_rig, head.callouts)
    if animation := get_animation_range(rig):
        build_overlays(scene, rigs, layout.overlays, animation.start, animation.fps)


def _apply_clips(scene: Scene, rig: Rig, clips: Sequence[RetimedClip], refit_camera: bool) -> None:
    options = get_stored_options(rig)
    apply_columns(scene, rig, build_columns(clips, options), options, refit_camera)
    if animation := get_animation_range(rig):
        set_phone_markers(scene, clips[0], animation)
