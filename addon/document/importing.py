"""Imports a source into a scene, for the panel, the command and Python alike."""

from bpy.types import Scene

from ...core.base.channels import CHANNELS
from ...core.base.files import PathLike
from ...core.base.options import ClipOptions
from ...core.base.tasks import Progress, Task
from ...core.base.timing import frames_to_seconds, seconds_to_frames
from ...core.base.track import Track
from ...core.scene.styles import DEFAULT_STYLE, load_style
from ...core.timeline.clips import Clip, load_clip
from ...core.timeline.lessons import Lesson, build_lesson
from ..blender.actions import archive_action
from ..blender.fcurves import get_action, mark_action_disposable
from ..blender.frame_rates import get_frame_rate, set_frame_rate
from ..blender.stored_keys import ANIMATION_KEY, DISPOSABLE_KEY, KEYED_FPS_KEY, LESSON_KEY
from ..blender.transactions import update_atomically
from ..rig import Rig, build_rig, check_rig_versions, find_rigs, get_aspect_ratio
from ..rig.options import apply_rig_options
from ..rig.styles import apply_style
from . import scene_setup
from .animation import (
    get_animation_range,
    keyframe_clip,
    remove_orphaned_strips,
    resample_keyframes,
    restore_sound_strip,
)
from .edits import get_edited_track
from .lesson_setup import apply_lesson, update_layout
from .storage import get_first_rig, has_stored_clip


def import_source(
    scene: Scene, source: PathLike | Track | None, options: ClipOptions, rig: Rig | None = None
) -> Task[tuple[Rig, Clip]]:
    """Import a recording, a track, a TextGrid or an EMA file; with no `source`, text alone."""
    clip = yield from load_clip(source, options)
    return (yield from apply_clip(scene, clip, options, rig)), clip


def import_phone(scene: Scene, symbol: str, options: ClipOptions, rig: Rig | None) -> Task[Rig]:
    """Show the key pose of one phone.

    A rig with a lesson is only posed, until the frame changes. Any other rig gets the animation.
    """
    from ...core.phonetics.demonstration import demonstrate_phone
    from ...core.timeline.key_poses import find_key_pose_frame

    track = demonstrate_phone(symbol, options.language, options.pace)
    pose_frame = find_key_pose_frame(track, track.phones[0])
    if rig and has_stored_clip(rig) and DISPOSABLE_KEY not in (get_action(rig.controller) or ()):
        for name in track.channels.keys() & CHANNELS.keys():
            rig.controller[name] = float(track[name][pose_frame])
        rig.controller.update_tag(refresh={"OBJECT"})
        return rig
    rig = yield from apply_clip(scene, Clip(symbol, track), options, rig)
    mark_action_disposable(rig.controller)
    offset = seconds_to_frames(frames_to_seconds(pose_frame), float(get_frame_rate(scene)))
    scene.frame_set(scene.frame_current + round(offset))
    return rig


def apply_clip(scene: Scene, clip: Clip, options: ClipOptions, rig: Rig | None = None) -> Task[Rig]:
    """Animate `rig` with `clip`. The default is the scene's first rig, or a new one."""
    lesson = yield from build_lesson(clip, options)
    return (yield from import_lesson(scene, lesson, options, rig))


def import_lesson(scene: Scene, lesson: Lesson, options: ClipOptions, rig: Rig | None) -> Task[Rig]:
    """Put `lesson` into `scene` in a single step, and return its first rig."""
    clip = lesson.clip
    yield Progress("Building the scene", 1)
    with update_atomically(scene):
        _clear_deleted_rigs(scene)
        rig = get_first_rig(scene, rig or next(iter(find_rigs(scene)), None) or create_rig(scene))
        apply_picture_options(scene, rig, options)
        start = scene.frame_start if options.start_frame is None else options.start_frame
        frames = keyframe_clip(scene, rig, clip, options, start).frames
        lesson_rigs = apply_lesson(scene, rig, lesson, options, start)
        lesson_objects = [
            obj for lesson_rig in lesson_rigs for obj in lesson_rig.collection.all_objects
        ]
        scene_setup.set_frame_range(scene, frames, lesson_objects)
        synchronize_frame_rate(scene)
        scene.frame_set(start)
    return rig


def apply_picture_options(scene: Scene, rig: Rig | None, options: ClipOptions) -> None:
    """Apply the size, frame rate, view, style and part options that are not None."""
    with update_atomically(scene):
        scene_setup.set_size(scene, options)
        if options.fps:
            set_frame_rate(scene, options.fps)
        if rig:
            apply_rig_options(rig, options, get_aspect_ratio(scene))


def restyle_lesson(scene: Scene, rig: Rig, options: ClipOptions) -> None:
    """Apply the picture options, and lay out the lesson for them."""
    with update_atomically(scene):
        apply_picture_options(scene, rig, options)
        update_layout(scene, rig, bool(options.view or options.size or options.angle))


def synchronize_scene(scene: Scene) -> None:
    """Prepare `scene` for playback after a change of frame rate or after a rig was appended."""
    if KEYED_FPS_KEY in scene:
        synchronize_frame_rate(scene)
        return
    with update_atomically(scene):
        synchronize_frame_rate(scene)
        for rig in find_rigs(scene):
            if animation_range := get_animation_range(rig):
                restore_sound_strip(scene, rig, animation_range.start)
                frames = animation_range.frames
                scene_setup.set_frame_range(scene, frames, rig.collection.all_objects)


def synchronize_frame_rate(scene: Scene) -> None:
    """Resample the keyframes to the scene's frame rate, so that they stay in time with audio."""
    fps, rigs = float(get_frame_rate(scene)), find_rigs(scene)
    old_ranges = [(rig, get_animation_range(rig)) for rig in rigs]
    if outdated := [(rig, old) for rig, old in old_ranges if old and old.fps != fps]:
        with update_atomically(scene):
            for rig, old in outdated:
                is_last_to_end = scene.frame_end == old.frames[-1]
                frames = resample_keyframes(scene, rig, track=get_edited_track(rig)).frames
                update_layout(scene, rig, refit_camera=False)
                if is_last_to_end:
                    scene_setup.set_end_frame(scene, frames[-1])
    if rigs:
        scene[KEYED_FPS_KEY] = fps


def create_rig(scene: Scene) -> Rig:
    """Add a rig in the default style, and set up `scene` for it if the scene is new."""
    check_rig_versions(scene)
    with update_atomically(scene):
        if scene_setup.is_factory_scene(scene):
            scene_setup.set_up_scene(scene)
        rig = build_rig(scene, "Articulens")
        apply_style(rig, load_style(DEFAULT_STYLE))
        scene_setup.move_rig_above_objects(scene, rig)
        scene_setup.assign_rig_camera(scene, rig)
    return rig


def _clear_deleted_rigs(scene: Scene) -> None:
    """Remove the speech that deleted and partly deleted rigs have left in `scene`."""
    rigs = find_rigs(scene)
    controllers = {rig.controller for rig in rigs}
    remnants = [obj for obj in scene.objects if ANIMATION_KEY in obj and obj not in controllers]
    if remnants:
        check_rig_versions(scene)
    for controller in remnants:
        del controller[ANIMATION_KEY]
        if (animation_data := controller.animation_data) and (action := animation_data.action):
            animation_data.action = None
            archive_action(action)
    for collection in set(scene.collection.children_recursive) - {r.collection for r in rigs}:
        if not collection.library:
            collection.pop(LESSON_KEY, None)
    remove_orphaned_strips(scene)
