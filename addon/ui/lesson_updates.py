"""Synchronizes the lesson in the scene with the panel's options."""

from dataclasses import replace
from typing import Any

import bpy
from bpy.types import Context, Operator, Scene, UILayout

from ...core.base.errors import InputError, warn_user
from ...core.base.options import ClipOptions, LessonOptions
from ...core.base.tasks import Progress, Task
from ..blender.stored_keys import KEYED_FPS_KEY
from .runner import TaskOperator, get_current_progress
from .settings import (
    add_option_properties,
    get_clip_options,
    get_operator_keywords,
    get_settings,
    lesson_change_listeners,
)

_DEBOUNCE_SECONDS = 0.4
_OPTION_NAMES = [spec.name for spec in LessonOptions.get_specs()]

_pending_names: set[str] = set()
"""The lesson options that were set in the panel since a lesson last took its values."""


@add_option_properties(LessonOptions)
class ARTICULENS_OT_update_lesson(TaskOperator):
    """Apply these captions, timing and comparison to the speech in the scene. Your edits stay"""

    bl_idname = "articulens.update_lesson"
    bl_label = "Update Lesson"
    bl_options = {"UNDO"}

    def create_task(self, context: Context) -> Task[None]:
        """Change the options that a script gives as keywords; with none, apply the panel's."""
        from ..document.lesson_updates import check_lesson_options, update_lesson
        from ..document.storage import get_stored_options
        from ..document.viewport import fit_timelines

        scene, rig = context.scene, require_lesson_rig(context)
        options, stored = get_clip_options(scene, self), get_stored_options(rig)
        if keywords := get_operator_keywords(self):
            kept = {name: getattr(stored, name) for name in _OPTION_NAMES if name not in keywords}
            options = replace(options, **kept)
        options = replace(options, language=options.language or stored.language)
        try:
            check_lesson_options(scene, rig, options, keywords)
        except InputError as error:
            warn_user(error.message)  # The option is stored, so a later update can apply it.
        old_end_frame = scene.frame_end
        # When a timer starts the operator, an error in the first step is not displayed.
        yield Progress("Starting", 0)
        yield from update_lesson(scene, rig, options, bool(keywords.get("compare")))
        if not keywords:
            _pending_names.clear()
        if scene.frame_end != old_end_frame:
            fit_timelines(scene)


def get_lesson_rig(context: Context) -> Any:
    """Return the first rig of the active lesson, or None. Without speech, import no module."""
    if KEYED_FPS_KEY not in context.scene:
        return None
    from ..document.storage import get_first_rig, has_stored_clip
    from ..rig import get_active_rig

    rig = get_active_rig(context)
    return get_first_rig(context.scene, rig) if rig and has_stored_clip(rig) else None


def require_lesson_rig(context: Context) -> Any:
    """Return the first rig of the active lesson, and raise `InputError` if there is none."""
    if rig := get_lesson_rig(context):
        return rig
    raise InputError("This scene has no speech yet. Import speech first.")


def draw_update_button(layout: UILayout, context: Context) -> None:
    """Draw Update Lesson if the lesson differs from the panel, as after an error or an undo."""
    is_updating = bpy.app.timers.is_registered(_start_update) or get_current_progress()
    if not is_updating and _is_outdated(context):
        layout.operator(ARTICULENS_OT_update_lesson.bl_idname, icon="FILE_REFRESH")


def find_leftover_options(context: Context, operator: Operator) -> dict[str, Any]:
    """Return the new value of each panel option that belongs to the lesson's current recording.

    A caption, a trim, a label or a comparison must not carry over to the next recording. Each
    returns to its default, unless `operator` has a keyword for it.
    """
    if (rig := get_lesson_rig(context)) is None:
        return {}
    from ..document.storage import get_stored_options

    panel, stored = get_clip_options(context.scene), get_stored_options(rig)
    general = replace(panel.drop_recording_options(), label=None, compare_label=None)
    keywords = get_operator_keywords(operator)
    return {
        name: keywords.get(name, getattr(general, name))
        for name in _OPTION_NAMES
        if name not in _pending_names
        and getattr(stored, name) == getattr(panel, name) != getattr(general, name)
    }


def finish_import(
    scene: Scene, operator: Operator, options: ClipOptions, leftovers: dict[str, Any]
) -> None:
    """Replace the `leftovers` in the panel. After a click, show all of the lesson's `options`."""
    names = _OPTION_NAMES if operator.options.is_invoke else leftovers
    _set_panel_options(scene, {name: getattr(options, name) for name in names})


def _set_panel_options(scene: Scene, values: dict[str, Any]) -> None:
    settings = get_settings(scene)
    for name, value in values.items():
        if value is None:
            settings.property_unset(name)
        else:
            setattr(settings, name, value)
    _pending_names.clear()
    _cancel_update()


def _schedule_update(name: str) -> None:
    """Update the lesson once the user has stopped dragging."""
    _pending_names.add(name)
    _cancel_update()
    if not bpy.app.background:
        bpy.app.timers.register(_start_update, first_interval=_DEBOUNCE_SECONDS)


def _cancel_update() -> None:
    if bpy.app.timers.is_registered(_start_update):
        bpy.app.timers.unregister(_start_update)


def _start_update() -> float | None:
    if get_current_progress():
        return _DEBOUNCE_SECONDS
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    with bpy.context.temp_override(window=window):
        if _is_outdated(bpy.context):
            operators: Any = bpy.ops
            operators.articulens.update_lesson("INVOKE_DEFAULT", True)
    return None


def _is_outdated(context: Context) -> bool:
    if (rig := get_lesson_rig(context)) is None:
        return False
    from ..document.lesson_updates import is_up_to_date

    return not is_up_to_date(rig, get_clip_options(context.scene))


@bpy.app.handlers.persistent
def _show_stored_options(*_: object) -> None:
    """Fill in the panel after loading, since a scene from the command has only its lesson."""
    _pending_names.clear()
    if rig := get_lesson_rig(bpy.context):
        from ..document.storage import get_stored_options

        stored = get_stored_options(rig)
        _set_panel_options(bpy.context.scene, {n: getattr(stored, n) for n in _OPTION_NAMES})


CLASSES = (ARTICULENS_OT_update_lesson,)


def register() -> None:
    """Follow changes in the panel, and fill it in after loading a file."""
    lesson_change_listeners.append(_schedule_update)
    bpy.app.handlers.load_post.append(_show_stored_options)


def unregister() -> None:
    """Cancel any scheduled update and remove the handlers."""
    _cancel_update()
    lesson_change_listeners.remove(_schedule_update)
    bpy.app.handlers.load_post.remove(_show_stored_options)
