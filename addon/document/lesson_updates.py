"""Changes to a lesson that is already in a scene. Corrections and keyframe edits are kept."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from bpy.types import Scene

from ...core.base.choices import View
from ...core.base.errors import InputError
from ...core.base.files import PathLike, check_output_not_recording
from ...core.base.messages import Message
from ...core.base.options import AnalysisOptions, ClipOptions, LessonOptions
from ...core.base.tasks import Task
from ...core.base.timing import frames_to_seconds
from ...core.base.track import Track
from ...core.batch.applicability import COMPARISON_DEPENDENT_NAMES, TWO_D_ONLY_NAMES
from ...core.formats.track_files import write_track
from ...core.phonetics.corrections import move_phone_starts
from ...core.timeline.lessons import RetimedClip, ensure_phones
from ..blender.transactions import update_atomically
from ..rig import Rig, is_baked
from .animation import require_animation_range
from .blend_files import check_output_not_source
from .edits import keyframe_correction, merge_keyframe_edits
from .importing import import_lesson, synchronize_frame_rate
from .lesson_setup import update_layout
from .markers import find_moved_markers
from .playhead import get_source_seconds
from .storage import (
    get_first_rig,
    get_lesson_rigs,
    get_second_rig,
    get_stored_options,
    get_stored_phones,
    load_stored_clip,
    load_stored_clips,
    store_options,
    store_track,
)
from .stored_clips import StoredClip, correct_stored_clip, rebuild_lesson

_LESSON_OPTIONS = tuple(spec.name for spec in LessonOptions.get_specs())
_TIMING_OPTIONS = ("speed", "repeat", "trim", "trim_start", "trim_end", "hear")
_COMPARISON_OPTIONS = ("compare", "compare_text", "estimate")
_NEED_COMPARISON_OPTIONS = {"hear", *COMPARISON_DEPENDENT_NAMES}


def update_lesson(
    scene: Scene, rig: Rig, options: ClipOptions, reload_comparison: bool = False
) -> Task[None]:
    """Apply the captions, timing, comparison and corrections of `options` to the stored clip.

    The scene changes only in the last step, so a failure or a cancellation leaves it as it was.
    """
    rig = get_first_rig(scene, rig)
    old_options, second = get_stored_options(rig), get_second_rig(scene, rig)
    keeps_second = (
        not reload_comparison
        and bool(second) == options.has_comparison
        and _are_equal(old_options, options, _COMPARISON_OPTIONS)
    )
    keeps_timing = keeps_second and _are_equal(old_options, options, _TIMING_OPTIONS)
    rigs = get_lesson_rigs(scene, rig) if keeps_second else [rig]
    needs_phones = bool(options.shows_phones or options.correct)
    lacks_phones = needs_phones and not all(map(get_stored_phones, rigs))
    clips = load_stored_clips(scene, rig, lacks_phones or not keeps_timing)[: len(rigs)]
    if lacks_phones:
        clips = yield from _recognize_phones(clips, options)
    corrected = None
    if options.correct:
        _check_not_baked(rig)
        corrected = correct_stored_clip(_get_source(clips[0]), options.correct)
    options = replace(options, correct=None)

    if keeps_timing:
        with update_atomically(scene):
            synchronize_frame_rate(scene)
            if lacks_phones:
                _store_tracks(rigs, clips)
            if corrected is not None:
                keyframe_correction(rig, corrected, require_animation_range(rig))
            store_options(rig, options, second)
            update_layout(scene, rig, refit_camera=False)
        return

    sources = [
        _get_source(merge_keyframe_edits(owner, clip, corrected if owner == rig else None))
        for owner, clip in zip(rigs, clips, strict=True)
    ]
    time_maps = [clip.time_map for clip in clips]
    lesson = yield from rebuild_lesson(sources, time_maps, old_options, options)
    animation_range = require_animation_range(rig)
    options = replace(options, start_frame=animation_range.start, thin=animation_range.thin)
    yield from import_lesson(scene, lesson, options, rig)


def recognize_missing_phones(scene: Scene, rig: Rig, options: ClipOptions) -> Task[None]:
    """Label the clips that a method or a measurement left without phones."""
    rigs = get_lesson_rigs(scene, rig)
    if all(map(get_stored_phones, rigs)):
        return
    clips = yield from _recognize_phones(load_stored_clips(scene, rig), options)
    with update_atomically(scene):
        _store_tracks(rigs, clips)
        update_layout(scene, rig, refit_camera=False)


def apply_explicit_options(scene: Scene, rig: Rig, options: ClipOptions) -> Task[None]:
    """Replace the options of a saved lesson with the explicit ones, even if they are defaults."""
    explicit = {
        spec.name: value
        for spec in LessonOptions.get_specs()
        if (value := getattr(options, spec.name)) != spec.default
        or spec.name in options.explicit_names
    }
    if options.view or options.size or options.style or options.hide:
        with update_atomically(scene):
            update_layout(scene, rig, refit_camera=bool(options.view or options.size))
    if not explicit:
        return
    stored = get_stored_options(get_first_rig(scene, rig))
    analysis = AnalysisOptions.from_options(options).to_dict()
    merged = replace(stored, **analysis | {"language": options.language or stored.language})
    # A new comparison replaces the stored one, of whichever kind.
    reload_comparison = options.has_comparison
    merged = replace(merged.reset(_COMPARISON_OPTIONS if reload_comparison else ()), **explicit)
    check_lesson_options(scene, rig, merged, explicit)
    yield from update_lesson(scene, rig, merged, reload_comparison)


def check_lesson_options(
    scene: Scene, rig: Rig, options: ClipOptions, explicit_names: Iterable[str]
) -> None:
    """Raise `InputError` if one of `explicit_names` has no effect on the lesson of `options`."""
    # An option that is switched off or cleared asks for nothing.
    requested_names = {name for name in explicit_names if getattr(options, name)}
    if rig.view == View.THREE_D and (names := requested_names.intersection(TWO_D_ONLY_NAMES)):
        raise InputError(
            "`{name}` ({flag}) applies only to {requirement}. Leave it out here.",
            name=min(names),
            flag=f"--{min(names).replace('_', '-')}",
            requirement=Message("the 2D views"),
        )
    if not options.has_comparison and (names := requested_names & _NEED_COMPARISON_OPTIONS):
        raise InputError(
            "`{name}` applies to a comparison, and the scene {scene} has none. Give `compare` or "
            "`compare_text` too.",
            name=min(names),
            scene=scene.name,
        )


def is_up_to_date(rig: Rig, options: ClipOptions) -> bool:
    """Return True if the rig's lesson has the lesson options of `options`."""
    return _are_equal(get_stored_options(rig), options, _LESSON_OPTIONS)


def apply_correction(scene: Scene, rig: Rig, correct_track: Callable[[Track], Track]) -> None:
    """Apply `correct_track` to the rig's source track, and update keys, captions and markers."""
    _check_not_baked(rig)
    track = correct_track(load_stored_clip(rig).source.track)
    with update_atomically(scene):
        synchronize_frame_rate(scene)
        keyframe_correction(rig, track, require_animation_range(rig))
        update_layout(scene, rig, refit_camera=False)


def apply_marker_moves(scene: Scene, rig: Rig) -> None:
    """Start each phone at the frame to which the user has dragged its marker."""
    moved_frames = find_moved_markers(scene, load_stored_clip(rig))
    starts = {index: get_source_seconds(rig, frame) for index, frame in moved_frames.items()}
    apply_correction(scene, rig, lambda track: move_phone_starts(track, starts))


def export_phones(rig: Rig, path: PathLike) -> None:
    """Write the corrected track to `path`, with the times of the original recording."""
    check_output_not_source([rig], Path(path))
    check_output_not_recording(path)
    write_track(merge_keyframe_edits(rig, load_stored_clip(rig)).source.track, path)


def _recognize_phones(
    clips: Sequence[RetimedClip], options: ClipOptions
) -> Task[list[RetimedClip]]:
    labelled_clips = []
    for index, retimed in enumerate(clips):
        source = _get_source(retimed)
        if source.audio and not (source.track.phones or source.extent.is_voice_missing):
            first_frame = source.extent.first_frame
            audio = source.audio.cut_frames(first_frame, len(source.track))
            cropped = replace(source, audio=audio)
            labelled = (yield from ensure_phones(cropped, options, is_second=index > 0)).track
            offset = frames_to_seconds(first_frame)
            phones = tuple(phone.shift_by(offset) for phone in labelled.phones)
            source = replace(source, track=replace(labelled, phones=phones))
        labelled_clips.append(replace(retimed, source=source))
    return labelled_clips


def _store_tracks(rigs: Sequence[Rig], clips: Sequence[RetimedClip]) -> None:
    for rig, retimed in zip(rigs, clips, strict=True):
        store_track(rig, retimed.source.track)


def _get_source(retimed: RetimedClip) -> StoredClip:
    return cast(StoredClip, retimed.source)


def _check_not_baked(rig: Rig) -> None:
    if is_baked(rig):
        raise InputError(
            "{rig} is baked, so its sounds cannot be corrected. Undo the bake, or import the "
            "speech again.",
            rig=rig.controller.name,
        )


def _are_equal(first: ClipOptions, second: ClipOptions, names: Iterable[str]) -> bool:
    return all(getattr(first, name) == getattr(second, name) for name in names)
